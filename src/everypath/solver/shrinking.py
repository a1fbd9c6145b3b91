"""Makes inputs easier to read by trying simpler values, one at a time and without z3."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Final

from everypath.model.terms import VARIABLES, Term, Value, subterms
from everypath.solver.evaluation import satisfied, value_of

# Bounds to try on a large input. It may be a loop's count or a length, and so make a slow run.
SMALL_BOUNDS: Final = (16, 1024)
# How many terms may be evaluated in all: about a twentieth of a second.
_EFFORT: Final = 40_000
_READABLE: Final = "a0A b1-_./,:=" + "".join(map(chr, range(33, 127))) + "\n\té²\u0660"


def magnitude(value: Value) -> int:
    return abs(value) if isinstance(value, int) else len(value)


def next_bound(low: int, high: int) -> int:
    """The magnitude to try next, when the least that works lies from `low` to `high`."""
    # Most answers are tiny, or are already as small as they can be.
    return high - 1 if low == 1 else min((low + high) // 2, low * low * 16)


def simplify(conditions: Sequence[Term], inputs: Mapping[str, Value]) -> dict[str, Value]:
    best = dict(inputs)
    terms = subterms(conditions)
    tries = _EFFORT // (len(terms) + 1)

    def adopt(name: str, candidates: Iterator[Value]) -> bool:
        nonlocal tries
        for candidate in candidates:
            if candidate == best[name] or tries <= 0:
                break
            tries -= 1
            if satisfied(conditions, {**best, name: candidate}):
                best[name] = candidate
                return True
        return False

    variables = [term for term in terms if term.operator in VARIABLES]
    names = [str(variable.operands[0]) for variable in variables]
    for name, variable in zip(names, variables, strict=True):
        best[name] = value_of(variable, best)
        while adopt(name, _smaller(best[name])):
            pass
    for name in names:
        if not isinstance(best[name], int):
            for index in range(magnitude(best[name])):
                adopt(name, _respelled(best[name], index))
    return best


def _smaller(value: Value) -> Iterator[Value]:
    if isinstance(value, bool):
        yield False
    elif isinstance(value, int):
        sign = -1 if value < 0 else 1
        yield from (0, 1, -1, sign * (abs(value) // 16), sign * (abs(value) // 2), abs(value))
    else:
        yield from (value[:0], value[: len(value) // 2], value[:-1], value[1:])


def _respelled(value: Value, index: int) -> Iterator[Value]:
    if isinstance(value, str):
        yield from (value[:index] + letter + value[index + 1 :] for letter in _READABLE)
    elif isinstance(value, bytes):
        yield from (value[:index] + bytes([code]) + value[index + 1 :] for code in range(17))
