"""Decides a few linear comparisons of one integer without z3, which is slow to load.

Such a comparison changes its truth only where its two sides cross. So if any value satisfies the
conditions, the one nearest to zero is zero itself, or is next to a crossing.
"""

from collections.abc import Sequence
from typing import Final

from everypath.model.terms import Term, subterms
from everypath.solver.evaluation import evaluate, satisfied
from everypath.solver.solutions import Solution, Status

# With more terms than this, z3 is the quicker once it is loaded.
_MOST_TERMS: Final = 24
_NUMBERS: Final = ("int", "add", "sub", "mul")
_COMPARISONS: Final = ("eq", "lt", "le")
_CONNECTIVES: Final = ("not", "all", "any")


def nearest_to_zero(conditions: Sequence[Term]) -> Solution | None:
    """None if the conditions are not of this kind."""
    if len(conditions) > _MOST_TERMS or any(each.depth > _MOST_TERMS for each in conditions):
        return None
    terms = subterms(conditions)
    names = [str(term.operands[0]) for term in terms if term.operator == "int"]
    if len(terms) > _MOST_TERMS or len(names) != 1 or not all(map(_is_linear, terms)):
        return None
    [name] = names
    gaps = [Term("sub", term.operands) for term in terms if term.operator in _COMPARISONS]
    candidates = {0}
    for at_zero, at_one in zip(evaluate(gaps, {name: 0}), evaluate(gaps, {name: 1}), strict=True):
        if slope := int(at_one) - int(at_zero):
            crossing = -int(at_zero) // slope
            candidates |= {crossing - 1, crossing, crossing + 1}
    for value in sorted(candidates, key=lambda value: (abs(value), value < 0)):
        if satisfied(conditions, {name: value}):
            return Solution(Status.SAT, {name: value})
    return Solution(Status.UNSAT)


def _is_linear(term: Term) -> bool:
    parts = [each.operator for each in term.operands if isinstance(each, Term)]
    if term.operator in _CONNECTIVES:
        return all(part in _COMPARISONS + _CONNECTIVES for part in parts)
    if term.operator == "mul" and len(parts) > 1:
        return False
    return term.operator in _NUMBERS + _COMPARISONS and all(part in _NUMBERS for part in parts)
