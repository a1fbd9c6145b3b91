"""Turns a busy-wait loop into a wait.

If a whole iteration left its variables as they were and changed nothing, the next can differ only
if another thread writes something that this one read. So the thread waits for that.

An iteration may take and release locks. If another thread found one of them held, it may depend on
finding that again, so the loop goes round once more. Only a thread's first failed poll counts so,
or two polling loops would keep each other going. The run without that poll is explored too.
"""

from collections.abc import Collection, Hashable, Iterator
from sys import _getframe, exception
from typing import Any

from everypath.languages.python.heap import identity, stacks
from everypath.languages.python.heap.flags import RunAborted, live, log
from everypath.languages.python.heap.kinds import ATOMS
from everypath.languages.python.runtime import current, readings
from everypath.languages.python.runtime.execution import Execution
from everypath.languages.python.runtime.operations import Waitable
from everypath.languages.python.runtime.resources import HELD
from everypath.languages.python.runtime.threads import ThreadState
from everypath.model.accesses import Access, Site, conflict
from everypath.model.limits import Limit, LimitKind
from everypath.model.traces import Action

# Nothing is recorded for a thread on its own, so its loops are looked at only now and then.
LOOK_EVERY = 256
# A loop that polls the clock or the operating system waits this long, and then ever longer.
FIRST_POLL, LONGEST_POLL = 0.001, 0.1
UNBOUND = object()


class Iteration:
    """Where an iteration of a loop began."""

    __slots__ = (
        "counters",
        "first_object",
        "holds_seen",
        "idle_before",
        "last_step",
        "log_length",
        "outside_reads",
        "segments",
        "sleeps",
        "values",
    )  # fmt: skip

    def __init__(self, run: Execution, thread: ThreadState, values: object) -> None:
        self.values = values
        self.counters = thread.effects, thread.locks_held
        self.holds_seen = thread.holds_seen
        self.outside_reads = thread.outside_reads
        self.sleeps = thread.sleeps
        self.log_length = len(log)
        self.segments = len(run.record.segments)
        self.last_step = len(run.record.steps)
        self.first_object = identity.next_number()
        self.idle_before = 0


class SpinWait(Waitable):
    """Ready once another thread has written something since this one read it."""

    follows_last_write = False
    endless_at = ""

    def __init__(self, reads: dict[Access, int], taken: set[int]) -> None:
        """`taken` holds the locks that the iteration took and released."""
        self.watched = list({access[0] for access in reads})
        self._reads = reads
        self._taken = taken
        self._steps = current.run.record.steps
        self._thread = current.run.thread.number
        self._checked = min(reads.values(), default=len(self._steps)) + 1
        self._written = False

    def is_ready(self) -> bool:
        for index in range(max(self._checked - 1, 0), len(self._steps)):
            step = self._steps[index]
            if step.thread != self._thread and not self._written:
                earlier = [access for access, read_at in self._reads.items() if read_at < index]
                self._written = conflict(earlier, step.accesses)
        self._checked = len(self._steps)
        return self._written

    def limit_among(self, waiting: Collection[Waitable]) -> Limit | None:
        if self.endless_at:
            return Limit(LimitKind.STEPS, f"a loop never ends (at {self.endless_at})")
        polled = {owner for owner, part, _ in self._reads if part is HELD} - self._taken
        if any(type(other) is SpinWait and other._taken & polled for other in waiting):
            return Limit(LimitKind.STEPS, "a loop polls a lock that another loop keeps taking")
        return None

    def awaited(self, subject: str) -> str:
        return (
            "a change that ends its loop" if subject in ("True", "1") else f"a change in {subject}"
        )


def loop(site: Site, *values: Any) -> None:
    """A loop is about to begin."""
    if live.on:
        run = current.run
        thread, key = run.thread, (site, id(_getframe(1)))
        if live.watching:
            thread.iterations[key] = Iteration(run, thread, _identities(values))
        elif thread.iterations:
            thread.iterations.pop(key, None)


