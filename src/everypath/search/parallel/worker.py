"""A worker's side of a shared search: the ordinary search, beneath the branches of one unit."""

from collections.abc import Callable
from dataclasses import replace
from time import monotonic

from everypath.model.executors import Executor
from everypath.model.options import Options
from everypath.search.dpor.estimates import share_beneath
from everypath.search.dpor.nodes import BacktrackRequest, Branch, DecisionBranch, Path, ThreadBranch
from everypath.search.engine import Search
from everypath.search.gil_labels import with_gil_label
from everypath.search.parallel.messages import (
    PackedBranch,
    PackedPath,
    PackedRequest,
    Report,
    TreeAssumptions,
    WorkUnit,
)
from everypath.search.parallel.packing import pack_path, pack_terms, unpack_path, unpack_terms
from everypath.search.parallel.shared_graph import GraphPart, WorkersGraph
from everypath.search.states.search import StateSearch
from everypath.search.tally import Tally

# One restart is often followed by another, so a worker goes on for this long before it reports.
# Not for longer, since the other workers are searching a tree that is now out of date.
NEW_TREE_SECONDS = 0.05
# A path's name is its unit's number, and then this many bits to tell it from the unit's others.
_NAME_BITS = 24


class SlicedSearch(Search):
    """Counts and failures start afresh with each unit, since a report may be lost."""

    def __init__(self, executor: Executor, options: Options) -> None:
        super().__init__(executor, options)
        # The paths of the last unit and report, kept unpacked: the next unit mostly has them too.
        self._names: dict[Path, int] = {}
        self._deadline = 0.0
        self._graph, self._graph_unit = WorkersGraph(), 0

    def work(self, unit: WorkUnit, recalled: Callable[[], bool] = lambda: False) -> Report:
        began = monotonic()
        self._load_unit(unit)
        graph = None
        if unit.audit:
            self._audit_latest()
        elif unit.graph:
            graph = self._work_on_graph(unit.number, unit.graph, recalled)
        elif unit.bounds:
            self._work_on_bounds(recalled)
        else:
            while self._has_work() and not self._tally.is_decided and not self._tally.spent:
                self._take_turn_of_tree()
                if not self._put_off and (self._is_due() or (recalled() and not unit.root)):
                    break
        self._report_put_off(due=float("inf"))
        return replace(self._report_on(unit, monotonic() - began), graph=graph)

    def _work_on_graph(
        self, number: int, part: GraphPart, recalled: Callable[[], bool]
    ) -> GraphPart:
        # States that the coordinator never heard of would hide their edges from it.
        if not part.follows or part.follows != self._graph_unit:
            self._graph = WorkersGraph()
        self._graph_unit, graph, tally = number, self._graph, self._tally
        graph.load(part)
        search = self._states = StateSearch(part.lessons, graph)
        search.facts = part.facts
        while search is self._states and (edge := graph.take(may_go_up=False)):
            self._run_guided(edge, is_shared=True)
            if self._is_due() or recalled() or tally.is_decided or tally.spent:
                break
        report = graph.unload(part, search)
        if search is not self._states:
            # One lesson is often followed by another, which the first run from the start shows.
            while not (self._is_due() or tally.is_decided) and self._states.can_go_on:
                search = self._states
                self._run_guided(search.graph.take(), is_shared=True)
                if search is self._states:
                    break
            report = GraphPart(self._states.lessons.known, is_void=True)
        self._states = StateSearch()
        return report

    def _work_on_bounds(self, recalled: Callable[[], bool]) -> None:
        while not (self._bounded.exhausted or self._tally.is_decided or self._tally.spent):
            self._run_bounded()
            if self._is_due() or recalled():
                break

    def _is_due(self) -> bool:
        return monotonic() - self._tally.setup_seconds >= self._deadline

    def _restart(self) -> None:
        super()._restart()
        soon = monotonic() - self._tally.setup_seconds + NEW_TREE_SECONDS
        self._deadline = min(self._deadline, soon)

    def _assumptions(self) -> TreeAssumptions:
        return TreeAssumptions(self._root.racy, self._root.preloaded_modules, self._isolated)

    def _load_unit(self, unit: WorkUnit) -> None:
        budget = replace(self._options, time=unit.seconds_left, max_runs=unit.max_runs)
        self._tally = Tally(budget, unit.nature.nature())
        self._tally.failures = dict.fromkeys(unit.known)
        self._sampler.reseed(f"{self._options.seed} {unit.number}")
        if unit.assumptions != self._assumptions():
            if unit.assumptions.isolated:
                self._isolate()
                self._isolated = True
            self._root = replace(
                self._root,
                racy=unit.assumptions.racy,
                preloaded_modules=unit.assumptions.preloaded_modules,
            )
            self._tree, self._latest = self._new_tree(), None
            self._bounded = self._new_tree(bound=0)
        self._deadline = monotonic() + unit.seconds
        kept = {name: path for path, name in self._names.items()}
        paths: dict[int, Path] = {}
        for packed in unit.paths:
            parent = None if packed.parent is None else paths[packed.parent]
            path = paths[packed.name] = kept.get(packed.name) or unpack_path(packed.body, parent)
            path.parent, path.backtrack = parent, dict(packed.backtrack)
            path.shared = packed.name in unit.shared
        self._names = {path: name for name, path in paths.items()}
        self._tree.begun = not unit.root
        for branch in unit.branches:
            self._tree.frontier.add(_unpack_branch(branch, paths[branch.path_name]))

    def _report_on(self, unit: WorkUnit, seconds: float) -> Report:
        tree, names = self._tree, self._names
        backtrack = {name: path.backtrack for path, name in names.items() if not path.shared}
        paths: list[PackedPath] = []
        for branch in tree.frontier:
            new: list[Path] = []
            above: Path | None = branch.path
            while above and above not in names:
                new.append(above)
                above = above.parent
            for path in reversed(new):
                name = names[path] = unit.number << _NAME_BITS | len(paths)
                parent = names[path.parent] if path.parent else None
                paths.append(PackedPath(name, parent, pack_path(path), dict(path.backtrack)))
        report = Report(
            unit.number,
            self._assumptions(),
            self._tally.counts,
            root=not tree.begun,
            paths=tuple(paths),
            backtrack=backtrack,
            branches=tuple(_pack_branch(branch, names[branch.path]) for branch in tree.frontier),
            requests=tuple(
                PackedRequest(
                    _pack_branch(wanted, names[wanted.path]),
                    wanted.enough,
                    wanted.asleep is not None,
                )
                for wanted in tree.requests
            ),
            bound=self._finished_bound(),
            has_more_bounds=not self._bounded.exhausted,
            limits=tuple(self._tally.limits),
            tree_limits=tuple(tree.limits),
            cut=tree.reduction.cut,
            failures={
                key: seen and with_gil_label(seen, self._executor, self._options)
                for key, seen in self._tally.failures.items()
                if key not in unit.known
            },
            given_up=self._tally.given_up,
            seconds=seconds,
            setup_seconds=self._tally.setup_seconds,
        )
        tree.frontier.clear()
        tree.requests.clear()
        return report


def _unpack_branch(branch: PackedBranch, path: Path) -> Branch:
    if branch.thread is None:
        return DecisionBranch(path, branch.place, unpack_terms(branch.tried))
    return ThreadBranch(path, branch.place, branch.thread, branch.asleep)


def _pack_branch(branch: Branch | BacktrackRequest, packed: int) -> PackedBranch:
    share = share_beneath(branch)
    if isinstance(branch, DecisionBranch):
        return PackedBranch(packed, branch.decision, None, 0, pack_terms(branch.tried), share)
    return PackedBranch(packed, branch.node, branch.thread, branch.asleep or 0, "", share)
