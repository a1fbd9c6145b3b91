"""Builds terms. What is plainly constant is folded, so that it never costs a fork or a query."""

import operator
from collections.abc import Callable, Iterable, Sequence
from typing import Any, Final

from everypath.model.terms import Operand, Term, in_ranges, negate

_ON_CONSTANTS: Final[dict[str, Callable[[Any, Any], Any]]] = {
    "mul": operator.mul,
    "floordiv": operator.floordiv,
    "mod": operator.mod,
    "bitand": operator.and_,
    "bitor": operator.or_,
    "bitxor": operator.xor,
    "eq": operator.eq,
    "lt": operator.lt,
    "le": operator.le,
}
_NEUTRAL: Final = {"mul": 1, "floordiv": 1, "bitand": -1, "bitor": 0, "bitxor": 0}
_COMMUTATIVE: Final = frozenset({"mul", "bitand", "bitor", "bitxor", "eq"})


def _is(operand: Operand, name: str) -> bool:
    return isinstance(operand, Term) and operand.operator == name


def _split(number: Any) -> tuple[Term | None, int]:
    """As a term plus a constant."""
    if not isinstance(number, Term):
        return None, number
    base, offset = number.operands[0], number.operands[-1]
    if number.operator == "add" and isinstance(base, Term) and isinstance(offset, int):
        return base, offset
    return number, 0


def _plus(base: Operand | None, offset: int) -> Operand:
    if base is None:
        return offset
    return Term("add", (base, offset)) if offset else base


def add(a: Operand, b: Operand) -> Operand:
    (x, i), (y, j) = _split(a), _split(b)
    return _plus(Term("add", (x, y)) if x and y else x or y, i + j)


def sub(a: Operand, b: Operand) -> Operand:
    (x, i), (y, j) = _split(a), _split(b)
    if x == y:
        return i - j
    return _plus(Term("sub", (x or 0, y)) if y else x, i - j)


def combine(name: str, a: Operand, b: Operand) -> Operand:
    """Any other operation on two integers."""
    if not isinstance(a, Term):
        if not isinstance(b, Term):
            folded: Operand = _ON_CONSTANTS[name](a, b)
            return folded
        if name in _COMMUTATIVE:
            a, b = b, a
    if not isinstance(b, Term):
        if b == _NEUTRAL.get(name):
            return a
        if b == 0 and name in ("mul", "bitand"):
            return 0
    return Term(name, (a, b))


def compare(name: str, a: Operand, b: Operand) -> Operand:
    (x, i), (y, j) = _split(a), _split(b)
    if x == y:
        return combine(name, i, j)
    if x and not y:
        return combine(name, x, j - i)
    if y and not x:
        return combine(name, i - j, y)
    return combine(name, a, b)


def either(condition: Operand, a: Operand, b: Operand) -> Operand:
    if not isinstance(condition, Term):
        return a if condition else b
    return a if a == b else Term("if", (condition, a, b))


def opposite(condition: Operand) -> Operand:
    return negate(condition) if isinstance(condition, Term) else not condition


def all_of(conditions: Iterable[Operand]) -> Operand:
    return _connect("all", conditions, False)


def any_of(conditions: Iterable[Operand]) -> Operand:
    return _connect("any", conditions, True)


def _connect(name: str, conditions: Iterable[Operand], decisive: bool) -> Operand:
    terms = []
    for condition in conditions:
        if isinstance(condition, Term):
            terms.append(condition)
        elif condition is decisive:
            return decisive
    if len(terms) > 1:
        return Term(name, tuple(terms))
    return terms[0] if terms else not decisive


def length(text: Any) -> Operand:
    if not isinstance(text, Term):
        return len(text)
    match text.operator:
        case "unit":
            return 1
        case "slice":
            return text.operands[2]
        case "reverse" | "shift" if text.depth < 100:
            return length(text.operands[0])
        case "concat" if text.depth < 12:
            return add(*map(length, text.operands))
    return Term("length", (text,))


def code(text: Any, index: Any) -> Operand:
    while isinstance(text, Term):
        inner = text.operands[0]
        if text.operator == "unit":
            return inner
        if text.operator == "slice":
            text, index = inner, add(text.operands[1], index)
        elif text.operator == "reverse":
            text, index = inner, sub(add(length(inner), -1), index)
        elif text.operator == "concat" and type(index) is type(size := length(inner)) is int:
            first = compare("lt", index, size)
            text, index = (inner, index) if first else (text.operands[1], sub(index, size))
        else:
            break
    if isinstance(text, Term) or isinstance(index, Term):
        return Term("code", (text, index))
    return ord(text[index]) if 0 <= index < len(text) else 0


def unit(number: Any) -> Operand:
    return Term("unit", (number,)) if isinstance(number, Term) else chr(number)


def concat(parts: Sequence[Any]) -> Operand:
    """As a balanced tree, so that reading one code stays cheap."""
    parts = [part for part in parts if part != ""]
    if not any(isinstance(part, Term) for part in parts):
        return "".join(parts)
    middle = len(parts) // 2
    return Term("concat", (concat(parts[:middle]), concat(parts[middle:]))) if middle else parts[0]


def cut(text: Any, start: Any, size: Any) -> Operand:
    """The slice, which must lie inside the text."""
    if size == 0:
        return ""
    if start == 0 and size == length(text):
        whole: Operand = text
        return whole
    if size == 1:
        return unit(code(text, start))
    if _is(text, "slice"):
        text, start = text.operands[0], add(text.operands[1], start)
    if any(isinstance(operand, Term) for operand in (text, start, size)):
        return Term("slice", (text, start, size))
    return str(text[start : start + size])


def reverse(text: Any) -> Operand:
    if not isinstance(text, Term):
        return str(text[::-1])
    return text.operands[0] if text.operator == "reverse" else Term("reverse", (text,))


def same(a: Operand, b: Operand) -> Operand:
    if a == b or not (isinstance(a, Term) or isinstance(b, Term)):
        return a == b
    sizes = compare("eq", length(a), length(b))
    if sizes is False or a == "" or b == "":
        return sizes
    if length(a) == length(b) == 1:
        return compare("eq", code(a, 0), code(b, 0))
    return Term("same", (a, b))


def find(text: Any, part: Any) -> Operand:
    if isinstance(text, Term) or isinstance(part, Term):
        return Term("find", (text, part))
    return int(text.find(part))


def among(number: Any, ranges: str) -> Operand:
    if isinstance(number, Term):
        return Term("among", (number, ranges))
    return in_ranges(chr(number), ranges)


def span(text: Any, ranges: str) -> Operand:
    if not isinstance(text, Term):
        return next((i for i, c in enumerate(text) if not in_ranges(c, ranges)), len(text))
    return Term("span", (text, ranges))


def only(text: Operand, ranges: str) -> Operand:
    """Whether every code lies in the ranges."""
    if length(text) == 1:
        return among(code(text, 0), ranges)
    return compare("eq", span(text, ranges), length(text))
