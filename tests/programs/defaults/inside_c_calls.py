"""What C code reads or does halfway, out of sight. A docstring's first line is the verdict."""

import array
import asyncio
import copy
import heapq
import io
import itertools
import pickle
import weakref
from collections import Counter, OrderedDict, defaultdict
from contextlib import suppress
from functools import cache
from threading import Lock

import numpy as np

from everypath import together


def comes_first(read, write, before):
    """Fails if the read can come after the write."""
    seen = []
    together(lambda: seen.append(read()), write)
    assert seen == [before]


def surviving(error, job):
    def survivor():
        with suppress(error):
            job()

    return survivor


def test_heapify_swaps_with_an_only_child():
    """fail assertion"""
    heap, seen = [1, 3, 2, 0], []
    together(lambda: heapq.heapify(heap), lambda: seen.append((heap[3], heap[1], heap[3])))
    assert seen != [(3, 3, 3)]


def test_a_cell_of_a_list_that_is_being_sorted():
    """incomplete unmodelled"""
    cells = [2, 0, 1]
    together(cells.sort, surviving(IndexError, lambda: cells[0]))


def test_a_loop_over_a_set_that_ends_the_same_size():
    """incomplete unmodelled"""
    members = {1, 2}
    together(lambda: sum(members), lambda: members.symmetric_difference_update({2, 3}))


def test_c_goes_through_a_view_of_keys():
    """incomplete unmodelled"""
    table = {1: 1}
    together(lambda: array.array("i", table.keys()), table.clear)


def test_c_goes_through_a_view_of_keys_under_a_lock():
    """pass"""
    table, lock = {1: 1}, Lock()

    def locked(job):
        with lock:
            job()

    together(lambda: locked(lambda: array.array("i", table.keys())), lambda: locked(table.clear))


def test_an_ordered_copy_of_a_counter():
    """fail exception"""
    counts = Counter(a=1, b=2)
    together(lambda: OrderedDict(counts), lambda: counts.__setitem__("c", 3))


def test_a_view_that_is_released_while_in_use():
    """incomplete unmodelled"""
    view = memoryview(bytearray(2))
    together(surviving(ValueError, view.hex), view.release)


def test_the_counts_of_a_cache_that_is_cleared_meanwhile():
    """incomplete unmodelled"""
    cached = cache(lambda n: n)
    together(lambda: cached(1), cached.cache_clear)
    cached.cache_info()


def test_a_cache_that_is_cleared_meanwhile():
    """pass"""
    cached = cache(lambda n: n)
    together(lambda: cached(1), cached.cache_clear)
    assert cached(1) == 1


def test_zip_over_a_stream():
    """fail assertion"""
    stream = io.StringIO("a\nb\n")
    comes_first(lambda: list(zip(stream)), stream.readline, [("a\n",), ("b\n",)])


def test_a_read_before_a_stream_is_detached():
    """fail assertion"""
    stream, seen = io.BufferedReader(io.BytesIO(b"a")), []
    together(stream.detach, surviving(ValueError, lambda: seen.append(stream.read())))
    assert not seen


def test_a_call_that_does_not_fit_the_defaults():
    """incomplete unmodelled"""

    def function(n=0):
        return n

    together(lambda: delattr(function, "__defaults__"), surviving(TypeError, function))


def test_a_copy_of_an_exception():
    """fail assertion"""
    error = ValueError(1)
    comes_first(lambda: copy.copy(error).args, lambda: setattr(error, "args", (2,)), (1,))


def test_an_iterator_is_saved_without_stand_ins():
    """pass"""
    assert list(pickle.loads(pickle.dumps(map(abs, [-1])))) == [1]
    _, (test, source) = filter(None, [1]).__reduce__()
    assert (test, type(source)) == (None, type(iter([])))


def test_a_class_made_of_spread_parts():
    """fail assertion"""
    parts = "Made", (), {"n": 0}
    comes_first(lambda: type(*parts).n, lambda: parts[2].update(n=1), 0)


def test_a_subclass_of_int_with_its_own_init():
    """fail assertion"""

    class Number(int):
        def __init__(self, _digits):
            pass

    digits = bytearray(b"1")
    comes_first(lambda: Number(digits), lambda: digits.extend(b"0"), 1)


def test_a_subclass_of_an_iterator_with_its_own_init():
    """fail assertion"""

    class Pairs(itertools.product):
        def __init__(self, *_sources):
            pass

    cells = [1]
    comes_first(lambda: list(Pairs(cells)), cells.clear, [(1,)])


def test_a_comparison_under_another_name_returns_a_list():
    """fail assertion"""
    matches = [1]

    def compare(_self, _other):
        return matches

    entry = type("Entry", (), {"__eq__": compare})()
    comes_first(lambda: (entry,).count(0), matches.clear, 1)


def test_a_property_that_is_called_directly():
    """fail assertion"""
    cells = [1]
    comes_first(lambda: property(list.pop).__get__(cells), lambda: cells.append(2), 1)


def test_missing_is_called_directly():
    """fail assertion"""
    numbers = itertools.count()
    table = defaultdict(numbers.__next__)
    comes_first(lambda: table.__missing__("key"), lambda: next(numbers), 0)


def test_a_number_is_looked_for_among_arrays():
    """fail assertion"""
    cells = np.array([2])
    arrays = [cells]
    comes_first(lambda: 2 in arrays, lambda: cells.fill(0), before=True)


def test_two_threads_await_one_coroutine():
    """fail assertion"""

    async def answer():
        return 1

    async def wait():
        with suppress(RuntimeError):
            return await shared

    def finish():
        try:
            wait().send(None)
        except StopIteration as stop:
            return stop.value

    shared = answer()
    comes_first(finish, finish, 1)


def test_the_text_of_a_list_of_futures():
    """incomplete unmodelled"""
    loop = asyncio.new_event_loop()
    futures = [loop.create_future()]
    together(lambda: repr(futures), futures[0].cancel)
    loop.close()


def test_a_weak_reference_dies_before_its_cyclic_object():
    """fail assertion"""

    class Node:
        def __init__(self):
            self.itself = self

    called, work = [], []
    node = Node()
    reference = weakref.ref(node, called.append)
    del node
    work.append(1)
    del reference
    assert not called
