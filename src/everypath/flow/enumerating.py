"""A test for every path, up to a bound on the rounds of each loop.

A round counts against the bound only if the loop could have ended instead, so a loop that always
goes round ten times is followed to its end.
"""

from collections.abc import Mapping
from typing import Final

from everypath.flow.walks import MAX_TEST_STEPS, Walk, Walker
from everypath.model.flow.graphs import NodeKind, Visit
from everypath.model.flow.paths import Gap, PathTest, PathTests
from everypath.solver import Status

MAX_PATHS: Final = 2_000


def every_path(walker: Walker, bound: int) -> PathTests:
    tests: list[PathTest] = []
    infeasible: list[Gap] = []
    unknown: list[Gap] = []
    beyond, can_end = 0, walker.can_end()
    stack: list[tuple[Walk, Mapping[Visit, int]]] = [(walker.start, {})]
    while stack and not walker.is_spent and len(tests) + len(infeasible) < MAX_PATHS:
        walk, rounds = stack.pop()
        if not walk.upcoming:
            tests.append(walker.test(walk))
            continue
        if walk.length >= MAX_TEST_STEPS:
            unknown.append(Gap(f"a path of more than {MAX_TEST_STEPS:,} steps", walk.steps))
            continue
        onward: list[tuple[Walk, Mapping[Visit, int]]] = []
        is_cut = False
        for process in sorted(walk.upcoming):
            step = Visit(process, walk.upcoming[process])
            node = walker.program.node(step)
            moves = [(move, walker.settle(move)) for move in walker.moves(walk, process)]
            is_loop = node.body is not None
            is_forced = is_loop and moves[1][1] is Status.UNSAT and _is_counting(walk, moves[0][0])
            for move, settled in moves:
                assert move.way
                count = rounds.get(step, 0) + (not is_forced) if is_loop and move.way.holds else 0
                if count > bound:
                    is_cut |= settled is not Status.UNSAT
                elif isinstance(settled, Walk):
                    onward.append((settled, {**rounds, step: count} if is_loop else rounds))
                elif settled is Status.UNKNOWN:
                    unknown.append(_gap(walker, move))
                elif not is_forced and (node.kind is not NodeKind.WAIT or len(walk.upcoming) == 1):
                    infeasible.append(_gap(walker, move))
        beyond += is_cut
        if is_cut and not onward and not can_end:
            tests.append(walker.test(walk))
        stack += reversed(onward)
    unknown += [
        Gap("the paths that start so, which were not tried", w.steps) for w, _ in stack[::-1]
    ]
    return PathTests(tuple(tests), tuple(infeasible), tuple(unknown), beyond)


def _is_counting(walk: Walk, another_round: Walk) -> bool:
    """Whether the loop's variables have changed since its last round, so that it may yet end."""
    assert another_round.way
    if another_round.way.condition is True:
        return False
    earlier = walk
    while earlier.before and earlier.way and earlier.way.step != another_round.way.step:
        earlier = earlier.before
    return not earlier.before or earlier.values != walk.values


def _gap(walker: Walker, move: Walk) -> Gap:
    assert move.way
    step = move.way.step
    passing = f"{walker.program.label(step)} {walker.program.node(step).text} succeeds"
    return Gap(move.way.goal or passing, move.steps_with_turn)
