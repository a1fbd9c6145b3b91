"""Workers on this machine. Each imports a file once, and is kept for all of its tests."""

import selectors
from collections.abc import Hashable, Iterator
from time import monotonic
from typing import TypeVar

from everypath.model.errors import TargetError
from everypath.search.parallel.coordinator import Recall
from everypath.search.parallel.messages import Report, WorkUnit
from everypath.workers.manifest import Manifest
from everypath.workers.messages import Begin, End, Job, Loaded, Ready
from everypath.workers.pools import Event, Joined, Left
from everypath.workers.supervisor import TICK, Cancelled, Loss
from everypath.workers.worker import ENDING_SECONDS, Worker

MAX_STARTS = 3
_Wanted = TypeVar("_Wanted")


class Interrupted(Exception):
    """The search was cancelled before it began."""


class LocalPool:
    def __init__(self, job: Job, size: int, cancelled: Cancelled) -> None:
        self._job = job
        self._size = size
        self._cancelled = cancelled
        self._selector = selectors.DefaultSelector()
        self._spare: list[Worker] = []  # those that are between tests
        self._begun: dict[Worker, bool] = {}  # the others, and whether each has joined
        self._test: tuple[Begin, Manifest] | None = None
        self._first: list[Event] = []
        self._checked_at = monotonic()

    def close(self) -> None:
        for worker in [*self._spare, *self._begun]:
            worker.close()
        self._selector.close()

    def load(self) -> tuple[str, ...]:
        """The names of the tests."""
        worker, loaded = self._start_one(None, Loaded)
        self._retire(worker)
        return loaded.names

    def begin(self, order: Begin) -> Manifest:
        """Starts one worker on a test. Others follow only if the search turns out to need them."""
        worker, ready = self._start_one(order, Ready)
        self._begun[worker] = True
        self._test, self._first = (order, ready.manifest), [(worker, Joined())]
        return ready.manifest

    def end(self) -> None:
        for worker in self._begun:
            worker.send(End())
        deadline = monotonic() + ENDING_SECONDS
        for worker in list(self._begun):
            if worker.await_end(deadline):
                self._retire(worker)
            else:
                self._dismiss(worker)

    def grow(self) -> None:
        assert self._test
        while len(self._begun) < self._size:
            try:
                self._hire(self._test[0])
            except TargetError as error:
                if not self._begun:
                    raise
                self._first.append((None, self._do_without_more(str(error))))

    def send(self, worker: Hashable, order: WorkUnit | Recall) -> None:
        assert isinstance(worker, Worker)
        worker.send(order)

    def events(self, seconds: float) -> Iterator[Event]:
        first, self._first = self._first, []
        yield from first
        workers = [key.data for key, _ in self._selector.select(0 if first else seconds)]
        # Only the clock shows that one is silent, or that its host has gone.
        if monotonic() - self._checked_at >= TICK:
            workers, self._checked_at = list(self._begun), monotonic()
        for worker in workers:
            yield from self._hear(worker)

    def _hear(self, worker: Worker) -> Iterator[Event]:
        assert self._test
        while worker in self._begun and (answer := worker.receive(0)):
            if isinstance(answer, Loss):
                # The import or a fixture may need something that only one process can have.
                is_extra = answer.is_error and not self._begun[worker] and len(self._begun) > 1
                self._dismiss(worker)
                yield worker, self._do_without_more(answer.message) if is_extra else answer
            elif isinstance(answer, Ready):
                if difference := answer.manifest.difference(self._test[1]):
                    raise TargetError(f"the code changed during the search: {difference}.")
                self._begun[worker] = True
                yield worker, Joined()
            elif isinstance(answer, Report):
                yield worker, answer

    def _start_one(self, order: Begin | None, kind: type[_Wanted]) -> tuple[Worker, _Wanted]:
        """Waits for its first answer of that kind."""
        starts = 0
        while True:
            worker, starts = self._hire(order), starts + 1
            while not isinstance(answer := worker.receive(TICK), kind | Loss):
                if self._cancelled():
                    raise Interrupted
            if isinstance(answer, kind):
                return worker, answer
            assert isinstance(answer, Loss)
            self._dismiss(worker)
            if not answer.is_killed or starts == MAX_STARTS:
                raise TargetError(answer.message)

    def _do_without_more(self, reason: str) -> Left:
        self._size = len(self._begun)
        return Left(f"going on with fewer workers, since another cannot start: {reason}")

    def _hire(self, order: Begin | None) -> Worker:
        worker = self._spare.pop() if self._spare else Worker(self._job)
        self._begun[worker] = False
        self._selector.register(worker, selectors.EVENT_READ, worker)
        if order:
            worker.send(order)
        return worker

    def _retire(self, worker: Worker) -> None:
        self._forget(worker)
        self._spare.append(worker)

    def _dismiss(self, worker: Worker) -> None:
        self._forget(worker)
        worker.close()

    def _forget(self, worker: Worker) -> None:
        del self._begun[worker]
        self._selector.unregister(worker)
