"""The report of one failure, within a fixed number of lines. The steps get what is left over."""

import shlex
import sys
from textwrap import wrap

from everypath.locate.clues import top_suspect
from everypath.model.results import Failure
from everypath.model.traces import Trace
from everypath.report.columns import all_step_lines, step_lines
from everypath.report.deadlocks import deadlock_lines, owners
from everypath.report.lines import (
    BLANK,
    Line,
    Span,
    Style,
    cells,
    clip,
    counted,
    height,
    line,
    printable,
)
from everypath.report.places import callers, place, short_label, shown
from everypath.report.sharing import own_state
from everypath.report.steps import racing_events
from everypath.report.tracebacks import traceback_lines
from everypath.report.wording import describe, fault_text, gil_text

ROWS = 49
_ANY_ROWS = sys.maxsize

_INPUT_ROWS = 4
_OUTPUT_ROWS = 4
_OWN_STATE_ROWS = 3
_SUSPECT_ROWS = 2
_TRACEBACK_ROWS = 12
_FEWEST_STEP_ROWS = 16


def failure_lines(
    target: str, failure: Failure, how: str, width: int, *, full: bool = False
) -> list[Line]:
    """`how` says how it came to light, as in "found in 3 runs, 0.01 s". `full` folds nothing."""
    trace = failure.trace
    if failure.switches:
        how += f"; needs {counted(failure.switches, 'preemption')}"
    head = [_headline(target, failure, width), line("  ", (how, Style.FAINT), width=width)]
    if failure.gil is not None and len(trace.threads) > 1:
        head.append(line("  ", gil_text(failure.gil), width=width))
    head += _own_state(failure, width)
    inputs = _inputs(trace, width, _ANY_ROWS if full else _INPUT_ROWS)
    race = _race(failure, width)
    command = [*_suspect(failure, width), *_command(failure)]
    if full:
        steps, output = all_step_lines(failure, width), _output(trace, width, _ANY_ROWS)
        ending = _ending(failure, width, _ANY_ROWS)
        return _joined(head, inputs, steps, race, ending, output, command)

    def room(*sections: list[Line]) -> int:
        """The rows left for one more section, after these and the blank lines between."""
        return ROWS - height(_joined(head, inputs, race, command, *sections), width) - 1

    if failure.kind == "deadlock":
        # Waits come before steps: the steps can go, but the cycle cannot.
        ending = _ending(failure, width, room() - 1)
    else:
        ending = _ending(failure, width, min(_TRACEBACK_ROWS, room() - _FEWEST_STEP_ROWS))
    output = _output(trace, width, _OUTPUT_ROWS)
    if room(ending, output) < _FEWEST_STEP_ROWS:
        output = []
    steps = step_lines(failure, width, room(ending, output))
    return _joined(head, inputs, steps, race, ending, output, command)


def _joined(*sections: list[Line]) -> list[Line]:
    return [text for section in sections if section for text in (BLANK, *section)][1:]


def _ending(failure: Failure, width: int, rows: int) -> list[Line]:
    if failure.kind == "deadlock":
        return deadlock_lines(failure.trace, width, rows)
    return traceback_lines(failure.trace, failure.message, width, rows)


def _headline(target: str, failure: Failure, width: int) -> Line:
    """Left for the terminal to wrap, so that a search of the output finds it whole."""
    message = fault_text(failure.kind, failure.message)
    is_early = any(event.early for event in failure.trace.events)
    return line(
        ("FAIL", Style.BAD),
        " ",
        (target, Style.STRONG),
        ": ",
        clip(message, max(60, 2 * width - cells(target) - 7)),
        (" (needs a sleep or timeout to end early)" if is_early else "", Style.DOUBTFUL),
    )


def _own_state(failure: Failure, width: int) -> list[Line]:
    if (own := own_state(failure)) is None:
        return []
    listing = f", or list {own.fixture} in thread_unsafe_fixtures" * bool(own.fixture)
    text = f"The copies race on {own}, so the code under test may be fine."
    text += f" Mark the test thread_unsafe{listing}."
    return _labelled("  ", (text, Style.DOUBTFUL), width, _OWN_STATE_ROWS)


def _inputs(trace: Trace, width: int, rows: int) -> list[Line]:
    texts = [f"{name} = {text}" for name, text in trace.input_texts.items()]
    if not texts:
        return []
    lead = "Inputs  " if len(texts) > 1 else "Input  "
    return _labelled(lead, (", ".join(texts), Style.VALUE), width, rows)


def _labelled(lead: str, span: Span, width: int, max_rows: int) -> list[Line]:
    """Wraps the text beside its label."""
    text, style = span
    rows = wrap(printable(text), max(width - len(lead), 1), max_lines=max_rows, placeholder="…")
    return [
        line((" " * len(lead) if number else lead, Style.STRONG), (row, style), width=width)
        for number, row in enumerate(rows)
    ]


def _race(failure: Failure, width: int) -> list[Line]:
    race = racing_events(failure)
    if race is None:
        return []
    title = f"The race{owners([event.stack for event in race])}"
    note = ": in the other order, these two do not fail this way"
    note = ": nothing orders these two" if failure.kind == "race" else note
    lines = [line((title, Style.STRONG), note if cells(title + note) <= width else "", width=width)]
    for side, event in enumerate(race, 1):
        who = short_label(failure.trace.threads[event.thread])
        frame = shown(event.stack)
        where = f"  {place(frame)}" if frame else ""
        what = printable(describe(event, deadlocked=bool(failure.trace.waits)))
        what = clip(what, max(width - cells(who + where) - 6, 24))
        function = f" in {frame.function}" if frame else ""
        chain = callers(event.stack) if frame and frame.package else ""
        below = [f" from {chain}"] if chain else []
        if cells(who + what + where + function) + 6 <= width:
            where += function
        else:
            below.insert(0, function)
        mark = (f"  {side}▶ ", Style.BAD)
        lines.append(line(mark, who, " ", (what, Style.VALUE), (where, Style.FAINT), width=width))
        if any(below):
            lines.append(line((f"      {','.join(below)}", Style.FAINT), width=width))
    return lines


def _output(trace: Trace, width: int, rows: int) -> list[Line]:
    printed = trace.output.rstrip().splitlines()
    if not printed:
        return []
    title = "Output"
    if len(printed) > rows:
        title += f" (the last {rows} of {len(printed):,} lines)"
    body = [line("  ", text, width=width) for text in printed[-rows:]]
    return [line((title, Style.STRONG), width=width), *body]


def _suspect(failure: Failure, width: int) -> list[Line]:
    if (clue := top_suspect(failure)) is None:
        return []
    text = f"{clue.frame.function} ({place(clue.frame)}): {clue.reason.partition('; ')[0]}"
    return _labelled("Suspect  ", (text, Style.PLAIN), width, _SUSPECT_ROWS)


def _command(failure: Failure) -> list[Line]:
    if failure.case:
        return [line(("Replay", Style.STRONG), f"  everypath replay {shlex.quote(failure.case)}")]
    if failure.unsaved:
        return [line(("No case was saved", Style.DOUBTFUL), f": {failure.unsaved}.")]
    return []
