"""Lets the model of a Python function run that function's own body after all, observed."""

import sys
from collections.abc import Callable
from functools import cache
from operator import attrgetter
from typing import Any, Final

from everypath.languages.python.heap.flags import live
from everypath.model.accesses import Site

# A model that returns this has done nothing, and the function goes on with its own body.
DECLINED: Final[Any] = object()
_declined: list[bool] = []


def gives_way() -> bool:
    """What a function with a model asks as it is entered."""
    return live.on and not (_declined and _declined.pop())


def decline(site: Site, /, *args: Any, **kwargs: Any) -> Any:
    """Call the function whose model has this site, with the arguments that the model got."""
    function = function_at(site)
    _declined.append(True)
    try:
        return function(*args, **kwargs)
    finally:
        _declined.clear()


@cache
def function_at(site: Site) -> Callable[..., Any]:
    module, _, name = site.partition(":")
    found = attrgetter(name)(sys.modules[module])
    function: Callable[..., Any] = getattr(found, "__func__", found)
    return function
