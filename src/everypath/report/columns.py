"""Draws the steps with one column for each thread, folding as many as it must to fit.

Only one thread acts in a row, so its text may run on over the columns to its right.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import pairwise

from everypath.model.results import Failure
from everypath.model.traces import Trace, TraceEvent
from everypath.report.lines import Line, Span, Style, cells, clip, counted, line, printable
from everypath.report.places import place, short_label
from everypath.report.steps import ESSENTIAL, IMPORTANT, Entry, all_entries, entries, racing_events
from everypath.report.wording import describe

_MARGIN = 5  # room for the marks of the race
_TEXT = 52  # what the last column needs
_WIDEST_COLUMN = 26
_NARROWEST_COLUMN = 10
_FEW_ENTRIES = 11
_HINT = " (replay --full shows every step)"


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
        position = 0 if thread is None or not self.column else list(self.labels).index(thread)
        rules = "│".ljust(self.column) * position if self.column else "  "
        margin = (mark.rjust(_MARGIN - 1) + " ", Style.BAD) if mark else " " * _MARGIN
        return line(margin, (rules, Style.FAINT), *parts, width=self.width)


def step_lines(failure: Failure, width: int, rows: int) -> list[Line]:
    """At most `rows` lines."""
    everything = entries(failure)
    if rows < 1 or not any(entry.events for entry in everything):
        return []
    ranked = sorted(range(len(everything)), key=lambda index: -everything[index].weight)
    ranked[_FEW_ENTRIES:] = [i for i in ranked[_FEW_ENTRIES:] if everything[i].weight >= IMPORTANT]
    kept = [index for index in ranked if everything[index].weight >= ESSENTIAL]
    drawing = _Drawing(failure.trace, racing_events(failure) or (), everything, width)
    drawn = drawing.lines(kept)
    if len(drawn) > rows:
        return drawing.lines([])  # the race's own section still shows both its steps
    for index in ranked[len(kept) : len(kept) + rows]:
        attempt = drawing.lines([*kept, index])
        if len(attempt) <= rows:
            kept.append(index)
            drawn = attempt
    return drawn


def all_step_lines(failure: Failure, width: int) -> list[Line]:
    """With a row for each event."""
    everything = all_entries(failure)
    race = racing_events(failure) or ()
    drawing = _Drawing(failure.trace, race, everything, width, joins_events=False)
    return drawing.lines(range(len(everything)))


@dataclass(frozen=True, slots=True)
class _Drawing:
    trace: Trace
    race: Sequence[TraceEvent]
    entries: list[Entry]
    width: int
    joins_events: bool = True  # whether an entry's ordinary events share one row

    def lines(self, kept: Iterable[int]) -> list[Line]:
        """These entries, and a fold for each stretch of the others."""
        indices = sorted(kept)
        threads = sorted({self.entries[index].thread for index in indices})
        layout = _lay_out({t: printable(self.trace.threads[t]) for t in threads}, self.width)
        lines = layout.header()
        hint = _HINT
        for previous, index in pairwise([-1, *indices, len(self.entries)]):
            if hidden := self.entries[previous + 1 : index]:
                lines.append(_fold(layout, hidden, hint))
                hint = ""
            if index == len(self.entries):
                break
            entry = self.entries[index]
            is_switch = previous < 0 or self.entries[previous].thread != entry.thread
            if is_switch and not layout.column:
                label = layout.labels[entry.thread]
                lines.append(line(" " * _MARGIN, (label, Style.STRONG), width=self.width))
            lines += self._entry(layout, entry)
        return lines

    def _entry(self, layout: _Layout, entry: Entry) -> list[Line]:
        lines = []
        if entry.frame is not None and not (entry.frame.plumbing and self.joins_events):
            source = entry.frame.source or f"in {entry.frame.function}"
            lines.append(layout.row(entry.thread, (place(entry.frame), Style.FAINT), "  ", source))
        ordinary: list[str] = []
        marked = ""
        first_early = next((event for event in entry.events if event.early), None)

        def flush() -> None:
            if texts := list(dict.fromkeys(ordinary)):
                text = ", ".join(texts if len(texts) <= 3 else [texts[0], "…", texts[-1]])
                lines.append(layout.row(entry.thread, "  ", (text, Style.VALUE)))
            ordinary.clear()

        for event in entry.events:
            text = describe(event, deadlocked=bool(self.trace.waits), under_source=True)
            side = next((n for n, racer in enumerate(self.race, 1) if racer is event), None)
            if side is not None or event is first_early:
                flush()
                style, mark = (Style.BAD, f"{side}▶") if side else (Style.DOUBTFUL, "")
                lines.append(layout.row(entry.thread, "  ", (text, style), mark=mark))
                marked = text
            elif not self.joins_events:
                lines.append(layout.row(entry.thread, "  ", (text, Style.VALUE)))
            elif ordinary or text != marked:
                ordinary.append(text)
        flush()
        if entry.raises:
            lines.append(layout.row(entry.thread, "  ", (f"raises {entry.raises}", Style.BAD)))
        return lines


def _lay_out(labels: dict[int, str], width: int) -> _Layout:
    column = min(_WIDEST_COLUMN, (width - _MARGIN - _TEXT) // max(len(labels) - 1, 1))
    return _Layout(labels, column if labels and column >= _NARROWEST_COLUMN else 0, width)


def _fold(layout: _Layout, hidden: list[Entry], hint: str) -> Line:
    threads = {entry.thread for entry in hidden}
    text = f"┆ {counted(len(hidden), 'more line')}"
    if len(threads) == 1 and layout.column and threads <= layout.labels.keys():
        return layout.row(threads.pop(), (text + hint, Style.FAINT))
    if len(threads) > 1:
        text += f" in {len(threads)} threads"
    elif layout.column:
        text += " in another thread"
    return layout.row(None, (text + hint, Style.FAINT))
