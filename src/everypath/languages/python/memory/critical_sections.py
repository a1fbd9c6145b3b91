"""The lock that free-threaded CPython holds on a container while one call changes it.

It matters only where a change is made in [stages](stages.py). `x[i]`, `len` and a dict's look-ups
take no lock and see each stage, and every other use of the container waits for the last.
"""

from collections.abc import Callable, Hashable, Iterable, Sequence
from functools import partial
from typing import Any, Final

from everypath.languages.python.heap.flags import Everywhere, live, log
from everypath.languages.python.heap.identity import SIZE, object_number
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
from everypath.model.accesses import WHOLE, Access, Site
from everypath.model.traces import Action

# The parts that a stage writes, and the call that writes them.
Stage = tuple[Iterable[Hashable], Callable[[], object]]

# Among the rebound names once a change that has stages is a step. Until then this costs nothing.
WATCHED: Final = "<stages>"
_LOCK: Final = "<critical section>"
# These lock even if they turn out to change nothing.
_LOCKING: Final = (footprints.adding, footprints.removing, footprints.popping)
_NEVER_LOCKING: Final = (footprints.looking_up, footprints.reading_entry, footprints.advancing)


class _Section(Waitable):
    follows_last_write = False

    def __init__(self, number: int, hides_items: bool) -> None:
        self.watched = (number,)
        self.thread = current.run.thread
        # Only the size can be read meanwhile.
        self.hides_items = hides_items
        self.ended_at: tuple[int, ...] = ()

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


def touch(site: Site, footprint: Footprint, arguments: tuple[Any, ...]) -> None:
    """As `Execution.touch`, but wait for any container that another thread has locked."""
    run, thread = current.run, current.run.thread
    found: list[Any] = [(), None]

    def attempt(*arguments: Any) -> Sequence[Access]:
        accesses = footprint(*arguments)
        found[:] = accesses, None
        for access in accesses if _open else ():
            section = _open.get(access[0])
            if section and section.thread is not thread:
                is_hidden = section.hides_items and access[1] is not SIZE
                if is_hidden or not _takes_no_lock(footprint, access):
                    found[1] = section
                    return ((access[0], _LOCK, False),)
        return accesses

    while True:
        run.touch(site, Rewriting(attempt) if type(footprint) is Rewriting else attempt, arguments)
        if not found[1]:
            break
        run.wait(site, Action.WAIT, found[1])
    if run.is_step(site):
        # With no site, an entry of the log counts as part of the last step.
        log.extend([(-a[0], a[1], True, "") for a in found[0] if _takes_no_lock(footprint, a)])


def run_locked(
    container: object, site: Site, stages: Sequence[Stage], *, hides_items: bool
) -> None:
    """The last step took the lock, and makes the first stage. Each of the others is a step."""
    run, number = current.run, object_number(container)
    live.slow = Everywhere()  # so that no access gets past `touch`
    section = _open[number] = _Section(number, hides_items)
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
