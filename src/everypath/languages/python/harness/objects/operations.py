"""Lists an object's operations: its public methods, its properties, and the container protocols."""

import inspect
import sys
from collections.abc import Iterator, Sequence
from functools import cached_property, partialmethod, singledispatchmethod
from inspect import Parameter
from itertools import islice, product
from keyword import iskeyword
from types import GetSetDescriptorType, MemberDescriptorType, ModuleType
from typing import Any

from everypath.languages.python.harness.objects.arguments import (
    Inventor,
    Kind,
    is_required,
    labelled_for,
)
from everypath.model.call_texts import PROTOCOLS
from everypath.model.scenarios import Arguments, Operation
from everypath.model.traces import shown_name

_MOST_WAYS = 80
_ARITIES = dict(PROTOCOLS.keys())


def operations_of(
    subject: object, wanted: Sequence[str], home: ModuleType | None
) -> Iterator[Operation]:
    """Those that are wanted, even private ones; or else the public ones, a class's own first."""
    members: dict[str, Any] = {}
    for cls in type(subject).__mro__[:-1]:
        members |= {name: each for name, each in vars(cls).items() if name not in members}
    slots = [name for name, each in members.items() if type(each) is MemberDescriptorType]
    fields = {name: getattr(subject, name, None) for name in slots}
    fields |= {
        name: each for name, each in getattr(subject, "__dict__", {}).items() if type(name) is str
    }
    # A decorator, or a constructor, may have put a method on the instance.
    own = {name: each for name, each in fields.items() if inspect.isroutine(each)}
    inventor = Inventor(list(fields.values()), home, is_sequence=isinstance(subject, Sequence))
    for name in dict.fromkeys([*wanted, *members, *fields]):
        member = own.get(name, members.get(name))
        if not (isinstance(name, str) and name.isidentifier()) or iskeyword(name):
            continue
        is_wanted = name in wanted if wanted else _is_public(name)
        if _is_property(member):
            yield from _safely(name, _property(name, member, inventor)) if is_wanted else ()
        elif _is_method(member) and (name in own or name not in fields):
            method = getattr(subject, name, None) if is_wanted else None
            yield from (
                _safely(name, map(_method, [name], [method], [inventor]))
                if callable(method)
                else ()
            )
        elif (name in fields or type(member) in (int, float, list, dict, set)) and (
            name in wanted or name[0] != "_"
        ):
            yield Operation(name, (Arguments((), (name,)),), is_field=name not in wanted)


def _safely(name: str, operations: Iterator[Operation]) -> list[Operation]:
    """An annotation or a signature may be anything, and may run the tested code."""
    try:
        return list(operations)
    except Exception as error:
        return [Operation(name, problem=f"no arguments could be invented ({type(error).__name__})")]


def classes_of(subject: object) -> Iterator[tuple[str, str]]:
    for cls in type(subject).__mro__:
        if path := getattr(sys.modules.get(cls.__module__), "__file__", None):
            yield path, shown_name(cls.__qualname__)


def _is_public(name: str) -> bool:
    return name[0] != "_" or name in _ARITIES or name == "__call__"


def _is_method(member: Any) -> bool:
    """A C class's own constructors have no object, and so no state."""
    if isinstance(member, type) or "classmethod_" in type(member).__name__:
        return False
    return callable(member) or isinstance(
        member, classmethod | partialmethod | singledispatchmethod
    )


def _is_property(member: Any) -> bool:
    if isinstance(member, property | cached_property | GetSetDescriptorType):
        return True
    is_field = type(member) is MemberDescriptorType or "classmethod_" in type(member).__name__
    return hasattr(type(member), "__get__") and not (_is_method(member) or is_field)


def _property(name: str, member: Any, inventor: Inventor) -> Iterator[Operation]:
    yield Operation(name, (Arguments((), (name,)),))
    if setter := getattr(member, "fset", None):
        parameter = (_parameters(setter) or _unknown(1))[-1]
        kinds = inventor.kinds(name, parameter.annotation, _namespace(setter))
        yield Operation(f"{name} =", _ways(name + " = {}", [kinds]))


