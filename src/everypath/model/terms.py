"""Expressions over a test's inputs.

An operand is a term or a constant. Integers are Python's: unbounded, and division rounds down.
A sequence is a row of integer codes; it stands for text or bytes, and its constants are `str`.

    variables   int, bool, str, bytes (name)
    integers    add, sub, mul, floordiv, mod, bitand, bitor, bitxor (a, b)    if (condition, a, b)
                quot, rem (a, b): Pascal's division, which rounds toward zero
                length (s)    code (s, index)    find (s, part): the first index, or -1
                span (s, ranges): how many leading codes lie in the ranges
    conditions  eq, lt, le (a, b)    same (s, t)    not (c)    all, any (c, ...)
                among (code, ranges)
    sequences   unit (code)    concat (s, t)    slice (s, start, length)    reverse (s)
                shift (s, low, high, amount): adds to each code from low to high

`ranges` is a constant that holds the first and last code of each range, in ascending order. A zero
divisor or a position outside a sequence gives an arbitrary value: other conditions rule them out.

Integers of a fixed width have variables and operators of their own, which solver/words.py lists.
"""

from _blake2 import blake2b  # `hashlib` would load OpenSSL too
from bisect import bisect_left
from collections.abc import Container, Iterable
from typing import Final, TypeAlias, TypeGuard

Value: TypeAlias = int | bool | str | bytes

VARIABLES: Final = frozenset({"int", "bool", "str", "bytes", "word"})
DIVISIONS: Final = frozenset({"floordiv", "mod", "quot", "rem"})

_RELATIONS: Final = {
    "=": ("eq", False),
    "<>": ("eq", True),
    "<": ("lt", False),
    ">=": ("lt", True),
    "<=": ("le", False),
    ">": ("le", True),
}

# Terms up to this deep are left to pickle's own recursion, which shares their parts.
_SHALLOW: Final = 24


class Term:
    """Immutable. Its 128-bit digest makes comparing and hashing take constant time."""

    __slots__ = ("depth", "digest", "operands", "operator")

    def __init__(self, operator: str, operands: "tuple[Operand, ...]") -> None:
        depth = 0
        pieces = [operator.encode()]
        for operand in operands:
            if isinstance(operand, Term):
                pieces.append(b"t" + operand.digest)
                if operand.depth > depth:
                    depth = operand.depth
            elif type(operand) is int:
                pieces.append(b"i%x" % operand)
            else:
                pieces.append(b"c%a" % operand)
        self.operator: str = operator
        self.operands: tuple[Operand, ...] = operands
        self.depth: int = depth + 1
        self.digest: bytes = blake2b(b" ".join(pieces), digest_size=16).digest()

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Term) and self.digest == other.digest

    def __hash__(self) -> int:
        return hash(self.digest)

    def __repr__(self) -> str:
        return _text(self, 6)

    def __reduce__(self) -> tuple[object, tuple[object, ...]]:
        if self.depth <= _SHALLOW:
            return Term, (self.operator, self.operands)
        terms = subterms([self])
        row = {term.digest: (index,) for index, term in enumerate(terms)}
        rows = [
            (term.operator, [row[o.digest] if isinstance(o, Term) else o for o in term.operands])
            for term in terms
        ]
        return _from_rows, (rows,)


Operand: TypeAlias = Term | Value


def negate(condition: Term) -> Term:
    if condition.operator == "not" and isinstance(condition.operands[0], Term):
        return condition.operands[0]
    return Term("not", (condition,))


def opposite(condition: Operand) -> Operand:
    return negate(condition) if isinstance(condition, Term) else not condition


def comparison(relation: str, left: Operand, right: Operand) -> Term:
    """`a > b` is `not a <= b`, so that it can be written again the way round that it came."""
    operator, negated = _RELATIONS[relation]
    term = Term(operator, (left, right))
    return negate(term) if negated else term


def variables_in(operands: Iterable[Operand]) -> dict[str, Term]:
    terms = subterms([operand for operand in operands if isinstance(operand, Term)])
    return {str(term.operands[0]): term for term in terms if term.operator in VARIABLES}


def in_ranges(letter: str, ranges: str) -> bool:
    index = bisect_left(ranges, letter)
    return index % 2 == 1 or ranges[index : index + 1] == letter


def subterms(roots: Iterable[Term], known: Container[bytes] = ()) -> list[Term]:
    """Each distinct term once, after its operands. Terms with a `known` digest are not entered."""
    found: dict[bytes, Term] = {}
    stack = [(root, False) for root in roots][::-1]
    while stack:
        term, entered = stack.pop()
        if entered:
            found[term.digest] = term
        elif term.digest not in found and term.digest not in known:
            stack.append((term, True))
            stack += [(o, False) for o in reversed(term.operands) if isinstance(o, Term)]
    return list(found.values())


def _from_rows(rows: list[tuple[str, list[Value | tuple[int]]]]) -> Term:
    terms: list[Term] = []
    for operator, operands in rows:
        terms.append(
            Term(operator, tuple(terms[o[0]] if isinstance(o, tuple) else o for o in operands))
        )
    return terms[-1]


def _text(operand: Operand, levels: int) -> str:
    if not isinstance(operand, Term):
        return repr(operand)
    if operand.operator in VARIABLES:
        return str(operand.operands[0])
    inside = ", ".join(_text(o, levels - 1) for o in operand.operands) if levels else "..."
    return f"{operand.operator}({inside})"


def is_vast(value: object) -> TypeGuard[int]:
    """Python refuses to write, or to read, a number of over 4,300 digits in decimal."""
    return isinstance(value, int) and value.bit_length() > 14_000
