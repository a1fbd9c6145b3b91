"""Errors that reach a person as a message, never as a traceback."""

import os


class EverypathError(Exception):
    """Something that everypath was asked to do cannot be done. The message says why."""


class TargetError(EverypathError):
    """A target cannot be found, imported or run."""


class CaseError(EverypathError):
    """A saved case cannot be read, or no longer fits the code."""


class DeadlockError(Exception):
    """The replayed run ended with threads that can never go on."""


def shortage(error: OSError | MemoryError) -> str:
    """What the system would not give us, where no more particular message was made of it."""
    if isinstance(error, MemoryError):
        return "everypath ran out of memory."
    try:
        os.getcwd()
    except FileNotFoundError:
        return "the current folder no longer exists."
    place = f" ({error.filename})" if error.filename else ""
    return f"everypath cannot go on: {error.strerror or error}{place}."
