"""What calls give when one thread makes them, one after another."""

from dataclasses import replace
from itertools import count
from time import monotonic
from typing import NamedTuple

from everypath.model.executors import Executor
from everypath.model.limits import Limit, LimitKind
from everypath.model.options import Options, Strategy
from everypath.model.plans import Plan
from everypath.model.runs import Ending, FailureKind, Fault, Run
from everypath.model.scenarios import VARIED, Scenario, Value
from everypath.search import accepting
from everypath.search.linearizability.scenario_search import OnScenario, ScenarioSearch
from everypath.search.linearizability.values import (
    Mask,
    differences,
    equalities,
    masked,
    raised_by,
    renumbered,
)

# For one order of calls that draw random numbers, or that start threads.
MOST_RUNS = 200
# Up to this many calls, an order is worked out from the one without its last call.
_SHORT = 7
# An address may be the same in two runs by chance, and so may the order of random values.
_VARIATIONS, _RANDOM_VARIATIONS = 2, 10


class Observation(NamedTuple):
    values: tuple[Value, ...]  # of the calls that returned
    returned: int
    state: bytes | None
    fault: Fault | None  # what kept the next call from returning

    @property
    def waits(self) -> bool:
        return self.fault is not None and self.fault.kind is FailureKind.DEADLOCK


class Serial(NamedTuple):
    observations: list[Observation]
    limits: list[Limit]
    is_whole: bool  # they are all that there can be


class Variation(NamedTuple):
    mask: Mask
    equalities: list[int] | None  # among the ids that vary, if those are the same in every run

    def allows(self, expected: Value, values: Value) -> bool:
        if self.mask is None or masked(expected, self.mask) != masked(values, self.mask):
            return False
        return self.equalities in (None, equalities(values, self.mask))


class Oracle:
    def __init__(self, executor: Executor, options: Options) -> None:
        self._executor = executor
        self._options = replace(options, strategy=Strategy.DPOR, max_preemptions=None)
        self._root = Plan(seed=options.seed)
        self._known: dict[tuple[str, ...], Serial] = {}
        # By a state and a call: what that gives, as if no call had come before.
        self._steps: dict[object, Observation] = {}
        self._variations: dict[tuple[tuple[str, ...], bool], Variation] = {}
        self.deadline = float("inf")
        self.setup_seconds = 0.0
        self.is_fresh = False  # the run to be judged was in a process of its own, with another id

    def serial(self, calls: tuple[str, ...]) -> Serial:
        if calls in self._known:
            return self._known[calls]
        before = _only_observation(self.serial(calls[:-1])) if 0 < len(calls) <= _SHORT else None
        key = before and (before.state, calls[-1])
        if before and (step := self._steps.get(key)):
            values = (*before.values, *step.values)
            serial = Serial([step._replace(values=values, returned=len(values))], [], True)
        else:
            serial = self._observe(calls)
            if before and (after := _only_observation(serial, may_wait=True)):
                self._steps[key] = after._replace(values=after.values[before.returned :])
        if all(limit.kind is not LimitKind.TIME for limit in serial.limits):
            self._known[calls] = serial
        return serial

    def variation(self, calls: tuple[str, ...]) -> Variation:
        """What differs at another time, in another thread, and with other random numbers."""
        key = calls, self.is_fresh
        if key not in self._variations:
            usual = next(iter(self.serial(calls).observations), None)
            runs = [self._varied(calls, 1)]
            count = (
                _RANDOM_VARIATIONS if runs[0].history and runs[0].history.is_random else _VARIATIONS
            )
            runs += [self._varied(calls, number) for number in range(2, count + 1)]
            if usual is None or any(run.ending is not Ending.COMPLETE for run in runs):
                return Variation(None, None)
            alike = [each for each in map(_observation, runs) if each.returned == usual.returned]
            rows = [usual.values, *[each.values for each in alike]]
            mask = differences(rows)
            first, *others = [equalities(row, mask) for row in rows]
            # A thread's name is the same in all calls of a serial run, but need not be.
            is_steady = not any(run.history and run.history.asks_for_thread for run in runs)
            is_steady &= all(each == first for each in others)
            self._variations[key] = Variation(mask, first if is_steady else None)
        return self._variations[key]

    def _varied(self, calls: tuple[str, ...], number: int) -> Run:
        root = self._root
        plan = Plan(scenario=Scenario(calls), racy=root.racy | {VARIED}, seed=root.seed + number)
        plan = replace(plan, fresh=self.is_fresh and number == 1)
        while (run := self._run(plan)).ending is Ending.RESTART and run.racy - plan.racy:
            plan = replace(plan, racy=plan.racy | run.racy)
        return run

    def _observe(self, calls: tuple[str, ...]) -> Serial:
        run = self._run(replace(self._root, scenario=Scenario(calls)))
        is_whole = run.ending is Ending.COMPLETE
        if run.ending is Ending.TRUNCATED or (
            is_whole and len(run.threads) == 1 and not (run.decisions or run.racy)
        ):
            return Serial([_observation(run)] * is_whole, accepting.limits_of(run), is_whole)
        seen: dict[Observation, None] = {}

        def note(_plan: Plan, each: Run) -> None:
            if each.ending is Ending.COMPLETE:
                seen[_observation(each)] = None
                each.faults = []

        on_calls = OnScenario(_Timed(self), Scenario(calls), note)
        root = replace(self._root, preloaded_modules=run.preloaded_modules)
        search = ScenarioSearch(on_calls, self._options, root, audits=False)
        for turns in count():
            if search.is_over:
                break
            if monotonic() > self.deadline:
                return Serial(list(seen), [Limit(LimitKind.TIME, "time ran out")], False)
            if turns == MOST_RUNS:
                message = f"even one thread's calls of {calls[-1]} have over {MOST_RUNS} paths"
                return Serial(list(seen), [Limit(LimitKind.RUNS, message)], False)
            search.take_turn()
        self._root = search.root
        limits = list(search.limits())
        return Serial(list(seen), limits, not limits)

    def _run(self, plan: Plan) -> Run:
        run = self._executor.run(replace(plan, seconds=max(self.deadline - monotonic(), 0.05)))
        self.setup_seconds += run.setup_seconds
        self.deadline += run.setup_seconds
        return run


class _Timed:
    def __init__(self, oracle: Oracle) -> None:
        self.run = oracle._run
        self.isolate, self.close = oracle._executor.isolate, oracle._executor.close


def _only_observation(serial: Serial, *, may_wait: bool = False) -> Observation | None:
    """If that has a known state, and results that no later call could change."""
    if not serial.is_whole or serial.limits or len(serial.observations) != 1:
        return None
    [only] = serial.observations
    is_final = all(isinstance(value, str) or raised_by(value) for value in only.values)
    goes_on = only.waits if only.fault and may_wait else only.state and not only.fault
    return only if is_final and goes_on else None


def _observation(run: Run) -> Observation:
    outcomes = run.history.outcomes if run.history else {}
    values = [outcome.value for _, outcome in sorted(outcomes.items()) if outcome.ended]
    fault = run.faults[0] if run.faults else None
    state = run.history.state if run.history else None
    return Observation(renumbered(values), len(values), state, fault and replace(fault, steps=0))
