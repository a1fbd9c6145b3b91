"""A failure as an exception to raise, in a process other than the one that met it."""

import builtins
import pickle
from collections.abc import Iterator
from contextlib import suppress

from everypath.model.errors import DeadlockError
from everypath.model.results import Failure
from everypath.report.deadlocks import deadlock_lines
from everypath.report.lines import plain


def exception_of(failure: Failure) -> BaseException:
    raised = failure.trace.raised
    if raised is None and failure.kind != "deadlock":
        return AssertionError(failure.message)
    if raised is None or failure.kind == "deadlock":
        details = plain(deadlock_lines(failure.trace, width=100, rows=40))
        return DeadlockError(f"{failure.message}\n{details}")
    try:
        error: object = pickle.loads(raised.pickled)
    except Exception:
        error = None
    if not isinstance(error, BaseException):
        error = _imitate(failure.message)
    if isinstance(error, KeyboardInterrupt):  # pytest would take it for Ctrl-C, and end the session
        error = RuntimeError(failure.message)
    thread = failure.trace.threads[raised.thread]
    text = "\n  ".join([raised.text.rstrip(), *raised.explanation])
    error.add_note(f"\nIn the replayed run, {thread} raised it:\n{text}")
    return error


def _imitate(message: str) -> BaseException:
    """Stand in for an exception that did not survive pickling, with its type if we have that."""
    name, _, text = message.partition(": ")
    kinds = {kind for kind in _subclasses(BaseException) if kind.__name__ == name.split(".")[-1]}
    if len(kinds) > 1:
        kinds &= {getattr(builtins, name, None)}
    if kinds:
        kind = kinds.pop()
        with suppress(Exception):
            error = kind.__new__(kind)
            error.args = (text,)
            str(error)  # its own __str__ may need attributes that it lacks
            return error
    return RuntimeError(message)


def _subclasses(kind: type[BaseException]) -> Iterator[type[BaseException]]:
    for subclass in kind.__subclasses__():
        yield subclass
        yield from _subclasses(subclass)
