"""Turns a busy-wait loop into a wait.

If a whole iteration left its variables as they were and changed nothing, the next can differ only
if another thread writes something that this one read. So the thread waits for that.

An iteration may take and release locks. If another thread found one of them held, it may depend on
finding that again, so the loop goes round once more. Only a thread's first failed poll counts so,
or two polling loops would keep each other going. The run without that poll is explored too.

An iteration may also keep counts that cannot end the loop. If nothing else uses them, it is a wait
all the same. Otherwise the loop makes every round, until no thread is left that could end it.
"""

from collections.abc import Collection, Hashable, Sequence
from inspect import CO_ASYNC_GENERATOR, CO_COROUTINE
from itertools import permutations
from sys import _getframe, exception
from types import FrameType
from typing import Any, NamedTuple

from everypath.languages.python.heap import stacks
from everypath.languages.python.heap.flags import RunAborted, live
from everypath.languages.python.heap.kinds import ATOMS
from everypath.languages.python.memory import beats, counting_calls
from everypath.languages.python.memory.idle_rounds import (
    IdleRound,
    Iteration,
    identities,
    idle_round,
)
from everypath.languages.python.runtime import counts, current
from everypath.languages.python.runtime.execution import Execution
from everypath.languages.python.runtime.operations import Wait, Waitable
from everypath.languages.python.runtime.threads import FIRST_LOOK, ThreadState
from everypath.model.accesses import HELD, Access, Site, conflict
from everypath.model.limits import Limit, LimitKind
from everypath.model.runs import Ending
from everypath.model.traces import Action

# Nothing is recorded for a thread on its own, so its loops are looked at only now and then: ever
# more rarely, up to this many rounds apart, and for ever longer, since loops may be nested.
LONGEST_GAP = 64 * FIRST_LOOK
# A loop that polls the clock or the operating system waits this long, and then ever longer.
FIRST_POLL, LONGEST_POLL = 0.001, 0.1
UNBOUND = object()
_AWAITING = CO_COROUTINE | CO_ASYNC_GENERATOR


class Counting(NamedTuple):
    """What a loop's text shows of its counts. Instrumented code has it as a plain tuple."""

    is_for_loop: bool
    # How many of the loop's variables come before its counts.
    others: int
    are_used: bool
    sites: tuple[Site, ...]
    callees: tuple[str, ...]


class SpinWait(Waitable):
    """Ready once another thread has written something since this one read it."""

    bookkeeping = ("idle", "_steps", "_thread", "_checked", "write", "read_at")
    # A signal ends it as a write does, and is handled in the next round.
    follows_last_write = is_interruptible = False
    endless_at = ""

    def __init__(self, idle: IdleRound) -> None:
        self.idle = idle
        self.watched = list({access[0] for access in idle.reads})
        self._steps = current.run.record.steps
        self._thread = current.run.thread.number
        self._checked = min(idle.reads.values(), default=len(self._steps)) + 1
        # The first such step, and when the round had first read what that wrote.
        self.write = self.read_at = -1

    def is_ready(self) -> bool:
        if self.write >= 0:
            return True
        for index in range(max(self._checked - 1, 0), len(self._steps)):
            step = self._steps[index]
            if step.thread != self._thread:
                earlier = {access: at for access, at in self.idle.reads.items() if at < index}
                if conflict(list(earlier), step.accesses):
                    stale = [at for read, at in earlier.items() if conflict([read], step.accesses)]
                    self.write, self.read_at = index, min(stale)
                    break
        self._checked = len(self._steps)
        return self.write >= 0

    def looks(self) -> Sequence[Access]:
        return tuple(self.idle.reads)

    def limit_among(self, waiting: Collection[Waitable]) -> Limit | None:
        if self.endless_at:
            return Limit(LimitKind.STEPS, f"a loop never ends (at {self.endless_at})")
        polled = {owner for owner, part, _ in self.idle.reads if part is HELD} - self.idle.taken
        if any(type(other) is SpinWait and other.idle.taken & polled for other in waiting):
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
        # With the GIL the first round has no safepoint, so it cannot stand for the later ones.
        if live.watching and not live.gil:
            thread.iterations[key] = Iteration(run, thread, identities(values))
        elif thread.iterations:
            thread.iterations.pop(key, None)


