"""Each test's verdict for machines: `--everypath-json`, and properties in JUnit's XML.

It is worked out from the test's reports, since with xdist another process ran it.
"""

import json
import os
from collections.abc import Iterable
from typing import Any

from everypath.model.errors import EverypathError
from everypath.model.limits import Limit, LimitKind
from everypath.model.results import Result, Verdict
from everypath.report.documents import document_of, entry_of, plain_failure
from everypath.system.outputs import RESULTS, write_output
from everypath.system.secrets.known import masked_name

Entry = dict[str, Any]

_NOT_ASKED_FOR = "it is not marked everypath, and --everypath was not given"


class Verdicts:
    def __init__(self) -> None:
        self._entries: dict[str, Entry] = {}
        self._failed_subtests: dict[str, Any] = {}  # unittest's leave the test's own report green

    def note(self, report: Any) -> None:
        """JUnit reads properties from the last report of a test, or from a failed call's."""
        is_subtest = hasattr(report, "context")
        if is_subtest and report.failed:
            self._failed_subtests.setdefault(report.nodeid, report)
        if is_subtest or report.outcome == "rerun":
            return
        if report.when == "setup":
            self._entries.pop(report.nodeid, None)
            self._failed_subtests.pop(report.nodeid, None)
        if entry := _after(report, self._entries.get(report.nodeid)):
            if (subtest := self._failed_subtests.get(report.nodeid)) and not entry["failures"]:
                entry |= _failed_plainly(subtest) | {"outcome": "failed"}
            self._entries[report.nodeid] = entry
            report.user_properties = [
                *report.user_properties,
                ("everypath", entry["verdict"]),
                ("everypath.explored", json.dumps(entry["explored"])),
                ("everypath.runs", entry["runs"]),
            ]

    def note_collection(self, report: Any) -> None:
        """For a file that could not be collected, or that skipped itself."""
        if entry := _after(report, None):
            self._entries[report.nodeid] = entry

    def write(self, path: str, selected: Iterable[str]) -> tuple[str, dict[str, bool]]:
        """Returns a line for the summary, and its colour."""
        stopped = "the session ended before it did"
        entries = [
            self._entries.get(test)
            or _unexplored(masked_name(test), LimitKind.INTERRUPTED, stopped) | {"outcome": None}
            for test in dict.fromkeys([*selected, *self._entries])
        ]
        try:
            write_output(path, document_of(entries) + "\n", RESULTS)
        except EverypathError as error:
            return f"--everypath-json: {error}", {"red": True}
        return f"Results  {os.path.relpath(path)}", {}


def _after(report: Any, earlier: Entry | None) -> Entry | None:
    """What is known of a test once this report has come."""
    if report.when != "call" and report.passed:
        return earlier
    if earlier and (earlier["verdict"] == Verdict.FAIL or not report.failed):
        return earlier
    target = getattr(report, "everypath_target", None) or masked_name(report.nodeid)
    if report.when != "call" and report.failed:
        message = f"pytest reports an error: {_message(report)}"
        return entry_of(Result(target, Verdict.ERROR, message=message)) | {"outcome": "error"}
    outcome = report.outcome
    if hasattr(report, "wasxfail"):
        outcome = "xpassed" if report.passed else "xfailed"
    found = getattr(report, "everypath", None)
    if found:
        entry: Entry = json.loads(found["entry"])
    else:
        why = f"pytest skips it: {_message(report)}" if report.skipped else _NOT_ASKED_FOR
        entry = _unexplored(target, LimitKind.SKIPPED, why)
    is_ours = entry["failures"] or (found and found["is_our_outcome"])
    if report.failed and not (is_ours or _message(report).startswith("[XPASS(strict)]")):
        entry |= _failed_plainly(report)
    elif outcome == "xfailed" and entry["verdict"] == Verdict.PASS:
        entry = _unexplored(target, LimitKind.SKIPPED, "it is expected to fail")
    return entry | {"outcome": outcome}


def _failed_plainly(report: Any) -> Entry:
    return {"verdict": "fail", "failures": [plain_failure(_message(report))], "limits": []}


def _unexplored(target: str, kind: LimitKind, why: str) -> Entry:
    return entry_of(Result(target, Verdict.INCOMPLETE, limits=(Limit(kind, why),), explored=False))


def _message(report: Any) -> str:
    if hasattr(report, "wasxfail"):
        return f"it is expected to fail. {report.wasxfail}".strip()
    if isinstance(report.longrepr, tuple | list):
        return str(report.longrepr[2]).removeprefix("Skipped: ")
    crash = getattr(report.longrepr, "reprcrash", None)
    return str(crash.message if crash else report.longrepr)
