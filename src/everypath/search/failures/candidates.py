"""Lists the ways to reverse two steps of a failing run, the likeliest cause first.

Shrinking leaves a thread preempted only where the failure needs that. So the likeliest pairs cross
a preemption: one step is that thread's, and the other was taken while it stood still.
"""

from bisect import bisect_left
from collections.abc import Callable, Iterable
from functools import partial
from typing import NamedTuple

from everypath.model.accesses import Site
from everypath.model.runs import Pair, Run, Visit, preempts
from everypath.search.dpor.happens_before import HappensBefore
from everypath.search.failures.reversals import conflicting, overtaking, postponing, reversing

MAX_PAIRS_OF_A_KIND = 30


class Candidate(NamedTuple):
    pair: Pair
    guide: Callable[[], list[str]]
    is_sure: bool  # whether the guide is bound to reverse the pair
    crosses: bool


class _Crossing(NamedTuple):
    distance: int  # how many of the preempted thread's steps lie between the pair and the switch
    last: int  # that thread's last step before the switch


def candidates(run: Run, racy: frozenset[Site]) -> list[Candidate]:
    order = HappensBefore(run)
    ranking = _Ranking(run, order, racy)
    schedule, visits = run.schedule, run.visits
    races = [(race.first, race.second) for race in order.races]
    # The pair that matters may be ordered by a harmless race, such as on a list of results.
    ordered = set(conflicting(run, racy)).difference(races)
    # A call may take several steps, of which only an early one decides.
    taken = [race for race in races if race[1] < len(visits)]
    whole = [(start, second) for first, second in taken if (start := _start(visits, first)) < first]

    found = []
    for pair in ranking.likeliest(races):
        crossing = ranking.crossing(pair)
        found.append(Candidate(pair, partial(reversing, run, order, pair), True, bool(crossing)))
        # Just behind one thread, the preempted step may meet a third thread in the same way.
        if crossing and crossing.last == pair[0] and _has_third(schedule, pair):
            found.append(Candidate(pair, partial(postponing, schedule, pair[0]), False, True))
    for pair in ranking.likeliest(ordered) + ranking.likeliest(whole):
        guide = partial(overtaking, schedule, pair)
        found.append(Candidate(pair, guide, False, bool(ranking.crossing(pair))))
    return sorted(found, key=lambda candidate: not candidate.crosses)


def _start(visits: list[Visit], index: int) -> int:
    """The first of the steps that a thread took in a row at that step's site."""
    while 0 < index < len(visits) and visits[index - 1] == visits[index]:
        index -= 1
    return index


def _has_third(schedule: list[str], pair: Pair) -> bool:
    """Whether yet another thread runs after the second step, before the first one's goes on."""
    first, second = pair
    after = (thread for thread in schedule[second:] if thread != schedule[second])
    return next(after, schedule[first]) != schedule[first]


class _Ranking:
    def __init__(self, run: Run, order: HappensBefore, racy: frozenset[Site]) -> None:
        self._steps = run.steps + run.pending
        self._taken = len(run.steps)
        self._by_thread = order.by_thread
        self._racy = racy
        self._preempted = {
            index - 1
            for index, step in enumerate(run.steps)
            if index and preempts(run.steps, index, step.thread)
        }

    def crossing(self, pair: Pair) -> _Crossing | None:
        found = []
        for step, other in (pair, pair[::-1]):
            own = self._by_thread[self._steps[step].thread]
            before, position = bisect_left(own, other), bisect_left(own, step)
            if before and own[before - 1] in self._preempted:
                distance = max(before - 1 - position, position - before)
                found.append(_Crossing(distance, own[before - 1]))
        return min(found, default=None)

    def likeliest(self, pairs: Iterable[Pair]) -> list[Pair]:
        steps = self._steps
        crossings = {pair: self.crossing(pair) for pair in pairs}

        def rank(pair: Pair) -> tuple[int, ...]:
            first, second = pair
            crossing = crossings[pair]
            distance = crossing.distance if crossing else len(steps)
            is_lock = steps[second].site not in self._racy
            return distance, second >= self._taken, is_lock, -second, -first

        # A loop makes many races between the same two sites, and one stands for them all.
        distinct: dict[object, Pair] = {}
        for pair in sorted(crossings, key=rank):
            first, second, crossing = steps[pair[0]], steps[pair[1]], crossings[pair]
            key = first.thread, first.site, second.thread, second.site, crossing and crossing.last
            distinct.setdefault(key, pair)
        return list(distinct.values())[:MAX_PAIRS_OF_A_KIND]
