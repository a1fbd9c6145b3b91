"""Locked changes that a reader who takes no lock can see half made, such as `dict.update`.

Such a change is one step until the search sees such a reader race with it. From then on the real
call is made and taken back, and its writes are made again one step at a time, in CPython's order.
"""

from collections.abc import Callable, Iterator
from functools import partial
from itertools import compress, count
from operator import is_not
from typing import Any, Final

from everypath.languages.python.heap import kinds
from everypath.languages.python.heap.flags import live
from everypath.languages.python.heap.kinds import traits_of
from everypath.languages.python.memory import (
    critical_sections,
    footprints,
    granularity,
    heap_writes,
)
from everypath.languages.python.memory.accesses import Native, invoke
from everypath.languages.python.memory.critical_sections import Stage
from everypath.languages.python.runtime import current
from everypath.languages.python.runtime.resources import per_run
from everypath.model.accesses import SIZE, WHOLE, Site

# Given the container, a copy from before the call, and the call: takes the call back, and gives its
# stages. None if they are not known.
Staging = Callable[[Any, Any, Native, tuple[Any, ...], dict[str, Any]], list[Stage] | None]

MAX_STAGES: Final = 5_000
# By id: the size that a set or a deque seems to have. Nothing else of them can be seen half made.
seeming_sizes: dict[int, int] = per_run({})


def staged(site: Site, container: Any, staging: Staging, call: Any = invoke) -> Native:
    """What to make the call with, in place of `invoke`, once its step has come."""
    if not current.run.is_step(site):
        return call  # type: ignore[no-any-return]
    current.run.rebind(critical_sections.WATCHED)
    return partial(_call, site + "~", container, staging, call)


def _call(
    site: Site, container: Any, staging: Staging, call: Any, function: Any, args: Any, kwargs: Any
) -> Any:
    run, kind = current.run, traits_of(container).kind
    marks = [critical_sections.unlocked_view(container)]
    if not (granularity.may_overlap() and granularity.is_overlapped(site, marks)):
        return call(function, args, kwargs)
    base: Any = traits_of(container).base
    before = list(base.items(container) if kind == kinds.DICT else base.__iter__(container))
    first = len(run.record.steps)
    try:
        result = call(function, args, kwargs)
    except Exception:
        _replay(site, container, staging, first, (before, function, args, kwargs), failed=True)
        raise
    _replay(site, container, staging, first, (before, function, args, kwargs))
    return result


def _replay(
    site: Site, container: Any, staging: Staging, first: int, call: Any, failed: bool = False
) -> None:
    run = current.run
    # If it called Python code, other threads could see there how far it had got.
    inner = [step.thread for step in run.record.steps[first:]]
    if set(inner) - {run.thread.number} or (inner and staging is sifting):
        return
    # These two read their stages off the arguments, which a call that failed did not use up.
    is_known = not (failed and staging in (sifting, merging))
    if failed and staging is sifting and not _differences(call[0], container):
        return  # such as a pop from an empty heap
    stages = staging(container, *call) if is_known else None
    if stages is None:
        if not inner:
            granularity.note_race(container)
    elif len(stages) > MAX_STAGES:
        granularity.note_race(container)
        for _, write in stages:
            write()
    elif len(stages) == 1:
        stages[0][1]()
    elif stages:
        critical_sections.run_locked(container, site, stages, _CELLS_KNOWN.get(staging))
    seeming_sizes.pop(id(container), None)


def _storing(cells: list[Any], index: int, value: object) -> Stage:
    return (index,), partial(list.__setitem__, cells, index, value)


def _cutting(cells: list[Any], size: int, old_size: int) -> list[Stage]:
    cut = partial(list.__delitem__, cells, slice(size, None))
    return [((SIZE, *range(size, old_size)), cut)] * (size < old_size)


def _take_back(cells: list[Any], before: list[Any]) -> list[Any]:
    after = list.copy(cells)
    list.__setitem__(cells, slice(None), before)
    return after


def _differences(before: list[Any], after: list[Any]) -> list[int]:
    return list(compress(count(), map(is_not, before, after)))


def shifting(cells: list[Any], before: list[Any], *_: Any) -> list[Stage]:
    """A list grows and then moves its items up, or moves them down and then shrinks."""
    after = _take_back(cells, before)
    stages = [_storing(cells, index, after[index]) for index in _differences(before, after)]
    if len(after) <= len(before):
        return stages + _cutting(cells, len(after), len(before))
    # A reader of a new cell that is still empty waits for it.
    return [((), partial(list.extend, cells, after[len(before) :])), *reversed(stages)]


