"""One test's workers on a cluster: a slot for each thread of each Dask worker.

Every task is pinned to its worker and returns within a known time, so one that is late means a
worker that is frozen or cut off. Dask would take minutes to say so.
"""

import asyncio
import operator
import pickle
import pkgutil
import uuid
from collections.abc import Coroutine, Hashable, Iterator
from concurrent.futures import CancelledError
from contextlib import nullcontext, suppress
from dataclasses import replace
from queue import Empty, SimpleQueue
from typing import Any

import dask.config
from distributed import KilledWorker

from everypath.model.errors import EverypathError
from everypath.search.parallel.coordinator import Recall
from everypath.search.parallel.messages import Report, WorkUnit
from everypath.workers.cluster import agent, bundle
from everypath.workers.cluster.connection import CLOSE_SECONDS, ClusterError, Connection
from everypath.workers.cluster.needs import Needs, NotSentError
from everypath.workers.manifest import Manifest, this_system
from everypath.workers.messages import Begin, Job, Ready
from everypath.workers.placement import Placement
from everypath.workers.pools import Event, Joined, Left
from everypath.workers.supervisor import Loss

ROLL_CALL_SECONDS = 0.25
WAIT_SECONDS = 2.0
LATE_SECONDS = 6.0
WAITING = "waiting for a worker to join the cluster"
WAITING_AFTER = 3.0
# A time-out, a broken connection, or a task that Dask gave up because its worker or client went.
_OUT_OF_REACH = OSError, KilledWorker, CancelledError, asyncio.CancelledError


class _Refusal(Exception):
    """A worker cannot run this test as this machine would."""


class _Slot:
    def __init__(self, address: str, name: object) -> None:
        self.key = uuid.uuid4().hex
        self.address = address
        self.label = f"worker {address}" if name == address else f"worker {name} ({address})"
        self.units: asyncio.Queue[WorkUnit] = asyncio.Queue()
        self.number = 0  # of the last unit
        self.exchange: Any = None  # a future that holds the agent's function, on its worker
        self.is_open = False
        self.is_gone = False


