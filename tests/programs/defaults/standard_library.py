"""Threads that share only the standard library's own state, and races inside its Python code.

The first line of each test's docstring is the verdict everypath must give.
"""

import abc
import codecs
import collections.abc
import copy
import dataclasses
import datetime
import decimal
import enum
import fnmatch
import fractions
import functools
import inspect
import io
import ipaddress
import json
import logging
import numbers
import pathlib
import pickle
import re
import string
import textwrap
import threading
import typing
import urllib.parse
import warnings


def together(*jobs):
    threads = [threading.Thread(target=job) for job in jobs]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()


def thrice(job):
    together(job, job, job)


class Mode(enum.IntFlag):
    R = 1
    W = 2
    X = 4


class Colour(enum.Enum):
    RED = 1


@dataclasses.dataclass
class Point:
    x: int = 0
    tags: "list[str] | None" = None


T = typing.TypeVar("T")


class Crate(typing.Generic[T]):
    pass


class Shape(abc.ABC):
    pass


class Square:
    pass


@typing.runtime_checkable
class Closing(typing.Protocol):
    def close(self): ...


@functools.singledispatch
def describe(value):
    return "other"


@describe.register
def _(value: collections.abc.Mapping):
    return "mapping"


LOG = logging.getLogger("standard_library")


def test_patterns():
    """pass in 1 runs"""
    thrice(lambda: (re.sub(r"(\d+)", r"<\1>", "a1", flags=re.I | re.M), re.split(",", "a,b")))


def test_shell_patterns():
    """pass in 1 runs"""
    thrice(lambda: fnmatch.fnmatch("a.txt", "*.txt"))


def test_flags_and_members():
    """pass in 1 runs"""
    thrice(lambda: (~(Mode.R | Mode.X), Mode(6), Colour(1).name, {Colour["RED"]: 1}))


def test_generic_aliases():
    """pass in 1 runs"""
    thrice(lambda: (Crate[Colour](), typing.Literal[Colour.RED], typing.Annotated[int, "m"]))


def test_type_hints():
    """pass in 1 runs"""
    thrice(lambda: typing.get_type_hints(Point))


def test_protocols_and_abstract_classes():
    """pass in 1 runs"""
    kinds = Closing, collections.abc.Mapping, numbers.Number, Shape
    thrice(lambda: [isinstance(value, kinds) for value in (Square(), 1, io.StringIO())])


def test_dataclasses():
    """pass in 1 runs"""
    thrice(lambda: dataclasses.asdict(dataclasses.replace(Point(), x=1)))


def test_json():
    """pass in 1 runs"""
    thrice(lambda: json.loads(json.dumps({"a": [1]}, indent=1)))


def test_copy_and_pickle():
    """pass"""
    thrice(lambda: pickle.loads(pickle.dumps(copy.deepcopy(Point()))))


def test_paths():
    """pass in 1 runs"""
    thrice(lambda: pathlib.PurePath("a", "b.txt").with_suffix(".py").match("*.py"))


def test_parsing_a_date():
    """pass"""
    thrice(lambda: datetime.datetime.strptime("2020-01-02", "%Y-%m-%d"))


def test_numbers():
    """pass in 1 runs"""
    thrice(lambda: (decimal.Decimal("1.5") * 2, fractions.Fraction("1/3") + 1))


def test_urls():
    """pass"""
    thrice(lambda: urllib.parse.parse_qs(urllib.parse.urlparse("http://a/b?c=d").query))


def test_quoting():
    """pass"""
    thrice(lambda: urllib.parse.unquote(urllib.parse.urlencode({"a": "b c/d"})))


def test_addresses():
    """pass"""
    thrice(lambda: ipaddress.ip_address("10.0.0.1") in ipaddress.ip_network("10.0.0.0/8"))


def test_text():
    """pass in 1 runs"""
    thrice(lambda: textwrap.fill(string.Template("$a b").substitute(a="é")).encode("cp437"))


def test_a_codec_that_is_written_in_python():
    """pass in 1 runs"""
    thrice(lambda: "bücher.de".encode("idna"))


def test_signature():
    """pass in 1 runs"""
    thrice(lambda: inspect.signature(together).bind(int))


def test_single_dispatch():
    """pass"""
    thrice(lambda: describe({}))


def test_logging_below_the_level():
    """pass"""
    thrice(lambda: LOG.debug("hello %s", 1))


def test_shared_stream_reader():
    """fail assertion

    The reader's Python code keeps the characters that it has decoded.
    """
    reader = codecs.getreader("utf-8")(io.BytesIO(b"abc"))
    reader.read(size=3, chars=1)
    seen = []
    together(*[lambda: seen.append(reader.read(chars=1))] * 2)
    assert sorted(seen) == ["b", "c"]


def test_race_in_a_flags_own_hook():
    """fail assertion"""
    asked = [0]

    class Bits(enum.Flag):
        A = 1

        @classmethod
        def _missing_(cls, value):
            asked[0] += 1
            return cls.A

    together(lambda: Bits(8), lambda: Bits(16))
    assert asked == [2]


def test_race_in_a_hash_that_typing_calls():
    """fail assertion"""
    busy = []

    class Marker:
        def __hash__(self):
            assert not busy
            busy.append(1)
            busy.clear()
            return 0

    together(*[lambda: typing.Annotated[int, Marker()]] * 2)


def test_race_in_a_subclass_hook():
    """fail assertion"""
    asked = [0]

    class Counted(Shape):
        @classmethod
        def __subclasshook__(cls, other):
            asked[0] += 1
            return NotImplemented

    together(lambda: isinstance(1, Shape), lambda: isinstance("", Shape))
    assert asked == [2]


def test_registration_is_undone():
    """pass in 2 runs"""
    assert not isinstance(Square(), Shape)
    together(lambda: Shape.register(Square), lambda: isinstance(Square(), Shape))
    assert isinstance(Square(), Shape)


def test_registration_lower_down():
    """fail assertion"""

    def check():
        assert issubclass(Square, collections.abc.Reversible)

    together(lambda: collections.abc.MutableSequence.register(Square), check)


def test_answer_about_a_patched_class_is_forgotten():
    """pass"""
    flag = []
    together(lambda: flag.append(1), lambda: flag.append(2))
    if flag[0] == 1:
        Square.close = print
    assert issubclass(Square, Closing) == (flag[0] == 1)


def test_warning_beside_catch_warnings():
    """pass"""

    def quietly():
        with warnings.catch_warnings(record=True):
            warnings.simplefilter("always")

    together(quietly, lambda: warnings.warn("old", stacklevel=1))
