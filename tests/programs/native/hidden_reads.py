"""Reads that no expression in a function spells out. A docstring's first line is the verdict."""

import bisect
import builtins
import csv
import heapq
import io
import struct
import threading
import weakref
from collections import OrderedDict, defaultdict, namedtuple
from contextlib import nullcontext
from dataclasses import dataclass
from functools import partial
from types import ModuleType, SimpleNamespace
from xml.etree.ElementTree import Element

from everypath import together


def race(read, write, before):
    """Fails only if the write can come first, which is never the first schedule."""
    seen = []
    together(lambda: seen.append(read()), write)
    assert seen == [before]


def test_class_body_reads_an_attribute():
    """fail assertion"""
    settings = SimpleNamespace(size=1)

    def define():
        class Form:
            size = settings.size

        return Form.size

    race(define, lambda: setattr(settings, "size", 2), 1)


def test_class_body_reads_a_closure_variable():
    """fail assertion"""
    size = 1

    def define():
        class Form:
            limit = size

        return Form.limit

    def grow():
        nonlocal size
        size = 2

    race(define, grow, 1)


def test_class_body_changes_a_list():
    """fail assertion"""
    registry = []

    def define():
        class Plugin:
            registry.append("plugin")

    race(registry.copy, define, [])


def test_with_unpacks_a_list():
    """fail assertion"""
    pair = [1, 2]

    def first():
        with nullcontext(pair) as (left, _):
            return left

    race(first, pair.reverse, 1)


def test_dir():
    """fail assertion"""
    owner = SimpleNamespace()
    race(lambda: "extra" in dir(owner), lambda: setattr(owner, "extra", 1), False)


def test_isinstance_of_an_object_that_changes_class():
    """fail assertion"""

    class Closed:
        pass

    class Open:
        pass

    door = Closed()
    race(lambda: isinstance(door, Open), lambda: setattr(door, "__class__", Open), False)


def test_heap_compares_entries():
    """fail assertion"""
    entry = [1]

    def smallest():
        heap = [entry]
        heapq.heappush(heap, [2])
        return heap[0] is entry

    race(smallest, lambda: entry.insert(0, 3), True)


def test_insort_compares_entries():
    """fail assertion"""
    entry = [1]

    def smallest():
        entries = [entry]
        bisect.insort(entries, [2])
        return entries[0] is entry

    race(smallest, lambda: entry.insert(0, 3), True)


def test_sort_compares_entries():
    """fail assertion"""
    entry = [1]

    def smallest():
        entries = [entry, [2]]
        entries.sort()
        return entries[0] is entry

    race(smallest, lambda: entry.insert(0, 3), True)


def test_built_in_that_another_thread_replaces():
    """fail assertion"""
    race(lambda: abs(-1), lambda: setattr(builtins, "abs", str), 1)


def test_special_method_that_another_thread_assigns():
    """fail assertion"""

    class Box:
        def __len__(self):
            return 1

    race(lambda: len(Box()), lambda: setattr(Box, "__len__", lambda _: 2), 1)


class Registry:
    def __init__(self, contents):
        self.contents = contents

    def __iter__(self):
        return iter(self.contents)


def test_loop_over_an_iterator_that_iter_returns():
    """fail exception"""
    registry = Registry({"first": 1, "second": 2})

    def go_through():
        for _ in registry:
            pass

    together(go_through, lambda: registry.contents.update(third=3))


def test_built_in_given_an_iterator_that_iter_returns():
    """fail assertion"""
    registry = Registry([1])
    race(lambda: sum(registry), lambda: registry.contents.__setitem__(0, 2), 1)


def test_built_in_given_the_keys_that_a_wrapper_returns():
    """fail exception"""
    contents = {"first": 1}

    class Wrapper:
        def keys(self):
            return contents.keys()

        def __getitem__(self, _key):
            return 1

    race(lambda: dict(Wrapper()), contents.clear, {"first": 1})


def test_field_of_a_stream():
    """fail assertion"""
    stream = io.StringIO()
    race(lambda: stream.closed, stream.close, False)


def test_stream_that_a_writer_wraps():
    """fail assertion"""
    stream = io.StringIO()
    writer = csv.writer(stream)
    race(stream.getvalue, lambda: writer.writerow([1]), "")


def test_ident_of_a_thread_that_another_starts():
    """fail assertion"""
    thread = threading.Thread(target=int)
    race(lambda: thread.ident, thread.start, None)


class Point:
    __slots__ = ("__weakref__", "x")


def test_slot_set_through_its_descriptor():
    """fail assertion"""
    point = Point()
    race(lambda: hasattr(point, "x"), lambda: Point.x.__set__(point, 1), False)


def test_object_dies_before_a_look_through_a_weak_reference():
    """fail assertion"""
    owners = [Point()]
    reference = weakref.ref(owners[0])
    race(lambda: reference() is None, owners.clear, False)


