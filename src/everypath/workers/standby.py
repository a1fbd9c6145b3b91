"""A host that stays up with one test loaded, and answers one order after another."""

import math
from dataclasses import replace
from time import monotonic
from typing import TypeVar

from everypath.model.errors import EverypathError, TargetError
from everypath.model.results import Result
from everypath.workers.messages import Begin, End, Exited, Job, Loaded, Order, Ready, Refused
from everypath.workers.supervisor import Cancelled, Silent, Supervisor

_Wanted = TypeVar("_Wanted")
_TEAR_DOWN_SECONDS = 5.0


class CancelledError(EverypathError):
    """The caller no longer wanted the answer."""


class Standby:
    """A run that takes the host down is an error, and the next order gets a new host."""

    def __init__(self, job: Job) -> None:
        options = replace(job.options, time=math.inf)
        self._job = replace(job, options=options, single=True, serves=True)
        self._host: Supervisor | None = None
        self.name = ""  # the test's, once it is loaded

    def start(self, cancelled: Cancelled = lambda: False) -> Supervisor:
        if self._host:
            return self._host
        host = self._host = Supervisor(self._job, is_search=False)
        [self.name] = self._await(host, Loaded, cancelled).names
        self.ask(Begin(self.name, ()), Ready, cancelled)
        return host

    def ask(
        self, order: Order, wanted: type[_Wanted], cancelled: Cancelled = lambda: False
    ) -> _Wanted:
        host = self.start(cancelled)
        host.send(order)
        return self._await(host, wanted, cancelled)

    def close(self) -> None:
        if host := self._host:
            self._host = None
            with host:
                host.send(End())
                deadline = monotonic() + _TEAR_DOWN_SECONDS
                while monotonic() < deadline and not isinstance(host.listen(), Exited):
                    pass
                host.send(End())
                host.finish()

    def _await(self, host: Supervisor, wanted: type[_Wanted], cancelled: Cancelled) -> _Wanted:
        host.heard_at = monotonic()
        try:
            while not isinstance(message := host.listen(), (wanted, Refused)):
                if cancelled():
                    raise CancelledError("it was interrupted.")
                if isinstance(message, Result):
                    raise TargetError(f"{message.target}: {message.message}")
                if isinstance(message, Exited | Silent):
                    raise TargetError(f"{self._job.target}: {host.loss(message).message}")
        except BaseException:
            self._host = None
            host.close()
            raise
        if isinstance(message, Refused):
            raise message.error
        return message
