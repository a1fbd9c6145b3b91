"""Integer terms in one form: a sum of factors with coefficients, and a constant.

A factor is a variable, a product of unknowns, a division or a choice. Products are not multiplied
out, and a sum that is too long becomes a factor itself, so each operation takes constant time.
"""

from collections import Counter
from functools import reduce
from math import gcd
from typing import Final, NamedTuple

from everypath.model.terms import DIVISIONS, VARIABLES, Operand, Term
from everypath.solver.computing import LARGEST
from everypath.solver.evaluation import MEANINGS

_MAX_FACTORS: Final = 24
# Multiplying out is tried up to this depth and number of terms, to see if anything cancels.
_EXPANDED_DEPTH: Final = 6
_MAX_EXPANDED: Final = 64


class Sum(NamedTuple):
    factors: dict[Term, int]
    constant: int

    def plus(self, other: "Sum", times: int = 1) -> "Sum":
        factors = dict(self.factors)
        for factor, coefficient in other.factors.items():
            factors[factor] = factors.get(factor, 0) + times * coefficient
        return Sum({f: c for f, c in factors.items() if c}, self.constant + times * other.constant)

    def over(self, divisor: int) -> "Sum":
        return Sum({f: c // divisor for f, c in self.factors.items()}, self.constant // divisor)

    @property
    def content(self) -> int:
        return gcd(self.constant, *self.factors.values())

    @property
    def is_printable(self) -> bool:
        return all(abs(number) <= LARGEST for number in (self.constant, *self.factors.values()))


ZERO: Final = Sum({}, 0)


class Sums:
    """Operands must be constants, variables, or what this object has returned."""

    def __init__(self) -> None:
        self._sums: dict[Term, Sum] = {}
        self._initials: dict[Term, str] = {}

    def apply(self, operator: str, a: Operand, b: Operand) -> Operand:
        left, right = self.sum_of(a), self.sum_of(b)
        if operator in DIVISIONS:
            result = self._divide(operator, left, right)
        elif operator == "mul":
            result = self._multiply(left, right)
        else:
            result = left.plus(right, 1 if operator == "add" else -1)
        if result is None or len(result.factors) > _MAX_FACTORS or not result.is_printable:
            return self.factor(operator, a, b)
        return self.term_of(result)

    def sum_of(self, operand: Operand) -> Sum:
        if not isinstance(operand, Term):
            return Sum({}, int(operand))
        return self._sums.get(operand) or Sum({operand: 1}, 0)

    def term_of(self, total: Sum) -> Operand:
        """What is added comes before what is taken away, as in `3 - x`."""
        parts: list[tuple[Term | None, int]] = [(f, total.factors[f]) for f in self.ordered(total)]
        parts += [(None, total.constant)] * bool(total.constant)
        if not any(times > 0 for times in total.factors.values()):
            parts.sort(key=lambda part: part[1] < 0)
        else:
            parts.sort(key=lambda part: (part[0] is None, part[1] < 0))
        if not parts:
            return 0
        term = _scaled(*parts[0])
        for factor, times in parts[1:]:
            term = Term("add" if times > 0 else "sub", (term, _scaled(factor, abs(times))))
        if isinstance(term, Term) and term not in total.factors:
            self._sums[term] = total
            self._initials[term] = min(map(self._initial, total.factors))
        return term

    def factor(self, operator: str, *operands: Operand) -> Term:
        term = Term(operator, operands)
        self._initials[term] = next((self._initial(o) for o in operands if isinstance(o, Term)), "")
        return term

    def ordered(self, total: Sum) -> list[Term]:
        return sorted(total.factors, key=self._rank)

    def without_multiples(self, operand: Operand, divisor: Operand) -> Operand:
        total = self.sum_of(operand)
        if not isinstance(divisor, int) or not divisor:
            return operand
        factors = {factor: times for factor, times in total.factors.items() if times % divisor}
        return self.term_of(Sum(factors, total.constant if total.constant % divisor else 0))

    def cancelled(self, total: Sum) -> Sum:
        """Multiplied out, if that leaves less: `(q + 1) * y - y` is `q * y`."""
        depth = max((factor.depth for factor in total.factors), default=0)
        if not 1 < depth <= _EXPANDED_DEPTH or len(total.factors) < 2:
            return total
        result = ZERO
        for factors, times in self._expanded(total).items():
            product = reduce(lambda a, b: self._multiply(a, self.sum_of(b)), factors, Sum({}, 1))
            result = result.plus(product, times)
        return result if len(result.factors) < len(total.factors) else total

    def _expanded(self, total: Sum) -> Counter[tuple[Term, ...]]:
        found = Counter[tuple[Term, ...]]({(): total.constant})
        for factor, times in total.factors.items():
            if factor.operator == "mul" and all(isinstance(o, Term) for o in factor.operands):
                left, right = (self._expanded(self.sum_of(o)) for o in factor.operands)
                if len(left) * len(right) <= _MAX_EXPANDED:
                    for first, a in left.items():
                        for second, b in right.items():
                            found[tuple(sorted(first + second, key=self._rank))] += times * a * b
                    continue
            found[factor,] += times
        return found

    def _multiply(self, left: Sum, right: Sum) -> Sum:
        if not left.factors:
            return ZERO.plus(right, left.constant)
        if not right.factors:
            return ZERO.plus(left, right.constant)
        times, sides = 1, []
        for side in (left, right):
            common = side.content * (-1 if max(side.factors.values()) < 0 >= side.constant else 1)
            times *= common
            term = self.term_of(side.over(common))
            assert isinstance(term, Term)
            sides.append(term)
        sides.sort(key=lambda side: (side.depth > 1, self._rank(side)))
        return Sum({self.factor("mul", *sides): times}, 0)

    def _divide(self, operator: str, left: Sum, right: Sum) -> Sum | None:
        if not (left.factors or right.factors):
            return Sum({}, MEANINGS[operator](left.constant, right.constant))
        if left == ZERO or right == ZERO:
            return ZERO
        if not right.factors and left.content % right.constant == 0:
            return left.over(right.constant) if operator in ("quot", "floordiv") else ZERO
        return None

    def _initial(self, term: Term) -> str:
        return str(term.operands[0]) if term.operator in VARIABLES else self._initials.get(term, "")

    def _rank(self, term: Term) -> tuple[str, int, bytes]:
        return self._initial(term), term.depth, term.digest


def _scaled(factor: Term | None, times: int) -> Operand:
    if factor is None:
        return times
    if times == 1:
        return factor
    return Term("mul", (factor, times) if factor.operator in DIVISIONS else (times, factor))
