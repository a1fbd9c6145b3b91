"""Which of C's operations are one step. A docstring's first line is the verdict."""

import array
import bisect
import csv
import ctypes
import decimal
import heapq
import io
import itertools
import json
import math
import os
import pickle
import struct
from collections import OrderedDict, defaultdict, deque
from functools import partial, reduce
from pathlib import Path
from threading import Lock
from types import MappingProxyType, SimpleNamespace

import numpy as np
import pydantic

from everypath import together


def sees_only_whole_states(container, read, *writes):
    """Fails if the read gives what it would give neither before, between nor after the writes."""
    copy = pickle.loads(pickle.dumps(container))
    allowed = [read(copy)]
    for write in writes:
        write(copy)
        allowed.append(read(copy))
    seen = []
    together(lambda: seen.append(read(container)), lambda: [write(container) for write in writes])
    assert seen[0] in allowed


def first_then_last(read, kind=list):
    sees_only_whole_states(
        kind([0, 0, 0]), read, lambda x: x.__setitem__(0, 1), lambda x: x.__setitem__(2, 2)
    )


def while_growing(read, table):
    together(lambda: read(table), lambda: table.update(new=1))


def ends(cells):
    return cells[0], cells[2]


def test_unpacking_a_list():
    """fail assertion"""

    def unpack(cells):
        first, _, last = cells
        return first, last

    first_then_last(unpack)


def test_set_of_a_list():
    """fail assertion"""
    first_then_last(lambda cells: {*cells})


def test_reduce():
    """fail assertion"""
    first_then_last(lambda cells: reduce(int.__add__, cells))


def test_fsum():
    """fail assertion"""
    first_then_last(math.fsum)


def test_filter_skips_items():
    """fail assertion"""
    first_then_last(lambda cells: next(filter(None, cells), None))


def test_format_names_items():
    """fail assertion"""
    first_then_last("{0[0]} {0[2]}".format)


def test_bytes_of_a_list():
    """fail assertion"""
    first_then_last(bytes)


def test_copies_of_a_list_that_lock():
    """pass"""
    for read in (tuple, sorted, repr, lambda cells: [*cells], lambda cells: cells == [0, 0, 2]):
        first_then_last(read)


def test_star_arguments_from_a_dict():
    """fail exception"""
    while_growing(lambda table: max(*table), {"a": 1, "b": 1})


def test_join_of_keys():
    """fail exception"""
    while_growing(",".join, {"a": 1, "b": 1})


def test_list_of_a_map():
    """fail exception"""
    while_growing(lambda table: list(map(abs, table.values())), {"a": 1, "b": 1})


def test_extend_with_an_ordered_dict():
    """fail exception"""
    while_growing([].extend, OrderedDict(a=1, b=1))


def test_dict_of_a_proxy():
    """fail exception"""
    table = {"a": 1}
    together(lambda: dict(MappingProxyType(table)), table.clear)


def test_consumer_of_an_iterator_returned_under_a_lock():
    """fail exception"""
    table, lock = {"a": 1, "b": 1}, Lock()

    class Registry:
        def __iter__(self):
            with lock:
                return iter(table)

    def add():
        with lock:
            table["c"] = 1

    together(lambda: list(Registry()), add)


def test_sum_beside_a_write_to_one_value():
    """pass in 2 runs"""
    table = dict.fromkeys(range(50), 0)
    together(lambda: sum(table.values()), lambda: table.__setitem__(25, 1))


def test_insert_half_made():
    """fail assertion"""
    sees_only_whole_states([1, 2, 3], lambda x: (x[2], x[0]), lambda x: x.insert(0, 0))


def test_deletion_half_made():
    """fail assertion"""
    cells = [1, 2, 3]

    def look():
        assert not (cells[0] == 2 and len(cells) == 3)

    together(look, lambda: cells.pop(0))


