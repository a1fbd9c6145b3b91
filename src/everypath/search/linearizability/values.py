"""Compares the results of different runs."""

from collections.abc import Iterable, Sequence
from typing import TypeAlias

from everypath.model.scenarios import RAISES, UNCOMPARED, Value

# Which parts of a value are not compared: all of it, none of it, or these for each of its parts.
Mask: TypeAlias = "bool | tuple[Mask, ...]"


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
        return False
    is_alike = isinstance(first, tuple) and all(
        type(e) is tuple and len(e) == len(first) for e in values
    )
    return tuple(map(differences, zip(*values, strict=True))) if is_alike else True


def agree(one: Value, other: Value, mask: Mask) -> bool:
    if mask is True or one == other:
        return True
    if not (mask and isinstance(one, tuple) and isinstance(other, tuple)):
        return False
    return len(one) == len(other) == len(mask) and all(map(agree, one, other, mask))


def raised_by(value: Value) -> str:
    """The exception's name, or else nothing."""
    return str(value[1]) if isinstance(value, tuple) and value[0] == RAISES else ""


def masked(value: Value, mask: Mask) -> Value:
    if isinstance(mask, tuple) and isinstance(value, tuple) and len(mask) == len(value):
        return tuple(map(masked, value, mask))
    return UNCOMPARED if mask is True else value
