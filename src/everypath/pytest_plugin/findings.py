"""What exploring showed about one test."""

from dataclasses import dataclass
from enum import StrEnum

from everypath.model.limits import LimitKind
from everypath.model.nearby_runs import Examination
from everypath.model.results import Result, Verdict

_OUT_OF_BUDGET = (LimitKind.TIME, LimitKind.RUNS, LimitKind.SAMPLED)
_STOPPED = (LimitKind.BLOCKED, LimitKind.NONDETERMINISTIC, LimitKind.SKIPPED)
_SHRINK_IT = "Shrink it for exploring, as in range(everypath.scale(1000, explored=2))"


class Status(StrEnum):
    FAILED = "failed"
    EXPECTED = "failed as expected"
    PROVED = "proved"
    BOUNDED = "bounded"
    SAMPLED = "sampled"
    NOTHING = "had nothing to explore"
    UNEXPLORED = "not explored"


@dataclass(frozen=True, slots=True)
class Finding:
    status: Status
    reason: str = ""  # why it was not explored, or not proved
    result: Result | None = None
    # No search was wanted, so `exhaustive` does not hold it against the test.
    excused: bool = False
    examinations: tuple[Examination, ...] = ()  # of its failures, if a page is wanted


def excused(reason: str) -> Finding:
    return Finding(Status.UNEXPLORED, reason, excused=True)


def unexplored(reason: str, result: Result | None = None) -> Finding:
    return Finding(Status.UNEXPLORED, reason, result)


def finding_of(result: Result) -> Finding:
    if result.verdict is Verdict.FAIL:
        return Finding(Status.FAILED, result=result)
    if result.verdict is Verdict.ERROR:
        return unexplored(result.message, result)
    kinds = {limit.kind: limit.message for limit in reversed(result.limits)}
    for kind in _STOPPED:
        if kind in kinds:
            return unexplored(kinds[kind], result)
    if not result.some_run_passed:
        if LimitKind.OUTSIDE in kinds:
            return unexplored(kinds[LimitKind.OUTSIDE], result)
        if kinds.keys() & {LimitKind.TIME, LimitKind.STEPS}:
            return unexplored(f"one run is too long to finish. {_SHRINK_IT}", result)
        return unexplored(result.limits[-1].message if kinds else "no run finished", result)
    if not (result.explored or LimitKind.OUTSIDE in kinds):
        return Finding(Status.NOTHING, result=result)
    if result.verdict is Verdict.PASS:
        return Finding(Status.PROVED, result=result)
    for kind in _OUT_OF_BUDGET:
        if kind in kinds:
            return Finding(Status.SAMPLED, kinds[kind].partition(" (--")[0], result)
    return Finding(Status.BOUNDED, result.limits[0].message, result)
