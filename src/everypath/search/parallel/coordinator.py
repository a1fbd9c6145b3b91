"""Decides who searches what, and adds up the reports. It runs no test and touches no process.

After Kähkönen, Saarikivi and Heljanko's LCT (2013), but a worker gets a subtree and a slice of time
where LCT's gets one run. Assigning a work unit changes nothing in the tree, and a report is applied
all at once. So a lost unit can be assigned again, and the state saved between any two reports.
"""

from collections.abc import Hashable, Iterator
from dataclasses import dataclass, field, replace
from typing import Generic, TypeVar

from everypath.model.limits import Limit, LimitKind
from everypath.model.options import Options
from everypath.model.results import Bound, Failure, Progress, Result
from everypath.search.parallel.messages import (
    PackedBranch,
    PackedPath,
    Report,
    TreeAssumptions,
    WorkUnit,
)
from everypath.search.parallel.shared_graph import GraphPart, SharedGraph
from everypath.search.parallel.shared_tree import SharedTree
from everypath.search.states.search import BOUNDING
from everypath.search.tally import Counts, Shown, Tally, reduces_all, samples_only, wants_bounds
from everypath.search.turns import Turns

Worker = TypeVar("Worker", bound=Hashable)

# Slices grow with the age of the search: a short one wastes little, and a long one talks little.
SHORTEST_SLICE = 0.1
LONGEST_SLICE = 1.0
# With many workers slices grow further, since a Dask scheduler spends milliseconds on each.
MAX_SLICES_A_SECOND = 40
# More than a worker could take in one slice would only be sent back and forth.
MAX_UNIT_BRANCHES = 400
_BUDGETS = (LimitKind.TIME, LimitKind.RUNS, LimitKind.INTERRUPTED)


@dataclass(frozen=True, slots=True)
class Snapshot:
    """All that is needed to go on with a search. The default is one that has not begun."""

    assumptions: TreeAssumptions = field(default_factory=TreeAssumptions)
    root: bool = True
    paths: tuple[PackedPath, ...] = ()
    branches: tuple[PackedBranch, ...] = ()
    units: int = 0
    counts: Counts = field(default_factory=Counts)
    seconds: float = 0.0
    limits: tuple[Limit, ...] = ()
    tree_limits: tuple[Limit, ...] = ()
    cut: bool = False
    failures: dict[str, Failure | None] = field(default_factory=dict)
    given_up: bool = False
    graph: GraphPart | None = None


@dataclass(frozen=True, slots=True)
class Recall:
    """Asks a worker to end its slice now."""


