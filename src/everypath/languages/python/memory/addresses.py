"""What `id` returns in a run. Such values compare in the same order in every run."""

from collections.abc import Callable
from operator import ge, gt, le, lt
from typing import Any
from weakref import ReferenceType

from everypath.languages.python.heap import kinds, stacks
from everypath.languages.python.heap.flags import live
from everypath.languages.python.heap.identity import Watcher, stable_address
from everypath.languages.python.heap.kinds import ATOMS, traits_of
from everypath.languages.python.runtime import current
from everypath.languages.python.runtime.resources import per_run

# The objects whose ids the program has asked for. None stands for one whose death cannot be seen.
_asked: dict[int, ReferenceType[Any] | None] = per_run({}, "none")
_may_be_free: list[object] = per_run([], "none")
# The plain numbers that the program got as ids, which a state cannot tell from any others.
_unmarked: list[int] = per_run([])


def _by_rank(compare: Callable[[int, int], bool]) -> Callable[["Address", Any], bool]:
    def method(self: "Address", other: Any) -> bool:
        if type(other) is not Address:
            return compare(int(self), other)
        if live.on and not stacks.is_in_standard_library():
            current.run.rest_on("that it does not matter which of two objects has the lower id")
        return compare(self.stable_address, other.stable_address)

    return method


class Address(int):
    stable_address: int
    __lt__, __le__, __gt__, __ge__ = map(_by_rank, (lt, le, gt, ge))

    def __reduce__(self) -> tuple[type, tuple[int]]:
        return int, (int(self),)


def address(value: object) -> int:
    traits = traits_of(value)
    if is_own := not stacks.is_in_standard_library():
        _note_asking(value, traits.weak)
    # Containers are asked for their id by every copy and repr, and are rarely ordered by it.
    is_container = kinds.TUPLE <= traits.kind <= kinds.DEQUE and traits.kind != kinds.RECORD
    if is_container or id(type(value)) in ATOMS:
        _unmarked.extend([id(value)] * is_own)
        return id(value)
    result = Address(id(value))
    result.stable_address = stable_address(value)
    return result


def _note_asking(value: object, is_weak: bool) -> None:
    """An id is the real address, so whether it is used again is the allocator's choice."""
    if _may_be_free and (id(value) not in _asked or is_weak):
        current.run.rest_on("that it does not matter whether an object gets the id of a dead one")
    if id(value) not in _asked:
        _asked[id(value)] = Watcher(value, _may_be_free.append) if is_weak else None
        if not is_weak:
            _may_be_free.append(None)
