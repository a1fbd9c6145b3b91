"""Runs a job in one host, and turns whatever happens there into one result for each test."""

from collections.abc import Callable, Generator
from dataclasses import replace
from time import monotonic
from typing import TypeAlias

from everypath.model.errors import TargetError
from everypath.model.limits import Limit, LimitKind
from everypath.model.results import Progress, Result, Verdict
from everypath.workers.messages import Alive, Exited, Job, Loaded, Message, Started
from everypath.workers.supervisor import TICK, Cancelled, Silent, Supervisor

OnProgress: TypeAlias = Callable[[str, Progress], None]

# Seconds that a cancelled search gets to say what it knows; more if it has found something.
CANCELLED = 2.0
CANCELLED_WITH_FAILURES = 20.0

NOT_STARTED = Limit(LimitKind.INTERRUPTED, "interrupted before it started")
_INTERRUPTED = Limit(LimitKind.INTERRUPTED, "interrupted")
_NO_PROGRESS = Progress(0, 0, 0.0, 0, 0)


def run(job: Job, progress: OnProgress, cancelled: Cancelled) -> Generator[Result, None, None]:
    """A test that takes its process down costs one host: a new one runs the remaining tests."""
    while True:
        if cancelled():
            yield not_started(str(job.target))
            return
        try:
            host = Supervisor(job, is_search=job.replay is None)
        except TargetError as error:
            yield Result(str(job.target), Verdict.ERROR, message=str(error))
            return
        with host:
            results = _Results(host, progress, cancelled)
            loaded = results.loading(str(job.target))
            if isinstance(loaded, Result):
                yield loaded
                return
            remaining = list(loaded.names)
            while remaining and results.healthy and not cancelled():
                name = remaining.pop(0)
                job = replace(job, done=job.done | {name})
                yield results.testing(str(replace(job.target, name=name)))
            if results.healthy and not remaining:
                host.finish()
        if cancelled() or not remaining:
            yield from (not_started(str(replace(job.target, name=name))) for name in remaining)
            return


def not_started(target: str) -> Result:
    return Result(target, Verdict.INCOMPLETE, limits=(NOT_STARTED,))


class _Results:
    """Makes results of what one host says, or fails to say."""

    def __init__(self, host: Supervisor, progress: OnProgress, cancelled: Cancelled) -> None:
        self.healthy = True
        self._host = host
        self._progress = progress
        self._cancelled = cancelled
        self._cancelled_at: float | None = None
        self._latest, self._latest_at = _NO_PROGRESS, monotonic()

    def loading(self, target: str) -> Loaded | Result:
        while True:
            match message := self._next(target):
                case Loaded():
                    return message
                case Result():
                    self._host.finish()
                    return message
                case _ if self._cancelled():
                    return not_started(target)
                case Exited() | Silent():
                    return self._lost(target, message)

    def testing(self, target: str) -> Result:
        self._latest = _NO_PROGRESS
        self._latest_at = self._host.heard_at = monotonic()
        result: Result | None = None
        while True:
            match message := self._next(target):
                case Alive() | Started():
                    pass
                case Progress():
                    self._latest, self._latest_at = message, monotonic()
                    self._progress(target, message)
                case Result():
                    result = replace(message, fatal_plan=self._host.recorder.take())
                case _ if result is not None:
                    self.healthy = message == Exited(0)
                    return result
                case _ if self._cancelled():
                    return replace(self._known(target, Verdict.INCOMPLETE), limits=(_INTERRUPTED,))
                case Exited() | Silent():
                    return self._lost(target, message)

    def _next(self, target: str) -> "Message | Silent":
        while True:
            if self._cancelled_at is None and self._cancelled():
                self._cancelled_at = monotonic()
                self._host.cancel()
            if self._cancelled_at is not None:
                allowed = CANCELLED_WITH_FAILURES if self._latest.failures else CANCELLED
                if monotonic() - self._cancelled_at > allowed:
                    return Silent(allowed)
            if (message := self._host.listen()) is not None:
                return message
            if (age := monotonic() - self._latest_at) >= TICK:
                self._progress(target, replace(self._latest, seconds=self._latest.seconds + age))

    def _lost(self, target: str, end: Exited | Silent) -> Result:
        note = " It had already found a failure: leave out --keep-going to see it."
        loss = self._host.loss(end, note if self._latest.failures else "")
        known = self._known(target, Verdict.ERROR)
        return replace(known, message=loss.message, fatal_plan=loss.plan)

    def _known(self, target: str, verdict: Verdict) -> Result:
        self.healthy = False
        last = self._latest
        return Result(target, verdict, last.runs, last.redundant_runs, last.seconds)
