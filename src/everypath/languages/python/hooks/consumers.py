"""Built-ins that look into each item that they are given, and not only at the whole."""

from collections.abc import Callable
from functools import partial
from itertools import chain
from typing import Any

from everypath.languages.python.hooks import iteration, operators
from everypath.languages.python.hooks.footprints import READS_ITEMS
from everypath.languages.python.hooks.natives import LAZY, READING, Model, Uses
from everypath.languages.python.hooks.ordering import in_order
from everypath.languages.python.runtime import kinds
from everypath.languages.python.runtime.kinds import traits_of
from everypath.languages.python.runtime.live import live
from everypath.model.accesses import Site

Look = Callable[..., Any]

_READING_ITEMS = Uses(first=READS_ITEMS, rest=READS_ITEMS, iterates=True)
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
    if len(args) == 1 or function is sum:
        args = _each(operators.look_deeply, args[0], site, _STREAMS), *args[1:]
    return _READING_ITEMS(site, function, *args, **kwargs)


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
