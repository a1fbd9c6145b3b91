"""Gives the same order in every run to things that Python orders by address.

A set of ordinary objects is gone through in the order in which its members first joined a set,
and what `id` returns compares likewise.
"""

from collections.abc import Callable, Iterable
from operator import ge, gt, le, lt
from types import BuiltinFunctionType, MethodType
from typing import Any
from weakref import ReferenceType

from everypath.languages.python.heap import kinds
from everypath.languages.python.heap.flags import live
from everypath.languages.python.heap.identity import stable_address, stable_addresses
from everypath.languages.python.heap.kinds import ATOMS, traits_of

_ADDRESS_HASHES = [cls.__hash__ for cls in (object, ReferenceType, MethodType, BuiltinFunctionType)]


def _hashes_by_address(value: Any) -> bool:
    if id(type(value)) in ATOMS:
        return False
    if type(value) is tuple:
        return any(map(_hashes_by_address, value))
    method = traits_of(value).member("__hash__")
    names = getattr(getattr(method, "__code__", None), "co_names", ())
    return method in _ADDRESS_HASHES or "id" in names


def member(value: Any) -> Any:
    """The value is about to join a set."""
    if live.on and _hashes_by_address(value):
        stable_address(value)
    return value


def joining(values: Any) -> Any:
    """These are about to join a set."""
    traits = traits_of(values)
    base: Any = traits.base
    # One set takes another's members without asking for its iterator.
    direct = traits.is_native("__iter__") or issubclass(base, set | frozenset)
    if not direct or traits.kind >= kinds.ITERATOR:
        return map(member, values) if traits.member("__iter__") and not live.symbolic else values
    if traits.kind >= kinds.TUPLE:
        for value in base.__iter__(values):
            member(value)
    return values


def in_order(values: Any) -> Any:
    """A list of a set's members if their own order would vary, and otherwise the value itself."""
    if stable_addresses and is_set(values):
        base: Any = traits_of(values).base
        members: Iterable[Any] = list(base.__iter__(values))
        if not stable_addresses.keys().isdisjoint(map(id, members)):
            return sorted(members, key=lambda m: stable_addresses.get(id(m)) or _unranked(m))
    return values


def _unranked(value: object) -> int:
    return -id(value) if _hashes_by_address(value) else 0


def is_set(value: object) -> bool:
    return issubclass(type(value), set | frozenset) and traits_of(value).is_native("__iter__")


def _by_rank(compare: Callable[[int, int], bool]) -> Callable[["Address", Any], bool]:
    def method(self: "Address", other: Any) -> bool:
        if type(other) is Address:
            return compare(self.stable_address, other.stable_address)
        return compare(int(self), other)

    return method


class Address(int):
    """What `id` returns in a run."""

    stable_address: int
    __lt__, __le__, __gt__, __ge__ = map(_by_rank, (lt, le, gt, ge))

    def __reduce__(self) -> tuple[type, tuple[int]]:
        return int, (int(self),)


def address(value: object) -> int:
    # Containers are asked for their id by every copy and repr, and are rarely ordered by it.
    if (
        kinds.TUPLE <= traits_of(value).kind <= kinds.DEQUE
        and traits_of(value).kind != kinds.RECORD
    ):
        return id(value)
    if id(type(value)) in ATOMS:
        return id(value)
    result = Address(id(value))
    result.stable_address = stable_address(value)
    return result
