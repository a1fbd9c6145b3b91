"""Goes through all that some objects lead to, and writes it down without their addresses.

Objects are numbered in the order in which they are first met, as Java PathFinder does. One that was
there before the run stands for itself, and is gone through only if the run has changed it.
"""

from collections.abc import Callable, Iterable
from typing import Any, Final

from everypath.languages.python.heap.flags import preexisting
from everypath.languages.python.heap.kinds import HEAP_TYPE, class_flags
from everypath.languages.python.states import names
from everypath.languages.python.states.frames import NUMBER_TAG, at_address

# Gives what there is to say of an object, in numbers, texts, and lists and tuples of those.
Describer = Callable[["Walk", Any], object]

# By address: the codes of objects that outlast the runs and never change, which are all negative.
_lasting: Final[dict[int, int]] = {0: -1}
_kept: Final[list[object]] = []
_number: Callable[[object], int] = id


def lasting(value: object) -> int:
    """Give it a code for good."""
    if id(value) not in _lasting:
        _lasting[id(value)] = -2 - _number(value)
        _kept.append(value)
    return _lasting[id(value)]


def lasting_code(address: int) -> int | None:
    return _lasting.get(address) or (
        lasting(at_address(address)) if address in preexisting else None
    )


def prepare(*, is_shared: bool) -> None:
    """With `is_shared`, codes are to be the same in other processes."""
    global _number
    if is_shared:
        names.index_older_objects()
    if not _kept:
        _number = names.number_of if is_shared else id
        list(map(lasting, (None, True, False, ..., NotImplemented, (), "", b"", *range(-5, 257))))


class Walk:
    __slots__ = ("codes", "describers", "first", "is_tentative", "met", "records", "survey")

    def __init__(self, survey: Any, describers: Any, base: "Walk | None") -> None:
        """With a base, it goes on from there and leaves that as it is."""
        self.survey = survey
        self.describers = describers
        self.is_tentative = base is not None
        self.codes: dict[int, int] = dict(base.codes) if base else {}
        self.first: int = base.first + len(base.met) if base else 1
        # They are held, since some are made only to be described.
        self.met: list[Any] = []
        self.records: list[object] = []

    def of(self, values: Iterable[object]) -> list[int]:
        """Their codes. The caller keeps them alive meanwhile."""
        return self.at(map(id, values))

    def at(self, addresses: Iterable[int]) -> list[int]:
        fixed, numbered, meet = _lasting.get, self.codes.get, self._meet
        return [fixed(each) or numbered(each) or meet(each) for each in addresses]

    def one(self, value: object) -> int:
        address = id(value)
        return _lasting.get(address) or self.codes.get(address) or self._meet(address)

    def finish(self) -> None:
        """Describe all that has been met, and all that that leads to."""
        met, records, describers = self.met, self.records, self.describers
        while len(records) < len(met):
            value = met[len(records)]
            cls = type(value)
            describe = describers.get(id(cls)) or describers.of(cls)
            records.append((_lasting.get(id(cls)) or self.one(cls), describe(self, value)))

    def _meet(self, address: int) -> int:
        if address & NUMBER_TAG:
            return -address << 100  # far from any other code
        value = at_address(address)
        is_built_in = issubclass(type(value), type) and not class_flags(value) & HEAP_TYPE
        if address in preexisting or is_built_in:
            return lasting(value)
        code = self.codes[address] = self.first + len(self.met)
        self.met.append(value)
        return code
