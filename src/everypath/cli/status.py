"""Exit statuses, and which one wins."""

from collections.abc import Sequence
from enum import IntEnum
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from everypath.model.results import Result


class Status(IntEnum):
    OK = 0
    FAILURE = 1
    ERROR = 2
    INCOMPLETE = 3
    INTERRUPTED = 130
    UNREAD = 141  # what a shell shows for SIGPIPE


def status_of(results: Sequence["Result"], *, exhaustive: bool, interrupted: bool) -> Status:
    from everypath.model.results import Verdict  # slow to load, and `cover awk` must start quickly

    verdicts = {result.verdict for result in results}
    if Verdict.FAIL in verdicts:
        return Status.FAILURE
    if Verdict.ERROR in verdicts:
        return Status.ERROR
    if exhaustive and (interrupted or Verdict.INCOMPLETE in verdicts):
        return Status.INCOMPLETE
    return Status.INTERRUPTED if interrupted else Status.OK
