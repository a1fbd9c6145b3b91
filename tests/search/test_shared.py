"""A search that is shared among workers gives what one process gives, whatever befalls them."""

import pytest

from everypath.model.limits import LimitKind
from everypath.model.options import Strategy
from everypath.model.results import Verdict
from everypath.model.runs import Decision, DecisionKind
from everypath.model.terms import Term
from everypath.search.dpor.nodes import Path
from everypath.search.parallel.packing import pack_path, unpack_path

from .test_against_brute_force import classes_run
from .test_search import CROWD, READ, SMALL, TORN, WRITES, Erratic, Haunted, Leaky, kinds
from .toy import brute_force
from .toy.programs import generate, together
from .toy.searching import explore
from .toy.sharing import share


@pytest.mark.parametrize(("workers", "mishaps"), [(1, 0), (2, 0), (8, 0), (3, 0.1)])
def test_every_outcome_is_found_with_one_run_per_class(workers, mishaps):
    for seed in range(30):
        program = generate(seed)
        result, counted, end = share(program, workers, seed, mishaps, exhaustive=True)
        classes = brute_force.classes(program, end.assumptions.racy)
        assert counted.outcomes() == brute_force.outcomes(program), seed
        assert classes_run(counted, end.assumptions.racy) == classes, seed
        assert result.runs == len(classes), seed
        assert result.verdict is (Verdict.PASS if classes else Verdict.ERROR), seed
        assert not end.paths, seed


@pytest.mark.parametrize("bound", [0, 1])
def test_a_bounded_search_finds_every_outcome_within_its_bound_and_stays_there(bound):
    for seed in range(40):
        program = generate(seed)
        result, counted, _ = share(program, 3, seed, 0.1, max_preemptions=bound)
        assert brute_force.outcomes(program, bound) <= counted.outcomes(), seed
        assert max(run.preemptions for _, run, _ in counted.log) <= bound, seed
        if not result.limits:
            assert counted.outcomes() == brute_force.outcomes(program), seed


def test_keep_going_reports_each_failure_once_even_if_reports_are_lost():
    program = together(WRITES, [READ, ("forbid", 1), ("forbid", 2)], [READ])
    for seed in range(10):
        assert len(share(program, 3, seed, 0.3)[0].failures) == 1
        result, *_ = share(program, 3, seed, 0.3, keep_going=True)
        assert sorted(failure.signature for failure in result.failures) == ["2:1", "2:2"]


@pytest.mark.parametrize("strategy", [Strategy.AUTO, Strategy.DPOR, Strategy.POS])
def test_the_budget_of_runs_is_shared_out_exactly(strategy):
    result, *_ = share(CROWD, 4, strategy=strategy, max_runs=77)
    assert (result.verdict, result.runs) == (Verdict.INCOMPLETE, 77)
    assert LimitKind.RUNS in kinds(result)


def test_a_bound_that_hides_a_failure_is_a_limit():
    assert kinds(share(TORN, 2, max_preemptions=0)[0]) == [LimitKind.PREEMPTIONS]


def test_state_that_leaks_in_one_worker_isolates_the_runs_of_all():
    result, _, end = share(SMALL, 3, executor=Leaky, exhaustive=True)
    assert (result.verdict, end.assumptions.isolated) == (Verdict.PASS, True)
    assert result.runs == explore(SMALL, exhaustive=True)[0].runs


@pytest.mark.parametrize(
    ("executor", "program", "kind"),
    [(Erratic, SMALL, LimitKind.NONDETERMINISTIC), (Haunted, TORN, LimitKind.UNCONFIRMED)],
)
def test_a_test_that_does_not_repeat_itself_never_passes(executor, program, kind):
    result, *_ = share(program, 3, executor=executor, exhaustive=True)
    assert (result.verdict, kinds(result)) == (Verdict.INCOMPLETE, [kind])


@pytest.mark.parametrize("value", [True, 1, -(10**5000), "\ud83d\ude00", "é", b"\xff"], ids=type)
def test_a_value_is_the_same_after_packing(value):
    condition = Term("eq", (Term("int", ("n",)), value))
    decisions = [Decision(DecisionKind.CONCRETIZATION, 0, "t.py:1", 1, 0, condition)]
    path = unpack_path(pack_path(Path(None, 0, [], decisions, {"n": value})), None)
    assert path.decisions == decisions
    assert (type(path.inputs["n"]), path.inputs["n"]) == (type(value), value)
