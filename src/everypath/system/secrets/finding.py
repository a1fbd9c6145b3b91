"""Finds secrets in a text, whole or in pieces, in time that is linear in the text's length."""

import re
from bisect import bisect_right
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import accumulate
from typing import Final, NamedTuple

from everypath.system.secrets.judging import SHORTEST, is_sensitive, random_runs, secret_parts
from everypath.system.secrets.spellings import Spelling, spellings

# What reprlib, pytest, unittest, textwrap and we ourselves put in place of what is left out.
ELLIPSIS: Final = r"\[\.\.\.\]|\.\.\.|…|\[\d+ chars\]"
_SHORTEST_END: Final = 4  # of a secret's first or last characters, beside an ellipsis
_SHORTEST_RANDOM_PIECE: Final = 8
_SHORTEST_READABLE_PIECE: Final = 16


class Secret(NamedTuple):
    name: str
    value: str
    earlier: int = 0  # how many values the variable was seen to have before this one


@dataclass(frozen=True, eq=False)
class Form:
    """A secret or a part of one, in one spelling."""

    secret: Secret
    part: tuple[int, int] | None
    spelling: Spelling
    text: str

    @cached_property
    def _random(self) -> bytearray:
        marks = bytearray(len(self.text))
        for start, stop in random_runs(self.text):
            marks[start:stop] = b"\1" * (stop - start)
        return marks

    def is_given_away(self, piece: str, cut_before: bool, cut_after: bool) -> bool:
        """Whether that piece of it is here because it was copied, and not by chance."""
        if (cut_after and self.text.startswith(piece)) or (
            cut_before and self.text.endswith(piece)
        ):
            return True
        start = self.text.find(piece)
        random = self._random.count(1, start, start + len(piece))
        is_named = is_sensitive(self.secret.name)
        if cut_before or cut_after:
            is_long = len(piece) >= SHORTEST or (cut_before and cut_after)
            return is_long and (is_named or random >= _SHORTEST_END)
        is_long = len(piece) >= _SHORTEST_READABLE_PIECE
        return random >= _SHORTEST_RANDOM_PIECE or (is_named and is_long)


class Find(NamedTuple):
    start: int
    stop: int
    forms: tuple[Form, ...]  # each that it may be from


class Finder:
    def __init__(self, secrets: Iterable[Secret]) -> None:
        distinct = {form.text: form for each in reversed([*secrets]) for form in _forms(each)}
        self._forms = sorted(distinct.values(), key=lambda form: len(form.spelling))
        self._by_start: dict[str, list[Form]] = {}
        for form in sorted(self._forms, key=lambda form: -len(form.text)):
            self._by_start.setdefault(form.text[:SHORTEST], []).append(form)
        # No variable holds a null character, so no piece is taken to span two forms.
        self._all = joined = "\0".join(form.text for form in self._forms)
        self._offsets = [0, *accumulate(len(form.text) + 1 for form in self._forms)]
        self._seeds = {joined[at : at + SHORTEST] for at in range(len(joined) - SHORTEST + 1)}
        self._having = lru_cache(4096)(self._forms_having)

    def find(self, text: str, *, is_tail: bool = False) -> list[Find]:
        """In order, with no overlap. A tail is a text that has lost its start."""
        seeds = self._seeds
        if not seeds:
            return []
        hits = [at for at in range(len(text) - SHORTEST + 1) if text[at : at + SHORTEST] in seeds]
        cuts = [found.span() for found in re.finditer(ELLIPSIS, text)] + [(-1, 0)] * is_tail
        if not (hits or cuts):
            return []
        # Each pass blanks what it finds, so that later ones see only the rest.
        finds = list(self._wholes(text, hits))
        starts, stops = {stop for _, stop in cuts}, {start for start, _ in cuts}
        finds += self._beside_cuts(_blanked(text, finds), starts, stops)
        finds += self._pieces(_blanked(text, finds), hits)
        return sorted(finds, key=lambda find: find.start)

    def _wholes(self, text: str, hits: list[int]) -> Iterator[Find]:
        done = 0
        for at in hits:
            for form in self._by_start.get(text[at : at + SHORTEST], ()) if at >= done else ():
                stop = at + len(form.text)
                if text.startswith(form.text, at) and not _is_in_a_number(text, at, stop):
                    yield Find(at, stop, (form,))
                    done = stop
                    break

    def _beside_cuts(self, text: str, starts: set[int], stops: set[int]) -> Iterator[Find]:
        spans = {(at, at + self._longest(text, at, 1)) for at in starts}
        spans |= {(at - self._longest(text, at, -1), at) for at in stops}
        done = 0
        for start, stop in sorted(spans):
            start = max(start, done)
            if stop - start >= _SHORTEST_END:
                for find in self._judged(text, start, stop, start in starts, stop in stops):
                    yield find
                    done = stop

    def _pieces(self, text: str, hits: list[int]) -> Iterator[Find]:
        done = 0
        for at in hits:
            if at >= done:
                stop = at + self._longest(text, at, 1)
                done = stop - SHORTEST + 1
                if stop - at >= _SHORTEST_RANDOM_PIECE:
                    for find in self._judged(text, at, stop, False, False):
                        yield find
                        done = stop

    def _judged(self, text: str, start: int, stop: int, *cuts: bool) -> Iterator[Find]:
        piece = text[start:stop]
        if forms := tuple(form for form in self._having(piece) if form.is_given_away(piece, *cuts)):
            yield Find(start, stop, forms)

    def _longest(self, text: str, at: int, direction: int) -> int:
        """The length of the longest piece of a form that starts there, or else ends there."""

        def fits(length: int) -> bool:
            start = at if direction > 0 else at - length
            piece = text[max(start, 0) : start + length]
            return len(piece) == length and bool(self._having(piece))

        low, high = 0, _SHORTEST_END
        while fits(high):
            low, high = high, 2 * high
        while low and high - low > 1:
            middle = (low + high) // 2
            low, high = (middle, high) if fits(middle) else (low, middle)
        return low

    def _forms_having(self, piece: str) -> tuple[Form, ...]:
        forms, start = [], 0
        while "\0" not in piece and (at := self._all.find(piece, start)) >= 0:
            index = bisect_right(self._offsets, at)
            forms.append(self._forms[index - 1])
            start = self._offsets[index]
        return tuple(forms)


@lru_cache(1024)
def _forms(secret: Secret) -> tuple[Form, ...]:
    forms: dict[str, Form] = {}
    for part in (None, *secret_parts(secret.name, secret.value)):
        for spelling, text in spellings(secret.value[slice(*part)] if part else secret.value):
            if len(text) >= SHORTEST:
                forms.setdefault(text, Form(secret, part, spelling, text))
    return tuple(forms.values())


def _is_in_a_number(text: str, start: int, stop: int) -> bool:
    around = text[max(start - 1, 0) : start], text[stop : stop + 1]
    return text[start:stop].isdigit() and any(map(str.isdigit, around))


def _blanked(text: str, finds: list[Find]) -> str:
    pieces: list[str] = []
    done = 0
    for start, stop, _ in sorted(finds, key=lambda find: find.start):
        pieces += text[done:start], "\0" * (stop - start)
        done = stop
    return "".join(pieces) + text[done:]
