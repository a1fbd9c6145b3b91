"""Guides that repeat a run with two of its steps the other way round."""

from collections import defaultdict, deque
from collections.abc import Iterator, Sequence

from everypath.model.accesses import Site, conflict
from everypath.model.runs import Pair, Run, Visit
from everypath.search.dpor.happens_before import HappensBefore


def conflicting(run: Run, racy: frozenset[Site]) -> Iterator[Pair]:
    """Each step at a racy site, after each other thread's latest conflicting step at each one."""
    latest: dict[int, dict[tuple[int, Site], int]] = defaultdict(dict)
    for index, step in enumerate(run.steps):
        for owner, _, _ in step.accesses if step.site in racy else ():
            for (thread, _), earlier in latest[owner].items():
                if thread != step.thread and conflict(run.steps[earlier].accesses, step.accesses):
                    yield earlier, index
            latest[owner][step.thread, step.site] = index


def reversing(run: Run, order: HappensBefore, pair: Pair) -> list[str]:
    """A guide that takes a race's second step, and what it needs, before the first."""
    first, second = pair
    schedule = run.schedule
    ahead: list[str] = []
    behind = [schedule[first]]
    for index in range(first + 1, min(second, len(schedule))):
        (behind if order.precedes(first, index) else ahead).append(schedule[index])
    thread = run.threads[(run.steps + run.pending)[second].thread]
    return [*schedule[:first], *ahead, thread, *behind, *schedule[second + 1 :]]


def overtaking(schedule: Sequence[str], pair: Pair) -> list[str]:
    """A guide that holds the first step's thread back until the second step has been taken."""
    first, second = pair
    between = sorted(schedule[first : second + 1], key=lambda thread: thread == schedule[first])
    return [*schedule[:first], *between, *schedule[second + 1 :]]


def postponing(schedule: Sequence[str], step: int) -> list[str]:
    """A guide that keeps the last step of a turn for that thread's next turn."""
    thread, rest = schedule[step], [*schedule[step + 1 :]]
    rest.insert(rest.index(thread) if thread in rest else len(rest), thread)
    return [*schedule[:step], *rest]


def is_swapped(before: Sequence[Visit], after: Sequence[Visit], pair: Pair) -> bool:
    """Holding a thread back may also change what the others do, so this has to be checked."""
    moved = counterparts(before, after)
    first, second = (moved[step] for step in pair)
    return second is not None and (first is None or second < first)


def counterparts(visits: Sequence[Visit], others: Sequence[Visit]) -> list[int | None]:
    """For each step, when the other run made the same visit to its site, if it did."""
    times: dict[Visit, deque[int]] = defaultdict(deque)
    for index, visit in enumerate(others):
        times[visit].append(index)
    return [times[visit].popleft() if times[visit] else None for visit in visits]


def all_visits(run: Run) -> list[Visit]:
    """With those of its pending steps."""
    return [(run.threads[step.thread], step.site) for step in run.steps + run.pending]
