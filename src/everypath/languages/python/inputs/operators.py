"""The operators that a proxy cannot take care of through its own methods."""

import operator
from collections.abc import Callable
from typing import Any

from everypath.languages.python.inputs.booleans import both
from everypath.languages.python.inputs.formatting import interpolated
from everypath.languages.python.inputs.proxies import is_proxy, peek, plain


def binary(function: Callable[[Any, Any], Any], a: Any, b: Any) -> Any:
    kind = type(a)
    if kind is str or kind is bytes:
        if function is operator.mod or function is operator.imod:
            return interpolated(a, b)
    elif kind is bytearray:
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
    return a == b if kind is bool else False
