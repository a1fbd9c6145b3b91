"""Numbers the objects that a run touches, without changing when they die.

An id can be reused, so an object's entry must go when the object does. Where a weak reference is
possible it sees to that. Lists, dicts and cells are held instead, and let go by a sweep once
nothing else refers to them.
"""

import gc
from collections.abc import Callable
from functools import partial
from itertools import count
from mmap import mmap
from sys import getrefcount
from typing import Any, Final
from weakref import getweakrefs, ref

from everypath.languages.python.heap import guards
from everypath.languages.python.heap.kinds import ITERATOR, LOCAL, known_traits, traits_of

# Things that are shared without being objects.
THREADS: Final = 1
FILES: Final = 2
NETWORK: Final = 3

# By id: an object's number, the number of what holds its attributes, and its place in sets.
object_numbers: dict[int, int] = {}
namespace_numbers: dict[int, int] = {}
stable_addresses: dict[int, int] = {}
_TABLES = object_numbers, namespace_numbers, stable_addresses

held: dict[int, object] = {}
_watchers: list[ref[Any]] = []
_numbers = count(NETWORK + 1)
next_number = _numbers.__next__
ONLY_HELD = max(map(getrefcount, {0: []}.values()))


class Watcher(ref[Any]):
    """A weak reference of ours, which the program is not to see."""

    __slots__ = ()


def object_number(value: object) -> int:
    if number := object_numbers.get(id(value)):
        return number
    traits = known_traits.get(id(type(value))) or traits_of(value)
    if traits.behind and (owner := memory_owner(value)) is not value:
        return _enter(object_numbers, value, object_number(owner))
    # A mapping is one with its file, and with other mappings of that.
    return _enter(object_numbers, value, FILES if type(value) is mmap else next(_numbers))


def memory_owner(value: object) -> object:
    """The object whose memory a view shares. Anything else owns its own."""
    behind = (known_traits.get(id(type(value))) or traits_of(value)).behind
    viewed = behind(value) if behind else None
    return value if viewed is None else memory_owner(viewed)


def namespace_number(owner: object) -> int:
    """The number under which attributes are recorded: that of `__dict__`, if there is one."""
    number = namespace_numbers.get(id(owner))
    if number:
        return number
    traits = known_traits.get(id(type(owner))) or traits_of(owner)
    namespace = traits.namespace
    # Not kept for these, since a read of an attribute must look at the name, or at the thread.
    if (traits.kind >= ITERATOR and not traits.is_array) or traits.kind == LOCAL:
        return object_number(namespace(owner) if namespace else owner)
    return _enter(
        namespace_numbers, owner, object_number(namespace(owner)) if namespace else next(_numbers)
    )


def stable_address(value: object) -> int:
    """Stands in for an address, which differs from run to run."""
    return stable_addresses.get(id(value)) or _enter(stable_addresses, value, next(_numbers))


def _enter(table: dict[int, int], value: object, number: int) -> int:
    key = id(value)
    if key in guards.inside:
        guards.inside[key].give_up()
    table[key] = number
    if (known_traits.get(id(type(value))) or traits_of(value)).weak:
        _watchers.append(Watcher(value, partial(table.pop, key)))
    else:
        held[key] = value
    return number


def with_number(number: int) -> object:
    """An object that has it, or else whose attributes do. This is slow."""
    keys = [key for table in _TABLES[:2] for key, own in table.items() if own == number]
    if not keys or keys[0] in held:
        return held[keys[0]] if keys else None
    return next((each for each in map(ref.__call__, _watchers) if id(each) == keys[0]), None)


def unwatched(value: object, work: Callable[[], Any]) -> Any:
    """Do work that a weak reference to the value would prevent. It keeps its numbers."""
    ours = set(map(id, getweakrefs(value)))
    _watchers[:] = [watcher for watcher in _watchers if id(watcher) not in ours]
    try:
        return work()
    finally:
        for table in _TABLES:
            if id(value) in table:
                _enter(table, value, table[id(value)])


def held_count() -> int:
    return len(held)


def collect_garbage(ids: set[int]) -> int:
    """`gc.collect`, where these are the garbage. They keep their numbers for their finalisers."""
    _watchers[:] = [watcher for watcher in _watchers if id(watcher()) not in ids]
    [held.pop(key) for key in ids & held.keys()].clear()
    collected = gc.collect()
    revived = {id(value): value for value in gc.get_objects() if id(value) in ids}
    for table in _TABLES:
        for key in ids & table.keys():
            number = table.pop(key)
            if key in revived:
                _enter(table, revived[key], number)
    return collected


def sweep() -> None:
    """Let go of what only we hold. Finalizers may run, and may take steps."""
    rounds = 0
    while True:
        counts = list(map(getrefcount, held.values()))
        if ONLY_HELD not in counts:
            return
        _drop([key for key, n in zip(held, counts, strict=True) if n == ONLY_HELD])
        rounds += 1
        if rounds > 2:
            _drop_chains()


def _drop_chains() -> None:
    """A round frees one link of a linked list, but one of these two passes frees it all."""
    keys = list(held)
    for key in keys + keys[::-1]:
        if key in held and getrefcount(held[key]) == ONLY_HELD:
            _drop([key])


def _drop(keys: list[int]) -> None:
    for key in keys:
        object_numbers.pop(key, None)
        namespace_numbers.pop(key, None)
        stable_addresses.pop(key, None)
    [held.pop(key) for key in keys].clear()


def release_unranked() -> None:
    """With one thread left, no later access can race with an earlier one."""
    namespace_numbers.clear()
    _drop(
        [
            key
            for key, value in held.items()
            if key not in stable_addresses and not _has_state(value)
        ]
    )


def _has_state(value: object) -> bool:
    return type(value).__name__ == "SemLock"


def collect_cycles(generation: int = 2) -> int:
    """`gc.collect`, as if we held nothing. Survivors keep their numbers."""
    sweep()
    loose = {id(value) for value in gc.get_objects()} & held.keys()
    numbers = [(table, key, table.pop(key)) for table in _TABLES for key in loose & table.keys()]
    [held.pop(key) for key in loose].clear()
    collected = gc.collect(generation)
    held.update({id(value): value for value in gc.get_objects() if id(value) in loose})
    for table, key, number in numbers:
        if key in held:
            table.setdefault(key, number)
    return collected


def forget_all() -> None:
    for table in (*_TABLES, guards.claimed, guards.inside, guards.of_steps):
        table.clear()
    let_go()


def let_go() -> None:
    """The run is over. Numbers stay as they are, even as their objects die."""
    _watchers.clear()
    dying = list(held.values())
    held.clear()
    dying.clear()
