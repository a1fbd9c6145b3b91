"""The side that runs in a Dask worker: one process for each slot, kept from task to task."""

import asyncio
import os
import pickle
import shutil
import tempfile
import threading
from time import monotonic

from distributed import get_worker

from everypath.model.errors import TargetError
from everypath.search.parallel.coordinator import Recall
from everypath.search.parallel.messages import WorkUnit
from everypath.workers.cluster.bundle import Bundle, is_in_place, unload
from everypath.workers.messages import End, Loaded
from everypath.workers.pools import Left
from everypath.workers.supervisor import Loss
from everypath.workers.wants import Want
from everypath.workers.worker import ENDING_SECONDS, Answer, Worker

# A slot that no task has come to for this long has lost its coordinator, and ends its process.
LEASE_SECONDS = 10.0
_TICK = 0.02

_slots: dict[str, "_Slot"] = {}


def exchange(key: str, order: bytes, seconds: float) -> bytes:
    """Pass on an order, if there is one, and wait a bounded time for the answer that is owed.

    The test's new wants go with it. We pickle all these, so that the scheduler needs no everypath.
    """
    request = pickle.loads(order)
    answer: Answer | Left | None = Left(
        "a worker went without orders for too long, and starts again"
    )
    if isinstance(request, Bundle):
        try:
            _slots[key], request = _Slot(key, request), None
        except TargetError as error:
            answer = Loss(str(error), is_error=True)
        except OSError as error:
            answer = Loss(f"it cannot set the test up ({error.strerror}).", is_error=True)
    if slot := _slots.get(key):
        answer = slot.exchange(request, seconds)
    return pickle.dumps((answer, slot.new_wants() if slot else []))


def recall(key: str, number: int) -> None:
    """It may overtake the task that brings that unit."""
    if slot := _slots.get(key):
        slot.recalled = number


async def vacate(key: str) -> None:
    if slot := _slots.get(key):
        await asyncio.to_thread(slot.close)  # a tear-down must not hold up Dask's event loop


class _Slot:
    def __init__(self, key: str, bundle: Bundle) -> None:
        self.recalled = 0
        self._key = key
        self._number: int | None = None  # of the unit under way, until it is recalled
        self._folder: str | None = None
        job = bundle.job
        if not is_in_place(bundle):
            folder = tempfile.mkdtemp(prefix="everypath-", dir=get_worker().local_directory)
            self._folder = os.path.realpath(folder)
            job = unload(bundle, self._folder)
        self._worker = Worker(job)
        self._worker.send(bundle.order)
        self._in_use = threading.Lock()
        self._closed = threading.Event()
        self._lease = monotonic() + LEASE_SECONDS
        threading.Thread(target=self._expire, name="everypath lease", daemon=True).start()

    def exchange(self, unit: WorkUnit | None, seconds: float) -> Answer | None:
        deadline = monotonic() + seconds
        self._lease = deadline + LEASE_SECONDS
        with self._in_use:
            if unit and not self._closed.is_set():
                self._number = unit.number
                self._worker.send(unit)
            while not self._closed.is_set():
                if self._number == self.recalled:
                    self._number = None
                    self._worker.send(Recall())
                answer = self._worker.receive(_TICK)
                if not isinstance(answer, Loaded) and (answer or monotonic() >= deadline):
                    return answer
        return None

    def new_wants(self) -> list[Want]:
        wants, self._worker.wants = self._worker.wants, []
        return wants

    def close(self) -> None:
        if _slots.pop(self._key, None) is None:
            return
        self._closed.set()
        with self._in_use:
            self._worker.send(End())
            self._worker.await_end(monotonic() + ENDING_SECONDS)
            self._worker.close()
        if self._folder:
            shutil.rmtree(self._folder, ignore_errors=True)

    def _expire(self) -> None:
        while not self._closed.wait(1):
            if monotonic() > self._lease:
                self.close()
