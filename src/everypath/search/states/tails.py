"""A thread's *tail*: all that it has done since the search last branched for it."""

from collections.abc import Collection, Hashable, Iterator, Sequence
from typing import Final, TypeAlias

from everypath.model.accesses import GUARDED, HELD, Site
from everypath.model.states import State

# Kinds of access, as far as they differ in what they conflict with.
PLAIN: Final = 0
ADDING: Final = 1  # part of `x += 1`, which commutes with another such
ENABLING: Final = 2  # it made something ready, and a wait for that could not have come first
GROWING: Final = 3  # it adds to a container whose order does not matter
LOCKING: Final = 4
LOCKING_AT_ONCE: Final = 5

# The locks that a thread holds. Each has its site if it was taken at once, and else "".
Held: TypeAlias = tuple[tuple[int, Site], ...]
# (is it a write, locks held, kind)
Manner: TypeAlias = tuple[bool, Held, int]
# (moment, site). A step's moment is twice its index, and what is logged after it has one more.
Stamp: TypeAlias = tuple[int, Site]


class Thread:
    __slots__ = """added held is_alone is_done is_growing knows nestings number recorded_from steps
    tail""".split()

    def __init__(self, number: int, recorded_from: int, knows: dict[int, int]) -> None:
        self.number = number
        self.recorded_from = recorded_from
        self.tail: dict[int, dict[Hashable, dict[Manner, Stamp]]] = {}
        # In its tail: the steps that could hand something over, and the locks taken inside others.
        self.steps: list[int] = []
        self.nestings: set[tuple[int, int]] = set()
        self.held: Held = ()
        # By thread: the last moment that it follows through starts and joins.
        self.knows = knows
        # It has done nothing but take locks since the search branched for it.
        self.is_growing = False
        self.is_done = False
        # All the others have ended, and it has joined them.
        self.is_alone = not number
        # What it has read in order to add to it, since it last released a lock.
        self.added: set[tuple[int, Hashable]] = set()

    def record(self, owner: int, part: Hashable, manner: Manner, stamp: Stamp) -> None:
        if (parts := self.tail.get(owner)) is None:
            self.tail[owner] = {part: {manner: stamp}}
        elif (manners := parts.get(part)) is None:
            parts[part] = {manner: stamp}
        else:
            manners[manner] = stamp

    def clear(self) -> None:
        self.tail, self.steps, self.nestings = {}, [], set()

    def unguard(self, lock: int) -> None:
        """That lock has not kept other threads out after all."""
        self.held = without(self.held, lock)
        for parts in self.tail.values():
            for part, manners in parts.items():
                by_moment = sorted(manners.items(), key=lambda item: item[1][0])
                parts[part] = {
                    (writes, without(held, lock), kind): stamp
                    for (writes, held, kind), stamp in by_moment
                }

    def follows(self, other: "Thread", moment: int) -> bool:
        """Whether starts and joins put that moment of the other's before all that it does now."""
        return self.knows.get(other.number, -2) >= moment


def without(held: Held, lock: int) -> Held:
    return tuple([each for each in held if each[0] != lock])


def entries(
    threads: Sequence[Thread], state: State, followed: Collection[Site]
) -> Iterator[Hashable]:
    """Their tails, named as in any other run that comes to this state.

    Twins' entries count as the same, but for those at sites where it matters who follows them.
    """
    location, ranks = state.location, state.ranks
    for thread in threads:
        for owner, parts in thread.tail.items():
            for part, manners in parts.items():
                for (writes, held, kind), (moment, site) in manners.items():
                    if part is GUARDED and not any(at for _, at in held):
                        continue
                    who: Hashable = state.kinds[thread.number]
                    viewer = None if site in followed else thread.number
                    if viewer is None:
                        after = [ranks[e.number] for e in threads if e.follows(thread, moment)]
                        who = ranks[thread.number], *sorted(after)
                    if (place := location(owner, part, viewer)) is not None:
                        locks = [(location(lock, HELD, viewer), not at) for lock, at in held]
                        yield who, place, writes, kind, *locks
    # A cycle may need all of these, so they count as one.
    pairs = [pair for thread in threads for pair in thread.nestings]
    yield tuple(sorted({repr([location(lock, HELD, None) for lock in pair]) for pair in pairs}))
