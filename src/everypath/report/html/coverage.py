"""Coverage as one HTML file: the totals, then each source coloured to the column."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache
from itertools import accumulate

from markupsafe import Markup

from everypath.cover.lines import stretches
from everypath.cover.merging import is_inline
from everypath.cover.summaries import FileSummary, Summary, Tallies
from everypath.model.cover.counts import Mode
from everypath.model.sources import Source, Span
from everypath.report import coverage_wording as wording
from everypath.report.html.pages import render_page
from everypath.report.html.sources import Mark, Note, source_view
from everypath.report.lines import clip, counted, printable

_LONGEST_QUOTE = 48


@dataclass(frozen=True, slots=True)
class _File:
    anchor: str
    path: str
    tallies: Tallies
    ranges: list[tuple[int, str]]  # of missed lines: the first of each, and its text
    view: Markup | None
    is_whole: bool


def coverage_page(summary: Summary) -> str:
    files = [_file(file, f"f{number}", summary.mode) for number, file in enumerate(summary.files)]
    kinds = ("statements", "branches", "functions")
    return render_page(
        "coverage.html",
        title="Coverage of " + (files[0].path if len(files) == 1 else counted(len(files), "file")),
        styles=["coverage.css"],
        scripts=["coverage.js"],
        kinds=[kind for kind in kinds if getattr(summary.tallies, kind).total],
        totals=summary.tallies,
        files=files,
        claims=list(wording.search_claims(summary)),
        caveats=list(wording.caveats(summary)),
        percent=wording.percent,
    )


def _file(file: FileSummary, anchor: str, mode: Mode) -> _File:
    ranges = [
        (first, wording.range_text(first, last)) for first, last in wording.missed_ranges(file)
    ]
    view = None if file.found.source is None else _view(file, file.found.source, anchor, mode)
    path = printable(wording.shown_path(file))
    return _File(anchor, path, file.tallies, ranges, view, not file.missed)


def _view(file: FileSummary, data: bytes, anchor: str, mode: Mode) -> Markup:
    path = file.found.path
    source = Source(path + ".awk" * is_inline(path), _decoded(data))  # the suffix picks the colours
    in_characters = _converter(data)
    notes = _notes(file, source, in_characters)
    return source_view(
        source,
        anchor,
        marks=[Mark(in_characters(m.span), m.kind, m.title) for m in _marks(file, mode)],
        gutter={
            n: f"{count.most:,}\N{MULTIPLICATION SIGN}"
            for n, count in file.lines.items()
            if mode is Mode.COUNT
        },
        notes=notes,
        kinds={miss.span.line: "partly" for miss in file.missed}
        | {n: "missed" for n, count in file.lines.items() if count.is_missed or not count.most},
    )


def _marks(file: FileSummary, mode: Mode) -> Iterator[Mark]:
    def times(count: int) -> str:
        return "never" if not count else counted(count, "time") if mode is Mode.COUNT else "yes"

    for stretch in stretches(file.counts):
        title = f"ran {times(stretch.count)}" if mode is Mode.COUNT else "ran"
        yield Mark(stretch.span, *(("good", title) if stretch.count else ("bad", "never ran")))
    for branch, counts in zip(file.counts.map.branches, file.counts.branches, strict=True):
        kind = "good" if all(counts) else "doubtful" if any(counts) else "bad"
        taken = zip(branch.outcomes, counts, strict=True)
        yield Mark(branch.span, kind, ", ".join(f"{o.name}: {times(n)}" for o, n in taken))


def _notes(
    file: FileSummary, source: Source, in_characters: Callable[[Span], Span]
) -> dict[int, list[Note]]:
    notes: dict[int, list[Note]] = defaultdict(list)
    for miss in file.missed:
        if miss.kind == "function":
            notes[miss.span.line].append(Note(miss.what, "bad"))
    for branch, counts in zip(file.counts.map.branches, file.counts.branches, strict=True):
        if all(counts):
            continue
        span = in_characters(branch.span)
        end = span.end_column - 1 if span.end_line == span.line else None
        code = clip(source.line(span.line)[span.column - 1 : end].strip(), _LONGEST_QUOTE)
        missed = [o.missed for o, count in zip(branch.outcomes, counts, strict=True) if not count]
        if any(counts):
            notes[span.line] += [Note(f"{code} — {what}", "doubtful") for what in missed]
        else:
            names = " or ".join(outcome.name for outcome in branch.outcomes)
            notes[span.line].append(Note(f"{code} — never reached, so never {names}"))
    return notes


def _converter(data: bytes) -> Callable[[Span], Span]:
    """From columns that count bytes to columns that count characters."""
    lines = data.split(b"\n")

    @cache
    def columns(line: int) -> list[int]:
        text = b"".join(lines[line - 1 : line]).decode(errors="surrogateescape")
        sizes = (len(character.encode(errors="surrogateescape")) for character in text)
        return list(accumulate(int(byte == 0) for size in sizes for byte in range(size)))

    def column(line: int, byte: int) -> int:
        known = columns(line)
        return known[max(byte, 1) - 1] if max(byte, 1) <= len(known) else len(known) + 1

    def convert(span: Span) -> Span:
        end = column(span.end_line, span.end_column)
        return Span(span.line, column(span.line, span.column), span.end_line, end)

    return (lambda span: span) if data.isascii() else convert


def _decoded(data: bytes) -> str:
    """Each byte that is not UTF-8 becomes one character, which keeps the columns right."""
    return data.decode(errors="surrogateescape").translate(
        dict.fromkeys(range(0xDC80, 0xDD00), "\ufffd")
    )
