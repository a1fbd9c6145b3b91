"""Proves calls atomic from what they do alone, by Lipton's reduction (1975).

An access that meets no conflicting one without a common lock can be moved past other threads'
steps, an acquire later, and a release earlier. A call is atomic if all its other events are
acquires, then at most one step, then releases. If that holds for each call in every serial order of
a scenario, each of its schedules is equivalent to one of those orders, which respects real time:
a first schedule that is not would be a serial order followed by the beginnings of calls.
"""

from collections.abc import Collection, Hashable, Iterable, Sequence
from functools import cache
from graphlib import CycleError, TopologicalSorter

from everypath.model.accesses import conflict
from everypath.model.scenarios import LATER, CallFootprint, Event, Move

_ON_LOCKS = (Move.ACQUIRE, Move.RELEASE)


class Movers:
    """Footprints go by their numbers. That of one which is not known is 0."""

    def __init__(self) -> None:
        self._numbers: dict[CallFootprint, int] = {None: 0}
        self._footprints: list[tuple[Event, ...]] = [()]
        self._contested = cache(self._find_contested)
        self._is_reducible = cache(self._reduces)

    def number(self, footprint: CallFootprint) -> int:
        if footprint is not None and footprint not in self._numbers:
            self._numbers[footprint] = len(self._footprints)
            self._footprints.append(footprint)
        return self._numbers[footprint]

    def are_atomic(self, threads: Sequence[Collection[int]]) -> bool:
        """Each thread's calls may have any of those footprints."""
        return not self.may_deadlock(n for own in threads for n in own) and all(
            self.is_atomic(one, [n for other in threads if other is not own for n in other])
            for own in threads
            for one in own
        )

    def is_atomic(self, one: int, others: Iterable[int]) -> bool:
        events = 0
        for other in others:
            events |= self._contested(one, other)
        return bool(one) and self._is_reducible(one, events)

    def conflict(self, ones: Iterable[int], others: Collection[int]) -> bool:
        return any(self._contested(one, other) for one in ones for other in others)

    def may_deadlock(self, numbers: Iterable[int]) -> bool:
        """Whether locks are taken in a cycle of orders."""
        nested = [e.locks for n in numbers for e in self._footprints[n] if len(e.locks) > 1]
        sorter: TopologicalSorter[Hashable] = TopologicalSorter()
        for locks in nested:
            for at in range(1, len(locks)):
                sorter.add(locks[at], *locks[:at])
        try:
            sorter.prepare()
        except CycleError:
            return True
        return False

    def _find_contested(self, one: int, other: int) -> int:
        """A bit for each of the first's events that cannot be moved both ways past the other's."""
        rivals = self._footprints[other]
        return sum(
            1 << at
            for at, event in enumerate(self._footprints[one])
            if any(_contests(event, rival) for rival in rivals)
        )

    def _reduces(self, one: int, contested: int) -> bool:
        is_committed = False
        for at, event in enumerate(self._footprints[one]):
            if contested >> at & 1:
                # A logged access may turn out to be several steps.
                if event.move is Move.LOGGED or (is_committed and event.move is not Move.RELEASE):
                    return False
                is_committed = event.move is not Move.ACQUIRE
        return True


def _contests(event: Event, rival: Event) -> bool:
    guards = [
        set(each.locks[:-1] if each.move in _ON_LOCKS else each.locks) for each in (event, rival)
    ]
    if guards[0] & guards[1] - {LATER}:
        return False
    return conflict(event.touches, rival.touches)  # type: ignore[arg-type]
