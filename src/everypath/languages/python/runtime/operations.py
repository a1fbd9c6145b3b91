"""What a thread is about to do when it stops at a scheduling point."""

from collections.abc import Callable, Collection, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any

from everypath.model.accesses import Access, Site
from everypath.model.limits import Limit
from everypath.model.traces import Action

if TYPE_CHECKING:
    from everypath.languages.python.runtime.clock import Timer
    from everypath.languages.python.runtime.threads import ThreadState

# Works out accesses when the step is taken, because what a call touches can depend on the state.
Footprint = Callable[..., Sequence[Access]]


class Rewriting(partial[Sequence[Access]]):
    """The footprint of an assignment that counts as a read if it changes nothing."""


class Operation:
    """A step that is always possible."""

    __slots__ = ("action", "arguments", "footprint", "site")
    timer: "Timer | None" = None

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

    def accesses(self) -> Sequence[Access]:
        return self.footprint(*self.arguments)


def fixed(site: Site, action: Action, *accesses: Access) -> Operation:
    return Operation(site, tuple, (accesses,), action)


class Blocking(Operation):
    """A step that has to wait until it is `ready`, or until its timer ends."""

    # The objects whose writes can change whether it is ready.
    watched: Sequence[int] = ()
    # Whether it cannot come before the last write to what it touches.
    waits = True
    # If code that we do not see could end the wait: what it waits for, and where.
    outsider = ""

    def __init__(self, site: Site, action: Action, timer: "Timer | None" = None) -> None:
        self.site = site
        self.action = action
        self.timer = timer

    def accesses(self) -> Sequence[Access]:
        return ()

    def ready(self) -> bool:
        return False

    def causes(self) -> tuple[int, ...]:
        """Steps that it follows without conflicting."""
        return ()

    def rivals(self) -> tuple[int, ...]:
        """Steps before which it would not have had to wait."""
        return ()

    def limit_among(self, waiting: "Collection[Blocking]") -> Limit | None:
        """Why it is no deadlock that these, itself included, all wait. None if it is one."""
        return None

    def awaited(self, subject: str) -> str:
        """What it waits for, in words. `subject` is its source text."""
        return subject

    def holder(self) -> "tuple[ThreadState | None, int]":
        """Whom it waits for, and since which of that thread's moments."""
        return None, -1


def wait_in_a_circle(waiting: "dict[ThreadState, Blocking]") -> bool:
    """Whether some threads each wait for the next, so that no other thread could end the wait."""
    awaited = {strand: operation.holder()[0] for strand, operation in waiting.items()}
    for first in waiting:
        strand = awaited[first]
        for _ in waiting:
            if strand is None or strand is first:
                break
            strand = awaited.get(strand)
        # A thread that waits for a lock which it took itself is using it as a signal.
        if strand is first and awaited[first] is not first:
            return True
    return False


def accesses_of(operation: Operation) -> tuple[Access, ...]:
    return tuple(operation.accesses())
