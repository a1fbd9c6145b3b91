"""Reads a test's signature, and turns the annotation of each input into a shape."""

import dataclasses
import enum
import inspect
import types
import typing
from collections.abc import Callable, Collection
from typing import Any, Final

from everypath.languages.python.inputs.bounds import Unsupported, constrained
from everypath.languages.python.inputs.shapes import (
    Constant,
    Flag,
    Number,
    OneOf,
    Parameters,
    Record,
    Row,
    Shape,
)
from everypath.model.errors import TargetError

_SUPPORTED: Final = (
    "An input can be an int, bool, str, bytes, list[T], tuple[...], union, Optional, Enum, "
    "Literal, dataclass or NamedTuple, or one of those in Annotated[...] with bounds."
)
_SIMPLE: Final[dict[Any, Shape]] = {
    int: Number(),
    bool: Flag(),
    str: Row(str),
    bytes: Row(bytes),
    None: Constant(None),
    types.NoneType: Constant(None),
}
_MAX_FLAGS: Final = 12


def parameters(function: Callable[..., object], names: Collection[str] | None = None) -> Parameters:
    """The inputs of a test: those named, or else all its parameters that have no default."""
    shapes = {}
    for name, parameter in inspect.signature(function).parameters.items():
        if parameter.kind in (parameter.VAR_POSITIONAL, parameter.VAR_KEYWORD):
            continue
        if name in names if names is not None else parameter.default is parameter.empty:
            original = inspect.unwrap(function)
            try:
                if parameter.annotation is parameter.empty:
                    raise Unsupported("it has no type annotation")
                if parameter.kind is parameter.POSITIONAL_ONLY:
                    raise Unsupported("it is positional-only")
                hint = _resolved(parameter.annotation, getattr(original, "__globals__", {}))
                shapes[name] = _shape(hint, ())
            except Unsupported as reason:
                code = getattr(original, "__code__", None)
                place = f"{code.co_filename}:{code.co_firstlineno}: " if code else ""
                test = getattr(original, "__name__", "the test")
                raise TargetError(
                    f"{place}parameter {name!r} of {test} cannot be an input: {reason}. "
                    + _SUPPORTED
                ) from None
    return shapes


def _resolved(annotation: Any, namespace: dict[str, Any]) -> Any:
    """One at a time, since the annotations of other parameters may name what isn't imported."""
    holder = types.SimpleNamespace(__annotations__={"value": annotation})
    return _hints(holder, namespace)["value"]


def _hints(owner: Any, namespace: dict[str, Any] | None = None) -> dict[str, Any]:
    try:
        return typing.get_type_hints(owner, namespace, include_extras=True)
    except Exception as error:
        raise Unsupported(f"its annotation cannot be evaluated ({error})") from None


def _shape(hint: Any, enclosing: tuple[Any, ...]) -> Shape:
    origin, arguments = typing.get_origin(hint), typing.get_args(hint)
    if any(hint is outer for outer in enclosing):
        raise Unsupported(f"{hint.__name__} contains itself")
    if origin is typing.Annotated:
        return constrained(_shape(arguments[0], enclosing), arguments[1:])
    if origin is typing.Literal:
        return OneOf(tuple(map(Constant, arguments)))
    if origin in (typing.Union, types.UnionType):
        # None is the simplest value, so it comes first.
        members = sorted(arguments, key=lambda member: member is not types.NoneType)
        return OneOf(tuple(_shape(member, enclosing) for member in members))
    if (origin is list and arguments) or (origin is tuple and arguments[-1:] == (...,)):
        return Row(origin, _shape(arguments[0], enclosing))
    if origin is tuple and hasattr(hint, "__args__"):
        return Record(tuple, tuple((str(i), _shape(a, enclosing)) for i, a in enumerate(arguments)))
    if isinstance(hint, typing.NewType):
        return _shape(hint.__supertype__, enclosing)
    if type(hint).__name__ == "TypeAliasType":
        return _shape(hint.__value__, (*enclosing, hint))
    if hint is None or isinstance(hint, type):
        return _class_shape(hint, enclosing)
    raise Unsupported(f"{hint!r} is not supported")


def _class_shape(kind: Any, enclosing: tuple[Any, ...]) -> Shape:
    if kind in _SIMPLE:
        return _SIMPLE[kind]
    if issubclass(kind, enum.Enum):
        return OneOf(tuple(map(Constant, _members(kind))))
    if dataclasses.is_dataclass(kind) or (issubclass(kind, tuple) and hasattr(kind, "_fields")):
        hints, fields = _hints(kind), []
        for name in inspect.signature(kind).parameters:
            if name not in hints:
                raise Unsupported(f"{kind.__name__}.{name} has no type annotation")
            hint = hints[name].type if isinstance(hints[name], dataclasses.InitVar) else hints[name]
            fields.append((name, _shape(hint, (*enclosing, kind))))
        return Record(kind, tuple(fields))
    if kind in (list, tuple):
        raise Unsupported(f"{kind.__name__} needs the type of its items")
    raise Unsupported(f"{kind.__name__} is not supported")


def _members(kind: Any) -> list[Any]:
    members = list(kind)
    if not members:
        raise Unsupported(f"{kind.__name__} has no members")
    if not issubclass(kind, enum.Flag):
        return members
    if len(members) > _MAX_FLAGS:
        raise Unsupported(f"{kind.__name__} has more than {_MAX_FLAGS} flags")
    combinations = [kind(0)]
    for member in members:
        combinations += [combination | member for combination in combinations]
    return combinations
