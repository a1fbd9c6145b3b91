"""The variables of one run: their values, and the terms of those that depend on inputs."""

from collections.abc import Callable
from typing import Final, Protocol

from everypath.languages.pet.instructions import Instruction
from everypath.model.flow.graphs import Graph, Guard, Program
from everypath.model.limits import Limit, LimitKind
from everypath.model.plans import Plan
from everypath.model.runs import Decision, DecisionKind, Run
from everypath.model.terms import Operand, Term
from everypath.solver.algebra import Algebra, conjuncts
from everypath.solver.computing import within_limit
from everypath.solver.linearity import Linearity

MAX_DECISIONS: Final = 2_000
_HIGHEST_DEGREE: Final = 16
_MAX_BOUNDS: Final = 8


class Placed(Protocol):
    """A process, as far as decisions and limits name it."""

    graph: Graph

    @property
    def place(self) -> str: ...


class Memory:
    def __init__(
        self, program: Program, plan: Plan, run: Run, current: Callable[[], Placed]
    ) -> None:
        inputs = [name for name in program.variables if name not in program.starts]
        self.values = {name: _number(plan.inputs.get(name)) for name in inputs}
        self.values.update(program.starts)
        self.terms: dict[str, Operand] = dict(self.values)
        if not plan.traced:
            self.terms |= {name: program.variables[name] for name in inputs}
        self._untouched = set(inputs)
        self._run = run
        self._current = current
        self._algebra = Algebra()
        self._linearity = Linearity()
        self._known: dict[Term, Operand] = {}  # what the decisions so far say of each sum

    def broken_guard(self, instruction: Instruction) -> Guard | None:
        """The first thing to ask of an instruction."""
        for name in instruction.reads:
            if name in self._untouched:
                self._untouched.remove(name)
                self._run.inputs[name] = self.values[name]
        for guard, holds in instruction.guards:
            if not self._decide(instruction, guard.condition, holds(self.values)):
                return guard
        return None

    def holds(self, instruction: Instruction) -> bool:
        return self._decide(instruction, instruction.node.test, instruction.test(self.values))

    def would_change(self, instruction: Instruction) -> bool:
        target = instruction.target
        return bool(target) and self._assigned(instruction)[1] != self.terms[target]

    def assign(self, instruction: Instruction) -> bool:
        """Whether that may have changed anything."""
        target = instruction.target
        before = self.terms[target]
        self.values[target], self.terms[target] = self._assigned(instruction)
        self._untouched.discard(target)
        return before != self.terms[target]

    def _assigned(self, instruction: Instruction) -> tuple[int, Operand]:
        value = within_limit(instruction.value(self.values))
        if not self._is_symbolic(instruction):
            return value, value
        return value, self._algebra.substitute(instruction.node.assignments[0][1], self.terms)

    def _is_symbolic(self, instruction: Instruction) -> bool:
        return any(isinstance(self.terms[name], Term) for name in instruction.reads)

    def _decide(self, instruction: Instruction, condition: Operand, holds: bool) -> bool:
        if not self._is_symbolic(instruction) or len(self._run.decisions) > MAX_DECISIONS:
            return holds
        term = self._algebra.substitute(condition, self.terms)
        fact = term if holds else self._algebra.negate(term)
        if isinstance(fact, Term) and self._is_news(fact):
            run = self._run
            if self._linearity.degree(fact) > _HIGHEST_DEGREE:
                self._limit(LimitKind.SOLVER, "a polynomial's degree is too high for the solver")
            else:
                process = self._current()
                owner = process.graph.source.path, process.graph.name
                run.decisions.append(
                    Decision(
                        DecisionKind.BRANCH, len(run.steps), process.place, holds, 0, fact, owner
                    )
                )
            if len(run.decisions) > MAX_DECISIONS:
                self._limit(
                    LimitKind.INPUT, f"a run tested its inputs over {MAX_DECISIONS:,} times"
                )
        return holds

    def _is_news(self, fact: Term) -> bool:
        """`x > 3` is none after `x > 5`, and would cost the search a query."""
        algebra = self._algebra
        subject = bound.subject if (bound := algebra.bounds.get(fact)) else fact
        known = self._known.get(subject, True)
        if known == fact or algebra.conjoin([known, algebra.negate(fact)]) is False:
            return False
        merged = algebra.conjoin([known, fact])
        self._known[subject] = merged if len(conjuncts(merged)) <= _MAX_BOUNDS else fact
        return True

    def _limit(self, kind: LimitKind, message: str) -> None:
        limit = Limit(kind, f"{message} (at {self._current().place})")
        if limit not in self._run.limits:
            self._run.limits.append(limit)


def _number(value: object) -> int:
    return int(value) if isinstance(value, int) else 0
