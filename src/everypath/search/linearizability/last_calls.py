"""Finds the calls to make last, which show that a run has damaged the object."""

from bisect import bisect_left
from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import replace
from itertools import count
from typing import NamedTuple

from everypath.model.plans import Plan
from everypath.model.runs import Run
from everypath.model.scenarios import Scenario


class Unsettled(NamedTuple):
    """A run whose results were right, but which may have left the object in no serial state."""

    scenario: Scenario
    number: int  # among those of its scenario
    plan: Plan  # repeats it
    paths: int  # its decisions and threads
    has_own_threads: bool


class UnsettledRuns:
    """Collects those of one scenario."""

    def __init__(self, scenario: Scenario, found: list[Unsettled]) -> None:
        self._scenario, self._found = scenario, found
        self._seen: set[Hashable] = set()
        self._numbers = count()

    def note(self, plan: Plan, run: Run) -> None:
        history = run.history
        if (
            not history
            or history.is_settled
            or (history.likeness and history.likeness in self._seen)
        ):
            return
        self._seen.add(history.likeness)
        again = Plan(schedule=run.schedule, choices=run.choices, racy=plan.racy, seed=plan.seed)
        self._found.append(
            Unsettled(
                self._scenario, next(self._numbers), again, _paths(run), history.has_own_threads
            )
        )


class LastCalls:
    def __init__(self, execute: Callable[[Plan], Run]) -> None:
        self._execute = execute

    def at_a_glance(self, unsettled: Unsettled, ending: Sequence[str]) -> Scenario | None:
        """Makes many calls in one run, and keeps the few that it needs to fail. It is no proof."""

        def fails(last: Sequence[str]) -> bool:
            run = self._run(unsettled, last)
            return bool(run.faults or run.racy - unsettled.plan.racy)

        if not fails(ending):
            return None
        length = 1 + bisect_left(range(1, len(ending)), True, key=lambda at: fails(ending[:at]))
        last = list(ending[:length])
        if fails(last[-1:]):
            last = last[-1:]
        for at in reversed(range(len(last) - 1)):
            if fails(shorter := last[:at] + last[at + 1 :]):
                last = shorter
        return replace(unsettled.scenario, last=tuple(last))

    def one_by_one(self, unsettled: Unsettled, calls: Sequence[str]) -> Iterator[Scenario]:
        """The scenario with each last call that fails, or that has paths of its own to search."""
        for call in calls:
            run = None if unsettled.has_own_threads else self._run(unsettled, [call])
            if (
                not run
                or run.faults
                or run.racy - unsettled.plan.racy
                or _paths(run) > unsettled.paths
            ):
                yield replace(unsettled.scenario, last=(call,))

    def _run(self, unsettled: Unsettled, last: Sequence[str]) -> Run:
        scenario = replace(unsettled.scenario, last=tuple(last))
        return self._execute(replace(unsettled.plan, scenario=scenario))


def _paths(run: Run) -> int:
    return len(run.decisions) + len(run.threads)
