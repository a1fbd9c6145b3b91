"""`check`: decides every scenario up to a size, the smallest first.

A scenario starts from one of the states that serial calls lead to. It is proved by reduction where
that works, and searched where it does not. Calls are added at its end only if one of its runs may
leave the object in no serial state.
"""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import chain, combinations_with_replacement, product
from math import inf
from time import monotonic

from everypath.model.call_texts import operation_of
from everypath.model.checks import Cell, Matrix
from everypath.model.executors import Executor
from everypath.model.limits import LimitKind
from everypath.model.options import Options
from everypath.model.results import Progress, Result
from everypath.model.scenarios import Request, Scenario
from everypath.search.linearizability.budget import Budget, Stopped
from everypath.search.linearizability.causes import Causes
from everypath.search.linearizability.choosing import Choice, choose_calls, never_returning
from everypath.search.linearizability.movers import Movers
from everypath.search.linearizability.searches import Searches
from everypath.search.linearizability.serial_states import SerialStates, Stale, State
from everypath.search.linearizability.shapes import (
    Threads,
    count_of,
    pairs_by_rank,
    pairs_in,
    shapes,
    threads_of,
)
from everypath.search.tally import Shown

# Once the bounds are proved, scenarios get more first calls, up to this size, for as long as that
# takes no more runs and no larger a share of the budget.
EXTRA_SIZE, EXTRA_RUNS, EXTRA_SHARE = 5, 1_000, 0.3
# Once something has failed, only pairs of calls are tried, to fill the matrix. They come after up
# to this many first calls, and end when this share of the budget is spent.
MATRIX_FIRST_CALLS = 2
MATRIX_SHARE = 0.5
# For finding out which failures can happen with the GIL.
LABEL_SECONDS = 1.0


class _Failed(Exception):
    """The verdict is known."""


def check(
    executor: Executor,
    options: Options,
    target: str,
    request: Request,
    progress: Callable[[Progress], None],
    cancelled: Callable[[], bool],
) -> Result:
    """The executor is to be, or to end in, a `Judge`."""
    budget = Budget(executor, options, progress, cancelled)
    try:
        choice = choose_calls(budget, request.methods)
        checker = _Checker(budget, options, request, choice, Causes(executor, cancelled))
    except Stopped:
        result = budget.tally.result(target, (), Shown(), exhausted=True, cut=False)
        return replace(result, explored=True)
    with suppress(Stopped):
        try:
            checker.try_all()
        except _Failed:
            checker.fill_matrix()
    return checker.result(target, cancelled)


