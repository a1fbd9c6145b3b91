"""Sections that the user trusts, inside which a thread is switched only if it blocks."""

from everypath.languages.python.heap.flags import live
from everypath.languages.python.runtime import current
from everypath.languages.python.runtime.threads import ThreadState


class Atomic:
    """All the steps of the section are joined into its first, so its conflicts are still seen."""

    __slots__ = ("_name", "_thread")

    def __init__(self, name: str = "") -> None:
        self._name = name
        self._thread: ThreadState | None = None

    def __enter__(self) -> None:
        if live.on:
            self._thread = current.run.thread
            current.run.switching.enter_atomic(self._thread)
            if self._name:
                current.run.record.trusted.add(self._name)

    def __exit__(self, *_: object) -> None:
        if self._thread:
            current.run.switching.leave_atomic(self._thread)
