"""The summary at the end of a session: how far each test was explored, and why no further."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import Any

from everypath.pytest_plugin.findings import Status
from everypath.report.lines import counted, printable
from everypath.system.secrets.known import masked_name

_MAX_NAMES = 3
_MAX_REASONS = 12
_LOOKS = {Status.FAILED: "red", Status.PROVED: "green", Status.UNEXPLORED: "yellow"}


def write_summary(reporter: Any, reports: Sequence[Any]) -> None:
    verbose = reporter.verbosity > 0
    reporter.section("everypath")
    for status in (Status.SAMPLED, Status.BOUNDED) if verbose else ():
        _write_reasons(reporter, status, reports, verbose)
    _write_reasons(reporter, Status.UNEXPLORED, reports, verbose)
    for thread, tests in Counter(report.everypath.get("bystander") for report in reports).items():
        if thread:
            reporter.line(f"Bounded: {counted(tests, 'test')} ran without {printable(thread)}.")
            reporter.line("  For a proof, stop it there, or start it in a function-scoped fixture.")
    counts = Counter(report.everypath["status"] for report in reports)
    for number, status in enumerate(s for s in Status if counts[s]):
        reporter.write(", " * bool(number))
        look = {_LOOKS[status]: True} if status in _LOOKS else {}
        reporter.write(f"{counts[status]:,} {status}", **look)
    runs = sum(report.everypath["runs"] for report in reports)
    seconds = sum(report.everypath["seconds"] for report in reports)
    reporter.write(f" ({counted(runs, 'run')}, {seconds:.1f} s)\n" if runs else "\n")
    if counts.keys() <= {Status.NOTHING}:
        reporter.line("No test started a thread. --everypath-threads 2 runs two copies of each.")


def _write_reasons(reporter: Any, status: Status, reports: Sequence[Any], verbose: bool) -> None:
    tests = defaultdict(list)
    for report in reports:
        if report.everypath["status"] == status:
            tests[report.everypath["reason"]].append(masked_name(report.nodeid))
    reasons = sorted(tests, key=lambda reason: (-len(tests[reason]), reason))
    for reason in reasons[: None if verbose else _MAX_REASONS]:
        first, *details = map(printable, reason.split("\n"))
        reporter.line(f"{status.capitalize()}: {first}")
        for detail in details if verbose else ():
            reporter.line(f"    {detail}")
        names = tests[reason]
        for name in names[: None if verbose else _MAX_NAMES]:
            reporter.line(f"  {name}")
        if not verbose and len(names) > _MAX_NAMES:
            reporter.line(f"  and {len(names) - _MAX_NAMES:,} more; -v lists them all")
    if not verbose and (rest := reasons[_MAX_REASONS:]):
        count = counted(sum(len(tests[reason]) for reason in rest), "more test")
        reporter.line(f"{status.capitalize()}: {count}; -v lists them all")
