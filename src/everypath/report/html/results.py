"""The report of `explore` and `replay`: an entry for each failure, and for each other result."""

import shlex
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, Final

from everypath.locate.clues import top_suspect
from everypath.model.checks import Matrix
from everypath.model.nearby_runs import Examination, TracedRun
from everypath.model.results import Failure, Result, Verdict
from everypath.model.traces import Frame
from everypath.report import matrices
from everypath.report.html.alignment import aligned_rows
from everypath.report.html.excerpts import sources_of
from everypath.report.html.folding import folded_rows
from everypath.report.html.pages import render_page
from everypath.report.html.run_views import RunView, visible
from everypath.report.lines import Line, counted, line, plain, printable
from everypath.report.places import place
from everypath.report.races import race_lines
from everypath.report.text import effort_text, replay_lines, result_lines, trusted_lines
from everypath.report.wording import fault_text, gil_text

Entry = dict[str, Any]  # JSON values only, so that it can travel on a pytest report

_TONES: Final = {"FAIL": "bad", "ERROR": "bad", "INCOMPLETE": "doubtful", "PASS": "good"}
_URGENCY: Final = ("bad", "doubtful", "good", "")
_TEXT_WIDTH: Final = 100


def results_page(entries: Sequence[Entry]) -> str:
    """The worst come first. A source that several entries show is in the page once."""
    entries = entries or [plain_entry("no test", "NOT EXPLORED", "", "nothing was explored")]
    entries = sorted(
        entries, key=lambda e: (_URGENCY.index(e["tone"]), not e.keys() & {"stories", "matrix"})
    )
    texts: dict[str, int] = {}

    def sharing(entry: Entry) -> Entry:
        sources = {
            path: {"name": source["name"], "shared": texts.setdefault(source["html"], len(texts))}
            for path, source in entry.get("sources", {}).items()
        }
        return {**entry, "sources": sources, "text": ""}

    data = {"entries": list(map(sharing, entries)), "sources": list(texts)}
    targets = {entry["target"] for entry in entries}
    words = Counter(word for word, _ in {(entry["word"], entry["target"]) for entry in entries})
    tally = ", ".join(
        f"{words[w]:,} {w.lower()}" for w in dict.fromkeys(e["word"] for e in entries)
    )
    return render_page(
        "report.html",
        title=targets.pop() if len(targets) == 1 else f"{counted(len(targets), 'test')}: {tally}",
        styles=["panes.css", "failure.css", "matrix.css"],
        scripts=["report.js"],
        data=data,
        text="\n\n".join(entry["text"] for entry in entries),
    )


def entries_of(
    result: Result, examinations: Sequence[Examination], *, replayed: bool
) -> Iterator[Entry]:
    """There is an examination for each of its failures."""
    text = plain((replay_lines if replayed else result_lines)(result, _TEXT_WIDTH))
    if result.verdict is not Verdict.FAIL:
        headline, _, details = text.partition("\n")
        word = headline.partition(" ")[0]
        message = headline.removeprefix(f"{word} {printable(result.target)}: ")
        if result.verdict is not Verdict.ERROR:
            caveats = [f"{limit.kind}: {limit.message}" for limit in result.limits]
            caveats += trusted_lines(result)
            caveats += plain(_scope(result)).splitlines()
            details = "\n".join(map(printable, caveats))
        yield plain_entry(result.target, word, _TONES.get(word, ""), message, details)
    elif result.matrix:
        yield _matrix_entry(result, result.matrix)
    how = result.message if replayed else f"found in {effort_text(result)}"
    for number, (failure, examination) in enumerate(
        zip(result.failures, examinations, strict=True)
    ):
        entry = plain_entry(result.target, "FAIL", "bad", fault_text(failure.kind, failure.message))
        needs = f"; needs {counted(failure.switches, 'preemption')}" * bool(failure.switches)
        if failure.gil is not None and len(failure.trace.threads) > 1:
            needs += f"; {gil_text(failure.gil)}"
        yield {
            **entry,
            **_runs(failure, examination),
            "how": how + needs,
            "cause": number,
            "command": failure.case and f"everypath replay {shlex.quote(failure.case)}",
            "text": "" if number else text,
        }


