"""Python's integer operations on bit-vectors so wide that nothing overflows.

They are exact for variables within a bound, and decide bit operations far sooner than integers.
"""

from collections.abc import Sequence
from typing import Final

from everypath.model.terms import VARIABLES, Operand, Term, subterms
from everypath.solver.integers import BIT_OPERATORS

_SYMBOLS: Final = {
    "add": "bvadd",
    "sub": "bvsub",
    "mul": "bvmul",
    "lt": "bvslt",
    "le": "bvsle",
    "eq": "=",
    "bitand": "bvand",
    "bitor": "bvor",
    "bitxor": "bvxor",
}
_WIDEST: Final = 1024
_LARGEST_CODE: Final = 0x10FFFF


class BitVectors:
    prelude = ""

    def __init__(self, width: int, bound: int) -> None:
        self.sort = f"(_ BitVec {width})"
        self.width = width
        self._bound = bound

    def constant(self, value: int) -> str:
        return f"(_ bv{value % (1 << self.width)} {self.width})"

    def parse(self, text: str) -> int:
        value = int("0" + text[1:], 0)
        return value - (value >> (self.width - 1) << self.width)

    def apply(self, operator: str, a: str, b: str) -> str:
        return f"({_SYMBOLS[operator]} {a} {b})"

    def domain(self, variable: str) -> str:
        low, high = self.constant(-self._bound), self.constant(self._bound)
        return f"(and (bvsle {low} {variable}) (bvsle {variable} {high}))"

    def divide(self, operator: str, a: str, b: str, divisor: Operand) -> str:
        if operator in ("quot", "rem"):
            return f"({'bvsdiv' if operator == 'quot' else 'bvsrem'} {a} {b})"
        if isinstance(divisor, int) and divisor > 0 and divisor.bit_count() == 1:
            if operator == "mod":
                return f"(bvand {a} {self.constant(divisor - 1)})"
            return f"(bvashr {a} {self.constant(divisor.bit_length() - 1)})"
        remainder = f"(bvsmod {a} {b})"
        return remainder if operator == "mod" else f"(bvsdiv (bvsub {a} {remainder}) {b})"

    def bitwise(self, term: Term, a: str, b: str) -> tuple[str, str]:
        return self.apply(term.operator, a, b), "true"


def wide_enough(conditions: Sequence[Term], bound: int) -> BitVectors | None:
    """For integers and lengths of at most `bound`. None if the width would be hopeless."""
    sizes: dict[bytes, int] = {}  # the largest magnitude of a number, or length of a sequence
    largest = bound

    def size_of(operand: Operand) -> int:
        if isinstance(operand, Term):
            return sizes[operand.digest]
        return abs(operand) if isinstance(operand, int) else len(operand)

    for term in subterms(conditions):
        operands = [size_of(operand) for operand in term.operands]
        sizes[term.digest] = size = bound if term.operator in VARIABLES else _size(term, operands)
        largest = max(largest, size, *operands)
        if term.operator in ("str", "bytes", "unit", "code", "find", "span", "among"):
            largest = max(largest, _LARGEST_CODE)
        if largest.bit_length() > _WIDEST:
            return None
    # One bit for the sign, and two for the sums that the encoding itself makes.
    return BitVectors(largest.bit_length() + 3, bound)


def _size(term: Term, operands: list[int]) -> int:
    last = term.operands[-1]
    if term.operator == "mul":
        return operands[0] * operands[1]
    if term.operator in ("add", "sub", "concat"):
        return sum(operands)
    if term.operator in ("floordiv", "quot"):
        return operands[0] // (operands[1] if last and isinstance(last, int) else 1) + 1
    if term.operator in ("mod", "rem"):
        return operands[1]
    if term.operator in BIT_OPERATORS:
        masks = [o for o in term.operands if isinstance(o, int) and o >= 0]
        return masks[0] if masks and term.operator == "bitand" else 1 << max(operands).bit_length()
    if term.operator == "code":
        source = term.operands[0]
        return 255 if isinstance(source, Term) and source.operator == "bytes" else _LARGEST_CODE
    if term.operator in ("if", "length", "find", "span", "slice", "reverse", "shift"):
        return max(1, *operands)
    return 1