def inserting(cells: list[Any], before: list[Any], *_: Any) -> list[Stage]:
    """The same, by a loop of CPython's own. The others use `memmove`, whose order is its own."""
    return shifting(cells, before)


def appending(cells: list[Any], before: list[Any], *_: Any) -> list[Stage]:
    """`extend` with something whose length it does not know."""
    added = enumerate(_take_back(cells, before)[len(before) :], len(before))
    return [((SIZE, index), partial(list.append, cells, value)) for index, value in added]


def sorting(cells: list[Any], *_: Any) -> list[Stage]:
    """A list looks empty while it is sorted."""
    after = list.copy(cells)
    return [((), partial(list.clear, cells)), ((WHOLE,), partial(list.extend, cells, after))]


def reversing(cells: list[Any], before: list[Any], *_: Any) -> list[Stage]:
    after, last = _take_back(cells, before), len(before) - 1
    order = sorted(_differences(before, after), key=lambda index: min(index, last - index))
    return [_storing(cells, index, after[index]) for index in order]


def sifting(
    heap: list[Any], before: list[Any], function: Any, args: Any, _: Any
) -> list[Stage] | None:
    """heapq's swaps are worked out again on a copy."""
    writes = heap_writes.of_call(function.__name__, before, args[1:2])
    if writes is None or len(writes.cells) != len(heap) or _differences(writes.cells, heap):
        return None
    after = _take_back(heap, before)
    grown = [((), partial(list.extend, heap, args[1:2]))] * (len(after) > len(before))
    stores = [_storing(heap, index, value) for index, value in writes.stores]
    return [*_cutting(heap, len(after), len(before)), *grown, *stores]


def merging(table: Any, before: Any, _: Any, args: Any, kwargs: Any) -> list[Stage] | None:
    """A dict takes one key after another, unless it is empty and can copy another's table."""
    source = args[0] if args else {}
    is_dict = traits_of(source).kind == kinds.DICT
    if is_dict and not before and not kwargs:
        return []
    if not (is_dict or type(source) in (list, tuple)):
        return None
    pairs = [*(dict.items(source) if is_dict else source), *kwargs.items()]
    if any(type(pair) not in (list, tuple) for pair in pairs):
        return None
    if WHOLE in [footprints.key_part(key) for key, _ in (*pairs, *before)]:
        return None
    dict.clear(table)
    dict.update(table, before)
    return list(_stores(table, pairs))


def _stores(table: Any, pairs: list[Any]) -> Iterator[Stage]:
    keys = set(dict.keys(table))
    for key, value in pairs:
        parts = footprints.key_part(key), *[SIZE] * (key not in keys)
        keys.add(key)
        yield parts, partial(dict.__setitem__, table, key, value)


def resizing(container: Any, before: list[Any], method: Any, args: Any, _: Any) -> list[Stage]:
    """A set or a deque changes by one item at a time, and a full deque adds before it drops."""
    base: Any = traits_of(container).base
    old, new = len(before), base.__len__(container)
    sizes = list(range(old, new, 1 if new > old else -1))[1:]
    name = method.__name__
    if name in ("append", "appendleft", "extend", "extendleft", "__iadd__"):
        is_listed = type(args[0]) in (list, tuple)
        added = 1 if name.startswith("append") else len(args[0]) if is_listed else new - old
        sizes += [new] * (old < new < old + added) + [new + 1] * (old + added > new > 0)
    elif name in ("symmetric_difference_update", "__ixor__"):
        dropped = sum(not set.__contains__(container, member) for member in before)
        sizes = [
            *range(old - 1, old - dropped - 1, -1),
            *range(old - dropped + 1, new + dropped + 1),
        ]
    seem = partial(seeming_sizes.__setitem__, id(container))
    return [((SIZE,), partial(seem, size)) for size in (*sizes, new)]


# How many cells a reader may see of these and still get only what the stages show. One that has
# checked its index as a sort begins can find any item there.
_CELLS_KNOWN: Final[dict[Staging, int]] = {shifting: 1, sorting: 0}


def length(function: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    """Calls `len` or `__len__`."""
    if seeming_sizes and live.on:
        container = args[0] if args else function.__self__
        if id(container) in seeming_sizes and traits_of(container).is_native("__len__"):
            return seeming_sizes[id(container)]
    return invoke(function, args, kwargs)
