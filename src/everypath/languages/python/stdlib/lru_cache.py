"""functools.cache and lru_cache, whose entries live in C."""

import sys
from collections.abc import Sequence
from typing import Any

from everypath.languages.python import inputs
from everypath.languages.python.heap.flags import Unobserved, live, old
from everypath.languages.python.heap.identity import object_number
from everypath.languages.python.memory.accesses import perform
from everypath.languages.python.memory.footprints import key_part, reading_all, writing_all
from everypath.model.accesses import WHOLE, Access, Site

# In a cache this small, any call may evict any other's entry.
SMALL = 32


class _Entries:
    """What this run knows about one cache."""

    def __init__(self, cached: Any) -> None:
        self.number = object_number(cached)
        self.known: set[object] = set()
        # The standard library caches only what it could work out again.
        if str(cached.__module__).partition(".")[0] in sys.stdlib_module_names:
            cached.cache_clear()
        info = _info(cached)
        self.small = info.maxsize is not None and info.maxsize <= SMALL
        self.misses_before = info.misses
        # A cache that was empty can be emptied again. One that was not must stay as it was.
        self.precious = id(cached) in old and info.currsize > 0
        if id(cached) in old and not self.precious:
            live.run.undo.restorers[id(cached)] = cached.cache_clear

    def calling(self, _cached: Any, part: Any) -> Sequence[Access]:
        return ((self.number, part, part not in self.known),)


def _info(cached: Any) -> Any:
    with Unobserved():
        return cached.cache_info()


def _entries(cached: Any) -> _Entries:
    return live.run.state(object_number(cached), _Entries, cached)


def call_cached(site: Site, cached: Any, /, *args: Any, **kwargs: Any) -> Any:
    """Two threads can both miss: the call is a step, and so is entering the function."""
    entries = _entries(cached)
    if live.symbolic:
        args = tuple(map(inputs.plain, args))
    part = WHOLE if kwargs or entries.small else key_part(args)
    try:
        result = perform(site, entries.calling, (cached, part), cached, args, kwargs)
    finally:
        if entries.precious and _info(cached).misses != entries.misses_before:
            live.run.needs.leaks = True
    if part is not WHOLE:
        entries.known.add(part)
    return result


def _clear(site: Site, method: Any, /) -> Any:
    entries = _entries(method.__self__)
    live.run.needs.leaks |= entries.precious
    perform(site, writing_all, (method.__self__,), method, ())
    entries.known.clear()


def _inspect(site: Site, method: Any, /) -> Any:
    live.run.scheduler.current.effects += 1  # hits change it, and are recorded as reads
    return perform(site, reading_all, (method.__self__,), method, ())


METHODS: dict[str, Any] = {"cache_clear": _clear, "cache_info": _inspect}
