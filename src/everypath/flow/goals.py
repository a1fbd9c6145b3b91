"""What a criterion asks tests to cover: the ways out of each node."""

from dataclasses import dataclass
from typing import Final

from everypath.model.flow.graphs import Graph, Node, NodeKind, Program, Visit
from everypath.model.flow.paths import Criterion
from everypath.model.sources import SourceError
from everypath.model.terms import Operand, Term, opposite
from everypath.solver.printing import written

MAX_WAYS: Final = 256


@dataclass(frozen=True, slots=True, eq=False)
class Way:
    """The ways out of a node exclude each other."""

    step: Visit
    condition: Operand
    holds: bool
    target: int | None
    goal: str = ""  # in words, if tests are to cover it


def ways_of(program: Program, criterion: Criterion) -> dict[Visit, list[Way]]:
    return {
        Visit(graph.name, node.number): _ways(program, graph, node, criterion)
        for graph in program.graphs.values()
        for node in graph.nodes
    }


def _ways(program: Program, graph: Graph, node: Node, criterion: Criterion) -> list[Way]:
    step = Visit(graph.name, node.number)
    if node.kind not in (NodeKind.CONDITION, NodeKind.WAIT):
        return [Way(step, node.test, True, node.exits[0].target if node.exits else None)]
    ways = []
    for edge, holds in zip(node.exits, (True, False), strict=False):
        whole = node.test if holds else opposite(node.test)
        goal = f"{program.label(step)} {node.text} is {'true' if holds else 'false'}"
        try:
            cases = _cases(node.test, holds) if criterion is Criterion.CONDITION else []
        except OverflowError:
            problem = f"this condition can be decided in more than {MAX_WAYS} ways, the limit"
            raise SourceError(graph.source, node.span.line, node.span.column, problem) from None
        if len(cases) < 2:
            ways.append(Way(step, whole, holds, edge.target, goal))
            continue
        for case in cases:
            term = Term("all", tuple(case)) if len(case) > 1 else case[0]
            detail = f"{goal}, by {written(term, program.language)}"
            ways.append(Way(step, term, holds, edge.target, detail))
    return ways


def _cases(condition: Operand, outcome: bool) -> list[list[Operand]]:
    """The ways to this outcome, when comparisons are looked at in order until it is settled."""
    if isinstance(condition, Term) and condition.operator == "not":
        return _cases(condition.operands[0], not outcome)
    if not isinstance(condition, Term) or condition.operator not in ("all", "any"):
        return [[condition if outcome else opposite(condition)]]
    settling = condition.operator == "any"
    settled: list[list[Operand]] = []
    unsettled: list[list[Operand]] = [[]]
    for index, part in enumerate(condition.operands, 1):
        if outcome == settling:
            settled += _joined(unsettled, _cases(part, settling))
        if outcome != settling or index < len(condition.operands):
            unsettled = _joined(unsettled, _cases(part, not settling))
        if len(settled) > MAX_WAYS:
            raise OverflowError
    return settled if outcome == settling else unsettled


def _joined(firsts: list[list[Operand]], seconds: list[list[Operand]]) -> list[list[Operand]]:
    if len(firsts) * len(seconds) > MAX_WAYS:
        raise OverflowError
    return [first + second for first in firsts for second in seconds]