def end_round(site: Site, *values: Any) -> None:
    if not live.on:
        return
    run = current.run
    tick()
    if run.over or not (live.watching or run.fuel % LOOK_EVERY == 0):
        return
    thread, key = run.thread, (site, id(_getframe(1)))
    last: Iteration | None = thread.iterations.pop(key, None) if live.watching else None
    state = _identities(values)
    reads = _idle_reads(run, thread, last) if last and last.values == state else None
    if last and reads is not None:
        _wait(run, site, last, reads)
    elif last and run.alone:
        run.set_alone(True)
        if not live.watching:
            return
    live.watching = True
    thread.iterations[key] = Iteration(run, thread, state)
    if last and reads is not None:
        thread.iterations[key].idle_before = last.idle_before + 1


def tick() -> None:
    if live.on:
        # Clean-up may loop, but code that swallowed `RunAborted` must not go round again.
        if current.run.over and exception() is None:
            raise RunAborted
        current.run.tick()


def caught() -> None:
    """The start of a handler that catches everything."""
    if type(exception()) is RunAborted:
        raise
    if live.on:
        current.run.check_recursion(exception())


def local_values(*names: str) -> list[Any]:
    variables = _getframe(1).f_locals
    return [variables.get(name, UNBOUND) for name in names]


def _identities(values: tuple[Any, ...]) -> list[Hashable]:
    return [(id(int), value) if type(value) is int else _identity(value) for value in values]


def _identity(value: Any) -> Hashable:
    if id(type(value)) in ATOMS:
        return id(type(value)), readings.plain(value)
    return tuple(_identities(value)) if type(value) is tuple else identity.object_number(value)


def _idle_reads(run: Execution, thread: ThreadState, began: Iteration) -> dict[Access, int] | None:
    """What it read, each with the step at which it first did; None if it had an effect."""
    if began.counters != (thread.effects, thread.locks_held):
        return None
    reads: dict[Access, int] = {}
    written = set()
    for position, (owner, part, writes) in _accesses(run, thread, began):
        if not writes:
            reads[owner, part, False] = min(position, reads.get((owner, part, False), position))
        elif part is not HELD:
            if owner < began.first_object:
                thread.may_spin |= not run.alone
                return None
            written.add(owner)
    if written:
        # What was made, changed and dropped within the iteration left no trace.
        identity.sweep()
        if not written.isdisjoint(
            [*identity.object_numbers.values(), *identity.namespace_numbers.values()]
        ):
            return None
    return reads


def _accesses(
    run: Execution, thread: ThreadState, began: Iteration
) -> Iterator[tuple[int, Access]]:
    for index, step in enumerate(run.record.steps[began.last_step :], began.last_step):
        if step.thread == thread.number:
            yield from [(index, access) for access in step.accesses]
    segments = run.record.segments[began.segments - 1 :]
    ends = [*[segment[0] for segment in segments[1:]], len(log)]
    for (start, number, follows), end in zip(segments, ends, strict=True):
        if number == thread.number:
            for index in range(max(start, began.log_length), end):
                yield follows, log[index][:3]


def _wait(run: Execution, site: Site, began: Iteration, reads: dict[Access, int]) -> None:
    thread = run.thread
    thread.polls_locks |= any(part is HELD for _, part, _ in reads)
    if thread.holds_seen != began.holds_seen:
        return
    seconds = None
    if thread.outside_reads != began.outside_reads:
        if thread.sleeps != began.sleeps:
            return
        seconds = min(FIRST_POLL * 2 ** min(began.idle_before, 10), LONGEST_POLL)
    for owner, part, _ in reads:
        run.wake_on_write(owner, part, began.log_length)
    touched = [access for _, access in _accesses(run, thread, began)]
    taken = {owner for owner, part, writes in touched if writes and part is HELD}
    change = SpinWait(reads, taken)
    if not reads and ":forever#" in site:
        change.endless_at = stacks.place()
    run.wait(site, Action.WAIT, change, lambda: tuple(reads), seconds)


HOOKS: dict[str, Any] = {
    "loop": loop,
    "round": end_round,
    "tick": tick,
    "caught": caught,
    "locals": local_values,
}
