"""C code goes on after Python code that it called. A docstring's first line is the verdict."""

import dataclasses
import functools
import itertools
import threading
from collections import defaultdict, deque
from types import SimpleNamespace

from everypath import together


def assert_whole(fill, container, size):
    seen = []
    together(fill, lambda: seen.append(len(container)))
    assert seen[0] in (0, size)


def assert_stored_once_announced(store, state, container):
    seen = []
    together(store, lambda: seen.append((state.announced, len(container))))
    assert seen != [(True, 0)]


def test_a_list_is_seen_half_extended():
    """fail assertion"""
    items = []
    assert_whole(lambda: items.extend(n for n in range(3)), items, 3)


def test_a_list_extended_from_a_list_is_whole():
    """pass"""
    items = []
    assert_whole(lambda: items.extend([n + 1 for n in range(3)]), items, 3)


def test_a_slice_is_assigned_whole():
    """pass"""
    items = []
    assert_whole(lambda: items.__setitem__(slice(None), (n for n in range(3))), items, 3)


def test_a_set_is_seen_half_updated_through_a_lambda():
    """fail assertion"""
    items = set()
    assert_whole(lambda: items.update(map(lambda n: n + 1, range(3))), items, 3)  # noqa: C417


def test_a_deque_is_seen_half_extended_through_yield_from():
    """fail assertion"""
    items = deque()

    def inner():
        yield 1
        yield 2
        yield 3

    def outer():
        yield from inner()

    assert_whole(lambda: items.extend(outer()), items, 3)


def test_an_item_is_added_after_its_generator_has_written():
    """fail assertion"""
    state, items = SimpleNamespace(announced=False), []

    def produce():
        state.announced = True
        yield 1

    assert_stored_once_announced(lambda: items.extend(produce()), state, items)


def test_a_slice_is_assigned_after_its_generator_has_ended():
    """fail assertion"""
    state, items = SimpleNamespace(announced=False), []

    def produce():
        yield 1
        state.announced = True

    def store():
        items[:] = produce()

    assert_stored_once_announced(store, state, items)


def test_a_slice_is_assigned_after_its_last_item_was_rejected():
    """fail assertion"""
    state, items = SimpleNamespace(announced=False), []

    def store():
        items[:] = (n for n in (1, 2) if n == 1 or setattr(state, "announced", True))

    assert_stored_once_announced(store, state, items)


def test_a_key_is_stored_after_its_hash_has_written():
    """fail assertion"""
    state, table = SimpleNamespace(announced=False), {}

    class Key:
        def __hash__(self):
            state.announced = True
            return 1

    assert_stored_once_announced(lambda: table.setdefault(Key()), state, table)


def test_a_slice_is_assigned_after_its_iterator_has_raised():
    """fail assertion"""
    state, items = SimpleNamespace(announced=False), []

    class Once:
        left = 1

        def __iter__(self):
            return self

        def __next__(self):
            if not self.left:
                state.announced = True
                raise StopIteration
            self.left = 0

    def store():
        items[:] = Once()

    assert_stored_once_announced(store, state, items)


def announcing_under_a_lock():
    """A function that announces, and a way to look that waits until it has released its lock."""
    lock, state = threading.Lock(), SimpleNamespace(announced=False)

    def announce():
        with lock:
            state.announced = True
            return 1

    def is_announced():
        with lock:
            return state.announced

    return announce, is_announced


def test_a_default_is_stored_after_its_factory_has_released_a_lock():
    """fail assertion"""
    announce, is_announced = announcing_under_a_lock()
    table, seen = defaultdict(announce), []
    together(lambda: table["a"], lambda: seen.append((is_announced(), len(table))))
    assert seen != [(True, 0)]


def test_a_cache_stores_after_its_function_has_released_a_lock():
    """fail assertion"""
    announce, is_announced = announcing_under_a_lock()
    cached, seen = functools.cache(announce), []
    together(cached, lambda: seen.append((is_announced(), cached.cache_info().currsize)))
    assert seen != [(True, 0)]


def same(value):
    return value


def assert_one_state(read, items):
    """Fails only if the list is reversed in the middle of the read."""
    seen, states = [], [read(items), read(items[::-1])]
    together(lambda: seen.append(read(items)), items.reverse)
    assert seen[0] in states


def test_a_list_changes_while_a_map_over_it_is_spread():
    """fail assertion"""
    assert_one_state(lambda items: [*map(same, items)], [1, 2, 3])


def test_a_list_changes_between_the_items_of_an_enumerate():
    """fail assertion"""
    assert_one_state(lambda items: [*enumerate(items)], [1, 2, 3])


def test_a_list_changes_between_the_texts_of_its_items():
    """fail assertion"""

    class Named(str):
        def __repr__(self):
            return self

    assert_one_state(lambda items: f"{items}", [Named("a"), Named("b")])


def test_a_list_changes_between_the_items_of_a_tee():
    """fail assertion"""

    def read(items):
        first, _ = itertools.tee(items)
        return next(first), next(first)

    assert_one_state(read, [1, 2])


def test_a_local_list_is_seen_half_added_to():
    """fail assertion"""
    items = []

    def add(local=items):
        local += (n for n in range(3))

    assert_whole(add, items, 3)


def test_a_dataclass_is_reset_before_it_is_read():
    """fail assertion"""

    @dataclasses.dataclass
    class Tally:
        count: int = 0

    tally, seen = Tally(1), []
    together(lambda: seen.append(tally.count), lambda: tally.__init__())
    assert seen == [1]
