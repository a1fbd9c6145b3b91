"""How large an integer can be, as far as the run's conditions plainly say. No solver is asked."""

from math import inf
from typing import Final

from everypath.model.terms import Operand, Term, subterms

# No string or list is longer.
_LONGEST: Final = 2**48
# Anything larger counts as unbounded, which keeps these numbers small.
_LARGEST: Final = 2**1000


class Magnitudes:
    def __init__(self, facts: list[Term]) -> None:
        """`facts` are those of the run, which goes on adding to them."""
        self._facts = facts
        self._read = 0
        # By a term's digest: how far it can go below zero, and above.
        self._below: dict[bytes, float] = {}
        self._above: dict[bytes, float] = {}
        # The terms that are known to be bounded.
        self._bounded: dict[bytes, float] = {}

    def of(self, number: Operand) -> float:
        """An upper bound on its absolute value."""
        pending = self._facts[self._read :][::-1]
        self._read = len(self._facts)
        while pending:
            pending += self._learn(pending.pop())
        return self._bound(number)

    def _learn(self, fact: Term) -> list[Term]:
        """Returns the facts that this one is made of."""
        inner = fact.operands[0]
        if fact.operator == "all":
            return [each for each in fact.operands if isinstance(each, Term)]
        if fact.operator == "not" and isinstance(inner, Term) and inner.operator in ("lt", "le"):
            self._order(*reversed(inner.operands))
        elif fact.operator in ("lt", "le", "eq"):
            self._order(*fact.operands)
            if fact.operator == "eq":
                self._order(*reversed(fact.operands))
        return []

    def _order(self, low: Operand, high: Operand) -> None:
        for term, edge, table in (low, high, self._above), (high, low, self._below):
            if isinstance(term, Term):
                table[term.digest] = min(table.get(term.digest, inf), self._bound(edge))

    def _bound(self, number: Operand) -> float:
        if not isinstance(number, Term):
            return _capped(abs(number)) if isinstance(number, int) else 0
        found: dict[bytes, float] = {}
        for term in subterms([number], self._bounded):
            sizes = [
                found.get(each.digest, self._bounded.get(each.digest, inf))
                if isinstance(each, Term)
                else self._bound(each)
                for each in term.operands
            ]
            edges = max(self._below.get(term.digest, inf), self._above.get(term.digest, inf))
            size = found[term.digest] = _capped(min(edges, _from_operands(term, sizes)))
            if size < inf:
                self._bounded[term.digest] = size
        return self._bounded.get(number.digest, inf)


def _capped(size: float) -> float:
    return size if size < _LARGEST else inf


def _from_operands(term: Term, sizes: list[float]) -> float:
    match term.operator:
        case "int":
            return _LONGEST if str(term.operands[0]).startswith("len(") else inf
        case "add" | "sub" | "bitor" | "bitxor":
            return 2 * max(sizes) if term.operator.startswith("bit") else sum(sizes)
        case "bitand":
            mask = term.operands[1]
            return mask if isinstance(mask, int) and mask >= 0 else 2 * max(sizes)
        case "mul":
            return inf if inf in sizes else sizes[0] * sizes[1]
        case "floordiv":
            return sizes[0]
        case "mod":
            return sizes[1]
        case "if":
            return max(sizes[1:])
        case "code":
            return 0x10FFFF
    return _LONGEST  # a length or a position, or no number at all
