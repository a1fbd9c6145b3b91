"""Listens to one host, and says what became of it if it dies or stops answering."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from signal import SIGKILL, SIGTERM
from time import monotonic
from typing import TypeAlias

from everypath.model.plans import Plan
from everypath.workers.child import Child
from everypath.workers.messages import Exited, Job, Loaded, Message, Started
from everypath.workers.postmortem import died, evidence, stuck

Cancelled: TypeAlias = Callable[[], bool]

# Seconds of silence after which a process counts as stuck. The executor stops endless loops and
# blocked calls itself, so these only catch what never returns to Python, and imports.
GRACE = 15.0  # on top of the time budget: instrumenting is not charged to it
UNBUDGETED_IMPORT = 30.0
UNBUDGETED_RUN = 120.0  # for each million steps that a run may take
TICK = 0.1


@dataclass(frozen=True, slots=True)
class Silent:
    """Nothing has been heard for longer than the timeout."""

    seconds: float


@dataclass(frozen=True, slots=True)
class Loss:
    """A worker is of no more use."""

    message: str
    plan: Plan | None = None  # the run that it was making, which may be the cause
    is_error: bool = False  # it said so itself, and another worker would say the same
    is_stuck: bool = False
    is_killed: bool = False  # by a signal that usually comes from outside


def silence_timeout(job: Job, *, importing: bool) -> float:
    """For how many seconds a process may be silent."""
    if job.debugger is not None:
        return math.inf
    if job.options.seconds < math.inf:
        return job.options.seconds + GRACE
    steps = min(max(job.options.max_steps, 1e6), 1e18)
    return UNBUDGETED_IMPORT if importing else UNBUDGETED_RUN * steps / 1e6


class Supervisor(Child):
    def __init__(self, job: Job, *, is_search: bool = True) -> None:
        """Only a search has a `--time` that the user could raise."""
        super().__init__(job)
        self.importing = True
        self.running_pid = self.pid  # the host, or the worker that it has forked
        self.heard_at = monotonic()  # set it when an answer begins to be owed
        self._job = job
        self._is_search = is_search

    def listen(self, seconds: float = TICK) -> "Message | Silent | None":
        """The next message, or None if none comes within these seconds."""
        match message := self.receive(seconds):
            case None:
                timeout = silence_timeout(self._job, importing=self.importing)
                return Silent(timeout) if monotonic() - self.heard_at > timeout else None
            case Loaded():
                self.importing = False
                self.last_words()  # what the import printed explains nothing later
            case Started(pid):
                self.running_pid = pid
            case Exited():
                self.running_pid = self.pid
        self.heard_at = monotonic()
        return message

    def loss(self, end: Exited | Silent, note: str = "") -> Loss:
        """Explain it, with the process's stack and last output."""
        if isinstance(end, Exited):
            what, is_killed = died(end.code, self.importing), -end.code in (SIGKILL, SIGTERM)
        else:
            self.ask_for_stack(self.running_pid)
            what, is_killed = stuck(end.seconds, self.importing, self._is_search), False
        message = what + note + evidence(*self.last_words())
        is_stuck = isinstance(end, Silent)
        return Loss(message, self.recorder.take(), is_stuck=is_stuck, is_killed=is_killed)
