"""Runs a job in a host, and turns whatever happens there into one result for each test."""

import math
from collections.abc import Callable, Generator
from dataclasses import replace
from time import monotonic
from typing import TypeAlias

from everypath.model.errors import TargetError
from everypath.model.limits import Limit, LimitKind
from everypath.model.results import Progress, Result, Verdict
from everypath.workers.child import Child
from everypath.workers.messages import Alive, Exited, Job, Loaded, Message, Started
from everypath.workers.postmortem import died, evidence, stuck

OnProgress: TypeAlias = Callable[[str, Progress], None]
Cancelled: TypeAlias = Callable[[], bool]

# Seconds of silence after which a process counts as stuck. The executor stops endless loops and
# blocked calls itself, so these only catch what never returns to Python, and imports.
GRACE = 15.0  # on top of the time budget: instrumenting is not charged to it
UNBUDGETED_IMPORT = 30.0
UNBUDGETED_RUN = 120.0  # for each million steps that a run may take
# Seconds that a cancelled search gets to say what it knows; more if it has found something.
CANCELLED = 2.0
CANCELLED_WITH_FAILURES = 20.0

NOT_STARTED = Limit(LimitKind.INTERRUPTED, "interrupted before it started")
_INTERRUPTED = Limit(LimitKind.INTERRUPTED, "interrupted")
_NO_PROGRESS = Progress(0, 0, 0.0, 0, 0)
_TICK = 0.1


def run(job: Job, progress: OnProgress, cancelled: Cancelled) -> Generator[Result, None, None]:
    """A test that takes its process down costs one host: a new one runs the remaining tests."""
    while True:
        if cancelled():
            yield not_started(str(job.target))
            return
        try:
            child = Child(job)
        except TargetError as error:
            yield Result(str(job.target), Verdict.ERROR, message=str(error))
            return
        with child:
            watch = _Watch(child, job, progress, cancelled)
            loaded = watch.loading()
            if isinstance(loaded, Result):
                yield loaded
                return
            remaining = list(loaded.names)
            while remaining and watch.healthy and not cancelled():
                name = remaining.pop(0)
                job = replace(job, done=job.done | {name})
                yield watch.testing(str(replace(job.target, name=name)))
            if watch.healthy and not remaining:
                child.finish()
        if cancelled() or not remaining:
            yield from (not_started(str(replace(job.target, name=name))) for name in remaining)
            return


def patience_with(job: Job, *, importing: bool) -> float:
    """For how many seconds a process may be silent."""
    if job.debugger is not None:
        return math.inf
    if job.options.seconds < math.inf:
        return job.options.seconds + GRACE
    steps = min(max(job.options.max_steps, 1e6), 1e18)
    return UNBUDGETED_IMPORT if importing else UNBUDGETED_RUN * steps / 1e6


def not_started(target: str) -> Result:
    return Result(target, Verdict.INCOMPLETE, limits=(NOT_STARTED,))


class _Watch:
    def __init__(self, child: Child, job: Job, progress: OnProgress, cancelled: Cancelled) -> None:
        self.healthy = True
        self._child = child
        self._job = job
        self._progress = progress
        self._cancelled = cancelled
        self._cancelled_at: float | None = None
        self._latest = _NO_PROGRESS
        self._latest_at = monotonic()

    def loading(self) -> Loaded | Result:
        target = str(self._job.target)
        patience = patience_with(self._job, importing=True)
        while True:
            match self._next(target, patience):
                case Loaded() as loaded:
                    self._child.last_words()  # what the import printed explains nothing later
                    return loaded
                case Result() as result:
                    self._child.finish()
                    return result
                case _ if self._cancelled():
                    return not_started(target)
                case Exited(code):
                    return self._lost(target, died(code, importing=True))
                case None:
                    return self._stuck(target, self._child.pid, patience, importing=True)

    def testing(self, target: str) -> Result:
        self._latest, self._latest_at = _NO_PROGRESS, monotonic()
        patience = patience_with(self._job, importing=False)
        worker = self._child.pid
        result: Result | None = None
        while True:
            match self._next(target, patience):
                case Alive():
                    pass
                case Started(pid):
                    worker = pid
                case Progress() as latest:
                    self._latest, self._latest_at = latest, monotonic()
                    self._progress(target, latest)
                case Result() as final:
                    result = replace(final, fatal_plan=self._child.recorder.take())
                case Exited(0) if result is not None:
                    return result
                case _ if result is not None:
                    self.healthy = False
                    return result
                case _ if self._cancelled():
                    return self._known(target, Verdict.INCOMPLETE, limits=(_INTERRUPTED,))
                case Exited(code):
                    return self._lost(target, died(code, importing=False))
                case None:
                    return self._stuck(target, worker, patience, importing=False)

    def _next(self, target: str, patience: float) -> "Message | None":
        """The next message, or None when there is no point in waiting any longer."""
        began = monotonic()
        while True:
            if self._cancelled_at is None and self._cancelled():
                self._cancelled_at = monotonic()
                self._child.cancel()
            if self._cancelled_at is not None:
                allowed = CANCELLED_WITH_FAILURES if self._latest.failures else CANCELLED
                if monotonic() - self._cancelled_at > allowed:
                    return None
            if (message := self._child.receive(_TICK)) is not None:
                return message
            if monotonic() - began > patience:
                return None
            if (age := monotonic() - self._latest_at) >= _TICK:
                self._progress(target, replace(self._latest, seconds=self._latest.seconds + age))

    def _stuck(self, target: str, pid: int, seconds: float, *, importing: bool) -> Result:
        self._child.ask_for_stack(pid)
        is_search = self._job.case is None
        return self._lost(target, stuck(seconds, importing=importing, is_search=is_search))

    def _lost(self, target: str, what: str) -> Result:
        if self._latest.failures:
            what += " It had already found a failure: leave out --keep-going to see it."
        message = what + evidence(*self._child.last_words())
        plan = self._child.recorder.take()
        return replace(self._known(target, Verdict.ERROR), message=message, fatal_plan=plan)

    def _known(self, target: str, verdict: Verdict, limits: tuple[Limit, ...] = ()) -> Result:
        self.healthy = False
        last = self._latest
        return Result(target, verdict, last.runs, last.redundant_runs, last.seconds, limits=limits)
