"""The condition under which a path runs.

After Gunter and Peled, "Tracing the Executions of Concurrent Programs" (2002), but forwards: each
variable holds a term over the start values, and terms are shared, so the work is linear.
"""

from bisect import bisect_left
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from everypath.flow.paths import Path
from everypath.model.flow.graphs import Node, NodeKind, Program
from everypath.model.flow.paths import Condition, Steps
from everypath.model.terms import Operand, Value
from everypath.solver import Status
from everypath.solver.algebra import Algebra
from everypath.solver.deciding import Decider
from everypath.solver.evaluation import value_of
from everypath.solver.tidying import tidy


class _Demand(NamedTuple):
    step: int
    condition: Operand
    failing: str  # what is so if the condition is false


class Conditions:
    """Remembers its answers, which the interleavings of one path mostly share."""

    def __init__(self, *, patient: bool = False) -> None:
        self._decider = Decider(patient=patient)
        self._answers: dict[frozenset[Operand], tuple[Operand, Status, dict[str, Value]]] = {}

    def of(self, path: Path, *, explain: bool = True) -> Condition:
        demands = list(_demands(path, self._decider.algebra))
        conditions = [demand.condition for demand in demands]
        if (key := frozenset(conditions)) not in self._answers:
            term = tidy(conditions, self._decider)
            solution = self._decider.witness(term)
            self._answers[key] = term, solution.status, solution.inputs
        term, status, inputs = self._answers[key]
        if status is Status.SAT:
            return Condition(term, True, start_values(path.program, path.steps, inputs))
        if status is Status.UNKNOWN:
            return Condition(term, None)
        if not explain:
            return Condition(False, False)
        culprit = self._first_too_many(demands)
        return Condition(False, False, None, culprit.step, culprit.failing)

    def _first_too_many(self, demands: list[_Demand]) -> _Demand:
        def is_too_much(last: int) -> bool:
            condition = self._decider.algebra.conjoin(d.condition for d in demands[: last + 1])
            return self._decider.solve(condition).status is Status.UNSAT

        # Short prefixes are much the cheapest to decide, so the search starts from them.
        low, high = 0, 1
        while high < len(demands) and not is_too_much(high - 1):
            low, high = high, 2 * high
        last = min(high, len(demands)) - 1
        return demands[bisect_left(range(last), True, min(low, last), key=is_too_much)]


def after(node: Node, values: Mapping[str, Operand], algebra: Algebra) -> dict[str, Operand]:
    """The variables that it assigns."""
    return {name: algebra.substitute(value, values) for name, value in node.assignments}


def read_first(program: Program, steps: Steps) -> list[str]:
    """The variables whose start values the path reads."""
    if program.language == "python" and steps and steps[0].node == 0:
        return list(program.parameters)  # at a function's begin, nothing else has a value
    is_read: dict[str, bool] = {}
    for step in dict.fromkeys(steps):
        node = program.node(step)
        for name in node.reads:
            is_read.setdefault(name, True)
        for name, _ in node.assignments:
            is_read.setdefault(name, False)
    return [name for name in program.variables if is_read.get(name)]


def start_values(program: Program, steps: Steps, inputs: Mapping[str, Value]) -> dict[str, Value]:
    wanted = {*program.parameters, *read_first(program, steps)}
    return {
        n: value_of(variable, inputs) for n, variable in program.variables.items() if n in wanted
    }


def _demands(path: Path, algebra: Algebra) -> Iterator[_Demand]:
    following: list[int | None] = []
    upcoming: dict[str, int] = {}
    for step in reversed(path.steps):
        following.append(upcoming.get(step.process))
        upcoming[step.process] = step.node
    values: dict[str, Operand] = {}
    for index, step in enumerate(path.steps):
        node, target = path.program.node(step), following.pop()
        for guard in node.guards:
            yield _Demand(index, algebra.substitute(guard.condition, values), guard.problem)
        if node.kind in (NodeKind.WAIT, NodeKind.ASSERT):
            yield _Demand(index, algebra.substitute(node.test, values), f"{node.text} cannot hold")
        elif node.kind is NodeKind.CONDITION:
            is_true, is_false = (edge.target == target for edge in node.exits)
            if is_true != is_false:
                test = algebra.substitute(node.test, values)
                failing = f"{node.text} cannot be {'true' if is_true else 'false'}"
                yield _Demand(index, test if is_true else algebra.negate(test), failing)
        values |= after(node, values, algebra)
