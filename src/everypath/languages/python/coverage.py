"""The coverage maps of the Python files that runs had probes in."""

import ast
import os
import warnings
from collections import defaultdict
from collections.abc import Collection, Iterator
from importlib.util import decode_source
from pathlib import Path

from everypath.languages.python.instrument.scopes import Definition
from everypath.languages.python.instrument.selection import package_of
from everypath.languages.python.instrument.spots import Way, spots
from everypath.model.cover.counts import (
    TRUE_OR_FALSE,
    Block,
    Branch,
    CoverageMap,
    Function,
    Outcome,
)
from everypath.model.cover.probes import ProbeMap, check_unchanged
from everypath.model.runs import Probe
from everypath.model.sources import Span
from everypath.model.targets import Target

_FOR = (
    Outcome("item", "the loop never had an item"),
    Outcome("end", "the loop never ran to its end"),
)
_MATCH = (Outcome("no case", "some case always matched"),)


def probe_maps(target: Target, directory: str, reached: Collection[Probe]) -> Iterator[ProbeMap]:
    for path in sorted({path for path, _ in reached}):
        whole = os.path.normpath(os.path.join(directory, path))
        try:
            source = Path(whole).read_bytes()
        except OSError:
            continue  # the test wrote it, and it is gone
        check_unchanged(path, source, reached)
        yield _probe_map(path, whole, source)


def _probe_map(path: str, whole: str, source: bytes) -> ProbeMap:
    with warnings.catch_warnings(action="ignore"):
        tree = ast.parse(source)
    statements: dict[ast.AST, int] = {}
    outcomes: dict[ast.stmt | ast.expr, list[int]] = defaultdict(list)
    blocks = []
    for number, (node, way) in enumerate(spots(tree)):
        if way is Way.STATEMENT:
            statements[node] = number
            blocks.append(Block(_head(node), 1))
        else:
            outcomes[node].append(number)
    entries = {
        Function(name, _span(node, node)): entered[0]
        for name, node in _functions(tree)
        if (entered := [statements[each] for each in node.body if each in statements])
    }
    # Python counts columns in UTF-8, whatever the file's own encoding.
    text = decode_source(source).encode()
    shape = CoverageMap(whole, text, tuple(blocks), tuple(map(_branch, outcomes)), tuple(entries))
    ways = tuple(map(tuple, outcomes.values()))
    numbers = tuple(statements.values())
    return ProbeMap(path, shape, numbers, ways, tuple(entries.values()), package_of(whole))


def _functions(tree: ast.Module) -> Iterator[tuple[str, Definition]]:
    """Named as in reports: with their classes, but without the functions around them."""
    pending: list[tuple[ast.AST, str]] = [(tree, "")]
    while pending:
        node, prefix = pending.pop()
        if isinstance(node, Definition):
            yield prefix + node.name, node
            prefix = ""
        elif isinstance(node, ast.ClassDef):
            prefix += f"{node.name}."
        pending += [(child, prefix) for child in reversed(list(ast.iter_child_nodes(node)))]


def _branch(node: ast.stmt | ast.expr) -> Branch:
    if isinstance(node, ast.If | ast.While | ast.IfExp):
        return Branch(_span(node.test, node.test), TRUE_OR_FALSE)
    if isinstance(node, ast.For | ast.AsyncFor):
        return Branch(_span(node.iter, node.iter), _FOR)
    assert isinstance(node, ast.Match)
    return Branch(_span(node.subject, node.subject), _MATCH)


def _head(node: ast.stmt | ast.expr) -> Span:
    """A statement without the statements inside it."""
    match node:
        case ast.If(last) | ast.While(last) | ast.Match(last):
            return _span(node, last)
        case ast.For() | ast.AsyncFor():
            return _span(node, node.iter)
        case ast.With() | ast.AsyncWith():
            return _span(node, node.items[-1].optional_vars or node.items[-1].context_expr)
        case ast.Try() | ast.TryStar() | ast.FunctionDef():
            width = len("try")
        case ast.ClassDef() | ast.AsyncFunctionDef():
            width = len("class")
        case _:
            return _span(node, node)
    return Span(node.lineno, node.col_offset + 1, node.lineno, node.col_offset + 1 + width)


def _span(first: ast.stmt | ast.expr, last: ast.stmt | ast.expr) -> Span:
    end_line, end_column = last.end_lineno or 0, last.end_col_offset or 0
    return Span(first.lineno, first.col_offset + 1, end_line, end_column + 1)
