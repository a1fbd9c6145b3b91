"""Python expressions as terms, with guards for what would raise."""

import ast
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import reduce
from typing import Final

from everypath.model.flow.graphs import Guard
from everypath.model.sources import MAX_NESTING, TOO_DEEP, Source, SourceError, Span
from everypath.model.terms import Operand, Term, comparison, opposite
from everypath.solver.computing import LARGEST, TOO_LARGE

_ARITHMETIC: Final = {
    ast.Add: "add",
    ast.Sub: "sub",
    ast.Mult: "mul",
    ast.FloorDiv: "floordiv",
    ast.Mod: "mod",
}
_RELATIONS: Final = {
    ast.Eq: "=",
    ast.NotEq: "<>",
    ast.Lt: "<",
    ast.LtE: "<=",
    ast.Gt: ">",
    ast.GtE: ">=",
}
_CONDITIONS: Final = frozenset({"bool", "eq", "lt", "le", "not", "all", "any"})
_LARGEST_EXPONENT: Final = 16


def span_of(source: Source, node: ast.expr | ast.stmt | ast.arg) -> Span:
    """The syntax tree counts columns in bytes."""
    last = node.end_lineno or node.lineno
    start, end = (
        len(source.line(line).encode()[:offset].decode(errors="replace")) + 1
        for line, offset in ((node.lineno, node.col_offset), (last, node.end_col_offset))
    )
    return Span(node.lineno, start, last, end)


def text_of(source: Source, node: ast.expr | ast.stmt) -> str:
    """As it was written, if that is on one line."""
    if isinstance(node, ast.Assert):
        return f"assert {text_of(source, node.test)}"
    span = span_of(source, node)
    if span.line != span.end_line:
        return ast.unparse(node)
    return source.line(span.line)[span.column - 1 : span.end_column - 1]


def refusal(source: Source, node: ast.expr | ast.stmt | ast.arg, problem: str) -> SourceError:
    span = span_of(source, node)
    return SourceError(source, span.line, span.column, problem)


def is_condition(value: Operand) -> bool:
    return value.operator in _CONDITIONS if isinstance(value, Term) else isinstance(value, bool)


def as_number(value: Operand) -> Operand:
    if not isinstance(value, Term):
        return int(value)
    return Term("if", (value, 1, 0)) if is_condition(value) else value


