"""A source file on a page: numbered lines, with marks on its text and notes beside and under it."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import accumulate, pairwise
from typing import Final

from markupsafe import Markup

from everypath.model.sources import Source, Span
from everypath.report.html.pages import TEMPLATES
from everypath.report.html.syntax import tinted

_LINES_IN_A_BLOCK: Final = 100  # a browser lays out only the blocks in view; source.css knows this


@dataclass(frozen=True, slots=True)
class Mark:
    """Where marks overlap, the text gets the one that starts last: the innermost."""

    span: Span  # its columns count characters
    kind: str = ""  # a CSS class: good, bad, doubtful, heat-1 to heat-5, or one of your own
    title: str = ""
    key: str = ""  # for scripts, as data-key


@dataclass(frozen=True, slots=True)
class Note:
    text: str
    kind: str = ""


def source_view(
    source: Source,
    anchor: str,
    *,
    marks: Iterable[Mark] = (),
    gutter: Mapping[int, str] | None = None,
    notes: Mapping[int, Sequence[Note]] | None = None,
    kinds: Mapping[int, str] | None = None,
    lines: Iterable[int] | None = None,
) -> Markup:
    """Line N has the id `{anchor}-{N}`, and the CSS class `kinds[N]`.

    With `lines`, only those are shown, with a gap wherever some are left out.
    """
    texts = source.text.split("\n")
    starts = [0, *accumulate(len(text) + 1 for text in texts)]
    if len(texts) > 1 and not texts[-1]:
        texts.pop()
    every = range(1, len(texts) + 1)
    numbers = every if lines is None else sorted(n for n in set(lines) if n in every)
    marked, tints = _marks_by_line(marks, texts), _tints_by_line(source, starts)
    rows = [
        (number, number > before + 1, _pieces(texts[number - 1], marked[number], tints[number]))
        for before, number in zip([len(texts), *numbers], numbers, strict=False)
    ]
    return Markup(
        TEMPLATES.get_template("source.html").render(
            anchor=anchor,
            rows=rows,
            block=_LINES_IN_A_BLOCK,
            gutter=gutter or {},
            gutter_width=max(map(len, (gutter or {}).values()), default=0),
            notes=notes or {},
            kinds=kinds or {},
        )
    )


_Marked = list[tuple[int, int, Mark]]
_Tints = list[tuple[int, int, str]]


def _marks_by_line(marks: Iterable[Mark], texts: Sequence[str]) -> Mapping[int, _Marked]:
    """Outermost first. A mark leaves out the indent of the lines that it goes on to."""
    found: dict[int, _Marked] = defaultdict(list)
    for mark in sorted(marks, key=lambda mark: _nesting(mark.span)):
        span = mark.span
        for number in range(max(span.line, 1), min(span.end_line, len(texts)) + 1):
            text = texts[number - 1]
            start = span.column - 1 if number == span.line else len(text) - len(text.lstrip())
            end = min(span.end_column - 1, len(text)) if number == span.end_line else len(text)
            if start < end:
                found[number].append((start, end, mark))
    return found


def _nesting(span: Span) -> tuple[int, ...]:
    return span.line, span.column, -span.end_line, -span.end_column


def _tints_by_line(source: Source, starts: Sequence[int]) -> Mapping[int, _Tints]:
    found: dict[int, _Tints] = defaultdict(list)
    for start, end, kind in tinted(source):
        number = bisect_right(starts, start)
        while number < len(starts) and (offset := starts[number - 1]) < end:
            tints, left = found[number], max(start - offset, 0)
            if tints and tints[-1][1:] == (left, kind):
                left = tints.pop()[0]
            tints.append((left, end - offset, kind))
            number += 1
    return found


def _pieces(
    text: str, marked: _Marked, tints: _Tints
) -> Iterator[tuple[Mark | None, list[tuple[str, str]]]]:
    """The line cut where its mark changes, and each part cut again where its tint does."""
    text = text.removesuffix("\r")
    cuts = sorted({0, len(text)} | {min(at, len(text)) for p in marked + tints for at in p[:2]})
    waiting_marks, waiting_tints = marked[::-1], tints[::-1]
    begun: _Marked = []
    mark: Mark | None = None
    parts: list[tuple[str, str]] = []
    for start, end in pairwise(cuts):
        while waiting_marks and waiting_marks[-1][0] <= start:
            begun.append(waiting_marks.pop())
        while begun and begun[-1][1] <= start:
            begun.pop()
        while waiting_tints and waiting_tints[-1][1] <= start:
            waiting_tints.pop()
        innermost = begun[-1][2] if begun else None
        if innermost is not mark and parts:
            yield mark, parts
            parts = []
        mark = innermost
        is_tinted = waiting_tints and waiting_tints[-1][0] <= start
        parts.append((waiting_tints[-1][2] if is_tinted else "", text[start:end]))
    yield mark, parts
