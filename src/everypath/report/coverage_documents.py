"""Coverage as JSON."""

from dataclasses import asdict
from typing import Any

from everypath.cover.summaries import FileSummary, Summary
from everypath.model.cover.counts import Searches
from everypath.report import coverage_wording as wording


def coverage_document(summary: Summary) -> dict[str, Any]:
    return {
        **asdict(summary.tallies),
        "mode": summary.mode.value,
        "notes": [
            *(claim for claim, _ in wording.search_claims(summary)),
            *wording.caveats(summary),
        ],
        "files": [_file(file) for file in summary.files],
    }


def _file(file: FileSummary) -> dict[str, Any]:
    return {
        "path": file.counts.map.path,
        **asdict(file.tallies),
        "missed": [
            {"line": m.span.line, "column": m.span.column, "kind": m.kind, "what": m.what}
            for m in file.missed
        ],
        "missed_lines": [line for line, count in file.lines.items() if count.is_missed],
        "search": _search(file.counts.searches),
    }


def _search(searches: Searches) -> dict[str, Any] | None:
    if searches == Searches():
        return None
    return {
        "complete": not searches.incomplete,
        "tests": sorted(searches.complete | searches.incomplete),
        "incomplete_tests": sorted(searches.incomplete),
    }
