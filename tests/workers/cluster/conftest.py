"""A real Dask scheduler and workers on loopback, started with Dask's own commands."""

import json
import os
import signal
import subprocess
import sys
from contextlib import suppress
from importlib.util import find_spec

import pytest

from ..searches import wait_until

# They come with the extra `test-cluster`. Without it they are left out, except in CI.
collect_ignore_glob = [] if find_spec("distributed") or os.environ.get("CI") else ["test_*.py"]

LOOPBACK = "--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"


class Cluster:
    def __init__(self, folder):
        self.folder = folder
        self.processes = []
        file = folder / "scheduler.json"
        self.scheduler = self._start("scheduler", "--port", "0", "--scheduler-file", file)
        wait_until(lambda: file.exists() and file.read_text().endswith("}"))
        self.address = json.loads(file.read_text())["address"]

    def add_worker(self, name, threads=1, env=None):
        flags = "--name", name, "--nthreads", threads, "--no-nanny", "--memory-limit", 0
        return self._start("worker", self.address, *flags, "--local-directory", ".", env=env)

    def close(self):
        for process in self.processes:
            with suppress(ProcessLookupError):
                process.send_signal(signal.SIGKILL)
            process.wait()

    def _start(self, *arguments, env=None):
        with open(self.folder / "log.txt", "a") as log:
            process = subprocess.Popen(
                [sys.executable, "-m", "dask", *map(str, arguments), *LOOPBACK],
                cwd=self.folder,
                env=os.environ | {"DASK_TEMPORARY_DIRECTORY": str(self.folder)} | (env or {}),
                stdout=log,
                stderr=log,
            )
        self.processes.append(process)
        return process


@pytest.fixture
def cluster(tmp_path):
    folder = tmp_path / "cluster"
    folder.mkdir()
    cluster = Cluster(folder)
    yield cluster
    cluster.close()
