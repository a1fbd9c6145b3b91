"""Keeps the values of an `assert` in a traced run, and explains one that fails as pytest would.

The run must stay as it was without a trace. So only the operands of the current condition are held,
which the interpreter holds too, and no `__repr__` of the test's is called until the assert fails.
"""

import builtins
import re
import reprlib
import sys
from dataclasses import dataclass, field, fields, is_dataclass
from types import CodeType, FrameType
from typing import Any

from everypath.languages.python.heap.flags import Unobserved, live
from everypath.languages.python.heap.reprs import show
from everypath.languages.python.heap.unpatched import Unpatched
from everypath.languages.python.inputs import peek
from everypath.languages.python.instrument import asserts
from everypath.languages.python.instrument.asserts import Key

# `noted(key, value)` in any other run: the quickest call that returns its second argument.
UNNOTED = dict[Key, object]().get

_WIDEST = 44
_CONTEXT = 15
_MAX_DEPTH = 20
_ADDRESS = re.compile(r" at 0x[0-9a-f]+| id='\d+'")


@dataclass(frozen=True, slots=True)
class Explanation:
    lines: tuple[str, ...] = ()  # such as "assert 1 == 2"
    values: tuple[tuple[str, str], ...] = ()  # of its parts, by their source text


@dataclass(slots=True)
class _Notes:
    operands: list[tuple[Key, object]] = field(default_factory=list)
    details: dict[str, str] = field(default_factory=dict)


# Both by the id of the frame.
_open: dict[int, _Notes] = {}
_failed: dict[int, tuple[CodeType, range, Explanation]] = {}


def note_from_now_on() -> None:
    vars(builtins)["@noted"] = _noted


def explanation_of(frame: FrameType, line: int) -> Explanation:
    """Empty unless an assert on that line has failed."""
    code, lines, explanation = _failed.get(id(frame), (None, range(0), Explanation()))
    return explanation if code is frame.f_code and line in lines else Explanation()


def _noted(key: Any, value: object) -> object:
    if not live.on:
        return value
    frame, role = sys._getframe(1), key[0]
    if role == asserts.PASSED:
        _open.pop(id(frame), None)
        return value
    notes = _open.setdefault(id(frame), _Notes())
    if role == asserts.FAILED:
        with Unpatched():
            _failed[id(frame)] = frame.f_code, range(*key[1:]), _explained(_open.pop(id(frame)))
        return value
    if role == asserts.NEXT:
        notes.operands = []
        return value
    if key[1]:
        with Unobserved():
            notes.details[key[1]] = show(value)
    if role == asserts.RIGHT:
        notes.operands.append((key, value))
    elif role != asserts.DETAIL:
        notes.operands = [(key, value)]
    return value


def _explained(notes: _Notes) -> Explanation:
    """By the last condition that was tried, which is the one that decided."""
    if not notes.operands:
        return Explanation()
    words, details = ["assert"], notes.details
    for (role, source, operator), value in notes.operands:
        text = _text(value)
        words += ["not" if role == asserts.NEGATED else operator, text]
        if source:
            details[source] = text
    lines = [" ".join(filter(None, words))]
    if len(notes.operands) > 1 and notes.operands[-1][0][2] == "==":
        try:
            lines += _difference(notes.operands[-2][1], notes.operands[-1][1], "")
        except Exception:  # an `__eq__` of the test's may raise
            return Explanation(tuple(lines))
    # The outermost come first.
    shown = [(name, text) for name, text in reversed(details.items()) if text[:1] != "<"]
    # A call such as `Order(1)` that gives `Order(size=1)` says nothing new.
    telling = [(name, text) for name, text in shown if not _is_made_by(name, text)]
    return Explanation(tuple(lines), tuple(telling))


def _is_made_by(source: str, text: str) -> bool:
    return source.partition("(")[0] == text.partition("(")[0]


class _Repr(reprlib.Repr):
    def __init__(self) -> None:
        super().__init__()
        self.maxlevel = 4
        self.maxlist = self.maxtuple = self.maxset = self.maxfrozenset = self.maxdeque = 20
        self.maxdict = 10
        self.maxstring = self.maxother = 200

    def repr1(self, x: Any, level: int) -> str:
        x = peek(x)
        kind: Any = type(x)
        return show(x) if kind.__repr__ is object.__repr__ else super().repr1(x, level)


def _text(value: object) -> str:
    try:
        text = " ".join(_ADDRESS.sub("", _Repr().repr(value)).splitlines())
    except Exception:
        text = show(value)
    half = _WIDEST // 2 - 2
    return text if len(text) <= _WIDEST else f"{text[:half]}...{text[-half:]}"


def _difference(left: Any, right: Any, path: str, depth: int = 0) -> list[str]:
    """Where two unequal values first differ, unless that is plain to see."""
    left, right = peek(left), peek(right)
    at = f"at {path}: " if path else ""
    for part, one, other in _pairs(left, right) if depth < _MAX_DEPTH else ():
        if one is not other and one != other:
            return _difference(one, other, path + part, depth + 1)
    if extra := _extra(left, right):
        return [at + extra]
    if type(left) is type(right) and type(left) in (str, bytes) and len(left + right) > _WIDEST:
        pairs = enumerate(zip(left, right, strict=False))
        index = next((n for n, (a, b) in pairs if a != b), min(len(left), len(right)))
        near = slice(max(index - _CONTEXT, 0), index + _CONTEXT)
        return [f"at {path}[{index}]: {_cut(left, near)} != {_cut(right, near)}"]
    return [f"{at}{_text(left)} != {_text(right)}"] if path else []


def _cut(text: str | bytes, part: slice) -> str:
    """By an ellipsis beside them, the masking knows even a few characters of a secret."""
    head, quote, body = repr(text[part]).partition(repr(text[part])[-1])
    before, after = "..." * (part.start > 0), "..." * (part.stop < len(text))
    return f"{head}{quote}{before}{body[:-1]}{after}{quote}"


def _pairs(left: Any, right: Any) -> list[tuple[str, Any, Any]]:
    if isinstance(left, dict) and isinstance(right, dict):
        return [(f"[{_text(key)}]", left[key], right[key]) for key in left if key in right]
    if type(left) is not type(right):
        return []
    if isinstance(left, list | tuple):
        return [(f"[{n}]", *pair) for n, pair in enumerate(zip(left, right, strict=False))]
    names = [each.name for each in fields(left) if each.compare] if is_dataclass(left) else []
    return [(f".{name}", getattr(left, name), getattr(right, name)) for name in names]


def _extra(left: Any, right: Any) -> str:
    """What only one of them holds."""
    found = []
    for side, one, other in (("left", left, right), ("right", right, left)):
        items = []
        if any(isinstance(one, k) and isinstance(other, k) for k in (dict, set | frozenset)):
            items = sorted(_text(each) for each in one if each not in other)
        elif type(one) is type(other) and isinstance(one, list | tuple):
            items = list(map(_text, one[len(other) : len(other) + 4]))
        if items:
            found.append(f"only the {side} has {', '.join(items[:3])}{', ...' * (len(items) > 3)}")
    return "; ".join(found)
