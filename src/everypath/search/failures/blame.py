"""Finds the two steps whose order decides a failure, by running them the other way round.

Many reversals may cure it. One at start-up may keep a thread from the faulty code, and one that
shifts the schedule may reverse the real race as well. So the best cure changes the least.
"""

from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import NamedTuple

from everypath.model.accesses import conflict
from everypath.model.plans import Plan
from everypath.model.runs import Ending, FailureKind, Fault, Pair, Run, Step
from everypath.search.failures.candidates import Candidate, candidates
from everypath.search.failures.reversals import all_visits, counterparts, is_swapped

# The effort that goes into bettering the first cure.
MAX_MORE_RUNS = 8
MAX_MORE_ACCESSES = 12_000


class Flaws(NamedTuple):
    """Why a cure may be beside the point, the gravest first."""

    fails_otherwise: bool
    bypasses: int  # how many of the steps that failed it avoids, without touching their data
    needs_no_preemption: bool
    changes: int  # steps that are gone, and pairs on other data that are reversed too


class Cure(NamedTuple):
    pair: Pair
    flaws: Flaws
    moved: list[int | None]  # where each step of the failing run is in the cured one

    @property
    def is_direct(self) -> bool:
        return not (self.flaws.fails_otherwise or self.flaws.bypasses)


def decisive_race(
    execute: Callable[[Plan], Run],
    plan: Plan,
    run: Run,
    fault: Fault,
    must_stop: Callable[[], bool],
) -> Pair | None:
    """Two steps that do not give this fault when they come the other way round."""
    cure = None if fault.race else best_cure(execute, plan, run, fault, must_stop)
    return cure.pair if cure else fault.race


def best_cure(
    execute: Callable[[Plan], Run],
    plan: Plan,
    run: Run,
    fault: Fault,
    must_stop: Callable[[], bool],
) -> Cure | None:
    steps = run.steps + run.pending
    found = candidates(run, plan.racy)
    pairs = {candidate.pair for candidate in found}
    best: Cure | None = None
    runs_left = min(MAX_MORE_RUNS, MAX_MORE_ACCESSES // (1 + len(steps) + len(run.logged)))
    for candidate in found:
        if best and not _may_beat(candidate, best, steps):
            continue
        runs_left -= bool(best)
        _, other, pair = _attempt(execute, plan, run, candidate)
        if pair and cures(other, fault):
            cure = _judged(candidate, run, pairs, fault, other)
            best = cure if best is None or cure.flaws < best.flaws else best
        if (best and not runs_left) or must_stop():
            break
    return best


def cures(run: Run, fault: Fault) -> bool:
    return run.ending is Ending.COMPLETE and not run.fault(fault.signature)


def reversals(
    execute: Callable[[Plan], Run], plan: Plan, run: Run
) -> Iterator[tuple[Plan, Run, Pair | None]]:
    """Runs that each try to reverse two steps of this one, with the pair if that succeeded."""
    for candidate in candidates(run, plan.racy):
        yield _attempt(execute, plan, run, candidate)


def _attempt(
    execute: Callable[[Plan], Run], plan: Plan, run: Run, candidate: Candidate
) -> tuple[Plan, Run, Pair | None]:
    changed = replace(plan, schedule=candidate.guide())
    other = execute(changed)
    is_reversed = candidate.is_sure or is_swapped(run.visits, other.visits, candidate.pair)
    return changed, other, candidate.pair if is_reversed else None


def _may_beat(candidate: Candidate, best: Cure, steps: list[Step]) -> bool:
    """A direct cure is in doubt only if it also undid this pair, which is on other data."""
    if not best.is_direct:
        return True
    is_gone = any(best.moved[step] is None for step in candidate.pair)
    is_undone = is_gone or _is_reversed(candidate.pair, best.moved)
    is_as_near = candidate.crosses or best.flaws.needs_no_preemption
    return is_undone and is_as_near and not _touches(best.pair, candidate.pair[1], steps)


def _is_reversed(pair: Pair, moved: list[int | None]) -> bool:
    first, second = (moved[step] for step in pair)
    return first is not None and second is not None and second < first


def _touches(pair: Pair, step: int, steps: list[Step]) -> bool:
    return any(conflict(steps[side].accesses, steps[step].accesses) for side in pair)


def _judged(candidate: Candidate, run: Run, pairs: set[Pair], fault: Fault, other: Run) -> Cure:
    steps, taken = run.steps + run.pending, len(run.steps)
    moved = counterparts(all_visits(run), all_visits(other))
    is_deadlock = fault.kind is FailureKind.DEADLOCK
    failed = range(taken, len(steps)) if is_deadlock else range(fault.steps)[-1:]
    bypasses = sum(
        moved[step] is None and not _touches(candidate.pair, step, steps) for step in failed
    )
    others = (pair for pair in pairs if not _touches(candidate.pair, pair[1], steps))
    changes = moved[:taken].count(None) + sum(_is_reversed(pair, moved) for pair in others)
    flaws = Flaws(bool(other.faults), bypasses, not candidate.crosses, changes)
    return Cure(candidate.pair, flaws, moved)
