"""Runs a saved case once, and judges whether it still fails, now passes, or no longer fits."""

from dataclasses import replace
from time import perf_counter

from everypath.model.errors import CaseError
from everypath.model.executors import Executor
from everypath.model.results import Failure, Result, Verdict
from everypath.search.failures.recheck import misfit
from everypath.search.storage.cases import Case
from everypath.system.secrets.known import masked_name

MISFIT = "the case no longer fits the code"


def replay(executor: Executor, case: Case, *, debug: bool) -> Result:
    began = perf_counter()
    run = executor.run(replace(case.plan, traced=True, debug=debug))
    result = Result(
        masked_name(str(case.target)),
        Verdict.PASS,
        runs=1,
        seconds=max(0.0, perf_counter() - began - run.setup_seconds),
        trusted=tuple(sorted(run.trusted)),
    )
    if run.faults and run.trace is not None:
        fault = run.fault(case.signature) or run.faults[0]
        # The race is a pair of step numbers, which an edit may have moved.
        unchanged = fault.signature == case.signature and run.schedule == list(case.plan.schedule)
        race = case.race if unchanged else None
        failure = Failure(
            fault.kind, fault.message, fault.signature, run.preemptions, case.plan, run.trace, race
        )
        return replace(result, verdict=Verdict.FAIL, failures=(failure,))
    if why := misfit(run):
        raise CaseError(f"{MISFIT}: {why}. Explore it again.")
    return result
