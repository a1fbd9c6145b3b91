"""A queue of items or of bytes, the base of `SimpleQueue` and of pipes.

Puts conflict with puts, and gets with gets. A get that waits only follows the put that it receives.
"""

from collections import deque
from collections.abc import Sequence
from functools import partial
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
        # Each put that has not been received to its end: its step, and how much is left.
        self._puts: deque[tuple[int, int]] = deque([(-1, 1)] * length)
        self.is_closed = False

    def is_ready(self) -> bool:
        return bool(self._puts) or self.is_closed

    def enabled_by(self) -> tuple[int, ...]:
        return (self._puts[0][0],) if self._puts and self._puts[0][0] >= 0 else ()

    def reading(self) -> Sequence[Access]:
        return (self.number, "head", False), (self.number, "tail", False)

    def change_tail(self, site: Site) -> None:
        """The step of a put, or of closing."""
        current.run.step(fixed(site, Action.WRITE, (self.number, "tail", True)))
        current.run.thread.effects += 1

    def add(self, amount: int) -> None:
        if amount:
            self._puts.append((current.run.thread.last_step, amount))

    def change_head(self, site: Site, amount: int, seconds: float | None) -> bool:
        """The step of a get. Returns False if there is nothing to get in time."""
        if seconds is not None and seconds <= 0:
            current.run.step(Operation(site, self._polling, (), Action.WRITE))
        else:
            footprint = partial(self._getting, amount) if seconds is None else self._polling
            current.run.wait(site, Action.WAIT, self, footprint, seconds)
        return self.is_ready()

    def remove(self, amount: int) -> None:
        if amount:
            self.note_write()
        while amount > 0 and self._puts:
            step, length = self._puts.popleft()
            if length > amount:
                self._puts.appendleft((step, length - amount))
            amount -= length

    def _polling(self) -> Sequence[Access]:
        return (self.number, "head", bool(self._puts)), (self.number, "tail", False)

    def _getting(self, amount: int) -> Sequence[Access]:
        """One that wants more than the first put holds depends on whether another has come."""
        is_short = self._puts[0][1] < amount if self._puts else self.is_closed
        return (*self.writing(), (self.number, "tail", False)) if is_short else self.writing()
