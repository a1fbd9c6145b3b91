"""The classes of characters that `isdigit` and its kin test for, as this interpreter has them."""

from collections.abc import Iterable
from typing import Any, Final

from everypath.languages.python.inputs import algebra
from everypath.languages.python.inputs.integers import boolean, integer
from everypath.languages.python.inputs.proxies import peek
from everypath.languages.python.inputs.strings import codes_of, term_of

ASCII: Final = "\x00\x7f"

_CLASSES: Final[dict[tuple[type, str, str], str]] = {}


def ranges_for(text: Any, test: str, beside: str = "") -> str:
    """The codes of that kind of string that pass the method named `test`, `beside` a letter."""
    kind = type(peek(text))
    if (kind, test, beside) not in _CLASSES:
        singles = map(chr, range(0x110000 if kind is str else 256))
        samples: Iterable[Any] = map(beside.__add__, singles) if beside else singles
        if kind is bytes:
            samples = [sample.encode("latin-1") for sample in samples]
        passes = bytes(map(getattr(kind, test), samples)) + b"\0"
        ranges, start = "", passes.find(1)
        while start >= 0:
            end = passes.find(0, start)
            ranges += chr(start) + chr(end - 1)
            start = passes.find(1, end)
        _CLASSES[kind, test, beside] = ranges
    return _CLASSES[kind, test, beside]


def ranges_of(letters: str | bytes) -> str:
    return "".join(letter * 2 for letter in sorted(set(codes_of(letters))))


def complement(ranges: str) -> str:
    edges = [-1, *map(ord, ranges), 0x110000]
    gaps = zip(edges[::2], edges[1::2], strict=True)
    return "".join(chr(a + 1) + chr(b - 1) for a, b in gaps if b - a > 1)


def leading(text: Any, ranges: str) -> int:
    """How many codes at the start lie in the ranges."""
    concrete: Any = algebra.span(codes_of(peek(text)), ranges)
    return integer(concrete, algebra.span(term_of(text), ranges))


def made_of(text: Any, ranges: str) -> bool:
    concrete = bool(algebra.only(codes_of(peek(text)), ranges))
    return boolean(concrete, algebra.only(term_of(text), ranges))