def test_top_of_a_heap_during_a_pop():
    """fail assertion"""
    sees_only_whole_states([1, 2, 3, 4], lambda heap: heap[0], heapq.heappop)


def test_list_looks_empty_during_a_sort():
    """fail exception"""
    cells = [2, 1]
    together(lambda: cells[0], cells.sort)


def test_append_waits_for_a_sort():
    """pass"""
    cells = [2, 1]
    together(lambda: cells.append(3), cells.sort, lambda: len(cells))
    assert cells == [1, 2, 3]


def test_copy_waits_for_an_update():
    """pass"""
    table = {"a": 0, "b": 0}

    def look():
        assert table["a"] in (0, 1)
        assert len(set(table.copy().values())) == 1

    together(look, lambda: table.update(a=1, b=1))


def test_size_of_a_set_during_an_update():
    """fail assertion"""
    sees_only_whole_states({0}, len, lambda members: members.update({1, 2}))


def test_in_place_operator_half_made():
    """fail assertion"""

    def merge(table):
        table |= {"a": 1, "b": 1}

    sees_only_whole_states({"a": 0, "b": 0}, lambda x: x["a"] > x["b"], merge)


def test_ordered_dict_updates_key_by_key():
    """fail assertion"""
    sees_only_whole_states(
        OrderedDict(a=0, b=0), OrderedDict.copy, lambda table: table.update(a=1, b=1)
    )


def test_two_insorts():
    """fail assertion"""
    cells = [1, 5]
    together(lambda: bisect.insort(cells, 2), lambda: bisect.insort(cells, 3))
    assert cells == [1, 2, 3, 5]


def test_shared_enumerate():
    """fail assertion"""
    numbered, taken = enumerate("ab"), []
    together(*[lambda: taken.append(next(numbered)[1])] * 2)
    assert sorted(taken) == ["a", "b"]


def test_shared_map_of_a_count():
    """pass"""
    names, taken = map(str, itertools.count()), []
    together(*[lambda: taken.append(next(names))] * 2)
    assert sorted(taken) == ["0", "1"]


def test_unchecked_function_in_a_race():
    """incomplete unmodelled"""
    data = bytearray(8)
    together(lambda: struct.unpack("q", data), lambda: data.reverse())


def test_unchecked_function_under_a_lock():
    """pass"""
    data, lock = bytearray(8), Lock()

    def locked(job):
        with lock:
            job()

    together(lambda: locked(lambda: struct.unpack("q", data)), lambda: locked(data.reverse))


def test_text_of_two_lists_that_both_change():
    """incomplete unmodelled"""
    left, right = [], []
    together(lambda: repr([left, right]), lambda: (left.append(1), right.append(1)))


def test_json_of_a_flat_dict():
    """incomplete unmodelled"""
    while_growing(json.dumps, {"a": 1})


def test_sorted_json_of_a_flat_dict():
    """pass"""
    while_growing(partial(json.dumps, sort_keys=True), {"a": 1})


def test_flags_in_an_array_are_not_fenced():
    """incomplete unmodelled"""
    flags, entered = array.array("i", [0, 0]), []

    def enter(me):
        flags[me] = 1
        if not flags[1 - me]:
            entered.append(me)

    together(lambda: enter(0), lambda: enter(1))
    assert len(entered) < 2


def race(read, write, before):
    """Fails only if the write can come first, which is never the first schedule."""
    seen = []
    together(lambda: seen.append(read()), write)
    assert seen == [before]


def test_text_of_a_partial():
    """fail assertion"""
    held = []
    bound = partial(int, held)
    race(lambda: repr(bound), lambda: held.append(1), repr(bound))


def test_text_of_an_exception_that_holds_a_list():
    """fail assertion"""
    held = []
    error = ValueError(held)
    race(lambda: str(error), lambda: held.append(1), "[]")


def test_bytearray_in_bytes():
    """fail assertion"""
    wanted = bytearray(b"a")
    race(lambda: wanted in b"abc", lambda: wanted.append(0), True)