class _Checker:
    def __init__(
        self, budget: Budget, options: Options, request: Request, choice: Choice, causes: Causes
    ) -> None:
        self._budget, self._options, self._request = budget, options, request
        self._choice, self._calls, self._causes = choice, choice.calls, causes
        self._movers = Movers()
        self._states = SerialStates(budget.serial, choice, self._movers, budget.root.racy)
        self._searches = Searches(budget, options, self._states, causes, self._note_failure)
        self._pairs = pairs_by_rank(choice.calls)
        self._begun_pairs: set[tuple[tuple[str, ...], Threads]] = set()
        # How many other scenarios have been begun, by their first calls and their shape.
        self._counts: dict[tuple[int, tuple[int, ...]], int] = {}
        self._kinds: set[object] = set()  # of the atomic pairs so far
        self._met: set[frozenset[str]] = set()  # operations that have, after a first call
        self._size = 1  # all scenarios up to this one have been begun
        self._is_proving = True

    def try_all(self) -> None:
        request, budget = self._request, self._budget
        tally, most = budget.tally, request.threads * request.calls
        for size in range(2, most + 1):
            self._try_size(size)
            self._go_on(tally.seconds + tally.seconds_left / 2)
        self._go_on(inf)
        budget.make_do_with(EXTRA_SHARE, EXTRA_RUNS)
        for size in range(most + 1, max(most + 1, EXTRA_SIZE) + 1):
            self._try_size(size)
            self._go_on(inf)

    def _try_size(self, size: int) -> None:
        for lengths in shapes(size, self._request):
            self._states.take_steps_at(self._budget.root.racy)
            if lengths != (1, 1):
                _until_fresh(partial(self._try_shape, size - sum(lengths), lengths))
            for rank in range(len(self._pairs)) if lengths == (1, 1) else ():
                _until_fresh(partial(self._try_pairs, size - 2, rank))
        self._size = size

    def fill_matrix(self) -> None:
        self._searches.read_after()
        groups = product(range(MATRIX_FIRST_CALLS + 1), range(len(self._pairs)))
        for depth, rank in sorted(groups, key=lambda group: (group[0] + 2 * group[1], group)):
            _until_fresh(partial(self._try_pairs, depth, rank))
        self._searches.glance()

    def _note_failure(self) -> None:
        self._budget.failures = len(self._causes.found)
        if self._is_proving and not self._options.keep_going:
            self._is_proving = False
            self._budget.make_do_with(MATRIX_SHARE, inf)
            raise _Failed

    def _go_on(self, until: float) -> None:
        self._searches.glance()
        while self._budget.tally.seconds < until and self._searches.go_on():
            pass

    def _try_pairs(self, depth: int, rank: int) -> None:
        states, searches = self._states, self._searches
        layer = states.layer(depth)
        for threads in self._pairs[rank]:
            self._budget.check()
            for state, first in layer.items():
                if searches.has_failed(threads):
                    break
                is_needed = self._needs_search(state, threads)
                self._begun_pairs.add((first, threads))
                if is_needed:
                    searches.begin(Scenario(first, threads))
                    if not self._is_proving:
                        searches.read_after()
            if depth:
                self._met |= pairs_in(threads)

    def _needs_search(self, state: State, pair: Threads) -> bool:
        """Even an atomic pair is searched once, which shows what goes wrong only among threads."""
        movers, states = self._movers, self._states
        footprints = states.by_thread(state, pair)
        if not movers.are_atomic(footprints):
            # Accesses that raced have become steps by now, and may each be a single one.
            is_regular = self._is_proving and all(map(all, footprints))
            if not (is_regular and states.take_steps_at(self._budget.root.racy)):
                return True
            return self._needs_search(state, pair)
        kind = *pairs_in(pair), *map(frozenset, footprints)
        is_new = kind not in self._kinds
        self._kinds.add(kind)
        return is_new and movers.conflict(*footprints)

    def _try_shape(self, depth: int, lengths: tuple[int, ...]) -> None:
        movers, states, key = self._movers, self._states, (depth, lengths)
        layer, self._counts[key] = states.layer(depth), 0
        by_call = states.by_call(depth + sum(lengths)) if layer else {}
        everything = set(chain(*by_call.values()))
        may_deadlock = movers.may_deadlock(everything)
        doubtful = {
            call
            for call, own in by_call.items()
            if may_deadlock or not all(movers.is_atomic(one, everything) for one in own)
        }
        if not doubtful:
            self._counts[key] = len(layer) * count_of(len(self._calls), lengths)
            return

        def is_proved_anywhere(threads: Threads) -> bool:
            return doubtful.isdisjoint(chain(*threads)) or movers.are_atomic(
                [set(chain(*map(by_call.__getitem__, own))) for own in threads]
            )

        for number, threads in enumerate(threads_of(self._calls, lengths)):
            if number % 64 == 0:
                self._budget.check()
            if is_proved_anywhere(threads):
                self._counts[key] += len(layer)
                continue
            for state, first in layer.items():
                if self._searches.has_failed(threads):
                    break
                self._counts[key] += 1
                if not movers.are_atomic(states.by_thread(state, threads)):
                    self._searches.begin(Scenario(first, threads))

    def result(self, target: str, cancelled: Callable[[], bool]) -> Result:
        tally, self._is_proving = self._budget.tally, False
        self._searches.give_up()
        skipped = self._choice.skipped
        if self._size > 2 and not self._causes.found:
            skipped = [*skipped, *never_returning(self._calls, self._states.always_raises)]
        for reason in dict.fromkeys(each.reason for each in skipped):
            methods = ", ".join(each.method for each in skipped if each.reason == reason)
            tally.limit(LimitKind.SKIPPED, f"{methods} could not be checked: {reason}")
        deadline = monotonic() + LABEL_SECONDS
        found = self._causes.failures(self._options, lambda: monotonic() > deadline or cancelled())
        tally.failures = dict(zip(self._causes.found, found, strict=True))
        result = tally.result(target, (), Shown(len(self._states)), exhausted=True, cut=False)
        scenarios, matrix = len(self._begun_pairs) + sum(self._counts.values()), self._matrix()
        return replace(
            result, explored=True, scenarios=scenarios, skipped=tuple(skipped), matrix=matrix
        )

    def _matrix(self) -> Matrix:
        failed, request = self._searches.failed, self._request
        operations = tuple(dict.fromkeys(map(operation_of, self._calls)))
        cells = [
            Cell(one, other, failed[pair])
            for one, other in combinations_with_replacement(operations, 2)
            if (pair := frozenset((one, other))) in failed
        ]
        met = self._met.difference(*[pairs_in(each.threads) for each in self._searches.unfinished])
        untried = [pair for pair in product(operations, operations) if frozenset(pair) not in met]
        sizes = [len(each.calls) - len(each.last) - 1 for each in self._searches.undecided]
        return Matrix(
            operations,
            tuple(self._calls),
            tuple(cells),
            tuple(self._causes.found),
            frozenset(pair for pair in untried if frozenset(pair) not in failed),
            request.threads,
            request.calls,
            min([self._size, *sizes]),
            self._choice.classes,
            bool(self._states.waiting_calls()),
        )


def _until_fresh(work: Callable[[], None]) -> None:
    while True:
        with suppress(Stale):
            return work()
