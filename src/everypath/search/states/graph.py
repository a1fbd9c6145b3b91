"""The states that have been seen, and the edges that have yet to be tried from them.

No state is stored, only its key: it is reached again by repeating a run. Edges are taken in the
order of the preemptions that lead to them, so an unfinished search has still finished some bound.
"""

from _blake2 import blake2b
from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from sys import getsizeof
from typing import TypeAlias

from everypath.model.accesses import Site

# The entries of a state's tails, each as a number that is the same in any process.
TailSet: TypeAlias = frozenset[int]

# In bytes: a state or an open edge, and at most a step of a trail.
_ENTRY_SIZE, _STEP_SIZE = 250, 9


@dataclass(slots=True, eq=False)
class Trail:
    """What a run did, which all the edges that leave it share."""

    threads: Sequence[int] = ()  # by step
    branched: Sequence[int] = ()  # the steps before which the search branched
    choices: Sequence[int] = ()


@dataclass(slots=True, eq=False)
class Edge:
    """The start of a trail, and then another thread's step or another answer to a choice."""

    trail: Trail
    steps: int
    choices: int
    preemptions: int
    thread: int | None = None
    answer: int | None = None
    site: Site = ""  # of the thread's step, to check that the run was repeated
    # The states before it have not been shown to lead to an end of the run.
    must_end: bool = False
    # The state that it leaves, if that has a key; the tails there; and the thread's kind.
    key: bytes = b""
    tails: TailSet = frozenset()
    kind: int = -1
    is_open: bool = True


class Graph:
    def __init__(self) -> None:
        # By key: all the tails that the state has been left with.
        self.states: dict[bytes, TailSet] = {}
        self.unseen = 0  # states without a key
        self.open_count = self.closed_count = 0
        # Those of the edges that are being taken now. All with fewer have been.
        self.preemptions = 0
        self._layers: list[list[Edge]] = []
        self._leaving: dict[bytes, list[Edge]] = {}
        self._numbers: dict[Hashable, int] = {}
        self._tail_sets: dict[TailSet, TailSet] = {}
        self._tails_size = self._trail_steps = 0
        self._last_added = Edge(Trail(), 0, 0, 0)

    @property
    def size(self) -> int:
        """An estimate, in bytes. A trail is freed when its last edge is closed."""
        steps = self._trail_steps * self.open_count // (self.open_count + self.closed_count or 1)
        entries = len(self.states) + self.open_count
        return _ENTRY_SIZE * entries + _STEP_SIZE * steps + self._tails_size

    def __iter__(self) -> Iterator[Edge]:
        for preemptions, layer in enumerate(self._layers):
            yield from [edge for edge in layer if edge.is_open and edge.preemptions == preemptions]

    def add(self, edge: Edge) -> None:
        edge.is_open = True
        self.open_count += 1
        last, self._last_added = self._last_added, edge
        self._trail_steps += edge.steps - (last.steps if last.trail is edge.trail else 0)
        self.file(edge)
        if edge.key:
            self._leaving.setdefault(edge.key, []).append(edge)

    def take(self, *, may_go_up: bool = True) -> Edge | None:
        """With `may_go_up`, it goes on to more preemptions when no edge has so few."""
        while self.open_count:
            layer = self._layers[self.preemptions]
            while layer:
                if (edge := layer.pop()).is_open:
                    self.close(edge)
                    return edge
            if not may_go_up:
                break
            self.preemptions += 1
        return None

    def close(self, edge: Edge) -> None:
        edge.is_open = False
        self.open_count -= 1
        self.closed_count += 1
        if edge.key:
            self._leaving[edge.key].remove(edge)
            if not self._leaving[edge.key]:
                del self._leaving[edge.key]

    def leaving(self, key: bytes) -> Sequence[Edge]:
        return self._leaving.get(key, ())

    def lower(self, key: bytes, kind: int | None, preemptions: int) -> None:
        """The state has been reached in a way that makes that kind of edge, or any, cost less."""
        for edge in self.leaving(key):
            if edge.preemptions > preemptions and kind in (None, edge.kind):
                edge.preemptions = preemptions
                self.file(edge)

    def reach(self, key: bytes, tails: TailSet) -> bool:
        """Returns whether the state has yet to be left with these tails."""
        known = self.states.get(key)
        if known is not None and tails <= known:
            return False
        self.states[key] = self._kept(tails if known is None else known | tails)
        return True

    def numbered(self, entries: Iterable[Hashable]) -> TailSet:
        numbers = self._numbers
        return self._kept(frozenset([numbers.get(each) or self._number(each) for each in entries]))

    def _number(self, entry: Hashable) -> int:
        digest = blake2b(ascii(entry).encode(), digest_size=12).digest()
        return self._numbers.setdefault(entry, int.from_bytes(digest))

    def _kept(self, tails: TailSet) -> TailSet:
        """An equal set that takes no more memory. Many states have the same tails."""
        if tails not in self._tail_sets:
            self._tail_sets[tails] = tails
            self._tails_size += getsizeof(tails)
        return self._tail_sets[tails]

    def file(self, edge: Edge) -> None:
        while len(self._layers) <= max(edge.preemptions, self.preemptions):
            self._layers.append([])
        self._layers[edge.preemptions].append(edge)
