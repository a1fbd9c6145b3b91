"""One search over states: its graph, what it has learnt, and how far it has got."""

from collections import deque
from collections.abc import Iterable

from everypath.model.accesses import SIZE
from everypath.model.results import Bound
from everypath.model.runs import Run
from everypath.model.states import UNGUIDABLE
from everypath.search.states.graph import Edge, Graph, Trail
from everypath.search.states.guide import RunGuide
from everypath.search.states.lessons import WRITTEN, Facts, Lessons

MAX_SIZE = 1_000_000_000  # bytes
_RECENT_RUNS = 400
_FEW_EDGES = 300
_PROVING, _WIDENING, BOUNDING = 8.0, 0.7, 0.25


class StateSearch:
    def __init__(self, lessons: Iterable[str] = (), graph: Graph | None = None) -> None:
        """With no graph, it begins at the test's start."""
        self.lessons = Lessons(lessons)
        self.facts = Facts()
        self.facts.names.written = {SIZE, *self.lessons.on(WRITTEN)}
        self.graph = graph or Graph()
        # How many edges were open after each of the last runs.
        self._history: deque[int] = deque(maxlen=_RECENT_RUNS)
        if graph is None:
            self.graph.add(Edge(Trail(), 0, 0, 0))

    @property
    def can_go_on(self) -> bool:
        return self.graph.size < MAX_SIZE and UNGUIDABLE not in self.lessons.known

    @property
    def sees_states(self) -> bool:
        """If not, it can still finish a bound, but DPOR is more likely to finish the test."""
        return self.graph.unseen <= 2 * len(self.graph.states)

    @property
    def share(self) -> float:
        """How much work it deserves for each unit of the tree's."""
        if not self.sees_states:
            return BOUNDING
        # Where steps mostly commute, edges open far faster than they are taken, and DPOR wins..
        is_widening = self.graph.open_count > _FEW_EDGES + self.graph.closed_count
        return _WIDENING if is_widening else _PROVING

    @property
    def bound(self) -> Bound | None:
        finished = self.graph.preemptions - 1
        return Bound(finished, "locked blocks") if finished >= 0 else None

    def runs_left(self) -> float | None:
        """If the open edges have lately been getting fewer: when they will be gone at that rate."""
        history = self._history
        fewer = history[0] - history[-1] if history else 0
        return self.graph.open_count * len(history) / fewer if fewer > 0 else None

    def guide(self, edge: Edge, *, is_shared: bool = False) -> RunGuide:
        return RunGuide(self.graph, self.lessons, self.facts, edge, is_shared=is_shared)

    def add_run(self, guide: RunGuide, run: Run) -> None:
        guide.add_run(run)
        self._history.append(self.graph.open_count)
