"""Questions about a saved failure, each answered by running the test again."""

import linecache
from collections import Counter
from collections.abc import Hashable
from dataclasses import dataclass, replace
from itertools import groupby, takewhile
from operator import eq
from typing import TypeAlias

from everypath.model.errors import CaseError
from everypath.model.executors import Executor
from everypath.model.nearby_runs import (
    Branch,
    Comparison,
    Evidence,
    Ordering,
    Share,
    Swapped,
    TracedRun,
    Turn,
)
from everypath.model.plans import Plan
from everypath.model.runs import DecisionKind, Ending, Fault, Pair, Run, Visit
from everypath.model.traces import Trace
from everypath.search.dpor.happens_before import HappensBefore
from everypath.search.failures.blame import cures
from everypath.search.failures.lock_names import with_lock_names
from everypath.search.failures.nearby_runs import Neighbour, Neighbourhood
from everypath.search.failures.reversals import all_visits, is_swapped, overtaking
from everypath.solver.printing import can_write, written
from everypath.system.secrets.known import known

# Passing runs that are tried on real threads before we say that none was found.
MAX_CONFIRMATIONS = 3
MAX_BRANCHES = 200


@dataclass(frozen=True, slots=True)
class Compare:
    """The failing run and the nearest passing one. If the plan no longer fails, just its run."""

    plan: Plan
    signature: str
    race: Pair | None

    def answer(self, executor: Executor) -> Comparison:
        failing = _traced_run(executor, self.plan, self.signature)
        run = executor.run(self.plan)
        failing = replace(failing, branches=_branches(run))
        if failing.fault is None or not run.fault(failing.fault.signature):
            return Comparison(failing, None)
        candidates: list[tuple[tuple[int, ...], Plan, Pair | None]] = []
        runs = 0
        for neighbour in Neighbourhood(executor.run, self.plan, run):
            runs += 1
            is_far = neighbour.race is None and neighbour.decision is None
            if is_far and candidates:
                break
            if neighbour.passes:
                distance = (neighbour.race != self.race, *_distance(run, neighbour))
                candidates.append((distance, _exact(neighbour.plan, neighbour.run), neighbour.race))
                if self.race and neighbour.race == self.race:
                    break
        for _, plan, race in sorted(candidates, key=lambda each: each[0])[:MAX_CONFIRMATIONS]:
            passing = _traced_run(executor, plan, beside=failing.trace)
            if passing.is_whole and passing.fault is None:
                if len(passing.trace.threads) == 1:
                    passing = replace(passing, branches=_branches(executor.run(plan)))
                return Comparison(failing, passing, runs, race)
        return Comparison(failing, None, runs)


@dataclass(frozen=True, slots=True)
class Swap:
    """A traced run again, with the later of two steps taken before the earlier."""

    plan: Plan
    visits: tuple[Visit, ...]
    steps: Pair

    def answer(self, executor: Executor) -> Swapped:
        first, second = sorted(self.steps)
        taken = len(self.plan.schedule)
        if first < 0 or first >= taken or second >= len(self.visits):
            raise CaseError(f"this run has no steps {first} and {second} to swap.")
        if self.visits[first][0] == self.visits[second][0]:
            raise CaseError("these two steps are in one thread, so their order is fixed.")
        visits = self.visits[:taken]
        if second >= taken:  # a pending step comes after all the others
            visits, second = (*visits, self.visits[second]), taken
        schedule = overtaking([thread for thread, _ in visits], (first, second))
        plan = replace(self.plan, schedule=schedule)
        other = executor.run(replace(plan, traced=True, variables=True))
        # Only a run that ended with pending steps can be a deadlock, whose locks have names.
        beside = _traced_run(executor, self.plan).trace if len(self.visits) > taken else None
        told = _told(plan, other, "", beside)
        return Swapped(told, is_swapped(visits, other.visits, (first, second)))


@dataclass(frozen=True, slots=True)
class Weigh:
    """What the failing run did, and how often passing and failing neighbours did the same."""

    plan: Plan
    signature: str
    trace: Trace

    def answer(self, executor: Executor) -> Evidence:
        run = executor.run(self.plan)
        if not (fault := run.fault(self.signature)):
            limit = "the run failed only on real threads, so its neighbours were not tried"
            return Evidence(self.trace, Share(1, 0), limits=(limit,))
        return _weigh(Neighbourhood(executor.run, self.plan, run), fault, self.trace)


