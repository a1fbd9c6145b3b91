"""The paths next to a path: those that turn off it, and its steps in other orders."""

from collections import Counter, deque
from collections.abc import Callable, Iterator
from itertools import islice
from math import comb
from typing import Final

from everypath.flow.conditions import Conditions
from everypath.flow.paths import Path, successors, swapped
from everypath.model.flow.graphs import Visit
from everypath.model.flow.paths import Neighbour, Neighbourhood, Relation, Steps

DEFAULT_LIMIT: Final = 500
# A long path gets fewer by default: as many as have this many steps in all.
_DEFAULT_STEPS: Final = 50_000


def neighbours(
    path: Path, limit: int | None = None, cancelled: Callable[[], bool] = lambda: False
) -> Neighbourhood:
    """At most `limit` of each kind."""
    limit = limit or min(DEFAULT_LIMIT, _DEFAULT_STEPS // (len(path.steps) or 1))
    turns = _turns(path)
    kinds = {
        Relation.PREFIX: ((*path.steps[:length], step) for length, step in turns),
        Relation.INTERLEAVING: _interleavings(path.steps),
    }
    conditions, found = Conditions(), []
    for relation, candidates in kinds.items():
        for steps in islice(candidates, limit):
            if cancelled():
                break
            condition = conditions.of(Path(path.program, steps), explain=False)
            found.append(Neighbour(steps, relation, condition))
    return Neighbourhood(tuple(found), len(turns) + _orders(path.steps) - 1 - len(found))


def _turns(path: Path) -> list[tuple[int, Visit]]:
    """Each length of prefix with another step that its process could take, the longest first."""
    latest: dict[str, Visit] = {}
    turns = []
    for index, step in enumerate(path.steps):
        if previous := latest.get(step.process):
            turns += [
                (index, other) for other in successors(path.program, previous) if other != step
            ]
        latest[step.process] = step
    # A condition that a process ends on has yet to turn either way.
    for last in latest.values():
        if len(ways := successors(path.program, last)) > 1:
            turns += [(len(path.steps), way) for way in reversed(ways)]
    return turns[::-1]


def _interleavings(steps: Steps) -> Iterator[Steps]:
    """By how many swaps away they are."""
    seen, queue = {steps}, deque([steps])
    while queue:
        order = queue.popleft()
        for index in range(len(order) - 1):
            is_swappable = order[index].process != order[index + 1].process
            if is_swappable and (other := swapped(order, index)) not in seen:
                seen.add(other)
                queue.append(other)
                yield other


def _orders(steps: Steps) -> int:
    orders, placed = 1, 0
    for count in Counter(step.process for step in steps).values():
        placed += count
        orders *= comb(placed, count)
    return orders
