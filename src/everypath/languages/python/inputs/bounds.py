"""Narrows a shape by the annotated-types constraints in an `Annotated`."""

import math
import sys
from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import Any

from everypath.languages.python.inputs.calls import as_callback
from everypath.languages.python.inputs.shapes import Constant, Filtered, Number, OneOf, Row, Shape


class Unsupported(Exception):
    """An annotation that cannot be an input. The message says which part of it."""


def constrained(shape: Shape, notes: Iterable[Any]) -> Shape:
    # If the tested code has not loaded it, no note can be one of its constraints.
    vocabulary = sys.modules.get("annotated_types")
    if vocabulary is None:
        return shape
    constraints = (vocabulary.BaseMetadata, vocabulary.Predicate)
    for note in notes:
        if isinstance(note, vocabulary.GroupedMetadata):
            shape = constrained(shape, note)
        elif isinstance(getattr(note, "metadata", None), list):  # pydantic's Field
            shape = constrained(shape, note.metadata)
        elif isinstance(note, constraints) and type(note).__name__ not in ("Unit", "DocInfo"):
            shape = _narrowed(shape, note)
    return shape


def _narrowed(shape: Shape, note: Any) -> Shape:
    if isinstance(shape, OneOf):
        return OneOf(tuple(_narrowed(option, note) for option in shape.options))
    if shape == Constant(None):
        return shape
    name = type(note).__name__
    if name == "Predicate":
        return Filtered(shape, _predicate(note.func))
    if isinstance(shape, Filtered):
        return replace(shape, shape=_narrowed(shape.shape, note))
    if isinstance(shape, Number) and name in ("Gt", "Ge", "Lt", "Le"):
        return _bounded(shape, name, getattr(note, name.lower()))
    if isinstance(shape, Number) and name == "MultipleOf":
        if not isinstance(note.multiple_of, int) or not note.multiple_of:
            raise Unsupported(f"{note!r} needs an integer other than zero")
        return replace(shape, step=math.lcm(shape.step, note.multiple_of))
    if isinstance(shape, Row) and name in ("MinLen", "MaxLen"):
        if name == "MinLen":
            shape = replace(shape, shortest=max(shape.shortest, note.min_length))
        elif shape.longest is None or note.max_length < shape.longest:
            shape = replace(shape, longest=note.max_length)
        if shape.longest is not None and shape.longest < shape.shortest:
            raise Unsupported("no length is within its bounds")
        return shape
    raise Unsupported(f"{note!r} does not apply to that type")


def _bounded(shape: Number, name: str, edge: Any) -> Number:
    if not isinstance(edge, (int, float)) or edge != edge or abs(edge) == math.inf:
        raise Unsupported(f"the bound {edge!r} is not a finite number")
    if name in ("Gt", "Ge"):
        low = math.floor(edge) + 1 if name == "Gt" else math.ceil(edge)
        shape = replace(shape, low=low if shape.low is None else max(low, shape.low))
    else:
        high = math.ceil(edge) - 1 if name == "Lt" else math.floor(edge)
        shape = replace(shape, high=high if shape.high is None else min(high, shape.high))
    if shape.low is not None and shape.high is not None and shape.high < shape.low:
        raise Unsupported("no integer is within its bounds")
    return shape


def _predicate(function: Any) -> Callable[[Any], object]:
    if type(function) is sys.modules["annotated_types"].Not:
        inner = _predicate(function.func)
        return lambda value: not inner(value)
    accepts: Callable[[Any], object] = as_callback(function)
    return accepts
