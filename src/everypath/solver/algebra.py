"""Builds terms in simplified form, by rules that need no solver.

A comparison is a bound on a sum, so that those on the same sum can be merged. Negation is pushed
down to the comparisons.
"""

import operator as python
from collections.abc import Callable, Iterable, Mapping, Sequence
from math import gcd
from typing import Any, Final, NamedTuple

from everypath.model.terms import VARIABLES, Operand, Term, comparison, negate, subterms
from everypath.solver.sums import ZERO, Sum, Sums

_HOLDS: Final[dict[str, Callable[[Any, Any], bool]]] = {
    "=": python.eq,
    "<>": python.ne,
    "<": python.lt,
    "<=": python.le,
    ">": python.gt,
    ">=": python.ge,
}
_RELATION: Final = {"eq": "=", "lt": "<", "le": "<="}
_OPPOSITE: Final = {"=": "<>", "<>": "=", "<": ">=", ">=": "<", ">": "<=", "<=": ">"}
_MIRRORED: Final = {"=": "=", "<>": "<>", "<": ">", ">": "<", "<=": ">=", ">=": "<="}
# `a < b + 1` reads better as `a <= b`.
_WITHOUT_ONE: Final = {("<", 1): "<=", ("<=", -1): "<", (">", -1): ">=", (">=", 1): ">"}
# Negation stops at this depth of `and` and `or`, which bounds the recursion.
_MAX_LEVELS: Final = 16


class Bound(NamedTuple):
    subject: Term
    relation: str
    limit: int


