"""The runs next to a failing one: each reverses one race, or takes one fork the other way."""

from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from itertools import starmap
from time import monotonic

from everypath.model.plans import Plan
from everypath.model.runs import Ending, ForkKind, Pair, Run
from everypath.model.targets import Strategy
from everypath.model.terms import negate
from everypath.search.blame import reversals
from everypath.search.sampling import Sampler
from everypath.search.tree import conditions
from everypath.solver import Solver, Status

# As in shrinking, effort is counted in runs and accesses, and only slow runs meet the deadline.
MOST_SECONDS = 10.0
MOST_ACCESSES = 1_000_000
MOST_FORKS_TURNED = 40
TURNS_AT_A_PLACE = 3
SAMPLES = 60


@dataclass(frozen=True, slots=True)
class Neighbour:
    """With neither `race` nor `fork`, it is a random schedule for the same inputs."""

    plan: Plan
    run: Run
    race: Pair | None = None  # the steps of the failing run that it reverses
    fork: int | None = None  # the fork of the failing run that it takes the other way

    @property
    def passes(self) -> bool:
        return self.run.ending is Ending.COMPLETE and not self.run.faults


class Neighbourhood:
    def __init__(self, execute: Callable[[Plan], Run], plan: Plan, run: Run) -> None:
        self.run = run
        self.is_cut_short = False
        self._execute = execute
        self._plan = replace(plan, guide=run.guide, choices=run.choices, inputs=run.inputs)
        self._accesses_left = MOST_ACCESSES
        self._deadline = monotonic() + MOST_SECONDS

    def __iter__(self) -> Iterator[Neighbour]:
        """The nearer kinds come first."""
        for kind in (self._reversals, self._turns, self._samples):
            for neighbour in kind():
                yield neighbour
                self._accesses_left -= len(neighbour.run.steps) + len(neighbour.run.quiet)
                if self._accesses_left < 0 or monotonic() > self._deadline:
                    self.is_cut_short = True
                    return

    def _run_in_time(self, plan: Plan) -> Run:
        return self._execute(replace(plan, seconds=max(self._deadline - monotonic(), 1.0)))

    def _try(self, plan: Plan, fork: int | None = None) -> Neighbour:
        return Neighbour(plan, self._run_in_time(plan), fork=fork)

    def _reversals(self) -> Iterator[Neighbour]:
        return starmap(Neighbour, reversals(self._run_in_time, self._plan, self.run))

    def _turns(self) -> Iterator[Neighbour]:
        forks, plan, solver = self.run.forks, self._plan, Solver()
        tried: Counter[tuple[str, int]] = Counter()
        for index in reversed(range(len(forks))):
            fork = forks[index]
            if fork.kind is ForkKind.GIVEN or tried[fork.place, fork.taken] == TURNS_AT_A_PLACE:
                continue
            if tried.total() == MOST_FORKS_TURNED or monotonic() > self._deadline:
                self.is_cut_short = True
                return
            tried[fork.place, fork.taken] += 1
            if fork.condition is None:
                choices = list(plan.choices)
                earlier = sum(each.kind is ForkKind.CHOICE for each in forks[:index])
                choices[earlier] = (fork.taken + 1) % fork.options
                yield self._try(replace(plan, choices=choices), fork=index)
            else:
                wanted = [*conditions(forks[:index]), negate(fork.condition)]
                if (solution := solver.solve(wanted, plan.inputs)).status is Status.SAT:
                    yield self._try(replace(plan, inputs=solution.inputs), fork=index)

    def _samples(self) -> Iterator[Neighbour]:
        if len(self.run.threads) == 1 and not self.run.choices:
            return
        root = replace(self._plan, guide=(), choices=())
        yield self._try(root)
        sampler = Sampler(Strategy.AUTO, root.seed)
        sampler.observe(self.run)
        for _ in range(SAMPLES):
            yield self._try(replace(sampler.plan(root), inputs=root.inputs))
