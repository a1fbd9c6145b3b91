"""Arithmetic on a C extension's arrays. A docstring's first line is the verdict."""

import threading
from types import SimpleNamespace

import numpy as np

from everypath import together

TOTALS = np.zeros(2)


def add_one(array):
    array += 1


def race(read):
    """Fails only if the write can come first, which is never the first schedule."""
    array, seen = np.zeros(2), []
    before = read(np.zeros(2))
    together(lambda: seen.append(read(array)), lambda: add_one(array))
    assert (seen[0] == before).all()


def test_sum_with_a_constant():
    """fail assertion"""
    race(lambda array: array + 1)


def test_comparison_with_a_constant():
    """fail assertion"""
    race(lambda array: array > 0)


def test_negation():
    """fail assertion"""
    race(lambda array: -array)


def test_operator_that_no_container_has():
    """fail assertion"""
    race(lambda array: array / np.ones(2))


def test_operand_that_is_an_attribute():
    """fail assertion"""
    race(lambda array: 1 - SimpleNamespace(held=array).held)


def test_order_of_two_changes_in_place():
    """fail assertion"""

    def halve(array):
        array /= 2

    array = np.zeros(2)
    together(lambda: add_one(array), lambda: halve(array))
    assert array[0] == 0.5


def test_two_additions_may_overlap_inside_the_extension():
    """incomplete unmodelled"""
    array = np.zeros(2)
    together(lambda: add_one(array), lambda: add_one(array))
    assert array[0] == 2


def test_two_additions_of_a_variable():
    """incomplete unmodelled"""

    def add(array, amount):
        array += amount

    array = np.zeros(2)
    together(lambda: add(array, 1), lambda: add(array, 2))
    assert array[0] == 3


def test_two_additions_to_an_attribute():
    """incomplete unmodelled"""
    holder = SimpleNamespace(array=np.zeros(2))

    def add():
        holder.array += 1

    together(add, add)
    assert holder.array[0] == 2


def test_additions_under_a_lock():
    """pass"""
    array, lock = np.zeros(2), threading.Lock()

    def add():
        with lock:
            add_one(array)

    together(add, add)
    assert array[0] == 2


def test_reads_do_not_conflict():
    """pass in 1 runs"""
    array = np.zeros(2)
    together(lambda: array + 1, lambda: array > 0, lambda: array * 2, lambda: array - array)
    assert not array.any()


def test_a_scalar_is_not_changed_in_place():
    """pass in 1 runs"""
    number = np.int64(1)
    together(lambda: add_one(number), lambda: add_one(number))
    assert number == 1


def test_an_array_from_import_time_is_fresh_in_each_run():
    """pass"""
    counts = SimpleNamespace(calls=0)
    add_one(TOTALS)
    together(lambda: setattr(counts, "calls", 1), lambda: setattr(counts, "calls", 2))
    assert TOTALS[0] == 1
