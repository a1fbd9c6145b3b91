"""Built-ins that look into each item that they are given, and not only at the whole."""

from collections.abc import Callable
from functools import partial
from gc import get_referents
from itertools import chain, compress
from typing import Any

from everypath.languages.python.heap import kinds
from everypath.languages.python.heap.flags import live
from everypath.languages.python.heap.kinds import traits_of
from everypath.languages.python.memory import footprints, iteration, operators
from everypath.languages.python.memory.accesses import invoke, perform, save_for_undo
from everypath.languages.python.memory.footprints import READS_DEEPLY, READS_ITEMS, WRITES
from everypath.languages.python.memory.native_calls import (
    CHANGING_FIRST,
    INSPECTING,
    LAZY,
    READING,
    Uses,
)
from everypath.languages.python.memory.registry import Model
from everypath.languages.python.memory.set_order import in_order
from everypath.model.accesses import Site

Look = Callable[..., Any]

READING_ITEMS = Uses(first=READS_ITEMS, rest=READS_ITEMS, iterates=True)
_ROWS = (kinds.TUPLE, kinds.LIST, kinds.DEQUE)
_STREAMS = (kinds.ITERATOR, kinds.GENERATOR)


def _each(look: Look, source: Any, site: Site, among: tuple[int, ...] = _ROWS + _STREAMS) -> Any:
    traits = traits_of(source)
    if traits.kind not in among or traits.member("keys"):
        return source
    return map(partial(look, site=site), in_order(source))


def comparing(site: Site, function: Any, /, *args: Any, **kwargs: Any) -> Any:
    """`sorted`, `max`, `sum`, `any` and the like. A stream's items are read as they come."""
    if not live.watching or not args or kwargs.get("key") is not None:
        return READING(site, function, *args, **kwargs)
    if len(args) > 1 and function is not sum:
        return INSPECTING(site, function, *args, **kwargs)
    args = _each(operators.look_deeply, args[0], site, _STREAMS), *args[1:]
    return READING_ITEMS(site, function, *args, **kwargs)


def ordering(site: Site, function: Any, /, *args: Any, **kwargs: Any) -> Any:
    """`heappush`, `insort` and the like, which change a list and compare its entries."""
    if not (live.watching and args and kwargs.get("key") is None and has_changeable_entries(*args)):
        return CHANGING_FIRST(site, function, *args, **kwargs)
    save_for_undo(args[0])
    uses = [(args[0], WRITES), *[(value, READS_DEEPLY) for value in args]]
    return perform(site, footprints.using, (args[0], uses), invoke, (function, args, kwargs))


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
            args = (_each(operators.look, args[0], site),)
        return model(site, function, *args, **kwargs)

    return unpacking


def starmap(site: Site, function: Any, /, *args: Any, **kwargs: Any) -> Any:
    if len(args) == 2:
        args = args[0], _each(operators.spread, args[1], site)
    return LAZY(site, function, *args, **kwargs)


def filtering(site: Site, function: Any, /, *args: Any, **kwargs: Any) -> Any:
    if len(args) == 2 and args[0] is None:
        args = None, _each(operators.test, args[1], site)
    return LAZY(site, function, *args, **kwargs)


def chaining(site: Site, function: Any, /, *args: Any, **kwargs: Any) -> Any:
    if function is not chain or kwargs:
        return LAZY(site, function, *args, **kwargs)
    return flattening(site, chain.from_iterable, args)


def flattening(site: Site, function: Any, /, *args: Any, **kwargs: Any) -> Any:
    """`chain.from_iterable`, which starts a loop over each item."""
    sources = [map(partial(iteration.iterate, site=site), in_order(source)) for source in args]
    return LAZY(site, function, *sources, **kwargs)
