"""Exceptions that Python can only print, such as a finaliser's. They fail a run like any other."""

import sys
from contextlib import suppress
from typing import Any, Final

from everypath.languages.python.heap.flags import RunAborted, live
from everypath.languages.python.heap.stacks import name_in_run
from everypath.languages.python.heap.unpatched import Unpatched
from everypath.languages.python.runtime import current, faults
from everypath.model.limits import Limit, LimitKind

# The mode in which a run collects its garbage as the test returns, while it can still fail.
COLLECTS_AT_END: Final = "gc:collect:as the test returns"

_earlier = sys.__unraisablehook__


def begin_run() -> None:
    global _earlier
    if sys.unraisablehook is not report:
        _earlier, sys.unraisablehook = sys.unraisablehook, report


def _is_ignored(details: Any) -> bool:
    with Unpatched():
        summary = f"{details.err_msg or 'Exception ignored in'}: "
        with suppress(Exception):  # it may be half finalised
            summary += repr(details.object)
        return current.run.ignores("UnraisableException", summary)


def report(details: Any) -> None:
    """A test that sets its own hook expects the exception, even if that hook calls this one."""
    error, run = details.exc_value, current.run
    if details.exc_type is RunAborted:
        return
    if sys.unraisablehook is not report or error is None or not live.on or _is_ignored(details):
        _earlier(details)
    elif not run.over:
        # The thread goes on from the finaliser, and unwinds when it would next have to wait.
        with suppress(RunAborted):
            run.fail(error.with_traceback(details.exc_traceback))
    elif run.collects_leftovers and run.turn_on(COLLECTS_AT_END):
        code, line = faults.origin_of(error)
        where = f"{type(error).__name__} at {name_in_run(code.co_filename) if code else ''}:{line}"
        limit = Limit(
            LimitKind.UNMODELLED, f"a finaliser raised after the run: {where}", cuts_short=True
        )
        if limit not in run.record.limits:
            run.record.limits.append(limit)
