"""A Dask cluster on this machine that listens on loopback alone.

Dask's own LocalCluster would import the caller's main module again in each worker, and leave them
in the terminal's process group, where Ctrl-C ends them before their work is saved.
"""

import asyncio
import os
import shutil
import subprocess
import sys
import tempfile
import threading
from pathlib import Path
from typing import Any

import dask.config
from distributed import Scheduler, Worker

from everypath.system.secrets.judging import is_of_the_machine

HOST = "127.0.0.1"
MAX_RESTARTS = 20
# No web pages, and none of the monitoring behind them, which takes a twentieth of a core apiece.
_SETTINGS: dict[str, object] = {
    "distributed.scheduler.http.routes": [],
    "distributed.worker.http.routes": [],
    "distributed.worker.profile.enabled": False,
    "distributed.admin.tick.interval": "1s",
    "distributed.admin.system-monitor.interval": "10s",
}
_DASK_SETTINGS = ("DASK_DISTRIBUTED__", "DASK_CONFIG", "DASK_ROOT_CONFIG")
_BOOT = f"import sys; sys.path.append(sys.argv[1]); from {__name__} import main; main()"


class Loopback:
    def __init__(self, size: int) -> None:
        self._size = size
        self._scheduler: Any = None
        self._processes: list[subprocess.Popen[bytes]] = []
        self._restarts = 0
        self._folder = tempfile.TemporaryDirectory(prefix="everypath-", ignore_cleanup_errors=True)

    async def start(self) -> str:
        """The scheduler's address."""
        with dask.config.set(_SETTINGS | {"temporary-directory": self._folder.name}):
            self._scheduler = await Scheduler(
                host=HOST, port=0, dashboard=False, dashboard_address=f"{HOST}:0"
            )
        self._processes = [self._spawn() for _ in range(self._size)]
        return str(self._scheduler.address)

    def revive(self) -> bool:
        """Replace the workers that have died. False if they keep dying."""
        for index, process in enumerate(self._processes):
            if process.poll() is not None:
                process.communicate()
                self._restarts += 1
                self._processes[index] = self._spawn()
        return self._restarts <= MAX_RESTARTS + self._size

    async def close(self) -> None:
        for process in self._processes:
            process.kill()
        for process in self._processes:
            process.communicate()
        if self._scheduler:
            await self._scheduler.close()
        self._folder.cleanup()

    def _spawn(self) -> subprocess.Popen[bytes]:
        arguments = str(Path(__file__).parents[3]), self._scheduler.address, self._folder.name
        return subprocess.Popen(
            [sys.executable, "-P", "-c", _BOOT, *arguments],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            env={name: value for name, value in os.environ.items() if _is_needed(name)},
            start_new_session=True,
        )


def _is_needed(name: str) -> bool:
    """A worker has no more of the environment than one on another machine would."""
    return is_of_the_machine(name) or name.startswith(_DASK_SETTINGS)


def main() -> None:
    """A worker, which ends when its standard input does, however its parent has ended."""

    def outlive_nobody() -> None:
        os.read(0, 1)
        shutil.rmtree(sys.argv[3], ignore_errors=True)
        os._exit(0)

    async def work(address: str, folder: str) -> None:
        settings = {"nthreads": 1, "memory_limit": 0, "local_directory": folder}
        async with Worker(address, host=HOST, dashboard_address=f"{HOST}:0", **settings) as worker:
            await worker.finished()

    threading.Thread(target=outlive_nobody, daemon=True).start()
    dask.config.set(_SETTINGS)
    asyncio.run(work(*sys.argv[2:]))
