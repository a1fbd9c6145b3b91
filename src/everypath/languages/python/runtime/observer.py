"""How a trace hears of a run."""

from typing import Protocol

from everypath.languages.python.heap.stacks import Places
from everypath.languages.python.runtime.operations import Operation
from everypath.languages.python.runtime.threads import ThreadState


class Observer(Protocol):
    task_labels: list[str]

    def arrive(self, thread: ThreadState, places: Places = None) -> None:
        """The thread has come to an operation, and others may run before it is performed."""

    def perform(
        self, thread: ThreadState, operation: Operation, step: int | None, early: bool = False
    ) -> None:
        """`step` is None if it is no step of its own. `early`: it ends its timer early."""

    def access(self, thread: ThreadState, operation: Operation) -> None:
        """It performs an access that is only logged."""

    def describe(self, subject: str = "", value: str = "") -> int:
        """Say more about the last event than its source text does. Returns its number."""

    def settle(self) -> None:
        """The last write has been made, so read its value and let go of it."""

    def switch_task(self, thread: ThreadState, task: tuple[int, str] | None) -> None:
        """The thread now runs the asyncio task with this number and label, or none."""

    def close(self, threads: list[ThreadState], steps: int, deadlocked: bool) -> None: ...
