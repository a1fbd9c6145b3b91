"""Turns a run's fault into a failure: shrunk, and then seen again in a fresh process."""

from collections.abc import Callable
from dataclasses import replace
from time import monotonic

from everypath.model.plans import Plan
from everypath.model.results import Failure
from everypath.model.runs import DecisionKind, Fault, Run
from everypath.model.traces import Frame, Trace
from everypath.search.failures.late_steps import with_race
from everypath.search.failures.lock_names import with_lock_names
from everypath.search.failures.shrinking import Shrinker
from everypath.solver import Solver

# Shrinking gets as long as the search's budget, within these bounds, and so does finding the race.
# Only a very long or slow run needs that.
MIN_SECONDS = 3.0
MAX_SECONDS = 10.0


def confirm(
    execute: Callable[[Plan], Run],
    solver: Solver,
    plan: Plan,
    run: Run,
    fault: Fault,
    budget: float = MAX_SECONDS,
    cancelled: Callable[[], bool] = lambda: False,
) -> Failure | None:
    """None if the fault does not recur with plain values, which means that it was not real."""

    def start_timer() -> Callable[[], bool]:
        deadline = monotonic() + min(max(budget, MIN_SECONDS), MAX_SECONDS)
        return lambda: monotonic() > deadline or cancelled()

    shrinker = Shrinker(execute, plan, run, fault, start_timer())
    as_found = shrinker.plan
    shrinker.shrink(solver)
    failure = _seen_again(execute, shrinker.plan, fault)
    if failure is None:
        return _seen_again(execute, as_found, fault)
    shrunk = shrinker.run.fault(fault.signature) or fault
    plan, run, race = with_race(execute, shrinker.plan, shrinker.run, shrunk, start_timer())
    if plan is not shrinker.plan:
        longer = _seen_again(execute, plan, fault)
        failure, race = (longer, race) if longer else (failure, None)
    return replace(failure, race=race, last_branch=_last_branch(run, failure.trace))


def _last_branch(run: Run, trace: Trace) -> Frame | None:
    test = trace.test_frame
    frames = (
        decision.frame
        for decision in reversed(run.decisions)
        if decision.kind is DecisionKind.BRANCH
    )
    return next((f for f in frames if f and not (test and f.function == test.function)), None)


def _seen_again(execute: Callable[[Plan], Run], plan: Plan, fault: Fault) -> Failure | None:
    run = execute(replace(plan, traced=True))
    seen = run.fault(fault.signature)
    return failure_of(plan, run, seen) if seen else None


def failure_of(plan: Plan, run: Run, fault: Fault) -> Failure | None:
    """None if the run has no trace."""
    plan = replace(plan, inputs={**plan.inputs, **run.inputs_to_save})
    facts = fault.kind, fault.message, fault.signature, run.preemptions
    return Failure(*facts, plan, with_lock_names(run.trace)) if run.trace else None
