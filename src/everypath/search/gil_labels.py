"""Finds out whether a failure can happen with the GIL, by a second, small search.

The failing run itself does not tell. It may switch where the GIL cannot, while another run that
switches elsewhere fails in the same way.
"""

from collections.abc import Callable
from dataclasses import replace

from everypath.model.errors import TargetError
from everypath.model.executors import Executor
from everypath.model.gil import ONLY_WITH_THE_GIL, WITH_THE_GIL
from everypath.model.options import Options
from everypath.model.plans import Plan
from everypath.model.results import Failure, Result, Verdict
from everypath.model.runs import FailureKind, Run

MAX_RUNS = 500
MAX_SECONDS = 0.5


def with_gil_labels(
    result: Result, executor: Executor, options: Options, cancelled: Callable[[], bool]
) -> Result:
    labelled = [with_gil_label(each, executor, options, cancelled) for each in result.failures]
    return replace(result, failures=tuple(labelled))


def with_gil_label(
    failure: Failure,
    executor: Executor,
    options: Options,
    cancelled: Callable[[], bool] = lambda: False,
) -> Failure:
    """`options` are those that the executor was made with."""
    if failure.kind is FailureKind.RACE:
        return failure
    try:
        return replace(failure, gil=_label(_Watcher(executor, failure), options, cancelled))
    except TargetError:  # one of these runs has ended its process, and the failure still stands
        return failure


def _label(watcher: "_Watcher", options: Options, cancelled: Callable[[], bool]) -> bool | None:
    from everypath.search.engine import Search  # which imports this module

    if cancelled():
        return None
    plan = watcher.failure.plan
    nearest = watcher.run(replace(plan, seconds=MAX_SECONDS))
    if not any(each.startswith(ONLY_WITH_THE_GIL) for each in nearest.trusted):
        return None  # its language has no GIL
    if options.gil or watcher.has_met_it or len(watcher.failure.trace.threads) == 1:
        return True
    root = Plan(inputs=nearest.inputs, racy=plan.racy, seed=plan.seed)
    budget = Options(time=MAX_SECONDS, max_runs=MAX_RUNS, seed=options.seed)
    search = Search(watcher, budget, lambda: watcher.has_met_it or cancelled(), root)
    result = search.finish("", lambda _: None)
    if watcher.has_met_it:
        return True
    # Another fault ends its run or its thread, and may hide this one.
    return False if result.verdict is Verdict.PASS and not watcher.has_met_another else None


class _Watcher:
    """Makes each run with the GIL, and hides its faults, which the search would shrink."""

    def __init__(self, executor: Executor, failure: Failure) -> None:
        self.failure = failure
        self.has_met_it = self.has_met_another = False
        self._executor = executor

    def run(self, plan: Plan) -> Run:
        found = self.failure.plan
        # A tree grows from its first run, so it begins near the failure.
        is_first = not (plan.prefix or plan.policy or plan.guide or plan.choices)
        run = self._executor.run(
            replace(
                plan,
                racy=plan.racy | {WITH_THE_GIL},
                schedule=found.schedule if is_first else plan.schedule,
                scenario=found.scenario,
            )
        )
        signatures = {fault.signature for fault in run.faults}
        self.has_met_it |= self.failure.signature in signatures
        self.has_met_another |= bool(signatures - {self.failure.signature})
        run.faults, run.accept = [], None
        return run

    def isolate(self) -> bool:
        """The caller's own search may go on with this executor, so it stays as it is."""
        return False

    def close(self) -> None:
        """The executor is the caller's."""
