"""Errors that reach a person as a message, never as a traceback."""

import os


class EverypathError(Exception):
    """Something that everypath was asked to do cannot be done. The message says why."""


class TargetError(EverypathError):
    """A target cannot be found, imported or run."""


class CaseError(EverypathError):
    """A saved case cannot be read, or leads to no failure."""


class DeadlockError(Exception):
    """The replayed run ended with threads that can never go on."""


def shortage(error: BaseException) -> str:
    """What the system would not give us, if that is the error or its cause. Empty if it is not."""
    if isinstance(error, MemoryError):
        return "everypath ran out of memory."
    if error.args == ("can't start new thread",):
        return "everypath cannot start another thread (out of memory?)."
    if not isinstance(error, OSError):
        return shortage(error.__cause__) if error.__cause__ else ""
    try:
        os.getcwd()
    except FileNotFoundError:
        return "the current folder no longer exists."
    place = f" ({error.filename})" if error.filename else ""
    return f"everypath cannot go on: {error.strerror or error}{place}."
