"""One execution tree for schedules, choices and branches on inputs.

After Kähkönen, Saarikivi and Heljanko's LCT (2013). No program state is stored: a branch is taken
by running the test again along the decisions that lead to it.
"""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from operator import attrgetter

from everypath.model.limits import Limit, LimitKind
from everypath.model.plans import Plan
from everypath.model.runs import Decision, DecisionKind, Ending, Run
from everypath.model.terms import Term, Value, negate
from everypath.search.dpor.frontier import Frontier
from everypath.search.dpor.happens_before import HappensBefore
from everypath.search.dpor.nodes import BacktrackRequest, Branch, DecisionBranch, Path, ThreadBranch
from everypath.search.dpor.reduction import BoundedPreemptions, SourceSets
from everypath.solver import Solver, Status

MAX_PINNED_VALUES = 300
_JOINED = attrgetter("joined")


@dataclass(frozen=True, slots=True)
class PlannedRun:
    """A plan that takes one open branch, or the root."""

    plan: Plan
    branch: Branch | None
    old_decisions: int = 0
    # Its inputs ignore the concretizations above the branch, so its run has no place in the tree.
    guess: bool = False

    @property
    def new_from(self) -> int:
        """The first step that may differ from the run that it branches off."""
        return max(len(self.plan.prefix) - 1, 0)


class Tree:
    def __init__(
        self,
        root: Plan,
        frontier: Frontier,
        reduction: SourceSets | BoundedPreemptions,
        solver: Solver,
    ) -> None:
        self.root = root
        self.frontier = frontier
        self.reduction = reduction
        self.limits: dict[Limit, None] = {}
        self.requests: dict[BacktrackRequest, None] = {}
        self.begun = False
        self._solver = solver
        self._has_joined_steps = False

    @property
    def exhausted(self) -> bool:
        return self.begun and not self.frontier

    def take(self) -> PlannedRun | None:
        """The plan for one open branch, or None if no input leads down it."""
        if not self.begun:
            self.begun = True
            return PlannedRun(self.root, None)
        branch = self.frontier.take()
        if isinstance(branch, DecisionBranch):
            return self._take_decision(branch)
        if self._has_joined_steps:
            branch = self._first_at_its_node(branch)
        path, node = branch.path, branch.node
        decisions = [decision for decision in path.decisions if decision.steps <= node]
        prefix = [step.thread for step in path.steps[:node]]
        prefix.append(branch.thread)
        plan = self._plan(prefix, branch.asleep, _choices(decisions), path.inputs)
        if footprints := self._has_joined_steps and path.footprints_at(node):
            plan = replace(plan, sleep_footprints=footprints)
        return PlannedRun(plan, branch, len(decisions))

    def _first_at_its_node(self, branch: ThreadBranch) -> ThreadBranch:
        """A thread in its sleep set that has yet to be run there goes first, to show its step."""
        step = branch.path.steps[branch.node]
        if not branch.asleep & ~step.asleep & ~(1 << step.thread):
            return branch
        first = self.frontier.exchange(
            branch,
            lambda other: (
                isinstance(other, ThreadBranch)
                and (other.path, other.node) == (branch.path, branch.node)
                and bool(branch.asleep >> other.thread & 1)
            ),
        )
        assert isinstance(first, ThreadBranch)
        return branch if first is branch else self._first_at_its_node(first)

    def put_back(self, planned_run: PlannedRun) -> None:
        if planned_run.branch:
            self.frontier.add(planned_run.branch)
        else:
            self.begun = False

    def add_run(self, planned_run: PlannedRun, run: Run, order: HappensBefore) -> None:
        """Add a run to the tree, and open the branches that it shows."""
        branch = planned_run.branch
        parent = branch.path if branch else None
        first_node = len(planned_run.plan.prefix)
        # Skipping runs that own no node above this one keeps long chains of decisions short.
        above = parent.owner(first_node - 1) if parent and first_node else None
        path = Path(above, first_node, run.steps, run.decisions, run.inputs)
        path.sleep_footprints = planned_run.plan.sleep_footprints
        if not self._has_joined_steps:
            self._has_joined_steps = any(map(_JOINED, run.steps[planned_run.new_from :]))
        if self._has_joined_steps and isinstance(branch, ThreadBranch):
            known = branch.path.backtrack_footprints.setdefault(branch.node, {})
            if len(run.steps) > branch.node and (joined := run.steps[branch.node].joined):
                known[branch.thread] = joined
        if isinstance(branch, DecisionBranch):
            self._reopen(branch, path)
        for index in range(planned_run.old_decisions, len(run.decisions)):
            decision = run.decisions[index]
            if decision.kind is not DecisionKind.ASSUMPTION:
                self.frontier.add(DecisionBranch(path, index), (decision.place, decision.taken))
        steps = run.steps + run.pending
        for race, opened in self.reduction.branches(path, order):
            if isinstance(opened, BacktrackRequest):
                self.requests[opened] = None
            else:
                self.frontier.add(opened, (steps[race.first].site, steps[race.second].site))

    def _plan(
        self, prefix: list[int], asleep: int, choices: list[int], inputs: Mapping[str, Value]
    ) -> Plan:
        root = self.root
        return Plan(
            prefix,
            asleep,
            choices=choices,
            inputs=inputs,
            racy=root.racy,
            seed=root.seed,
            preloaded_modules=root.preloaded_modules,
        )

    def _take_decision(self, branch: DecisionBranch) -> PlannedRun | None:
        path = branch.path
        above, decision = path.decisions[: branch.decision], path.decisions[branch.decision]
        prefix = [step.thread for step in path.steps[: decision.steps]]
        asleep = path.steps[decision.steps - 1].asleep if decision.steps else 0
        plan = self._plan(prefix, asleep, _choices(above), path.inputs)
        if path.sleep_footprints:
            plan = replace(plan, sleep_footprints=path.sleep_footprints)
        if decision.condition is None:
            plan = replace(plan, choices=[*plan.choices, decision.taken + 1])
            return PlannedRun(plan, branch, branch.decision + 1)
        wanted = [negate(condition) for condition in (*branch.tried, decision.condition)]
        solution = self._solver.solve(conditions(above) + wanted, path.inputs)
        if solution.status is Status.UNKNOWN:
            self._limit(
                LimitKind.SOLVER, f"the solver could not decide a branch at {decision.place}"
            )
        if solution.status is not Status.SAT:
            return (
                self._guess(branch, plan, wanted) if decision.kind is DecisionKind.BRANCH else None
            )
        if len(branch.tried) + 1 >= MAX_PINNED_VALUES:
            self._limit(
                LimitKind.INPUT,
                f"an input had to be made concrete at {decision.place}; "
                f"only {MAX_PINNED_VALUES} of its values were tried",
            )
            return None
        return PlannedRun(replace(plan, inputs=solution.inputs), branch, branch.decision + 1)

    def _guess(self, branch: DecisionBranch, plan: Plan, wanted: list[Term]) -> PlannedRun | None:
        """Solve for a branch without the concretizations above it, whose values may be endless."""
        above = branch.path.decisions[: branch.decision]
        unpinned = [
            decision for decision in above if decision.kind is not DecisionKind.CONCRETIZATION
        ]
        if len(unpinned) == len(above):
            return None
        solution = self._solver.solve(conditions(unpinned) + wanted, branch.path.inputs)
        if solution.status is not Status.SAT:
            return None
        plan = replace(plan, prefix=(), asleep=0, inputs=solution.inputs)
        return PlannedRun(plan, None, guess=True)

    def _reopen(self, branch: DecisionBranch, path: Path) -> None:
        """A decision with many alternatives has one open at a time: open the next."""
        decision = path.decisions[branch.decision]
        before = branch.path.decisions[branch.decision].condition
        if decision.kind is DecisionKind.CHOICE and decision.taken + 1 < decision.options:
            self.frontier.add(DecisionBranch(path, branch.decision), (decision.place, 0))
        elif decision.kind is DecisionKind.CONCRETIZATION and before is not None:
            tried = (*branch.tried, before)
            self.frontier.add(
                DecisionBranch(path, branch.decision, tried), (decision.place, decision.taken)
            )

    def _limit(self, kind: LimitKind, message: str) -> None:
        self.limits[Limit(kind, message)] = None


