"""Built-ins that go through what they are given, and may look into each item.

Most take no lock for that. So where such a call races, it is handed an observed iterator, and each
item is a step.
"""

from collections.abc import Callable
from functools import partial
from gc import get_referents
from itertools import chain, compress
from types import MethodType
from typing import Any

from everypath.languages.python.heap import kinds
from everypath.languages.python.heap.flags import live
from everypath.languages.python.heap.kinds import traits_of
from everypath.languages.python.inputs import is_proxy
from everypath.languages.python.interpreter import FROZEN_DICTS
from everypath.languages.python.memory import footprints, iteration, operators, stages
from everypath.languages.python.memory.accesses import (
    hooked,
    invoke,
    observe,
    perform,
    save_for_undo,
)
from everypath.languages.python.memory.footprints import READS_DEEPLY, READS_ITEMS, WRITES, Locks
from everypath.languages.python.memory.granularity import LAZY_ITERATORS
from everypath.languages.python.memory.iteration import Walk
from everypath.languages.python.memory.membership import is_nested
from everypath.languages.python.memory.native_calls import (
    CHANGING_FIRST,
    INSPECTING,
    LAZY,
    READING,
    STORING,
    Callback,
    Uses,
)
from everypath.languages.python.memory.registry import Model
from everypath.languages.python.memory.set_order import in_order
from everypath.languages.python.memory.stand_ins import Items, Keys, is_merged_by_key
from everypath.languages.python.runtime import current
from everypath.model.accesses import Site

Look = Callable[..., Any]

READING_ITEMS = Uses(first=READS_ITEMS, rest=READS_ITEMS, iterates=True, locks=Locks.ALL)
_READING_STREAM = Uses(rest=READS_ITEMS, iterates=True, locks=Locks.ALL)
_TAKING_APART = Uses(WRITES)
_ROWS = (kinds.PLAIN, kinds.TUPLE, kinds.VIEW, kinds.LIST, kinds.DEQUE)
_PLAIN = (tuple, list, dict)
_equal, _add = operators.binary("eq"), operators.binary("add")
_STREAMS = (kinds.ITERATOR, kinds.GENERATOR)


def walking(model: Model, into: type | None = None, at: slice = slice(1)) -> Model:
    """It goes through the arguments at those places, locking only what `into(...)` would."""

    def with_walks(site: Site, function: Any, /, *args: Any, **kwargs: Any) -> Any:
        if site in live.slow and current.run.is_step(site):
            walked = list(args)
            walked[at] = [iteration.consumed(source, site, into) for source in args[at]]
            return model(site, function, *walked, **kwargs)
        return model(site, function, *args, **kwargs)

    return with_walks


def lazily(model: Model, at: slice = slice(None)) -> Model:
    """It makes an iterator that goes through the arguments at those places."""

    def with_walks(site: Site, function: Any, /, *args: Any, **kwargs: Any) -> Any:
        if LAZY_ITERATORS in current.run.plan.racy:
            walked = list(args)
            walked[at] = [iteration.lazily(source, site) for source in args[at]]
            return model(site, function, *walked, **kwargs)
        return model(site, function, *args, **kwargs)

    return with_walks


def _each(look: Look, source: Any, site: Site, among: tuple[int, ...] = _ROWS + _STREAMS) -> Any:
    traits = traits_of(source)
    is_mapping = traits.member("keys") or (traits.member("__getattr__") and look is operators.look)
    is_value = id(type(source)) in kinds.ATOMS or type(source) is range or is_proxy(source)
    is_iterable = traits.member("__iter__") and not is_value
    if (traits.kind not in among or is_mapping or not is_iterable) and not isinstance(source, Walk):
        return source
    return map(partial(look, site=site), in_order(source))


def comparing(site: Site, function: Any, /, *args: Any, **kwargs: Any) -> Any:
    """`sorted`, `max`, `sum`, `any` and the like. A stream's items are read as they come."""
    if not live.watching or not args:
        return READING(site, function, *args, **kwargs)
    if len(args) > 1 and function is not sum:
        return (INSPECTING if kwargs.get("key") is None else STORING)(
            site, function, *args, **kwargs
        )
    if site in live.slow and current.run.is_step(site):
        args = iteration.consumed(args[0], site, list if function is sorted else None), *args[1:]
    if kwargs.get("key") is not None:
        return READING(site, function, *args, **kwargs)
    items = _each(operators.look_deeply, args[0], site, _STREAMS)
    model = READING_ITEMS if items is args[0] else _READING_STREAM
    return model(site, function, items, *args[1:], **kwargs)


