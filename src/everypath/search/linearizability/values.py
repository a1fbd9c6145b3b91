"""Compares the results of different runs."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple, TypeAlias

from everypath.model.scenarios import RAISES, UNCOMPARED, Value


class Varying(NamedTuple):
    """A part that differs between equal serial runs. Only its kind of value counts."""

    kinds: frozenset[str]


# Which parts of a value vary: all of it, none of it, or these for each of its parts.
Mask: TypeAlias = "Varying | list[Mask] | None"
# A smaller number may be a duration, which is equal to another only by chance.
_SHORTEST_ID = 8


def renumbered(values: Iterable[Value]) -> tuple[Value, ...]:
    """With objects numbered in the order of their first appearance."""
    numbers: dict[int, int] = {}

    def convert(value: Value) -> Value:
        if isinstance(value, tuple):
            return tuple(map(convert, value))
        return value if isinstance(value, str) else numbers.setdefault(value, len(numbers) + 1)

    return tuple(map(convert, values))


def differences(values: Sequence[Value]) -> Mask:
    first = values[0]
    if all(each == first for each in values):
        return None
    if type(first) is tuple and all(type(e) is tuple and len(e) == len(first) for e in values):
        return list(map(differences, zip(*values, strict=True)))
    return Varying(frozenset(map(_kind, values)))


def masked(value: Value, mask: Mask, hidden: list[Value] | None = None) -> Value:
    """With a mark for each part that varies, which is added to `hidden`."""
    if isinstance(mask, list) and isinstance(value, tuple) and len(mask) == len(value):
        return tuple(masked(*pair, hidden) for pair in zip(value, mask, strict=True))
    if not isinstance(mask, Varying) or _kind(value) not in mask.kinds:
        return value
    if hidden is not None:
        hidden.append(value)
    return UNCOMPARED


def equalities(value: Value, mask: Mask) -> list[int]:
    """Which of the ids that vary are the same: for each, the index of the first that is equal."""
    hidden: list[Value] = []
    masked(value, mask, hidden)
    ids = [
        e
        for e in hidden
        if _kind(e) == "text" or (str(e).isdigit() and len(str(e)) >= _SHORTEST_ID)
    ]
    return list(map(ids.index, ids))


def raised_by(value: Value) -> str:
    """The exception's name, or else nothing."""
    return str(value[1]) if isinstance(value, tuple) and value[0] == RAISES else ""


def _kind(value: Value) -> str:
    if isinstance(value, tuple):
        return raised_by(value) or str(value[0])
    text = str(value)
    if text[-1:] in ("'", '"'):
        return "text"
    return (
        "number"
        if text.lstrip("-")[:1].isdigit() or text in ("True", "False")
        else text.partition("(")[0]
    )