class Expressions:
    """`flags` holds, for each variable that may have no value here, whether it has one."""

    def __init__(
        self, source: Source, variables: Mapping[str, Term], flags: Mapping[str, Term]
    ) -> None:
        self.guards: list[Guard] = []
        self.doubtful: set[str] = set()  # those of them that were read
        self._source = source
        self._variables = variables
        self._flags = flags
        self._excuses: list[Operand] = []  # any of these means that this part is not evaluated

    def condition(self, node: ast.expr, depth: int = 0) -> Operand:
        if isinstance(node, ast.BoolOp) and depth <= MAX_NESTING:
            is_or, parts = isinstance(node.op, ast.Or), []
            with self._lazily():
                for operand in node.values:
                    parts.append(self.condition(operand, depth + 1))
                    self._excuses.append(parts[-1] if is_or else opposite(parts[-1]))
            return Term("any" if is_or else "all", tuple(parts))
        return _truth(self.value(node, depth))

    def number(self, node: ast.expr, depth: int = 0) -> Operand:
        return as_number(self.value(node, depth))

    def value(self, node: ast.expr, depth: int = 0) -> Operand:
        if depth > MAX_NESTING:
            raise refusal(self._source, node, TOO_DEEP)
        depth += 1
        match node:
            case ast.Constant(int() as number):
                if number > LARGEST:
                    raise refusal(self._source, node, TOO_LARGE)
                return number
            case ast.Name(name):
                return self._variable(node, name)
            case ast.UnaryOp(ast.Not(), operand):
                return opposite(self.condition(operand, depth))
            case ast.UnaryOp(ast.UAdd(), operand):
                return self.number(operand, depth)
            case ast.UnaryOp(ast.USub(), operand):
                value = self.number(operand, depth)
                return -value if isinstance(value, int) else Term("sub", (0, value))
            case ast.BinOp(left, _, right):
                return self._binary(node, self.value(left, depth), self.value(right, depth))
            case ast.Compare() if all(type(operator) in _RELATIONS for operator in node.ops):
                return self._chain(node, depth)
            case ast.BoolOp():
                return self._first_decisive(node, depth)
            case ast.IfExp(test, body, orelse):
                condition = self.condition(test, depth)
                with self._lazily(opposite(condition)):
                    when = self.value(body, depth)
                with self._lazily(condition):
                    return _choice(condition, when, self.value(orelse, depth))
        what = "a call" if isinstance(node, ast.Call) else "this expression"
        raise refusal(self._source, node, f"paths cannot follow {what}, only ints and bools")

    def require(self, condition: Operand, error: str, claim: str, problem: str) -> None:
        if condition is not True:
            self.guards.append(
                Guard(Term("any", (*self._excuses, condition)), error, claim, problem)
            )

    @contextmanager
    def _lazily(self, *excuses: Operand) -> Iterator[None]:
        before = len(self._excuses)
        self._excuses += excuses
        yield
        del self._excuses[before:]

    def _variable(self, node: ast.expr, name: str) -> Term:
        if name not in self._variables:
            raise refusal(self._source, node, f"{name} is not a parameter or a local variable")
        if name in self._flags:
            self.doubtful.add(name)
            claim, problem = f"{name} has a value", f"{name} has no value"
            self.require(self._flags[name], "UnboundLocalError", claim, problem)
        return self._variables[name]

    def _binary(self, node: ast.BinOp, left: Operand, right: Operand) -> Operand:
        kind, a, b = type(node.op), as_number(left), as_number(right)
        if kind in (ast.FloorDiv, ast.Mod):
            divisor = f"the divisor {text_of(self._source, node.right)}"
            safe = comparison("<>", b, 0) if isinstance(b, Term) else b != 0
            self.require(safe, "ZeroDivisionError", f"{divisor} is not zero", f"{divisor} is zero")
        if kind in _ARITHMETIC:
            return Term(_ARITHMETIC[kind], (a, b))
        if kind is ast.Pow and isinstance(b, int) and 0 <= b <= _LARGEST_EXPONENT:
            return reduce(lambda power, _: Term("mul", (power, a)), range(b - 1), a) if b else 1
        if (
            kind in (ast.LShift, ast.RShift)
            and isinstance(b, int)
            and 0 <= b < LARGEST.bit_length()
        ):
            return Term("mul" if kind is ast.LShift else "floordiv", (a, 1 << b))
        if is_condition(left) and is_condition(right):
            if kind is ast.BitXor:
                return _choice(left, opposite(right), right)
            if kind in (ast.BitAnd, ast.BitOr):
                return Term("all" if kind is ast.BitAnd else "any", (left, right))
        problem = (
            "paths follows + - * // %, and ** << >> by a small constant, but not this operator"
        )
        raise refusal(self._source, node, "/ gives a float. Use //" if kind is ast.Div else problem)

    def _chain(self, node: ast.Compare, depth: int) -> Operand:
        left, parts = self.value(node.left, depth), []
        with self._lazily():
            for operator, operand in zip(node.ops, node.comparators, strict=True):
                right, relation = self.value(operand, depth), _RELATIONS[type(operator)]
                if is_condition(left) and is_condition(right) and relation in ("=", "<>"):
                    same = right if relation == "=" else opposite(right)
                    parts.append(_choice(left, same, opposite(same)))
                else:
                    parts.append(comparison(relation, as_number(left), as_number(right)))
                self._excuses.append(opposite(parts[-1]))
                left = right
        return Term("all", tuple(parts)) if len(parts) > 1 else parts[0]

    def _first_decisive(self, node: ast.BoolOp, depth: int) -> Operand:
        """`a or b` is one of its operands, and not just true or false."""
        is_or, values = isinstance(node.op, ast.Or), []
        with self._lazily():
            for operand in node.values:
                values.append(self.value(operand, depth))
                self._excuses.append(_truth(values[-1]) if is_or else opposite(_truth(values[-1])))
        if all(map(is_condition, values)):
            return Term("any" if is_or else "all", tuple(values))
        result = values.pop()
        for value in reversed(values):
            result = _choice(_truth(value), *((value, result) if is_or else (result, value)))
        return result


def _truth(value: Operand) -> Operand:
    if not isinstance(value, Term):
        return bool(value)
    return value if is_condition(value) else comparison("<>", value, 0)


def _choice(condition: Operand, when: Operand, unless: Operand) -> Operand:
    if is_condition(when) and is_condition(unless):
        sides = Term("all", (condition, when)), Term("all", (opposite(condition), unless))
        return Term("any", sides)
    return Term("if", (condition, as_number(when), as_number(unless)))
