"""PET expressions as terms."""

from collections.abc import Callable
from typing import Final

from lark import Token

from everypath.languages.pet.parsing import Syntax, error_at, text_of
from everypath.model.flow.graphs import Guard
from everypath.model.sources import MAX_NESTING, TOO_DEEP, Source
from everypath.model.terms import DIVISIONS, Operand, Term, comparison, opposite
from everypath.solver.computing import MAX_DIGITS, TOO_LARGE

_OPERATORS: Final = {"+": "add", "-": "sub", "*": "mul", "/": "quot", "div": "quot", "mod": "rem"}
_CONDITIONS: Final = ("expression", "conjunction", "opposite", "comparison", "TRUE", "FALSE")


class Expressions:
    """Collects a guard for each divisor.

    A program evaluates both sides of `and` and `or`, as Pascal may. A claim about a program is
    `lazy`, so that it can say `y = 0 or q = x / y`.
    """

    def __init__(
        self, source: Source, variable: Callable[[Token], Term], *, lazy: bool = False
    ) -> None:
        self.guards: list[Guard] = []
        self._source = source
        self._variable = variable
        self._lazy = lazy
        self._excuses: list[Operand] = []  # any of these means that this part is not evaluated

    def number(self, syntax: Syntax, depth: int = 0) -> Operand:
        syntax, kind = self._open(syntax, depth)
        if kind in _CONDITIONS:
            raise error_at(self._source, syntax, "expected a number, but this is a condition")
        if isinstance(syntax, Token):
            if kind == "NUMBER" and len(syntax) > MAX_DIGITS:
                raise error_at(self._source, syntax, TOO_LARGE)
            return int(syntax) if kind == "NUMBER" else self._variable(syntax)
        first, *rest = syntax.children
        if kind == "signed":
            value = self.number(rest[0], depth + 1)
            if first == "+":
                return value
            return -value if isinstance(value, int) else Term("sub", (0, value))
        value = self.number(first, depth + 1)
        for symbol, operand in zip(rest[::2], rest[1::2], strict=True):
            operator, right = _OPERATORS[str(symbol).lower()], self.number(operand, depth + 1)
            if operator in DIVISIONS and (isinstance(right, Term) or right == 0):
                safe = comparison("<>", right, 0) if isinstance(right, Term) else False
                safe = Term("any", (*self._excuses, safe)) if self._excuses else safe
                divisor = f"the divisor {text_of(self._source, operand)}"
                words = f"{divisor} is not zero", f"{divisor} is zero"
                self.guards.append(Guard(safe, "ZeroDivisionError", *words))
            value = Term(operator, (value, right))
        return value

    def condition(self, syntax: Syntax, depth: int = 0) -> Operand:
        syntax, kind = self._open(syntax, depth)
        if kind not in _CONDITIONS:
            problem = "expected a condition, but this is a number. Compare it, as in `x <> 0`"
            raise error_at(self._source, syntax, problem)
        if isinstance(syntax, Token):
            return kind == "TRUE"
        if kind == "opposite":
            return opposite(self.condition(syntax.children[0], depth + 1))
        if kind == "comparison":
            left, relation, right = syntax.children
            sides = self.number(left, depth + 1), self.number(right, depth + 1)
            return comparison(str(relation).replace("!=", "<>"), *sides)
        parts, before = [], len(self._excuses)
        for child in syntax.children:
            parts.append(self.condition(child, depth + 1))
            if self._lazy:
                self._excuses.append(parts[-1] if kind == "expression" else opposite(parts[-1]))
        del self._excuses[before:]
        return Term("any" if kind == "expression" else "all", tuple(parts))

    def claim(self, syntax: Syntax) -> Operand:
        """A condition that is false where it would divide by zero."""
        condition = self.condition(syntax)
        guards = [guard.condition for guard in self.guards]
        return Term("all", (*guards, condition)) if guards else condition

    def _open(self, syntax: Syntax, depth: int) -> tuple[Syntax, str]:
        if depth > MAX_NESTING:
            raise error_at(self._source, syntax, TOO_DEEP)
        while not isinstance(syntax, Token) and syntax.data == "group":
            syntax = syntax.children[0]
        return syntax, syntax.type if isinstance(syntax, Token) else str(syntax.data)
