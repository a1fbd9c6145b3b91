"""One budget for all the searches of a check, and what they learn for each other."""

from collections.abc import Callable
from dataclasses import replace
from math import inf
from time import monotonic

from everypath.model.accesses import Site
from everypath.model.executors import Executor
from everypath.model.limits import LimitKind
from everypath.model.options import DEFAULT_SECONDS, Options
from everypath.model.plans import Plan
from everypath.model.results import Progress
from everypath.model.runs import FailureKind, Run
from everypath.model.scenarios import REAL_TIME, Scenario
from everypath.search.engine import PROGRESS_SECONDS
from everypath.search.tally import Tally

_SHORTEST_RUN = 0.01


class Stopped(Exception):
    """A budget has run out, or the user has asked."""


class Budget:
    """An executor that counts its runs, and raises `Stopped` in place of one too many."""

    def __init__(
        self,
        executor: Executor,
        options: Options,
        progress: Callable[[Progress], None],
        cancelled: Callable[[], bool],
    ) -> None:
        self._executor, self._progress, self._cancelled = executor, progress, cancelled
        self.isolate, self.close = executor.isolate, executor.close
        self.tally = Tally(options)
        self.root = Plan(seed=options.seed)  # with the racy sites that any search has found
        self._seconds = options.seconds
        self._enough: tuple[float, float] | None = None  # seconds and runs
        self.failures = 0
        self._next_report = 0.0

    def check(self) -> None:
        tally = self.tally
        if (now := monotonic()) >= self._next_report:
            self._next_report = now + PROGRESS_SECONDS
            self._progress(replace(tally.progress(0, None), failures=self.failures))
        if self._cancelled():
            tally.note_interruption()
        elif self._enough:
            seconds, runs = self._enough
            if not (tally.spent or tally.seconds > seconds or tally.counts.runs > runs):
                return
        elif tally.spent:
            tally.note_spent()
        else:
            return
        raise Stopped

    def make_do_with(self, share: float, more_runs: float) -> None:
        """The verdict is known, so to stop from now on is no limit. It stops sooner, too."""
        seconds = share * (self._seconds if self._seconds < inf else DEFAULT_SECONDS)
        self._enough = seconds, self.tally.counts.runs + more_runs

    def run(self, plan: Plan) -> Run:
        return self._counted(self._execute(plan, inf))

    def learn(self, racy: frozenset[Site] | set[Site], preloaded: tuple[str, ...]) -> None:
        racy = self.root.racy.union(racy) - {REAL_TIME}
        self.root = replace(self.root, racy=racy, preloaded_modules=preloaded)

    def attempt(self, calls: tuple[str, ...], racy: frozenset[Site], seconds: float = inf) -> Run:
        """One thread's calls, made again until they need no more modes. It tells those."""
        plan = Plan(scenario=Scenario(calls), racy=racy, seed=self.root.seed)
        while not (run := self._execute(plan, seconds)).racy <= plan.racy:
            plan = replace(plan, racy=plan.racy | run.racy)
        run.racy = set(plan.racy - racy)
        self.learn(run.racy, run.preloaded_modules)
        return run

    def serial(self, calls: tuple[str, ...], racy: frozenset[Site]) -> Run:
        """The same as a part of the proof, so that its limits count."""
        run = self.attempt(calls, racy)
        run.faults = [each for each in run.faults if each.kind is not FailureKind.DEADLOCK]
        return self._counted(run)

    def _execute(self, plan: Plan, seconds: float) -> Run:
        self.check()
        seconds = min(seconds, max(self.tally.seconds_left, _SHORTEST_RUN))
        run = self._executor.run(replace(plan, seconds=seconds))
        self.tally.setup_seconds += run.setup_seconds
        return run

    def _counted(self, run: Run) -> Run:
        if self._enough and any(limit.kind is LimitKind.TIME for limit in run.limits):
            raise Stopped
        self.tally.note(run)
        self.tally.counts.blocked = 0  # that ends one scenario's search, and not the others
        self.tally.count(run, in_tree=False, repeated=False)
        return run
