"""threading.Semaphore and BoundedSemaphore."""

from typing import Any

from everypath.languages.python.memory.registry import declare
from everypath.languages.python.runtime import current
from everypath.languages.python.runtime.operations import fixed
from everypath.languages.python.sync import conditions
from everypath.languages.python.sync.claims import (
    IN_CONDITION,
    Claim,
    Code,
    claiming,
    describe_result,
    is_flag,
    is_timeout,
)
from everypath.languages.python.sync.supplies import Supply
from everypath.model.accesses import Site
from everypath.model.traces import Action

PARTS = f"Semaphore BoundedSemaphore {conditions.PARTS}"
_ACQUIRE = IN_CONDITION.format(10)


class _Permits(Supply["_Semaphore"]):
    def count(self) -> int:
        return self.claim.subject._value  # type: ignore[no-any-return]


class _Semaphore(Claim):
    code = Code("threading:Semaphore:its own code", {"threading": PARTS})
    classes = "threading", "Semaphore", "BoundedSemaphore"
    private = frozenset(["_value", "_cond"])

    def __init__(self, semaphore: Any) -> None:
        super().__init__(semaphore)
        self.permits = _Permits(self, "acquired", "released")

    @classmethod
    def fits(cls, subject: Any) -> bool:
        numbers = subject._value, vars(subject).get("_initial_value", 0)
        is_plain = super().fits(subject) and cls.takes(*numbers) and subject._value >= 0
        return is_plain and conditions.is_unused(subject._cond)

    @classmethod
    def inside(cls, subject: Any) -> list[Any]:
        return [vars(subject), *conditions.parts_of(subject._cond)]

    def acquire(self, _site: Site, blocking: Any, timeout: Any) -> bool:
        if not (is_flag(blocking) and is_timeout(timeout) and (blocking or timeout is None)):
            self.code.give_up()
        if not self.permits.take(_ACQUIRE, timeout if blocking else 0):
            describe_result(False)
            return False
        self.subject._value -= 1
        return True

    def give_back(self, site: Site, count: Any, most: int | None = None) -> None:
        if type(count) is not int or count < 1:
            self.code.give_up()
        checked = () if most is None else self.permits.looking()
        current.run.step(fixed(site, Action.RELEASE, (self.number, "released", True), *checked))
        if most is not None and self.subject._value + count > most:
            self.code.give_up()
        self.subject._value += count
        self.permits.note_adding(count)

    def give_back_bounded(self, site: Site, count: Any) -> None:
        self.give_back(site, count, self.subject._initial_value)


declare("threading.Semaphore threading.BoundedSemaphore", {"__init__": _Semaphore.initialise})
declare(
    "threading.Semaphore",
    {
        "acquire": claiming(_Semaphore, _Semaphore.acquire),
        "release": claiming(_Semaphore, _Semaphore.give_back),
    },
)
declare(
    "threading.BoundedSemaphore", {"release": claiming(_Semaphore, _Semaphore.give_back_bounded)}
)
