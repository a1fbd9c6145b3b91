"""Checks that the accesses which were not steps had no need to be.

Switching only at synchronisation and at racy sites loses nothing as long as happens-before orders
every other pair of conflicting accesses, in every run (Musuvathi and Qadeer, "Iterative Context
Bounding", 2007). A pair that it leaves unordered makes its sites racy, and the search starts again.
"""

import sys
from bisect import bisect_right
from collections.abc import Hashable, Iterator
from typing import TypeAlias

from everypath.model.accesses import WHOLE, Site
from everypath.model.runs import QuietAccess, Run
from everypath.search.races import Order

# Accesses by one thread: (thread, the step they follow, the step that publishes them, accesses).
# Those of a step itself have an empty site.
_Group: TypeAlias = tuple[int, int, int, list[QuietAccess]]


def unordered_sites(run: Run, order: Order) -> set[Site]:
    """The quiet sites that race in this run."""
    contested = _contested(run)
    if not contested:
        return set()
    racy: set[Site] = set()
    seen: dict[int, dict[Hashable, dict[tuple[int, bool, Site], int]]] = {n: {} for n in contested}
    for thread, follows, published, accesses in _groups(run, order, contested):
        for owner, part, writes, site in accesses:
            parts = seen[owner]
            for name in parts if part is WHOLE else (part, WHOLE):
                if name not in parts:
                    continue
                for (other, other_writes, other_site), other_step in parts[name].items():
                    if (
                        other != thread
                        and (writes or other_writes)
                        and (site or other_site)
                        and (other_step > follows or not order.precedes(other_step, follows))
                    ):
                        racy.update((site, other_site))
            parts.setdefault(part, {})[thread, writes, site] = published
    return racy - {""}


def _contested(run: Run) -> set[int]:
    """The objects that are accessed quietly, and written by anyone."""
    written = {access[0] for access in run.quiet if access[2]}
    written.update([access[0] for step in run.steps for access in step.accesses if access[2]])
    return written.intersection([access[0] for access in run.quiet])


def _groups(run: Run, order: Order, contested: set[int]) -> Iterator[_Group]:
    """The accesses to contested objects, in the order in which they were made."""
    quiet = run.quiet
    ends = [stretch[0] for stretch in run.stretches[1:]]
    ends.append(len(quiet))
    next_step = 0
    for (start, thread, follows), end in zip(run.stretches, ends, strict=True):
        accesses = [access for access in quiet[start:end] if access[0] in contested]
        if accesses:
            yield from _step_groups(run, contested, next_step, follows + 1)
            next_step = max(next_step, follows + 1)
            own = order.by_thread[thread]
            position = bisect_right(own, follows)
            yield thread, follows, own[position] if position < len(own) else sys.maxsize, accesses
    yield from _step_groups(run, contested, next_step, len(run.steps))


def _step_groups(run: Run, contested: set[int], start: int, end: int) -> Iterator[_Group]:
    for index in range(start, end):
        step = run.steps[index]
        for owner, part, writes in step.accesses:
            if owner in contested:
                yield step.thread, index, index, [(owner, part, writes, "")]
