"""A waiting loop that sleeps looks only once in each beat, so it sees a write on the next one.

If the beat is longer than the slack, the thread skips rounds from inside its sleep, and the sleep
then lasts until the right moment. A shorter beat can be shifted to anywhere by a small delay, so
the thread skips rounds from the loop's end, and then takes any time up to one beat.
"""

from collections.abc import Callable
from math import inf

from everypath.languages.python.memory.idle_rounds import Iteration
from everypath.languages.python.runtime import lost_time
from everypath.languages.python.runtime.clock import SAME_MOMENT, SECOND
from everypath.languages.python.runtime.execution import Execution
from everypath.languages.python.runtime.operations import Timer, Wait, Waitable
from everypath.model.accesses import Site, conflict
from everypath.model.traces import Action


def length(run: Execution, began: Iteration) -> int:
    """For how long the round has waited."""
    return run.thread.waited - began.waited


def is_long(run: Execution, began: Iteration) -> bool:
    return length(run, began) > run.clock.short


def can_skip(run: Execution, began: Iteration) -> bool:
    """A long round must have one place at which to stop, with no lock that it would release."""
    last = run.thread.last_timeout
    if not last or not is_long(run, began):
        return True
    return (last.duration, last.locks_held) == (length(run, began), run.thread.locks_held)


def skip_in_next_sleep(run: Execution, skip: Callable[[], int | None]) -> None:
    """`skip` waits for a write and returns its step, or returns None if the loop must go on."""
    thread, clock, last = run.thread, run.clock, run.thread.last_timeout
    assert last
    clock.use(0)  # the beat's phase matters from now on

    def stretch(site: Site, waitable: Waitable, seconds: float) -> float:
        if site != last.site or waitable.is_ready():
            return seconds
        thread.stretch_sleep, start = None, clock.time_of(thread)
        if (write := skip()) is None:
            return seconds
        skipped, phase = divmod(max(clock.time_of_step(write) - start, 0), last.duration)
        if not waitable.is_ready():
            skipped += _shift(run, skipped, phase, last.duration)
        thread.skipped += skipped * last.duration
        return max(start + (skipped + 1) * last.duration - clock.time_of(thread), 0) / SECOND

    thread.stretch_sleep = stretch


def _shift(run: Execution, skipped: int, phase: int, beat: int) -> int:
    """A delay may let the beat before the write see it, or the one after it miss it."""
    thread, clock = run.thread, run.clock
    costs = {0: 0, 1: beat - phase} | ({-1: phase} if skipped else {})
    shifts = [shift for shift, cost in costs.items() if cost <= clock.left + SAME_MOMENT]
    effects = thread.effects
    shift = shifts[run.choose(len(shifts))]
    thread.effects = effects  # the loop is still a wait
    clock.use(costs[shift])
    return shift


def finish_short_beat(run: Execution, began: Iteration, write: int, read_at: int) -> None:
    """That step has changed what the round read at `read_at`."""
    thread, clock, steps = run.thread, run.clock, run.record.steps
    last, beat = thread.last_timeout, length(run, began)
    if not last or not beat or clock.slack == inf or run.alone:
        return
    if (
        run.interrupts
        and thread is run.main
        and conflict(run.interrupts.looking(), steps[write].accesses)
    ):
        return  # a signal does not wait for the sleep's end
    if clock.is_timeless:
        clock.leave_out_pause(beat)
        return
    # The next round sleeps before it looks, or the write is what the sleep waits for.
    if read_at >= last.step or conflict(steps[last.step].accesses, steps[write].accesses):
        return
    deadline = clock.time_of_step(write) + beat
    # Only a reading of the clock can tell an early end from a late one without a race.
    if deadline > clock.time_of(thread) and not (lost_time.count() and run.choose(2)):
        timer = Timer(deadline, 0)  # which uses no slack
        timer.offered = True
        run.step(Wait(last.site, Action.TIMEOUT, Waitable(), tuple, timer))
