"""The watch over one process that serves a coordinator, on this machine or on a cluster's."""

from dataclasses import dataclass, replace
from signal import SIGKILL, SIGTERM
from time import monotonic
from typing import TypeAlias

from everypath.model.plans import Plan
from everypath.model.results import Result
from everypath.search.parallel.messages import Report, WorkUnit
from everypath.workers.child import Child
from everypath.workers.messages import Begin, End, Exited, Job, Loaded, Order, Ready, Started
from everypath.workers.postmortem import died, evidence, stuck
from everypath.workers.wants import Want
from everypath.workers.watch import patience_with

# A process that is silent for this long is asked for its stack. One that is only in a long run
# answers that even from inside C code, so one that does not within as long again is frozen.
FROZEN_SECONDS = 3.0
# How long a worker gets to end its run, once the search is over.
ENDING_SECONDS = 1.0
_TICK = 0.02


@dataclass(frozen=True, slots=True)
class Loss:
    """A worker is of no more use."""

    message: str
    plan: Plan | None = None  # the run that it was making, which may be the cause
    is_error: bool = False  # it said so itself, and another worker would say the same
    is_stuck: bool = False
    is_killed: bool = False  # by a signal that usually comes from outside


Answer: TypeAlias = Loaded | Ready | Report | Loss


class Worker:
    def __init__(self, job: Job) -> None:
        self.wants: list[Want] = []  # on a cluster: what the test has asked for in vain
        self._job = job
        self._child = Child(replace(job, serves=True))
        self._pid = self._child.pid
        self._loaded = False
        self._owed = 1  # answers
        self._is_ending = False
        self._heard_at = self._probed_at = monotonic()
        self._is_probed = False

    def fileno(self) -> int:
        return self._child.fileno()

    def close(self) -> None:
        if self._loaded and not self._owed and self._pid == self._child.pid:
            self._child.send(End())
            self._child.finish()
        self._child.close()

    def await_end(self, deadline: float) -> bool:
        """After an `End`: whether the test is torn down, and the host is fit for another.

        The deadline is for the work that was under way, and not for the tear-down.
        """
        while self._owed:
            if isinstance(self.receive(_TICK), Loss):
                return False
            if self._owed > 1 and (monotonic() > deadline or not self._loaded):
                return False
        return True

    def send(self, order: Order) -> None:
        if isinstance(order, Begin | WorkUnit | End):
            self._is_ending = isinstance(order, End)
            self._owed += 1
            self._note_life()
        self._child.send(order)

    def receive(self, seconds: float) -> Answer | None:
        """Must be called every second or so while an answer is owed, and never after a loss."""
        while (message := self._child.receive(seconds)) is not None:
            seconds = 0
            self._note_life()
            match message:
                case Started(pid):
                    self._pid = pid
                case (str(name), str() | None as asker):
                    self.wants.append((name, asker))
                case Exited(0) if self._is_ending and self._owed == 1:
                    self._pid, self._owed, self._is_ending = self._child.pid, 0, False
                    return None
                case Exited(code):
                    loss = self._loss(died(code, importing=not self._loaded))
                    return replace(loss, is_killed=-code in (SIGKILL, SIGTERM))
                case Result():
                    plan = self._child.recorder.take()
                    return Loss(message.message, plan, is_error=plan is None)
                case Loaded() | Ready() | Report():
                    if not self._loaded:
                        self._child.last_words()  # what the import printed explains nothing later
                    self._loaded = True
                    self._owed -= 1
                    return message
        return self._check_silence() if self._owed else None

    def _note_life(self) -> None:
        self._heard_at = self._probed_at = monotonic()
        self._is_probed = False

    def _check_silence(self) -> Loss | None:
        now = monotonic()
        patience = patience_with(self._job, importing=not self._loaded)
        if now - self._heard_at > patience:
            self._child.ask_for_stack(self._pid)
            return replace(self._loss(stuck(patience, importing=not self._loaded)), is_stuck=True)
        if self._loaded and now - self._probed_at > FROZEN_SECONDS:
            stack, _ = self._child.last_words()
            if self._is_probed and not stack:
                return Loss("the process stopped answering.")
            self._child.ask_for_stack(self._pid, wait=0)
            self._probed_at, self._is_probed = now, True
        return None

    def _loss(self, what: str) -> Loss:
        return Loss(what + evidence(*self._child.last_words()), self._child.recorder.take())
