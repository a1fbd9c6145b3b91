"""Python's integer operations in SMT-LIB's theory of unbounded integers.

Everything is exact except a bit operation between two unknowns. That is only bounded by facts
which every true result obeys, so "unsatisfiable" can be trusted and a model must be checked.
"""

from typing import Final

from everypath.model.terms import Operand, Term

BIT_OPERATORS: Final = frozenset({"bitand", "bitor", "bitxor"})

_SYMBOLS: Final = {"add": "+", "sub": "-", "mul": "*", "lt": "<", "le": "<=", "eq": "="}

_PRELUDE: Final = """
(declare-fun some-and (Int Int) Int)
(define-fun bit-and ((a Int) (b Int)) Int (ite (<= a b) (some-and a b) (some-and b a)))
(define-fun below ((r Int) (a Int) (b Int)) Bool
  (and (=> (>= a 0) (<= 0 r a)) (=> (= a (- 1)) (= r b)) (=> (and (< a 0) (< b 0)) (<= r a))))
(define-fun and-facts ((r Int) (a Int) (b Int)) Bool
  (and (below r a b) (below r b a) (= (= a b) (= (+ a b) (* 2 r)))
       (=> (or (< a 0) (< b 0)) (< (+ a b) r))))
"""


class Integers:
    sort = "Int"
    prelude = _PRELUDE

    def constant(self, value: int) -> str:
        return _decimal(value) if value >= 0 else f"(- {_decimal(-value)})"

    def parse(self, text: str) -> int:
        digits = text.strip("(-) \n")
        value = 0
        for start in range(0, len(digits), 600):
            chunk = digits[start : start + 600]
            value = value * 10 ** len(chunk) + int(chunk)
        return -value if "-" in text else value

    def apply(self, operator: str, a: str, b: str) -> str:
        """One of add, sub, mul, lt, le and eq."""
        return f"({_SYMBOLS[operator]} {a} {b})"

    def domain(self, variable: str) -> str:
        return "true"

    def divide(self, operator: str, a: str, b: str, divisor: Operand) -> str:
        # SMT-LIB rounds so that the remainder is never negative: Python's way for b > 0 only,
        # and Pascal's for a >= 0 only.
        if operator in ("quot", "rem"):
            symbol = "div" if operator == "quot" else "mod"
            return f"(ite (>= {a} 0) ({symbol} {a} {b}) (- ({symbol} (- {a}) {b})))"
        if operator == "floordiv":
            positive, negative = f"(div {a} {b})", f"(div (- {a}) (- {b}))"
        else:
            positive, negative = f"(mod {a} {b})", f"(- (mod (- {a}) (- {b})))"
        if isinstance(divisor, int):
            return positive if divisor > 0 else negative
        return f"(ite (> {b} 0) {positive} {negative})"

    def bitwise(self, term: Term, a: str, b: str) -> tuple[str, str]:
        """The result, and a fact about it."""
        left, right = term.operands
        fact = "true"
        if isinstance(right, int):
            both = self._masked(a, right)
        elif isinstance(left, int):
            both = self._masked(b, left)
        else:
            both = f"(bit-and {a} {b})"
            fact = f"(and-facts {both} {a} {b})"
        if term.operator == "bitand":
            return both, fact
        return f"(- (+ {a} {b}) (* {1 if term.operator == 'bitor' else 2} {both}))", fact

    def _masked(self, number: str, mask: int) -> str:
        if mask < 0:
            return f"(- {number} {self._masked(number, ~mask)})"
        fields = []
        while mask:
            low = mask & -mask
            high = (mask + low) & ~mask  # the first bit past this run of ones
            fields.append(f"(- (mod {number} {_decimal(high)}) (mod {number} {_decimal(low)}))")
            mask -= high - low
        return f"(+ 0 0 {' '.join(fields)})"


def _decimal(value: int) -> str:
    """`str`, without the interpreter's cap on digits."""
    if value.bit_length() < 2000:
        return str(value)
    high, low = divmod(value, 10**600)
    return _decimal(high) + str(low).zfill(600)