def end_round(site: Site, counting: tuple[Any, ...], *values: Any) -> None:
    if not live.on:
        return
    if counting[0] and not counting_calls.endless_loops.get((site, id(_getframe(1)))):
        return
    run = current.run
    tick()
    if run.alone:
        thread = run.thread
        thread.lone_rounds += 1
        if thread.lone_rounds >= thread.next_look:
            _begin_or_end_look(run, thread)
    if live.watching and not run.over:
        _end_round(run, site, _getframe(1), counting, values)


def _begin_or_end_look(run: Execution, thread: ThreadState) -> None:
    gap = min(thread.lone_rounds, LONGEST_GAP)
    run.is_looking = not run.is_looking
    thread.next_look = thread.lone_rounds + (3 + gap // FIRST_LOOK if run.is_looking else gap)
    if not live.watching:
        thread.iterations.clear()  # what they have done since they began was not all recorded
    run.set_alone(True)


def _end_round(
    run: Execution, site: Site, frame: FrameType, shape: tuple[Any, ...], values: tuple[Any, ...]
) -> None:
    thread, key = run.thread, (site, id(frame))
    last: Iteration | None = thread.iterations.pop(key, None)
    state, others = identities(values), shape[1]
    contents: dict[int, Hashable] = {}
    idle_before, slept, thread.stall = 0, None, None
    if last and last.values[:others] == state[:others]:
        counting = Counting(*shape)
        idle = idle_round(run, last, counting.sites, contents)
        if idle and not _may_have_suspended(frame):
            is_still = last.values == state and not idle.counts
            if is_still or _only_counts(frame, counting, last, state, values):
                is_used = counting.are_used or counts.finding(site) in run.plan.racy
                if idle.restores or (is_used and not is_still) or not beats.can_skip(run, last):
                    slept = thread.slept - last.slept
                    _stall(run, site, last, idle)
                else:
                    _wait(run, site, last, idle)
                    idle_before = last.idle_before + 1
    if live.watching:
        began = thread.iterations[key] = Iteration(run, thread, state)
        began.idle_before, began.slept_before, began.contents = idle_before, slept, contents


def _may_have_suspended(frame: FrameType) -> bool:
    """asyncio's loop makes an effect of resuming a coroutine. Another driver need not."""
    if not frame.f_code.co_flags & _AWAITING:
        return False
    drivers = (f for f in stacks.frames_of_test(frame) if not f.f_code.co_flags & _AWAITING)
    return next(drivers, frame).f_code.co_qualname != "Handle._run"


def _only_counts(
    frame: FrameType,
    counting: Counting,
    began: Iteration,
    state: list[Any],
    values: tuple[Any, ...],
) -> bool:
    """Whether what the loop's text shows of its counts is true of this round."""
    return counting_calls.are_harmless(counting.callees, frame) and all(
        old == new or id(type(value)) in ATOMS
        for old, new, value in zip(began.values, state, values, strict=True)
    )


def tick() -> None:
    if live.on:
        # Clean-up may loop, but code that swallowed `RunAborted` must not go round again.
        if current.run.over and exception() is None:
            raise RunAborted
        current.run.tick()


def yielding() -> None:
    """An asynchronous generator moves on, which no access stands for."""
    if live.on:
        current.run.thread.effects += 1


def caught() -> None:
    """The start of a handler that catches everything."""
    if type(exception()) is RunAborted:
        raise
    if live.on:
        current.run.check_recursion(exception())


def local_values(*names: str) -> list[Any]:
    variables = _getframe(1).f_locals
    return [variables.get(name, UNBOUND) for name in names]


def _change(run: Execution, site: Site, began: Iteration, idle: IdleRound) -> SpinWait:
    """What would let the next round differ from this one."""
    for read in idle.reads:
        run.wake_on_write(read, began.log_length)
    is_endless, now = not idle.reads and ":forever#" in site, len(run.record.steps) - 1
    interrupts = run.interrupts if run.thread is run.main else None
    for read in interrupts.looking() if interrupts else ():
        idle.reads.setdefault(read, now)
    change = SpinWait(idle)
    if interrupts and interrupts.is_tripped and not change.is_ready():
        change.write = change.read_at = now
    if is_endless:
        change.endless_at = stacks.place()
    return change


def _wait(run: Execution, site: Site, began: Iteration, idle: IdleRound) -> None:
    thread = run.thread
    thread.polls_locks |= any(part is HELD for _, part, _ in idle.reads)
    if thread.holds_seen != began.holds_seen:
        return
    seconds = None
    if thread.outside_reads != began.outside_reads:
        if thread.sleeps != began.sleeps:
            return
        seconds = min(FIRST_POLL * 2 ** min(began.idle_before, 10), LONGEST_POLL)
    if idle.counts:
        run.skipped_counts.add(counts.SkippedCounts(site, idle.counts, idle.counting_sites))
    change, places = _change(run, site, began, idle), run.place_for_trace()

    def skip_rounds() -> int:
        reads = run.skipping[thread] = dict.fromkeys(idle.reads, began.log_length)
        if not run.wait(site, Action.WAIT, change, lambda: tuple(idle.reads), seconds, places):
            thread.worked += thread.waited - began.waited
        if run.missed_writes(thread, reads):
            run.stop(Ending.RESTART)
        del run.skipping[thread]
        return change.write

    def skip_if_still_idle() -> int | None:
        return None if change.is_ready() or thread.holds_seen != began.holds_seen else skip_rounds()

    if beats.is_long(run, began):
        beats.skip_in_next_sleep(run, skip_if_still_idle)
    elif skip_rounds() >= 0:
        beats.finish_short_beat(run, began, change.write, change.read_at)


def _stall(run: Execution, site: Site, began: Iteration, idle: IdleRound) -> None:
    """The round only counted, and the next must be made unless nothing can ever end the loop."""
    thread = run.thread
    is_steady = (thread.outside_reads, thread.holds_seen) == (began.outside_reads, began.holds_seen)
    # A sleep that gets shorter may come to be negative, and raise.
    is_steady &= began.slept_before is not None and thread.slept - began.slept >= began.slept_before
    if is_steady:
        change = thread.stall = _change(run, site, began, idle)
        if _all_are_stuck([each for each in run.threads if not each.done]):
            run.wait(site, Action.WAIT, change, lambda: tuple(idle.reads))
            thread.stall = None
            return
    if thread.sleeps == began.sleeps and not run.alone and run.switching.may_preempt(thread):
        run.give_way(site)


def _all_are_stuck(threads: list[ThreadState]) -> bool:
    """Each waits, or goes round a loop, in a way that none of the others can end."""
    rounds: list[IdleRound] = []
    awaited: set[int] = set()
    for thread in threads:
        wait = thread.pending
        if type(thread.stall) is SpinWait and not thread.stall.is_ready():
            rounds.append(thread.stall.idle)
        elif type(wait) is not Wait or wait.timer or wait.is_enabled():
            return False
        elif type(wait.waitable) is SpinWait:
            rounds.append(wait.waitable.idle)
        else:
            awaited.update(wait.waitable.watched)
    if all(thread.daemon for thread in threads) or any(each.taken & awaited for each in rounds):
        return False
    return not any(
        conflict([*one.counts, *[(lock, HELD, True) for lock in one.taken]], list(other.reads))
        for one, other in permutations(rounds, 2)
    )


HOOKS: dict[str, Any] = {
    "loop": loop,
    "round": end_round,
    "counting_up": counting_calls.counting_up,
    "updating": counts.updating_sites.update,
    "yielding": yielding,
    "tick": tick,
    "caught": caught,
    "locals": local_values,
}
