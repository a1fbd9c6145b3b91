"""How far a term is from linear, and a linear stand-in for it."""

from everypath.model.terms import DIVISIONS, VARIABLES, Term, subterms


class Linearity:
    def __init__(self) -> None:
        self._degrees: dict[bytes, int] = {}
        self._sketches: dict[bytes, Term] = {}

    def degree(self, term: Term) -> int:
        self._learn(term)
        return self._degrees[term.digest]

    def sketch(self, term: Term) -> Term:
        """With a variable for each product of unknowns. If this cannot hold, nor can the term."""
        self._learn(term)
        return self._sketches[term.digest]

    def _learn(self, root: Term) -> None:
        degrees, sketches = self._degrees, self._sketches
        for term in subterms([root], degrees):
            below = [degrees[o.digest] if isinstance(o, Term) else 0 for o in term.operands]
            degree, sketch = max(*below, 1), term
            is_product = term.operator == "mul" and below[0]
            if (is_product or term.operator in DIVISIONS) and below[1]:
                degree = max(below[0], 1) + below[1]
                sketch = Term("int", (f"#{term.digest.hex()}",))
            elif degree > 1 and term.operator not in VARIABLES:
                parts = [sketches[o.digest] if isinstance(o, Term) else o for o in term.operands]
                sketch = Term(term.operator, tuple(parts))
            degrees[term.digest], sketches[term.digest] = degree, sketch
