"""Reads the subject of a trace event, which is source text."""

import re

from everypath.model.traces import TraceEvent

LONGEST_SUBJECT = 40  # that a report shows whole

_LOCK_CALL = re.compile(r"\.(?:acquire|release)\(.*\)$")


def bare(subject: str) -> str:
    """Makes "self.lock" of "self.lock.acquire()"."""
    return _LOCK_CALL.sub("", subject)


def last_name(subject: str) -> str:
    """So that self.balance and account.balance, on one object, count as the same place."""
    return subject.rpartition(".")[2]


def is_call(subject: str) -> bool:
    return subject.endswith((")", "…", "..."))


def is_inside_call(event: TraceEvent) -> bool:
    """Whether it touches the insides of a queue or the like, so its subject only names the call."""
    return bool(event.stack) and event.stack[-1].plumbing and is_call(bare(event.subject))
