"""One test's workers on a cluster: a seat for each thread of each Dask worker.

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
from everypath.workers.cluster import cargo, station
from everypath.workers.cluster.connection import CLOSE_SECONDS, ClusterError, Connection
from everypath.workers.cluster.needs import Needs, NotSentError
from everypath.workers.crew import Crew
from everypath.workers.inventory import Inventory, this_system
from everypath.workers.messages import Begin, Job, Ready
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


class _Seat:
    def __init__(self, address: str, name: object) -> None:
        self.key = uuid.uuid4().hex
        self.address = address
        self.label = f"worker {address}" if name == address else f"worker {name} ({address})"
        self.units: asyncio.Queue[WorkUnit] = asyncio.Queue()
        self.number = 0  # of the last unit
        self.exchange: Any = None  # a future that holds the station's function, on its worker
        self.is_open = False
        self.is_gone = False


class ClusterPool:
    """Its public methods are for the coordinator's thread, and all others run on the event loop."""

    def __init__(
        self, connection: Connection, job: Job, order: Begin, inventory: Inventory, crew: Crew
    ) -> None:
        self._connection = connection
        self._places = nullcontext() if crew.jobs is None else asyncio.Semaphore(crew.jobs)
        self._send = crew.send
        self._job = job
        self._joined: set[Hashable] = set()
        self._tasks: set[asyncio.Task[None]] = set()
        self._seats: dict[tuple[str, int], tuple[_Seat, asyncio.Task[None]]] = {}
        self._refusals: dict[str, str] = {}
        self._events: SimpleQueue[Event | EverypathError] = SimpleQueue()
        self.restock(order, inventory)

    def restock(self, order: Begin, inventory: Inventory) -> None:
        """Send these files to new processes. Whatever the old ones have said is dropped."""
        self.close()
        self._events = SimpleQueue()
        for seat in self._joined:
            self._events.put((seat, Left()))
        self._inventory = replace(inventory, variables={})  # the cargo decides those
        loaded = cargo.load(self._job, order, inventory, self._send)
        self._cargo, self._needs = pickle.dumps(loaded), Needs(loaded.job)
        self._connection.loop.call_soon_threadsafe(self._spawn, self._call_the_roll())

    def explain(self, message: str) -> None:
        self._needs.explain(message)

    def close(self) -> None:
        self._connection.wait(self._close())

    def grow(self) -> None:
        """Every worker that the cluster has is already asked to join."""

    def send(self, worker: Hashable, order: WorkUnit | Recall) -> None:
        assert isinstance(worker, _Seat)
        soon = self._connection.loop.call_soon_threadsafe
        if isinstance(order, WorkUnit):
            worker.number = order.number
            soon(worker.units.put_nowait, order)
        else:
            soon(self._spawn, self._tell(worker, station.recall, worker.number))

    def events(self, seconds: float) -> Iterator[Event]:
        with suppress(Empty):
            event = self._events.get(timeout=seconds)
            while not isinstance(event, EverypathError):
                seat, what = event
                if isinstance(what, Joined):
                    self._joined.add(seat)
                elif isinstance(what, Left | Loss):
                    self._joined.discard(seat)
                yield event
                event = self._events.get_nowait()
            raise event

    def _spawn(self, work: Coroutine[Any, Any, None]) -> asyncio.Task[None]:
        task = asyncio.ensure_future(work)
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)
        return task

    def _emit(self, seat: _Seat, what: Joined | Report | Left | Loss) -> None:
        """Nothing follows a seat's departure, even if its task has missed being cancelled."""
        if not seat.is_gone:
            seat.is_gone = isinstance(what, Left | Loss)
            self._events.put((seat, what))

    async def _close(self) -> None:
        # Again and again: wait_for, which Dask uses, can swallow a cancellation in Python 3.11.
        while self._tasks:
            for task in self._tasks:
                task.cancel()
            await asyncio.wait(self._tasks, timeout=0.05)
        seats = [seat for seat, _ in self._seats.values() if seat.is_open]
        self._seats.clear()
        await asyncio.gather(*(self._tell(seat, station.vacate) for seat in seats))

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
        for place, (seat, task) in list(self._seats.items()):
            if task.done():
                del self._seats[place]
            elif seat.address not in workers:
                task.cancel()
                del self._seats[place]
                self._emit(seat, Left(f"{seat.label} has left, and its work is redone"))
        for address, worker in workers.items():
            for thread in range(0 if address in self._refusals else worker["nthreads"]):
                if (address, thread) not in self._seats:
                    seat = _Seat(address, worker["name"])
                    self._seats[address, thread] = seat, self._spawn(self._attend(seat))

    async def _attend(self, seat: _Seat) -> None:
        end: Left | Loss
        try:
            await self._check(seat)
            async with self._places:
                end = await self._open(seat) or await self._serve(seat)
            if isinstance(end, Loss):
                end = replace(end, message=f"on {seat.label}, {end.message}")
        except _OUT_OF_REACH:
            if (task := asyncio.current_task()) and task.cancelling():
                raise
            end = Left(f"{seat.label} does not answer, and its work is redone")
        except NotSentError as error:
            self._events.put(error)
            end = Left()
        except Exception as error:
            reason = str(error) if isinstance(error, _Refusal) else f"it raised {error!r}."
            self._refusals[seat.address] = f"{seat.label} is refused: {reason}"
            end = Left(self._refusals[seat.address])
        self._emit(seat, end)
        if seat.is_open:
            self._spawn(self._tell(seat, station.vacate))

    async def _check(self, seat: _Seat) -> None:
        # By name, since the scheduler unpickles a task's function and may not have everypath.
        # With no time limit: a worker that is frozen, or busy for others, may yet come back.
        try:
            describe = self._submit(seat, pkgutil.resolve_name, _name_of(this_system))
            system = await self._submit(seat, operator.call, describe)
        except (ImportError, AttributeError):
            raise _Refusal("everypath is not installed there, or is another release.") from None
        if difference := replace(self._inventory, system=system).difference(self._inventory):
            raise _Refusal(f"{difference}.")

    async def _open(self, seat: _Seat) -> Left | Loss | None:
        seat.exchange = self._submit(seat, pkgutil.resolve_name, _name_of(station.exchange))
        seat.is_open = True
        answer = await self._ask(seat, self._cargo, WAIT_SECONDS)
        if isinstance(answer, Ready):
            if difference := replace(answer.inventory, variables={}).difference(self._inventory):
                raise _Refusal(f"{difference}.")
            self._emit(seat, Joined())
            return None
        if isinstance(answer, Loss) and (answer.is_error or answer.is_stuck):
            self._needs.explain(answer.message)
            raise _Refusal(answer.message)
        assert isinstance(answer, Left | Loss)
        return answer

    async def _serve(self, seat: _Seat) -> Left | Loss:
        while True:
            try:
                async with asyncio.timeout(station.LEASE_SECONDS / 3):
                    unit = await seat.units.get()
            except TimeoutError:
                answer = await self._exchange(seat, pickle.dumps(None), 0)  # keeps the lease
            else:
                answer = await self._ask(seat, pickle.dumps(unit), unit.seconds + WAIT_SECONDS)
            if isinstance(answer, Left | Loss):
                return answer
            if isinstance(answer, Report):
                self._emit(seat, answer)

    async def _ask(self, seat: _Seat, order: bytes, seconds: float) -> object:
        while (answer := await self._exchange(seat, order, seconds)) is None:
            order, seconds = pickle.dumps(None), WAIT_SECONDS
        return answer

    async def _exchange(self, seat: _Seat, order: bytes, seconds: float) -> object:
        # A megabyte a second is allowed for, so that large cargo is not taken for silence.
        async with asyncio.timeout(seconds + LATE_SECONDS + len(order) / 1e6):
            task = self._submit(seat, operator.call, seat.exchange, seat.key, order, seconds)
            answer, wants = pickle.loads(await task)
        self._needs.check(wants)
        return answer

    def _submit(self, seat: _Seat, *call: object) -> Any:
        key = f"everypath-{uuid.uuid4().hex}"
        # Dask would warn the user of large cargo, with advice that only we could take.
        with dask.config.set({"distributed.admin.large-graph-warning-threshold": "1 PB"}):
            return self._connection.client.submit(*call, key=key, workers=[seat.address])

    async def _tell(self, seat: _Seat, function: object, *arguments: object) -> None:
        """Runs at once, beside the worker's tasks. It only hastens what would happen anyway."""
        with suppress(Exception):
            async with asyncio.timeout(CLOSE_SECONDS):
                client = self._connection.client
                await client.run(function, seat.key, *arguments, workers=[seat.address])


def _name_of(function: Any) -> str:
    return f"{function.__module__}:{function.__name__}"
