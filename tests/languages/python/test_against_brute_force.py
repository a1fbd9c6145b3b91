"""Generated Python programs have the same outcomes under everypath as under brute force."""

from math import inf

import pytest

from .brute_force.comparing import disagreements
from .brute_force.programs import Program, generate


def pair(first, second):
    return Program(0, ((("start", 1), *first), tuple(second)), frozenset())


# For each way to break the dependency relation, a program that relies on that part of it.
WITNESSES = {
    "locked() reads nothing": pair([("locked", "lock")], [("with", "lock", ())]),
    "acquires do not race": pair([("acquire", "lock")], [("acquire", "lock")]),
    "is_set() reads nothing": pair([("is_set",)], [("set",)]),
    "gets do not race": pair([("put", 0, 3), ("take",), ("put", 0, 4)], [("take",)]),
    "a thread's life is only read": pair([("is_alive", 1)], []),
    "a new key leaves the size alone": pair([("dict_len",)], [("store", 1, 4)]),
    "the whole overlaps no part": pair([("list_get", 1, 3), ("list_get", 1, 3)], [("pop",)]),
    "quiet accesses never race": pair([("read", "cell")], [("write", "cell", 1)]),
}


@pytest.mark.parametrize("order", ["default", "depth", "breadth", "random"])
def test_the_outcomes_are_those_of_brute_force_in_any_order(order, tmp_path):
    seeds = range(30 if order == "default" else 16)
    assert disagreements(list(map(generate, seeds)), tmp_path, order) == []


def test_the_outcomes_are_those_of_brute_force_on_several_workers(tmp_path):
    assert disagreements([generate(seed) for seed in range(8)], tmp_path, "workers") == []


@pytest.mark.parametrize("slack", [0, inf])
def test_sleeps_and_timeouts_give_the_outcomes_of_brute_force(slack, tmp_path):
    programs = [generate(seed, timers=True) for seed in range(20)]
    assert disagreements(programs, tmp_path, slack=slack) == []


@pytest.mark.parametrize("sabotage", WITNESSES)
def test_breaking_the_dependency_relation_loses_outcomes(sabotage, tmp_path):
    programs = [WITNESSES[sabotage]]
    assert disagreements(programs, tmp_path) == []
    (report,) = disagreements(programs, tmp_path, sabotage=sabotage)
    assert "missed" in report
    assert "Traceback" not in report
