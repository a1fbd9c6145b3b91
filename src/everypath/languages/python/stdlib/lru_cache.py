"""functools.cache and lru_cache, whose entries live in C."""

import sys
from collections.abc import Sequence
from functools import partial
from types import FunctionType
from typing import Any

from everypath.languages.python import inputs
from everypath.languages.python.heap.flags import Unobserved, live, preexisting
from everypath.languages.python.memory import granularity
from everypath.languages.python.memory.accesses import hooked, perform
from everypath.languages.python.memory.footprints import key_part, writing_all
from everypath.languages.python.memory.native_calls import STORING
from everypath.languages.python.memory.registry import declare, models
from everypath.languages.python.runtime import current
from everypath.languages.python.runtime.resources import Resource
from everypath.languages.python.stdlib.pure_caches import is_pure_call
from everypath.model.accesses import WHOLE, Access, Site

# In a cache this small, any call may evict any other's entry.
SMALL = 32
_CACHE = "functools._lru_cache_wrapper"


class _Entries(Resource):
    """What this run knows about one cache."""

    def __init__(self, cached: Any) -> None:
        super().__init__(cached)
        self.known: set[object] = set()
        # The standard library caches only what it could work out again.
        is_standard = str(cached.__module__).partition(".")[0] in sys.stdlib_module_names
        if is_standard and type(cached.__wrapped__) is FunctionType:
            cached.cache_clear()
        info = _info(cached)
        self.small = info.maxsize is not None and info.maxsize <= SMALL
        self.room = (info.maxsize or sys.maxsize) - info.currsize
        self.misses_before = info.misses
        # A cache that was empty can be emptied again. One that was not must stay as it was.
        self.precious = id(cached) in preexisting and info.currsize > 0
        if id(cached) in preexisting and not self.precious:
            current.run.undo.restorers[id(cached)] = cached.cache_clear

    def calling(self, _cached: Any, part: Any) -> Sequence[Access]:
        return ((self.number, part, part not in self.known),)


def _info(cached: Any) -> Any:
    with Unobserved():
        return cached.cache_info()


@models(_CACHE, "__call__")
def _call(site: Site, method: Any, /, *args: Any, **kwargs: Any) -> Any:
    """Two threads can both miss: the call is a step, and so is entering the function."""
    cached = method.__self__
    if live.symbolic:
        args = tuple(map(inputs.plain, args))
    if is_pure_call(cached, args, kwargs):
        with Unobserved():
            return cached(*args, **kwargs)
    is_native = hooked(cached.__wrapped__, site) is not cached.__wrapped__  # also instruments it
    entries = _Entries.of(cached)
    part = (
        WHOLE if kwargs or entries.small or len(entries.known) >= entries.room else key_part(args)
    )
    call = partial(_with_native_function, site, cached, part) if is_native else cached
    try:
        result = perform(site, entries.calling, (cached, part), call, args, kwargs)
    finally:
        if entries.precious and _info(cached).misses != entries.misses_before:
            current.run.needs.leaks = True
    if part is not WHOLE:
        entries.known.add(part)
    return result


def _with_native_function(site: Site, cached: Any, part: Any, /, *args: Any, **kwargs: Any) -> Any:
    """There is no step between the look-up and a function of C's."""
    if current.run.is_step(site):
        granularity.doubt(site, _Entries.of(cached).calling(cached, part), cached)
    return cached(*args, **kwargs)


@models(_CACHE, "cache_clear")
def _clear(site: Site, method: Any, /) -> Any:
    entries = _Entries.of(method.__self__)
    current.run.needs.leaks |= entries.precious
    perform(site, writing_all, (method.__self__,), method, ())
    entries.known.clear()


@models(_CACHE, "cache_info")
def _inspect(site: Site, method: Any, /) -> Any:
    """Hits change it and are recorded as reads, so this counts as a write."""
    return perform(site, writing_all, (method.__self__,), method, ())


declare(_CACHE, {"*": STORING})
