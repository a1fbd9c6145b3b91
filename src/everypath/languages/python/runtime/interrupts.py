"""What the scheduler needs to know of signals: the main thread's waits can be interrupted.

A run has `interrupts` only once some run has shown that a signal comes from another thread or from
a timer. The models are in `world/signals.py`.
"""

from collections.abc import Collection, Sequence
from typing import Final, Protocol

from everypath.languages.python.runtime.operations import Footprint, Waitable
from everypath.model.accesses import WHOLE, Access, Site
from everypath.model.limits import Limit

# The site of each step in which the main thread looks for signals.
LOOK: Final[Site] = "signal:handler:a safepoint"
# The mode in which no model stands for Python code, since a handler may tell where in it it runs.
INSIDE_MODELS: Final[Site] = "signal:handler:inside the standard classes"
# And the one in which it is tried at every safepoint, and not just once after each step.
EVERY_SAFEPOINT: Final[Site] = "signal:handler:at every safepoint"


class Interrupts(Protocol):
    number: int  # of the location that a signal is sent to
    is_tripped: bool  # a handler is due
    depth: int  # how many are running

    def looking(self) -> Sequence[Access]: ...

    def breaks(self, *, is_timed: bool) -> bool:
        """Whether a wait of the main thread would now be interrupted."""

    def at_safepoint(self) -> None:
        """The main thread is where CPython looks for signals."""

    def interrupt(self) -> None:
        """Run the handlers that are due, in the middle of a wait."""

    def doubt(self) -> Limit | None:
        """Why a wait that nothing ends might have been interrupted after all."""


class Interruptible(Waitable):
    """Ready once `inner` is, or a signal has come.

    So the wait can come before what makes `inner` ready, and must race with that, not follow it.
    """

    bookkeeping = ("_interrupts", "_footprint")
    follows_last_write = False

    def __init__(
        self, inner: Waitable, footprint: Footprint, interrupts: Interrupts, *, is_timed: bool
    ) -> None:
        self.inner, self._footprint, self._interrupts = inner, footprint, interrupts
        self._is_timed = is_timed
        self.watched = tuple({*inner.watched, interrupts.number})

    @property
    def races_with(self) -> tuple[int, ...]:  # type: ignore[override]
        return self.inner.races_with

    @property
    def outsider(self) -> str:  # type: ignore[override]
        return self.inner.outsider

    def is_ready(self) -> bool:
        return self.inner.is_ready() or self._interrupts.breaks(is_timed=self._is_timed)

    def accesses(self) -> Sequence[Access]:
        inner, is_ready = self.inner, self.inner.is_ready()
        own = [(owner, part, writes and is_ready) for owner, part, writes in self._footprint()]
        if not is_ready or inner.enabled_by():
            own += [(owner, WHOLE, False) for owner in inner.watched]
        return *own, *self._interrupts.looking()

    def limit_among(self, waiting: Collection[Waitable]) -> Limit | None:
        return self._interrupts.doubt() or self.inner.limit_among(waiting)

    def awaited(self, subject: str) -> str:
        return self.inner.awaited(subject)

    def holder(self) -> tuple[int | None, int]:
        return self.inner.holder()
