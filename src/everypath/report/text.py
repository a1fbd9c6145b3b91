"""Results as text for a terminal or a log."""

from collections.abc import Sequence

from everypath.model.checks import Matrix
from everypath.model.limits import LimitKind
from everypath.model.results import Progress, Result, Verdict
from everypath.report import matrices
from everypath.report.failures import ROWS, failure_lines
from everypath.report.lines import BLANK, Line, Style, clip, counted, height, line, printable
from everypath.report.races import race_lines, race_summary
from everypath.report.statuses import status_of, tally_line
from everypath.report.wording import fault_text

_LIMITS = 8
_NARROWEST = 20
_BRIEF = 80
_UNITS = ("year", 31_536_000), ("day", 86_400), ("hour", 3_600), ("minute", 60), ("second", 1)


def result_lines(
    result: Result, width: int, previous: Result | None = None, *, all_races: bool = False
) -> list[Line]:
    """The outcome of a search. Long reports are set apart from the result before them."""
    effort = effort_text(result)
    if result.matrix:
        lines = _checked(result, result.matrix, max(width, _NARROWEST))
    elif result.verdict is Verdict.FAIL:
        lines = _failures(result, f"found in {effort}", width)
    elif result.verdict is Verdict.ERROR:
        lines = _error(result)
    elif result.verdict is Verdict.INCOMPLETE:
        text = f"no failure in {effort}, but not every path was tried"
        text = text if result.completed_a_run else "not explored: no run was completed"
        lines = [_headline("INCOMPLETE", Style.DOUBTFUL, result, text), *_caveats(result)]
    elif result.explored:
        text = f"every path was tried ({effort})"
        lines = [_headline("PASS", Style.GOOD, result, text), *_caveats(result)]
    else:
        text = "nothing to explore: it ran once, with no threads and no inputs"
        lines = [_headline("RAN", Style.STRONG, result, text), *_caveats(result)]
    races = race_lines(result.races) if all_races else race_summary(result.races, width)
    at = len(lines)
    if result.failures and not all_races:  # its report ends with the command that replays it
        at = lines.index(BLANK) if BLANK in lines else 1
    lines[at:at] = races
    if previous is not None and (previous.failures or result.failures):
        lines.insert(0, BLANK)
    return lines


def brief_lines(result: Result) -> list[Line]:
    """The same, with one line for a failure whose report is elsewhere."""
    if not result.failures:
        return result_lines(result, _NARROWEST, all_races=True)
    text = clip(fault_text(result.failures[0].kind, result.failures[0].message), _BRIEF)
    return [
        _headline("FAIL", Style.BAD, result, f"{text} (found in {effort_text(result)})"),
        *race_lines(result.races),
    ]


def effort_text(result: Result) -> str:
    states = f"{counted(result.states, 'state')}, " * bool(result.states and not result.failures)
    return f"{counted(result.runs, 'run')}, {states}{_duration(result.seconds)}"


def replay_lines(result: Result, width: int, *, full: bool = False) -> list[Line]:
    if result.verdict is Verdict.FAIL:
        return _failures(result, result.message, width, full=full)
    if result.verdict is Verdict.ERROR:
        return _error(result)
    style = Style.GOOD if result.verdict is Verdict.PASS else Style.DOUBTFUL
    text = result.message or "the replay was not finished"
    return [_headline(result.verdict.upper(), style, result, text), *_caveats(result)]


def summary_lines(results: Sequence[Result], *, interrupted: bool = False) -> list[Line]:
    tally = tally_line(map(status_of, results))
    stop = line(", " * bool(tally), ("interrupted", Style.DOUBTFUL)) if interrupted else ()
    return [BLANK, tally + stop]


