"""A path being grown from the program's start, with its condition and inputs that take it."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Final

from everypath.flow.bounds import fixed_by, given, smallest_inputs
from everypath.flow.conditions import after, start_values
from everypath.flow.goals import Way, ways_of
from everypath.model.flow.graphs import NodeKind, Program, Visit
from everypath.model.flow.paths import Criterion, PathTest, Steps
from everypath.model.terms import Operand, Term
from everypath.solver import Status
from everypath.solver.algebra import conjuncts
from everypath.solver.computing import Valuation, within_limit
from everypath.solver.deciding import Decider
from everypath.solver.solutions import Solution
from everypath.solver.tidying import propagate

MAX_TEST_STEPS: Final = 10_000
# Effort is counted, not timed, so that the same program always gets the same tests.
_EFFORT: Final = 400_000
_QUERY: Final = 60
_HARD_QUERY: Final = 4_000
_LONG: Final = 16  # comparisons, from which z3 is slow even on plain bounds


@dataclass(slots=True, eq=False)
class Walk:
    """Never changed. Millions are made, which takes three times as long if it is frozen."""

    upcoming: Mapping[str, int]  # for each unfinished process; whose turn it is comes first
    values: Mapping[str, Operand]
    known: Operand
    witness: Valuation  # satisfies what is known, except in a walk that has yet to be settled
    before: "Walk | None" = None
    way: Way | None = None
    demand: Operand = True  # what its last step adds to `known`, until it is settled
    length: int = 0
    fixed: Mapping[Term, int] = field(
        default_factory=dict
    )  # the sums that `known` leaves one value

    @property
    def ways(self) -> list[Way]:
        walk, ways = self, []
        while walk.before and walk.way:
            ways.append(walk.way)
            walk = walk.before
        return ways[::-1]

    @property
    def steps(self) -> Steps:
        return tuple(way.step for way in self.ways)

    @property
    def steps_with_turn(self) -> Steps:
        """A path shows which way a condition went only by the node that comes next."""
        ways = self.ways
        last = {way.step.process: way for way in ways}.values()
        turns = [Visit(w.step.process, w.target) for w in last if w.goal and w.target is not None]
        return (*(way.step for way in ways), *turns)

    @property
    def state(self) -> object:
        return frozenset(self.upcoming.items()), frozenset(self.values.items()), self.known


class Walker:
    def __init__(
        self, program: Program, criterion: Criterion, cancelled: Callable[[], bool]
    ) -> None:
        self.program = program
        self.ways = ways_of(program, criterion)
        self.start = Walk(dict.fromkeys(program.graphs, 0), {}, True, Valuation({}))
        self.effort = _EFFORT
        self._cancelled = cancelled
        self._decider = Decider(patient=True)
        self._algebra = self._decider.algebra
        self._reads = {step: program.node(step).reads for step in self.ways}
        # For each node, the values that it last read, and what its ways demand of those.
        self._demands: dict[Visit, tuple[list[Operand | None], list[Operand]]] = {}

    @property
    def is_spent(self) -> bool:
        return self.effort <= 0 or self._cancelled()

    def moves(self, walk: Walk, process: str) -> Iterator[Walk]:
        """Each must be settled before it is taken further."""
        algebra, step = self._algebra, Visit(process, walk.upcoming[process])
        node = self.program.node(step)
        values, fixed = walk.values, walk.fixed
        if node.assignments:
            values = {**values, **after(node, values, algebra)}
        for way, demand in zip(self.ways[step], self._demands_at(step, walk.values), strict=True):
            self.effort -= 3
            upcoming = dict(walk.upcoming)
            del upcoming[process]
            if way.target is not None:
                upcoming[process] = way.target
            rest = given(fixed, demand, algebra) if fixed else demand
            yield Walk(
                upcoming, values, walk.known, walk.witness, walk, way, rest, walk.length + 1, fixed
            )

    def _demands_at(self, step: Visit, values: Mapping[str, Operand]) -> list[Operand]:
        read = [values.get(name) for name in self._reads[step]]
        if (last := self._demands.get(step)) is None or last[0] != read:
            algebra = self._algebra
            guards = [
                algebra.substitute(g.condition, values) for g in self.program.node(step).guards
            ]
            conditions = [algebra.substitute(way.condition, values) for way in self.ways[step]]
            demands = [algebra.conjoin([*guards, condition]) for condition in conditions]
            last = self._demands[step] = read, demands
        return last[1]

    def is_witnessed(self, walk: Walk) -> bool:
        if isinstance(walk.demand, bool):
            return walk.demand
        return walk.witness.satisfies(conjuncts(walk.demand))

    def settle(self, walk: Walk) -> Walk | Status:
        """With inputs that take it; or else whether there are none, or that is not known."""
        if walk.demand is True:
            return walk
        known = self._algebra.conjoin([walk.known, walk.demand])
        size = len(conjuncts(known))
        self.effort -= size // 4
        witness = walk.witness
        if not self.is_witnessed(walk):
            solution = self._solve(known, self._decider.solve)
            self.effort -= (
                _HARD_QUERY if solution.status is Status.UNKNOWN else size and _QUERY + 4 * size
            )
            # One query that takes seconds to no avail is a sign of many.
            self._decider.patient &= solution.status is not Status.UNKNOWN
            if solution.status is not Status.SAT:
                return solution.status
            witness = Valuation(solution.inputs)
        fixed = fixed_by(known, self._algebra)
        return replace(walk, known=known, demand=True, witness=witness, fixed=fixed)

    def _solve(self, known: Operand, ask: Callable[[Operand], Solution]) -> Solution:
        if len(conjuncts(known)) >= _LONG and (inputs := smallest_inputs(known, self._algebra)):
            return Solution(Status.SAT, inputs)
        return ask(propagate(known, self._algebra))

    def can_end(self) -> bool:
        """False if some process has no way to its end, as after `while true`."""
        for process, graph in self.program.graphs.items():
            reached, stack = {0}, [0]
            while stack:
                ways = self.ways[Visit(process, stack.pop())]
                targets = {way.target or 0 for way in ways if way.condition is not False} - reached
                reached |= targets
                stack += targets
            if len(graph.nodes) - 1 not in reached:
                return False
        return True

    def test(self, walk: Walk) -> PathTest:
        """If the walk cannot go on, the test says how its inputs fail at the next step."""
        smaller = self._solve(walk.known, self._decider.witness)
        value = Valuation(smaller.inputs) if smaller.status is Status.SAT else walk.witness
        steps, error = walk.steps, ""
        result: object = None
        with suppress(OverflowError):
            for step in map(Visit._make, walk.upcoming.items()):
                if error := self._error(step, walk, value):
                    steps += (step,)
                    break
            if walk.before and not walk.upcoming:
                result = ...
                result = self._result(walk.before, value)
        inputs = start_values(self.program, steps, value.inputs)
        return PathTest(inputs, steps, (), not walk.upcoming, error, result)

    def _error(self, step: Visit, walk: Walk, value: Valuation) -> str:
        node = self.program.node(step)
        claims = [(guard.condition, guard.error) for guard in node.guards]
        claims += [(node.test, "AssertionError")] * (node.kind is NodeKind.ASSERT)
        substitute = self._algebra.substitute
        return next((error for c, error in claims if not value(substitute(c, walk.values))), "")

    def _result(self, walk: Walk, value: Valuation) -> object:
        def computed(operand: Operand) -> int:
            return within_limit(value(self._algebra.substitute(operand, walk.values)))

        result = self.program.node(walk.way.step).result if walk.way else None
        if isinstance(result, tuple):
            return tuple(map(computed, result))
        return None if result is None else computed(result)
