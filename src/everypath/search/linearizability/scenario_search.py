"""The search of one scenario. It can be paused, and leaves a fault for its caller to confirm."""

from collections.abc import Callable
from dataclasses import replace
from math import inf
from typing import NamedTuple

from everypath.model.executors import Executor
from everypath.model.limits import Limit
from everypath.model.options import Options
from everypath.model.plans import Plan
from everypath.model.races import SitePair
from everypath.model.runs import Fault, Run
from everypath.model.scenarios import Scenario
from everypath.search.engine import Search

# Most trees are smaller than this, and samples would double their cost.
SAMPLE_FROM = 40


class Found(NamedTuple):
    plan: Plan
    run: Run
    fault: Fault


class OnScenario:
    """An executor whose every run is of that scenario."""

    def __init__(
        self,
        executor: Executor,
        scenario: Scenario,
        observe: Callable[[Plan, Run], None] | None = None,
    ) -> None:
        self._executor, self._scenario, self._observe = executor, scenario, observe
        self.isolate, self.close = executor.isolate, executor.close

    def run(self, plan: Plan) -> Run:
        run = self._executor.run(replace(plan, scenario=self._scenario))
        run.guidable = False  # a state does not hold the order of the calls so far
        if self._observe:
            self._observe(plan, run)
        return run


class ScenarioSearch(Search):
    """Its budget is the caller's business."""

    def __init__(self, executor: Executor, options: Options, root: Plan, *, audits: bool) -> None:
        free = replace(options, time=inf, max_runs=None, keep_going=False, accept=())
        super().__init__(executor, free, root=root)
        self._audits = audits
        self.found: Found | None = None

    @property
    def root(self) -> Plan:
        return self._root

    @property
    def races(self) -> set[SitePair]:
        return self._tally.counts.races

    @property
    def is_over(self) -> bool:
        return bool(self.found) or self._tally.spent or self._over()

    def take_turn(self) -> None:
        self._take_turn()

    def give_up(self) -> None:
        """A fault that was put off until it could be met again is found after all."""
        self._report_put_off(due=inf)

    def limits(self) -> tuple[Limit, ...]:
        """Once it is over, with nothing found."""
        return self.finish("", lambda _: None).limits

    def _should_sample(self) -> bool:
        return (self._samples_only or self._turns >= SAMPLE_FROM) and super()._should_sample()

    def _audit(self, plan: Plan, run: Run, *, fresh: bool) -> None:
        if self._audits:
            super()._audit(plan, run, fresh=fresh)

    def _report(self, plan: Plan, run: Run, fault: Fault) -> None:
        self.found = self.found or Found(plan, run, fault)
