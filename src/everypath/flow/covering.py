"""Tests for branch and condition coverage.

Each walk follows its inputs to the end, and the turns that it passes are kept. The turn whose way
has been tried least is taken next, so a loop is unrolled only as far as some goal needs.
"""

from collections import Counter
from dataclasses import replace
from heapq import heappop, heappush
from itertools import count
from typing import Final

from everypath.flow.goals import Way
from everypath.flow.reachability import shortest_path, unreachable
from everypath.flow.walks import MAX_TEST_STEPS, Walk, Walker
from everypath.model.flow.paths import Gap, PathTest, PathTests
from everypath.solver import Status
from everypath.solver.algebra import conjuncts

_REWARD: Final = 500  # the effort that is added for reaching a new goal
# A walk whose condition keeps growing may never end, and is deferred until others have been tried.
_FEW_COMPARISONS: Final = 50
_MAX_COMPARISONS: Final = 500
# With more goals than this, a walk turns aside to each open one, and far fewer tests are needed.
_MANY_GOALS: Final = 100


def cover(walker: Walker) -> PathTests:
    return _Search(walker).finish()


class _Search:
    def __init__(self, walker: Walker) -> None:
        self._walker = walker
        self._goals = [way for ways in walker.ways.values() for way in ways if way.goal]
        self._can_end = walker.can_end()
        self._open = set(self._goals)
        self._tests: list[PathTest] = []
        # For each goal, a walk that reached it but then failed, blocked or went on for ever.
        self._unfinished: dict[Way, Walk] = {}
        self._turns: dict[Way | None, list[tuple[int, int, Walk]]] = {}
        self._tried = Counter[Way | None]()
        self._order = count()
        self._seen: set[object] = set()
        self._is_exact = True
        self._deferred: list[Walk] = []
        self._comparisons = _FEW_COMPARISONS

    def finish(self) -> PathTests:
        walker = self._walker
        share = walker.effort // 3
        walker.effort = share // 10
        self._advance(walker.start)
        self._search()
        walker.effort = share
        infeasible = unreachable(walker, self._open - set(self._unfinished))
        self._open -= infeasible
        walker.effort = 2 * share
        self._comparisons = _MAX_COMPARISONS
        deferred, self._deferred = self._deferred, []
        while deferred and (self._open or not self._tests) and walker.effort > share:
            self._follow(deferred.pop(0))
        self._deferred += deferred
        self._search()
        if self._is_exact and not (self._turns or self._deferred):
            infeasible |= self._open - set(self._unfinished)
        for goal, walk in self._unfinished.items():
            if goal in self._open:
                self._add_test(walk)
        return PathTests(
            tuple(self._tests),
            tuple(self._gap(goal) for goal in self._goals if goal in infeasible),
            tuple(self._gap(goal) for goal in self._goals if goal in self._open - infeasible),
        )

    def _search(self) -> None:
        while self._turns and (self._open or not self._tests) and not self._walker.is_spent:
            way = min(self._turns, key=lambda way: (self._tried[way], way not in self._open))
            self._tried[way] += 1
            *_, turn = heappop(self._turns[way])
            if not self._turns[way]:
                del self._turns[way]
            self._advance(turn)

    def _advance(self, walk: Walk) -> None:
        effort, missing = self._walker.effort, len(self._open)
        if isinstance(settled := self._walker.settle(walk), Walk):
            self._follow(settled)
        self._is_exact &= settled is not Status.UNKNOWN
        if len(self._open) < missing:  # only a fruitless search is limited
            self._walker.effort = effort + _REWARD

    def _follow(self, walk: Walk) -> None:
        walker = self._walker
        passed = self._open.intersection(walk.ways)  # the open goals that it has reached
        walker.effort -= walk.length // 16
        while walk.upcoming:
            has_looped = walk.length > len(walker.ways)
            if has_looped and len(conjuncts(walk.known)) > self._comparisons:
                self._deferred.append(walk)
                break
            moves = [move for process in walk.upcoming for move in walker.moves(walk, process)]
            moves = [move for move in moves if move.demand is not False]
            # A state that was met before has had its turns kept, but a test must still get past it.
            is_known = (has_looped or len(moves) > 1) and self._was_seen(walk)
            if is_known and not (passed and self._can_end):
                break
            taken = next(filter(walker.is_witnessed, moves), None)
            if len(moves) > 1 and len(self._goals) > _MANY_GOALS and self._tests:
                moves, taken = self._aside(moves, taken, passed)
            if walk.length >= MAX_TEST_STEPS:
                self._is_exact, taken = False, None
            elif walker.is_spent and not passed:
                taken = None
            for move in moves:
                if move is not taken and not is_known:
                    self._keep(move)
            if taken is None or not isinstance(settled := walker.settle(taken), Walk):
                break
            walk = settled
            if walk.way in self._open:
                passed.add(walk.way)
        if passed or not self._tests:
            self._end(walk)

    def _was_seen(self, walk: Walk) -> bool:
        count = len(self._seen)
        self._seen.add(walk.state)
        return len(self._seen) == count

    def _aside(
        self, moves: list[Walk], taken: Walk | None, passed: set[Way]
    ) -> tuple[list[Walk], Walk | None]:
        """Prefers a move to a new goal, which it settles. One that proves infeasible is dropped."""
        new = [move for move in moves if move.way in self._open and move.way not in passed]
        if not new or taken in new or self._walker.is_spent:
            return moves, taken
        effort, others = self._walker.effort, [move for move in moves if move is not new[0]]
        if isinstance(settled := self._walker.settle(new[0]), Walk):
            self._walker.effort = effort + _REWARD
            return [*others, settled], settled
        self._is_exact &= settled is not Status.UNKNOWN
        return others, taken

    def _keep(self, move: Walk) -> None:
        if move.length <= MAX_TEST_STEPS:
            heappush(self._turns.setdefault(move.way, []), (move.length, next(self._order), move))

    def _end(self, walk: Walk) -> None:
        if not walk.upcoming or not self._can_end:
            self._add_test(walk)
        else:
            for way in filter(self._open.__contains__, walk.ways):
                if way not in self._unfinished or walk.length < self._unfinished[way].length:
                    self._unfinished[way] = walk

    def _add_test(self, walk: Walk) -> None:
        new = [way for way in dict.fromkeys(walk.ways) if way in self._open]
        self._open.difference_update(new)
        test = self._walker.test(walk)
        if new and not (test.ends or test.error):
            # Of a run that goes on, keep what leads to its last new goal, and the step after that.
            ways = walk.ways
            last = ways.index(new[-1])
            later = range(last + 1, len(ways))
            end = next(
                (i for i in later if ways[i].step.process == new[-1].step.process), len(ways)
            )
            test = replace(test, steps=test.steps[: end + 1])
        self._tests.append(replace(test, covers=tuple(way.goal for way in new)))

    def _gap(self, goal: Way) -> Gap:
        return Gap(goal.goal, shortest_path(self._walker, goal))
