"""Guides that repeat a run with two of its steps the other way round."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from everypath.model.accesses import Site, conflict
from everypath.model.runs import Pair, Run, Visit
from everypath.search.races import Order


def conflicting(run: Run, racy: frozenset[Site]) -> Iterator[Pair]:
    """Each step at a racy site, after each other thread's latest conflicting step at each one."""
    latest: dict[int, dict[tuple[int, Site], int]] = defaultdict(dict)
    for index, step in enumerate(run.steps):
        for owner, _, _ in step.accesses if step.site in racy else ():
            for (thread, _), earlier in latest[owner].items():
                if thread != step.thread and conflict(run.steps[earlier].accesses, step.accesses):
                    yield earlier, index
            latest[owner][step.thread, step.site] = index


def reversing(run: Run, order: Order, pair: Pair) -> list[str]:
    """A guide that takes a race's second step, and what it needs, before the first."""
    first, second = pair
    guide = run.guide
    ahead: list[str] = []
    behind = [guide[first]]
    for index in range(first + 1, min(second, len(guide))):
        (behind if order.precedes(first, index) else ahead).append(guide[index])
    thread = run.threads[(run.steps + run.pending)[second].thread]
    return [*guide[:first], *ahead, thread, *behind, *guide[second + 1 :]]


def overtaking(guide: Sequence[str], pair: Pair) -> list[str]:
    """A guide that holds the first step's thread back until the second step has been taken."""
    first, second = pair
    between = sorted(guide[first : second + 1], key=lambda thread: thread == guide[first])
    return [*guide[:first], *between, *guide[second + 1 :]]


def is_swapped(before: Sequence[Visit], after: Sequence[Visit], pair: Pair) -> bool:
    """Holding a thread back may also change what the others do, so this has to be checked."""
    first, second = (_counterpart(before, index, after) for index in pair)
    return second < first


def _counterpart(visits: Sequence[Visit], index: int, others: Sequence[Visit]) -> int:
    """When the other run made the same visit to that step's site; past its end if it did not."""
    same = [at for at, visit in enumerate(others) if visit == visits[index]]
    earlier = visits[:index].count(visits[index])
    return same[earlier] if earlier < len(same) else len(others)
