"""Fixed-width integers, as the JVM has them: their meanings, and queries on z3's bit-vectors.

    variables   word (name, bits)
    words       bvadd, bvsub, bvmul, bvsdiv, bvsrem, bvand, bvor, bvxor (bits, a, b)
                bvshl, bvashr, bvlshr (bits, a, count): the count is below `bits`
                resize (bits, a): drops high bits, or repeats the sign
    conditions  bveq, bvslt, bvsle (bits, a, b)    not (c)

Values and constants are signed. A query has either only words or none.
"""

import re
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from typing import Final

from everypath.model.terms import Operand, Term, Value, subterms, variables_in
from everypath.solver.evaluation import satisfied, wrap
from everypath.solver.sessions import Session
from everypath.solver.shrinking import SMALL_BOUNDS, next_bound
from everypath.solver.solutions import Solution, Status

_CONDITIONS: Final = {"bveq": "=", "bvslt": "bvslt", "bvsle": "bvsle", "not": "not"}
_MAX_GUESSED: Final = 3
_SHRINKING_QUERIES: Final = 80


def is_of_words(condition: Term) -> bool:
    inner = condition.operands[0] if condition.operator == "not" else condition
    return isinstance(inner, Term) and inner.operator.startswith("bv")


class Words:
    """Each query goes first to z3's quick solver, and then to its thorough tactic."""

    @cached_property
    def _session(self) -> Session:
        return Session()

    def solve(self, conditions: Sequence[Term], inputs: Mapping[str, Value]) -> Solution:
        """`inputs` satisfy all conditions but the last."""
        for guess in _guesses(conditions[-1], inputs):
            if satisfied(conditions[-1:], guess) and satisfied(conditions, guess):
                return Solution(Status.SAT, guess)
        query = _Query(conditions)
        found = self._check(query, [], 0.05)
        if found.status is Status.UNKNOWN:
            found = self._check(query, [], 4, "qfbv")
        size = max((abs(int(value)) for value in found.inputs.values()), default=0)
        for bound in SMALL_BOUNDS if found.status is not Status.UNSAT else ():
            if size > 4 * bound or found.status is Status.UNKNOWN:
                small = self._check(query, [query.within(n, bound) for n in query.widths], 0.05)
                if small.status is Status.SAT:
                    return small
        return found

    def smallest(self, conditions: Sequence[Term], inputs: Mapping[str, Value]) -> dict[str, Value]:
        """Brings each variable in turn as near to zero as the earlier ones allow."""
        query, best, queries = _Query(conditions), dict(inputs), _SHRINKING_QUERIES
        settled: list[str] = []
        for name in query.widths:
            low, high = 0, abs(int(best.get(name, 0)))
            while low < high and queries > 0:
                bound = next_bound(low, high)
                found = self._check(query, [*settled, query.within(name, bound)], 0.05)
                queries -= 10 if found.status is Status.UNKNOWN else 1
                best |= found.inputs
                low, high = (low, abs(int(best[name]))) if found.inputs else (bound + 1, high)
            settled.append(query.within(name, high))
        return best

    def _check(
        self, query: "_Query", facts: list[str], seconds: float, tactic: str = ""
    ) -> Solution:
        script = query.text + "".join(f"(assert {fact})" for fact in facts)
        status, texts = self._session.check_script(
            script, seconds, list(query.symbols.values()), tactic
        )
        if status is not Status.SAT:
            return Solution(status)
        model: dict[str, Value] = {
            name: wrap(query.widths[name], int(re.sub("^#", "0", text), 0))
            for name, text in zip(query.symbols, texts, strict=True)
        }
        return (
            Solution(status, model)
            if satisfied(query.conditions, model)
            else Solution(Status.UNKNOWN)
        )


def _guesses(condition: Term, inputs: Mapping[str, Value]) -> Iterator[dict[str, Value]]:
    """Small changes to one variable, which settle most queries without z3."""
    for name in list(variables_in([condition]))[:_MAX_GUESSED]:
        value = int(inputs.get(name, 0))
        yield from (
            {**inputs, name: near}
            for near in (value + 1, value - 1, -value)
            if abs(near) <= SMALL_BOUNDS[-1]
        )


class _Query:
    def __init__(self, conditions: Sequence[Term]) -> None:
        self.conditions = conditions
        self.widths: dict[str, int] = {}
        self.symbols: dict[str, str] = {}
        self._names: dict[Term, str] = {}
        declarations, bindings = [], []
        for term in subterms(conditions):
            symbol = self._names[term] = f"w{len(self._names)}"
            if term.operator == "word":
                name = str(term.operands[0])
                self.widths[name], self.symbols[name] = _width(term), symbol
                declarations.append(f"(declare-const {symbol} (_ BitVec {_width(term)}))")
            else:
                bindings.append(f"(let (({symbol} {self._expression(term)})) ")
        facts = " ".join(self._names[condition] for condition in conditions)
        whole = f"{''.join(bindings)}(and true {facts}){')' * len(bindings)}"
        self.text = f"{''.join(declarations)}(assert {whole})"

    def within(self, name: str, bound: int) -> str:
        bits, symbol = self.widths[name], self.symbols[name]
        low, high = (
            self._operand(-bound, bits),
            self._operand(min(bound, (1 << bits - 1) - 1), bits),
        )
        return f"(and (bvsle {low} {symbol}) (bvsle {symbol} {high}))"

    def _expression(self, term: Term) -> str:
        if term.operator == "not":
            return f"(not {self._operand(term.operands[0], 0)})"
        bits, first = _width(term), term.operands[1]
        operands = " ".join(self._operand(operand, bits) for operand in term.operands[1:])
        if term.operator != "resize":
            return f"({_CONDITIONS.get(term.operator, term.operator)} {operands})"
        more = bits - _width(first) if isinstance(first, Term) else 0
        return (
            f"((_ sign_extend {more}) {operands})"
            if more >= 0
            else f"((_ extract {bits - 1} 0) {operands})"
        )

    def _operand(self, operand: Operand, bits: int) -> str:
        if isinstance(operand, Term):
            return self._names[operand]
        return f"(_ bv{int(operand) % (1 << bits)} {bits})"


def _width(term: Term) -> int:
    bits = term.operands[term.operator == "word"]
    assert isinstance(bits, int)
    return bits
