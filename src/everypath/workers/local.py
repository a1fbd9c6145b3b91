"""Workers on this machine. Each imports a file once, and is kept for all of its tests."""

import selectors
from collections.abc import Hashable, Iterator
from time import monotonic
from typing import TypeVar

from everypath.model.errors import TargetError
from everypath.search.coordinator import Recall
from everypath.search.units import Report, Unit
from everypath.workers.inventory import Inventory
from everypath.workers.messages import Begin, End, Job, Loaded, Ready
from everypath.workers.pools import Event, Joined, Left
from everypath.workers.watch import Cancelled
from everypath.workers.worker import ENDING_SECONDS, Loss, Worker

_TICK = 0.1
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
        self._begun: set[Worker] = set()
        self._test: tuple[Begin, Inventory] | None = None
        self._first: list[Event] = []
        self._checked_at = monotonic()

    def close(self) -> None:
        for worker in [*self._spare, *self._begun]:
            worker.close()
        self._selector.close()

    def load(self) -> tuple[str, ...]:
        """The names of the tests."""
        worker = self._hire()
        names = self._wait_for(worker, Loaded).names
        self._retire(worker)
        return names

    def begin(self, order: Begin) -> Inventory:
        """Starts one worker on a test. Others follow only if the search turns out to need them."""
        worker = self._hire()
        worker.send(order)
        inventory = self._wait_for(worker, Ready).inventory
        self._test, self._first = (order, inventory), [(worker, Joined())]
        return inventory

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
                self._hire().send(self._test[0])
            except TargetError as error:
                if not self._begun:
                    raise
                self._size = len(self._begun)
                self._first.append((None, Left(f"going on with {self._size} workers: {error}")))

    def send(self, worker: Hashable, order: Unit | Recall) -> None:
        assert isinstance(worker, Worker)
        worker.send(order)

    def events(self, seconds: float) -> Iterator[Event]:
        first, self._first = self._first, []
        yield from first
        workers = [key.data for key, _ in self._selector.select(0 if first else seconds)]
        # Only the clock shows that one is silent, or that its host has gone.
        if monotonic() - self._checked_at >= _TICK:
            workers, self._checked_at = list(self._begun), monotonic()
        for worker in workers:
            yield from self._hear(worker)

    def _hear(self, worker: Worker) -> Iterator[Event]:
        assert self._test
        while worker in self._begun and (answer := worker.receive(0)):
            if isinstance(answer, Loss):
                self._dismiss(worker)
                yield worker, answer
            elif isinstance(answer, Ready):
                if difference := answer.inventory.difference(self._test[1]):
                    raise TargetError(f"the code changed during the search: {difference}.")
                yield worker, Joined()
            elif isinstance(answer, Report):
                yield worker, answer

    def _wait_for(self, worker: Worker, kind: type[_Wanted]) -> _Wanted:
        while not isinstance(answer := worker.receive(_TICK), kind):
            if isinstance(answer, Loss):
                self._dismiss(worker)
                raise TargetError(answer.message)
            if self._cancelled():
                raise Interrupted
        return answer

    def _hire(self) -> Worker:
        try:
            worker = self._spare.pop() if self._spare else Worker(self._job)
        except OSError as error:
            raise TargetError(f"a worker cannot be started ({error.strerror}).") from None
        self._begun.add(worker)
        self._selector.register(worker, selectors.EVENT_READ, worker)
        return worker

    def _retire(self, worker: Worker) -> None:
        self._forget(worker)
        self._spare.append(worker)

    def _dismiss(self, worker: Worker) -> None:
        self._forget(worker)
        worker.close()

    def _forget(self, worker: Worker) -> None:
        self._begun.remove(worker)
        self._selector.unregister(worker)
