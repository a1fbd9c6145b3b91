"""Finds a saved failure again, in code that may have changed since.

It tries the saved schedule, then the run that follows the anchors, then that run with each race
reversed, and then an ordinary search from the saved inputs. It stops at the same failure.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from time import monotonic
from typing import NamedTuple

from everypath.model.executors import Executor
from everypath.model.limits import Limit, LimitKind
from everypath.model.options import Options
from everypath.model.plans import Plan
from everypath.model.results import Failure, Result, Verdict
from everypath.model.runs import Run
from everypath.model.traces import Trace
from everypath.search.dpor.data_races import unordered_sites
from everypath.search.dpor.happens_before import HappensBefore
from everypath.search.failures.anchors import SavedFailure, anchored_steps, step_of
from everypath.search.failures.blame import decisive_race, reversals
from everypath.search.failures.confirm import failure_of
from everypath.search.failures.shrinking import repeating
from everypath.search.gil_labels import with_gil_label

# For following the anchors, for the reversed races, and for the search: each gets this long.
MAX_SECONDS = 5.0


class Replayed(NamedTuple):
    result: Result  # with at most one failure; its message says what was tried or found
    plan: Plan  # repeats that failure, or else the run that is closest to the saved one


@dataclass(frozen=True, slots=True)
class Replay:
    saved: SavedFailure
    target: str
    options: Options | None  # those of the search; with None, only the saved schedule is run

    def answer(self, executor: Executor, cancelled: Callable[[], bool] = lambda: False) -> Replayed:
        return _Replayer(self, executor, cancelled).finish()


class _Replayer:
    def __init__(self, request: Replay, executor: Executor, cancelled: Callable[[], bool]) -> None:
        self._request, self._saved = request, request.saved
        self._executor, self._cancelled = executor, cancelled
        self._began = monotonic()
        self._restart_timer()
        self._plan = request.saved.plan  # of the closest run so far
        self._runs = 0
        self._missed = 0  # anchors that the closest run never came to
        self._trusted: set[str] = set()
        self._searched: Result | None = None

    def finish(self) -> Replayed:
        found = None
        for failure in self._failures():
            if self._saved.is_same(failure):
                found = failure
                break
            found = found or failure
        result = replace(
            self._searched or Result(self._request.target, Verdict.INCOMPLETE),
            runs=self._runs,
            seconds=max(0.0, monotonic() - self._began),
            trusted=tuple(sorted(self._trusted)),
        )
        if found is None:
            return Replayed(self._without_failure(result), self._plan)
        if options := self._request.options:
            found = with_gil_label(found, self._executor, options, self._cancelled)
        is_same = self._saved.is_same(found)
        how = "replayed" if self._runs == 1 else f"replayed in {self._runs:,} runs"
        message = f"{how}, and fails in {'the same' if is_same else 'another'} way"
        result = replace(result, verdict=Verdict.FAIL, failures=(found,), limits=())
        return Replayed(replace(result, message=message, same_failure=is_same), found.plan)

    def _without_failure(self, result: Result) -> Result:
        runs = f"{self._runs:,} run{'s' * (self._runs != 1)}"
        if result.verdict is Verdict.PASS:
            message = f"the case no longer fails, and every path was tried ({runs})"
        else:
            message = f"no failure in {runs} near the saved one, but not every path was tried"
        if self._missed:
            count = len(self._saved.anchors)
            message += f". {self._missed} of its {count} orderings could not be followed"
        if result.verdict is Verdict.ERROR:  # its assumptions rule out every input
            limit = Limit(LimitKind.INPUT, result.message)
            result = replace(result, verdict=Verdict.INCOMPLETE, limits=(limit,))
        return replace(result, message=f"{message}.")

    def _failures(self) -> Iterator[Failure]:
        """The nearest come first."""
        options = self._request.options
        run = self._execute(replace(self._plan, traced=True))
        yield from self._failures_in(self._plan, run, is_saved_plan=True)
        if options is None:
            return
        self._plan = replace(self._plan, prefix=(), asleep=0, policy=None)
        self._restart_timer()
        self._learn(run)
        while not self._must_stop():
            run = self._follow_anchors(run)
            yield from self._failures_in(self._plan, run)
            if not self._learn(run):
                break
        self._restart_timer()
        seen = {fault.signature for fault in run.faults}
        for plan, other, _ in reversals(self._run_in_time, self._plan, run):
            if new := {fault.signature for fault in other.faults} - seen:
                seen |= new
                yield from self._failures_in(plan, self._run_in_time(replace(plan, traced=True)))
            if self._must_stop():
                break
        yield from self._search(options)

    def _follow_anchors(self, run: Run) -> Run:
        """Lets each thread in turn run on to its anchor, and cuts the schedule off there."""
        plan = replace(self._plan, traced=True)
        schedule: list[str] = []
        steps = anchored_steps(run.schedule, run.trace or Trace())
        self._missed = 0
        for anchor in self._saved.anchors:
            end = step_of(anchor, steps) + 1
            turn = [anchor.thread] * (end - len(schedule))
            if not ((turn and run.schedule[:end] == schedule + turn) or self._must_stop()):
                turn = [anchor.thread] * (len(run.steps) + 1)
                run = self._run_in_time(replace(plan, schedule=schedule + turn))
                steps = anchored_steps(run.schedule, run.trace or Trace())
                end = step_of(anchor, steps) + 1
            if end > len(schedule):
                schedule = run.schedule[:end]
            else:
                self._missed += 1
        if self._saved.anchors:
            self._plan = replace(self._plan, schedule=schedule)
        return self._run_in_time(replace(self._plan, traced=True))

    def _search(self, options: Options) -> tuple[Failure, ...]:
        from everypath.search.engine import Search  # slow to load, and no front end needs it

        options = replace(options, time=min(options.seconds, MAX_SECONDS), keep_going=True)
        root = Plan(inputs=self._plan.inputs, racy=self._plan.racy, seed=self._plan.seed)
        search = Search(self._executor, options, self._cancelled, root, self._saved.is_same)
        result = search.finish(self._request.target, lambda _: None)
        self._runs += result.runs
        self._trusted.update(result.trusted)
        # `replay` has no such flag.
        limits = (replace(x, message=x.message.removesuffix(" (--time)")) for x in result.limits)
        self._searched = replace(result, limits=tuple(limits))
        return result.failures

    def _failures_in(
        self, plan: Plan, run: Run, *, is_saved_plan: bool = False
    ) -> Iterator[Failure]:
        saved = self._saved
        for fault in sorted(run.faults, key=lambda fault: fault.signature != saved.signature):
            exact = replace(repeating(plan, run, fault), inputs=plan.inputs)
            if not (failure := failure_of(exact, run, fault)):
                continue
            if is_saved_plan and exact.schedule == tuple(plan.schedule) and saved.is_same(failure):
                yield replace(failure, plan=plan, race=saved.race)
            else:
                race = decisive_race(self._executor.run, exact, run, fault, self._must_stop)
                yield replace(failure, race=race)

    def _learn(self, run: Run) -> bool:
        """Makes steps of the accesses that race in this run. False if they all were."""
        racy = self._plan.racy
        new = (unordered_sites(run, HappensBefore(run, len(run.steps))) | run.racy) - racy
        self._plan = replace(self._plan, racy=racy | new)
        return bool(new)

    def _execute(self, plan: Plan) -> Run:
        run = self._executor.run(plan)
        self._runs += 1
        self._began += run.setup_seconds
        self._deadline += run.setup_seconds
        self._trusted |= run.trusted
        return run

    def _run_in_time(self, plan: Plan) -> Run:
        return self._execute(replace(plan, seconds=max(self._deadline - monotonic(), 1.0)))

    def _restart_timer(self) -> None:
        self._deadline = monotonic() + MAX_SECONDS

    def _must_stop(self) -> bool:
        return monotonic() > self._deadline or self._cancelled()
