"""Counts in shared memory, which a loop may keep without ceasing to be a wait.

A thread that waits skips rounds, so its counts fall behind. That is of no consequence unless
something reads one. If a run does, the search starts again with that loop making all its rounds.
"""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from typing import Final

from everypath.languages.python.heap.flags import log
from everypath.model.accesses import Access, Site, conflict
from everypath.model.runs import Step

# The sites of `+=` and the like on a number. What one reads goes nowhere but back.
updating_sites: Final[set[Site]] = set()
# Those that store an item where not every number fits, as in a `bytearray`.
bounded_sites: Final[set[Site]] = set()
# Stands for the sites of a joined step, which has only the first one's name.
SEVERAL_SITES: Final[Site] = "several()"


@dataclass(frozen=True, slots=True)
class SkippedCounts:
    loop: Site
    writes: tuple[Access, ...]
    sites: frozenset[Site]  # those that did the counting


def finding(loop: Site) -> Site:
    """Among the racy sites, this says that the loop's counts are read."""
    return f"counts|{loop}"


def findings(
    skipped: Collection[SkippedCounts], steps: list[Step], joined: Collection[int]
) -> set[Site]:
    return {
        finding(counts.loop)
        for access, site in _possible_reads(steps, joined)
        for counts in skipped
        if site not in counts.sites and conflict(counts.writes, (access,))
    }


def _possible_reads(steps: list[Step], joined: Collection[int]) -> Iterator[tuple[Access, Site]]:
    """A call may read what it writes, as `pop` does."""
    stepped = [
        (*access, SEVERAL_SITES if index in joined else step.site)
        for index, step in enumerate(steps)
        for access in step.accesses
    ]
    for owner, part, writes, site in (*stepped, *log):
        if (not writes or "()" in site) and site not in updating_sites:
            yield (owner, part, writes), site