def _method(name: str, method: Any, inventor: Inventor) -> Operation:
    if inspect.iscoroutinefunction(method) or inspect.isasyncgenfunction(method):
        return Operation(name, problem="it is async, and check runs no event loop")

    def ways(parameters: list[Parameter]) -> tuple[Arguments, ...]:
        namespace = _namespace(method)
        kinds = [
            [labelled_for(p, kind) for kind in inventor.kinds(p.name, p.annotation, namespace)]
            for p in parameters
        ]
        return _ways(name + "({})", kinds)

    parameters = _parameters(method)
    needed = list(filter(is_required, parameters or ()))
    first = needed[0].name if needed else ""
    if name in _ARITIES:
        return Operation(name, ways((needed + _unknown(2))[: _ARITIES[name]]), parameter=first)
    # C code, or a decorator, may not tell what it takes.
    if parameters is None or (parameters and parameters[0].kind is Parameter.VAR_POSITIONAL):
        one = [parameters[0].replace(kind=Parameter.POSITIONAL_ONLY)] if parameters else _unknown(1)
        more = [way for count in (2, 3, 4) for way in ways(_unknown(count))[:8]]
        return Operation(name, (*ways([]), *ways(one), *more), ways(one))
    if not needed and parameters and parameters[0].kind is Parameter.VAR_KEYWORD:
        calls = tuple(f"{name}({each})" for each in ("a=1", "b=1", "a=2"))
        return Operation(name, ways([]), (Arguments(("keywords",), calls),))
    if needed or not parameters or not _is_worth_giving(parameters[0]):
        return Operation(name, ways(needed), parameter=first)
    if type(default := parameters[0].default) is bool:
        return Operation(name, ways([]), (Arguments(("bool",), (f"{name}({not default})",)),))
    return Operation(name, ways([]), ways(parameters[:1]))


def _is_worth_giving(parameter: Parameter) -> bool:
    """`update()` does nothing without its optional argument. How it waits adds little."""
    is_positional = parameter.kind in (parameter.POSITIONAL_ONLY, parameter.POSITIONAL_OR_KEYWORD)
    return is_positional and not any(
        word in parameter.name for word in ("timeout", "block", "wait")
    )


def _parameters(function: Any) -> list[Parameter] | None:
    try:
        return list(inspect.signature(function).parameters.values())
    except Exception:
        return None


def _unknown(count: int) -> list[Parameter]:
    return [
        Parameter(name, Parameter.POSITIONAL_ONLY) for name in ("key", "value", "c", "d")[:count]
    ]


def _namespace(function: Any) -> dict[str, Any]:
    return getattr(inspect.unwrap(function), "__globals__", {})


def _ways(form: str, kinds: list[list[Kind]]) -> tuple[Arguments, ...]:
    """Those come first in which the fewest parameters do not have their likeliest kind."""
    alike = [tuple(min(at, len(each) - 1) for each in kinds) for at in range(4)]
    mixed = sorted(islice(product(*(range(len(each)) for each in kinds)), 5_000), key=_oddness)
    ways = []
    for picks in dict.fromkeys(mixed[:_MOST_WAYS] + alike):
        chosen = [each[at] for each, at in zip(kinds, picks, strict=True)]
        calls = tuple(form.format(", ".join(row)) for row in _rows(chosen))
        ways.append(Arguments(tuple(kind.name for kind in chosen), calls))
    return tuple(ways)


def _oddness(picks: tuple[int, ...]) -> tuple[int, int]:
    return sum(map(bool, picks)), sum(picks)


def _rows(kinds: list[Kind]) -> Iterator[list[str]]:
    """The first value of each, and then one changed at a time. Only the first has over two."""
    base = [kind.values[0] for kind in kinds]
    yield base
    for at, kind in enumerate(kinds[:3]):
        for value in kind.values[1 : 2 if at else None]:
            yield [*base[:at], value, *base[at + 1 :]]
