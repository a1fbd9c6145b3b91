"""A queue of items, the base of `SimpleQueue` and of `as_completed`.

Puts conflict with puts, and gets with gets. A get that waits only follows the put that it receives.
"""

from collections import deque
from collections.abc import Sequence
from typing import Any

from everypath.languages.python.runtime import current
from everypath.languages.python.runtime.operations import Operation, fixed
from everypath.languages.python.runtime.resources import Resource
from everypath.model.accesses import Access, Site
from everypath.model.traces import Action


class Channel(Resource):
    """It counts what is inside, and the real object holds it."""

    bookkeeping = ("_puts",)
    follows_last_write = False

    def __init__(self, subject: Any, length: int = 0) -> None:
        super().__init__(subject, "head")
        # The step of each put that has not been received.
        self._puts = deque([-1] * length)

    def is_ready(self) -> bool:
        return bool(self._puts)

    def enabled_by(self) -> tuple[int, ...]:
        return (self._puts[0],) if self._puts and self._puts[0] >= 0 else ()

    def reading(self) -> Sequence[Access]:
        return (self.number, "head", False), (self.number, "tail", False)

    def change_tail(self, site: Site) -> None:
        """The step of a put."""
        current.run.step(fixed(site, Action.WRITE, (self.number, "tail", True)))
        current.run.thread.effects += 1

    def add(self) -> None:
        self._puts.append(current.run.thread.last_step)

    def get(self, site: Site, seconds: float | None) -> bool:
        """Returns False if there is nothing to get in time."""
        if seconds is not None and seconds <= 0:
            current.run.step(Operation(site, self._polling, (), Action.WRITE))
        else:
            footprint = self.writing if seconds is None else self._polling
            current.run.wait(site, Action.WAIT, self, footprint, seconds)
        if is_got := self.is_ready():
            self.note_write()
            self._puts.popleft()
        return is_got

    def _polling(self) -> Sequence[Access]:
        return (self.number, "head", bool(self._puts)), (self.number, "tail", False)
