"""Names what a run's accesses touched as its state numbers it, and not as the run does."""

from collections.abc import Hashable
from functools import cached_property
from typing import Any

from everypath.languages.python.heap import identity
from everypath.languages.python.heap.identity import NETWORK, THREADS
from everypath.languages.python.memory import deaths
from everypath.languages.python.runtime import resources
from everypath.languages.python.states.walks import lasting_code
from everypath.model.accesses import SIZE

# The thread that alone leads to an object, if it may have twins; and the object's name there.
_Name = tuple[int | None, Hashable]


def inverse(numbers: dict[int, int]) -> dict[int, int]:
    return dict(zip(numbers.values(), numbers, strict=True))


class Locations:
    def __init__(self) -> None:
        # By an object's number in the run.
        self.addresses = inverse(identity.object_numbers)
        # By address: its code in the state; or else its one thread, and its code among that one's.
        self.codes: dict[int, int] = {}
        self.own_codes: dict[int, tuple[int, int]] = {}
        # As in `State`.
        self.ranks: list[int] = []
        self.kinds: list[int] = []
        self._names: dict[int, _Name] = {}

    def location(self, owner: int, part: Hashable, viewer: int | None) -> Hashable:
        if owner == THREADS and type(part) is int:
            owner, part = part, "<life>"
        if (name := self._names.get(owner) or self._name(owner)) is None:
            return None
        holder, rest = name
        if holder is not None:
            is_own = holder == viewer
            holder = self.ranks[holder] if viewer is None else -1 if is_own else self.kinds[holder]
        return holder, rest, self._key(part) if type(part) is tuple else part

    def find(self, address: int) -> tuple[int | None, int] | None:
        """None if nothing leads to the object."""
        if own := self.own_codes.get(address):
            return own
        code = address and (self.codes.get(address) or lasting_code(address))
        return (None, code) if code else None

    def _name(self, number: int) -> _Name | None:
        if number < 0:
            return (name := self._name(-number)) and (name[0], ("unlocked", name[1]))
        if number <= NETWORK:
            return None, str(number)
        kind, found = "", self.find(self.addresses.get(number, 0))
        if not found:
            tables = self._other_numbers.items()
            kind, address = next(((k, t[number]) for k, t in tables if number in t), ("", 0))
            found = self.find(address)
        return found and self._names.setdefault(number, (found[0], (found[1], kind)))

    @cached_property
    def _other_numbers(self) -> dict[str, dict[int, int]]:
        return {
            "attributes": inverse(identity.namespace_numbers),
            "life": deaths.watched_by_location(),
            "model": {each.number: id(each) for _, each in resources.all_in_run()},
        }

    def _key(self, part: Any) -> Any:
        """A key of a dict or set may hold objects, by their numbers."""
        if type(part) is not tuple:
            return part
        if len(part) == 2 and part[0] is SIZE:
            return SIZE, self.location(part[1], None, None)
        return tuple(map(self._key, part))
