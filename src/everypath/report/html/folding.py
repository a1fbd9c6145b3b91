"""The rows of one run: its events, with each call as a row that folds those inside it."""

from collections.abc import Sequence
from itertools import groupby
from typing import Final, Required, TypedDict

from everypath.model.traces import Frame, shown_name
from everypath.report.html.run_views import RunView, visible
from everypath.report.lines import counted, printable

_DEEPEST: Final = 24  # calls below this are shown as part of the one above
_MAX_NAMES: Final = 3
_SHORT_RUN: Final = 40  # in a run of no more events, the user's own calls start open


class Row(TypedDict, total=False):
    events: Required[Sequence[int | None]]  # one for each run that is shown
    marks: Sequence[str]
    indent: int
    # A row that folds others:
    end: int  # the number of the row after the last of them
    open: bool
    note: str
    call: str
    frame: int  # the caller's, in its event's stack


def folded_rows(run_view: RunView) -> list[Row]:
    rows: list[Row] = []
    stacks = {number: visible(run_view.events[number].stack) for number in run_view.order}

    def call_at(number: int, depth: int) -> tuple[object, ...] | None:
        """The call that this frame of the event's stack has made."""
        if depth + 1 >= min(len(stack := stacks[number]), _DEEPEST):
            return None
        return stack[depth], stack[depth + 1].path, stack[depth + 1].function

    def add(numbers: Sequence[int], depth: int, indent: int) -> None:
        for call, group in groupby(numbers, lambda number: call_at(number, depth)):
            inside = list(group)
            if call is None:
                rows.extend({"events": [number], "indent": indent} for number in inside)
                continue
            # Calls that hold nothing but one more call share a row.
            deepest = depth + 1
            while (only := call_at(inside[0], deepest)) and all(
                call_at(number, deepest) == only for number in inside
            ):
                deepest += 1
            callees = stacks[inside[0]][depth + 1 : deepest + 1]
            is_open = any(map(run_view.is_notable, inside)) or (
                len(run_view.order) <= _SHORT_RUN and not callees[-1].package
            )
            row: Row = {
                "events": [inside[0]],
                "indent": indent,
                "call": _names(callees),
                "frame": depth,
                "note": counted(len(inside), "step"),
                "open": is_open,
            }
            rows.append(row)
            add(inside, deepest, indent + 1)
            row["end"] = len(rows)

    for _, turn in groupby(run_view.order, lambda number: run_view.events[number].thread):
        add(list(turn), 0, 0)
    return rows


def _names(callees: Sequence[Frame]) -> str:
    names = [shown_name(frame.function) for frame in callees]
    if len(names) > _MAX_NAMES:
        names = [names[0], "…", names[-1]]
    return printable(" \N{SINGLE RIGHT-POINTING ANGLE QUOTATION MARK} ".join(names))
