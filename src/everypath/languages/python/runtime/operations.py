"""What a thread is about to do when it stops at a scheduling point."""

from collections.abc import Callable, Collection, Sequence
from functools import partial
from typing import Any, ClassVar

from everypath.model.accesses import WHOLE, Access, Site
from everypath.model.limits import Limit
from everypath.model.traces import Action

# Works out accesses when the step is taken, because what a call touches can depend on the state.
Footprint = Callable[..., Sequence[Access]]


class Rewriting(partial[Sequence[Access]]):
    """The footprint of an assignment that counts as a read if it changes nothing."""


class Timer:
    __slots__ = ("barrier", "deadline", "denied", "due", "duration", "offered")

    def __init__(self, start: int, duration: int) -> None:
        self.duration = duration
        self.deadline = start + duration
        self.due = False
        # Whether it could have ended early from the start, and so orders nothing.
        self.offered = False
        # If not: the steps that had to be over before time could pass.
        self.barrier: tuple[int, ...] = ()
        # Whether other early endings used up the slack that it needed.
        self.denied = False


class Operation:
    """A step that is always possible."""

    __slots__ = ("action", "arguments", "footprint", "site")
    timer: Timer | None = None

    def __init__(
        self,
        site: Site,
        footprint: Footprint,
        arguments: tuple[Any, ...] = (),
        action: Action | None = None,
    ) -> None:
        self.site = site
        self.footprint = footprint
        self.arguments = arguments
        self.action = action

    def accesses(self) -> tuple[Access, ...]:
        return tuple(self.footprint(*self.arguments))


def fixed(site: Site, action: Action, *accesses: Access) -> Operation:
    return Operation(site, tuple, (accesses,), action)


class Waitable:
    """Something that a thread can wait for. This one never comes, as in a sleep."""

    # The objects whose writes can change whether it is ready.
    watched: Sequence[int] = ()
    # A wait for it cannot come before the last write to what the wait touches.
    follows_last_write = True
    # A signal's handler can run while the main thread waits for it.
    is_interruptible = True
    # It is a lock that one thread holds at a time.
    is_mutex = False
    # For a search over states: the attributes that are no part of the program's state.
    bookkeeping: ClassVar[tuple[str, ...]] = ("watched", "races_with")
    # If code that we do not see could end the wait: what it waits for, and where.
    outsider = ""
    # Steps before which a wait would have ended at once.
    races_with: tuple[int, ...] = ()

    def is_ready(self) -> bool:
        return False

    def enabled_by(self) -> tuple[int, ...]:
        """Steps that a wait would now follow without conflicting with them."""
        return ()

    def looks(self) -> Sequence[Access]:
        """What a thread has read that finds it not ready."""
        return [(owner, WHOLE, False) for owner in self.watched]

    def restart(self, site: Site) -> None:
        """A handler has interrupted the wait, and the call is made again. That may raise."""

    def limit_among(self, waiting: "Collection[Waitable]") -> Limit | None:
        """Why it is no deadlock that threads wait for all of these. None if it is one."""
        return None

    def awaited(self, subject: str) -> str:
        """Itself in words, for a deadlock's report. `subject` is its source text."""
        return subject

    def holder(self) -> tuple[int | None, int]:
        """The number of the thread that could end the wait, and the trace's event that says why."""
        return None, -1


class Wait(Operation):
    """A step that is enabled once what it waits for is ready, or once its timer ends."""

    __slots__ = ("is_enabled", "timer", "waitable")

    def __init__(
        self,
        site: Site,
        action: Action,
        waitable: Waitable,
        footprint: Footprint,
        timer: Timer | None,
    ) -> None:
        self.site, self.action, self.footprint, self.arguments = site, action, footprint, ()
        self.waitable, self.is_enabled, self.timer = waitable, waitable.is_ready, timer
