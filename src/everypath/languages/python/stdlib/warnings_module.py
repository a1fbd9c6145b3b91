"""`warnings`. From 3.14 its C code has a lock, which `catch_warnings` holds over several steps.

Any C code may warn, even an operator. It then asks the module for its filters, and that is hooked.
"""

import _warnings
import warnings
from _thread import RLock
from collections.abc import Sequence
from opcode import opmap
from sys import _getframe
from types import FrameType, ModuleType
from typing import Any

from everypath.languages.python import inputs
from everypath.languages.python.heap.flags import live, rebound
from everypath.languages.python.heap.identity import namespace_number, object_number
from everypath.languages.python.memory.accesses import observe
from everypath.languages.python.memory.declining import decline
from everypath.languages.python.memory.registry import declare, models
from everypath.languages.python.runtime import current
from everypath.languages.python.runtime.resources import per_run
from everypath.languages.python.sync.locks import Lock
from everypath.model.accesses import WHOLE, Access, Site

_native: Any = _warnings
_HAS_LOCK = hasattr(_native, "_acquire_lock")
_LOCK = RLock()  # stands for that lock, which a thread must never really hold at a switch
# Is among the rebound names once a run has shown a warning while it had several threads.
_SHOWN = "<warning shown>"
_FROM_C: Site = "warnings:warn:a warning from C code"
_CONSULTED = "filters showwarning _showwarnmsg_impl defaultaction".split()
# The thread that has just found the lock free in order to warn, and in which step.
_reserved: list[tuple[object, int]] = per_run([])
# The threads that are in a call of `warnings.warn`.
_announced: set[int] = per_run(set())
_count = 0


def count() -> int:
    """How many times C has consulted the filters, with hooks on or off."""
    return _count


def _consulting(may_show: bool) -> Sequence[Access]:
    """Showing a warning may keep the next from being shown."""
    number = namespace_number(warnings)
    filters = object_number(vars(warnings).get("filters")), WHOLE, False
    shown = [(number, _SHOWN, True)] * may_show
    return filters, *shown, *[(number, name, False) for name in _CONSULTED]


@models("_warnings", "warn warn_explicit")
def _warn(site: Site, function: Any, /, *args: Any, **kwargs: Any) -> Any:
    """C looks among the warnings shown before it asks for the filters, so the step comes first."""
    args = tuple(map(inputs.plain, args))
    if function.__name__ == "warn":
        given = args[2] if len(args) > 2 else inputs.plain(kwargs.get("stacklevel", 1))
        level = _level_from_here(given, kwargs.get("skip_file_prefixes", ()), _getframe(1))
        if len(args) > 2:
            args = (*args[:2], level, *args[3:])
        else:
            kwargs["stacklevel"] = level
    _consult(site, may_show=_SHOWN in rebound)
    _announced.add(me := current.run.thread.number)
    try:
        return function(*args, **kwargs)
    finally:
        _announced.discard(me)


def _level_from_here(level: Any, skipped: Any, caller: FrameType) -> Any:
    """The model's own frame lies between."""
    if not isinstance(level, int) or type(skipped) is not tuple:
        return level
    if not skipped:
        return max(level, 1) + 1
    return max(level, 2) + (not caller.f_code.co_filename.startswith(skipped))


def _consult(site: Site, *, may_show: bool) -> None:
    while live.watching:
        observe(site, _consulting, may_show and not _HAS_LOCK)
        if not _HAS_LOCK:
            return
        lock, me = Lock.of(_LOCK), current.run.thread
        if may_show and lock.owner is not me:
            lock.take(site)
            _reserved[:] = [(me, me.last_step)]
            return
        # One that is not shown only waits for the lock, so two such do not conflict.
        observe(site, lock.reading)
        if lock.owner in (None, me):
            return
        lock.wait(site)


def _filters_are_read() -> None:
    """C code is deciding about a warning, which it has not found among those shown before."""
    run = current.run
    # A change of the filters makes C forget what it has shown, as the next run must.
    run.undo.restorers.setdefault(_SHOWN, _forget_shown)
    if run.thread.number in _announced:
        return
    if not _HAS_LOCK:
        _consult(_FROM_C, may_show=False)
    elif _let_go():
        try:
            _consult(_FROM_C, may_show=False)
        finally:
            _native._acquire_lock()


def _let_go() -> bool:
    """Of the real lock. False if it was not held."""
    try:
        _native._release_lock()
    except RuntimeError:
        return False
    return True


def _forget_shown() -> None:
    if _HAS_LOCK:
        _with_the_real_lock("", _native._filters_mutated_lock_held)
    else:
        _native._filters_mutated()


class _Filters:
    """Keeps the list where it was, in the module's dict."""

    def __get__(self, module: Any, _cls: object = None) -> Any:
        global _count
        if module is None:
            return self
        caller = _getframe(1)
        if caller.f_code.co_code[caller.f_lasti] != opmap["LOAD_ATTR"]:
            _count += 1
            if live.on and not current.run.over:
                _filters_are_read()
        if "filters" not in vars(module):
            raise AttributeError("filters")
        return vars(module)["filters"]

    def __set__(self, module: Any, filters: object) -> None:
        vars(module)["filters"] = filters

    def __delete__(self, module: Any) -> None:
        del vars(module)["filters"]


_Hooked = type("module", (ModuleType,), {"filters": _Filters(), "__slots__": ()})


def take_over() -> None:
    warnings.__class__ = _Hooked


def _note_shown() -> None:
    run = current.run
    if run.thread.number in _announced:
        run.rebind(_SHOWN)
    elif not run.alone:
        run.rest_on("that it does not matter which thread is first to get a warning from C code")


@models("warnings", "_showwarnmsg")
def _show_unlocked(site: Site, _function: Any, /, message: Any) -> Any:
    _note_shown()
    return decline(site, message)


@models("_py_warnings", "_showwarnmsg")
def _show(site: Site, _function: Any, /, message: Any) -> Any:
    """C calls this with its lock held. Ours is held instead, since the filters were read."""
    if not _let_go():  # it was called from Python
        return decline(site, message)
    lock, me = Lock.of(_LOCK), current.run.thread
    try:
        _note_shown()
        current.run.rebind(_SHOWN)
        if _reserved == [(me, me.last_step)] and not me.joins_last_step:
            me.joins_last_step = True
            lock.acquire(site)
            me.joins_last_step = False
        else:
            lock.acquire(site)
        _reserved.clear()
        try:
            return decline(site, message)
        finally:
            lock.release(site)
    finally:
        _native._acquire_lock()


@models("_warnings", "_filters_mutated_lock_held")
def _with_the_real_lock(_site: Site, function: Any, /) -> None:
    _native._acquire_lock()
    try:
        function()
    finally:
        _native._release_lock()


declare(
    "_warnings",
    {
        "_acquire_lock": lambda site, _function: Lock.of(_LOCK).acquire(site),
        "_release_lock": lambda site, _function: Lock.of(_LOCK).release(site),
    },
)