def test_format_map_adds_a_key():
    """fail assertion"""
    table = defaultdict(str)
    race(lambda: len(table), lambda: "{a}".format_map(table), 0)


def test_format_names_an_attribute_of_a_class():
    """fail assertion"""

    class Settings:
        size = 1

    race(lambda: "{0.size}".format(Settings()), lambda: setattr(Settings, "size", 2), "1")  # noqa: UP030, UP032


def test_view_of_a_stream():
    """fail assertion"""
    stream = io.BytesIO(b"a")
    view = stream.getbuffer()
    race(stream.getvalue, lambda: view.__setitem__(0, 0), b"a")


LEVEL = 1


def test_globals_merged_in_place():
    """fail assertion"""

    def raise_level():
        names = globals()
        names |= {"LEVEL": 2}

    race(lambda: LEVEL, raise_level, 1)


def test_state_of_a_module():
    """fail assertion"""
    race(lambda: "pipes" in csv.list_dialects(), lambda: csv.register_dialect("pipes"), False)


def test_shared_decimal_context():
    """incomplete unmodelled"""
    context = decimal.getcontext()
    together(lambda: decimal.setcontext(context))


def test_own_decimal_contexts():
    """pass in 1 runs"""

    def divide():
        with decimal.localcontext() as context:
            context.prec = 2
            assert str(decimal.Decimal(1) / 3) == "0.33"

    together(divide, divide)


def test_hard_link():
    """fail assertion"""
    Path("first").write_text("old")
    os.link("first", "second")
    race(Path("second").read_text, lambda: Path("first").write_text("new"), "old")


def test_pickle_to_an_unbuffered_file():
    """fail assertion"""
    with open("data", "wb", buffering=0) as stream:
        race(lambda: os.path.getsize("data"), lambda: pickle.dump(1, stream), 0)


def test_library_called_through_ctypes():
    """incomplete unmodelled"""
    library = ctypes.CDLL(None)
    together(library.rand, library.rand)


def test_column_crosses_a_row():
    """fail assertion"""
    grid = np.zeros((2, 2))
    race(lambda: grid.T[1].sum(), lambda: grid[0].fill(1), 0)


def test_field_of_a_structured_array():
    """fail assertion"""
    records = np.zeros(1, dtype=[("n", int)])

    def bump():
        records["n"][0] += 1

    together(bump, bump)
    assert records[0]["n"] == 2


def test_array_on_a_bytearray():
    """fail assertion"""
    data = bytearray(1)
    cells = np.frombuffer(data, dtype="u1")
    race(lambda: data[0], lambda: cells.__setitem__(0, 1), 0)


def test_own_slices_of_an_array():
    """pass in 1 runs"""
    source, out = np.arange(6), np.zeros(6)

    def work(start):
        out[start : start + 3] = np.sqrt(source[start : start + 3]) + source.sum()

    together(lambda: work(0), lambda: work(3))


GRID = np.zeros((2, 2))


def test_array_from_import_time_changed_through_a_view():
    """pass"""
    box = SimpleNamespace(n=0)
    GRID[0][0] += 1
    together(lambda: setattr(box, "n", 1), lambda: setattr(box, "n", 2))
    assert GRID[0, 0] == 1


class Checked(pydantic.BaseModel, validate_assignment=True):
    size: int = 0


def test_attribute_that_an_extension_assigns():
    """fail assertion"""
    model = Checked()
    race(lambda: model.size, lambda: setattr(model, "size", 1), 0)


def test_two_dumps_of_one_model():
    """pass in 1 runs"""
    model = Checked()
    together(model.model_dump, model.model_dump_json)


def test_deque_copied_under_its_own_lock():
    """pass"""
    recent = deque([1, 2])
    together(lambda: sum(recent.copy()), lambda: recent.append(3))