class Algebra:
    """Operands must be constants, variables, or what this object has returned."""

    def __init__(self) -> None:
        self.bounds: dict[Term, Bound] = {}
        self._sums = Sums()
        self._opposites: dict[Term, Term] = {}
        self._levels: dict[Term, int] = {}
        self._comparisons: dict[tuple[str, Operand, Operand], Operand] = {}
        self._literals: dict[tuple[Term, str, int], Term] = {}
        self._subterms: dict[Term, list[Term]] = {}

    def substitute(self, operand: Operand, values: Mapping[str, Operand]) -> Operand:
        """Any term, simplified, with these in place of its variables."""
        if not isinstance(operand, Term):
            return operand
        if operand not in self._subterms:
            self._subterms[operand] = subterms([operand])
        return self._rebuild(self._subterms[operand], values)[operand.digest]

    def substitute_all(self, terms: Sequence[Term], values: Mapping[str, Operand]) -> list[Operand]:
        built = self._rebuild(subterms(terms), values)
        return [built[term.digest] for term in terms]

    def apply(self, operator: str, operands: Sequence[Operand]) -> Operand:
        match operator:
            case "not":
                return self.negate(operands[0])
            case "all":
                return self.conjoin(operands)
            case "any":
                return self.negate(self.conjoin(map(self.negate, operands)))
            case "eq" | "lt" | "le":
                return self.compare(_RELATION[operator], *operands)
            case "if":
                condition, a, b = operands
                if isinstance(condition, Term) and a != b:
                    return self._sums.factor("if", condition, a, b)
                return a if condition else b
        return self._sums.apply(operator, *operands)

    def compare(self, relation: str, a: Operand, b: Operand) -> Operand:
        if (found := self._comparisons.get((relation, a, b))) is None:
            found = self._comparisons[relation, a, b] = self._normalised(relation, a, b)
        return found

    def _normalised(self, relation: str, a: Operand, b: Operand) -> Operand:
        sums = self._sums
        total = sums.sum_of(a).plus(sums.sum_of(b), -1)
        if (shorter := sums.cancelled(total)).is_printable:
            total = shorter
        if not total.factors:
            return bool(_HOLDS[relation](total.constant, 0))
        # The longer side goes on the left.
        lean = sum(1 if times > 0 else -1 for times in total.factors.values())
        if (lean or total.factors[sums.ordered(total)[0]]) < 0:
            total, relation = ZERO.plus(total, -1), _MIRRORED[relation]
        common = gcd(*total.factors.values())
        limit, rest = divmod(-total.constant, common)
        if rest and relation in ("=", "<>"):
            return relation == "<>"
        limit += bool(rest) and relation in ("<", ">=")
        subject = sums.term_of(Sum(total.factors, 0).over(common))
        assert isinstance(subject, Term)
        if subject.operator == "if" and not any(isinstance(o, Term) for o in subject.operands[1:]):
            condition, *sides = subject.operands
            when, unless = (bool(_HOLDS[relation](side, limit)) for side in sides)
            return when if when == unless else condition if when else self.negate(condition)
        if subject.operator in ("rem", "mod") and (relation, limit) in (("=", 0), ("<>", 0)):
            # Whether one number divides another does not depend on the multiples in it.
            dividend, divisor = subject.operands
            if (less := sums.without_multiples(dividend, divisor)) != dividend:
                return self.compare(relation, sums.apply(subject.operator, less, divisor), 0)
        return self._literal(subject, relation, limit)

    def negate(self, condition: Operand) -> Operand:
        if not isinstance(condition, Term):
            return not condition
        if condition not in self._opposites:
            if bound := self.bounds.get(condition):
                result = self._literal(bound.subject, _OPPOSITE[bound.relation], bound.limit)
            elif 0 < self._levels.get(condition, 0) <= _MAX_LEVELS:
                dual = "any" if condition.operator == "all" else "all"
                result = self._join(dual, [self.negate(part) for part in condition.operands])
            else:
                result = negate(condition)
            self._opposites[condition], self._opposites[result] = result, condition
        return self._opposites[condition]

    def conjoin(self, conditions: Iterable[Operand]) -> Operand:
        groups: dict[Term, list[Term]] = {}
        for condition in conditions:
            if condition is False:
                return False
            for part in conjuncts(condition):
                bound = self.bounds.get(part)
                groups.setdefault(bound.subject if bound else part, []).append(part)
        parts: list[Operand] = []
        for key, group in groups.items():
            if len(group) == 1 or group[0] not in self.bounds:
                if group[0] not in self.bounds and self.negate(group[0]) in groups:
                    return False
                parts.append(group[0])
            elif merged := self._merge(key, group):
                parts += merged
            else:
                return False
        return self._join("all", parts) if len(parts) > 1 else parts[0] if parts else True

    def _merge(self, subject: Term, literals: list[Term]) -> list[Term]:
        """The fewest bounds that say the same, as they were written; none if they contradict."""
        lows: dict[int, Term] = {}
        highs: dict[int, Term] = {}
        holes: dict[int, Term] = {}
        for literal in literals:
            _, relation, limit = self.bounds[literal]
            if relation == "<>":
                holes[limit] = literal
            if relation in ("=", ">", ">="):
                lows.setdefault(limit + (relation == ">"), literal)
            if relation in ("=", "<", "<="):
                highs.setdefault(limit - (relation == "<"), literal)
        low, high = max(lows, default=None), min(highs, default=None)
        while low is not None and low in holes:
            low += 1
        while high is not None and high in holes:
            high -= 1
        if low is not None and high is not None and low >= high:
            return [self._literal(subject, "=", low)] if low == high else []
        kept = []
        if low is not None:
            kept.append(lows.get(low) or self._literal(subject, ">", low - 1))
        if high is not None:
            kept.append(highs.get(high) or self._literal(subject, "<", high + 1))
        return kept + [
            literal
            for hole, literal in holes.items()
            if (low is None or low < hole) and (high is None or hole < high)
        ]

    def _literal(self, subject: Term, relation: str, limit: int) -> Term:
        if known := self._literals.get(key := (subject, relation, limit)):
            return known
        factors = self._sums.sum_of(subject).factors
        left = Sum({factor: times for factor, times in factors.items() if times > 0}, 0)
        right = {factor: -times for factor, times in factors.items() if times < 0}
        if subject.operator != "int" and (relation, limit) in _WITHOUT_ONE:
            relation, limit = _WITHOUT_ONE[relation, limit], 0
        sides = self._sums.term_of(left), self._sums.term_of(Sum(right, limit))
        literal = self._literals[key] = comparison(relation, *sides)
        self.bounds[literal] = Bound(subject, relation, limit)
        return literal

    def _join(self, operator: str, parts: Sequence[Operand]) -> Term:
        term = Term(operator, tuple(parts))
        below = [self._levels.get(part, 0) for part in parts if isinstance(part, Term)]
        self._levels[term] = 1 + max(below)
        return term

    def _rebuild(self, terms: list[Term], values: Mapping[str, Operand]) -> dict[bytes, Operand]:
        built: dict[bytes, Operand] = {}
        for term in terms:
            if term.operator in VARIABLES:
                built[term.digest] = values.get(str(term.operands[0]), term)
            else:
                operands = [built[o.digest] if isinstance(o, Term) else o for o in term.operands]
                built[term.digest] = self.apply(term.operator, operands)
        return built


def conjuncts(condition: Operand) -> list[Term]:
    """None for a constant."""
    if not isinstance(condition, Term):
        return []
    if condition.operator != "all":
        return [condition]
    return [part for part in condition.operands if isinstance(part, Term)]
