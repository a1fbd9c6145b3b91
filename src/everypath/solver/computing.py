"""Computes integer terms over and over, and gives up where a number would fill the memory."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any, Final, TypeAlias

from everypath.model.terms import VARIABLES, Operand, Term, Value
from everypath.solver.evaluation import MEANINGS, evaluate

# A variable's value stays within what Python will print. A value on the way to one may be larger.
MAX_DIGITS: Final = 4_000
LARGEST: Final[int] = 10**MAX_DIGITS - 1
TOO_LARGE: Final = f"a number has more than {MAX_DIGITS:,} digits, which is the limit"
_MAX_BITS: Final = 1 << 18
_SHALLOW: Final = 12

Computation: TypeAlias = Callable[[Mapping[str, Value]], Any]


def _product(a: int, b: int) -> int:
    if a.bit_length() + b.bit_length() > _MAX_BITS:
        raise OverflowError(TOO_LARGE)
    return a * b


_MEANINGS: Final[dict[str, Callable[..., Any]]] = MEANINGS | {"mul": _product}


class Valuation:
    """The values of terms for one set of inputs, each computed once. May raise OverflowError."""

    def __init__(self, inputs: Mapping[str, Value]) -> None:
        self.inputs = inputs
        self._values: dict[bytes, Value] = {}

    def __call__(self, operand: Operand) -> Any:
        if not isinstance(operand, Term):
            return operand
        return evaluate([operand], self.inputs, self._values, _MEANINGS)[0]

    def satisfies(self, conditions: Iterable[Term]) -> bool:
        """False too if the numbers grow too large to tell."""
        try:
            return all(map(self, conditions))
        except OverflowError:
            return False


def compiled(operand: Operand) -> Computation:
    """A function of the variables, all of which must have values."""
    if not isinstance(operand, Term):
        return lambda _: operand
    if operand.operator in VARIABLES:
        name = str(operand.operands[0])
        return lambda values: values[name]
    if operand.depth > _SHALLOW:
        return lambda values: Valuation(values)(operand)
    meaning, parts = _MEANINGS[operand.operator], [compiled(o) for o in operand.operands]
    if len(parts) == 2:
        left, right = parts
        return lambda values: meaning(left(values), right(values))
    return lambda values: meaning(*[part(values) for part in parts])


def within_limit(value: int) -> int:
    if abs(value) > LARGEST:
        raise OverflowError(TOO_LARGE)
    return value