def progress_text(target: str, progress: Progress) -> str:
    """The figures come first, so that a narrow terminal cuts the name instead."""
    parts = [f"{progress.seconds:.0f} s", counted(progress.runs, "run")]
    if (seconds := progress.seconds - progress.resumed_seconds) > 0:
        parts.append(f"{max(progress.runs - progress.resumed_runs, 0) / seconds:,.0f} runs/s")
    if progress.workers is not None:
        parts.append(counted(progress.workers, "worker"))
    if progress.share_done is not None:
        parts.append(f"about {min(int(100 * progress.share_done), 99)}% done")
    if progress.open_branches:
        parts.append(f"{progress.open_branches:,} open")
    if progress.failures:
        parts.append(counted(progress.failures, "failure"))
    return f"{', '.join(parts)}: {printable(target)}"


def _headline(word: str, style: Style, result: Result, text: str) -> Line:
    return line((word, style), " ", (result.target, Style.STRONG), ": ", text)


def _failures(result: Result, how: str, width: int, *, full: bool = False) -> list[Line]:
    width = max(width, _NARROWEST)
    lines: list[Line] = []
    for number, failure in enumerate(result.failures, 1):
        which = f"failure {number} of {len(result.failures)}; " if len(result.failures) > 1 else ""
        lines += [BLANK, *failure_lines(result.target, failure, which + how, width, full=full)]
    return lines[1:]


def _checked(result: Result, matrix: Matrix, width: int) -> list[Line]:
    style = {Verdict.FAIL: Style.BAD, Verdict.PASS: Style.GOOD}.get(result.verdict, Style.DOUBTFUL)
    effort = f"{counted(result.scenarios or 0, 'scenario')}, {_duration(result.seconds)}"
    text = f"{matrices.summary_text(result, matrix)} ({effort})"
    head = [_headline(result.verdict.upper(), style, result, text)]
    if not result.failures:
        return [*head, *matrices.scope_lines(matrix, width), *_caveats(result)]
    if result.skipped:
        names = ", ".join(each.method for each in result.skipped)
        head.append(line(("  not checked: " + names, Style.FAINT), width=width))
    return head + matrices.matrix_lines(result, matrix, width, ROWS - height(head, width))


def _error(result: Result) -> list[Line]:
    first, *rest = result.message.split("\n")
    return [_headline("ERROR", Style.BAD, result, first), *(line("  ", text) for text in rest)]


def _caveats(result: Result) -> list[Line]:
    lines = [
        line("  ", (f"{limit.kind}:", Style.DOUBTFUL), " ", limit.message)
        for limit in result.limits[:_LIMITS]
    ]
    if hidden := len(result.limits[_LIMITS:]):
        lines.append(line((f"  and {counted(hidden, 'more limit')}; see --json", Style.FAINT)))
    return lines + [line(f"  {each}") for each in (*shown_lines(result), *trusted_lines(result))]


def shown_lines(result: Result) -> list[str]:
    """What a search that was stopped has shown, and how long the rest would take."""
    parts = []
    if (bound := result.bound) and all(
        each.kind is not LimitKind.PREEMPTIONS for each in result.limits
    ):
        most = counted(bound.preemptions, "preemption")
        most = f"up to {most} between {bound.between}" if bound.preemptions else "no preemption"
        parts.append(f"every schedule with {most} was tried")
    if rest := result.rest:
        parts.append(f"the rest would take {_roughly(rest.seconds, is_least=rest.is_least)}")
    return ["; ".join(parts)] if parts else []


def _roughly(seconds: float, *, is_least: bool) -> str:
    unit, length = next((each for each in _UNITS if seconds >= 2 * each[1]), _UNITS[-1])
    if unit == "year":
        return "years"
    count = max(round(float(f"{seconds / length:.1g}")), 1)
    return f"{'at least' if is_least else 'about'} {counted(count, unit)}"


def trusted_lines(result: Result) -> list[str]:
    assumed = [each for each in result.trusted if each.startswith("that ")]
    atomic = ", ".join(each for each in result.trusted if each not in assumed)
    return [f"trusted to be atomic: {atomic}"] * bool(atomic) + [f"trusted {a}" for a in assumed]


def _duration(seconds: float) -> str:
    return f"{max(seconds, 0.01):.2f} s" if seconds < 10 else f"{seconds:,.0f} s"
