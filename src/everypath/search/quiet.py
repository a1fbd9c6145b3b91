"""Checks that the accesses which were not steps had no need to be.

Switching only at synchronisation and at racy sites loses nothing as long as happens-before orders
every other pair of conflicting accesses, in every run (Musuvathi and Qadeer, "Iterative Context
Bounding", 2007). A pair that it leaves unordered makes its sites racy, and the search starts again.
"""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Hashable
from typing import TypeAlias

from everypath.model.accesses import WHOLE, Site
from everypath.model.runs import Run
from everypath.search.races import Order

# (the step that it follows or is, its place after that step, thread, part, is it a write, site).
# A step's own accesses have an empty site.
_Touch: TypeAlias = tuple[int, int, int, Hashable, bool, Site]


def unordered_sites(run: Run, order: Order) -> set[Site]:
    """The quiet sites that race in this run."""
    racy: set[Site] = set()
    for touches in _contested(run):
        if len(touches) > 1 and len({touch[2] for touch in touches}) > 1:
            _add_unordered(sorted(touches, key=lambda touch: touch[:2]), order, racy)
    return racy - {""}


def _contested(run: Run) -> list[list[_Touch]]:
    """The accesses to each location that is accessed quietly, and written by anyone."""
    quiet = run.quiet
    stepped = [(i, s.thread, access) for i, s in enumerate(run.steps) for access in s.accesses]
    written = {access[0] for access in quiet if access[2]}
    written.update([access[0] for _, _, access in stepped if access[2]])
    by_object: dict[int, list[_Touch]] = defaultdict(list)
    starts = [stretch[0] for stretch in run.stretches]
    for index in [index for index, access in enumerate(quiet) if access[0] in written]:
        owner, part, writes, site = quiet[index]
        _, thread, follows = run.stretches[bisect_right(starts, index) - 1]
        by_object[owner].append((follows, index, thread, part, writes, site))
    for index, thread, (owner, part, writes) in stepped:
        if owner in by_object:
            by_object[owner].append((index, -1, thread, part, writes, ""))
    locations: list[list[_Touch]] = []
    for touches in by_object.values():
        by_part: dict[Hashable, list[_Touch]] = defaultdict(list)
        for touch in touches:
            by_part[touch[3]].append(touch)
        locations += [touches] if WHOLE in by_part else by_part.values()
    return locations


def _add_unordered(touches: list[_Touch], order: Order, racy: set[Site]) -> None:
    # By part: for each thread, mode and site, the last step that such an access followed.
    seen: dict[Hashable, dict[tuple[int, bool, Site], int]] = {WHOLE: {}}
    for follows, _, thread, part, writes, site in touches:
        own = seen.setdefault(part, {})
        for earlier in seen.values() if part is WHOLE else (own, seen[WHOLE]):
            for (other, other_writes, other_site), other_follows in earlier.items():
                if other != thread and (writes or other_writes) and (site or other_site):
                    # Other threads learn of a quiet access through its thread's next step.
                    step = order.next_step(other, other_follows) if other_site else other_follows
                    if step is None or step > follows or not order.precedes(step, follows):
                        racy.update((site, other_site))
        own[thread, writes, site] = follows
