"""Unpacking into nested targets, where each inner value is read when its turn comes.

A shape is the targets' pattern as text: `a, (b, *c)` is "(_(_*))".
"""

from collections.abc import Iterator
from functools import cache, partial
from itertools import chain, islice, repeat
from typing import Any

from everypath.languages.python.heap import kinds
from everypath.languages.python.heap.flags import live
from everypath.languages.python.heap.kinds import traits_of
from everypath.languages.python.memory.operators import spread
from everypath.model.accesses import Site


def unpack(values: Any, shape: str, site: Site) -> Any:
    """What to unpack in place of `values`."""
    if not live.on:
        return values
    source, values = values, spread(values, site)
    if values is not source and "*" not in shape and type(source) in (list, dict):
        values = _with_surplus(values, len(_parts(shape)), source)
    if shape.count("(") == 1 or not traits_of(values).member("__iter__") or type(values) is dict:
        return values
    parts, defer = _parts(shape), partial(_deferred, site)
    if "*" not in parts and type(values) is not list and type(values) is not tuple:
        return map(defer, values, chain(parts, repeat("_")))
    items = list(values)
    if not _fits(len(items), parts):
        return items
    if "*" in parts:
        star = parts.index("*")
        parts = parts[:star] + ("_",) * (len(items) - len(parts) + 1) + parts[star + 1 :]
    return list(map(defer, items, parts))


def _with_surplus(iterator: Any, size: int, source: Any) -> list[Any]:
    """From 3.14, the error for too many items says how many a list or dict has."""
    items = list(islice(iterator, size + 1))
    return items + [None] * (len(source) - len(items)) if len(items) > size else items


def unpack_each(source: Any, shape: str, site: Site) -> Any:
    """What a loop that unpacks each item is to go through."""
    if not live.on or not traits_of(source).member("__iter__"):
        return source
    if shape.count("(") == 1:
        return map(spread, source, repeat(site))
    return map(unpack, source, repeat(shape), repeat(site))


def spread_later(values: Any, site: Site, into: type) -> Any:
    """`f(*values, key=value)` copies the values only once it has its keywords."""
    if live.on and traits_of(values).kind >= kinds.VIEW and traits_of(values).member("__iter__"):
        return _Later(values, site, into)
    return spread(values, site, into)


class _Later:
    __slots__ = ("_arguments",)

    def __init__(self, *arguments: Any) -> None:
        self._arguments = arguments

    def __iter__(self) -> Iterator[Any]:
        return iter(tuple(spread(*self._arguments)))


class _Inner:
    __slots__ = ("_arguments",)

    def __init__(self, *arguments: Any) -> None:
        self._arguments = arguments

    def __iter__(self) -> Iterator[Any]:
        items: Iterator[Any] = iter(unpack(*self._arguments))
        return items


def _deferred(site: Site, value: Any, shape: str) -> Any:
    traits = traits_of(value)
    if shape == "_" or traits.kind < kinds.TUPLE or not traits.member("__iter__"):
        return value
    exact = traits.cls is list or traits.cls is tuple or traits.cls is dict
    if exact and not _fits(len(value), _parts(shape)):
        return unpack(value, shape, site)  # Python's message depends on the type
    return _Inner(value, shape, site)


def _fits(size: int, parts: tuple[str, ...]) -> bool:
    return size >= len(parts) - 1 if "*" in parts else size == len(parts)


@cache
def _parts(shape: str) -> tuple[str, ...]:
    parts, depth = [""], 0
    for character in shape[1:-1]:
        parts[-1] += character
        depth += (character == "(") - (character == ")")
        parts += [""] * (depth == 0)
    return tuple(parts[:-1])
