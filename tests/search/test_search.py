"""Shrinking, sampling, budgets and nondeterminism, on toy programs."""

from dataclasses import replace

import pytest

from everypath.model.limits import LimitKind
from everypath.model.options import Options, Strategy
from everypath.model.plans import Plan, Policy, Redraw
from everypath.model.results import Verdict
from everypath.model.runs import preempts
from everypath.search.dpor import reduction
from everypath.search.engine import search
from everypath.search.failures import shrinking
from everypath.search.failures.confirm import confirm
from everypath.solver import Solver

from .toy.executor import ToyExecutor
from .toy.programs import together
from .toy.searching import explore

READ = ("read", "x", 0)
WRITES = [("write", "x", 0, value) for value in (1, 2, 3)]
CROWD = together(WRITES, WRITES, WRITES)
# It fails only if the first thread is preempted between its writes.
TORN = together(WRITES, [READ, ("forbid", 2)])
SAMPLERS = [Strategy.POS, Strategy.PCT, Strategy.RANDOM]


def kinds(result):
    return [limit.kind for limit in result.limits]


def test_a_failure_is_shrunk_to_the_one_preemption_that_it_needs():
    noise = [("write", "y", 0, 1)] * 3
    executor = ToyExecutor(together([*noise, *WRITES], [*noise, READ, ("forbid", 2)]))
    plan = Plan(schedule=list("001212121121"))
    run = executor.run(plan)
    assert run.preemptions > 5
    failure = confirm(executor.run, Solver(), plan, run, run.faults[0])
    assert failure.switches == 1
    assert executor.run(failure.plan).faults[0].signature == failure.signature


def test_a_failure_is_shrunk_to_its_smallest_input_and_first_choice():
    executor = ToyExecutor([[("choose", 3), ("below", 1), ("forbid", 0)]])
    plan = Plan(choices=[2], inputs={"number": 2})
    run = executor.run(plan)
    failure = confirm(executor.run, Solver(), plan, run, run.faults[0])
    assert (failure.plan.inputs, list(failure.plan.choices)) == ({"number": 1}, [0])


@pytest.mark.parametrize("seed", range(20))
def test_a_schedule_in_long_turns_has_the_same_outcome(seed):
    executor = ToyExecutor(together(*[[READ, write, ("read", "y", 0)] for write in WRITES] * 2))
    run = executor.run(Plan(policy=Policy(seed, Redraw.ALWAYS)))
    again = executor.run(Plan(schedule=shrinking._in_long_turns(run)))
    assert again.guided and len(executor.outcomes()) == 1
    assert again.preemptions < run.preemptions


def noisy_failure(rounds):
    noise = [("write", "y", 0, 1)] * rounds
    executor = ToyExecutor(together([*noise, *WRITES], [*noise, READ, ("forbid", 2)]))
    plan = Plan(schedule=list("00" + "12" * rounds + "1121"))
    run = executor.run(plan)
    return executor, (executor.run, Solver(), plan, run, run.faults[0])


def test_a_cancelled_search_confirms_its_failure_unshrunk():
    executor, found = noisy_failure(3)
    assert confirm(*found, cancelled=lambda: True).switches > 5
    # The run as found, its confirmation, and the likeliest reversal.
    assert [plan.traced for plan, _, _ in executor.log] == [False, True, False]


def test_shrinking_lists_no_more_schedules_once_it_is_out_of_time(monkeypatch):
    executor, found = noisy_failure(200)
    listed = []
    monkeypatch.setattr(shrinking, "_flat", lambda turns: listed.append(turns) or [])
    monkeypatch.setattr(
        "everypath.search.failures.confirm.monotonic", lambda: 2.0 * len(executor.log)
    )  # 2 s for each run
    assert confirm(*found, budget=1)
    assert len(executor.log) <= 6 and len(listed) <= 1


def test_a_failure_names_the_race_that_it_turns_on():
    result, executor = explore(TORN)
    (failure,) = result.failures
    steps = executor.run(failure.plan).steps
    assert {steps[index].site for index in failure.race} in ({"1:1", "2:0"}, {"1:2", "2:0"})


