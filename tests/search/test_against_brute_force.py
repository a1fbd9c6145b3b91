"""The search finds what trying every schedule finds, on seeded random toy programs."""

import pytest

from everypath.model.results import Verdict
from everypath.model.runs import Ending

from .toy import brute_force
from .toy.programs import generate
from .toy.searching import ORDERS, explore


def classes_run(executor, racy):
    found = set()
    for plan, run, machine in executor.log:
        if plan.racy == racy and run.ending is Ending.COMPLETE:
            history = frozenset()
            for step in run.steps:
                history = brute_force.extended(history, step.site, step.accesses)
            found.add((machine.saw, history))
    return found


@pytest.mark.parametrize("first_seed", range(0, 120, 30))
def test_every_outcome_is_found_with_one_run_per_class_in_any_order(first_seed):
    for seed in range(first_seed, first_seed + 30):
        program = generate(seed)
        outcomes = brute_force.outcomes(program)
        for order in ORDERS:
            result, executor = explore(program, order, exhaustive=True)
            racy = executor.log[-1][0].racy
            classes = brute_force.classes(program, racy)
            assert executor.outcomes() == outcomes, (seed, order)
            assert classes_run(executor, racy) == classes, (seed, order)
            assert result.runs == len(classes), (seed, order)
            assert result.verdict is (Verdict.PASS if classes else Verdict.ERROR), (seed, order)


@pytest.mark.parametrize("bound", [0, 1, 2])
def test_a_bounded_search_finds_every_outcome_within_its_bound_and_stays_there(bound):
    for seed in range(100):
        program = generate(seed)
        result, executor = explore(program, ORDERS[seed % 4], max_preemptions=bound)
        assert brute_force.outcomes(program, bound) <= executor.outcomes(), seed
        assert max(run.preemptions for _, run, _ in executor.log) <= bound, seed
        if not result.limits:
            assert executor.outcomes() == brute_force.outcomes(program), seed