def sifting(site: Site, function: Any, /, *args: Any, **kwargs: Any) -> Any:
    """`heappush` and the like, which lock a list, change it and compare its entries."""
    if not (live.watching and args and issubclass(type(args[0]), list)):
        return CHANGING_FIRST(site, function, *args, **kwargs)
    return changing_and_comparing(site, function, args, kwargs, args, stages.sifting)


def changing_and_comparing(
    site: Site,
    function: Any,
    args: tuple[Any, ...],
    kwargs: dict[str, Any],
    compared: tuple[Any, ...],
    staging: stages.Staging,
) -> Any:
    """The first of `compared` is the list, whose entries are compared with the others."""
    cells = compared[0]
    save_for_undo(cells)
    uses = [(cells, WRITES)]
    if kwargs.get("key") is None and has_changeable_entries(*compared):
        uses += [(value, READS_DEEPLY) for value in compared]
    call = stages.staged(site, cells, staging)
    return perform(site, footprints.using, (cells, uses, Locks.ALL), call, (function, args, kwargs))


def bisecting(site: Site, function: Any, /, *args: Any, **kwargs: Any) -> Any:
    """It takes no lock, and `insort` then calls the `insert` of what is not exactly a list."""
    if not args or not kinds.LIST <= traits_of(args[0]).kind <= kinds.BUFFER:
        return INSPECTING(site, function, *args, **kwargs)
    if current.run.is_step(site) or (live.watching and type(args[0]) is not list):
        return invoke(function, (Items(args[0], site, deeply=True), *args[1:]), kwargs)
    if live.watching and function.__name__.startswith("insort"):
        return changing_and_comparing(site, function, args, kwargs, args[:2], stages.shifting)
    model = CHANGING_FIRST if function.__name__.startswith("insort") else INSPECTING
    return model(site, function, *args, **kwargs)


def has_changeable_entries(entries: Any, *others: Any) -> bool:
    """Whether comparing them reads a container. A heap can be long, so C does the looking."""
    level = [*others, *(list.__iter__(entries) if issubclass(type(entries), list) else ())]
    while level:
        samples = dict(zip(map(id, map(type, level)), level, strict=True))
        found = {key: traits_of(sample).kind for key, sample in samples.items()}
        if any(kinds.TUPLE < kind <= kinds.BUFFER for kind in found.values()):
            return True
        tuples = {key for key, kind in found.items() if kind == kinds.TUPLE}
        level = get_referents(*compress(level, map(tuples.__contains__, map(id, map(type, level)))))
    return False


def of_pairs(model: Model) -> Model:
    """`dict(pairs)`, and its kin."""

    def unpacking(site: Site, function: Any, /, *args: Any, **kwargs: Any) -> Any:
        if live.watching and len(args) == 1:
            args = (pairs(args[0], site),)
        return model(site, function, *args, **kwargs)

    return unpacking


def pairs(source: Any, site: Site) -> Any:
    is_step = current.run.is_step(site)
    if is_merged_by_key(source):
        return Keys(source, site) if is_step or traits_of(source).kind < kinds.VIEW else source
    if issubclass(type(source), FROZEN_DICTS):
        return source
    if is_step and traits_of(source).kind != kinds.DICT:
        source = iteration.consumed(source, site)
    return _each(operators.look, source, site)


def starmap(site: Site, function: Any, /, *args: Any, **kwargs: Any) -> Any:
    if len(args) == 2:
        args = args[0], _each(operators.spread, args[1], site)
    return LAZY(site, function, *args, **kwargs)


def _judged(look: Look, function: Any, site: Site, /, *args: Any) -> Any:
    return look(hooked(function, site)(*args), site)


def filtering(site: Site, function: Any, /, *args: Any, **kwargs: Any) -> Any:
    """`filter`, `takewhile` and the like, which take the truth of what their predicate gives."""
    if len(args) == 2 and args[0] is None:
        args = None, _each(operators.test, args[1], site)
    elif args and callable(args[0]):
        args = partial(_judged, operators.test, args[0], site), *args[1:]
    return LAZY(site, function, *args, **kwargs)


