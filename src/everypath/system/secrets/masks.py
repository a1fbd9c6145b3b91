"""Puts `<$NAME>` in place of a secret, in a text or in plain data."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import fields, is_dataclass, replace
from enum import Enum
from functools import lru_cache
from typing import Any, Final, TypeVar

from everypath.model.sources import Source
from everypath.model.terms import is_vast
from everypath.system.secrets.finding import ELLIPSIS, Find, Finder, Form, Secret
from everypath.system.secrets.judging import SHORTEST

T = TypeVar("T")

# Fields that say where something is. Other data refers to them, and they hold no values.
_PLACES: Final = frozenset("path file function package signature target".split())
_TRACEBACK_PLACE: Final = r'(File "[^"\n]+", line \d+(?:, in \S+)?)'


class Mask:
    def __init__(self, secrets: Iterable[Secret]) -> None:
        self.find = Finder(secrets).find
        self._text = lru_cache(1 << 14)(self._masked)  # a trace has each text many times

    def text(self, text: str) -> str:
        return text if len(text) < SHORTEST else self._text(text)

    def lines(self, text: str) -> str:
        """For a source, whose lines must keep their numbers."""
        return "\n".join(map(self.text, text.split("\n")))

    def tail(self, text: str) -> str:
        """For a text that may have lost its start."""
        finds = self.find(text, is_tail=True)[:1]
        stop = finds[0].stop if finds and finds[0].start == 0 else 0
        return _replaced(text[:stop], finds if stop else []) + self._masked(text[stop:])

    def data(self, value: T) -> T:
        """A copy with every text masked, through containers and dataclasses."""
        done: dict[int, Any] = {}  # the events of a trace share their stacks

        def visit(value: Any) -> Any:
            kind = type(value)
            if kind is str:
                return self.text(value)
            if id(value) not in done:
                done[id(value)] = value, copy(value)
            return done[id(value)][1]

        def copy(value: Any) -> Any:
            if isinstance(value, Enum):
                return value
            if isinstance(value, int):
                return self._number(value)
            if isinstance(value, dict):
                return {visit(key): visit(item) for key, item in value.items()}
            if isinstance(value, list) and (spelt := self._spelt_out(value)):
                return spelt
            if isinstance(value, tuple) and hasattr(value, "_fields"):
                return value._replace(**changes(value, value._fields))  # type: ignore[attr-defined]
            if isinstance(value, list | tuple):
                items = [visit(item) for item in value]
                return value if items == list(value) else type(value)(items)
            if isinstance(value, Source):
                return replace(value, text=self.lines(value.text))
            if is_dataclass(value) and not isinstance(value, type):
                changed = changes(value, _field_names(type(value)))
                return replace(value, **changed) if changed else value
            return value

        def changes(record: object, names: Iterable[str]) -> dict[str, Any]:
            """A record's own numbers are counts and indexes, and never the program's values."""
            return {
                name: new
                for name in names
                if name not in _PLACES
                and (old := getattr(record, name))
                and not isinstance(old, int | float)
                and (new := visit(old)) is not old
                and new != old
            }

        masked: T = visit(value)
        return masked

    def _masked(self, text: str) -> str:
        if not (finds := self.find(text)):
            return text
        places = re.split(_TRACEBACK_PLACE, text)
        if len(places) == 1:
            return _replaced(text, finds)
        places[::2] = [_replaced(each, self.find(each)) for each in places[::2]]
        return "".join(places)

    def _number(self, number: int) -> int | str:
        digits = hex(number) if is_vast(number) else str(number)
        return number if (masked := self.text(digits)) == digits else masked

    def _spelt_out(self, items: list[Any]) -> str:
        """The masked text, if these are the bytes or the characters of one with a secret."""
        if all(type(item) is int and 0 <= item < 256 for item in items):
            text = bytes(items).decode("latin-1")
        elif all(type(item) is str and len(item) == 1 for item in items):
            text = "".join(items)
        else:
            return ""
        return "" if (masked := self.text(text)) == text else masked


@lru_cache
def _field_names(kind: Any) -> list[str]:
    return [field.name for field in fields(kind)]


def _replaced(text: str, finds: list[Find]) -> str:
    pieces: list[str] = []
    done = 0
    for start, stop, label in _labels(text, finds):
        pieces += text[done:start], label
        done = stop
    return "".join(pieces) + text[done:]


def _labels(text: str, finds: list[Find]) -> Iterator[tuple[int, int, str]]:
    """Pieces of one secret with at most an ellipsis between them get one label."""
    groups: list[tuple[Find, Find, set[str]]] = []
    for find in finds:
        names = {form.secret.name for form in find.forms}
        if groups and (common := names & groups[-1][2]):
            first, last, _ = groups[-1]
            is_one = not (_is_all(text, first, last) or _is_all(text, find, find))
            if is_one and re.fullmatch(f"({ELLIPSIS})?", text[last.stop : find.start]):
                groups[-1] = first, find, common
                continue
        groups.append((find, find, names))
    for first, last, names in groups:
        shown = " or ".join(f"${name}" for name in sorted(names)[:2]) + " or …" * (len(names) > 2)
        is_all = len(names) == 1 and _is_all(text, first, last)
        yield first.start, last.stop, f"<{shown}>" if is_all else f"<part of {shown}>"


def _is_all(text: str, first: Find, last: Find) -> bool:
    """Whether they reach from the start of a value to its end."""
    head, tail = text[first.start : first.stop], text[last.start : last.stop]

    def spans(form: Form) -> bool:
        is_whole = form.text == head or first is not last
        return (
            is_whole and not form.part and form.text.startswith(head) and form.text.endswith(tail)
        )

    return any(map(spans, first.forms))
