"""Finds the two steps whose order decides a failure, by running them the other way round."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace

from everypath.model.accesses import Site
from everypath.model.plans import Plan
from everypath.model.runs import Ending, Fault, Pair, Run, Visit, preempts
from everypath.search.dpor.happens_before import HappensBefore
from everypath.search.failures.reversals import conflicting, is_swapped, overtaking, reversing

MAX_PAIRS_TRIED = 30


def decisive_race(
    execute: Callable[[Plan], Run],
    plan: Plan,
    run: Run,
    fault: Fault,
    must_stop: Callable[[], bool],
) -> Pair | None:
    """Two steps that do not give this fault when they come the other way round."""
    for _, other, pair in reversals(execute, plan, run):
        if pair and cures(other, fault):
            return pair
        if must_stop():
            break
    return None


def cures(run: Run, fault: Fault) -> bool:
    return run.ending is Ending.COMPLETE and not run.fault(fault.signature)


def reversals(
    execute: Callable[[Plan], Run], plan: Plan, run: Run
) -> Iterator[tuple[Plan, Run, Pair | None]]:
    """Runs that each try to reverse two steps of this one, with the pair if that succeeded."""
    order = HappensBefore(run)
    races = [(race.first, race.second) for race in order.races]
    for pair in _likeliest(run, races, plan.racy):
        changed = replace(plan, schedule=reversing(run, order, pair))
        yield changed, execute(changed), pair
    # The pair that matters may be ordered by a harmless race, such as on a list of results.
    ordered = sorted(set(conflicting(run, plan.racy)).difference(races), reverse=True)
    # A call may take several steps, of which only an early one decides.
    visits = run.visits
    taken = [race for race in races if race[1] < len(visits)]
    whole = [(start, second) for first, second in taken if (start := _start(visits, first)) < first]
    for pair in _likeliest(run, ordered, plan.racy) + _likeliest(run, whole, plan.racy):
        changed = replace(plan, schedule=overtaking(run.schedule, pair))
        other = execute(changed)
        yield changed, other, pair if is_swapped(visits, other.visits, pair) else None


def _start(visits: list[Visit], index: int) -> int:
    """The first of the steps that a thread took in a row at that step's site."""
    while 0 < index < len(visits) and visits[index - 1] == visits[index]:
        index -= 1
    return index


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
    if len(distinct) > MAX_PAIRS_TRIED:
        # Shrinking leaves a thread preempted only where the failure needs that.
        edges = _preempted(run)
        ranked.sort(key=lambda pair: (edges.isdisjoint(pair), steps[pair[1]].site not in racy))
        return ranked[:MAX_PAIRS_TRIED]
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