def test_keep_going_reports_each_failure_once():
    program = together(WRITES, [READ, ("forbid", 1), ("forbid", 2)])
    assert len(explore(program)[0].failures) == 1
    result, _ = explore(program, keep_going=True)
    assert sorted(failure.signature for failure in result.failures) == ["2:1", "2:2"]


@pytest.mark.parametrize("strategy", [Strategy.AUTO, *SAMPLERS])
def test_the_seed_alone_decides_which_runs_are_sampled(strategy):
    def schedules(seed):
        _, executor = explore(CROWD, strategy=strategy, seed=seed, max_runs=60)
        return [run.schedule for _, run, _ in executor.log]

    assert schedules(1) == schedules(1) != schedules(2)


@pytest.mark.parametrize("strategy", SAMPLERS)
def test_sampling_never_passes(strategy):
    result, _ = explore(together([READ], [READ]), strategy=strategy, max_runs=10)
    assert result.verdict is Verdict.INCOMPLETE
    assert LimitKind.SAMPLED in kinds(result)


def test_running_out_of_runs_is_a_limit():
    result, _ = explore(CROWD, max_runs=7)
    assert (result.verdict, result.runs, kinds(result)) == (Verdict.INCOMPLETE, 7, [LimitKind.RUNS])


def test_running_out_of_time_is_a_limit():
    result, _ = explore(CROWD, time=0)
    assert (result.verdict, kinds(result)) == (Verdict.INCOMPLETE, [LimitKind.TIME])


def test_being_cancelled_is_a_limit():
    executor = ToyExecutor(CROWD)
    result = search(executor, Options(), "toy", cancelled=lambda: len(executor.log) > 5)
    assert (result.verdict, kinds(result)) == (Verdict.INCOMPLETE, [LimitKind.INTERRUPTED])


def test_a_bound_that_hides_a_failure_is_a_limit():
    result, _ = explore(TORN, max_preemptions=0)
    assert (result.verdict, kinds(result)) == (Verdict.INCOMPLETE, [LimitKind.PREEMPTIONS])
    assert explore(TORN, max_preemptions=1)[0].verdict is Verdict.FAIL


def test_a_bounded_search_does_not_recount_the_preemptions_for_each_race(monkeypatch):
    asked = []
    monkeypatch.setattr(reduction, "preempts", lambda *step: asked.append(step) or preempts(*step))
    fill = [("write", "x", cell, 1) for cell in range(100)]
    executor = ToyExecutor(together(fill, fill))
    search(executor, Options(max_preemptions=1, max_runs=1), "toy")
    assert 100 <= len(asked) < 300


class Leaky(ToyExecutor):
    """Each run begins with one more read than the last, until runs are isolated."""

    def run(self, plan):
        self.program = [[READ] * (0 if self.isolated else len(self.log)) + SMALL[0], *SMALL[1:]]
        return super().run(plan)


class Erratic(Leaky):
    def run(self, plan):
        self.program = [[READ] * len(self.log) + SMALL[0], *SMALL[1:]]
        return ToyExecutor.run(self, plan)


class Haunted(ToyExecutor):
    """Its faults never show in a traced run."""

    def run(self, plan):
        run = super().run(plan)
        return replace(run, faults=[]) if plan.traced else run


SMALL = together(WRITES, [READ])


def test_state_that_leaks_between_runs_is_cured_by_isolating_them():
    executor = Leaky(SMALL)
    result = search(executor, Options(exhaustive=True), "toy")
    assert (result.verdict, result.runs, executor.isolated) == (Verdict.PASS, 4, True)


def test_a_test_that_differs_even_in_isolation_is_called_nondeterministic():
    result = search(Erratic(SMALL), Options(exhaustive=True), "toy")
    assert (result.verdict, kinds(result)) == (Verdict.INCOMPLETE, [LimitKind.NONDETERMINISTIC])


def test_a_fault_that_does_not_recur_is_neither_a_failure_nor_a_pass():
    result = search(Haunted(TORN), Options(exhaustive=True), "toy")
    assert (result.verdict, kinds(result)) == (Verdict.INCOMPLETE, [LimitKind.UNCONFIRMED])
