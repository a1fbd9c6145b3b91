"""One search over states on several workers. The coordinator has the whole graph.

A worker is given a few of the edges with the fewest preemptions, and is told of the states and the
other open edges. A run that comes to one of those may take it too. If two workers find the same
state meanwhile, the edges of the second to report are dropped.
"""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field, replace

from everypath.search.states.graph import Edge, Graph, TailSet, Trail
from everypath.search.states.lessons import Facts
from everypath.search.states.search import StateSearch

# Edges that a worker holds and does not get to are kept from the runs of the others.
FIRST_UNIT_EDGES = 2
MAX_UNIT_EDGES = 300
_NO_TRAIL = Trail()

# An edge without the way to it: its state's key, its kind, its tails and its preemptions.
Exit = tuple[bytes, int, TailSet, int]


@dataclass(frozen=True, slots=True)
class GraphPart:
    """Part of a graph or all of it, as it goes to a worker, back, or into a checkpoint."""

    lessons: frozenset[str] = frozenset()
    facts: Facts = field(default_factory=Facts)
    preemptions: int = 0
    states: Sequence[tuple[bytes, TailSet]] = ()
    edges: Sequence[Edge] = ()
    unseen: int = 0
    # To a worker: all the other open edges of those states. From one: those that it has taken.
    exits: Sequence[Exit] = ()
    # To a worker: the last of its units that went into this very graph, or 0.
    follows: int = 0
    # From a worker: which of its edges are still open, and what costs less than it did.
    left: Sequence[int] = ()
    lowered: Sequence[tuple[bytes, int | None, int]] = ()
    # From a worker: the graph was built on too little, and is to be begun again.
    is_void: bool = False


def _exit(edge: Edge) -> Exit:
    return edge.key, edge.kind, edge.tails, edge.preemptions


class WorkersGraph(Graph):
    """Keeps what changes, to be reported."""

    def __init__(self) -> None:
        super().__init__()
        self._foreign: dict[bytes, list[Edge]] = {}
        self._taken: list[Exit] = []
        self._reached: dict[bytes, None] = {}
        self._lowered: dict[tuple[bytes, int | None, int], None] = {}

    def reach(self, key: bytes, tails: TailSet) -> bool:
        if is_new := super().reach(key, tails):
            self._reached[key] = None
        return is_new

    def leaving(self, key: bytes) -> Sequence[Edge]:
        return [*super().leaving(key), *self._foreign.get(key, ())]

    def close(self, edge: Edge) -> None:
        if edge.trail is _NO_TRAIL:
            self._foreign[edge.key].remove(edge)
            self._taken.append(_exit(edge))
        else:
            super().close(edge)

    def lower(self, key: bytes, kind: int | None, preemptions: int) -> None:
        super().lower(key, kind, preemptions)
        self._lowered[key, kind, preemptions] = None

    def file(self, edge: Edge) -> None:
        if edge.trail is not _NO_TRAIL:
            super().file(edge)

    def load(self, part: GraphPart) -> None:
        for key, tails in part.states:
            super().reach(key, tails)
            self._foreign.pop(key, None)
        for key, kind, tails, cost in part.exits:
            edge = Edge(_NO_TRAIL, 0, 0, cost, key=key, tails=tails, kind=kind)
            self._foreign.setdefault(key, []).append(edge)
        self.preemptions, self.unseen = part.preemptions, 0
        for edge in part.edges:
            self.add(edge)

    def unload(self, given: GraphPart, search: StateSearch) -> GraphPart:
        old = set(given.edges)
        part = GraphPart(
            search.lessons.known,
            search.facts,
            states=[(key, self.states[key]) for key in self._reached],
            edges=[edge for edge in self if edge not in old],
            unseen=self.unseen,
            exits=self._taken,
            left=[index for index, edge in enumerate(given.edges) if edge.is_open],
            lowered=list(self._lowered),
        )
        for edge in list(self):
            self.close(edge)
        self._taken, self._reached, self._lowered = [], {}, {}
        return part


