"""functools.cache and lru_cache, whose entries live in C."""

from collections.abc import Hashable, Sequence
from functools import lru_cache, partial
from types import FunctionType, MethodType
from typing import Any

from everypath.languages.python import inputs
from everypath.languages.python.heap.flags import Unobserved, live, preexisting
from everypath.languages.python.heap.identity import object_number
from everypath.languages.python.memory import granularity
from everypath.languages.python.memory.accesses import hooked, observe, perform
from everypath.languages.python.memory.footprints import key_part, writing_all
from everypath.languages.python.memory.native_calls import STORING, UNKNOWN
from everypath.languages.python.memory.registry import declare, models
from everypath.languages.python.runtime import current
from everypath.languages.python.runtime.resources import Resource
from everypath.languages.python.stdlib.pure_caches import is_pure_call, is_standard_cache
from everypath.model.accesses import WHOLE, Access, Site
from everypath.model.limits import LimitKind

# A call's part of the cache, and the types of its arguments: `f(1)` does not answer for `f(1.0)`.
_Key = tuple[Hashable, tuple[int, ...]]

_CACHE = "functools._lru_cache_wrapper"
_MISS: Site = "functools:cache:a miss"


class _Entries(Resource):
    """What this run knows about one cache."""

    bookkeeping = ("known",)

    def __init__(self, cached: Any) -> None:
        super().__init__(cached)
        self.known: set[object] = set()
        # The standard library caches only what it could work out again.
        with Unobserved():
            if is_standard_cache(cached):
                cached.cache_clear()
        info = _info(cached)
        self.room = None if info.maxsize is None else info.maxsize - info.currsize
        self.misses_before = info.misses
        # A call counts its hit or miss after its look-up, which may be after a clearing.
        self.may_miscount = False
        # A cache that was empty can be emptied again. One that was not must stay as it was.
        self.precious = id(cached) in preexisting and info.currsize > 0
        if id(cached) in preexisting and not self.precious:
            current.run.undo.restorers[id(cached)] = partial(type(cached).cache_clear, cached)
        # Once a run has filled the cache, the order of any two calls may decide what is evicted.
        self.evicting = f"functools:lru_cache:{getattr(cached, '__qualname__', '')} evicts"
        self.is_ordered = current.run.is_on(self.evicting)
        # C would call what is no Python function with no hook, and with no step before the store.
        # So the run uses a cache of ours in its place, unless that would lose entries.
        inner = cached.__wrapped__
        inner = inner.__func__ if type(inner) is MethodType else inner
        self.is_hooked = type(inner) is FunctionType
        self.twin: Any = None
        if not (self.is_hooked or info.currsize):
            with Unobserved():
                twin = lru_cache(**cached.cache_parameters())
                self.twin = twin(partial(self._missing, cached.__wrapped__))

    def part(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Hashable:
        return WHOLE if kwargs or self.is_ordered else key_part(args)

    def calling(self, _cached: Any, key: _Key) -> Sequence[Access]:
        return ((self.number, key[0], key not in self.known),)

    def _missing(self, function: Any, /, *args: Any, **kwargs: Any) -> Any:
        result = hooked(function, _MISS)(*args, **kwargs)
        if live.watching:
            observe(f"{_MISS} stored", tuple, ((self.number, self.part(args, kwargs), True),))
        return result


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
    hooked(cached.__wrapped__, site)  # which instruments it
    run, entries = current.run, _Entries.of(cached)
    key = entries.part(args, kwargs), tuple(map(id, map(type, args)))
    used = entries.twin or cached
    call = used if entries.is_hooked or entries.twin else partial(_unhooked, site, cached, key)
    try:
        result = perform(site, entries.calling, (cached, key), call, args, kwargs)
    finally:
        if entries.precious or entries.room is not None:
            misses = _info(used).misses - entries.misses_before
            run.needs.leaks |= entries.precious and misses != 0
            if entries.room is not None and misses > entries.room and len(run.threads) > 1:
                run.turn_on(entries.evicting)
    if key[0] is not WHOLE:
        entries.known.add(key)
    return result


def _unhooked(site: Site, cached: Any, key: _Key, /, *args: Any, **kwargs: Any) -> Any:
    """There is no step between the look-up and a function of C's."""
    if current.run.is_step(site):
        granularity.doubt(site, _Entries.of(cached).calling(cached, key), cached)
    return UNKNOWN(site + "<function>", cached, *args, **kwargs)


@models(_CACHE, "cache_clear")
def _clear(site: Site, method: Any, /) -> Any:
    entries = _Entries.of(method.__self__)
    current.run.needs.leaks |= entries.precious
    used = entries.twin or method.__self__
    perform(site, writing_all, (method.__self__,), used.cache_clear, ())
    if current.run.is_step(site) and granularity.may_overlap():
        cleared = writing_all(method.__self__)
        entries.may_miscount |= granularity.is_overlapped(granularity.doubted(site), cleared)
    entries.known.clear()
    entries.misses_before, entries.room = 0, _info(used).maxsize


@models(_CACHE, "cache_info")
def _inspect(site: Site, method: Any, /) -> Any:
    """Hits change it and are recorded as reads, so this counts as a write."""
    entries = _Entries.instances.get(object_number(method.__self__))
    used = (entries and entries.twin) or method.__self__
    info = perform(site, writing_all, (method.__self__,), used.cache_info, ())
    entries = _Entries.instances.get(object_number(method.__self__))
    if entries and entries.may_miscount:
        message = "the counts of a cache are read after a call has raced with cache_clear()"
        current.run.limit(LimitKind.UNMODELLED, message)
    return info


declare(_CACHE, {"*": STORING})