class Coordinator(Generic[Worker]):
    def __init__(self, options: Options, start: Snapshot) -> None:
        self.assumptions = start.assumptions
        self._options = options
        self._start = start
        # A search that gave up on blocked or endless runs gets a new allowance of them.
        counts = replace(start.counts, blocked=0, endless_steps=0, trusted={*start.counts.trusted})
        self._tally = Tally(options, counts)
        self._tally.note_limits(start.limits)
        # Samples take their inputs from the tree's runs, so for them the tree begins again.
        self._root = start.root or samples_only(options)
        self._tree = SharedTree() if self._root else SharedTree(start.paths, start.branches)
        self._graph = SharedGraph(saved=start.graph)
        self._shares = Turns(options)
        # Bounds are finished by one worker, on a tree that it keeps to itself.
        self._bounder: Worker | None = None
        self._bound: Bound | None = None
        self._has_more_bounds = True
        self._units = start.units
        self._tree_limits = dict.fromkeys(start.tree_limits)
        self._cut = start.cut
        self._tally.failures = dict(start.failures)
        self._tally.given_up = start.given_up
        self._interrupted = False
        self._idle: list[Worker] = []  # the last to report comes last
        self._assigned: dict[Worker, WorkUnit] = {}  # oldest first
        self._recalled: set[Worker] = set()
        self._unaudited: set[Worker] = set()

    @property
    def workers(self) -> int:
        return len(self._idle) + len(self._assigned)

    @property
    def is_short_of_workers(self) -> bool:
        is_shareable = any(unit.branches or unit.graph for unit in self._assigned.values())
        return not (self._idle or self._is_stopping()) and (self._has_work() or is_shareable)

    @property
    def over(self) -> bool:
        if self._tally.is_decided:
            return True
        return not self._assigned and (
            self._is_stopping() if self._has_work() else not self._unaudited
        )

    def restart_clock(self) -> None:
        self._tally.restart_clock()

    def join(self, worker: Worker) -> None:
        self._idle.insert(0, worker)

    def leave(self, worker: Worker) -> None:
        """The branches of its work unit are open again. It must not report afterwards."""
        self._recalled.discard(worker)
        self._unaudited.discard(worker)
        self._graph.take_back(worker)
        self._bounder = None if self._bounder == worker else self._bounder
        if worker in self._idle:
            self._idle.remove(worker)
        elif (unit := self._assigned.pop(worker, None)) and unit.assumptions is self.assumptions:
            self._root |= unit.root
            self._tree.open += unit.branches

    def interrupt(self) -> None:
        self._interrupted = True

    def orders(self) -> Iterator[tuple[Worker, WorkUnit | Recall]]:
        """Units for idle workers. With none to give, busy workers are asked to report early."""
        stopping = self._is_stopping()
        while self._idle and not stopping and self._has_work() and self._runs_unassigned() != 0:
            unit = self._other_unit(self._idle[-1]) or self._unit(len(self._idle))
            worker = self._idle.pop()
            self._assigned[worker] = unit
            yield worker, unit
        if not (self._assigned or self._has_work()):
            for worker in self._unaudited:
                self._idle.remove(worker)
                self._assigned[worker] = replace(self._empty_unit(), audit=True)
                yield worker, self._assigned[worker]
            self._unaudited.clear()
        spare = len(self._idle) - len(self._recalled)
        for worker, unit in self._assigned.items():
            is_stale = unit.assumptions is not self.assumptions
            if worker not in self._recalled and (stopping or is_stale or spare > 0):
                spare -= 1
                self._recalled.add(worker)
                yield worker, Recall()

    def settle(self, worker: Worker, report: Report) -> None:
        unit = self._assigned.pop(worker)
        assert unit.number == report.number
        self._recalled.discard(worker)
        self._idle.append(worker)
        if not unit.audit:
            self._unaudited.add(worker)
        if unit.assumptions is self.assumptions and self.assumptions.covers(report.assumptions):
            self._add_report(unit.branches, report)
            if unit.bounds:
                self._bound = max(filter(None, [self._bound, report.bound]), default=None)
                self._has_more_bounds = report.has_more_bounds
        elif self.assumptions.covers(report.assumptions):
            report.counts.forget_tree()
        else:
            is_whole = report.assumptions.covers(self.assumptions)
            self._restart(self.assumptions | report.assumptions)
            if is_whole:
                self._root = False
                self._add_report((), report)
            else:
                report.counts.forget_tree()
        if report.graph:
            self._graph = self._graph.settle(worker, report.number, report.graph)
            self._shares.note_other(report.counts.work, self._graph.search.share)
        elif unit.bounds:
            self._shares.note_other(report.counts.work, BOUNDING)
        else:
            self._shares.note_tree(report.counts.work, report.counts.runs)
        self._tally.counts.add(report.counts)
        self._tally.note_limits(report.limits)
        if unit.root:  # nobody else can work meanwhile
            self._tally.setup_seconds += report.setup_seconds
        for signature, failure in report.failures.items():
            if not self._tally.is_decided and not self._tally.failures.get(signature):
                self._tally.failures[signature] = failure
        self._tally.given_up |= report.given_up

    def snapshot(self) -> Snapshot:
        counts = self._tally.counts
        return Snapshot(
            self.assumptions,
            self._root or any(unit.root for unit in self._current_units()),
            tuple(self._tree.paths.values()),
            tuple(self._open_branches()),
            self._units,
            replace(counts, trusted={*counts.trusted}),
            self._start.seconds + self._tally.seconds,
            tuple(limit for limit in self._tally.limits if limit.kind not in _BUDGETS),
            tuple(self._tree_limits),
            self._cut,
            dict(self._tally.failures),
            self._tally.given_up,
            self._graph.snapshot(),
        )

    def progress(self) -> Progress:
        branches = self._open_branches()
        begun = not (self._root or any(unit.root for unit in self._current_units()))
        share = max(0.0, 1 - sum(branch.share for branch in branches)) if begun else 0.0
        progress = self._tally.progress(len(branches), share)
        return replace(
            progress,
            seconds=self._start.seconds + progress.seconds,
            workers=self.workers,
            resumed_runs=self._start.counts.runs,
            resumed_seconds=self._start.seconds,
        )

    def result(self, target: str) -> Result:
        tally = self._tally
        exhausted = (
            not (self._root or self._tree.open or self._assigned) or self._graph.is_exhausted
        )
        if exhausted and not self._has_work():
            # A run that met the deadline was put back, and has since been made.
            tally.limits = {limit: None for limit in tally.limits if limit.kind not in _BUDGETS}
        elif self._interrupted and not tally.is_decided:
            tally.note_interruption()
        elif not tally.is_decided:
            tally.note_spent()
        states = self._graph.search
        rest = tally.rest(self.progress().share_done, states)
        shown = Shown(len(states.graph.states), states.bound or self._bound, rest)
        result = tally.result(target, self._tree_limits, shown, exhausted=exhausted, cut=self._cut)
        return replace(result, seconds=self._start.seconds + result.seconds)

    def _is_stopping(self) -> bool:
        return self._interrupted or self._tally.spent

    def _has_work(self) -> bool:
        samples = samples_only(self._options) and self._tally.counts.threaded
        return not self._graph.is_exhausted and (self._root or bool(self._tree.open) or samples)

    def _current_units(self) -> list[WorkUnit]:
        return [unit for unit in self._assigned.values() if unit.assumptions is self.assumptions]

    def _open_branches(self) -> list[PackedBranch]:
        return [*self._tree.open, *(s for unit in self._current_units() for s in unit.branches)]

    def _runs_unassigned(self) -> int | None:
        left = self._tally.runs_left
        if left is None:
            return None
        return max(0, left - sum(unit.max_runs or 0 for unit in self._assigned.values()))

    def _empty_unit(self) -> WorkUnit:
        self._units += 1
        longest = max(LONGEST_SLICE, self.workers / MAX_SLICES_A_SECOND)
        return WorkUnit(
            self._units,
            self.assumptions,
            min(max(SHORTEST_SLICE, self._tally.seconds / 2), longest),
            nature=self._tally.counts.nature(),
            known=frozenset(self._tally.failures),
            seconds_left=self._tally.seconds_left,
        )

    def _other_unit(self, worker: Worker) -> WorkUnit | None:
        if self._root or not (self._shares.is_other_due and reduces_all(self._options)):
            return None
        if self._tally.counts.has_states and self._graph.search.can_go_on:
            return self._graph_unit(worker)
        return self._bounds_unit(worker)

    def _bounds_unit(self, worker: Worker) -> WorkUnit | None:
        counts = self._tally.counts
        is_wanted = self._has_more_bounds and wants_bounds(self._options, counts.runs, counts)
        if not is_wanted or self._graph.search.bound or self._bounder not in (None, worker):
            return None
        self._bounder = worker
        return replace(self._empty_unit(), bounds=True, max_runs=self._share_of_runs())

    def _graph_unit(self, worker: Worker) -> WorkUnit | None:
        if (part := self._graph.assign(worker)) is None:
            return None
        # Slices stay short, since workers do not see each other's new states meanwhile.
        return replace(
            self._empty_unit(), graph=part, seconds=SHORTEST_SLICE, max_runs=self._share_of_runs()
        )

    def _share_of_runs(self) -> int | None:
        runs = self._runs_unassigned()
        return None if runs is None else -(-runs // (self.workers + 1))

    def _unit(self, idle: int) -> WorkUnit:
        """Take the newest branches: they are the smallest, and the last worker has their paths."""
        waiting = self._tree.open
        # An old branch is worth many new ones, so each other worker is left only a few.
        left = (idle - 1) * max(1, len(waiting) // (2 * idle))
        # Some stay here too, or the next worker to run out would have to wait for another's report.
        left = max(left, min(len(waiting) // 2, self.workers - 1))
        count = min(max(1, len(waiting) - left), MAX_UNIT_BRANCHES)
        branches = tuple(waiting[-count:])
        del waiting[-count:]
        paths, shared = self._tree.above(branches)
        root, self._root = self._root, False
        return replace(
            self._empty_unit(),
            root=root,
            paths=paths,
            shared=shared,
            branches=branches,
            max_runs=self._share_of_runs(),
        )

    def _add_report(self, assigned: tuple[PackedBranch, ...], report: Report) -> None:
        self._tree.add_report(assigned, report)
        self._root |= report.root
        self._tree_limits.update(dict.fromkeys(report.tree_limits))
        self._cut |= report.cut

    def _restart(self, assumptions: TreeAssumptions) -> None:
        self.assumptions = assumptions
        self._tree, self._root = SharedTree(), True
        self._graph = SharedGraph(self._graph.search.lessons.known)
        self._tree_limits, self._cut = {}, False
        self._bound, self._has_more_bounds = None, True
        self._tally.counts.forget_tree()