Inquiry: TypeAlias = Compare | Swap | Weigh
Answer: TypeAlias = Comparison | Swapped | Evidence


def _traced_run(
    executor: Executor, plan: Plan, signature: str = "", beside: Trace | None = None
) -> TracedRun:
    return _told(plan, executor.run(replace(plan, traced=True, variables=True)), signature, beside)


def _told(plan: Plan, run: Run, signature: str, beside: Trace | None) -> TracedRun:
    return TracedRun(
        _exact(plan, run),
        with_lock_names(run.trace or Trace(), beside),
        run.fault(signature) or next(iter(run.faults), None),
        run.preemptions,
        tuple((race.first, race.second) for race in HappensBefore(run).races),
        tuple(run.limits),
        run.ending is Ending.COMPLETE,
        tuple(all_visits(run)),
    )


def _branches(run: Run) -> tuple[Branch, ...]:
    """A traced run has plain values, and so none. A decision does not say which thread took it."""
    decisions = [
        decision
        for decision in run.decisions
        if decision.kind is DecisionKind.BRANCH and len(run.threads) == 1
    ]
    found = []
    for decision in decisions[-MAX_BRANCHES:]:
        if (frame := decision.frame) and (term := decision.condition):
            source = linecache.getline(frame.path, frame.line).strip()
            language = "pet" if frame.path.endswith(".pet") else "python"
            condition = str(written(term, language)) if can_write(term) else ""
            found.append(Branch(decision.steps, replace(frame, source=source), condition))
    return known.mask(run.assigned).data(tuple(branch for branch, _ in groupby(found)))


def _exact(plan: Plan, run: Run) -> Plan:
    """A plan that repeats the run, whatever steered it."""
    inputs = {**plan.inputs, **run.inputs}
    schedule, choices = tuple(run.schedule), tuple(run.choices)
    return Plan(schedule=schedule, choices=choices, inputs=inputs, racy=plan.racy, seed=plan.seed)


def _distance(run: Run, neighbour: Neighbour) -> tuple[int, ...]:
    """The same inputs come first, then the same steps, and then the latest divergence."""
    ours, theirs = run.visits, neighbour.run.visits
    shared = sum(takewhile(bool, map(eq, ours, theirs)))
    unmatched = (Counter(ours) - Counter(theirs)).total()
    return neighbour.run.inputs != run.inputs, unmatched, -shared, -(neighbour.decision or 0)


def _traits(run: Run) -> set[Hashable]:
    """All that a run is compared by: its races, its decisions and its probes."""
    steps = run.steps + run.pending
    return {
        *(
            ("race", steps[race.first].site, steps[race.second].site)
            for race in HappensBefore(run).races
        ),
        *(("decision", decision.place, decision.taken) for decision in run.decisions),
        *run.reached,
    }


def _weigh(neighbourhood: Neighbourhood, fault: Fault, trace: Trace) -> Evidence:
    run = neighbourhood.run
    failing, passing = Counter(_traits(run)), Counter[Hashable]()
    failures, passes = 1, 0
    reversed_races: dict[Pair, bool] = {}
    turned: dict[int, bool] = {}
    for neighbour in neighbourhood:
        fails = neighbour.run.fault(fault.signature) is not None
        if neighbour.race:
            was_cured = reversed_races.get(neighbour.race, False)
            reversed_races[neighbour.race] = was_cured or cures(neighbour.run, fault)
        if neighbour.decision is not None:
            turned[neighbour.decision] = cures(neighbour.run, fault)
        if fails or neighbour.passes:
            (failing if fails else passing).update(_traits(neighbour.run))
            failures, passes = failures + fails, passes + neighbour.passes

    def share(trait: Hashable) -> Share:
        return Share(failing[trait], passing[trait])

    steps = run.steps + run.pending
    orderings = [
        Ordering(pair, cured, share(("race", steps[pair[0]].site, steps[pair[1]].site)))
        for pair, cured in reversed_races.items()
    ]
    turns = [
        Turn(
            frame,
            decision.kind,
            turned.get(index, False),
            share(("decision", decision.place, decision.taken)),
        )
        for index, decision in enumerate(run.decisions)
        if index in turned and (frame := decision.frame)
    ]
    reached = {probe: share(probe) for probe in run.reached}
    limits = ("the failure has more neighbours than were tried",) * neighbourhood.is_cut_short
    return Evidence(trace, Share(failures, passes), tuple(orderings), tuple(turns), reached, limits)