def conditions(decisions: list[Decision]) -> list[Term]:
    return [decision.condition for decision in decisions if decision.condition is not None]


def _choices(decisions: list[Decision]) -> list[int]:
    return [decision.taken for decision in decisions if decision.condition is None]


def divergence(planned_run: PlannedRun, run: Run) -> str | None:
    """Where a run left the path that it was to repeat, if it did."""
    branch = planned_run.branch
    if branch is None:
        return None
    path = branch.path
    repeated = len(planned_run.plan.prefix) - isinstance(branch, ThreadBranch)
    for index, (old, new) in enumerate(zip(path.steps[:repeated], run.steps, strict=False)):
        if old.site != new.site:
            return f"step {index + 1} was {old.site} in one run and {new.site} in another"
    if run.ending is Ending.TRUNCATED:
        return None
    if len(run.steps) < len(planned_run.plan.prefix):
        site = path.steps[len(run.steps)].site
        return f"step {len(run.steps) + 1} was {site} in one run, and could not be taken in another"
    turned = branch.decision if isinstance(branch, DecisionBranch) else -1
    for index, old_decision in enumerate(path.decisions[: planned_run.old_decisions]):
        if index >= len(run.decisions) or not _follows(
            old_decision, run.decisions[index], index == turned
        ):
            return f"a decision at {old_decision.place} was not repeated"
    return None


def _follows(old: Decision, new: Decision, turned: bool) -> bool:
    if (old.kind, old.place) != (new.kind, new.place):
        return False
    if turned:
        return (old.taken, old.condition) != (new.taken, new.condition)
    return old.taken == new.taken
