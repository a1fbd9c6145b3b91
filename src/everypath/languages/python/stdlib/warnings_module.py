"""`warnings`. From 3.14 its C code has a lock, which `catch_warnings` holds over several steps."""

import _warnings
import warnings
from _thread import RLock
from typing import Any

from everypath.languages.python.heap.flags import live, rebound
from everypath.languages.python.memory import attributes, operators
from everypath.languages.python.memory.accesses import observe
from everypath.languages.python.memory.declining import decline
from everypath.languages.python.memory.registry import declare, models
from everypath.languages.python.runtime import current
from everypath.languages.python.runtime.resources import per_run
from everypath.languages.python.sync.locks import Lock
from everypath.model.accesses import Site

_native: Any = _warnings
_LOCK = RLock()  # stands for that lock, which a thread must never really hold at a switch
# Is among the rebound names once a run has shown a warning while it had several threads.
_SHOWN = "<warning shown>"
# The thread that has just found the lock free in order to warn, and in which step.
_reserved: list[tuple[object, int]] = per_run([])


def before_warning(site: Site) -> None:
    """`warnings.warn` counts its caller's frames, so it has no model. This is what it reads."""
    while live.watching:
        for name in ("filters", "showwarning", "_showwarnmsg_impl"):
            attributes.read(warnings, name, site)
        operators.look(warnings.filters, site)
        if not hasattr(_native, "_acquire_lock"):
            return
        lock, me = Lock.of(_LOCK), current.run.thread
        if _SHOWN in rebound and lock.owner is not me:
            lock.take(site)
            _reserved[:] = [(me, me.last_step)]
            return
        # One that is not shown only waits for the lock, so two such do not conflict.
        observe(site, lock.reading)
        if lock.owner in (None, me):
            return
        lock.wait(site)


@models("_py_warnings", "_showwarnmsg")
def _show(site: Site, _function: Any, /, message: Any) -> Any:
    """C calls this with its lock held. Ours is held instead, since the filters were read."""
    try:
        _native._release_lock()
    except RuntimeError:  # it was called from Python
        return decline(site, message)
    lock, me = Lock.of(_LOCK), current.run.thread
    try:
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
        "warn": None,
        "_acquire_lock": lambda site, _function: Lock.of(_LOCK).acquire(site),
        "_release_lock": lambda site, _function: Lock.of(_LOCK).release(site),
    },
)
