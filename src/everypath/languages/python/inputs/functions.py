"""Models of built-in functions. One returns NotImplemented for arguments that it doesn't cover."""

import operator
from collections.abc import Callable
from types import FunctionType
from typing import Any, Final

from everypath.languages.python.inputs import algebra, numerals, packing
from everypath.languages.python.inputs.booleans import both, select
from everypath.languages.python.inputs.formatting import converted, with_spec
from everypath.languages.python.inputs.integers import SymbolicInt, fits, is_integer, number_of
from everypath.languages.python.inputs.iterators import SymbolicIterator
from everypath.languages.python.inputs.lists import is_disguised, length_of, stands_for
from everypath.languages.python.inputs.proxies import is_proxy, peek, plain
from everypath.languages.python.inputs.quotients import Quotient
from everypath.languages.python.inputs.ranges import SymbolicRange
from everypath.languages.python.inputs.strings import (
    SymbolicBytes,
    SymbolicStr,
    code_at,
    deferred,
    is_string,
    size,
    string,
)


def _type(value: Any) -> Any:
    return value.__class__ if type(value) is SymbolicIterator else stands_for(type(peek(value)))


def _len(value: Any) -> Any:
    kind = type(value)
    if kind is SymbolicStr or kind is SymbolicBytes:
        return size(value)
    if kind is SymbolicRange:
        return length if fits(length := value.size_()) else len(peek(value))
    if is_disguised(kind):
        return length_of(value)
    method = getattr(kind, "__len__", None)
    if type(method) is not FunctionType:
        return len(value)
    length = method(value)
    if not is_integer(length):
        return len(_Sized(length))
    return +length if length >= 0 and fits(length) else len(_Sized(peek(length)))


class _Sized:
    """Lets the interpreter convert, or refuse, what a `__len__` returned."""

    def __init__(self, length: int) -> None:
        self._length = length

    def __len__(self) -> int:
        return self._length


def _int(value: Any, base: Any = None) -> Any:
    if is_proxy(value) and is_string(value) and (base is None or base == 10):
        return numerals.parse(value)
    if base is None and is_integer(value):
        return +value
    return value.__trunc__() if base is None and type(value) is Quotient else NotImplemented


def _str(value: Any, *codec: Any) -> Any:
    if not codec:
        return converted(str, value)
    return value.decode(*codec) if type(value) is SymbolicBytes else NotImplemented


def _bytes(value: Any, *codec: Any) -> Any:
    if codec:
        return value.encode(*codec) if type(value) is SymbolicStr else NotImplemented
    if type(value) is SymbolicBytes:
        return value
    if _type(value) not in (list, tuple) and not hasattr(type(value), "__next__"):
        return NotImplemented
    codes = list(value)
    if not all(map(is_integer, codes)):
        return bytes(map(plain, codes))
    if both(*[both(code >= 0, code < 256) for code in codes if is_proxy(code)]):
        bytes(map(peek, codes))
        return packing.from_codes(codes)
    return bytes(map(peek, codes))


def _ord(text: Any) -> Any:
    return code_at(text, 0) if is_string(text) and size(text) == 1 else NotImplemented


def _chr(code: Any) -> Any:
    if not is_integer(code):
        return NotImplemented
    if not both(code >= 0, code <= 0x10FFFF):
        fits(code, 2**31 - 1)  # up to Python 3.12, that decides which error it is
        return chr(peek(code))
    return string(chr(peek(code)), algebra.unit(number_of(code)))


def _range(*ends: Any) -> Any:
    if not any(map(is_proxy, ends)) or not all(map(is_integer, ends)):
        return NotImplemented
    return SymbolicRange(0, *ends) if len(ends) == 1 else SymbolicRange(*ends)


def _extreme(function: Callable[..., Any], better: Callable[..., Any]) -> Callable[..., Any]:
    def model(*values: Any) -> Any:
        items = list(values[0]) if len(values) == 1 else values
        kinds = set(map(id, map(type, items)))
        if id(SymbolicInt) not in kinds or not kinds <= {id(int), id(SymbolicInt)}:
            return function(items)
        best = items[0]
        for candidate in items[1:]:
            best = select(better(candidate, best), candidate, best)
        return best

    return model


def _as_text(function: Callable[[int], str]) -> Callable[[Any], Any]:
    return lambda n: deferred(function(peek(n)), [n]) if is_integer(n) else NotImplemented


# Each function, with its model and the numbers of positional arguments that the model takes.
MODELS: Final[dict[object, tuple[Callable[..., Any], range]]] = {
    type: (_type, range(1, 2)),
    tuple: (lambda items: items if _type(items) is tuple else NotImplemented, range(1, 2)),
    len: (_len, range(1, 2)),
    int: (_int, range(1, 3)),
    operator.index: (lambda n: +n if is_integer(n) else NotImplemented, range(1, 2)),
    float: (lambda x: x if type(x) is Quotient else NotImplemented, range(1, 2)),
    str: (_str, range(1, 4)),
    repr: (lambda value: converted(repr, value), range(1, 2)),
    ascii: (lambda value: converted(ascii, value), range(1, 2)),
    format: (with_spec, range(1, 3)),
    bytes: (_bytes, range(1, 4)),
    ord: (_ord, range(1, 2)),
    chr: (_chr, range(1, 2)),
    range: (_range, range(1, 4)),
    min: (_extreme(min, operator.lt), range(1, 1 << 30)),
    max: (_extreme(max, operator.gt), range(1, 1 << 30)),
    **{function: (_as_text(function), range(1, 2)) for function in (hex, oct, bin)},
}
