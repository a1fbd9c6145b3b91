"""The lock that free-threaded CPython holds on a container while one call changes it.

It matters only where a change is made in [stages](stages.py). `x[i]`, `len` and a dict's look-ups
take no lock and see each stage, and every other use of the container waits for the last.
"""

from collections.abc import Callable, Hashable, Iterable, Sequence
from functools import partial
from typing import Any, Final

from everypath.languages.python.heap import kinds
from everypath.languages.python.heap.flags import Everywhere, live, log
from everypath.languages.python.heap.identity import object_number
from everypath.languages.python.heap.kinds import traits_of
from everypath.languages.python.memory import footprints
from everypath.languages.python.runtime import current
from everypath.languages.python.runtime.operations import (
    Footprint,
    Operation,
    Rewriting,
    Waitable,
    fixed,
)
from everypath.languages.python.runtime.resources import per_run
from everypath.model.accesses import SIZE, WHOLE, Access, Site
from everypath.model.limits import LimitKind
from everypath.model.traces import Action

# The parts that a stage writes, and the call that writes them.
Stage = tuple[Iterable[Hashable], Callable[[], object]]

# Among the rebound names once a change that has stages is a step. Until then this costs nothing.
WATCHED: Final = "<stages>"
_LOCK: Final = "<critical section>"
# These lock even if they turn out to change nothing.
_LOCKING: Final = (footprints.adding, footprints.removing, footprints.popping)
_NEVER_LOCKING: Final = (footprints.looking_up, footprints.reading_entry, footprints.advancing)
_LOOPING: Final = (footprints.advancing, footprints.measuring)


class _Section(Waitable):
    follows_last_write = False

    def __init__(self, container: Any, cells_known: int | None) -> None:
        self.watched = (object_number(container),)
        self.container = container
        self.thread = current.run.thread
        self.cells_known = cells_known
        self.cells_seen: set[Hashable] = set()
        self.ended_at: tuple[int, ...] = ()

    def shows(self, footprint: Footprint, arguments: tuple[Any, ...], access: Access) -> bool:
        """Whether another thread makes this access without waiting."""
        kind = traits_of(self.container).kind
        if _makes_text(footprint, arguments):  # which first looks whether there is anything
            return kind == kinds.LIST and not list.__len__(self.container)
        return _takes_no_lock(footprint, access) and (kind <= kinds.DICT or access[1] is SIZE)

    def is_ready(self) -> bool:
        return _open.get(self.watched[0]) is not self

    def enabled_by(self) -> tuple[int, ...]:
        return self.ended_at


_open: dict[int, _Section] = per_run({})


def unlocked_view(container: object) -> Access:
    """It conflicts with the readers that take no lock, which log a write of it, and no others."""
    return -object_number(container), WHOLE, False


def _takes_no_lock(footprint: Footprint, access: Access) -> bool:
    is_part = access[1] is not WHOLE and footprint not in _LOCKING
    return not access[2] and (is_part or footprint in _NEVER_LOCKING)


def _makes_text(footprint: Footprint, arguments: tuple[Any, ...]) -> bool:
    return footprint is footprints.using and arguments[2:3] == (footprints.Locks.EACH,)


def touch(site: Site, footprint: Footprint, arguments: tuple[Any, ...]) -> None:
    """As `Execution.touch`, but wait for any container that another thread has locked."""
    run, thread = current.run, current.run.thread
    found: list[Any] = [(), None]

    def attempt(*arguments: Any) -> Sequence[Access]:
        accesses = footprint(*arguments)
        found[:] = accesses, None
        for access in accesses if _open else ():
            section = _open.get(access[0])
            is_held = section is not None and section.thread is not thread
            if section and is_held and not section.shows(footprint, arguments, access):
                found[1] = section
                return ((access[0], _LOCK, False),)
        return accesses

    while True:
        run.touch(site, Rewriting(attempt) if type(footprint) is Rewriting else attempt, arguments)
        if _open and footprint in _LOOPING:
            _check_loop(found[0])
        if not found[1]:
            break
        run.wait(site, Action.WAIT, found[1])
    if not run.is_step(site):
        return
    is_text = _makes_text(footprint, arguments)
    for access in found[0]:
        owner, part, _ = access
        if is_text or _takes_no_lock(footprint, access):
            # With no site, an entry of the log counts as part of the last step.
            log.append((-owner, part, True, ""))
        if (section := _open.get(owner)) and section.cells_known is not None and part is not SIZE:
            section.cells_seen.add(part)
            if len(section.cells_seen) > section.cells_known:
                message = "cells of a list are read while they are moved, which is in no set order"
                run.limit(LimitKind.UNMODELLED, message)


def _check_loop(accesses: Sequence[Access]) -> None:
    """A set's iterator checks the size with no lock, so it can raise though that ends the same."""
    for section in filter(None, [_open.get(access[0]) for access in accesses]):
        is_set = traits_of(section.container).kind == kinds.SET
        if is_set and section.thread is not current.run.thread:
            message = "a loop over a set may meet another thread's change of it half made"
            current.run.limit(LimitKind.UNMODELLED, message)


def run_locked(
    container: object, site: Site, stages: Sequence[Stage], cells_known: int | None
) -> None:
    """The last step took the lock, and makes the first stage. Each of the others is a step."""
    run, number = current.run, object_number(container)
    live.slow = Everywhere()  # so that no access gets past `touch`
    section = _open[number] = _Section(container, cells_known)
    # The call as a whole writes all of the container, but each stage only its parts.
    thread, inside, run.thread.inside = run.thread, run.thread.inside, []
    try:
        stages[0][1]()
        for parts, write in stages[1:]:
            accesses = [(number, part, True) for part in parts]
            run.step(Operation(site, partial(_given, accesses), (container,)))
            write()
        run.step(fixed(site, Action.WRITE, (number, _LOCK, True)))
    finally:
        thread.inside = inside
    section.ended_at = (thread.last_step,)
    del _open[number]


def _given(accesses: Sequence[Access], _container: object) -> Sequence[Access]:
    return accesses
