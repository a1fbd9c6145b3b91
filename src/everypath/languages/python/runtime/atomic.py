"""Sections that the user trusts, inside which a thread is switched only if it blocks."""

from everypath.languages.python.heap.flags import live
from everypath.languages.python.runtime.threads import ThreadState


class Atomic:
    """All the steps of the section are joined into its first, so its conflicts are still seen."""

    __slots__ = ("_name", "_strand")

    def __init__(self, name: str = "") -> None:
        self._name = name
        self._strand: ThreadState | None = None

    def __enter__(self) -> None:
        if live.on:
            self._strand = live.run.scheduler.current
            self._strand.atomic_depth += 1
            if self._name:
                live.run.record.trusted.add(self._name)

    def __exit__(self, *_: object) -> None:
        if self._strand:
            self._strand.atomic_depth -= 1
            self._strand.merging &= self._strand.atomic_depth > 0
