"""The operators that a proxy cannot take care of through its own methods."""

import operator
from collections.abc import Callable
from enum import Flag
from typing import Any, Final

from everypath.languages.python.inputs.booleans import both
from everypath.languages.python.inputs.decisions import current
from everypath.languages.python.inputs.formatting import interpolated
from everypath.languages.python.inputs.lists import (
    holds_items,
    is_disguised,
    settle,
    settle_compared,
    stands_for,
)
from everypath.languages.python.inputs.proxies import is_proxy, peek, plain

_MAKING_FLAGS: Final = (operator.or_, operator.and_, operator.xor)


def binary(function: Callable[[Any, Any], Any], a: Any, b: Any) -> Any:
    kind = type(a)
    if holds_items(a) and holds_items(b):
        settle_compared(a, b)
    if issubclass(kind, (list, tuple)):
        settle(b)  # a subclass, such as a named tuple, reads it behind its methods' back
    elif kind is str or kind is bytes:
        if function is operator.mod or function is operator.imod:
            return interpolated(a, b)
    elif kind is bytearray or (issubclass(kind, Flag) and function in _MAKING_FLAGS):
        b = plain(b)
    return function(a, b)


def chained(operand: Any) -> None:
    """It is part of a chain such as `a == b == c`, whose other operands are not known here."""
    settle_compared(operand, has_subclass=True)


def owner_of(value: Any, name: str) -> Any:
    """What to look a special attribute up in. A stand-in has some that the real value lacks."""
    if is_proxy(value) or is_disguised(type(value)):
        real = peek(value) if is_proxy(value) else stands_for(type(value))()
        return value if hasattr(real, name) else real
    return value


def identical(a: Any, b: Any) -> Any:
    """`a is b`. Equal values are one object where the interpreter keeps only one."""
    if a is b:
        return True
    kind = stands_for(type(peek(a)))
    if kind is not stands_for(type(peek(b))):
        return False
    if not (is_proxy(a) or is_proxy(b)):
        if kind is tuple and (is_disguised(type(a)) or is_disguised(type(b))):
            _assume_apart()
        return False
    constant = b if is_proxy(a) else a
    if kind is bool or (not is_proxy(constant) and _is_kept_once(constant)):
        return a == b
    _assume_apart()
    return both(_is_kept_once(a), a == b) if kind is int else False


def _is_kept_once(value: Any) -> Any:
    if isinstance(value, int):
        return both(value >= -5, value <= 256)
    return isinstance(value, str | bytes) and len(value) <= 1


def _assume_apart() -> None:
    """Whether `+n`, `text.strip()` or `items[:]` makes a new object is up to the interpreter."""
    current().host.rest_on("that `is` tells an input from an equal value that was made from it")
