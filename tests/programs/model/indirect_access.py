"""Reads that C code makes on the program's behalf. A docstring's first line is the right verdict.

Most of these can fail only if the read comes between another thread's two writes.
"""

import colorsys
import copy
import dataclasses
import itertools
import json
import operator
import pickle
import sys
import time
import types
import weakref
from collections import defaultdict
from unittest import mock

from everypath import assume, together

settings = sys.modules["settings"] = types.ModuleType("settings")
settings.a = settings.b = 0


class Pair:
    __match_args__ = __slots__ = ("a", "b")

    def __init__(self):
        self.a = self.b = 0


class Plain(Pair):
    pass


def read_row(read, row=None):
    row = row or [0, 0]

    def write():
        row[0] = 1
        row[1] = 1

    def check():
        assert list(read(row)) != [1, 0]

    together(write, check)


def read_pair(read, pair):
    def write():
        pair.a = 1
        pair.b = 1

    def check():
        assert tuple(read(pair)) != (1, 0)

    together(write, check)


def test_nested_unpacking():
    """fail assertion"""

    def read(row):
        _, (first, second) = 0, row
        return first, second

    read_row(read)


def test_unpacking_in_a_loop():
    """fail assertion"""
    read_row(lambda row: next((x, y) for _, (x, y) in {0: row}.items()))


def test_json():
    """fail assertion"""
    read_row(lambda row: json.loads(json.dumps([row]))[0])


def test_chain():
    """fail assertion"""
    read_row(lambda row: list(itertools.chain([], row)))


def test_product():
    """fail assertion"""
    read_row(lambda row: [x for (x,) in itertools.product(row)])


def test_starmap():
    """fail assertion"""
    read_row(lambda row: next(itertools.starmap(lambda *both: both, [row])))


def test_sum_of_rows():
    """fail assertion"""
    read_row(lambda row: sum([row], []))  # noqa: RUF017


def test_dict_of_rows():
    """fail assertion"""
    read_row(lambda row: dict([row]).popitem())


def test_search_for_a_row():
    """fail assertion"""
    read_row(lambda row: [1, 0] * ([1, 0] in [row]))


def test_chained_comparison():
    """fail assertion"""
    read_row(lambda row: [1, 0] * ([[1, 0]] <= [row] <= [[1, 0]]))


def test_memoryview():
    """fail assertion"""
    read_row(lambda _, view=memoryview(row := bytearray(2)): view.tolist(), row)  # noqa: B008


def test_buffer_and_a_constant():
    """fail assertion"""
    read_row(lambda row: [1, 0] * (row == b"\x01\x00"), bytearray(2))


def test_truth_of_each_item():
    """fail assertion"""
    queues = [[], []]

    def check():
        assert not any(iter(queues))

    together(check, lambda: queues[1].append(1))


def test_class_pattern():
    """fail assertion"""

    def read(pair):
        match [pair]:
            case [Pair(first, second)]:
                return first, second

    read_pair(read, Pair())


def test_copy_of_slots():
    """fail assertion"""
    read_pair(lambda pair: operator.attrgetter("a", "b")(copy.copy(pair)), Pair())


def test_pickle():
    """fail assertion"""
    read_pair(lambda pair: operator.attrgetter("a", "b")(pickle.loads(pickle.dumps(pair))), Pair())


def test_attributes_in_a_format():
    """fail assertion"""
    template = "{0.a}{0.b}"
    read_pair(lambda pair: map(int, template.format(pair)), Pair())


def test_weak_proxy():
    """fail assertion"""
    read_pair(lambda pair: (weakref.proxy(pair).a, weakref.proxy(pair).b), Plain())


def test_class_attribute_through_super():
    """fail assertion"""

    class Base:
        a = b = 0

    class Child(Base):
        def read(self, _):
            return super().a, super().b

    read_pair(Child().read, Base)


def test_import_of_a_name():
    """fail assertion"""

    def read(_):
        from settings import a, b

        return a, b

    read_pair(read, settings)


def test_change_of_class():
    """fail assertion"""

    class Open:
        usable = True

    class Closed:
        usable = False

    connection = Open()

    def use():
        assert connection.usable

    together(use, lambda: setattr(connection, "__class__", Closed))


def test_counter_behind_two_defaultdicts():
    """fail assertion"""
    number = itertools.count().__next__
    first, second = defaultdict(number), defaultdict(number)
    together(lambda: first["key"], lambda: second["key"])
    assert first["key"] == 0


def test_two_generators_that_delegate_to_one():
    """fail exception"""

    def delegate():
        yield from shared

    shared = (number for number in range(2))
    generators = delegate(), delegate()
    together(lambda: next(generators[0]), lambda: next(generators[1]))


def test_default_factory_reads_the_virtual_clock():
    """pass"""

    @dataclasses.dataclass
    class Entry:
        made: float = dataclasses.field(default_factory=time.monotonic)

    start = time.monotonic()
    time.sleep(100)
    assert Entry().made - start > 99


def test_json_of_an_input(number: int):
    """fail assertion"""
    assume(0 <= number < 5)
    assert json.dumps({"number": number}) != '{"number": 3}'


def test_json_of_an_input_behind_a_default(number: int):
    """fail assertion"""
    assume(0 <= number < 5)
    assert json.dumps(types.SimpleNamespace(n=number), default=vars) != '{"n": 3}'


def test_input_as_the_name_of_a_keyword(number: int):
    """fail assertion"""
    assume(0 <= number < 5)
    assert not hasattr(types.SimpleNamespace(**{f"n{number}": 1}), "n3")


def test_input_that_a_key_error_hands_on(number: int):
    """fail assertion"""
    assume(0 <= number < 5)
    try:
        {0: 1}[number]
    except KeyError as error:
        assert hash(error.args[0]) != 3


def test_code_first_reached_while_open_is_patched():
    """pass"""
    with mock.patch("builtins.open", mock.mock_open(read_data="text")):
        assert colorsys.rgb_to_hsv(0, 0, 0) == (0, 0, 0)


# Python 3.12 also limits calls from C, and that limit cannot be raised.
LEVELS = 100 if sys.version_info[:2] == (3, 12) else 250


def height(levels):
    return levels and 1 + sum(height(below) for below in [levels - 1])


def test_recursion_that_only_the_hooks_would_make_too_deep():
    """pass"""
    assert height(LEVELS) == LEVELS
