"""A test whose runs are too long to search is still sampled."""

import threading

import pytest

import everypath
from everypath.search import long_runs


@pytest.fixture(autouse=True)
def _shorter(project, monkeypatch):
    monkeypatch.setattr(long_runs, "LONG_STEPS", 200)


def take_for_ever(*locks):
    for _ in range(10**9):
        with locks[0], locks[1]:
            pass


def test_a_whole_run_is_sampled_before_the_tree_is_searched():
    def count():
        cell = [0]

        def bump():
            for _ in range(60):
                cell[0] += 1

        everypath.together(bump, bump)
        assert cell[0] == 120

    assert everypath.explore(count, max_runs=1, time=100).verdict == "fail"


@pytest.mark.parametrize("order", [1, -1])
def test_beginnings_are_sampled_though_no_run_finishes(order):
    def stress():
        locks = threading.Lock(), threading.Lock()
        everypath.together(lambda: take_for_ever(*locks), lambda: take_for_ever(*locks[::order]))

    result = everypath.explore(stress, max_runs=1, max_steps=1000, time=100)
    if order == 1:
        assert result.verdict == "incomplete" and "first 20 steps" in result.limits[0].message
    else:
        assert [failure.kind for failure in result.failures] == ["deadlock"]
