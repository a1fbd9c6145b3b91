"""Shows that a goal cannot be reached, without following loops or other processes.

A loop is skipped, or has its variables made unknown and goes round once, which stands for the last
of any number of rounds. Those that another process assigns are made unknown before every step. That
allows more than the program does: what cannot be reached even then is infeasible.
"""

from collections.abc import Mapping
from dataclasses import replace
from itertools import count

from everypath.flow.goals import Way
from everypath.flow.walks import Walk, Walker
from everypath.model.flow.graphs import Graph, Visit
from everypath.model.flow.paths import Steps
from everypath.model.terms import Term
from everypath.solver import Status


def unreachable(walker: Walker, goals: set[Way]) -> set[Way]:
    found = set()
    for graph in walker.program.graphs.values():
        own = {goal for goal in goals if goal.step.process == graph.name}
        found |= _never_reached(walker, graph, own)
    return found


def shortest_path(walker: Walker, goal: Way) -> Steps:
    """Along the graph, whether or not it can run."""
    process = goal.step.process
    parents: dict[int, int] = {0: 0}
    queue = [0]
    for number in queue:
        for edge in walker.program.graphs[process].nodes[number].exits:
            if edge.target not in parents:
                parents[edge.target] = number
                queue.append(edge.target)
    numbers = [goal.target or 0, goal.step.node]
    while numbers[-1] in parents and numbers[-1]:
        numbers.append(parents[numbers[-1]])
    return tuple(Visit(process, number) for number in reversed(numbers))


def _never_reached(walker: Walker, graph: Graph, goals: set[Way]) -> set[Way]:
    program, numbers = walker.program, count()
    others = [other for other in program.graphs.values() if other is not graph]
    volatile = {name for other in others for node in other.nodes for name, _ in node.assignments}
    # A set of goals is a bit mask, as there is one for every node.
    bits: dict[Way | None, int] = {goal: 1 << index for index, goal in enumerate(goals)}
    left, leads_to = sum(bits.values()), _goals_ahead(graph, goals, bits)
    stack: list[tuple[Walk, frozenset[int]]] = [
        (replace(walker.start, upcoming={graph.name: 0}), frozenset())
    ]

    def moves_after_forgetting(walk: Walk, names: set[str]) -> list[Walk]:
        fresh = {
            name: Term(program.variables[name].operator, (f"{name}'{next(numbers)}",))
            for name in sorted(names)
        }
        return list(walker.moves(replace(walk, values={**walk.values, **fresh}), graph.name))

    while stack and left and not walker.is_spent:
        walk, loops = stack.pop()
        node = graph.nodes[walk.upcoming[graph.name]]
        if not left & leads_to[node.number]:
            continue
        moves = moves_after_forgetting(walk, volatile)
        if node.body is not None:
            changed = {name for number in node.body for name, _ in graph.nodes[number].assignments}
            rounds = (
                [] if node.number in loops else moves_after_forgetting(walk, volatile | changed)
            )
            moves = [move for move in moves if move.way and not move.way.holds]
            moves += [move for move in rounds if move.way and move.way.holds]
            loops |= {node.number}
        for move in moves:
            if (settled := walker.settle(move)) is not Status.UNSAT:
                left &= ~bits.get(move.way, 0)
                if move.upcoming:
                    stack.append((settled if isinstance(settled, Walk) else move, loops))
    for walk, _ in stack:
        left &= ~leads_to[walk.upcoming[graph.name]]
    return {goal for goal in goals if left & bits[goal]}


def _goals_ahead(graph: Graph, goals: set[Way], bits: Mapping[Way | None, int]) -> list[int]:
    """For each node, the goals that it leads to."""
    ahead = [0] * len(graph.nodes)
    for goal in goals:
        ahead[goal.step.node] |= bits[goal]
    before = None
    while ahead != before:
        before = list(ahead)
        for node in reversed(graph.nodes):
            for edge in node.exits:
                ahead[node.number] |= ahead[edge.target]
    return ahead