def _scope(result: Result) -> list[Line]:
    lines = matrices.scope_lines(result.matrix, _TEXT_WIDTH) if result.matrix else []
    return [line(plain([each])[2:]) for each in (*lines, *race_lines(result.races))]


def _matrix_entry(result: Result, matrix: Matrix) -> Entry:
    names = matrices.failing_operations(matrix)
    causes = [
        {
            "letter": matrices.letter(index),
            "text": printable(text),
            "scenario": printable(matrices.scenario_text(failure)),
            "gil": matrices.GIL[failure.gil],
        }
        for index, (text, failure) in enumerate(zip(matrix.causes, result.failures, strict=True))
    ]
    notes = matrices.notes(matrix, len(names))
    notes += [f"{method} was not checked: {reason}" for method, reason in result.skipped]
    table = {
        "names": names,
        "rows": matrices.marks(matrix, names),
        "causes": causes,
        "notes": notes,
    }
    entry = plain_entry(result.target, "FAIL", "bad", matrices.summary_text(result, matrix))
    return entry | {"matrix": table, "text": ""}


def plain_entry(target: str, word: str, tone: str, message: str, details: str = "") -> Entry:
    entry = {"target": printable(target), "word": word, "tone": tone, "message": message}
    return entry | {"details": details, "text": f"{word} {target}: {message}\n{details}".strip()}


def passing_runs(examination: Examination) -> Entry:
    """For a case that no longer fails."""
    run_views = {"failing": RunView(examination.comparison.failing)}
    return _told(run_views, "failing", examination.directory)


def swapped_runs(examination: Examination, swapped: TracedRun) -> Entry:
    found = examination.comparison
    run_views = {"failing": RunView(found.failing, found.race), "swapped": RunView(swapped)}
    return _told(run_views, "swapped", examination.directory)


def _suspect(frame: Frame, reason: str) -> dict[str, object]:
    return {
        "name": frame.function,
        "path": frame.path,
        "line": frame.line,
        "place": place(frame),
        "reason": printable(reason.partition("; ")[0]),
    }


def _runs(failure: Failure, examination: Examination) -> Entry:
    found = examination.comparison
    run_views = {"failing": RunView(found.failing, failure.race or found.race)}
    if found.passing:
        run_views["passing"] = RunView(found.passing)
    tried = f"No passing run was found near this one, in {counted(found.runs, 'more run')}."
    why = examination.problem or (tried if found.runs else "No other run is near this one.")
    clue = top_suspect(failure)
    return {
        **_told(run_views, "failing", examination.directory, [clue.frame] if clue else []),
        "unmatched": "" if found.passing else printable(why),
        "suspect": _suspect(clue.frame, clue.reason) if clue else None,
    }


def _told(
    run_views: Mapping[str, RunView], alone: str, directory: str, stepless: Sequence[Frame] = ()
) -> Entry:
    frames = (
        frame
        for run_view in run_views.values()
        for event in run_view.events
        for frame in visible(event.stack)
    )
    return {
        "stories": {name: t.view() | _outcome(t.traced_run) for name, t in run_views.items()},
        "rows": folded_rows(run_views[alone]),
        "aligned": aligned_rows(*run_views.values()) if len(run_views) == 2 else None,
        "sources": sources_of([*frames, *stepless], directory),
    }


def _outcome(traced_run: TracedRun) -> dict[str, str]:
    if fault := traced_run.fault:
        return {"word": "FAIL", "tone": "bad", "message": fault_text(fault.kind, fault.message)}
    if traced_run.is_whole:
        return {"word": "PASS", "tone": "good", "message": "this run passes"}
    return {"word": "INCOMPLETE", "tone": "doubtful", "message": "this run was cut short"}
