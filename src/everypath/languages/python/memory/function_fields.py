"""A function's code and defaults, which the interpreter reads in a call with no hook between.

Once one has been assigned while threads run, the entry into each function logs that read. A thread
cannot be stopped before it, so a race is a limit.
"""

import builtins
import sys
from collections.abc import Sequence
from inspect import CO_ASYNC_GENERATOR, CO_COROUTINE, CO_GENERATOR
from types import CodeType, FunctionType, MethodType
from typing import Any

from everypath.languages.python.heap.flags import live, log, rebound
from everypath.languages.python.heap.identity import namespace_number, object_number
from everypath.languages.python.memory import callbacks
from everypath.languages.python.memory.accesses import observe
from everypath.languages.python.runtime import current
from everypath.model.accesses import Access, Site
from everypath.model.limits import LimitKind

USED_BY_CALLS = frozenset(["__defaults__", "__kwdefaults__", "__code__"])
# A frame does not tell its function, so the locations are in the globals. This one is for any code.
ENTRY = "<entry>"
_STARTS_LATER = CO_GENERATOR | CO_COROUTINE | CO_ASYNC_GENERATOR


def begin_run() -> None:
    """Every function starts with `reentry and enter()`, so other runs pay nothing for this."""
    if ENTRY in rebound:
        vars(builtins).update({"@reentry": True, "@enter": _entering})


def assigning(function: FunctionType, name: str, site: Site) -> None:
    run = current.run
    if function.__code__.co_flags & _STARTS_LATER and not run.alone:
        message = f"{function.__name__}.{name} is assigned while other threads could be using it"
        run.limit(LimitKind.UNMODELLED, message)
    run.rebind(ENTRY)
    observe(site, _writing, function, name)


def _writing(function: FunctionType, name: str) -> Sequence[Access]:
    part = ENTRY if name == "__code__" else _entry_of(function.__code__)
    return (namespace_number(function), name, True), (
        object_number(function.__globals__),
        part,
        True,
    )


def _entry_of(code: CodeType) -> str:
    return f"<entry of {code.co_qualname}>"


def calling(function: object) -> None:
    """A call whose arguments do not fit the function's defaults or code never enters it."""
    if type(function) is MethodType:
        function = function.__func__
    if live.watching and type(function) is FunctionType:
        _reading(function.__code__, function.__globals__)


def _entering() -> None:
    if live.watching:
        frame = sys._getframe(1)
        _reading(frame.f_code, frame.f_globals)
    callbacks.resumed(None)


def _reading(code: CodeType, names: dict[str, Any]) -> None:
    site = f"{dict.get(names, '__name__')}:{code.co_qualname}:{ENTRY}"
    log.extend([(object_number(names), part, False, site) for part in (ENTRY, _entry_of(code))])
    if current.run.is_step(site):
        message = f"{code.co_name}() is called as another thread assigns its code or defaults"
        current.run.limit(LimitKind.UNMODELLED, message)
