"""The runs next to a failing one: each reverses one race, or takes one fork the other way."""

from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from itertools import starmap
from time import monotonic

from everypath.model.options import Strategy
from everypath.model.plans import Plan
from everypath.model.runs import DecisionKind, Ending, Pair, Run
from everypath.model.terms import negate
from everypath.search.dpor.tree import conditions
from everypath.search.failures.blame import reversals
from everypath.search.sampling import Sampler
from everypath.solver import Solver, Status

# As in shrinking, effort is counted in runs and accesses, and only slow runs meet the deadline.
MAX_SECONDS = 10.0
MAX_ACCESSES = 1_000_000
MAX_DECISIONS_TURNED = 40
TURNS_AT_A_PLACE = 3
SAMPLES = 60


@dataclass(frozen=True, slots=True)
class Neighbour:
    """With neither `race` nor `decision`, it is a random schedule for the same inputs."""

    plan: Plan
    run: Run
    race: Pair | None = None  # the steps of the failing run that it reverses
    decision: int | None = None  # the fork of the failing run that it takes the other way

    @property
    def passes(self) -> bool:
        return self.run.ending is Ending.COMPLETE and not self.run.faults


class Neighbourhood:
    def __init__(self, execute: Callable[[Plan], Run], plan: Plan, run: Run) -> None:
        self.run = run
        self.is_cut_short = False
        self._execute = execute
        self._plan = replace(plan, schedule=run.schedule, choices=run.choices, inputs=run.inputs)
        self._accesses_left = MAX_ACCESSES
        self._deadline = monotonic() + MAX_SECONDS

    def __iter__(self) -> Iterator[Neighbour]:
        """The nearer kinds come first."""
        for kind in (self._reversals, self._turns, self._samples):
            for neighbour in kind():
                yield neighbour
                self._accesses_left -= len(neighbour.run.steps) + len(neighbour.run.logged)
                if self._accesses_left < 0 or monotonic() > self._deadline:
                    self.is_cut_short = True
                    return

    def _run_in_time(self, plan: Plan) -> Run:
        return self._execute(replace(plan, seconds=max(self._deadline - monotonic(), 1.0)))

    def _try(self, plan: Plan, decision: int | None = None) -> Neighbour:
        return Neighbour(plan, self._run_in_time(plan), decision=decision)

    def _reversals(self) -> Iterator[Neighbour]:
        return starmap(Neighbour, reversals(self._run_in_time, self._plan, self.run))

    def _turns(self) -> Iterator[Neighbour]:
        decisions, plan, solver = self.run.decisions, self._plan, Solver()
        tried: Counter[tuple[str, int]] = Counter()
        for index in reversed(range(len(decisions))):
            decision = decisions[index]
            if (
                decision.kind is DecisionKind.ASSUMPTION
                or tried[decision.place, decision.taken] == TURNS_AT_A_PLACE
            ):
                continue
            if tried.total() == MAX_DECISIONS_TURNED or monotonic() > self._deadline:
                self.is_cut_short = True
                return
            tried[decision.place, decision.taken] += 1
            if decision.condition is None:
                choices = list(plan.choices)
                earlier = sum(each.kind is DecisionKind.CHOICE for each in decisions[:index])
                choices[earlier] = (decision.taken + 1) % decision.options
                yield self._try(replace(plan, choices=choices), decision=index)
            else:
                wanted = [*conditions(decisions[:index]), negate(decision.condition)]
                if (solution := solver.solve(wanted, plan.inputs)).status is Status.SAT:
                    yield self._try(replace(plan, inputs=solution.inputs), decision=index)

    def _samples(self) -> Iterator[Neighbour]:
        if len(self.run.threads) == 1 and not self.run.choices:
            return
        root = replace(self._plan, schedule=(), choices=())
        yield self._try(root)
        sampler = Sampler(Strategy.AUTO, root.seed)
        sampler.observe(self.run)
        for _ in range(SAMPLES):
            yield self._try(replace(sampler.plan(root), inputs=root.inputs))
