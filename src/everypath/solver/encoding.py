"""Turns terms into SMT-LIB definitions, each once, in scopes that can be taken back."""

from typing import Any, Final

from everypath.model.terms import DIVISIONS, VARIABLES, Operand, Term, subterms
from everypath.solver.integers import BIT_OPERATORS
from everypath.solver.scripts import Script
from everypath.solver.sequences import Sequences, View

_CONNECTIVES: Final = {"not": "not", "all": "and", "any": "or"}

# z3 walks the whole of a definition when it reads one, so long chains are cut by an equation.
_CHAIN: Final = 64


class Encoding:
    def __init__(self, script: Script, reach: int, sketches: bool = True) -> None:
        """Rules about sequences are stated for the first `reach` indices."""
        self.script = script
        self.reach = reach
        self.sequences = Sequences(script, sketches)
        self.variables: list[tuple[Term, str | View]] = []
        self._names: dict[bytes, str | View] = {}
        self._stacks: list[list[Any]] = [
            self.variables,
            self.sequences.rules,
            self.sequences.reads,
            self.sequences.sketched,
        ]
        self._scopes: list[list[int]] = []

    def push(self) -> None:
        self._scopes.append([len(self._names), *map(len, self._stacks)])
        self.script.write("(push)")

    def pop(self) -> None:
        names, *heights = self._scopes.pop()
        while len(self._names) > names:
            self._names.popitem()
        for stack, height in zip(self._stacks, heights, strict=True):
            del stack[height:]
        self.script.write("(pop)")

    def name(self, condition: Term) -> str:
        """Define it without asserting it."""
        for term in subterms([condition], self._names):
            self._names[term.digest] = self._encode(term)
        return str(self._names[condition.digest])

    def require(self, condition: Term) -> None:
        script, stated = self.script, len(self.sequences.rules)
        script.require(self.name(condition))
        for rule in self.sequences.rules[stated:]:
            for index in range(self.reach):
                script.require(f"({rule.name} {script.numbers.constant(index)})")

    def _operand(self, operand: Operand) -> Any:
        """A view for a sequence, and SMT-LIB text for anything else."""
        if isinstance(operand, Term):
            return self._names[operand.digest]
        if isinstance(operand, bool):
            return "true" if operand else "false"
        if isinstance(operand, int):
            return self.script.numbers.constant(operand)
        text = operand if isinstance(operand, str) else operand.decode("latin-1")
        return self.sequences.constant(text)

    def _encode(self, term: Term) -> str | View:
        operator, script, sequences = term.operator, self.script, self.sequences
        if operator in VARIABLES:
            self.variables.append((term, self._variable(operator)))
            return self.variables[-1][1]
        if operator in ("span", "among"):
            subject, member = self._operand(term.operands[0]), self._membership(term.operands[1])
            if operator == "span":
                return sequences.span(subject, member)
            return script.define(f"({member} {subject})", "Bool")
        operands = [self._operand(operand) for operand in term.operands]
        match operator:
            case "not" | "all" | "any":
                return script.define(f"({_CONNECTIVES[operator]} {' '.join(operands)})", "Bool")
            case "eq" | "lt" | "le":
                return script.define(script.numbers.apply(operator, *operands), "Bool")
            case "same":
                return script.define(sequences.same(*operands), "Bool")
            case "length":
                return str(operands[0].length)
            case "unit" | "concat" | "slice" | "reverse" | "shift" | "find" | "code":
                encoded: str | View = getattr(sequences, operator)(*operands)
                return encoded
        body = self._number(term, operands)
        if term.depth % _CHAIN:
            return script.define(body)
        name = script.declare()
        script.require(script.eq(name, body))
        return name

    def _membership(self, ranges: Operand) -> str:
        key = Term("among", (ranges,)).digest
        if key not in self._names:
            self._names[key] = self.sequences.membership(str(ranges))
        return str(self._names[key])

    def _number(self, term: Term, operands: list[str]) -> str:
        numbers = self.script.numbers
        if term.operator == "if":
            return f"(ite {' '.join(operands)})"
        a, b = operands
        if term.operator in DIVISIONS:
            return numbers.divide(term.operator, a, b, term.operands[1])
        if term.operator in BIT_OPERATORS:
            result, fact = numbers.bitwise(term, a, b)
            self.script.require(fact)
            return result
        return numbers.apply(term.operator, a, b)

    def _variable(self, kind: str) -> str | View:
        if kind == "bool":
            return self.script.declare("Bool")
        if kind != "int":
            return self.sequences.variable(kind)
        name = self.script.declare()
        self.script.require(self.script.numbers.domain(name))
        return name
