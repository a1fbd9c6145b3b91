"""Makes a failure short: few preemptions and small inputs."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import groupby, takewhile

from everypath.model.plans import Plan
from everypath.model.runs import Fault, Run
from everypath.search.dpor.happens_before import HappensBefore
from everypath.search.dpor.tree import conditions
from everypath.solver import Solver

# Effort is counted in runs and steps, so that a failure always shrinks the same way.
MAX_RUNS = 200
MAX_ACCESSES = 1_000_000
MAX_CHOICES_TRIED = 10
# A sampled schedule with more turns than this is mostly noise, which is cut out in large pieces.
FEW_TURNS = 12


class Shrinker:
    """Holds the best plan so far. Every plan that it keeps was seen to give the same fault."""

    def __init__(
        self,
        execute: Callable[[Plan], Run],
        plan: Plan,
        run: Run,
        fault: Fault,
        must_stop: Callable[[], bool],
    ) -> None:
        self._execute = execute
        self._signature = fault.signature
        self._must_stop = must_stop
        self._runs_left = min(MAX_RUNS, MAX_ACCESSES // (1 + len(run.steps) + len(run.logged)))
        self._tried: set[object] = set()
        self.run = run
        self.plan = repeating(plan, run, fault)

    def shrink(self, solver: Solver) -> None:
        while _turns(self.run) > FEW_TURNS and self._may_go_on() and self._cut_noise():
            pass
        while self._merge_turns():
            pass
        if any(self.plan.choices) and not self._attempt(replace(self.plan, choices=())):
            made = [index for index, choice in enumerate(self.plan.choices) if choice]
            for index in reversed(made[-MAX_CHOICES_TRIED:]):
                choices = [*self.plan.choices[:index], 0, *self.plan.choices[index + 1 :]]
                self._attempt(replace(self.plan, choices=choices))
        if self.run.inputs:  # this one run is always worth making
            inputs = solver.smallest(conditions(self.run.decisions), self.run.inputs)
            self._keep_if_better(replace(self.plan, inputs=inputs), or_equal=True)

    def _may_go_on(self) -> bool:
        return self._runs_left > 0 and not self._must_stop()

    def _merge_turns(self) -> bool:
        # Even listing the merges of a long schedule takes quadratic time.
        guides = takewhile(lambda _: self._may_go_on(), _merges(self.plan.schedule))
        return any(self._attempt(replace(self.plan, schedule=schedule)) for schedule in guides)

    def _cut_noise(self) -> bool:
        """Find how much of the schedule matters, and then which threads matter in that."""
        before = _cost(self.run)
        schedule = self.plan.schedule
        too_short, enough = -1, len(schedule)
        while enough - too_short > 1:
            middle = (too_short + enough) // 2
            if self._attempt(replace(self.plan, schedule=schedule[:middle]), or_equal=True):
                enough = middle
            else:
                too_short = middle
        schedule = schedule[:enough]
        for thread in sorted(set(schedule) - {"0"}, key=schedule.count):
            without = tuple(name for name in schedule if name != thread)
            if self._attempt(replace(self.plan, schedule=without)):
                schedule = without
        self._attempt(replace(self.plan, schedule=_in_long_turns(self.run)))
        return _cost(self.run) < before

    def _attempt(self, plan: Plan, *, or_equal: bool = False) -> bool:
        decisions = tuple(plan.schedule), tuple(plan.choices)
        if not self._may_go_on() or (decisions in self._tried and not or_equal):
            return False
        self._tried.add(decisions)
        self._runs_left -= 1
        return self._keep_if_better(plan, or_equal=or_equal)

    def _keep_if_better(self, plan: Plan, *, or_equal: bool) -> bool:
        run = self._execute(plan)
        fault = run.fault(self._signature)
        if not fault or _cost(run) > _cost(self.run):
            return False
        if _cost(run) == _cost(self.run) and not or_equal:
            return False
        self.run, self.plan = run, repeating(plan, run, fault)
        return True


def repeating(plan: Plan, run: Run, fault: Fault) -> Plan:
    return Plan(
        schedule=tuple(run.schedule[: fault.steps]),
        choices=tuple(run.choices),
        inputs=run.inputs,
        racy=plan.racy,
        seed=plan.seed,
    )


def _cost(run: Run) -> tuple[int, ...]:
    return run.early_endings, run.preemptions, _turns(run), len(run.steps), sum(run.choices)


def _turns(run: Run) -> int:
    return sum(1 for _ in groupby(step.thread for step in run.steps))


def _in_long_turns(run: Run) -> list[str]:
    """An equivalent schedule, in which each turn goes to the thread that can go on longest."""
    order = HappensBefore(run, len(run.steps) + len(run.pending))
    taken = [0] * len(run.threads)  # by thread: how many of its steps are in the guide
    latest = [-1] * len(run.threads)  # and the last of those

    def free_steps(thread: int) -> Iterator[int]:
        """How many it could take now, each time that this is asked. A free step stays free."""
        own = order.by_thread[thread]
        for count, index in enumerate(own):
            for other, cause in enumerate(order.clocks[index]):
                while other != thread and cause > latest[other]:
                    yield count - taken[thread]
        while True:
            yield len(own) - taken[thread]

    counters = [free_steps(thread) for thread in range(len(run.threads))]
    schedule: list[str] = []
    while len(schedule) < len(run.steps):
        count, thread = max((next(counter), thread) for thread, counter in enumerate(counters))
        taken[thread] += count
        latest[thread] = order.by_thread[thread][taken[thread] - 1]
        schedule += [run.threads[thread]] * count
    return schedule


def _merges(schedule: Sequence[str]) -> Iterator[list[str]]:
    """Guides with fewer turns: one is cut short, or two turns of one thread are put together."""
    turns = [list(turn) for _, turn in groupby(schedule)]
    for count in range(len(turns)):
        yield _flat(turns[:count]) + (turns[count][:1] if count else [])
    for early, turn in enumerate(turns):
        late = next((i for i in range(early + 1, len(turns)) if turns[i][0] == turn[0]), None)
        before, rest = turns[:early], turns[early + 1 :]
        if late is None:
            yield _flat([*before, *rest])
            yield _flat([*before, turn[:1] * len(schedule), *rest])
        else:
            between, after = turns[early + 1 : late], turns[late + 1 :]
            yield _flat([*before, turn, turns[late], *between, *after])
            yield _flat([*before, *between, turn, turns[late], *after])


def _flat(turns: list[list[str]]) -> list[str]:
    return [thread for turn in turns for thread in turn]
