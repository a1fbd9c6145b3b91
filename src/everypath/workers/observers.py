"""The front end's side of the debugger: a host that stays up, and makes watched runs of a test."""

import math
from dataclasses import replace
from time import monotonic
from typing import TypeVar

from everypath.model.errors import TargetError
from everypath.model.plans import Plan
from everypath.model.results import Result
from everypath.model.watches import Sighting
from everypath.workers.child import Child
from everypath.workers.messages import Begin, End, Exited, Job, Loaded, Ready, Seen
from everypath.workers.postmortem import died, evidence, stuck
from everypath.workers.watch import UNBUDGETED_IMPORT

_Wanted = TypeVar("_Wanted")
_TICK = 0.1
_TEAR_DOWN_SECONDS = 5.0


class HostObserver:
    """A run that takes the host down is an error, and the next run gets a new host."""

    def __init__(self, job: Job) -> None:
        options = replace(job.options, time=math.inf, keep_going=False)
        self._job = replace(job, options=options, single=True, serves=True)
        self._child: Child | None = None
        self.path = job.target.path
        self.test = ""
        self._start()

    def observe(self, plan: Plan) -> Sighting:
        child = self._child or self._start()
        child.send(plan)
        return self._await(child, Seen).sighting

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

    def _start(self) -> Child:
        child = self._child = Child(self._job)
        [name] = self._await(child, Loaded).names
        self.test = name.partition("[")[0].rpartition("::")[2]
        child.send(Begin(name, ()))
        self._await(child, Ready)
        return child

    def _await(self, child: Child, wanted: type[_Wanted]) -> _Wanted:
        importing, heard = wanted is Loaded, monotonic()
        try:
            while not isinstance(message := child.receive(_TICK), wanted):
                if isinstance(message, Result):
                    raise TargetError(f"{message.target}: {message.message}")
                if isinstance(message, Exited):
                    raise self._lost(child, died(message.code, importing=importing))
                if message is not None:
                    heard = monotonic()
                elif monotonic() - heard > UNBUDGETED_IMPORT:
                    problem = stuck(UNBUDGETED_IMPORT, importing=importing).partition(". If")[0]
                    raise self._lost(child, f"{problem}.")
        except BaseException:
            self._child = None
            child.close()
            raise
        return message

    def _lost(self, child: Child, what: str) -> TargetError:
        return TargetError(f"{self._job.target}: {what}{evidence(*child.last_words())}")
