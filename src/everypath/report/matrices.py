"""The answer of `check`: which operations fail with which, and each cause's smallest scenario."""

import shlex
from collections.abc import Sequence
from itertools import chain, groupby
from operator import itemgetter
from string import ascii_uppercase
from textwrap import wrap

from everypath.model.checks import Matrix, judgement_of
from everypath.model.results import Failure, Result, Verdict
from everypath.report.lines import BLANK, Line, Span, Style, counted, height, line, printable
from everypath.report.wording import fault_text

_MOST_OPERATIONS = 20
_FINE, _UNTRIED = ".", "?"
GIL = {True: "happens with the GIL", False: "needs free-threading", None: "not known with the GIL"}


def letter(index: int) -> str:
    return ascii_uppercase[index] if index < len(ascii_uppercase) else "*"


def summary_text(result: Result, matrix: Matrix) -> str:
    """What follows the verdict and the target."""
    if result.verdict is Verdict.FAIL:
        return f"not thread-safe, for {counted(len(result.failures), 'cause')}"
    if result.verdict is Verdict.PASS:
        return "every scenario was proved"
    return "no failure, but not every scenario was proved"


def bounds_text(matrix: Matrix) -> str:
    """Which scenarios were decided."""
    if matrix.size < 2:
        return "not even every pair of calls was tried"
    threads = "2 threads" if matrix.threads == 2 else f"up to {matrix.threads} threads"
    each = min(matrix.calls_per_thread, matrix.size - 1)
    return (
        f"tried: {threads} with up to {counted(each, 'call')} each, "
        f"up to {matrix.size} with those made first, and 1 made last"
    )


def scope_lines(matrix: Matrix, width: int) -> list[Line]:
    """What a verdict other than a failure covers."""
    calls = f"calls: {', '.join(matrix.calls) or 'none'}"
    rows = wrap(
        printable(calls), max(width - 2, 20), subsequent_indent="  ", max_lines=4, placeholder=" …"
    )
    lines = [line("  ", (text, Style.FAINT)) for text in (bounds_text(matrix), *rows)]
    if matrix.has_waits and matrix.threads == 2:
        text = "a call can wait; --threads 3 also tries two that wait at once"
        lines.append(line("  ", (text, Style.FAINT)))
    for path, own in groupby(matrix.unreached, itemgetter(0)):
        numbers = ", ".join(str(number) for _, number in own)
        lines.append(line("  ", ("never run:", Style.DOUBTFUL), f" {path}:{numbers}", width=width))
    return lines


def failing_operations(matrix: Matrix) -> list[str]:
    failing = {name for cell in matrix.cells for name in cell[:2]}
    return [name for name in matrix.operations if name in failing]


def marks(matrix: Matrix, names: Sequence[str]) -> list[list[int | str]]:
    """The lower triangle: the index of a cause, or whether the pair is fine or untried."""
    causes = {frozenset(cell[:2]): cell.failure for cell in matrix.cells}
    return [
        [
            causes.get(frozenset(pair), _UNTRIED if pair in matrix.untried else _FINE)
            for pair in [(name, other) for other in names[: at + 1]]
        ]
        for at, name in enumerate(names)
    ]


def matrix_lines(result: Result, matrix: Matrix, width: int, rows: int) -> list[Line]:
    """Causes are left out from the end until it fits in those rows."""
    table = [BLANK, *_table(matrix, width)]
    causes = [
        _cause(at, text, failure, width)
        for at, (text, failure) in enumerate(zip(matrix.causes, result.failures, strict=True))
    ]
    shown = len(causes)
    while shown > 1 and height([*table, BLANK, *chain(*causes[:shown])], width) > rows - 3:
        shown -= 1
    lines = [*table, BLANK, *chain(*causes[:shown])]
    if all(failure.gil is False for failure in result.failures):
        text = "Other scenarios may fail with the GIL too; --gil looks for those."
        lines.append(line((text, Style.FAINT), width=width))
    if rest := len(causes) - shown:
        text = f"and {counted(rest, 'more cause')}, from {letter(shown)} on; see --html or --json"
        lines.append(line((text, Style.FAINT), width=width))
    return lines


def _table(matrix: Matrix, width: int) -> list[Line]:
    failing = failing_operations(matrix)
    names = failing[: min(_MOST_OPERATIONS, max((width - 20) // 3, 2))]
    label = min(max(map(len, names)), max(width - 3 * len(names) - 6, 8))
    heading = "".join(f"{at:>3}" for at in range(1, len(names) + 1))
    lines = [line((" " * (label + 5) + heading, Style.FAINT), width=width)]
    for at, (name, row) in enumerate(zip(names, marks(matrix, names), strict=True), 1):
        cells: list[Span] = [
            (f"{letter(mark):>3}", Style.BAD)
            if isinstance(mark, int)
            else (f"{mark:>3}", Style.FAINT)
            for mark in row
        ]
        lines.append(
            line((f"{at:>4} ", Style.FAINT), f"{name[:label]:<{label}}", *cells, width=width)
        )
    return lines + [
        line((f"     {note}", Style.FAINT), width=width) for note in notes(matrix, len(names))
    ]


def notes(matrix: Matrix, shown: int) -> list[str]:
    """What the marks mean, and the operations that a table of so many leaves out."""
    failing, untried = failing_operations(matrix), {name for name, _ in matrix.untried}
    others = [name for name in matrix.operations if name not in failing]
    groups = {
        "also failing": failing[shown:],
        "no failure found": [name for name in others if name not in untried],
        "not fully tried": [name for name in others if name in untried],
    }
    legend = (
        f"{_FINE} no failure found"
        + f"   {_UNTRIED} not reached; --keep-going tries more" * bool(untried)
    )
    lists = [f"{title}: {', '.join(members)}" for title, members in groups.items() if members]
    return [legend] * (shown > 2 or (shown > 1 and bool(untried))) + lists


def scenario_text(failure: Failure) -> str:
    judgement = judgement_of(failure.trace)
    return judgement.text() if judgement else fault_text(failure.kind, failure.message)


def _cause(index: int, text: str, failure: Failure, width: int) -> list[Line]:
    calls, room = printable(scenario_text(failure)), max(width - 3, 20)
    rows = wrap(calls, room, max_lines=2, placeholder=" …")
    before, opening, after = calls.rpartition(" (serially")
    if len(rows) > 1 and before and max(len(before), len(opening + after)) <= room:
        rows = [before, opening.lstrip() + after]
    case = f"everypath replay {shlex.quote(failure.case)}" if failure.case else failure.unsaved
    gil = f"{GIL[failure.gil]}:  " * (failure.kind != "race")
    return [
        line((f"{letter(index)}  ", Style.BAD), (text, Style.STRONG), width=width),
        *[line("   ", (row, Style.VALUE)) for row in rows],
        line("   ", gil, (case, Style.FAINT)),
    ]
