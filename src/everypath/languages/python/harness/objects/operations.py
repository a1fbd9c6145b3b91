"""Lists an object's operations: its public methods, its properties, and the container protocols."""

import inspect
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

_MOST_WAYS = 80
_ARITIES = dict(PROTOCOLS.keys())
# One more value than an object has room for makes it evict, or wait.
_SMALL_CAPACITIES = (2, 3)


def operations_of(
    subject: object, wanted: Sequence[str], home: ModuleType | None
) -> Iterator[Operation]:
    """Those that are wanted, even private ones; or else the public ones, a class's own first."""
    members: dict[str, Any] = {}
    for cls in type(subject).__mro__[:-1]:
        members |= {name: each for name, each in vars(cls).items() if name not in members}
    fields = getattr(subject, "__dict__", {})
    # A decorator, or a constructor, may have put a method on the instance.
    own = {name: each for name, each in fields.items() if inspect.isroutine(each)}
    sizes = [each for each in fields.values() if type(each) is int and each in _SMALL_CAPACITIES]
    inventor = Inventor(max(sizes, default=1) + 1, home, is_sequence=isinstance(subject, Sequence))
    for name in wanted or members | own:
        member = members.get(name, own.get(name))
        if not (isinstance(name, str) and name.isidentifier()) or iskeyword(name):
            continue
        if not (wanted or _is_public(name, member)):
            continue
        if name in fields and name not in own and (wanted or not _is_property(member)):
            yield from [Operation(name, (Arguments((), (name,)),))] if wanted else ()
        elif _is_property(member) or type(member) is MemberDescriptorType:
            yield from _property(name, member, inventor)
        elif member is not None and callable(method := getattr(subject, name, None)):
            yield _method(name, method, inventor)


def _is_public(name: str, member: Any) -> bool:
    if name[0] == "_":
        return member is not None and (name in _ARITIES or name == "__call__")
    # These have no object, and so no state but that of the whole program.
    is_static = isinstance(member, staticmethod | type) or "classmethod_" in type(member).__name__
    is_method = callable(member) or isinstance(
        member, classmethod | partialmethod | singledispatchmethod
    )
    return (is_method or _is_property(member)) and not is_static


def _is_property(member: Any) -> bool:
    if isinstance(member, property | cached_property | GetSetDescriptorType):
        return True
    is_method = callable(member) or isinstance(
        member, classmethod | partialmethod | singledispatchmethod
    )
    is_field = type(member) is MemberDescriptorType
    return hasattr(type(member), "__get__") and not (is_method or is_field)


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
    if parameters is None or (
        not needed and any(p.kind is p.VAR_POSITIONAL for p in parameters[:1])
    ):
        return Operation(name, ways([]) + ways(_unknown(1)) + ways(_unknown(2)), ways(_unknown(1)))
    if needed or not parameters or not _is_worth_giving(parameters[0]):
        return Operation(name, ways(needed), parameter=first)
    return Operation(name, ways([]), ways(parameters[:1]))


def _is_worth_giving(parameter: Parameter) -> bool:
    """`update()` does nothing without its optional argument. A switch or a timeout adds little."""
    is_positional = parameter.kind in (parameter.POSITIONAL_ONLY, parameter.POSITIONAL_OR_KEYWORD)
    return is_positional and type(parameter.default) is not bool and "timeout" not in parameter.name


def _parameters(function: Any) -> list[Parameter] | None:
    try:
        return list(inspect.signature(function).parameters.values())
    except Exception:
        return None


def _unknown(count: int) -> list[Parameter]:
    return [Parameter(name, Parameter.POSITIONAL_ONLY) for name in ("key", "value")[:count]]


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
