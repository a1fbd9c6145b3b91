"""The operators that a proxy cannot take care of through its own methods."""

import operator
from collections.abc import Callable
from enum import Flag
from typing import Any, Final

from everypath.languages.python.inputs.booleans import both
from everypath.languages.python.inputs.formatting import interpolated
from everypath.languages.python.inputs.lists import settle
from everypath.languages.python.inputs.proxies import is_proxy, peek, plain

_MAKING_FLAGS: Final = (operator.or_, operator.and_, operator.xor)


def binary(function: Callable[[Any, Any], Any], a: Any, b: Any) -> Any:
    kind = type(a)
    if issubclass(kind, (list, tuple)):
        settle(b)  # a subclass, such as a named tuple, reads it behind its methods' back
    elif kind is str or kind is bytes:
        if function is operator.mod or function is operator.imod:
            return interpolated(a, b)
    elif kind is bytearray or (issubclass(kind, Flag) and function in _MAKING_FLAGS):
        b = plain(b)
    return function(a, b)


def identical(a: Any, b: Any) -> Any:
    """`a is b`. Equal values are one object where the interpreter keeps only one."""
    if a is b or not (is_proxy(a) or is_proxy(b)):
        return a is b
    kind = type(peek(a))
    if kind is not type(peek(b)):
        return False
    if kind is int:
        return both(a == b, a >= -5, a <= 256)
    if kind in (str, bytes):
        constant = b if is_proxy(a) else a
        return not is_proxy(constant) and len(constant) <= 1 and a == b
    return a == b if kind is bool else False
