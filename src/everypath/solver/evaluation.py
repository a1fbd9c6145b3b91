"""Computes terms for given inputs. No model from z3 is believed until it passes here."""

import operator
from collections.abc import Callable, Mapping, Sequence
from typing import Any, Final

from everypath.model.terms import VARIABLES, Term, Value, in_ranges, subterms

_SIMPLEST: Final[dict[str, Value]] = {"int": 0, "bool": False, "str": "", "bytes": b"", "word": 0}


def _span(text: str, ranges: str) -> int:
    return next((i for i, c in enumerate(text) if not in_ranges(c, ranges)), len(text))


def _shift(text: str, low: int, high: int, amount: int) -> str:
    return text.translate({code: code + amount for code in range(low, high + 1)})


def _quotient(a: int, b: int) -> int:
    return 0 if b == 0 else a // b if (a < 0) == (b < 0) else -(-a // b)


def wrap(bits: int, number: int) -> int:
    """The signed number that has these low bits."""
    half = 1 << bits - 1
    return (number + half) % (2 * half) - half


def _wrapping(meaning: Callable[[int, int], int]) -> Callable[[int, int, int], int]:
    return lambda bits, a, b: wrap(bits, meaning(a, b))


def _remainder(a: int, b: int) -> int:
    return a - b * _quotient(a, b) if b else 0


MEANINGS: Final[dict[str, Callable[..., Any]]] = {
    "add": operator.add,
    "sub": operator.sub,
    "mul": operator.mul,
    "floordiv": lambda a, b: a // b if b else 0,
    "mod": lambda a, b: a % b if b else 0,
    "quot": _quotient,
    "rem": _remainder,
    "bitand": operator.and_,
    "bitor": operator.or_,
    "bitxor": operator.xor,
    "if": lambda condition, a, b: a if condition else b,
    "eq": operator.eq,
    "lt": operator.lt,
    "le": operator.le,
    "same": operator.eq,
    "not": operator.not_,
    "all": lambda *conditions: all(conditions),
    "any": lambda *conditions: any(conditions),
    "length": len,
    "code": lambda text, index: ord(text[index]) if 0 <= index < len(text) else 0,
    "find": str.find,
    "span": _span,
    "among": lambda code, ranges: 0 <= code <= 0x10FFFF and in_ranges(chr(code), ranges),
    "unit": lambda code: chr(code % 0x110000),
    "concat": operator.add,
    "slice": lambda text, start, length: text[start : start + length],
    "reverse": lambda text: text[::-1],
    "shift": _shift,
    "bvadd": _wrapping(operator.add),
    "bvsub": _wrapping(operator.sub),
    "bvmul": _wrapping(operator.mul),
    "bvsdiv": _wrapping(_quotient),
    "bvsrem": _wrapping(_remainder),
    "bvand": _wrapping(operator.and_),
    "bvor": _wrapping(operator.or_),
    "bvxor": _wrapping(operator.xor),
    "bvshl": _wrapping(operator.lshift),
    "bvashr": _wrapping(operator.rshift),
    "bvlshr": lambda bits, a, count: wrap(bits, a % (1 << bits) >> count),
    "resize": wrap,
    "bveq": lambda bits, a, b: a == b,
    "bvslt": lambda bits, a, b: a < b,
    "bvsle": lambda bits, a, b: a <= b,
}


def value_of(variable: Term, inputs: Mapping[str, Value]) -> Value:
    return inputs.get(str(variable.operands[0]), _SIMPLEST[variable.operator])


def evaluate(
    terms: Sequence[Term],
    inputs: Mapping[str, Value],
    known: dict[bytes, Value] | None = None,
    meanings: Mapping[str, Callable[..., Any]] = MEANINGS,
) -> list[Value]:
    """`known` has the values of terms by their digests, and gains those that are computed."""
    values = {} if known is None else known
    for term in subterms(terms, values):
        if term.operator in VARIABLES:
            value = value_of(term, inputs)
            values[term.digest] = value.decode("latin-1") if isinstance(value, bytes) else value
        else:
            operands = [values[o.digest] if isinstance(o, Term) else o for o in term.operands]
            values[term.digest] = meanings[term.operator](*operands)
    return [values[term.digest] for term in terms]


def satisfied(conditions: Sequence[Term], inputs: Mapping[str, Value]) -> bool:
    return all(evaluate(conditions, inputs))
