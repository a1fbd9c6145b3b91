"""Errors that reach a person as a message, never as a traceback."""


class EverypathError(Exception):
    """Something that everypath was asked to do cannot be done. The message says why."""


class TargetError(EverypathError):
    """A target cannot be found, imported or run."""


class CaseError(EverypathError):
    """A saved case cannot be read, or no longer fits the code."""


class DeadlockError(Exception):
    """The replayed run ended with threads that can never go on."""
