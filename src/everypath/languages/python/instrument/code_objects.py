"""Walks and compares compiled code, and knows which of it has hooks."""

from _blake2 import blake2b
from collections.abc import Iterator
from functools import partial
from types import CodeType
from weakref import ref

from everypath.languages.python.instrument.entry_monitor import entry_monitor

# Code objects by their id, for as long as they live.
CodeSet = dict[int, ref[CodeType]]

# The code that has hooks, or needs none. The call hook tests this on every call.
observed: CodeSet = {}


def enter(codes: CodeSet, code: CodeType) -> None:
    codes[id(code)] = ref(code, partial(codes.pop, id(code)))


def mark_observed(code: CodeType) -> None:
    for each in with_nested(code):
        enter(observed, each)


def has_hooks(code: CodeType) -> bool:
    """Whether it is an instrumented function's code, or a copy of that."""
    return "@reentry" in code.co_names


def with_nested(code: CodeType) -> Iterator[CodeType]:
    """The code, and that of every function and class defined in it."""
    yield code
    for constant in code.co_consts:
        if type(constant) is CodeType:
            yield from with_nested(constant)


def renamed(code: CodeType, filename: str) -> CodeType:
    if code.co_filename == filename:
        return code
    constants = [renamed(c, filename) if type(c) is CodeType else c for c in code.co_consts]
    return code.replace(co_filename=filename, co_consts=tuple(constants))


def fingerprint(code: CodeType) -> bytes:
    """Stands for its names and constants. Its instructions differ between releases of Python."""
    parts = code.co_names, code.co_varnames, code.co_freevars, [*map(_spelt, code.co_consts)]
    return blake2b(ascii(parts).encode(), digest_size=8).digest()


def _spelt(constant: object) -> object:
    if type(constant) is CodeType:
        return fingerprint(entry_monitor.plain(constant))
    if type(constant) is frozenset:
        return sorted(map(ascii, map(_spelt, constant)))
    if type(constant) is tuple:
        return tuple(map(_spelt, constant))
    if type(constant) is int:
        return b"%x" % constant  # there is a limit on decimal digits
    return constant if type(constant) in _CONSTANTS else id(constant)


_CONSTANTS = (str, bytes, float, complex, bool, slice, type(None), type(...))
