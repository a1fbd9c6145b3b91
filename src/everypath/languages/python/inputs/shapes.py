"""What an annotation allows, as plain data that a run can draw from without touching `typing`."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeAlias


@dataclass(frozen=True, slots=True)
class Number:
    low: int | None = None
    high: int | None = None
    step: int = 1  # it is a multiple of this


@dataclass(frozen=True, slots=True)
class Flag:
    """A `bool`."""


@dataclass(frozen=True, slots=True)
class Constant:
    value: object


@dataclass(frozen=True, slots=True)
class Row:
    """A `str` or `bytes`, or a list or tuple of any number of items."""

    kind: type
    item: "Shape | None" = None
    shortest: int = 0
    longest: int | None = None


@dataclass(frozen=True, slots=True)
class Record:
    """A tuple of fixed length, a named tuple or a dataclass."""

    kind: type
    fields: tuple[tuple[str, "Shape"], ...]


@dataclass(frozen=True, slots=True)
class OneOf:
    options: tuple["Shape", ...]


@dataclass(frozen=True, slots=True)
class Filtered:
    shape: "Shape"
    accepts: Callable[[Any], object]


Shape: TypeAlias = Number | Flag | Constant | Row | Record | OneOf | Filtered
# The parameters of a test that are inputs.
Parameters: TypeAlias = dict[str, Shape]


def runs_tested_code(shape: Shape | None) -> bool:
    """Whether drawing one may call a predicate or a constructor that someone wrote."""
    if isinstance(shape, Record):
        code = getattr(shape.kind.__init__, "__code__", None)  # type: ignore[misc]
        written = code is not None and not code.co_filename.startswith("<")
        hooked = hasattr(shape.kind, "__post_init__")
        return written or hooked or any(runs_tested_code(field) for _, field in shape.fields)
    if isinstance(shape, OneOf):
        return any(map(runs_tested_code, shape.options))
    return runs_tested_code(shape.item) if isinstance(shape, Row) else isinstance(shape, Filtered)
