"""The order of a set is a choice, where real runs differ and the program can tell."""

import asyncio
import enum
import functools
import itertools
from concurrent.futures import ThreadPoolExecutor, wait
from dataclasses import dataclass
from unittest import mock

NAMES = {"ann", "bob", "cy"}


class Job:
    def __init__(self, cost):
        self.cost = cost


@dataclass(frozen=True)
class Key:
    value: object


class Colour(enum.Enum):
    RED = 1
    BLUE = 2


def test_futures_that_are_done():
    """fail assertion"""
    with ThreadPoolExecutor(1) as pool:
        done, _ = wait([pool.submit(abs, n) for n in range(2)])
    assert [future.result() for future in done] == [0, 1]


async def test_tasks_that_are_done():
    """fail assertion"""
    done, _ = await asyncio.wait([asyncio.create_task(asyncio.sleep(0, n)) for n in range(2)])
    assert [task.result() for task in done] == [0, 1]


def test_one_order_of_three_strings():
    """fail assertion"""
    assert " ".join(NAMES) != "bob cy ann"


def test_the_reverse_of_many_objects():
    """fail assertion"""
    assert {Job(cost) for cost in range(9)}.pop().cost != 8


def test_a_tie_in_max():
    """fail assertion"""
    first, second = Job(1), Job(1)
    assert max({first, second, Job(0)}, key=lambda job: job.cost) is first


def test_members_that_hold_strings():
    """pass in 4 runs"""
    assert len([*{Key("a"), Key("b")}, *set(Colour)]) == 4


def test_an_order_stays_what_it_was():
    """pass in 6 runs"""
    names = set(NAMES)
    order = list(names)
    assert [names.pop() for _ in order] == order == [*NAMES]


def test_many_sets_cost_two_runs():
    """pass in 2 runs"""
    for size in range(9, 2, -1):
        assert len([job.cost for job in {Job(cost) for cost in range(size)}]) == size


def test_numbers_have_one_order():
    """pass in 1 runs"""
    keys = {Key(1), Key(2)}
    assert [*{1, 2, 3}, len(list(keys)), len(list({(1, 2), (3, 4)}))] == [1, 2, 3, 2, 2]


def test_uses_that_show_no_order():
    """pass in 1 runs"""
    jobs = {Job(1), Job(2)}
    assert sorted(NAMES) == ["ann", "bob", "cy"]
    assert (min(NAMES), all(NAMES), len(NAMES | {"di"})) == ("ann", True, 4)
    assert frozenset(NAMES) == NAMES & NAMES.union(NAMES)
    assert [job.cost for job in sorted(jobs, key=lambda job: -job.cost)] == [2, 1]
    assert mock.MagicMock(spec=Job)


def test_a_set_that_is_only_passed_on():
    """pass in 1 runs"""
    assert next(itertools.repeat(NAMES)) is NAMES
    assert dict.fromkeys([0], NAMES)[0] is NAMES
    assert functools.reduce(max, [], NAMES) is NAMES
    assert max(NAMES, {"ann", "cy"}) is NAMES
