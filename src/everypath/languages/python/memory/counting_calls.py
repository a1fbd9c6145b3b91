"""Checks that the functions which a loop seems to count with are the ones that their names say."""

import time
from itertools import count
from sys import _getframe, getrefcount
from types import FunctionType, MethodType
from typing import Any, Final

from everypath.languages.python.heap.flags import live
from everypath.languages.python.memory.iteration import iterate_result
from everypath.languages.python.runtime import current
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
endless_loops: Final[dict[tuple[Site, int], bool]] = per_run({})


def qualified_name(function: Any) -> tuple[str, str] | None:
    """That of a Python function's code, which a wrapper cannot borrow."""
    function = function.__func__ if type(function) is MethodType else function
    if type(function) is not FunctionType:
        return None
    return str(function.__globals__.get("__name__")), function.__code__.co_qualname


def given_a_count(function: Any) -> Any:
    if live.watching and id(function) not in _BUILT_IN:
        current.run.thread.count_uses += qualified_name(function) not in _WRITTEN_IN_PYTHON
    return function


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