def reducing(site: Site, method: Any, /, *args: Any) -> Any:
    """An iterator's `__reduce__` gives what it was made from, and none of our stand-ins."""
    parts = _TAKING_APART(site, method, *args)
    if type(parts) is tuple and type(method.__self__) in (map, filter, zip, enumerate):
        return parts[0], tuple(map(_original, parts[1])), *parts[2:]
    return parts


def _original(value: Any) -> Any:
    if type(value) is MethodType and type(value.__self__) is Callback:
        return value.__self__.function
    if type(value) is partial and value.func is _judged:
        return value.args[1]
    if type(value) is map:
        parts: Any = value.__reduce__()
        look, source, *_ = parts[1]
        if type(look) is partial and look.func is operators.test:
            return _original(source)
    return iteration.unwrapped(value)


def selecting(site: Site, function: Any, /, *args: Any, **kwargs: Any) -> Any:
    """`compress`."""
    if len(args) == 2:
        args = args[0], _each(operators.test, args[1], site)
    elif "selectors" in kwargs:
        kwargs["selectors"] = _each(operators.test, kwargs["selectors"], site)
    return LAZY(site, function, *args, **kwargs)


class _Key:
    """Stands for a value that C code keeps, and compares with others later."""

    __slots__ = ("site", "value")

    def __init__(self, value: Any, site: Site) -> None:
        self.value, self.site = value, site

    def __eq__(self, other: Any) -> bool:
        other = other.value if type(other) is _Key else other
        return self.value is other or bool(_equal(self.value, other, self.site))


def until_sentinel(site: Site, function: Any, /, *args: Any) -> Any:
    """`iter(function, sentinel)`."""
    if len(args) == 2 and is_nested(args[1]):
        args = args[0], _Key(args[1], site)
    return LAZY(site, function, *args)


def grouping(site: Site, function: Any, /, *args: Any, **kwargs: Any) -> Any:
    """`groupby`, which compares each key with the first of its group."""
    key = args[1] if len(args) == 2 else kwargs.pop("key", None)
    first: list[Any] = []

    def looking(item: Any) -> Any:
        value = item if key is None else hooked(key, site)(item)
        if not is_nested(value):
            first.clear()
            return value
        if first and live.watching:
            uses = [footprints.as_operand(each, READS_DEEPLY) for each in (first[0], value)]
            observe(site + "<", footprints.using, value, uses, Locks.ALL)
        if not (first and _is_surely_equal(first[0], value)):
            first[:] = [value]
        return value

    if len(args) == 2:
        return LAZY(site, function, args[0], looking, **kwargs)
    return LAZY(site, function, *args, key=looking, **kwargs)


def _is_surely_equal(left: Any, right: Any) -> bool:
    """It runs none of the program's code, which would then be run twice."""
    passed: list[Any] = []
    footprints.reading_inside((left, right), -1, passed=passed)
    return (
        not live.symbolic
        and all(id(type(v)) in kinds.ATOMS or type(v) in _PLAIN for v in passed)
        and left == right
    )


def _adding(site: Site, total: Any, item: Any) -> Any:
    return _add(total, item, site)


def accumulating(site: Site, function: Any, /, *args: Any, **kwargs: Any) -> Any:
    """With no function it adds."""
    if len(args) < 2 and kwargs.get("func") is None:
        kwargs["func"] = partial(_adding, site)
    elif len(args) == 2 and args[1] is None:
        args = args[0], partial(_adding, site)
    return LAZY(site, function, *args, **kwargs)


def chaining(site: Site, function: Any, /, *args: Any, **kwargs: Any) -> Any:
    if function is not chain or kwargs:
        return LAZY(site, function, *args, **kwargs)
    return flattening(site, chain.from_iterable, args)


def flattening(site: Site, function: Any, /, *args: Any, **kwargs: Any) -> Any:
    """`chain.from_iterable`, which starts a loop over each item."""
    is_shared = LAZY_ITERATORS in current.run.plan.racy
    walk = partial(iteration.lazily if is_shared else iteration.iterate, site=site)
    sources = [map(walk, walk(source) if is_shared else in_order(source)) for source in args]
    return LAZY(site, function, *sources, **kwargs)
