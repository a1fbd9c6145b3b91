"""Checks that the functions which a loop seems to count with are the ones that their names say."""

import time
from inspect import getattr_static
from itertools import count
from sys import _getframe, getrefcount
from types import FrameType, FunctionType, MethodType
from typing import Any, Final

from everypath.languages.python.heap.flags import Unobserved, live
from everypath.languages.python.memory.iteration import iterate_result
from everypath.languages.python.runtime.resources import per_run
from everypath.model.accesses import Site

_BUILT_IN: Final = frozenset(map(id, (min, max, float, int, str, round, print, time.sleep)))
_WRITTEN_IN_PYTHON: Final = frozenset(
    [("threading", "Event.wait"), ("asyncio.tasks", "sleep")]
    + [
        ("logging", f"{owner}{name}")
        for owner in ("", "Logger.", "LoggerAdapter.")
        for name in ("debug", "info", "warning", "error")
    ]
)
# By a `for` loop's site and frame: whether its iterator is an `itertools.count` of its own.
endless_loops: Final[dict[tuple[Site, int], bool]] = per_run({}, "none")


def qualified_name(function: Any) -> tuple[str, str] | None:
    """That of a Python function's code, which a wrapper cannot borrow."""
    function = function.__func__ if type(function) is MethodType else function
    if type(function) is not FunctionType:
        return None
    return str(function.__globals__.get("__name__")), function.__code__.co_qualname


def are_harmless(callees: tuple[str, ...], frame: FrameType) -> bool:
    """Whether these dotted names stand for functions that only compute, pause or log."""
    with Unobserved():
        functions = [_named(name, frame) for name in callees]
    return all(id(f) in _BUILT_IN or qualified_name(f) in _WRITTEN_IN_PYTHON for f in functions)


def _named(dotted: str, frame: FrameType) -> Any:
    """It is found without running any of the tested code."""
    first, *attributes = dotted.split(".")
    code = frame.f_code
    if first in (*code.co_varnames, *code.co_cellvars, *code.co_freevars):
        found = frame.f_locals.get(first)
    else:
        found = frame.f_globals.get(first, frame.f_builtins.get(first))
    for name in attributes:
        found = getattr_static(found, name, None)
    return found


def counting_up(source: Any, loop: Site, site: Site) -> Any:
    """What a `for` loop goes through, if it calls something named `count` for that."""
    if not live.on:
        return source
    is_endless = type(source) is count and getrefcount(source) <= _TEMPORARY
    endless_loops[loop, id(_getframe(1))] = is_endless
    return source if is_endless else iterate_result(source, site)


def _references(value: object, _loop: Site, _site: Site) -> int:
    return getrefcount(value)


_TEMPORARY: Final = _references(object(), "", "")
