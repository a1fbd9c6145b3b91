"""Coverage in the terminal: a table with the missed lines, then the missed branches in words."""

import textwrap
from collections.abc import Iterator, Sequence
from typing import Final

from everypath.cover.summaries import FileSummary, Summary, Tallies, Tally
from everypath.model.sources import Span as Place
from everypath.report import coverage_wording as wording
from everypath.report.lines import BLANK, Line, Span, Style, cells, clip, line, printable

_MISSED: Final = "Missed lines"
_SHORTEST_NAME: Final = 12
_SHORTEST_QUOTE: Final = 8


def coverage_lines(summary: Summary, width: int) -> Iterator[Line]:
    if not summary.files:
        yield line("Nothing was measured.")
        return
    yield from _table(summary, width)
    for file in summary.files:
        yield from _missed_branches(file, width)
    remarks = [
        *(
            (c, Style.GOOD if whole else Style.DOUBTFUL)
            for c, whole in wording.search_claims(summary)
        ),
        *((caveat, Style.DOUBTFUL) for caveat in wording.caveats(summary)),
    ]
    if remarks:
        yield BLANK
    for remark, style in remarks:
        rows = textwrap.wrap(remark, width, break_long_words=False, break_on_hyphens=False)
        yield from (line((row, style)) for row in rows)


def _table(summary: Summary, width: int) -> Iterator[Line]:
    rows = [(printable(wording.shown_path(file)), file.tallies) for file in summary.files]
    rows.append(("Total", summary.tallies))
    longest = max(cells(name) for name, _ in rows)
    columns = _columns([tallies for _, tallies in rows], with_counts=True)
    if min(longest, 2 * _SHORTEST_NAME) + _width(columns) > width:
        columns = _columns([tallies for _, tallies in rows], with_counts=False)
    names = min(longest, max(width - _width(columns), _SHORTEST_NAME))
    used = names + _width(columns) + 2
    is_beside = width - used >= len(_MISSED) + 4
    indent = " " * (used if is_beside else 2)
    heads = "".join(column[0][0] for column in columns)
    yield line(("File".ljust(names) + heads + f"  {_MISSED}" * is_beside, Style.STRONG))
    for index, (name, _) in enumerate(rows):
        is_total = index == len(summary.files)
        if is_total and index == 1:
            return
        ranges = [] if is_total else wording.missed_ranges(summary.files[index])
        listed = ", ".join(wording.range_text(*lines) for lines in ranges)
        missed = textwrap.wrap(
            listed if is_beside or not listed else f"missed lines: {listed}",
            max(width - len(indent), 1),
            break_on_hyphens=False,
            break_long_words=False,
        )
        name = clip(name[::-1], names)[::-1]
        yield line(
            (name + " " * (names - cells(name)), Style.STRONG if is_total else Style.PLAIN),
            *(column[index + 1] for column in columns),
            f"  {missed.pop(0)}" if missed and is_beside else "",
        )
        yield from (line(indent, more) for more in missed)


def _columns(rows: Sequence[Tallies], *, with_counts: bool) -> list[list[Span]]:
    """Each with its heading first, and padded. The last row is the total."""
    columns: list[list[Span]] = []
    for heading in ("Statements", "Branches", "Functions"):
        tallies: list[Tally] = [getattr(row, heading.lower()) for row in rows]
        if tallies[-1].total or not columns:
            texts = [heading, *(_figure(tally, with_counts) for tally in tallies)]
            size = max(map(len, texts)) + 2
            styles = [Style.STRONG, *map(_style, tallies)]
            columns.append([(t.rjust(size), s) for t, s in zip(texts, styles, strict=True)])
    return columns


def _width(columns: Sequence[Sequence[Span]]) -> int:
    return sum(len(column[0][0]) for column in columns)


def _figure(tally: Tally, with_counts: bool) -> str:
    if with_counts and tally.total:
        return f"{tally.covered}/{tally.total} {wording.percent(tally):>6}"
    return wording.percent(tally)


def _style(tally: Tally) -> Style:
    if not tally.total:
        return Style.FAINT
    return Style.GOOD if tally.covered == tally.total else Style.PLAIN


def _missed_branches(file: FileSummary, width: int) -> Iterator[Line]:
    """A branch that was never reached is left out: the table shows its line, or what guards it."""
    missed = [miss for miss in file.missed if miss.was_reached or miss.kind == "function"]
    if not missed:
        return
    yield BLANK
    yield line((wording.shown_path(file), Style.STRONG))
    texts = (file.found.source or b"").split(b"\n")
    digits = len(str(missed[-1].span.line))
    for miss in missed:
        number = f"  {miss.span.line:>{digits}}  "
        code = _quoted(miss.span, texts) if miss.was_reached else ""
        room = width - len(number) - cells(miss.what) - 2
        quote = (": ", (clip(code, room), Style.VALUE)) if code and room >= _SHORTEST_QUOTE else ()
        first, *more = textwrap.wrap(miss.what, max(width - len(number), 20)) or [""]
        yield line((number, Style.FAINT), first, *quote)
        yield from (line(" " * len(number), rest) for rest in more)


def _quoted(place: Place, texts: Sequence[bytes]) -> str:
    text = b"".join(texts[place.line - 1 : place.line])
    is_whole = place.end_line == place.line
    part = text[place.column - 1 : place.end_column - 1 if is_whole else None][:400]
    return printable(part.decode(errors="replace").strip()) + " …" * (not is_whole)
