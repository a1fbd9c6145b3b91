"""One search over states on several workers. The coordinator has the whole graph.

A worker knows some of the states, and takes some of the edges with the fewest preemptions. If two
find the same state meanwhile, the edges of the second to report are dropped.
"""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field, replace

from everypath.search.states.graph import Edge, Graph, TailSet
from everypath.search.states.lessons import Facts
from everypath.search.states.search import StateSearch

# More than a worker could take in one slice would only be sent back and forth.
MAX_UNIT_EDGES = 300


@dataclass(frozen=True, slots=True)
class GraphPart:
    """Part of a graph or all of it, as it goes to a worker, back, or into a checkpoint."""

    lessons: frozenset[str] = frozenset()
    facts: Facts = field(default_factory=Facts)
    preemptions: int = 0
    states: Sequence[tuple[bytes, TailSet]] = ()
    edges: Sequence[Edge] = ()
    unseen: int = 0
    # To a worker: the last of its units that went into this very graph, or 0.
    follows: int = 0
    # From a worker: which of the edges that it got are still open, and what costs less than it did.
    left: Sequence[int] = ()
    lowered: Sequence[tuple[bytes, int | None, int]] = ()
    # From a worker: the graph was built on too little, and is to be begun again.
    is_void: bool = False


class WorkersGraph(Graph):
    """Keeps what changes, to be reported."""

    def __init__(self) -> None:
        super().__init__()
        self.reached: dict[bytes, None] = {}
        self.lowered: dict[tuple[bytes, int | None, int], None] = {}

    def reach(self, key: bytes, tails: TailSet) -> bool:
        if is_new := super().reach(key, tails):
            self.reached[key] = None
        return is_new

    def lower(self, key: bytes, kind: int | None, preemptions: int) -> None:
        super().lower(key, kind, preemptions)
        self.lowered[key, kind, preemptions] = None

    def load(self, part: GraphPart) -> None:
        for key, tails in part.states:
            super().reach(key, tails)
        self.preemptions, self.unseen = part.preemptions, 0
        for edge in part.edges:
            self.add(edge)

    def unload(self, given: GraphPart, search: StateSearch) -> GraphPart:
        old = set(given.edges)
        part = GraphPart(
            search.lessons.known,
            search.facts,
            states=[(key, self.states[key]) for key in self.reached],
            edges=[edge for edge in self if edge not in old],
            unseen=self.unseen,
            left=[index for index, edge in enumerate(given.edges) if edge.is_open],
            lowered=list(self.lowered),
        )
        for edge in list(self):
            self.close(edge)
        self.reached, self.lowered = {}, {}
        return part


class SharedGraph:
    def __init__(
        self, lessons: frozenset[str] = frozenset(), saved: GraphPart | None = None
    ) -> None:
        self.search = StateSearch(saved.lessons, Graph()) if saved else StateSearch(lessons)
        # The keys in the order in which they were reached. By worker: how many it has been sent,
        # and the last of its units that was added.
        self._reached: list[bytes] = []
        self._workers: dict[Hashable, tuple[int, int]] = {}
        self._assigned: dict[Hashable, GraphPart] = {}
        if saved:
            self.search.graph.preemptions = saved.preemptions
            self.search.graph.closed_count = len(saved.states)
            self._add(saved)

    @property
    def is_exhausted(self) -> bool:
        return not (self.search.graph.open_count or self._assigned)

    def assign(self, worker: Hashable, idle: int) -> GraphPart | None:
        """None if all the edges with the fewest preemptions are with other workers."""
        graph = self.search.graph
        edges: list[Edge] = []
        wanted = min(1 + graph.open_count // (2 * (idle + len(self._assigned))), MAX_UNIT_EDGES)
        for _ in range(wanted):
            if (edge := graph.take(may_go_up=not (edges or self._assigned))) is None:
                break
            edges.append(edge)
        if not edges:
            return None
        sent, follows = self._workers.get(worker, (0, 0))
        self._workers[worker] = len(self._reached), 0
        states = [(key, graph.states[key]) for key in self._reached[sent:]]
        part = self._assigned[worker] = self._part(states, edges)
        return replace(part, edges=[replace(edge) for edge in edges], follows=follows)

    def take_back(self, worker: Hashable) -> None:
        self._workers.pop(worker, None)
        for edge in self._assigned.pop(worker, GraphPart()).edges:
            self.search.graph.add(edge)

    def settle(self, worker: Hashable, number: int, report: GraphPart) -> "SharedGraph":
        """Returns the graph to go on with. The report may be on an earlier one."""
        lessons, given = self.search.lessons, self._assigned.pop(worker, None)
        if given and not report.is_void:
            self._workers[worker] = self._workers[worker][0], number
            for index in report.left:
                self.search.graph.add(given.edges[index])
            self._add(report)
        learnt = lessons.known | lessons.new | report.lessons
        return (
            SharedGraph(learnt) if learnt != lessons.known or (given and report.is_void) else self
        )

    def snapshot(self) -> GraphPart:
        graph = self.search.graph
        edges = [*graph, *[edge for part in self._assigned.values() for edge in part.edges]]
        return replace(self._part(list(graph.states.items()), edges), unseen=graph.unseen)

    def _part(self, states: list[tuple[bytes, TailSet]], edges: list[Edge]) -> GraphPart:
        search = self.search
        return GraphPart(
            search.lessons.known, search.facts, search.graph.preemptions, states, edges
        )

    def _add(self, part: GraphPart) -> None:
        graph = self.search.graph
        for lesson in self.search.facts.add_all(part.facts):
            self.search.lessons.learn(lesson)
        for edge in part.edges:
            if edge.key in graph.states and edge.tails <= graph.states[edge.key]:
                graph.lower(edge.key, edge.kind, edge.preemptions)
            else:
                graph.add(edge)
        self._reached += [key for key, tails in part.states if graph.reach(key, tails)]
        for lowered in part.lowered:
            graph.lower(*lowered)
        graph.unseen += part.unseen
