"""Finds the two steps whose order decides a failure, by running them the other way round."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace

from everypath.model.accesses import Site, conflict
from everypath.model.plans import Plan
from everypath.model.runs import Ending, Fault, Run, preempts
from everypath.search.races import Order

MOST_PAIRS_TRIED = 30

# The indices of two steps. Pending steps are numbered on from the last step.
Pair = tuple[int, int]


def decisive_race(
    execute: Callable[[Plan], Run], plan: Plan, run: Run, fault: Fault
) -> Pair | None:
    """Two steps that do not give this fault when they come the other way round."""

    def cured(other: Run) -> bool:
        recurs = any(seen.signature == fault.signature for seen in other.faults)
        return other.ending is Ending.COMPLETE and not recurs

    order = Order(run)
    races = [(race.first, race.second) for race in order.races]
    for pair in _likeliest(run, races, plan.racy):
        if cured(execute(replace(plan, guide=_reversed(run, order, pair)))):
            return pair
    # The pair that matters may be ordered by a harmless race, such as on a list of results.
    ordered = sorted(set(_conflicting(run, plan.racy)).difference(races), reverse=True)
    for pair in _likeliest(run, ordered, plan.racy):
        other = execute(replace(plan, guide=_overtaken(run, pair)))
        if cured(other) and _is_swapped(run, other, pair):
            return pair
    return None


def _likeliest(run: Run, pairs: Iterable[Pair], racy: frozenset[Site]) -> list[Pair]:
    steps = run.steps + run.pending
    ranked = sorted(
        pairs,
        key=lambda pair: (pair[1] >= len(run.steps), steps[pair[1]].site not in racy, -pair[1]),
    )
    # A loop makes many races between the same two sites, and the last stands for them all.
    distinct: dict[object, Pair] = {}
    for pair in ranked:
        first, second = steps[pair[0]], steps[pair[1]]
        distinct.setdefault((first.thread, first.site, second.thread, second.site), pair)
    if len(distinct) > MOST_PAIRS_TRIED:
        # Shrinking leaves a thread preempted only where the failure needs that.
        edges = _preempted(run)
        ranked.sort(key=lambda pair: (edges.isdisjoint(pair), steps[pair[1]].site not in racy))
        return ranked[:MOST_PAIRS_TRIED]
    return list(distinct.values())


def _preempted(run: Run) -> set[int]:
    """The steps of each thread just before and after it was preempted."""
    edges: set[int] = set()
    stopped: set[int] = set()
    for index, step in enumerate(run.steps):
        if step.thread in stopped:
            stopped.remove(step.thread)
            edges.add(index)
        if preempts(run.steps, index, step.thread) and index:
            stopped.add(run.steps[index - 1].thread)
            edges.add(index - 1)
    return edges


def _conflicting(run: Run, racy: frozenset[Site]) -> Iterator[Pair]:
    """Each step at a racy site, after each other thread's latest conflicting step at each one."""
    latest: dict[int, dict[tuple[int, Site], int]] = defaultdict(dict)
    for index, step in enumerate(run.steps):
        for owner, _, _ in step.accesses if step.site in racy else ():
            for (thread, _), earlier in latest[owner].items():
                if thread != step.thread and conflict(run.steps[earlier].accesses, step.accesses):
                    yield earlier, index
            latest[owner][step.thread, step.site] = index


def _reversed(run: Run, order: Order, pair: Pair) -> list[str]:
    """A guide that takes a race's second step, and what it needs, before the first."""
    first, second = pair
    guide = run.guide
    ahead: list[str] = []
    behind = [guide[first]]
    for index in range(first + 1, min(second, len(guide))):
        (behind if order.precedes(first, index) else ahead).append(guide[index])
    thread = run.threads[(run.steps + run.pending)[second].thread]
    return [*guide[:first], *ahead, thread, *behind, *guide[second + 1 :]]


def _overtaken(run: Run, pair: Pair) -> list[str]:
    """A guide that holds the first step's thread back until the second step has been taken."""
    first, second = pair
    guide = run.guide
    between = sorted(guide[first : second + 1], key=lambda thread: thread == guide[first])
    return [*guide[:first], *between, *guide[second + 1 :]]


def _is_swapped(run: Run, other: Run, pair: Pair) -> bool:
    """Holding a thread back may also change what the others do, so this has to be checked."""
    first, second = (_counterpart(run, index, other) for index in pair)
    return second < first


def _counterpart(run: Run, index: int, other: Run) -> int:
    """When the other run made the same visit to that step's site; past its end if it did not."""
    visits, others = (
        [(r.threads[step.thread], step.site) for step in r.steps] for r in (run, other)
    )
    same = [at for at, visit in enumerate(others) if visit == visits[index]]
    earlier = visits[:index].count(visits[index])
    return same[earlier] if earlier < len(same) else len(others)
