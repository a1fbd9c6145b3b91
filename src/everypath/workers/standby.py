"""A host that stays up with one test loaded, and answers one order after another."""

import math
from dataclasses import replace
from time import monotonic
from typing import TypeVar

from everypath.model.errors import EverypathError, TargetError
from everypath.model.results import Result
from everypath.workers.child import Child
from everypath.workers.messages import (
    Begin,
    End,
    Exited,
    Job,
    Loaded,
    Order,
    Ready,
    Refused,
    Started,
)
from everypath.workers.postmortem import died, evidence, stuck
from everypath.workers.watch import Cancelled, patience_with

_Wanted = TypeVar("_Wanted")
_TICK = 0.1
_TEAR_DOWN_SECONDS = 5.0


class CancelledError(EverypathError):
    """The caller no longer wanted the answer."""


class Standby:
    """A run that takes the host down is an error, and the next order gets a new host."""

    def __init__(self, job: Job) -> None:
        options = replace(job.options, time=math.inf)
        self._job = replace(job, options=options, single=True, serves=True)
        self._child: Child | None = None
        self._worker = 0  # the process that an answer is to come from
        self.name = ""  # the test's, once it is loaded

    def start(self, cancelled: Cancelled = lambda: False) -> Child:
        if self._child:
            return self._child
        child = self._child = Child(self._job)
        self._worker = child.pid
        [self.name] = self._await(child, Loaded, cancelled).names
        child.send(Begin(self.name, ()))
        self._await(child, Ready, cancelled)
        return child

    def ask(
        self, order: Order, wanted: type[_Wanted], cancelled: Cancelled = lambda: False
    ) -> _Wanted:
        child = self.start(cancelled)
        child.send(order)
        return self._await(child, wanted, cancelled)

    def close(self) -> None:
        if child := self._child:
            self._child = None
            with child:
                child.send(End())
                deadline = monotonic() + _TEAR_DOWN_SECONDS
                while monotonic() < deadline and not isinstance(child.receive(_TICK), Exited):
                    pass
                child.send(End())
                child.finish()

    def _await(self, child: Child, wanted: type[_Wanted], cancelled: Cancelled) -> _Wanted:
        importing, heard = wanted is Loaded, monotonic()
        patience = patience_with(self._job, importing=importing)
        try:
            while not isinstance(message := child.receive(_TICK), (wanted, Refused)):
                if cancelled():
                    raise CancelledError("it was interrupted.")
                if isinstance(message, Result):
                    raise TargetError(f"{message.target}: {message.message}")
                if isinstance(message, Exited):
                    raise self._lost(child, died(message.code, importing=importing))
                if isinstance(message, Started):
                    self._worker = message.pid
                if message is not None:
                    heard = monotonic()
                elif monotonic() - heard > patience:
                    child.ask_for_stack(self._worker)
                    raise self._lost(child, stuck(patience, importing=importing, is_search=False))
        except BaseException:
            self._child = None
            child.close()
            raise
        if isinstance(message, Refused):
            raise message.error
        return message

    def _lost(self, child: Child, what: str) -> TargetError:
        return TargetError(f"{self._job.target}: {what}{evidence(*child.last_words())}")
