"""Checks that the accesses which were not steps had no need to be.

Switching only at synchronisation and at racy sites loses nothing as long as happens-before orders
every other pair of conflicting accesses, in every run (Musuvathi and Qadeer, "Iterative Context
Bounding", 2007). A pair that it leaves unordered makes its sites racy, and the search starts again.
"""

from collections.abc import Hashable, Iterator
from operator import itemgetter
from typing import TypeAlias

from everypath.model.accesses import WHOLE, Site
from everypath.model.races import SitePair, site_pair
from everypath.model.runs import Pair, Run
from everypath.search.dpor.happens_before import HappensBefore

# (the step that it follows or is, its place after that step, thread, part, is it a write, site).
# A step's own accesses have an empty site.
_Touch: TypeAlias = tuple[int, int, int, Hashable, bool, Site]


def unordered_sites(run: Run, order: HappensBefore, met: set[SitePair] | None = None) -> set[Site]:
    """The sites whose logged accesses race in this run. Races between two are added to `met`."""
    pairs: set[SitePair] = set()
    for touches in _contested(run):
        touches.sort(key=itemgetter(0, 1))
        _add_unordered(touches, order, pairs)
    if met is not None:
        met.update(pair for pair in pairs if pair[0])
    return {site for one, _, other, _ in pairs for site in (one, other) if site}


def racing_steps(run: Run, order: HappensBefore) -> Iterator[tuple[Pair, SitePair]]:
    """The races of that order in which both steps are accesses to memory, and nothing more."""
    places, steps = run.places or (), run.steps + run.pending
    for race in order.races if places else ():
        one, other = steps[race.first], steps[race.second]
        if one.site in places and other.site in places and not (one.joined or other.joined):
            sides = [(step.site, any(each[2] for each in step.accesses)) for step in (one, other)]
            yield (race.first, race.second), site_pair(*sides)


def _contested(run: Run) -> Iterator[list[_Touch]]:
    """For each object that may be in a race, the accesses to its parts that several threads use."""
    objects = _logged_and_written(run)
    if not objects:
        return
    by_object: dict[int, list[_Touch]] = {owner: [] for owner in objects}
    segments, number = [*run.segments, (len(run.logged), 0, 0)], 0
    end = thread = follows = 0
    for index, (owner, part, writes, site) in enumerate(run.logged):
        if owner in objects:
            while end <= index:
                _, thread, follows = segments[number]
                end = segments[number := number + 1][0]
            by_object[owner].append((follows, index, thread, part, writes, site))
    for index, step in enumerate(run.steps):
        for owner, part, writes in step.accesses:
            if owner in objects:
                by_object[owner].append((index, -1, step.thread, part, writes, ""))
    for touches in by_object.values():
        users: dict[Hashable, int] = {}
        shared = {each[3] for each in touches if users.setdefault(each[3], each[2]) != each[2]}
        if WHOLE in users and (shared or len(set(users.values())) > 1):
            yield touches
        elif shared:
            yield [each for each in touches if each[3] in shared]


def _logged_and_written(run: Run) -> set[int]:
    """The objects that have a logged access, and that any thread writes."""
    written = {access[0] for access in run.logged if access[2]}
    written.update([access[0] for step in run.steps for access in step.accesses if access[2]])
    return written.intersection(map(itemgetter(0), run.logged))


def _add_unordered(touches: list[_Touch], order: HappensBefore, pairs: set[SitePair]) -> None:
    # By part: for each thread, mode and site, the last step that such an access followed.
    seen: dict[Hashable, dict[tuple[int, bool, Site], int]] = {WHOLE: {}}
    for follows, _, thread, part, writes, site in touches:
        own = seen.setdefault(part, {})
        latest = order.latest_before(follows)
        for earlier in seen.values() if part is WHOLE else (own, seen[WHOLE]):
            for (other, other_writes, other_site), other_follows in earlier.items():
                if other != thread and (writes or other_writes) and (site or other_site):
                    known = latest[other]
                    # A logged access is ordered before others only by its thread's next step.
                    if known < other_follows or (other_site and known == other_follows):
                        pairs.add(site_pair((site, writes), (other_site, other_writes)))
        own[thread, writes, site] = follows
