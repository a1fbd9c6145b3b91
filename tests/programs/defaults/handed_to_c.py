"""What reaches C code other than as an argument. A docstring's first line is the verdict."""

import csv
import io
import itertools
import json
import pickle
import sqlite3
import weakref
from collections import defaultdict, deque
from functools import partial
from queue import SimpleQueue
from threading import Lock
from types import SimpleNamespace
from xml.etree.ElementTree import Element, SubElement

from everypath import together


def unchanged_by(write, read):
    """Fails whenever the write comes before the read."""
    before = read()

    def check():
        assert read() == before

    together(check, write)


def as_csv(rows):
    out = io.StringIO()
    csv.writer(out).writerows(rows)
    return out.getvalue()


class Team:
    def __init__(self, *scores):
        self.scores, self.lock = list(scores), Lock()

    def add(self):
        with self.lock:
            self.scores.append(9)

    def live(self):
        with self.lock:
            return self.scores

    def snapshot(self):
        with self.lock:
            return self.scores.copy()


def test_a_predicate_gives_a_list():
    """fail assertion"""
    team = Team()
    unchanged_by(team.add, lambda: list(filter(Team.live, [team])))


def test_a_key_gives_a_list():
    """fail assertion"""
    low, high = Team(1), Team(1, 1)
    unchanged_by(low.add, lambda: max([low, high], key=lambda team: team.scores))


def test_a_key_gives_a_copy():
    """pass"""
    low, high = Team(1), Team(1, 1)
    together(low.add, lambda: sorted([low, high], key=Team.snapshot))


def test_grouped_rows():
    """fail assertion"""
    rows = [[1], [1], [1]]
    unchanged_by(rows[2].clear, lambda: len(list(itertools.groupby(rows))))


def test_a_result_is_read_after_its_lock_is_released():
    """fail assertion"""
    team = Team()

    def add_and_undo():
        with team.lock:
            team.scores.append(1)
            team.scores.pop()

    unchanged_by(add_and_undo, lambda: as_csv(map(Team.live, [team])))


def test_rows_that_are_yielded_under_a_lock():
    """pass"""
    team = Team(1)

    def rows():
        with team.lock:
            yield team.scores

    together(team.add, lambda: as_csv(rows()))


def test_rows_that_a_generator_only_goes_through():
    """pass"""
    team = Team(1)
    together(team.add, lambda: as_csv([1] for _ in (each for each in [team.scores])))


def test_rows_through_yield_from():
    """fail assertion"""
    row = [1]

    def inner():
        yield from (row,)

    def outer():
        yield from inner()

    unchanged_by(row.clear, lambda: as_csv(outer()))


def test_rows_from_a_built_in_iterator():
    """fail assertion"""
    table = {"a": [1]}
    unchanged_by(table["a"].clear, lambda: as_csv(reversed(table.values())))


def test_a_built_in_method_as_a_hook():
    """fail assertion"""
    seen = []
    unchanged_by(lambda: json.loads("{}", object_hook=seen.append), lambda: len(seen))


def test_a_built_in_method_that_only_reads():
    """pass"""
    decode = partial(json.loads, "1", parse_int={"1": 5}.get)
    together(decode, decode)


def test_a_sink_that_is_an_empty_list():
    """fail assertion"""

    class Sink(list):
        write = list.append

    lines = Sink()
    unchanged_by(lambda: print(file=lines), lambda: len(lines))


def test_a_sink_that_c_looks_up():
    """fail assertion"""
    parts = []
    sink = SimpleNamespace(write=parts.append)
    unchanged_by(lambda: pickle.dump(1, sink), lambda: len(parts))


def test_a_sink_that_is_a_queue():
    """incomplete unmodelled"""
    csv.writer(SimpleNamespace(write=SimpleQueue().put)).writerow([1])


def test_a_function_that_sqlite_keeps():
    """fail assertion"""
    rates = {"eur": 1}

    def query():
        database = sqlite3.connect(":memory:")
        database.create_function("rate", 1, rates.get)
        return database.execute("select rate('eur')").fetchall()

    unchanged_by(rates.clear, query)


def test_a_table_that_a_look_up_fills():
    """fail assertion"""
    table = defaultdict(str)
    unchanged_by(lambda: "a".translate(table), lambda: len(table))


def test_updating_a_constant_with_a_container():
    """fail assertion"""
    extra = {1}

    def read():
        box = SimpleNamespace(tags=frozenset())
        box.tags |= extra
        return box.tags

    unchanged_by(extra.clear, read)


def test_a_pickler_reads_attributes():
    """fail assertion"""
    box = SimpleNamespace(inner=Point())

    def dump():
        out = io.BytesIO()
        pickle.Pickler(out).dump(box)
        return out.getvalue()

    unchanged_by(lambda: setattr(box.inner, "x", 1), dump)


class Point:
    pass


def test_items_through_a_weak_proxy():
    """fail assertion"""
    cells = deque([0])
    proxy = weakref.proxy(cells)

    def bump():
        proxy[0] += 1

    together(bump, bump)
    assert cells[0] == 2


def test_starred_values_are_copied_after_the_keywords():
    """fail assertion"""
    values, state = [], SimpleNamespace(is_new=False)

    def check(*given, is_new):
        assert is_new or not given

    def publish():
        state.is_new = True
        values.append(1)

    together(lambda: check(*values, is_new=state.is_new), publish)


def test_one_list_twice_in_a_text():
    """incomplete unmodelled"""
    jobs = []
    together(lambda: repr([jobs, jobs]), lambda: jobs.append(1))


def test_a_copy_through_an_alias():
    """fail assertion"""
    names = ["a"]
    unchanged_by(names.clear, lambda: list[str](names))


def test_a_copy_by_the_half_of_a_constructor_that_is_in_c():
    """fail assertion"""

    class Row(list):
        def __new__(cls, _values):
            return super().__new__(cls)

    values = [1]
    unchanged_by(values.clear, lambda: Row(values))


def test_the_truth_of_a_c_object():
    """fail assertion"""
    root = Element("a")
    unchanged_by(lambda: SubElement(root, "b"), lambda: not root)