def test_factory_of_a_defaultdict():
    """fail assertion"""
    groups = defaultdict(int)
    race(lambda: groups["a"], lambda: setattr(groups, "default_factory", list), 0)


class Bag:
    def __init__(self):
        self.items = [1]

    def values(self):
        return iter(self.items)

    __iter__ = values
    __reversed__ = lambda self: reversed(self.items)  # noqa: E731


def test_special_method_under_another_name():
    """fail assertion"""
    bag = Bag()
    race(lambda: list(bag), lambda: bag.items.__setitem__(0, 2), [1])


def test_special_method_that_is_a_lambda():
    """fail assertion"""
    bag = Bag()
    race(lambda: list(reversed(bag)), lambda: bag.items.__setitem__(0, 2), [1])


def scale(by=1):
    return by


def test_defaults_of_a_function():
    """incomplete unmodelled"""
    race(scale, lambda: setattr(scale, "__defaults__", (2,)), 1)


def test_keywords_of_a_partial():
    """fail assertion"""
    bound = partial(scale, by=1)
    race(bound, lambda: bound.keywords.update(by=2), 1)


def test_text_of_an_exception():
    """fail assertion"""
    error = ValueError("a")
    race(lambda: str(error), lambda: setattr(error, "args", ("b",)), "a")


def test_note_on_an_exception():
    """fail assertion"""
    error = ValueError()
    race(lambda: hasattr(error, "__notes__"), lambda: error.add_note("late"), False)


def test_members_of_an_exception_group():
    """fail assertion"""
    errors = [ValueError()]
    race(lambda: len(ExceptionGroup("", errors).exceptions), lambda: errors.append(KeyError()), 1)


def test_integer_from_a_buffer():
    """fail assertion"""
    data = bytearray(1)
    race(lambda: int.from_bytes(data), lambda: struct.Struct("B").pack_into(data, 0, 1), 0)


def test_stream_from_a_buffer():
    """fail assertion"""
    data = bytearray()
    race(lambda: io.BytesIO(data).read(), lambda: data.append(1), b"")


def test_named_tuple_from_a_list():
    """fail assertion"""
    row, fields = namedtuple("row", "size"), [1]
    race(lambda: row._make(fields).size, lambda: fields.__setitem__(0, 2), 1)


def test_ordered_dict_from_pairs():
    """fail assertion"""
    pair = ["size", 1]
    race(lambda: OrderedDict([pair])["size"], lambda: pair.__setitem__(1, 2), 1)


BACKEND = "slow"


def test_globals_that_are_updated_together():
    """fail assertion"""
    race(lambda: BACKEND, lambda: globals().update(BACKEND="fast"), "slow")


def test_decorator_that_is_a_built_in():
    """fail assertion"""
    handlers = []

    def register():
        @handlers.append
        def handler():
            pass

    race(lambda: len(handlers), register, 0)


@dataclass(order=True)
class Job:
    priority: int


def race_with_a_change_of_priority(read, before):
    job = Job(1)
    race(lambda: read(job), lambda: setattr(job, "priority", 3), before)


def test_min_compares_its_arguments():
    """fail assertion"""
    race_with_a_change_of_priority(lambda job: min(job, Job(2)) is job, True)


def test_in_compares_the_entries_of_a_tuple():
    """fail assertion"""
    race_with_a_change_of_priority(lambda job: Job(1) in (job,), True)


def test_remove_compares_the_entries_of_a_list():
    """fail exception"""
    race_with_a_change_of_priority(lambda job: [job].remove(Job(1)), None)


def test_function_attribute_through_its_method():
    """fail assertion"""
    Bag.values.calls = 0
    race(lambda: Bag().values.calls, lambda: setattr(Bag.values, "calls", 1), 0)


def test_namespace_of_a_module_with_no_source():
    """fail assertion"""
    module = ModuleType("settings")
    module.size = 1
    race(lambda: module.size, lambda: vars(module).update(size=2), 1)


def test_in_reads_the_values_of_a_dict():
    """fail assertion"""
    owners = {"seat": "ann"}
    race(lambda: "bob" in owners.values(), lambda: owners.__setitem__("seat", "bob"), False)


def test_joining_bytes_reads_each_bytearray():
    """fail assertion"""
    chunk = bytearray(b"a")
    race(lambda: b"".join([chunk]), chunk.clear, b"a")


def test_a_loop_by_index_reads_its_object():
    """fail assertion"""
    parent, child = Element("parent"), Element("child")
    race(lambda: [each.tag for each in parent], lambda: parent.append(child), [])


def test_an_attribute_is_read_before_all_of_them_are_replaced():
    """fail assertion"""

    class Settings:
        size = 1

    settings, seen = Settings(), []

    def replace():
        settings.__dict__ = {"size": 2}

    together(replace, lambda: seen.append(settings.size))
    assert seen == [2]
