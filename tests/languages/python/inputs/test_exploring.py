"""Whole searches: which outcomes are reached, in how many paths, and with which limits."""

import enum
import re
import struct
from dataclasses import dataclass
from typing import Annotated, Literal, NamedTuple

import pytest
from annotated_types import Ge, Interval, Len, MaxLen, MultipleOf, Not, Predicate


class Light(enum.Enum):
    RED = 1
    GREEN = 2


class Mode(enum.Flag):
    READ = 1
    WRITE = 2


@dataclass
class Span:
    start: int
    end: int

    def __post_init__(self):
        if self.end < self.start:
            raise ValueError("backwards")


class Point(NamedTuple):
    x: int
    lit: Light | None


def taking(**annotations):
    namespace = {}
    exec(f"def test({', '.join(annotations)}): pass", namespace)
    namespace["test"].__annotations__ = annotations
    return namespace["test"]


def text(longest):
    return Annotated[str, MaxLen(longest)]


BYTE = Annotated[int, Interval(ge=0, le=255)]


@pytest.mark.parametrize(
    ("types", "claim", "paths"),
    [
        ({"x": int}, "x // 7 * 7 + x % 7 == x", 1),
        ({"a": int, "b": int}, "max(a, b) - min(a, b) == abs(a - b)", 1),
        ({"a": BYTE, "b": BYTE}, "a ^ b ^ b == a", 1),
        ({"x": int}, "x & 0xFF == x % 256", 1),
        ({"x": int}, "{1: 5, 2: 6}.get(x, 7) > 0", 3),
        ({"x": int}, "[f'order {x}', '%d' % x, repr([x]), ValueError(x)]", 1),
        ({"x": Annotated[int, Interval(ge=0, lt=500)]}, "list(range(500))[x] == x", 500),
        ({"x": Annotated[int, Interval(gt=0, le=20), MultipleOf(5)]}, "float(x) > 0", 4),
        ({"x": Annotated[int, Interval(ge=-99, le=99)]}, "int(str(x)) == x", 4),
        ({"n": Annotated[int, Interval(ge=0, le=6)]}, "sum(range(n)) * 2 == n * (n - 1)", 7),
        ({"s": str}, "not s.startswith('Bearer ') or 'Bearer ' + s[7:] == s", 2),
        ({"s": str}, "'=' not in s.partition('=')[0]", 2),
        ({"s": str}, "not s.endswith('=') or '=' in s", 2),
        ({"s": str}, "not s.strip().startswith(' ')", 1),
        ({"s": str, "t": str}, "(s + t).endswith(t)", 1),
        ({"s": text(3)}, "'a' not in s.replace('a', 'b')", 4),
        ({"s": text(2)}, "not s.isdecimal() or int(s) >= 0", 7),
        ({"x": BYTE}, "struct.unpack('>H', struct.pack('<H', x)) == (x * 256,)", 1),
        ({"xs": list[int]}, "assume(1 <= len(xs) <= 3) or max(xs) in xs", 3),
        ({"xs": list[list[int | None]]}, "assume(len(xs) < 1) or xs == []", 1),
        ({"xs": tuple[BYTE, ...]}, "assume(len(xs) <= 2) or sum(xs) <= 510", 3),
        ({"xs": Annotated[list[Light], Len(1, 2)]}, "xs[0].value > 0", 6),
        ({"x": Annotated[int | None, Ge(3)]}, "x is None or x > 2", 2),
        ({"x": Literal["a", 1, None], "m": Mode}, "True", 12),
        ({"span": Span}, "span.start <= span.end", 1),
        ({"p": tuple[Point, bool]}, "p[0].x is p[0][0]", 3),
        ({"s": Annotated[str, Predicate(str.isdigit)]}, "len(s) > 0", 1),
        ({"s": Annotated[str, Predicate(Not(str.isascii))]}, "s != 'a'", 1),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_true_claim_is_proved(harness, types, claim, paths):
    found, limits = harness.explore(taking(**types), claim, most=600, struct=struct)
    assert ([outcome for _, outcome in found], limits) == ([True] * paths, [])


@pytest.mark.parametrize(
    ("types", "claim", "outcome", "witness"),
    [
        ({"x": int}, "1000 // (x - 86_400)", ZeroDivisionError, "86400"),
        ({"x": int}, "{408: 5, 503: 0}.get(x, 1) > 0", False, "503"),
        ({"x": int}, "str(x) != '-4711'", False, "-4711"),
        (
            {"x": Annotated[int, Interval(ge=0, le=100)]},
            "[1] * 4 and (1, 1)[x // 50]",
            IndexError,
            "100",
        ),
        ({"x": Annotated[int, Interval(ge=0, le=10**9)]}, "x / 8 != 1234.625", False, "9877"),
        ({"s": text(1)}, "ord(s or 'a') != 0x10FFFF", False, repr("\U0010ffff")),
        (
            {"s": text(1)},
            "assume(s < '\u00b3') or not s.isdigit() or int(s) + 1",
            ValueError,
            "'²'",
        ),
        ({"s": str}, "s[::-1] != 'a rather long password'", False, "'drowssap gnol rehtar a'"),
        ({"s": text(5)}, r"re.findall(r'^v(\d+)\.7\Z', s) != ['42']", False, "'v42.7'"),
        ({"b": bytes}, "len(b) != 2 or int.from_bytes(b, 'big') != 0x4142", False, "b'AB'"),
        ({"xs": list[int]}, "assume(len(xs) <= 2) or xs != [3, 4]", False, "[3, 4]"),
        ({"p": Point}, "p != (7, None)", False, "Point(x=7, lit=None)"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_the_one_bad_input_is_found(harness, types, claim, outcome, witness):
    found, _ = harness.explore(taking(**types), claim, re=re)
    assert [[*shown.values()] for shown, result in found if result is outcome] == [[witness]]


def test_a_list_that_can_be_longer_than_we_try_is_a_limit(harness):
    found, limits = harness.explore(taking(xs=list[int]), "sum(xs) == sum(reversed(xs))")
    assert len(found) == 18
    assert limits == ["xs was not tried at every length above 16; bound it with MaxLen"]


def test_a_long_list_is_reached_when_its_length_is_asked_for(harness):
    found, _ = harness.explore(taking(xs=list[int]), "len(xs) != 40 or xs[39] != 5")
    assert [outcome for _, outcome in found] == [True, True, False]


def test_a_dividend_too_large_for_a_float_is_a_limit(harness):
    _, limits = harness.explore(taking(x=int), "x / 2")
    assert limits == ["integers too large for a float were not tried in a division"]
