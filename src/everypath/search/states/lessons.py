"""What the search has found that it may not assume. It starts again with each new lesson.

A lesson is the site of a step at which it must branch, or one of a few names.
"""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Final

# It must branch before a lock is taken inside another.
NO_NESTING: Final = "no nesting"


class Lessons:
    def __init__(self, known: Iterable[str] = ()) -> None:
        self.known = frozenset(known)
        self.new: set[str] = set()

    def learn(self, lesson: str) -> None:
        if lesson not in self.known:
            self.new.add(lesson)


@dataclass(slots=True)
class LockOrder:
    """Taking nested locks in one go hides deadlocks, unless these two checks hold in all runs.

    The order in which they are nested has no cycle, and no thread waits while it holds a lock.
    """

    inner: dict[str, set[str]] = field(default_factory=dict)
    is_held_in_a_wait: bool = False

    def add_all(self, other: "LockOrder") -> bool:
        is_safe = [self.add(outer, each) for outer, inner in other.inner.items() for each in inner]
        return all(is_safe) and (not other.is_held_in_a_wait or self.add_wait())

    def add(self, outer: str, inner: str) -> bool:
        """Returns whether nesting is still safe."""
        if not (outer and inner) or self.is_held_in_a_wait:
            return False
        if inner in self.inner.setdefault(outer, set()):
            return True
        self.inner[outer].add(inner)
        reached, level = set[str](), {inner}
        while level:
            reached |= level
            level = {further for lock in level for further in self.inner.get(lock, ())} - reached
        return outer not in reached

    def add_wait(self) -> bool:
        self.is_held_in_a_wait = True
        return not self.inner
