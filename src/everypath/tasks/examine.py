"""Runs a failure again for a page. If that cannot be done, the page has what the search saw."""

import os
from contextlib import closing

from everypath.model.errors import EverypathError
from everypath.model.nearby_runs import Comparison, Examination, TracedRun
from everypath.model.results import Failure
from everypath.model.runs import Fault
from everypath.tasks.inquire import OpenCase
from everypath.workers.supervisor import Cancelled


def examine_saved(failure: Failure, cancelled: Cancelled = lambda: False) -> Examination:
    if not failure.case:
        return _as_found(failure, os.getcwd(), "no case was saved.")
    try:
        case = OpenCase.load(failure.case)
    except EverypathError as error:
        return _as_found(failure, os.getcwd(), str(error))
    with closing(case):
        return examine(failure, case, cancelled)


def examine(failure: Failure, case: OpenCase, cancelled: Cancelled = lambda: False) -> Examination:
    directory = case.case.directory
    if cancelled():
        return _as_found(failure, directory, "it was interrupted.")
    try:
        comparison = case.compare(cancelled)
    except EverypathError as error:
        return _as_found(failure, directory, str(error))
    fault = comparison.failing.fault
    if fault is None or fault.signature != failure.signature:
        return _as_found(failure, directory, "it did not fail in the same way again.")
    return Examination(comparison, directory)


def _as_found(failure: Failure, directory: str, why: str) -> Examination:
    fault = Fault(failure.kind, failure.message, failure.signature)
    traced_run = TracedRun(failure.plan, failure.trace, fault, failure.switches)
    problem = f"The runs next to this one were not tried: {why}"
    return Examination(Comparison(traced_run, None), directory, problem)
