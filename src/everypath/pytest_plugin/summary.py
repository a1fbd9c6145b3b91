"""The summary at the end of a session: how far each test was explored, and why no further."""

import json
import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import Any

from everypath.report.lines import Line, Style, counted, printable
from everypath.report.statuses import Status, tally_line

_MAX_NAMES = 3
_MAX_REASONS = 8
# A limit names the flag as the command spells it.
_FLAG = re.compile(r"(?<![\w-])--(?=(?:time|max-runs|max-steps|strategy|outside)\b)")
_LOOKS = {
    Style.BAD: {"red": True},
    Style.GOOD: {"green": True},
    Style.DOUBTFUL: {"yellow": True},
    Style.STRONG: {"bold": True},
}
# What matters most comes last, next to the count.
_ORDER = (
    Status.NOTHING,
    Status.PROVED,
    Status.INCOMPLETE,
    Status.EXPECTED,
    Status.OWN_STATE,
    Status.FAILED,
)


def write_summary(reporter: Any, reports: Sequence[Any]) -> None:
    verbose = reporter.verbosity > 0
    found = [report.everypath for report in reports]
    entries = [each | json.loads(each["entry"]) for each in found]
    reporter.section("everypath")
    _write_reasons(reporter, Status.UNEXPLORED, entries, verbose)
    if verbose:
        for status in _ORDER:
            for spans in (s for each in found if each["status"] == status for s in each["lines"]):
                _write(reporter, tuple((text, Style[style]) for text, style in spans))
                reporter.write("\n")
    else:
        _write_reasons(reporter, Status.INCOMPLETE, entries, verbose)
        if trusting := sum(bool(e["trusted"]) for e in entries if e["status"] == Status.PROVED):
            reporter.line(f"Trusted: -v lists what {counted(trusting, 'proof')} took on trust.")
        if racing := [len(each["races"]) for each in entries if each["races"]]:
            where = f"{counted(sum(racing), 'data race')} in {counted(len(racing), 'test')}"
            reporter.line(f"Races: -v lists the {where} that the search met.")
    _write_reasons(reporter, Status.OWN_STATE, entries, verbose)
    for thread, tests in Counter(each.get("bystander") for each in found).items():
        if thread:
            reporter.line(f"Incomplete: {counted(tests, 'test')} ran without {printable(thread)}.")
            reporter.line("  For a proof, stop it there, or start it in a function-scoped fixture.")
    _write(reporter, tally_line(Status(each["status"]) for each in found))
    runs = sum(each["runs"] for each in found)
    seconds = sum(each["seconds"] for each in found)
    reporter.write(f" ({counted(runs, 'run')}, {seconds:.1f} s)\n" if runs else "\n")
    if all(each["status"] == Status.NOTHING for each in found):
        reporter.line("No test started a thread. --everypath-threads 2 runs two copies of each.")


def _write(reporter: Any, spans: Line) -> None:
    for text, style in spans:
        reporter.write(_FLAG.sub("--everypath-", text), **_LOOKS.get(style, {}))


def _write_reasons(reporter: Any, status: Status, entries: Sequence[Any], verbose: bool) -> None:
    title = "Failed" if status is Status.OWN_STATE else status.capitalize()
    tests = defaultdict(list)
    for entry in entries:
        if entry["status"] == status and "bystander" not in entry:
            tests[entry["reason"]].append(entry["target"])
    reasons = sorted(tests, key=lambda reason: (-len(tests[reason]), reason))
    for reason in reasons[: None if verbose else _MAX_REASONS]:
        first, *details = map(printable, reason.split("\n"))
        heading = f"{title}:", Style.DOUBTFUL
        _write(reporter, (heading, (f" {first}\n", Style.PLAIN)))
        for detail in details if verbose else ():
            reporter.line(f"    {detail}")
        names = tests[reason]
        for name in names[: None if verbose else _MAX_NAMES]:
            reporter.line(f"  {name}")
        if not verbose and len(names) > _MAX_NAMES:
            reporter.line(f"  and {len(names) - _MAX_NAMES:,} more; -v lists them all")
    if not verbose and (rest := reasons[_MAX_REASONS:]):
        count = counted(sum(len(tests[reason]) for reason in rest), "more test")
        reporter.line(f"{title}: {count}; -v lists them all")
