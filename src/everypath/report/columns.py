"""Draws the steps with one column for each thread, folding as many as it must to fit.

Only one thread acts in a row, so its text may run on over the columns to its right.
"""

from collections.abc import Sequence
from dataclasses import dataclass

from everypath.model.results import Failure
from everypath.model.traces import TraceEvent
from everypath.report.lines import Line, Span, Style, cells, clip, counted, line, printable
from everypath.report.places import place, short_label
from everypath.report.steps import ESSENTIAL, IMPORTANT, Entry, entries, racing_events
from everypath.report.wording import describe

_MARGIN = 5  # room for the marks of the race
_TEXT = 52  # what the last column needs
_WIDEST_COLUMN = 26
_NARROWEST_COLUMN = 10
_FEW_ENTRIES = 11


@dataclass(frozen=True, slots=True)
class _Layout:
    labels: dict[int, str]  # by thread, from left to right
    column: int  # 0 when columns do not fit, and a row names the thread at each switch
    width: int

    def header(self) -> list[Line]:
        if not self.column:
            return []
        *others, last = self.labels.values()
        room = self.column - 1
        fitted = [
            clip(label if cells(label) <= room else short_label(label), room) for label in others
        ]
        text = "".join(label + " " * (self.column - cells(label)) for label in fitted) + last
        return [line(" " * _MARGIN, (text, Style.STRONG), width=self.width)]

    def row(self, thread: int | None, *parts: str | Span, mark: str = "") -> Line:
        position = 0 if thread is None else list(self.labels).index(thread)
        rules = "│".ljust(self.column) * position if self.column else "  "
        margin = (mark.rjust(_MARGIN - 1) + " ", Style.BAD) if mark else " " * _MARGIN
        return line(margin, (rules, Style.FAINT), *parts, width=self.width)


def step_lines(failure: Failure, width: int, rows: int) -> list[Line]:
    """At most `rows` lines, unless the race alone needs more."""
    everything = entries(failure)
    if not any(entry.events for entry in everything):
        return []
    ranked = sorted(range(len(everything)), key=lambda index: -everything[index].weight)
    ranked[_FEW_ENTRIES:] = [i for i in ranked[_FEW_ENTRIES:] if everything[i].weight >= IMPORTANT]
    kept = [index for index in ranked if everything[index].weight >= ESSENTIAL]
    race = racing_events(failure) or ()
    drawn = _draw(failure, race, everything, kept, width)
    for index in ranked[len(kept) : len(kept) + rows]:
        attempt = _draw(failure, race, everything, [*kept, index], width)
        if len(attempt) <= rows:
            kept.append(index)
            drawn = attempt
    return drawn if kept else []


def _draw(
    failure: Failure,
    race: Sequence[TraceEvent],
    everything: list[Entry],
    kept: list[int],
    width: int,
) -> list[Line]:
    threads = sorted({everything[index].thread for index in kept})
    layout = _lay_out({t: printable(failure.trace.threads[t]) for t in threads}, width)
    lines = layout.header()
    previous = -1
    for index in sorted(kept):
        entry = everything[index]
        lines += _fold(layout, everything[previous + 1 : index])
        if not layout.column and (previous < 0 or everything[previous].thread != entry.thread):
            label = layout.labels[entry.thread]
            lines.append(line(" " * _MARGIN, (label, Style.STRONG), width=width))
        lines += _entry(layout, entry, race, deadlocked=bool(failure.trace.waits))
        previous = index
    return lines + _fold(layout, everything[previous + 1 :])


def _lay_out(labels: dict[int, str], width: int) -> _Layout:
    column = min(_WIDEST_COLUMN, (width - _MARGIN - _TEXT) // max(len(labels) - 1, 1))
    return _Layout(labels, column if labels and column >= _NARROWEST_COLUMN else 0, width)


def _fold(layout: _Layout, hidden: list[Entry]) -> list[Line]:
    if not hidden:
        return []
    threads = {entry.thread for entry in hidden}
    text = f"┆ {counted(len(hidden), 'more line')}"
    if len(threads) == 1 and layout.column and threads <= layout.labels.keys():
        return [layout.row(threads.pop(), (text, Style.FAINT))]
    if len(threads) > 1:
        text += f" in {len(threads)} threads"
    elif layout.column:
        text += " in another thread"
    return [layout.row(None, (text, Style.FAINT))]


def _entry(
    layout: _Layout, entry: Entry, race: Sequence[TraceEvent], *, deadlocked: bool
) -> list[Line]:
    lines = []
    if entry.frame is not None and not entry.frame.plumbing:
        source = entry.frame.source or f"in {entry.frame.function}"
        lines.append(layout.row(entry.thread, (place(entry.frame), Style.FAINT), "  ", source))
    ordinary: list[str] = []
    marked = ""

    def flush() -> None:
        if texts := list(dict.fromkeys(ordinary)):
            text = ", ".join(texts if len(texts) <= 3 else [texts[0], "…", texts[-1]])
            lines.append(layout.row(entry.thread, "  ", (text, Style.VALUE)))
        ordinary.clear()

    for event in entry.events:
        text = describe(event, deadlocked=deadlocked, under_source=True)
        side = next((n for n, racer in enumerate(race, 1) if racer is event), None)
        if side is not None or (event.early and event is _first_early(entry)):
            flush()
            style, mark = (Style.BAD, f"{side}▶") if side else (Style.DOUBTFUL, "")
            lines.append(layout.row(entry.thread, "  ", (text, style), mark=mark))
            marked = text
        elif ordinary or text != marked:
            ordinary.append(text)
    flush()
    if entry.raises:
        lines.append(layout.row(entry.thread, "  ", (f"raises {entry.raises}", Style.BAD)))
    return lines


def _first_early(entry: Entry) -> TraceEvent:
    return next(event for event in entry.events if event.early)
