"""Where a search runs, and where it is saved. None of it changes what the search means."""

import os
from dataclasses import dataclass

LOCAL_CLUSTER = "local"


@dataclass(frozen=True, slots=True)
class Placement:
    jobs: int | None = None  # workers on this machine, or the most to take from a cluster
    cluster: str | None = None  # the address of a Dask scheduler, or "local"
    checkpoint: str | None = None
    send: tuple[str, ...] = ()  # the variables and paths that a cluster's workers may have

    @property
    def needs_coordinator(self) -> bool:
        return (self.jobs or 1) > 1 or self.cluster is not None or self.checkpoint is not None


def cores() -> int:
    """Those that this process may use."""
    affinity = getattr(os, "sched_getaffinity", None)
    return len(affinity(0)) if affinity else os.cpu_count() or 1
