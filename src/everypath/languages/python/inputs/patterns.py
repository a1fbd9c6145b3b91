"""Branches on everything that a regular expression could ask about a text.

It follows every way through the pattern, which includes those that `re` takes. So all texts that
go the same way here give `re` the same spans, and the matching itself can be left to `re`.
"""

import re
import sys
from typing import Any, Final

from everypath.languages.python.inputs import algebra
from everypath.languages.python.inputs.decisions import branch, current
from everypath.languages.python.inputs.integers import number_of
from everypath.languages.python.inputs.proxies import peek
from everypath.languages.python.inputs.strings import code_at, size

_PARSER: Final[Any] = sys.modules["re._parser"]
_COMPILER: Final[Any] = sys.modules["re._compiler"]
_IGNORECASE, _LOCALE, _MULTILINE = map(int, (re.IGNORECASE, re.LOCALE, re.MULTILINE))
_CHARSETS: Final = int(re.ASCII | re.UNICODE)

# A pattern is a list of steps, each a tuple that starts with its kind.
Steps = list[tuple[Any, ...]]

_patterns: Final[dict[re.Pattern[Any], Steps | None]] = {}
_classes: Final[dict[tuple[str, int, type], str]] = {}


class _Unmodelled(Exception):
    """The pattern has a part, such as a back reference, that compares more than classes."""


def steps_of(pattern: re.Pattern[Any]) -> Steps | None:
    """None if the pattern cannot be followed."""
    if pattern not in _patterns:
        with current().host.unobserved():
            try:
                tree = _PARSER.parse(pattern.pattern, pattern.flags)
                _patterns[pattern] = _read(tree, pattern.flags, type(pattern.pattern))
            except _Unmodelled:
                _patterns[pattern] = None
    return _patterns[pattern]


def _read(tree: Any, flags: int, kind: type) -> Steps:
    if flags & _LOCALE:
        raise _Unmodelled
    steps: Steps = []
    for code, value in tree:
        match str(code):
            case "LITERAL" if not flags & _IGNORECASE:
                steps.append(("one", chr(value) * 2))
            case "LITERAL" | "NOT_LITERAL" | "ANY" | "IN":
                steps.append(("one", _ranges((code, value), flags, kind)))
            case "BRANCH":
                steps.append(("either", [_read(option, flags, kind) for option in value[1]]))
            case "SUBPATTERN":
                _, added, removed, inside = value
                outer = flags & ~_CHARSETS if added & _CHARSETS else flags
                steps += _read(inside, (outer | added) & ~removed, kind)
            case "ATOMIC_GROUP":
                steps += _read(value, flags, kind)
            case "MAX_REPEAT" | "MIN_REPEAT" | "POSSESSIVE_REPEAT":
                steps.append(("repeat", value[0], int(value[1]), _read(value[2], flags, kind)))
            case "ASSERT" | "ASSERT_NOT":
                back = value[1].getwidth()[0] if value[0] < 0 else 0
                steps.append(("look", back, _read(value[1], flags, kind)))
            case "AT" if "BOUNDARY" in str(value):
                steps.append(
                    ("boundary", _ranges(_PARSER.parse(r"\w")[0], flags & _CHARSETS, kind))
                )
            case "AT" if "BEGINNING" in str(value):
                steps.append(("start", flags & _MULTILINE))
            case "AT":
                steps.append(("end",))
            case _:
                raise _Unmodelled
    return steps


def _ranges(atom: tuple[Any, Any], flags: int, kind: type) -> str:
    """Asks `re` itself which characters the atom matches."""
    key = (repr(atom), flags, kind)
    if key not in _classes:
        state = _PARSER.State()
        state.flags = flags
        repeat = (1, _PARSER.MAXREPEAT, _PARSER.SubPattern(state, [atom]))
        runs = _COMPILER.compile(_PARSER.SubPattern(state, [(_PARSER.MAX_REPEAT, repeat)]), flags)
        spans = [found.span() for found in runs.finditer(_alphabet(kind))]
        _classes[key] = "".join(chr(start) + chr(end - 1) for start, end in spans)
    return _classes[key]


def _alphabet(kind: type) -> str | bytes:
    if kind is bytes:
        return bytes(range(256))
    # Laying out UTF-32 a byte at a time is ten times as fast as a million calls of `chr`.
    units = bytearray(4 * 0x110000)
    units[0::4] = bytes(range(256)) * 0x1100
    units[1::4] = b"".join(bytes([byte]) * 256 for byte in range(256)) * 0x11
    units[2::4] = b"".join(bytes([plane]) * 0x10000 for plane in range(0x11))
    return units.decode("utf-32-le", "surrogatepass")


def has(text: Any, index: int) -> bool:
    return index >= 0 and bool(index < size(text))


def _is_among(text: Any, index: int, ranges: str) -> bool:
    if not has(text, index):
        return False
    code = code_at(text, index)
    return branch(algebra.among(number_of(code), ranges), bool(algebra.among(peek(code), ranges)))


def follow(steps: Steps, text: Any, starts: list[int]) -> list[int]:
    """The positions where a match from one of `starts` might end."""
    here = starts
    for step in steps:
        if not here:
            break
        match step:
            case ("one", ranges):
                here = [i + 1 for i in here if _is_among(text, i, ranges)]
            case ("either", options):
                here = sorted({i for option in options for i in follow(option, text, here)})
            case ("repeat", fewest, most, inside):
                here = _repeat(inside, fewest, most, text, here)
            case ("look", back, inside):
                follow(inside, text, [i - back for i in here if i >= back])
            case ("boundary", letters):
                for index in here:
                    _is_among(text, index - 1, letters)
                    _is_among(text, index, letters)
            case ("start", lines):
                here = [i for i in here if i == 0 or (lines and _is_among(text, i - 1, "\n\n"))]
            case ("end",):
                here = [i for i in here if not has(text, i) or _is_among(text, i, "\n\n")]
                for index in here:
                    if has(text, index):  # `$` also matches before a newline that comes last
                        has(text, index + 1)
    return here


def _repeat(steps: Steps, fewest: int, most: int, text: Any, here: list[int]) -> list[int]:
    ends: set[int] = set()
    count = 0
    while here:
        if count >= fewest:
            here = [index for index in here if index not in ends]
            ends.update(here)
        if count == most:
            break
        here, count = follow(steps, text, here), count + 1
    return sorted(ends)
