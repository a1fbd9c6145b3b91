"""Serial orders of a run's calls, and whether they respect the calls' order in real time.

One run stands for all that order its conflicting steps alike. Those give the same results, but may
differ in which call has returned before another begins. So each of those orders is checked here,
which is far cheaper than making calls conflict with returns and running them all.
"""

from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from typing import TypeAlias

from everypath.model.runs import Run
from everypath.model.scenarios import Outcome
from everypath.search.dpor.happens_before import HappensBefore

# The positions of some calls.
Order: TypeAlias = tuple[int, ...]
# For each call: its position, and as bit masks over the positions, the calls that must have begun
# before it begins, those that must have returned by then, and the same two for its return.
Needs: TypeAlias = tuple[tuple[int, int, int, int, int], ...]


@cache
def interleavings(threads: tuple[Order, ...]) -> tuple[Order, ...]:
    orders = [
        (own[0], *rest)
        for at, own in enumerate(threads)
        if own
        for rest in interleavings((*threads[:at], own[1:], *threads[at + 1 :]))
    ]
    return tuple(orders) or ((),)


def overtaken(order: Order, outcomes: Mapping[int, Outcome]) -> Iterator[tuple[int, int]]:
    """Each call that returned before another began, with that other, which comes first here."""
    for at, later in enumerate(order):
        for earlier in order[at + 1 :]:
            if (ended := outcomes[earlier].ended) and ended < outcomes[later].began:
                yield earlier, later


def needs_of(run: Run, outcomes: Mapping[int, Outcome], positions: Order) -> Needs:
    """Of these calls, which have all returned."""
    precedes = HappensBefore(run, len(run.steps)).precedes
    begins = {each: outcomes[each].began for each in positions}
    ends = {each: outcomes[each].ended or (0, 0) for each in positions}

    def before(event: tuple[int, int], others: dict[int, tuple[int, int]]) -> int:
        return sum(1 << at for at, e in others.items() if e < event and precedes(e[1], event[1]))

    return tuple(
        (
            at,
            before(begins[at], begins),
            before(begins[at], ends),
            before(ends[at], begins),
            before(ends[at], ends),
        )
        for at in positions
    )


def is_equivalent(order: Order, needs: Needs) -> bool:
    """Whether the run's steps could be sorted into whole calls in that order."""
    earlier = _earlier(order)
    return all(not begun & ~(earlier[at] | 1 << at) for at, _, _, begun, _ in needs)


@cache
def may_rule_out(orders: tuple[Order, ...], needs: Needs) -> bool:
    """Whether the calls could overlap so little that none of the orders respects real time."""
    everything = sum(1 << need[0] for need in needs)

    @cache
    def go_on(begun: int, returned: int, left: tuple[Order, ...]) -> bool:
        if not left or begun == everything:
            return not left
        # An earlier return only rules out more, so none is put off.
        for at, _, _, must_begin, must_return in needs:
            if not (returned >> at & 1 or must_begin & ~begun or must_return & ~returned):
                return go_on(begun, returned | 1 << at, left)
        return any(
            go_on(
                begun | 1 << at, returned, tuple(o for o in left if not returned & ~_earlier(o)[at])
            )
            for at, must_begin, must_return, _, _ in needs
            if not (begun >> at & 1 or must_begin & ~begun or must_return & ~returned)
        )

    return go_on(0, 0, orders)


@cache
def _earlier(order: Sequence[int]) -> dict[int, int]:
    return {each: sum(1 << other for other in order[:at]) for at, each in enumerate(order)}
