"""The models of Queue, Future and the like give the outcomes of the standard library's own code."""

from math import inf

import pytest

from .standard_code.comparing import disagreements, explored
from .standard_code.programs import KINDS, generate

SMALL = [kind for kind in KINDS if kind != "ThreadPoolExecutor"]
# The second thread begins to wait a second after the first, and a second before there is an item.
LATECOMER = """
q = queue.Queue()
def first():
    attempt(LOGS[0], lambda: q.get(timeout=5))
def second():
    time.sleep(1)
    attempt(LOGS[1], lambda: q.get(timeout=5))
threads = start(first, second)
time.sleep(2)
q.put(1)
"""


def check(bodies, folder, **options):
    pairs = explored(bodies, folder, **options)
    assert disagreements(bodies, pairs) == []
    compared = [pair for pair in pairs if not (pair[0]["gave_up"] or pair[1]["limits"])]
    assert 3 * len(compared) > len(pairs)
    assert sum(ours["runs"] for ours, _ in compared) < sum(real["runs"] for _, real in compared)


def test_generated_programs_have_the_same_outcomes(tmp_path):
    check([generate(k, seed, timers=False, size=4) for k in SMALL for seed in range(12)], tmp_path)


@pytest.mark.parametrize("slack", [0, 0.3, inf])
def test_timeouts_have_the_same_outcomes(slack, tmp_path):
    bodies = [generate(kind, seed, timers=True, size=4) for kind in SMALL for seed in range(8)]
    check(bodies, tmp_path, slack=slack, most_runs=100)


def test_pools_have_the_same_outcomes(tmp_path):
    bodies = [generate("ThreadPoolExecutor", seed, timers=False, size=1) for seed in range(6)]
    check(bodies, tmp_path, most_runs=150, own_code=["ThreadPoolExecutor"])


def test_a_waiter_that_came_much_later_does_not_overtake(tmp_path):
    [(modelled, real)] = explored([LATECOMER], tmp_path)
    assert modelled["outcomes"] == real["outcomes"] == ["[[1], ['Empty'], [], [], []]"]


def test_counting_idle_workers_adds_no_outcomes_where_it_is_left_out(tmp_path):
    bodies = [generate("ThreadPoolExecutor", seed, timers=False, size=2) for seed in range(10)]
    assert (
        disagreements(bodies, explored(bodies, tmp_path, own_code=["idle workers"], most_runs=150))
        == []
    )
