"""How tests are counted in a summary, by the command and by the pytest plugin alike."""

from collections import Counter
from collections.abc import Iterable
from enum import StrEnum

from everypath.model.results import Result, Verdict
from everypath.report.lines import Line, Style, line
from everypath.report.sharing import own_state


class Status(StrEnum):
    FAILED = "failed"
    OWN_STATE = "failed on the test's own state"
    EXPECTED = "failed as expected"
    PROVED = "proved"
    INCOMPLETE = "incomplete"
    NOTHING = "had nothing to explore"
    UNEXPLORED = "not explored"


_STYLES = {
    Status.FAILED: Style.BAD,
    Status.OWN_STATE: Style.DOUBTFUL,
    Status.PROVED: Style.GOOD,
    Status.INCOMPLETE: Style.DOUBTFUL,
    Status.UNEXPLORED: Style.DOUBTFUL,
}


def status_of(result: Result) -> Status:
    if result.verdict is Verdict.FAIL:
        is_own = result.failures and all(map(own_state, result.failures))
        return Status.OWN_STATE if is_own else Status.FAILED
    if result.verdict is Verdict.PASS:
        return Status.PROVED if result.explored else Status.NOTHING
    is_begun = result.verdict is Verdict.INCOMPLETE and result.completed_a_run
    return Status.INCOMPLETE if is_begun else Status.UNEXPLORED


def tally_line(statuses: Iterable[Status]) -> Line:
    """Such as "1 failed, 2 proved"."""
    counts = Counter(statuses)
    parts = [(f"{counts[s]:,} {s}", _STYLES.get(s, Style.PLAIN)) for s in Status if counts[s]]
    return line(*[piece for part in parts for piece in (", ", part)][1:])
