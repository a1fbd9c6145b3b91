"""Explores one test in forks of this process, and makes sure that a failure is the test's own."""

import os
from collections.abc import Iterable
from contextlib import closing
from dataclasses import dataclass, replace

import pytest

from everypath.languages.python import suites  # noqa: F401 (so that no fork need import it)
from everypath.languages.python.executor.warming import warming
from everypath.languages.python.harness.pytest.runs import ItemRuns
from everypath.languages.python.runtime.lost_threads import other_threads
from everypath.model.errors import shortage
from everypath.model.limits import LimitKind
from everypath.model.options import Options, Strategy
from everypath.model.results import Result, Verdict
from everypath.model.targets import Target
from everypath.pytest_plugin.findings import Finding, finding_of, unexplored
from everypath.pytest_plugin.hang_check import finishes_plainly
from everypath.report.statuses import Status
from everypath.search.storage.cases import Case, case_of
from everypath.system import quick_imports  # noqa: F401 (likewise)
from everypath.tasks.explore import run_live
from everypath.tasks.replay import replay_of
from everypath.workers.messages import Job
from everypath.workers.placement import Placement

# The search for a passing run is small: a test that passes plainly has many.
_CONTROL_RUNS = 300
_CONTROL_SECONDS = 3.0
_PLAIN_SECONDS = 3.0
_TRIAL_SECONDS = 1.0
_MOST_TRIALS = 3


@dataclass(frozen=True, slots=True)
class Subject:
    item: pytest.Function
    target: Target
    inputs: list[str]
    options: Options
    placement: Placement
    # It was written to be explored, so it is not judged by what a plain run does.
    opted_in: bool
    passed_plainly: bool


def search(subject: Subject) -> Finding:
    return _checked(subject, _run(subject, subject.options, placement=subject.placement))


def trial(subject: Subject, *, is_guess: bool) -> Finding | None:
    """What `search` would find, at a fraction of its cost. None unless it has just one run.

    A guess that the test starts a thread is given up if it has not done so in the trial's time.
    """
    options = subject.options
    if options.outside or options.atomic or options.threads > 1 or subject.placement.checkpoint:
        return None
    options = replace(options, time=min(options.seconds, _TRIAL_SECONDS))
    for _ in range(_MOST_TRIALS):
        result = _run(subject, options, is_trial=True)
        if not (result.verdict is Verdict.ERROR and warming.has_missed):
            break
    is_late = any(limit.kind is LimitKind.TIME for limit in result.limits)
    is_late &= result.explored or not is_guess
    return None if is_late or result.verdict is Verdict.ERROR else finding_of(result)


def first_failure(subject: Subject, cases: Iterable[Case]) -> tuple[Finding | None, list[Case]]:
    """The first of the cases that still fails, and those up to it that are of no more use."""
    stale: list[Case] = []
    for case in cases:
        options = replace(
            case.options, time=subject.options.time, max_runs=subject.options.max_runs
        )
        result = _run(subject, options, replace(case, options=options))
        if result.failures and (found := _checked(subject, result)).status is Status.FAILED:
            # If another run was found, that one is saved in its place.
            return found, stale + [case] * (result.failures[0].plan != case.failure.plan)
        if result.verdict is Verdict.PASS:
            stale.append(case)
    return None, stale


def with_examinations(subject: Subject, finding: Finding) -> Finding:
    from everypath.tasks.examine import examine
    from everypath.tasks.inquire import OpenCase

    examinations = []
    for failure in finding.result.failures if finding.result else ():
        case = case_of(failure, subject.target, subject.options, os.getcwd(), None)
        with closing(OpenCase(case, _runs_of(subject))) as opened:
            examinations.append(examine(failure, opened))
    return replace(finding, examinations=tuple(examinations))


def _checked(subject: Subject, result: Result) -> Finding:
    if result.failures and (doubt := _doubt(subject, result)):
        return unexplored(doubt, replace(result, failures=()))
    return finding_of(result)


def _doubt(subject: Subject, result: Result) -> str:
    """Why the failure may come from how we run the test, and not from a schedule or an input."""
    failure = result.failures[0]
    message = failure.message.partition("\n")[0]
    left_behind = other_threads()
    if subject.opted_in and (result.some_run_passed or not left_behind):
        return ""
    # With real files, a run that passed may have left some that fail all later ones.
    if (result.some_run_passed and not subject.options.outside) or _can_pass(subject):
        return ""
    if failure.kind == "deadlock" and not subject.passed_plainly and not _ends(subject):
        return ""
    if left_behind:
        return f"it fails without the thread {left_behind[0].name!r}, which runs cannot take along"
    return f"it fails in every schedule that was tried, so a plain run decides: {message}"


def _can_pass(subject: Subject) -> bool:
    single = replace(
        subject.options,
        threads=1,
        time=min(subject.options.seconds, _CONTROL_SECONDS),
        exhaustive=False,
        max_preemptions=None,
        strategy=Strategy.AUTO,
    )
    first = _run(subject, replace(single, max_runs=1))
    if first.some_run_passed or not first.explored:
        return first.some_run_passed
    return _run(subject, replace(single, max_runs=_CONTROL_RUNS, keep_going=True)).some_run_passed


def _ends(subject: Subject) -> bool:
    outside = subject.options.outside
    return not subject.inputs and finishes_plainly(subject.item, _PLAIN_SECONDS, outside=outside)


def _run(
    subject: Subject,
    options: Options,
    case: Case | None = None,
    placement: Placement | None = None,
    *,
    is_trial: bool = False,
) -> Result:
    try:
        replay = replay_of(case) if case else None
        runs = _runs_of(subject, is_trial=is_trial)
        job = Job(subject.target, options, os.getcwd(), replay=replay, function=runs)
        return run_live(job, placement or Placement())
    except (OSError, MemoryError) as error:
        return Result(str(subject.target), Verdict.ERROR, message=shortage(error))


def _runs_of(subject: Subject, *, is_trial: bool = False) -> ItemRuns:
    warming.update()
    return ItemRuns(
        subject.item,
        subject.inputs,
        has_plain_run=not subject.inputs,
        is_after_plain_run=subject.passed_plainly,
        is_trial=is_trial,
    )
