"""threading.Barrier, for as long as nothing breaks or resets it.

Only those show that the real one lets its threads out one by one. Here the last to arrive lets them
all go, and the next round begins at once.
"""

from typing import Any

from everypath.languages.python.memory.accesses import hooked
from everypath.languages.python.memory.registry import declare
from everypath.languages.python.runtime import current
from everypath.languages.python.runtime.operations import Operation
from everypath.languages.python.sync import conditions
from everypath.languages.python.sync.claims import (
    IN_CONDITION,
    UNTIL_WOKEN,
    Claim,
    Code,
    claiming,
    is_timeout,
)
from everypath.languages.python.sync.conditions import Wakeup
from everypath.languages.python.sync.results import is_result_dropped
from everypath.model.accesses import Access, Site
from everypath.model.traces import Action

_ARRIVE = IN_CONDITION.format(14)


class _Barrier(Claim):
    code = Code("threading:Barrier:its own code", {"threading": f"Barrier {conditions.PARTS}"})
    classes = "threading", "Barrier"
    private = frozenset(["_cond", "_state", "_count"])
    follows_last_write = False

    def __init__(self, barrier: Any) -> None:
        super().__init__(barrier)
        self.wakeup = Wakeup()

    @classmethod
    def takes(cls, *args: Any) -> bool:
        parties, action, timeout = args
        is_action = action is None or type(action).__module__ in ("builtins", "functools")
        return type(parties) is int and parties > 0 and is_action and is_timeout(timeout)

    @classmethod
    def fits(cls, subject: Any) -> bool:
        return (
            super().fits(subject)
            and cls.takes(subject._parties, subject._action, subject._timeout)
            and subject._state == subject._count == 0
            and conditions.is_unused(subject._cond)
        )

    @classmethod
    def inside(cls, subject: Any) -> list[Any]:
        return [vars(subject), *conditions.parts_of(subject._cond)]

    def is_ready(self) -> bool:
        """No thread arrives while the action runs."""
        return bool(self.subject._count < self.subject._parties)

    def wait_for_all(self, site: Site, timeout: Any) -> int:
        run, barrier = current.run, self.subject
        if not is_timeout(timeout := barrier._timeout if timeout is None else timeout):
            self.code.give_up()
        if barrier._action:
            run.wait(_ARRIVE, Action.ACQUIRE, self, self.writing)
        else:
            run.step(Operation(site, self._arriving, (), Action.ACQUIRE))
        self.note_write()
        # A place that nothing uses would only tell the waiting threads apart.
        place = 0 if is_result_dropped("wait") else barrier._count
        barrier._count += 1
        if self.is_ready():
            if not self.wakeup.wait(UNTIL_WOKEN, seconds=timeout):
                self.code.give_up()
            return place
        if barrier._action:
            self._act(site)
        barrier._count = 0
        self.wakeup.come()
        self.wakeup = Wakeup()
        return place

    def _act(self, site: Site) -> None:
        try:
            hooked(self.subject._action, f"{site}:action()")()
        except BaseException:
            self.code.give_up()
        current.run.step(Operation(f"{site}:release", self._arriving, (), Action.WRITE))

    def _arriving(self) -> tuple[Access, ...]:
        is_last = self.subject._count + 1 >= self.subject._parties
        return *self.writing(), *(self.wakeup.writing() if is_last else ())


declare(
    "threading.Barrier",
    {
        "__init__": _Barrier.initialise,
        "wait": claiming(_Barrier, _Barrier.wait_for_all),
        "broken": claiming(_Barrier, lambda *_: False),
    },
)
