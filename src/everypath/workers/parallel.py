"""Runs a job on several workers, or from a checkpoint, with one result for each test."""

from collections.abc import Generator
from contextlib import closing
from dataclasses import replace
from importlib.util import find_spec
from typing import TYPE_CHECKING

from everypath.model.errors import EverypathError
from everypath.model.results import Result, Verdict
from everypath.search.parallel.coordinator import Snapshot
from everypath.workers import reproduce, serial
from everypath.workers.checkpoints import Checkpoint, Saved
from everypath.workers.coordination import Coordination
from everypath.workers.local import Interrupted, LocalPool
from everypath.workers.messages import Begin, Job
from everypath.workers.placement import Placement, cores
from everypath.workers.supervisor import Cancelled

if TYPE_CHECKING:
    from everypath.workers.cluster.connection import Connection


class ParallelRunner:
    """Holds what all the jobs of one command share: a checkpoint, and a cluster's connection."""

    def __init__(self, placement: Placement, checkpoint: Checkpoint | None) -> None:
        self._placement = placement
        self._checkpoint = checkpoint
        self._connection = (
            _connect(placement.cluster, placement.jobs) if placement.cluster else None
        )

    def close(self) -> None:
        if self._connection:
            self._connection.close()

    def run(
        self, job: Job, progress: serial.OnProgress, cancelled: Cancelled
    ) -> Generator[Result, None, None]:
        with closing(LocalPool(job, self._placement.jobs or 1, cancelled)) as local:
            try:
                names = local.load()
            except (Interrupted, EverypathError) as error:
                yield _unsearched(str(job.target), error)
                return
            for name in names:
                try:
                    result = self._search(job, name, local, progress, cancelled)
                except (Interrupted, EverypathError) as error:
                    result = _unsearched(str(replace(job.target, name=name)), error)
                local.end()
                yield result

    def _search(
        self,
        job: Job,
        name: str,
        local: LocalPool,
        progress: serial.OnProgress,
        cancelled: Cancelled,
    ) -> Result:
        if cancelled():
            raise Interrupted
        checkpoint = self._checkpoint
        saved = checkpoint.get(str(replace(job.target, name=name))) if checkpoint else None
        state = saved.snapshot if saved else Snapshot()
        order = Begin(name, state.assumptions.preloaded_modules)
        manifest = local.begin(order)
        if checkpoint and saved:
            checkpoint.check(saved, manifest)
        failures, limits = reproduce.find_again(job, name, saved.failures if saved else ())
        state = replace(state, failures=state.failures | failures, limits=state.limits + limits)
        start = Saved(manifest, state, is_outdated=bool(saved and saved.is_outdated))
        if self._connection is None:
            return Coordination(job, name, start, local, checkpoint, progress, cancelled).finish()
        from everypath.workers.cluster.pool import ClusterPool

        local.end()
        pool = ClusterPool(self._connection, job, order, manifest, self._placement)
        with closing(pool):
            return Coordination(job, name, start, pool, checkpoint, progress, cancelled).finish()


def _connect(address: str, jobs: int | None) -> "Connection":
    if find_spec("distributed") is None:
        raise EverypathError(
            "--cluster needs Dask. Install everypath with its `cluster` extra: "
            'pip install ".[cluster]" in its folder.'
        )
    from everypath.workers.cluster.connection import Connection

    return Connection(address, jobs or cores())


def _unsearched(target: str, error: Exception) -> Result:
    if isinstance(error, Interrupted):
        return serial.not_started(target)
    return Result(target, Verdict.ERROR, message=str(error))
