"""Finds the race of a step that came too soon, such as a use of something not yet made.

The run ends at the failure, so the other side of that race may be missing from it.
"""

from collections.abc import Callable
from dataclasses import replace

from everypath.model.accesses import conflict
from everypath.model.plans import Plan
from everypath.model.runs import FailureKind, Fault, Pair, Run
from everypath.search.failures.blame import best_cure, cures
from everypath.search.failures.reversals import counterparts
from everypath.search.failures.shrinking import repeating

MAX_STEPS_AHEAD = 200  # for each thread


def with_race(
    execute: Callable[[Plan], Run],
    plan: Plan,
    run: Run,
    fault: Fault,
    must_stop: Callable[[], bool],
) -> tuple[Plan, Run, Pair | None]:
    """The failing run and its race. A thread that was late has gone on, up to its side of that."""
    if fault.race:
        return plan, run, fault.race
    cure = best_cure(execute, plan, run, fault, must_stop)
    is_in_doubt = cure is None or (cure.flaws.bypasses and not cure.flaws.fails_otherwise)
    late = _late(execute, plan, run, fault) if is_in_doubt and not must_stop() else None
    if late is None:
        return plan, run, cure.pair if cure else None
    thread, count = late
    schedule = run.schedule
    if count and thread in schedule:
        end = len(schedule) - schedule[::-1].index(thread)
        longer = replace(plan, schedule=[*schedule[:end], *[thread] * count, *schedule[end:]])
        other = execute(longer)
        if (again := other.fault(fault.signature)) and _needs(other) == _needs(run):
            longer = repeating(longer, other, again)
            if (cure := best_cure(execute, longer, other, again, must_stop)) and cure.is_direct:
                return longer, other, cure.pair
    # No race is better than one that is known to be beside the point.
    return plan, run, None


def _late(
    execute: Callable[[Plan], Run], plan: Plan, run: Run, fault: Fault
) -> tuple[str, int] | None:
    """Whose step saves the failing one if that waits for it, and how many steps lead up to it."""
    last = fault.steps - 1
    if fault.kind is FailureKind.DEADLOCK or last < 0:
        return None
    schedule = run.schedule
    others = [name for step in run.pending if (name := run.threads[step.thread]) != schedule[last]]
    if not others:
        return None
    ahead = [name for name in others for _ in range(MAX_STEPS_AHEAD)]
    held = execute(replace(plan, schedule=[*schedule[:last], *ahead, *schedule[last:]]))
    moved = counterparts(run.visits, held.visits)[last]
    if moved is None or held.faults or not cures(held, fault):
        return None
    names = held.schedule
    for index in reversed(range(last, moved)):
        is_others = names[index] != schedule[last]
        if is_others and conflict(held.steps[index].accesses, held.steps[moved].accesses):
            return names[index], names[last:index].count(names[index])
    return None


def _needs(run: Run) -> tuple[int, int]:
    return run.early_endings, run.preemptions
