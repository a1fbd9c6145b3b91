"""Whether a saved case still fits the code."""

from dataclasses import dataclass, replace
from typing import NamedTuple

from everypath.model.executors import Executor
from everypath.model.limits import LimitKind
from everypath.model.plans import Plan
from everypath.model.runs import Ending, Run

_MAX_SECONDS = 10.0


def misfit(run: Run) -> str:
    """Why the run of a case, which did not fail, is not the run that was saved; empty if it is."""
    if run.ending is Ending.DISCARDED:
        return "an assumption now rules out its inputs"
    if run.ending is Ending.TRUNCATED and run.limits:
        return f"its run was stopped ({run.limits[-1].message})"
    is_whole = run.guided and run.ending is Ending.COMPLETE and not run.faults
    return "" if is_whole else "its schedule cannot be followed"


class Change(NamedTuple):
    words: str  # empty if the case does what it did


@dataclass(frozen=True, slots=True)
class Recheck:
    plan: Plan
    signature: str

    def answer(self, executor: Executor) -> Change:
        run = executor.run(replace(self.plan, traced=True, seconds=_MAX_SECONDS))
        is_slow = any(limit.kind is LimitKind.TIME for limit in run.limits)
        if is_slow or run.fault(self.signature):
            return Change("")
        if run.faults:
            return Change(f"this case now fails in another way: {run.faults[0].message}")
        if why := misfit(run):
            return Change(f"this case no longer fits the code: {why}. Explore it again.")
        return Change("this case no longer fails.")
