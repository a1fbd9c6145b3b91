"""What every form of coverage report says in the same words."""

import os
from collections.abc import Collection, Iterator

from everypath.cover.summaries import FileSummary, Summary, Tally
from everypath.model.cover.counts import Searches

_MAX_NAMES = 3


def shown_path(file: FileSummary) -> str:
    return file.found.path.removeprefix(os.path.join(os.getcwd(), ""))


def percent(tally: Tally) -> str:
    """Rounded down, so that 100.0% means all."""
    return f"{tally.covered * 1000 // tally.total / 10:.1f}%" if tally.total else "-"


def missed_ranges(file: FileSummary) -> list[tuple[int, int]]:
    """Lines with a statement that never ran. A range runs on over lines with no code."""
    ranges: list[tuple[int, int]] = []
    is_open = False
    for line, count in file.lines.items():
        if count.is_missed:
            ranges.append((ranges.pop()[0] if is_open else line, line))
        is_open = count.is_missed or (is_open and not count.most)
    return ranges


def range_text(first: int, last: int) -> str:
    return str(first) if first == last else f"{first}-{last}"


def search_claim(searches: Searches, has_misses: bool) -> str:
    if searches.incomplete:
        tests = _listed(searches.incomplete, "tests")
        so = ", so what is left may still be reached" if has_misses else ""
        return f"The search of {tests} was incomplete{so}."
    if searches.complete:
        tests = _listed(searches.complete, "tests")
        those = "that test" if len(searches.complete) == 1 else "those tests"
        so = f", so what is left is unreachable from {those}" if has_misses else ""
        return f"Every path of {tests} was tried{so}."
    return ""


def search_claims(summary: Summary) -> Iterator[tuple[str, bool]]:
    """Each, and whether its search was complete. One that holds for only some files names them."""
    groups: dict[Searches, list[FileSummary]] = {}
    for file in summary.files:
        groups.setdefault(file.counts.searches, []).append(file)
    for searches, files in groups.items():
        if claim := search_claim(searches, any(file.missed for file in files)):
            paths = [shown_path(file) for file in files]
            scope = f"For {_listed(paths, 'files')}: " if len(groups) > 1 else ""
            yield scope + claim, not searches.incomplete


def caveats(summary: Summary) -> Iterator[str]:
    """What a reader must know to trust the figures."""
    files = summary.files
    if changed := [shown_path(file) for file in files if file.found.has_changed]:
        have = "has" if len(changed) == 1 else "have"
        yield f"{_listed(changed, 'files')} {have} changed since the profile was made."
    if partial := [shown_path(file) for file in files if file.counts.partial]:
        yield (
            f"Some runs of {_listed(partial, 'files')} counted only statements, so a branch or "
            "function that shows as missed may have been reached."
        )
    bare = [shown_path(file) for file in files if file.counts.map.source is None]
    if bare and len(bare) < len(files):
        yield f"Branches and functions were not measured in {_listed(bare, 'files')}."


def _listed(names: Collection[str], plural: str) -> str:
    *others, last = sorted(names)
    if len(names) > _MAX_NAMES:
        return f"{', '.join(others[: _MAX_NAMES - 1])} and {len(names) - 2:,} other {plural}"
    return f"{', '.join(others)} and {last}" if others else last
