"""The methods of built-in containers, iterators and generators."""

from functools import partial
from typing import Any

from everypath.languages.python.heap.flags import live
from everypath.languages.python.heap.reprs import MISSING
from everypath.languages.python.memory import consumers, footprints, items, iteration, membership
from everypath.languages.python.memory.accesses import invoke, observe, perform, save_for_undo
from everypath.languages.python.memory.footprints import (
    MEASURES,
    READS,
    READS_DEEPLY,
    STORES,
    WRITES,
)
from everypath.languages.python.memory.native_calls import STORING, Uses, calling_back, taking
from everypath.languages.python.memory.registry import declare
from everypath.languages.python.memory.set_order import in_order, member
from everypath.languages.python.runtime import current
from everypath.languages.python.runtime.operations import Footprint
from everypath.model.accesses import Site

_READ = Uses(READS)
_COMPARE = Uses(READS_DEEPLY, READS_DEEPLY)
_MEASURE = Uses(MEASURES)
_CHANGE = Uses(WRITES, STORES, STORES)
_ABSORB = Uses(WRITES, iterates=True)
_MERGE = consumers.of_pairs(Uses(WRITES, READS, STORES))
_COLLECT = Uses(WRITES, collects=True)


def _one_key(footprint: Footprint, site: Site, method: Any, /, *args: Any, **kwargs: Any) -> Any:
    if kwargs or not args:
        return _CHANGE(site, method, *args, **kwargs)
    return items.keyed(site, footprint, method.__self__, method, *args)


def _subscript(choose: Any, site: Site, method: Any, /, *args: Any) -> Any:
    return _one_key(choose(method.__self__), site, method, *args)


def _add_member(site: Site, method: Any, /, *args: Any) -> Any:
    return _one_key(footprints.adding, site, method, *map(member, args))


def _pop(site: Site, method: Any, /, *args: Any, **kwargs: Any) -> Any:
    if args or kwargs:
        return _CHANGE(site, method, *args, **kwargs)
    save_for_undo(method.__self__)
    return perform(site, footprints.popping, (method.__self__,), method, ())


def _pop_member(site: Site, method: Any, /) -> Any:
    members = method.__self__
    save_for_undo(members)
    if live.watching:
        observe(site, footprints.popping, members)
    ordered = in_order(members)
    if ordered is members:
        return method()
    set.remove(members, ordered[0])
    return ordered[0]


def _search_list(site: Site, method: Any, /, *args: Any, **kwargs: Any) -> Any:
    if kwargs or len(args) != 1 or not current.run.is_step(site):
        return _COMPARE(site, method, *args, **kwargs)
    found = membership.scan(site, method.__self__, args[0])
    if method.__name__ == "count":
        return len(list(found))
    index = next(found, None)
    if method.__name__ == "__contains__":
        return index is not None
    return invoke([].index, args, {}) if index is None else index


def _remove(site: Site, method: Any, /, *args: Any, **kwargs: Any) -> Any:
    """It compares the entries with its argument, as `in` does."""
    if not (live.watching and args and membership.is_nested(args[0])):
        return _ABSORB(site, method, *args, **kwargs)
    values = method.__self__
    save_for_undo(values)
    uses = (values, WRITES), (values, READS_DEEPLY), (args[0], READS_DEEPLY)
    return perform(site, footprints.using, (values, uses), invoke, (method, args, kwargs))


def _sort(site: Site, method: Any, /, *args: Any, **kwargs: Any) -> None:
    """Two steps, between which the list looks empty to other threads."""
    values = method.__self__
    if live.watching and kwargs.get("key") is None and consumers.has_changeable_entries(values):
        observe(site, footprints.using, values, ((values, READS_DEEPLY),))
    if args or not current.run.is_step(site):
        _CHANGE(site, method, *args, **kwargs)
        return
    save_for_undo(values)
    observe(site, footprints.writing_all, values)
    taken = list.copy(values)
    list.clear(values)
    try:
        invoke(taken.sort, (), kwargs)
    finally:
        if live.watching:
            observe(site, footprints.writing_all, values)
        modified = list.__len__(values)
        list.__setitem__(values, slice(None), taken)
    if modified:
        raise ValueError("list modified during sort")


def _update(site: Site, method: Any, /, *args: Any, **kwargs: Any) -> Any:
    mapping = method.__self__
    if not (live.watching and items.is_globals(mapping)):
        return _MERGE(site, method, *args, **kwargs)
    before = mapping.copy()
    result = _MERGE(site, method, *args, **kwargs)
    for name, value in mapping.items():
        if before.get(name, MISSING) is not value:
            current.run.rebind(name)
    return result


def _walk(site: Site, method: Any, /) -> Any:
    ordered = in_order(method.__self__) is not method.__self__
    return iteration.SetWalk(method.__self__, site) if ordered else _MEASURE(site, method)


def _advance(site: Site, method: Any, /, *args: Any) -> Any:
    return iteration.advance(site, method.__self__, method, args)


declare("<tuple> <record> <view>", {"*": _COMPARE})
declare(
    "<list> <deque> <buffer> <dict> <set>",
    {
        "__len__ __bool__ __reversed__": _MEASURE,
        "__iter__": taking(0, _walk),
        "copy __copy__ __add__ __mul__ __or__ __and__ __sub__ __xor__ __ror__": _READ,
        "__eq__ __ne__ __lt__ __le__ __gt__ __ge__ __repr__ __str__ __reduce__": _COMPARE,
        "__getitem__": partial(_subscript, items.getting),
        "__setitem__": partial(_subscript, items.setting),
        "__delitem__": partial(_subscript, items.deleting),
        "append appendleft insert clear reverse rotate move_to_end": _CHANGE,
        "popleft popitem": _pop,
        "*": _ABSORB,  # when in doubt, a method changes its object
    },
)
declare("<list>", {"index count __contains__": _search_list, "sort": calling_back(_sort, "key")})
declare("<list> <deque>", {"remove": _remove, "pop": _pop})
declare("<deque>", {"index count __contains__": _COMPARE})
_LOOKING_IN_BYTES = "decode hex find index count startswith endswith tobytes tolist __contains__"
declare("<buffer>", {_LOOKING_IN_BYTES: _READ, "pop": _pop})
declare(
    "<dict>",
    {
        "get __contains__": partial(_one_key, footprints.looking_up),
        "setdefault __missing__": partial(_one_key, footprints.adding),
        "pop": partial(_one_key, footprints.removing),
        "keys values items": STORING,
        "update __init__ __ior__": _update,
    },
)
declare(
    "<set>",
    {
        "__contains__": partial(_one_key, footprints.looking_up),
        "add": _add_member,
        "remove discard": partial(_one_key, footprints.removing),
        "pop": taking(0, _pop_member),
        "update __init__ symmetric_difference_update": _COLLECT,
        "union symmetric_difference": Uses(READS, collects=True),
        "difference intersection issubset issuperset isdisjoint": _READ,
    },
)
declare("<iterator> <generator>", {"__next__": _advance, "__iter__": STORING, "*": _ABSORB})
declare("<generator>", {"send throw close": _advance})