@dataclass(slots=True)
class _Worker:
    changed: dict[bytes, None]  # the states that it has yet to be told of
    follows: int = 0
    appetite: int = FIRST_UNIT_EDGES


class SharedGraph:
    def __init__(
        self, lessons: frozenset[str] = frozenset(), saved: GraphPart | None = None
    ) -> None:
        self.search = StateSearch(saved.lessons, Graph()) if saved else StateSearch(lessons)
        self._workers: dict[Hashable, _Worker] = {}
        self._assigned: dict[Hashable, Sequence[Edge]] = {}
        if saved:
            self.search.graph.preemptions = saved.preemptions
            self.search.graph.closed_count = len(saved.states)
            self._add(saved)

    @property
    def is_exhausted(self) -> bool:
        return not (self.search.graph.open_count or self._assigned)

    def assign(self, name: Hashable) -> GraphPart | None:
        """None if all the edges with the fewest preemptions are with other workers."""
        graph = self.search.graph
        if name not in self._workers:
            self._workers[name] = _Worker(dict.fromkeys(graph.states))
        worker = self._workers[name]
        edges: list[Edge] = []
        for _ in range(worker.appetite):
            if (edge := graph.take(may_go_up=not (edges or self._assigned))) is None:
                break
            edges.append(edge)
        if not edges:
            return None
        self._assigned[name] = edges
        self._note([edge.key for edge in edges])
        part = replace(
            self._part([*worker.changed], [replace(edge) for edge in edges]),
            exits=[_exit(edge) for key in worker.changed for edge in graph.leaving(key)],
            follows=worker.follows,
        )
        worker.changed, worker.follows = {}, 0
        return part

    def take_back(self, name: Hashable) -> None:
        self._workers.pop(name, None)
        self._reopen(self._assigned.pop(name, ()))

    def settle(self, name: Hashable, number: int, report: GraphPart) -> "SharedGraph":
        """Returns the graph to go on with. The report may be on an earlier one."""
        lessons, given = self.search.lessons, self._assigned.pop(name, None)
        if given and not report.is_void:
            worker = self._workers[name]
            worker.follows = number
            worker.appetite = min(2 * (len(given) - len(report.left)) or 1, MAX_UNIT_EDGES)
            self._reopen([given[index] for index in report.left])
            self._add(report)
        learnt = lessons.known | lessons.new | report.lessons
        is_void = learnt != lessons.known or (given and report.is_void)
        return SharedGraph(learnt) if is_void else self

    def snapshot(self) -> GraphPart:
        graph = self.search.graph
        edges = [*graph, *[edge for given in self._assigned.values() for edge in given]]
        return replace(self._part([*graph.states], edges), unseen=graph.unseen)

    def _part(self, keys: list[bytes], edges: list[Edge]) -> GraphPart:
        search, graph = self.search, self.search.graph
        states = [(key, graph.states[key]) for key in keys]
        return GraphPart(search.lessons.known, search.facts, graph.preemptions, states, edges)

    def _reopen(self, edges: Sequence[Edge]) -> None:
        for edge in edges:
            self.search.graph.add(edge)
        self._note([edge.key for edge in edges])

    def _note(self, keys: list[bytes]) -> None:
        changed = dict.fromkeys(filter(None, keys))
        for worker in self._workers.values():
            worker.changed |= changed

    def _add(self, part: GraphPart) -> None:
        graph = self.search.graph
        for lesson in self.search.facts.add_all(part.facts):
            self.search.lessons.learn(lesson)
        for key, kind, tails, _ in part.exits:
            for edge in [e for e in graph.leaving(key) if (e.kind, e.tails) == (kind, tails)]:
                graph.close(edge)
        for edge in part.edges:
            if edge.key in graph.states and edge.tails <= graph.states[edge.key]:
                graph.lower(edge.key, edge.kind, edge.preemptions)
            else:
                graph.add(edge)
        for key, tails in part.states:
            graph.reach(key, tails)
        for lowered in part.lowered:
            graph.lower(*lowered)
        graph.unseen += part.unseen
        self._note([each[0] for rows in (part.states, part.exits, part.lowered) for each in rows])
