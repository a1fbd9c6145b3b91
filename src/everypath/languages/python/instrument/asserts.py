"""Finds the parts of an `assert` whose values a report shows, and describes how they fit together.

Each is handed to the hook `noted` with a key. That is a C function which returns it, except in a
traced run: see `runtime/asserts.py`.
"""

import ast
from collections.abc import Iterator
from typing import TypeAlias

# What the hook is told of a value: (role, source text, the operator that it is an operand of).
Key: TypeAlias = tuple[str, str, str]
# The roles. The first four make up the test's conditions, and a detail is a part of one of those.
LEFT, RIGHT, TRUTH, NEGATED, DETAIL = "left", "right", "truth", "negated", "detail"
# And what it is told after a condition: the assert goes on to the next, or has passed or failed.
NEXT, PASSED, FAILED = "next", "passed", "failed"

_OPERATORS: dict[type[ast.AST], str] = {
    ast.Eq: "==",
    ast.NotEq: "!=",
    ast.Lt: "<",
    ast.LtE: "<=",
    ast.Gt: ">",
    ast.GtE: ">=",
    ast.Is: "is",
    ast.IsNot: "is not",
    ast.In: "in",
    ast.NotIn: "not in",
}
_MAX_DEPTH = 8


def noted_parts(test: ast.expr) -> dict[ast.AST, Key]:
    parts = dict(_conditions(test))
    # To hand on the value of `a and b`, as in `not (a and b)`, would take the truth of `a` twice.
    tested = (node for node, (role, _, _) in parts.items() if role in (TRUTH, NEGATED))
    nested = (each for node in tested for each in _tested_in(node))
    return {} if any(isinstance(each, ast.BoolOp) for each in nested) else parts


def joints(test: ast.expr) -> list[ast.BoolOp]:
    """The `and`s and `or`s that join its conditions."""
    if not isinstance(test, ast.BoolOp):
        return []
    return [test, *(each for value in test.values for each in joints(value))]


def _tested_in(node: ast.AST) -> list[ast.AST]:
    if isinstance(node, ast.IfExp):
        return [*_tested_in(node.body), *_tested_in(node.orelse)]
    return _tested_in(node.operand) if isinstance(node, ast.UnaryOp) else [node]


def _conditions(node: ast.expr) -> Iterator[tuple[ast.AST, Key]]:
    if isinstance(node, ast.BoolOp):
        for value in node.values:
            yield from _conditions(value)
    elif isinstance(node, ast.Compare):
        yield from _part(node.left, LEFT)
        for operator, operand in zip(node.ops, node.comparators, strict=True):
            yield from _part(operand, RIGHT, _OPERATORS[type(operator)])
    elif isinstance(node, ast.UnaryOp) and isinstance(node.op, ast.Not):
        yield from _part(node.operand, NEGATED)
    else:
        yield from _part(node, TRUTH)


def _part(
    node: ast.expr, role: str, operator: str = "", depth: int = 0
) -> Iterator[tuple[ast.AST, Key]]:
    is_computed = isinstance(node, ast.Name | ast.Attribute | ast.Subscript | ast.Call | ast.Await)
    if is_computed or role != DETAIL:
        yield node, (role, ast.unparse(node) if is_computed else "", operator)
    for inner in _operands(node) if depth < _MAX_DEPTH else ():
        yield from _part(inner, DETAIL, depth=depth + 1)


def _operands(node: ast.expr) -> list[ast.expr]:
    match node:
        case ast.Call(_, arguments, keywords):
            return [*arguments, *(each.value for each in keywords)]
        case ast.BinOp(left, _, right):
            return [left, right]
        case ast.Compare(left, _, others):
            return [left, *others]
        case ast.UnaryOp(_, operand):
            return [operand]
        case ast.List(items) | ast.Tuple(items):
            return items
        case ast.Dict(_, values):
            return values
    return []
