"""The seam between a coordinator and wherever its workers are."""

from collections.abc import Hashable, Iterator
from dataclasses import dataclass
from typing import Protocol, TypeAlias, runtime_checkable

from everypath.search.parallel.coordinator import Recall
from everypath.search.parallel.messages import Report, WorkUnit
from everypath.workers.manifest import Manifest
from everypath.workers.messages import Begin
from everypath.workers.supervisor import Loss


@dataclass(frozen=True, slots=True)
class Joined:
    """It has the same code, and is ready for a unit."""


@dataclass(frozen=True, slots=True)
class Left:
    """It went away or was turned away, which is no fault of the test."""

    notice: str = ""


Event: TypeAlias = tuple[Hashable, Joined | Report | Loss | Left]


class Pool(Protocol):
    """The workers of one test. Nothing more is heard of one after its `Loss` or `Left`."""

    def grow(self) -> None:
        """There is work that nobody is free to take."""

    def send(self, worker: Hashable, order: WorkUnit | Recall) -> None: ...

    def events(self, seconds: float) -> Iterator[Event]:
        """Waits at most this long for the first. Raises `EverypathError` if none can ever come."""


@runtime_checkable
class RemotePool(Pool, Protocol):
    """Workers on other machines, which have only the files and variables that are sent."""

    def restock(self, order: Begin, manifest: Manifest) -> None: ...

    def explain(self, message: str) -> None:
        """A run failed there and not here. Raises `EverypathError` if it lacked something."""
