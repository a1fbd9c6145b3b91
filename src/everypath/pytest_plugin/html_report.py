"""`--everypath-html`: each test's part of the page travels on its report until the session ends."""

import json
import os
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, Final

from everypath.model.errors import EverypathError
from everypath.pytest_plugin.findings import Finding
from everypath.report.html.pages import write_page
from everypath.report.html.results import Entry, entries_of, plain_entry, results_page
from everypath.report.statuses import Status
from everypath.system.secrets.known import masked_name

_LOOKS: Final = {
    Status.INCOMPLETE: ("INCOMPLETE", "doubtful"),
    Status.UNEXPLORED: ("NOT EXPLORED", "doubtful"),
    Status.EXPECTED: ("XFAIL", ""),
}


def part_of_page(test: str, finding: Finding, path: str) -> dict[str, str]:
    """As text, since xdist may have to send it."""
    entries: list[Entry] = []
    test = masked_name(test)
    if finding.result and finding.status in (Status.FAILED, Status.PROVED):
        result = replace(finding.result, target=test)
        entries += entries_of(result, finding.examinations, replayed=False)
    elif finding.status in _LOOKS:
        message, _, details = (finding.reason or finding.status.value).partition("\n")
        entries.append(plain_entry(test, *_LOOKS[finding.status], message, details))
    return {"page": path, "entries": json.dumps(entries)}


def write_report(reports: Sequence[Any]) -> tuple[str, dict[str, bool]]:
    """Returns a line for the summary, and its colour."""
    parts = {report.nodeid: report.everypath for report in reports if "page" in report.everypath}
    [path] = {part["page"] for part in parts.values()}
    entries = [entry for test in sorted(parts) for entry in json.loads(parts[test]["entries"])]
    try:
        write_page(path, results_page(entries))
    except EverypathError as error:
        return f"--everypath-html: {error}", {"red": True}
    return f"Report  {os.path.relpath(path)}", {}
