"""What exploring showed about one test."""

from collections.abc import Collection
from dataclasses import dataclass, replace

from everypath.model.limits import Limit, LimitKind
from everypath.model.nearby_runs import Examination
from everypath.model.options import ACCEPTABLE
from everypath.model.results import Result, Verdict
from everypath.report.statuses import Status
from everypath.search import accepting
from everypath.search.long_runs import ONLY_BEGINNINGS

_OUT_OF_BUDGET = (LimitKind.TIME, LimitKind.RUNS, LimitKind.SAMPLED)
_STOPPED = (LimitKind.BLOCKED, LimitKind.NONDETERMINISTIC, LimitKind.SKIPPED)
_WARM = Limit(
    LimitKind.WARM,
    "a plain run came first, which hides races in a first use. Mark it to explore it first",
)
_SHRINK_IT = "Shrink it for exploring, as in range(everypath.scale(1000, explored=2))"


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
            if result.limits[0].message.startswith(ONLY_BEGINNINGS):
                reason = f"{result.limits[0].message}. {_SHRINK_IT}"
                return Finding(Status.INCOMPLETE, reason, result)
            return unexplored(f"one run is too long to finish. {_SHRINK_IT}", result)
        return unexplored(result.limits[-1].message if kinds else "no run finished", result)
    if not (result.explored or LimitKind.OUTSIDE in kinds):
        return Finding(Status.NOTHING, result=result)
    if result.verdict is Verdict.PASS:
        return Finding(Status.PROVED, result=result)
    kind = next((each for each in _OUT_OF_BUDGET if each in kinds), result.limits[0].kind)
    return Finding(Status.INCOMPLETE, kinds[kind] + f" [{kind}]" * (kind in ACCEPTABLE), result)


def after_plain_run(finding: Finding, accepted: Collection[str]) -> Finding:
    """A search that began with warm caches proves less."""
    result = finding.result
    if result is None or finding.status is not Status.PROVED:
        return finding
    limits, assumed = accepting.apart([_WARM], accepted)
    verdict = Verdict.INCOMPLETE if limits else Verdict.PASS
    result = replace(
        result, verdict=verdict, limits=tuple(limits), trusted=(*result.trusted, *assumed)
    )
    return replace(finding_of(result), excused=True)


def result_of(finding: Finding, target: str) -> Result:
    """What the command would report. The search's own result may say more than it has shown."""
    result = replace(finding.result or Result(target, Verdict.INCOMPLETE), target=target)
    if finding.status is Status.NOTHING:
        return Result(target, Verdict.PASS, 1, seconds=result.seconds, explored=False)
    if finding.status is not Status.UNEXPLORED:
        return result
    if result.verdict is Verdict.ERROR:
        return replace(result, explored=False)
    limits = result.limits
    if all(each.message != finding.reason for each in limits):
        limits += (Limit(LimitKind.SKIPPED, finding.reason),)
    return replace(result, verdict=Verdict.INCOMPLETE, limits=limits, bound=None, explored=False)
