"""The host's side of the debugger: makes one run, and lists the states that it went through."""

from hashlib import blake2b

from everypath.model.debug.requests import DebugTrace
from everypath.model.executors import Executor
from everypath.model.plans import Plan
from everypath.model.runs import DecisionKind, Ending, FailureKind, Run
from everypath.search.dpor.data_races import unordered_sites
from everypath.search.dpor.happens_before import HappensBefore


def debug_run(executor: Executor, plan: Plan) -> DebugTrace:
    run = executor.run(plan)
    debug_trace = run.debug_trace or DebugTrace()
    order = HappensBefore(run, len(run.steps) + len(run.pending))
    debug_trace.racy = (unordered_sites(run, order) | run.racy) - plan.racy
    debug_trace.inputs = dict(run.inputs)
    # The debugger stops a run by using up its budget of steps. That last limit is not a real one.
    limits = (
        run.limits[:-1]
        if debug_trace.was_stopped and run.ending is Ending.TRUNCATED
        else run.limits
    )
    debug_trace.limits = [limit.message for limit in limits]
    if not run.guided:
        debug_trace.states.clear()
    if debug_trace.states and not debug_trace.was_stopped:
        debug_trace.states[-1].ending = _ending(run)
        debug_trace.states[-1].failure = run.faults[0].message if run.faults else ""
    _identify(debug_trace, run, order)
    return debug_trace


def _ending(run: Run) -> str:
    if run.faults:
        return "deadlock" if run.faults[0].kind is FailureKind.DEADLOCK else "failed"
    return {Ending.COMPLETE: "terminated", Ending.DISCARDED: "discarded"}.get(run.ending, "stopped")


def _identify(debug_trace: DebugTrace, run: Run, order: HappensBefore) -> None:
    """Runs with the same happens-before are in the same state, so that is what a key digests."""
    choices: dict[int, list[int]] = {}
    for decision in run.decisions:
        if decision.kind is DecisionKind.CHOICE:
            choices.setdefault(decision.steps - 1, []).append(decision.taken)
    digests: list[bytes] = []
    latest: dict[str, bytes] = {}
    for state in debug_trace.states:
        for index in range(len(digests), state.steps):
            step = run.steps[index]
            name, clock = run.threads[step.thread], order.clocks[index]
            causes = sorted(digests[c] for t, c in enumerate(clock) if c >= 0 and t != step.thread)
            is_early = step.early >> step.thread & 1
            latest[name] = _digest(
                name, step.site, latest.get(name), causes, choices.get(index), is_early
            )
            digests.append(latest[name])
        lines = sorted((thread.name, thread.lines) for thread in state.threads)
        state.key = _digest(sorted(latest.values()), lines)


def _digest(*parts: object) -> bytes:
    return blake2b(ascii(parts).encode(), digest_size=16).digest()
