"""Walks compiled code."""

from collections.abc import Iterator
from types import CodeType


def with_nested(code: CodeType) -> Iterator[CodeType]:
    """The code, and that of every function and class defined in it."""
    yield code
    for constant in code.co_consts:
        if type(constant) is CodeType:
            yield from with_nested(constant)
