"""What the search has found that it may not assume. It starts again with each new lesson.

A lesson is the site of a step at which it must branch, or one of a few names.
"""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Final

# It must branch before a lock is taken inside another.
NO_NESTING: Final = "no nesting"
# Before a site: an access there is safe only because of who has started or joined whom.
FOLLOWED: Final = "followed|"
# Before a name: it is written somewhere. Alone: so is a whole object that has names.
WRITTEN: Final = "written|"


class Lessons:
    def __init__(self, known: Iterable[str] = ()) -> None:
        self.known = frozenset(known)
        self.new: set[str] = set()

    def on(self, topic: str) -> set[str]:
        """Those that start with it, less that."""
        return {each.removeprefix(topic) for each in self.known if each.startswith(topic)}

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


@dataclass(slots=True)
class WrittenNames:
    """Most attributes and keys are never written among threads. Their reads need be in no tail."""

    written: set[str] = field(default_factory=set)
    left_out: set[str] = field(default_factory=set)

    def add_all(self, other: "WrittenNames") -> set[str]:
        """Returns the lessons, if some reads were left out in vain."""
        self.written |= other.written
        self.left_out |= other.left_out
        return {WRITTEN + name for name in self.written & self.left_out}


@dataclass(slots=True)
class Facts:
    """What all the runs of one graph have shown, in whichever process."""

    order: LockOrder = field(default_factory=LockOrder)
    names: WrittenNames = field(default_factory=WrittenNames)

    def add_all(self, other: "Facts") -> set[str]:
        """Returns the lessons of the two together."""
        is_safe = self.order.add_all(other.order)
        return self.names.add_all(other.names) | (set() if is_safe else {NO_NESTING})
