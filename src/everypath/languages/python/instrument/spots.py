"""What coverage tells apart in a file: each statement of a function, and each way out of a test.

A spot's place in the list is its probe's number. Module and class bodies have none.
"""

import ast
from collections.abc import Iterator
from enum import Enum, auto
from typing import NamedTuple

from everypath.languages.python.instrument.scopes import Definition


class Way(Enum):
    STATEMENT = auto()
    TRUE = auto()  # the body of an `if`, a loop or a conditional expression
    FALSE = auto()  # its `else`, written or not; for a `match`, that no case fits


class Spot(NamedTuple):
    node: ast.stmt | ast.expr
    way: Way


def spots(tree: ast.Module) -> list[Spot]:
    found: list[Spot] = []
    # No recursion, since an expression may be nested as deeply as Python allows.
    pending: list[tuple[ast.AST, bool]] = [(tree, False)]
    while pending:
        node, is_inside = pending.pop()
        found += _own(node) if is_inside else ()
        children = [(child, is_inside) for child in ast.iter_child_nodes(node)]
        if isinstance(node, Definition | ast.Lambda):
            body = set(node.body if isinstance(node.body, list) else [node.body])
            children = [(child, is_inside or child in body) for child, _ in children]
        elif isinstance(node, ast.ClassDef):
            children = [(child, False) for child, _ in children]
        pending += reversed(children)
    return found


def _own(node: ast.AST) -> Iterator[Spot]:
    if isinstance(node, ast.stmt) and not _does_nothing(node):
        yield Spot(node, Way.STATEMENT)
    if isinstance(node, ast.For | ast.AsyncFor) or (
        isinstance(node, ast.If | ast.While | ast.IfExp) and not isinstance(node.test, ast.Constant)
    ):
        yield from (Spot(node, Way.TRUE), Spot(node, Way.FALSE))
    elif isinstance(node, ast.Match):
        last = node.cases[-1]
        if last.guard or not _is_irrefutable(last.pattern):
            yield Spot(node, Way.FALSE)


def _does_nothing(node: ast.stmt) -> bool:
    is_text = isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)
    return is_text or isinstance(node, ast.Global | ast.Nonlocal)


def _is_irrefutable(pattern: ast.pattern) -> bool:
    if isinstance(pattern, ast.MatchAs):
        return pattern.pattern is None or _is_irrefutable(pattern.pattern)
    return isinstance(pattern, ast.MatchOr) and _is_irrefutable(pattern.patterns[-1])
