"""One execution tree for schedules, choices and branches on inputs.

After Kähkönen, Saarikivi and Heljanko's LCT (2013). No program state is stored: a branch is taken
by running the test again along the decisions that lead to it.
"""

from collections.abc import Mapping
from dataclasses import dataclass, replace

from everypath.model.limits import Limit, LimitKind
from everypath.model.plans import Plan
from everypath.model.runs import Ending, Fork, ForkKind, Run
from everypath.model.terms import Term, Value, negate
from everypath.search.branches import Branch, ForkBranch, Path, Request, ThreadBranch
from everypath.search.frontier import Frontier
from everypath.search.races import Order
from everypath.search.reduction import BoundedPreemptions, SourceSets
from everypath.solver import Solver, Status

MOST_PINNED_VALUES = 300


@dataclass(frozen=True, slots=True)
class Errand:
    """A plan that takes one open branch, or the root."""

    plan: Plan
    branch: Branch | None
    old_forks: int = 0
    # Its inputs ignore the pins above the branch, so its run has no place in the tree.
    guess: bool = False

    @property
    def new_from(self) -> int:
        """The first step that may differ from the run that it branches off."""
        return max(len(self.plan.schedule) - 1, 0)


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
        self.requests: dict[Request, None] = {}
        self.begun = False
        self._solver = solver

    @property
    def exhausted(self) -> bool:
        return self.begun and not self.frontier

    def take(self) -> Errand | None:
        """The errand for one open branch, or None if no input leads down it."""
        if not self.begun:
            self.begun = True
            return Errand(self.root, None)
        branch = self.frontier.take()
        if isinstance(branch, ForkBranch):
            return self._take_fork(branch)
        path, node = branch.path, branch.node
        forks = [fork for fork in path.forks if fork.steps <= node]
        schedule = [step.thread for step in path.steps[:node]]
        schedule.append(branch.thread)
        plan = self._plan(schedule, branch.asleep, _choices(forks), path.inputs)
        return Errand(plan, branch, len(forks))

    def put_back(self, errand: Errand) -> None:
        if errand.branch:
            self.frontier.add(errand.branch)
        else:
            self.begun = False

    def graft(self, errand: Errand, run: Run, order: Order) -> None:
        """Add a run to the tree, and open the branches that it shows."""
        branch = errand.branch
        parent = branch.path if branch else None
        first_node = len(errand.plan.schedule)
        # Skipping runs that own no node above this one keeps long chains of forks short.
        above = parent.owner(first_node - 1) if parent and first_node else None
        path = Path(above, first_node, run.steps, run.forks, run.inputs)
        if isinstance(branch, ForkBranch):
            self._reopen(branch, path)
        for index in range(errand.old_forks, len(run.forks)):
            fork = run.forks[index]
            if fork.kind is not ForkKind.GIVEN:
                self.frontier.add(ForkBranch(path, index), (fork.place, fork.taken))
        steps = run.steps + run.pending
        for race, opened in self.reduction.branches(path, order):
            if isinstance(opened, Request):
                self.requests[opened] = None
            else:
                self.frontier.add(opened, (steps[race.first].site, steps[race.second].site))

    def _plan(
        self, schedule: list[int], asleep: int, choices: list[int], inputs: Mapping[str, Value]
    ) -> Plan:
        root = self.root
        return Plan(schedule, asleep, (), choices, inputs, None, root.racy, root.seed, root.epoch)

    def _take_fork(self, branch: ForkBranch) -> Errand | None:
        path = branch.path
        above, fork = path.forks[: branch.fork], path.forks[branch.fork]
        schedule = [step.thread for step in path.steps[: fork.steps]]
        asleep = path.steps[fork.steps - 1].asleep if fork.steps else 0
        plan = self._plan(schedule, asleep, _choices(above), path.inputs)
        if fork.condition is None:
            plan = replace(plan, choices=[*plan.choices, fork.taken + 1])
            return Errand(plan, branch, branch.fork + 1)
        wanted = [negate(condition) for condition in (*branch.tried, fork.condition)]
        solution = self._solver.solve(conditions(above) + wanted, path.inputs)
        if solution.status is Status.UNKNOWN:
            self._limit(LimitKind.SOLVER, f"the solver could not decide a branch at {fork.place}")
        if solution.status is not Status.SAT:
            return self._guess(branch, plan, wanted) if fork.kind is ForkKind.BRANCH else None
        if len(branch.tried) + 1 >= MOST_PINNED_VALUES:
            self._limit(
                LimitKind.INPUT,
                f"an input had to be made concrete at {fork.place}; "
                f"only {MOST_PINNED_VALUES} of its values were tried",
            )
            return None
        return Errand(replace(plan, inputs=solution.inputs), branch, branch.fork + 1)

    def _guess(self, branch: ForkBranch, plan: Plan, wanted: list[Term]) -> Errand | None:
        """Try for a branch that only pins rule out, since their values may be endless."""
        above = branch.path.forks[: branch.fork]
        unpinned = [fork for fork in above if fork.kind is not ForkKind.PIN]
        if len(unpinned) == len(above):
            return None
        solution = self._solver.solve(conditions(unpinned) + wanted, branch.path.inputs)
        if solution.status is not Status.SAT:
            return None
        plan = replace(plan, schedule=(), asleep=0, inputs=solution.inputs)
        return Errand(plan, None, guess=True)

    def _reopen(self, branch: ForkBranch, path: Path) -> None:
        """A fork with many ways out opens them one after another."""
        fork = path.forks[branch.fork]
        before = branch.path.forks[branch.fork].condition
        if fork.kind is ForkKind.CHOICE and fork.taken + 1 < fork.options:
            self.frontier.add(ForkBranch(path, branch.fork), (fork.place, 0))
        elif fork.kind is ForkKind.PIN and before is not None:
            tried = (*branch.tried, before)
            self.frontier.add(ForkBranch(path, branch.fork, tried), (fork.place, fork.taken))

    def _limit(self, kind: LimitKind, message: str) -> None:
        self.limits[Limit(kind, message)] = None


def conditions(forks: list[Fork]) -> list[Term]:
    return [fork.condition for fork in forks if fork.condition is not None]


def _choices(forks: list[Fork]) -> list[int]:
    return [fork.taken for fork in forks if fork.condition is None]


def straying(errand: Errand, run: Run) -> str | None:
    """Where a run left the path that it was to repeat, if it did."""
    branch = errand.branch
    if branch is None:
        return None
    path = branch.path
    repeated = len(errand.plan.schedule) - isinstance(branch, ThreadBranch)
    for index, (old, new) in enumerate(zip(path.steps[:repeated], run.steps, strict=False)):
        if old.site != new.site:
            return f"step {index + 1} was {old.site} in one run and {new.site} in another"
    if run.ending is Ending.CUT:
        return None
    if len(run.steps) < len(errand.plan.schedule):
        site = path.steps[len(run.steps)].site
        return f"step {len(run.steps) + 1} was {site} in one run, and could not be taken in another"
    turned = branch.fork if isinstance(branch, ForkBranch) else -1
    for index, old_fork in enumerate(path.forks[: errand.old_forks]):
        if index >= len(run.forks) or not _follows(old_fork, run.forks[index], index == turned):
            return f"a decision at {old_fork.place} was not repeated"
    return None


def _follows(old: Fork, new: Fork, turned: bool) -> bool:
    if (old.kind, old.place) != (new.kind, new.place):
        return False
    if turned:
        return (old.taken, old.condition) != (new.taken, new.condition)
    return old.taken == new.taken
