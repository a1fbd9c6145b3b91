"""Units that some steps add and others wait to take: a queue's items or room, or permits.

Adding conflicts with adding, and taking with taking. A take that waits only follows the step that
added its unit.

The real code wakes the longest waiter, and here any may go on. That is the same, since a thread can
be slow to begin its wait, unless time has passed between the beginnings of two waits.
"""

from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Sequence
from typing import ClassVar, Generic, TypeVar

from everypath.languages.python.runtime import current
from everypath.languages.python.runtime.operations import Operation, Waitable
from everypath.languages.python.runtime.threads import ThreadState
from everypath.languages.python.sync.claims import Claim
from everypath.model.accesses import Access, Site
from everypath.model.traces import Action

Owner = TypeVar("Owner", bound=Claim)


class Supply(Waitable, ABC, Generic[Owner]):
    follows_last_write = False
    bookkeeping: ClassVar[tuple[str, ...]] = ("_added_by", "_since", "_taking", "_looking")

    def __init__(self, claim: Owner, taken: str, added: str) -> None:
        """The two are the parts of the object that taking and adding write."""
        self.claim, self.watched = claim, claim.watched
        self._taking = (claim.number, taken, True), (claim.number, added, False)
        self._looking = (claim.number, taken, False), (claim.number, added, False)
        # The steps that added the newest units. Older ones were there before the claim.
        self._added_by: deque[int] = deque()
        # When each thread that waits began to.
        self._since: dict[ThreadState, int] = {}

    @abstractmethod
    def count(self) -> int: ...

    def is_closed(self) -> bool:
        """If so, no thread waits for a unit."""
        return False

    def is_ready(self) -> bool:
        return self.count() > 0 or self.is_closed()

    def enabled_by(self) -> tuple[int, ...]:
        return (self._added_by[0],) if 0 < self.count() == len(self._added_by) else ()

    def looking(self) -> Sequence[Access]:
        return self._looking

    def polling(self) -> Sequence[Access]:
        return self._taking if self.count() else self._looking

    def taking(self) -> Sequence[Access]:
        if self.count() or not self.is_closed():
            return self._taking[:1]
        return self._looking

    def take(self, site: Site, seconds: float | None) -> bool:
        """The step, after which the caller removes the unit. False if there is none in time."""
        run = current.run
        if seconds is not None and seconds <= 0:
            run.step(Operation(site, self.polling, (), Action.ACQUIRE))
        else:
            footprint = self.taking if seconds is None else self.polling
            self._since[run.thread] = run.clock.idle_time
            run.wait(site, Action.ACQUIRE, self, footprint, seconds)
            self._check_order()
        return self.note_taking()

    def note_taking(self) -> bool:
        thread = current.run.thread
        if not self.count():
            return False
        if self.enabled_by():
            self._added_by.popleft()
        self.races_with = (thread.last_step,)
        thread.effects += 1
        return True

    def note_adding(self, units: int = 1) -> None:
        thread = current.run.thread
        self._added_by += [thread.last_step] * units
        thread.effects += 1

    def note_emptying(self) -> None:
        self._added_by.clear()

    def _check_order(self) -> None:
        run = current.run
        own, now = self._since.pop(run.thread), run.clock.idle_time
        if own < now and self.count() and not {own, now}.issuperset(self._since.values()):
            self.claim.code.give_up()
