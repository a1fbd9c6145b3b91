"""What can be read off a condition's bounds, with no solver."""

from collections.abc import Mapping
from typing import Final

from everypath.model.terms import Operand, Term, Value
from everypath.solver.algebra import Algebra, Bound, conjuncts

# The signs of a value less the limit, for which each relation holds.
_SIGNS: Final = {"=": (0,), "<>": (-1, 1), "<": (-1,), "<=": (-1, 0), ">": (1,), ">=": (0, 1)}


def fixed_by(condition: Operand, algebra: Algebra) -> dict[Term, int]:
    """The sums that it sets equal to a number."""
    bounds = map(algebra.bounds.get, conjuncts(condition))
    return {bound.subject: bound.limit for bound in bounds if bound and bound.relation == "="}


def given(fixed: Mapping[Term, int], condition: Operand, algebra: Algebra) -> Operand:
    """Without the comparisons, at its top two levels, that these values settle."""
    if not isinstance(condition, Term) or condition.operator not in ("all", "any"):
        return _settled(fixed, condition, algebra)
    parts = tuple(_settled(fixed, part, algebra) for part in condition.operands)
    return condition if parts == condition.operands else algebra.apply(condition.operator, parts)


def smallest_inputs(condition: Operand, algebra: Algebra) -> dict[str, Value] | None:
    """None unless it only compares variables with numbers, and can hold."""
    groups: dict[Term, list[Bound]] = {}
    for bound in map(algebra.bounds.get, conjuncts(condition)):
        if bound is None or bound.subject.operator != "int":
            return None
        groups.setdefault(bound.subject, []).append(bound)
    inputs: dict[str, Value] = {}
    for variable, bounds in groups.items():
        if (value := _smallest(bounds)) is None:
            return None
        inputs[str(variable.operands[0])] = value
    return inputs


def _smallest(bounds: list[Bound]) -> int | None:
    """The allowed value that is nearest to zero is zero, or at a limit or next to one."""
    holes = {bound.limit for bound in bounds if bound.relation == "<>"}
    others = [bound for bound in bounds if bound.relation != "<>"]
    near = {0, *(bound.limit + step for bound in bounds for step in (-1, 0, 1))} - holes
    allowed = (value for value in near if all(_holds(bound, value) for bound in others))
    return min(allowed, key=lambda value: (abs(value), value < 0), default=None)


def _settled(fixed: Mapping[Term, int], condition: Operand, algebra: Algebra) -> Operand:
    bound = algebra.bounds.get(condition) if isinstance(condition, Term) else None
    if bound is None or (value := fixed.get(bound.subject)) is None:
        return condition
    return _holds(bound, value)


def _holds(bound: Bound, value: int) -> bool:
    return (value > bound.limit) - (value < bound.limit) in _SIGNS[bound.relation]