class ClusterPool:
    """Its public methods are for the coordinator's thread, and all others run on the event loop."""

    def __init__(
        self,
        connection: Connection,
        job: Job,
        order: Begin,
        manifest: Manifest,
        placement: Placement,
    ) -> None:
        self._connection = connection
        self._places = (
            nullcontext() if placement.jobs is None else asyncio.Semaphore(placement.jobs)
        )
        self._send = placement.send
        self._job = job
        self._joined: set[Hashable] = set()
        self._tasks: set[asyncio.Task[None]] = set()
        self._slots: dict[tuple[str, int], tuple[_Slot, asyncio.Task[None]]] = {}
        self._refusals: dict[str, str] = {}
        self._events: SimpleQueue[Event | EverypathError] = SimpleQueue()
        self.restock(order, manifest)

    def restock(self, order: Begin, manifest: Manifest) -> None:
        """Send these files to new processes. Whatever the old ones have said is dropped."""
        self.close()
        self._events = SimpleQueue()
        for slot in self._joined:
            self._events.put((slot, Left()))
        self._manifest = replace(manifest, variables={})  # the bundle decides those
        loaded = bundle.load(self._job, order, manifest, self._send)
        self._bundle, self._needs = pickle.dumps(loaded), Needs(loaded.job)
        self._connection.loop.call_soon_threadsafe(self._spawn, self._call_the_roll())

    def explain(self, message: str) -> None:
        self._needs.explain(message)

    def close(self) -> None:
        self._connection.wait(self._close())

    def grow(self) -> None:
        """Every worker that the cluster has is already asked to join."""

    def send(self, worker: Hashable, order: WorkUnit | Recall) -> None:
        assert isinstance(worker, _Slot)
        soon = self._connection.loop.call_soon_threadsafe
        if isinstance(order, WorkUnit):
            worker.number = order.number
            soon(worker.units.put_nowait, order)
        else:
            soon(self._spawn, self._tell(worker, agent.recall, worker.number))

    def events(self, seconds: float) -> Iterator[Event]:
        with suppress(Empty):
            event = self._events.get(timeout=seconds)
            while not isinstance(event, EverypathError):
                slot, what = event
                if isinstance(what, Joined):
                    self._joined.add(slot)
                elif isinstance(what, Left | Loss):
                    self._joined.discard(slot)
                yield event
                event = self._events.get_nowait()
            raise event

    def _spawn(self, work: Coroutine[Any, Any, None]) -> asyncio.Task[None]:
        task = asyncio.ensure_future(work)
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)
        return task

    def _emit(self, slot: _Slot, what: Joined | Report | Left | Loss) -> None:
        """Nothing follows a slot's departure, even if its task has missed being cancelled."""
        if not slot.is_gone:
            slot.is_gone = isinstance(what, Left | Loss)
            self._events.put((slot, what))

    async def _close(self) -> None:
        # Again and again: wait_for, which Dask uses, can swallow a cancellation in Python 3.11.
        while self._tasks:
            for task in self._tasks:
                task.cancel()
            await asyncio.wait(self._tasks, timeout=0.05)
        slots = [slot for slot, _ in self._slots.values() if slot.is_open]
        self._slots.clear()
        await asyncio.gather(*(self._tell(slot, agent.vacate) for slot in slots))

    async def _call_the_roll(self) -> None:
        empty_for = 0.0
        while True:
            try:
                workers = await self._connection.workers()
            except ClusterError as error:
                self._events.put(error)
                return
            if workers and workers.keys() <= self._refusals.keys():
                reasons = "".join(f"\n{self._refusals[address]}" for address in workers)
                self._events.put(ClusterError(f"no worker of the cluster can run it.{reasons}"))
                return
            empty_for = 0.0 if workers else empty_for + ROLL_CALL_SECONDS
            if empty_for == WAITING_AFTER:
                self._events.put((None, Left(WAITING)))
            self._reseat(workers)
            await asyncio.sleep(ROLL_CALL_SECONDS)

    def _reseat(self, workers: dict[str, dict[str, Any]]) -> None:
        for place, (slot, task) in list(self._slots.items()):
            if task.done():
                del self._slots[place]
            elif slot.address not in workers:
                task.cancel()
                del self._slots[place]
                self._emit(slot, Left(f"{slot.label} has left, and its work is redone"))
        for address, worker in workers.items():
            for thread in range(0 if address in self._refusals else worker["nthreads"]):
                if (address, thread) not in self._slots:
                    slot = _Slot(address, worker["name"])
                    self._slots[address, thread] = slot, self._spawn(self._attend(slot))

    async def _attend(self, slot: _Slot) -> None:
        end: Left | Loss
        try:
            await self._check(slot)
            async with self._places:
                end = await self._open(slot) or await self._serve(slot)
            if isinstance(end, Loss):
                end = replace(end, message=f"on {slot.label}, {end.message}")
        except _OUT_OF_REACH:
            if (task := asyncio.current_task()) and task.cancelling():
                raise
            end = Left(f"{slot.label} does not answer, and its work is redone")
        except NotSentError as error:
            self._events.put(error)
            end = Left()
        except Exception as error:
            reason = str(error) if isinstance(error, _Refusal) else f"it raised {error!r}."
            self._refusals[slot.address] = f"{slot.label} is refused: {reason}"
            end = Left(self._refusals[slot.address])
        self._emit(slot, end)
        if slot.is_open:
            self._spawn(self._tell(slot, agent.vacate))

    async def _check(self, slot: _Slot) -> None:
        # By name, since the scheduler unpickles a task's function and may not have everypath.
        # With no time limit: a worker that is frozen, or busy for others, may yet come back.
        try:
            describe = self._submit(slot, pkgutil.resolve_name, _name_of(this_system))
            system = await self._submit(slot, operator.call, describe)
        except (ImportError, AttributeError):
            raise _Refusal("everypath is not installed there, or is another release.") from None
        if difference := replace(self._manifest, system=system).difference(self._manifest):
            raise _Refusal(f"{difference}.")

    async def _open(self, slot: _Slot) -> Left | Loss | None:
        slot.exchange = self._submit(slot, pkgutil.resolve_name, _name_of(agent.exchange))
        slot.is_open = True
        answer = await self._ask(slot, self._bundle, WAIT_SECONDS)
        if isinstance(answer, Ready):
            if difference := replace(answer.manifest, variables={}).difference(self._manifest):
                raise _Refusal(f"{difference}.")
            self._emit(slot, Joined())
            return None
        if isinstance(answer, Loss) and (answer.is_error or answer.is_stuck):
            self._needs.explain(answer.message)
            raise _Refusal(answer.message)
        assert isinstance(answer, Left | Loss)
        return answer

    async def _serve(self, slot: _Slot) -> Left | Loss:
        while True:
            try:
                async with asyncio.timeout(agent.LEASE_SECONDS / 3):
                    unit = await slot.units.get()
            except TimeoutError:
                answer = await self._exchange(slot, pickle.dumps(None), 0)  # keeps the lease
            else:
                answer = await self._ask(slot, pickle.dumps(unit), unit.seconds + WAIT_SECONDS)
            if isinstance(answer, Left | Loss):
                return answer
            if isinstance(answer, Report):
                self._emit(slot, answer)

    async def _ask(self, slot: _Slot, order: bytes, seconds: float) -> object:
        while (answer := await self._exchange(slot, order, seconds)) is None:
            order, seconds = pickle.dumps(None), WAIT_SECONDS
        return answer

    async def _exchange(self, slot: _Slot, order: bytes, seconds: float) -> object:
        # A megabyte a second is allowed for, so that a large bundle is not taken for silence.
        async with asyncio.timeout(seconds + LATE_SECONDS + len(order) / 1e6):
            task = self._submit(slot, operator.call, slot.exchange, slot.key, order, seconds)
            answer, wants = pickle.loads(await task)
        self._needs.check(wants)
        return answer

    def _submit(self, slot: _Slot, *call: object) -> Any:
        key = f"everypath-{uuid.uuid4().hex}"
        # Dask would warn the user of a large bundle, with advice that only we could take.
        with dask.config.set({"distributed.admin.large-graph-warning-threshold": "1 PB"}):
            return self._connection.client.submit(*call, key=key, workers=[slot.address])

    async def _tell(self, slot: _Slot, function: object, *arguments: object) -> None:
        """Runs at once, beside the worker's tasks. It only hastens what would happen anyway."""
        with suppress(Exception):
            async with asyncio.timeout(CLOSE_SECONDS):
                client = self._connection.client
                await client.run(function, slot.key, *arguments, workers=[slot.address])


def _name_of(function: Any) -> str:
    return f"{function.__module__}:{function.__name__}"
