"""Groups the failures of scenarios by their cause: the function that would have to be atomic."""

from collections.abc import Callable, Hashable, Iterator
from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple

from everypath.model.call_texts import operation_of
from everypath.model.executors import Executor
from everypath.model.options import Options
from everypath.model.results import Failure
from everypath.model.runs import FailureKind, Fault, Run, Step
from everypath.model.scenarios import SCENARIO_FILE, Scenario
from everypath.model.traces import Action, Frame, Trace
from everypath.search.failures.blame import decisive_race
from everypath.search.failures.confirm import failure_of
from everypath.search.failures.shrinking import Shrinker
from everypath.search.gil_labels import with_gil_label
from everypath.search.linearizability.scenario_search import Found, OnScenario
from everypath.solver import Solver
from everypath.system.file_names import file_name

# The functions with which a scenario reads a call's result.
_READERS = ("items_of", "entries_of")


class _Shrunk(NamedTuple):
    failure: Failure
    run: Run
    fault: Fault


class Causes:
    def __init__(self, executor: Executor, cancelled: Callable[[], bool]) -> None:
        self._executor, self._cancelled = executor, cancelled
        self._solver = Solver()
        self._by_window: dict[Hashable, str] = {}
        # In words. Each has a failure for each place at which it was met.
        self.found: dict[str, list[_Shrunk]] = {}

    def add(self, scenario: Scenario, found: Found) -> int | None:
        """The index of its cause. None if it does not fail again in a fresh process."""
        execute = OnScenario(self._executor, scenario).run
        key = _key(scenario, found.run, found.fault)
        if key not in self._by_window:
            shrinker = Shrinker(execute, *found, self._cancelled)
            shrinker.shrink(self._solver)
            traced = execute(replace(shrinker.plan, traced=True))
            fault = traced.fault(found.fault.signature)
            if not (fault and (failure := failure_of(shrinker.plan, traced, fault))):
                return None
            text = self._by_window[key] = _in_words(failure, scenario, traced)
            self.found.setdefault(text, []).append(_Shrunk(failure, shrinker.run, fault))
        return list(self.found).index(self._by_window[key])

    def failures(self, options: Options, must_stop: Callable[[], bool]) -> Iterator[Failure]:
        """One for each cause: its smallest that can happen with the GIL, or else its smallest."""
        for members in self.found.values():
            labelled = []
            for failure, run, fault in sorted(members, key=_size):
                executor = OnScenario(self._executor, failure.scenario or Scenario())
                labelled.append((with_gil_label(failure, executor, options, must_stop), run, fault))
                if labelled[-1][0].gil:
                    del labelled[:-1]
                    break
            failure, run, fault = labelled[0]
            if any(each.gil is None for each, _, _ in labelled):
                failure = replace(failure, gil=None)
            execute = OnScenario(self._executor, failure.scenario or Scenario()).run
            race = decisive_race(execute, failure.plan, run, fault, self._cancelled)
            yield replace(failure, race=race)


def _size(shrunk: _Shrunk) -> int:
    return len((shrunk.failure.scenario or Scenario()).calls)


def _key(scenario: Scenario, run: Run, fault: Fault) -> Hashable:
    """Equal for runs that are broken into at the same places, and so have the same cause."""
    if fault.kind is not FailureKind.NONLINEARIZABLE:
        return fault.signature
    return fault.signature, *[
        (operation_of(scenario.calls[position]), *[run.steps[at].site for at in window])
        for window, position in _windows(run)
    ]


def _windows(run: Run) -> list[tuple[tuple[int, int], int]]:
    """Each time that another thread breaks into a call: the steps on either side, and the call."""
    windows = []
    for position, outcome in run.history.outcomes.items() if run.history else ():
        first, end = outcome.began[1], outcome.ended[1] if outcome.ended else len(run.steps)
        if first >= 0:
            thread = run.steps[first].thread
            steps = enumerate(run.steps[first : end + 1], first)
            own = [at for at, step in steps if step.thread == thread and not _is_mark(step)]
            windows += [(pair, position) for pair in pairwise(own) if _is_broken_into(run, *pair)]
    return sorted(windows)


def _is_mark(step: Step) -> bool:
    return step.site.startswith("check:") and all(type(part) is int for _, part, _ in step.accesses)


def _is_broken_into(run: Run, before: int, after: int) -> bool:
    between = run.steps[before + 1 : after]
    return any(step.thread and step.accesses and not _is_mark(step) for step in between)


def _in_words(failure: Failure, scenario: Scenario, run: Run) -> str:
    trace = failure.trace
    if failure.kind is FailureKind.DEADLOCK:
        names = sorted(
            {f.function for wait in trace.waits if wait.thread for f in _own(wait.stack)[:1]}
        )
        return f"{' and '.join(names) or 'a call'} can wait for ever"
    if failure.kind is FailureKind.RACE:
        return failure.message
    if not (windows := _windows(run)) and run.pending:
        return "a call that waits has an effect before it returns"
    if not windows:
        return "results depend on the thread or the time of a call"
    window, position = windows[0]
    resumed = next((event.stack for event in trace.events if event.step == window[1]), ())
    if any(frame.path == SCENARIO_FILE and frame.function in _READERS for frame in resumed):
        return "an iterator or a view is read while the object changes"
    operation = operation_of(scenario.calls[position])
    shared = _spanning(_contested(trace, run.steps[window[0]].thread, operation))
    if shared and "." not in shared.function:
        return f"{shared.function} in {file_name(shared.path)} is not atomic"
    return f"{shared.function if shared else operation} is not atomic"


def _contested(trace: Trace, thread: int, operation: str) -> list[list[Frame]]:
    """The stacks at which that thread's call uses what another thread's writes, or the reverse."""
    data = [each for each in trace.events if each.action in (Action.READ, Action.WRITE)]
    others = {(each.location, each.action) for each in data if each.thread not in (0, thread)}
    caller = SCENARIO_FILE, operation.removesuffix(" =")
    return [
        _own(event.stack)
        for event in data
        if event.thread == thread and caller in [(each.path, each.function) for each in event.stack]
        if (event.location, Action.WRITE) in others
        or (event.action is Action.WRITE and (event.location, Action.READ) in others)
    ]


def _spanning(stacks: list[list[Frame]]) -> Frame | None:
    """The innermost function of which one call holds them all. A lambda's name says nothing."""
    shared = None
    for frames in zip(*stacks, strict=False):
        if len({(each.path, each.function) for each in frames}) > 1:
            break
        shared = shared if frames[0].function.endswith(">") else frames[0]
        if len({each.line for each in frames}) > 1:
            break
    return shared


def _own(stack: tuple[Frame, ...]) -> list[Frame]:
    """Without the frames that make the call, and those of threading that it calls in turn."""
    start = next((at + 1 for at, frame in enumerate(stack) if frame.path == SCENARIO_FILE), 0)
    frames = list(stack[start:])
    return [each for each in frames if not each.plumbing] or frames[:1]
