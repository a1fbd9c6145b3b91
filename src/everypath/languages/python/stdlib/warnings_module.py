"""`warnings`. From 3.14 its C code has a lock, which `catch_warnings` holds over several steps."""

import _warnings
import warnings
from _thread import RLock
from typing import Any

from everypath.languages.python.heap.flags import live
from everypath.languages.python.memory import attributes, operators
from everypath.languages.python.memory.accesses import observe
from everypath.languages.python.memory.registry import declare, models
from everypath.languages.python.runtime import current
from everypath.languages.python.sync.locks import Lock
from everypath.model.accesses import Site

_native: Any = _warnings
_LOCK = RLock()  # stands for that lock, which a thread must never really hold at a switch


def before_warning(site: Site) -> None:
    """`warnings.warn` counts its caller's frames, so it has no model. This is what it reads."""
    while live.watching:
        for name in ("filters", "showwarning", "_showwarnmsg_impl"):
            attributes.read(warnings, name, site)
        operators.look(warnings.filters, site)
        if not hasattr(_native, "_acquire_lock"):
            return
        # It only waits for the lock, so two warnings do not conflict.
        lock = Lock.of(_LOCK)
        observe(site, lock.reading)
        if lock.owner in (None, current.run.thread):
            return
        lock.wait(site)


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
