"""The connection to a Dask scheduler, on an event loop in a thread of its own."""

import asyncio
import logging
import ssl
import threading
from collections.abc import Coroutine
from contextlib import suppress
from typing import Any, TypeVar

from distributed import Client

from everypath.model.errors import EverypathError
from everypath.workers.cluster.loopback import Loopback
from everypath.workers.placement import LOCAL_CLUSTER

CONNECT_SECONDS = 5.0
CLOSE_SECONDS = 3.0
# What they log of lost workers and cancelled tasks, we report in our own words.
_LOGGERS = ("distributed", "tornado")

T = TypeVar("T")


class ClusterError(EverypathError):
    """The cluster cannot be reached, or has no worker that can run the test."""


class Connection:
    def __init__(self, address: str, local_size: int) -> None:
        self.address = address
        self.client: Any = None
        self._loopback = Loopback(local_size) if address == LOCAL_CLUSTER else None
        self._levels = {name: logging.getLogger(name).level for name in _LOGGERS}
        for name in _LOGGERS:
            logging.getLogger(name).setLevel(logging.CRITICAL + 1)
        self._threads_before = set(threading.enumerate())
        self.loop = asyncio.new_event_loop()
        self.loop.set_exception_handler(lambda loop, context: None)
        self._thread = threading.Thread(target=self.loop.run_forever, name="everypath", daemon=True)
        self._thread.start()
        try:
            self.wait(self._open())
        except BaseException:
            self.close()
            raise

    def wait(self, work: Coroutine[Any, Any, T]) -> T:
        return asyncio.run_coroutine_threadsafe(work, self.loop).result()

    async def workers(self) -> dict[str, dict[str, Any]]:
        """By address, what the scheduler knows of each."""
        if self._loopback and not self._loopback.revive():
            raise ClusterError("the workers of the local cluster keep dying.")
        try:
            identity = await asyncio.wait_for(self.client.scheduler.identity(), 6 * CONNECT_SECONDS)
        except Exception:
            raise ClusterError(f"the Dask scheduler at {self.address} was lost.") from None
        return dict(identity["workers"])

    def close(self) -> None:
        self.wait(self._close())
        self.loop.call_soon_threadsafe(self.loop.stop)
        self._thread.join()
        self.loop.close()
        # Dask keeps these for good. Under our name, a later search of a function does not take
        # them for threads of the test that it could not explore.
        for thread in set(threading.enumerate()) - self._threads_before:
            if thread.name.startswith(("Dask-", "Profile")):
                thread.name = f"everypath {thread.name}"
        for name, level in self._levels.items():
            logging.getLogger(name).setLevel(level)

    async def _open(self) -> None:
        try:
            address = await self._loopback.start() if self._loopback else self.address
            self.client = Client(
                address, asynchronous=True, set_as_default=False, timeout=CONNECT_SECONDS
            )
            await asyncio.wait_for(self.client, CONNECT_SECONDS + 1)
        except Exception as error:
            problem = f"the Dask scheduler at {self.address} cannot be reached: {_reason(error)}."
            raise ClusterError(problem) from None

    async def _close(self) -> None:
        if self.client is not None:
            with suppress(Exception):
                await asyncio.wait_for(self.client.close(), CLOSE_SECONDS)
        if self._loopback:
            await self._loopback.close()
        if others := asyncio.all_tasks() - {asyncio.current_task()}:
            for task in others:
                task.cancel()
            await asyncio.wait(others, timeout=CLOSE_SECONDS)


def _reason(error: BaseException) -> str:
    chain = [error]
    while cause := chain[-1].__cause__:
        chain.append(cause)
    text = " ".join(str(chain[-1]).split()).rstrip(".")
    if any(isinstance(link, ssl.SSLError) or "TLS" in str(link) for link in chain):
        return f"{text}. Check distributed.comm.tls in Dask's configuration"
    # Dask tries again and again, so a refusal and a time-out come to the same.
    if isinstance(error, TimeoutError) or str(error).startswith("Timed out"):
        return f"nothing answered there in {CONNECT_SECONDS:g} s"
    return text or type(error).__name__
