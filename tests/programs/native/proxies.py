"""Inputs that reach C code by an indirect route. A docstring's first line is the verdict.

Programs catch exceptions, so a proxy that C code refused would hide the failure.
"""

import ast
import copy
import csv
import enum
import io
import itertools
import json
import operator
import sqlite3
import threading
from contextlib import closing, suppress
from decimal import Context, Decimal
from fractions import Fraction
from typing import Annotated, NamedTuple

from annotated_types import Interval, MaxLen

Small = Annotated[int, Interval(ge=0, le=3)]


class Mode(enum.IntFlag):
    READ = 1
    WRITE = 2


class Single(NamedTuple):
    value: int


def never(result, function):
    with suppress(TypeError, csv.Error, sqlite3.Error):
        assert function() != result


def test_a_decimal_is_compared_with_an_input(n: Small):
    """fail assertion"""
    never(True, lambda: max(n, Decimal("2.5")) == 3)


def test_a_fraction_is_compared_without_a_pin(n: int):
    """fail assertion"""
    assert not Fraction(20_001, 2) < n


def test_arguments_that_must_be_real(n: Small):
    """fail assertion"""
    with suppress(TypeError):
        rounded = round(Decimal("1.2345"), n)
        orders = list(itertools.permutations("abc", n))
        getter = operator.attrgetter(f"field{n}")
        assert (str(rounded), len(orders)) != ("1.234", 6) or "field3" not in repr(getter)


def test_an_attribute_written_in_c(n: Small):
    """fail assertion"""
    context = Context()
    with suppress(TypeError):
        context.prec = n + 1
        context.prec += n
        assert context.prec != 5


def test_an_extension_class_that_is_not_immutable(n: Small):
    """fail assertion"""
    never("[122]", lambda: json.dumps([1, 2], separators=(str(n), ":")))


def test_lines_from_a_generator(n: Small):
    """fail assertion"""
    stream = io.StringIO()
    with suppress(TypeError, csv.Error):
        stream.writelines(str(x) for x in [n])
        assert next(csv.reader(stream.getvalue() + str(x) for x in [n + 1])) != ["23"]


def test_rows_and_results_for_sqlite(n: Small):
    """fail assertion"""
    with closing(sqlite3.connect(":memory:")) as database, suppress(sqlite3.Error):
        database.create_function("more", 0, lambda: n + 1)
        database.execute("create table t(a)")
        database.executemany("insert into t values(? + more())", ([x] for x in [n]))
        assert database.execute("select a from t").fetchone() != (5,)


def test_a_table_for_translate(n: Small):
    """fail assertion"""
    never("c", lambda: "a".translate({97: 97 + n}))


def test_source_text(n: Small):
    """fail assertion"""
    never(5, lambda: eval(f"{n} + 1") + ast.literal_eval(f"{n}"))


def test_a_range_matches_a_sequence_pattern(n: Annotated[int, Interval(ge=0, le=1000)]):
    """fail assertion"""
    match range(n):
        case [_, _]:
            raise AssertionError


def test_a_flag_keeps_no_proxy(n: Annotated[int, Interval(ge=0, le=7)]):
    """pass"""
    assert repr(Mode(n)) and repr(Mode.READ | n + 8) and repr(n + 16 | Mode.WRITE)


def test_is_not_as_a_function(n: int):
    """fail assertion"""
    assert operator.is_not(n == 5, True)


def test_the_empty_string_is_one_object(text: str):
    """fail assertion"""
    empty = ""
    assert text is not empty


def test_a_copy_has_every_length(xs: Annotated[list[int], MaxLen(2)]):
    """fail assertion"""
    assert len(copy.copy(xs)) != 2


def test_a_named_tuple_is_compared_at_every_length(xs: Annotated[tuple[int, ...], MaxLen(2)]):
    """fail assertion"""
    assert Single(7) != xs


def test_a_threads_name(n: int):
    """fail assertion"""
    thread = threading.Thread(name=f"worker {n}")
    thread.start()
    thread.join()
    assert thread.name != "worker 1000"


def test_text_that_a_repr_keeps(n: Small):
    """fail assertion"""

    class Caching:
        def __repr__(self):
            self.text = "{n}".format_map({"n": n})
            return "Caching()"

    value = Caching()
    repr(value)
    assert value.text != "2"


def test_a_named_character_field_checks_its_value(n: Annotated[int, Interval(ge=-1, le=3)]):
    """fail exception"""
    _ = "%(letter)c" % {"letter": n}  # noqa: UP031
