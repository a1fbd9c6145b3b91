"""A handle on one host that serves a coordinator, on this machine or on a cluster's."""

from dataclasses import replace
from time import monotonic
from typing import TypeAlias

from everypath.model.results import Result
from everypath.search.parallel.messages import Report, WorkUnit
from everypath.workers.messages import Begin, End, Exited, Job, Loaded, Order, Ready
from everypath.workers.supervisor import Loss, Silent, Supervisor
from everypath.workers.wants import Want

# A process that is silent for this long is asked for its stack. One that is only in a long run
# answers that even from inside C code, so one that does not within as long again is frozen.
FROZEN_SECONDS = 3.0
# How long a worker gets to end its run, once the search is over.
ENDING_SECONDS = 1.0
_TICK = 0.02

Answer: TypeAlias = Loaded | Ready | Report | Loss


class Worker:
    def __init__(self, job: Job) -> None:
        self.wants: list[Want] = []  # on a cluster: what the test has asked for in vain
        self._host = Supervisor(replace(job, serves=True))
        self._owed = 1  # answers
        self._is_ending = False
        self._probed_at = 0.0  # when it was last asked for its stack

    def fileno(self) -> int:
        return self._host.fileno()

    def close(self) -> None:
        host = self._host
        if not (host.importing or self._owed) and host.running_pid == host.pid:
            host.send(End())
            host.finish()
        host.close()

    def await_end(self, deadline: float) -> bool:
        """After an `End`: whether the test is torn down, and the host is fit for another.

        The deadline is for the work that was under way, and not for the tear-down.
        """
        while self._owed:
            if isinstance(self.receive(_TICK), Loss):
                return False
            if self._owed > 1 and (monotonic() > deadline or self._host.importing):
                return False
        return True

    def send(self, order: Order) -> None:
        if isinstance(order, Begin | WorkUnit | End):
            self._is_ending = isinstance(order, End)
            self._owed += 1
            self._host.heard_at = monotonic()
        self._host.send(order)

    def receive(self, seconds: float) -> Answer | None:
        """Must be called every second or so while an answer is owed, and never after a loss."""
        while (message := self._host.listen(seconds)) is not None:
            seconds = 0
            match message:
                case (str(name), str() | None as asker):
                    self.wants.append((name, asker))
                case Exited(0) if self._is_ending and self._owed == 1:
                    self._owed, self._is_ending = 0, False
                    return None
                case Silent() if not self._owed:
                    return None
                case Exited() | Silent():
                    return self._host.loss(message)
                case Result():
                    plan = self._host.recorder.take()
                    return Loss(message.message, plan, is_error=plan is None)
                case Loaded() | Ready() | Report():
                    self._owed -= 1
                    return message
        return Loss("the process stopped answering.") if self._owed and self._is_frozen() else None

    def _is_frozen(self) -> bool:
        host, now = self._host, monotonic()
        if host.importing or now - max(host.heard_at, self._probed_at) <= FROZEN_SECONDS:
            return False
        stack, _ = host.last_words()
        if self._probed_at > host.heard_at and not stack:
            return True
        host.ask_for_stack(host.running_pid, wait=0)
        self._probed_at = now
        return False
