"""Setting a context variable writes the current context, which another thread may be reading."""

from typing import Any

from greenlet import getcurrent

from everypath.languages.python.heap.flags import live
from everypath.languages.python.memory.accesses import observe
from everypath.languages.python.memory.footprints import writing_all
from everypath.languages.python.memory.native_calls import STORING
from everypath.languages.python.memory.registry import models
from everypath.languages.python.runtime import current
from everypath.languages.python.runtime.interrupts import EVERY_SAFEPOINT
from everypath.model.accesses import Site


@models("_contextvars.ContextVar", "set reset")
def _set(site: Site, method: Any, /, *args: Any, **kwargs: Any) -> Any:
    current.run.thread.effects += 1
    if current.run.interrupts:  # a handler shares the main thread's, and no access stands for `get`
        current.run.turn_on(EVERY_SAFEPOINT)
    if live.watching and (context := getcurrent().gr_context) is not None:
        observe(site, writing_all, context)
    return STORING(site, method, *args, **kwargs)
