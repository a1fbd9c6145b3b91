"""The report of `explore` and `replay`: an entry for each failure, and for each other result."""

import shlex
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, Final

from everypath.locate.clues import top_suspect
from everypath.model.examinations import Examination
from everypath.model.nearby_runs import TracedRun
from everypath.model.results import Failure, Result, Verdict
from everypath.model.traces import Frame
from everypath.report.html.alignment import aligned_rows
from everypath.report.html.excerpts import sources_of
from everypath.report.html.folding import folded_rows
from everypath.report.html.pages import render_page
from everypath.report.html.stories import Telling, visible
from everypath.report.lines import counted, plain, printable
from everypath.report.places import place
from everypath.report.text import effort_text, replay_lines, result_lines
from everypath.report.wording import fault_text

Entry = dict[str, Any]  # JSON values only, so that it can travel on a pytest report

_TONES: Final = {"FAIL": "bad", "ERROR": "bad", "INCOMPLETE": "doubtful", "PASS": "good"}
_URGENCY: Final = ("bad", "doubtful", "good", "")
_TEXT_WIDTH: Final = 100


def results_page(entries: Sequence[Entry]) -> str:
    """The worst come first. A source that several entries show is in the page once."""
    entries = entries or [plain_entry("no test", "NOT EXPLORED", "", "nothing was explored")]
    entries = sorted(
        entries, key=lambda entry: (_URGENCY.index(entry["tone"]), "stories" not in entry)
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
        styles=["panes.css", "failure.css"],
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
            caveats += [f"trusted to be atomic: {module}" for module in result.trusted]
            details = "\n".join(map(printable, caveats))
        yield plain_entry(result.target, word, _TONES.get(word, ""), message, details)
    how = result.message if replayed else f"found in {effort_text(result)}"
    for number, (failure, examination) in enumerate(
        zip(result.failures, examinations, strict=True)
    ):
        entry = plain_entry(result.target, "FAIL", "bad", fault_text(failure.kind, failure.message))
        needs = f"; needs {counted(failure.switches, 'preemption')}" * bool(failure.switches)
        yield {
            **entry,
            **_runs(failure, examination),
            "how": how + needs,
            "command": failure.case and f"everypath replay {shlex.quote(failure.case)}",
            "text": "" if number else text,
        }


def plain_entry(target: str, word: str, tone: str, message: str, details: str = "") -> Entry:
    entry = {"target": printable(target), "word": word, "tone": tone, "message": message}
    return entry | {"details": details, "text": f"{word} {target}: {message}\n{details}".strip()}


def passing_runs(examination: Examination) -> Entry:
    """For a case that no longer fails."""
    tellings = {"failing": Telling(examination.comparison.failing)}
    return _told(tellings, "failing", examination.directory)


def swapped_runs(examination: Examination, swapped: TracedRun) -> Entry:
    found = examination.comparison
    tellings = {"failing": Telling(found.failing, found.race), "swapped": Telling(swapped)}
    return _told(tellings, "swapped", examination.directory)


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
    tellings = {"failing": Telling(found.failing, failure.race or found.race)}
    if found.passing:
        tellings["passing"] = Telling(found.passing)
    tried = f"No passing run was found near this one, in {counted(found.runs, 'more run')}."
    why = examination.problem or (tried if found.runs else "No other run is near this one.")
    clue = top_suspect(failure)
    return {
        **_told(tellings, "failing", examination.directory, [clue.frame] if clue else []),
        "unmatched": "" if found.passing else printable(why),
        "suspect": _suspect(clue.frame, clue.reason) if clue else None,
    }


def _told(
    tellings: Mapping[str, Telling], alone: str, directory: str, stepless: Sequence[Frame] = ()
) -> Entry:
    frames = (
        frame
        for telling in tellings.values()
        for moment in telling.moments
        for frame in visible(moment.stack)
    )
    return {
        "stories": {name: t.view() | _outcome(t.story) for name, t in tellings.items()},
        "rows": folded_rows(tellings[alone]),
        "aligned": aligned_rows(*tellings.values()) if len(tellings) == 2 else None,
        "sources": sources_of([*frames, *stepless], directory),
    }


def _outcome(story: TracedRun) -> dict[str, str]:
    if fault := story.fault:
        return {"word": "FAIL", "tone": "bad", "message": fault_text(fault.kind, fault.message)}
    if story.is_whole:
        return {"word": "PASS", "tone": "good", "message": "this run passes"}
    return {"word": "INCOMPLETE", "tone": "doubtful", "message": "this run was cut short"}
