"""Partial correctness by Floyd's method.

Annotations cut every loop, which leaves finitely many paths from one to the next. Along each, the
first annotation and the path's condition must imply every guard and assert, and the last one.
"""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from graphlib import CycleError, TopologicalSorter
from typing import Final

from everypath.flow.conditions import after, read_first
from everypath.model.errors import EverypathError
from everypath.model.flow.graphs import Annotation, Edge, Graph, NodeKind, Program, Visit
from everypath.model.flow.paths import Obligation, Proof, ProofVerdict, Steps
from everypath.model.sources import SourceError, Span
from everypath.model.terms import Operand, Value, variables_in
from everypath.solver import Status
from everypath.solver.computing import LARGEST, Valuation
from everypath.solver.deciding import Decider
from everypath.solver.evaluation import value_of
from everypath.solver.tidying import propagate

MAX_PATHS: Final = 5_000
_HOW_TO_CUT: Final = {
    "pet": "Put one right before the while, as in { 0 <= i and i <= n }",
    "python": "Make an assert the first statement of its body",
}


@dataclass(frozen=True, slots=True)
class _Walk:
    origin: Annotation | None
    steps: Steps
    values: dict[str, Operand]
    known: Operand


def prove(program: Program, cancelled: Callable[[], bool] = lambda: False) -> Proof:
    if len(program.graphs) != 1:
        raise EverypathError(
            f"a proof takes one process, and this program has {len(program.graphs)}: "
            f"{', '.join(program.graphs)}. Use `everypath explore` for several."
        )
    [graph] = program.graphs.values()
    cuts = _cuts(graph)
    _check_size(program, graph, cuts)
    prover = _Prover(program, graph, cancelled)
    return Proof(tuple(found for cut in cuts.items() for found in prover.obligations(*cut)))


def _cuts(graph: Graph) -> dict[Annotation | None, Edge]:
    """Where paths start, and the rest of the edge there. Nothing has to show the precondition."""
    cuts: dict[Annotation | None, Edge] = {}
    if not graph.nodes[0].exits[0].annotations:
        cuts[None] = Edge(0)
    for node in graph.nodes:
        for edge in node.exits:
            for index, annotation in enumerate(edge.annotations, 1):
                cuts[annotation] = Edge(edge.target, edge.annotations[index:])
    return dict(sorted(cuts.items(), key=lambda cut: _position(cut[0])))


def _position(annotation: Annotation | None) -> tuple[int, int]:
    return (annotation.span.line, annotation.span.column) if annotation else (0, 0)


def _check_size(program: Program, graph: Graph, cuts: dict[Annotation | None, Edge]) -> None:
    uncut = {n.number: [e.target for e in n.exits if not e.annotations] for n in graph.nodes}
    try:
        order = list(TopologicalSorter(uncut).static_order())
    except CycleError as error:
        # Of the loops on a cycle, the one that it goes round is numbered last.
        span = graph.nodes[max(n for n in error.args[1] if graph.nodes[n].body is not None)].span
        problem = f"this loop has no invariant. {_HOW_TO_CUT[program.language]}"
        raise SourceError(graph.source, span.line, span.column, problem) from None
    counts: dict[int, int] = {}

    def paths_along(edge: Edge) -> int:
        return 1 if edge.annotations else counts[edge.target]

    for number in order:
        counts[number] = sum(map(paths_along, graph.nodes[number].exits)) or 1
    if sum(map(paths_along, cuts.values())) > MAX_PATHS:
        raise EverypathError(
            f"the annotations leave more than {MAX_PATHS:,} paths, which is the limit. "
            "One between two branches cuts their number."
        )


class _Prover:
    def __init__(self, program: Program, graph: Graph, cancelled: Callable[[], bool]) -> None:
        self._program = program
        self._graph = graph
        self._cancelled = cancelled
        self._decider = Decider(patient=True)
        self._algebra = self._decider.algebra

    def obligations(self, origin: Annotation | None, first: Edge) -> Iterator[Obligation]:
        walk = _Walk(origin, (), {}, True)
        if origin:
            walk = self._assume(self._assume(walk, origin.given), origin.condition)
        stack = [(walk, first)]
        while stack:
            walk, edge = stack.pop()
            if edge.annotations:
                goal = edge.annotations[0]
                yield self._check(walk, goal.condition, goal.text, goal.span)
                continue
            node = self._graph.nodes[edge.target]
            walk = replace(walk, steps=(*walk.steps, Visit(self._graph.name, node.number)))
            # In Python an annotation is an assert too, which has just been assumed.
            if not (origin and origin.span.contains(node.span)):
                claims = [(guard.condition, guard.claim) for guard in node.guards]
                claims += [(node.test, node.text)] * (node.kind is NodeKind.ASSERT)
                for condition, text in claims:
                    yield self._check(walk, condition, text, node.span)
                    walk = self._assume(walk, condition)
            test = self._algebra.substitute(node.test, walk.values)
            values = walk.values | after(node, walk.values, self._algebra)
            ways = zip(node.exits, (test, self._algebra.negate(test)), strict=False)
            for way, condition in reversed(list(ways)):
                known = self._algebra.conjoin([walk.known, condition])
                stack.append((replace(walk, values=values, known=known), way))

    def _assume(self, walk: _Walk, condition: Operand) -> _Walk:
        fact = self._algebra.substitute(condition, walk.values)
        return replace(walk, known=self._algebra.conjoin([walk.known, fact]))

    def _check(self, walk: _Walk, claim: Operand, text: str, span: Span) -> Obligation:
        assumption = walk.origin.text if walk.origin else ""
        unknown = Obligation(walk.steps, assumption, text, span, ProofVerdict.UNKNOWN)
        if self._cancelled():
            return unknown
        algebra = self._algebra
        failure = algebra.conjoin(
            [walk.known, algebra.negate(algebra.substitute(claim, walk.values))]
        )
        solution = self._decider.witness(propagate(failure, algebra))
        if solution.status is Status.UNSAT:
            return replace(unknown, verdict=ProofVerdict.PROVED)
        if solution.status is Status.UNKNOWN:
            return unknown
        variables, inputs = self._program.variables, solution.inputs
        claimed = variables_in([claim])
        ending = {
            name: walk.values.get(name, variables[name]) for name in variables if name in claimed
        }
        assumed = [walk.origin.condition, walk.origin.given] if walk.origin else []
        shown = {
            *variables_in([*assumed, *ending.values()]),
            *read_first(self._program, walk.steps),
        }
        shown.update(self._program.parameters)
        start = {name: value_of(term, inputs) for name, term in variables.items() if name in shown}
        outcome: dict[str, Value] = {}
        with suppress(OverflowError):
            value = Valuation(inputs)
            outcome = {n: value(term) for n, term in ending.items() if abs(value(term)) <= LARGEST}
        return replace(unknown, verdict=ProofVerdict.REFUTED, counterexample=start, outcome=outcome)
