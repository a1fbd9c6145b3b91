"""Calls of C code in a run whose readings of the clock are followed.

C reads a number without asking its methods. So a conversion hands the trend on here, and code that
could look inside a reading, or refuse its class, gets the plain value.
"""

import math
from datetime import timedelta
from types import ModuleType
from typing import Any, Final

from everypath.languages.python import inputs
from everypath.languages.python.heap.flags import live
from everypath.languages.python.heap.kinds import traits_of
from everypath.languages.python.runtime import readings
from everypath.languages.python.runtime.readings import BASES, following, plain, trend_of
from everypath.languages.python.runtime.trends import total

# These store a number, or use it through its methods.
_CAREFUL_MODULES: Final = frozenset(
    """builtins _operator operator _heapq _bisect collections _collections itertools functools
    _functools _queue _thread _asyncio _contextvars _weakref weakref types _abc""".split()
)
_CAREFUL_MATH: Final = (math.floor, math.ceil, math.trunc, math.isfinite, math.isnan, math.isinf)
_CONTAINERS: Final = (tuple, list, dict, set, frozenset, BaseException)
_UNITS: Final = {
    "days": 86_400,
    "seconds": 1,
    "microseconds": 1e-6,
    "milliseconds": 1e-3,
    "minutes": 60,
    "hours": 3600,
    "weeks": 604_800,
}


def call(function: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    if args and id(type(first := args[0])) in BASES:
        if function is type and len(args) == 1:
            return BASES[id(type(first))]
        if function is int and len(args) == 1 and not kwargs:
            return readings.whole(first, int)
        if function is float or getattr(function, "__name__", "").endswith("fromtimestamp"):
            return following(trend_of(first), _call(function, (plain(first), *args[1:]), kwargs))
    if function is timedelta:
        trend = None
        for name, value in (*zip(_UNITS, args, strict=False), *kwargs.items()):
            part = trend_of(value)
            trend = total(trend, part and part.scaled(_UNITS.get(name, 1)))
        named = {name: plain(value) for name, value in kwargs.items()}
        return following(trend, _call(function, tuple(map(plain, args)), named))
    if not _is_careful(function):
        args, kwargs = _plain_inside(args, set()), _plain_inside(kwargs, set())
    return _call(function, args, kwargs)


def _call(function: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    return inputs.call(function, args, kwargs) if live.symbolic else function(*args, **kwargs)


def _is_careful(function: Any) -> bool:
    if isinstance(function, type):
        return function.__module__ in _CAREFUL_MODULES or issubclass(function, _CONTAINERS)
    owner = getattr(function, "__self__", function)
    if owner is not None and issubclass(type(owner), ModuleType):
        return owner.__name__ in _CAREFUL_MODULES or function in _CAREFUL_MATH
    if issubclass(type(owner), type):
        return _is_careful(owner)
    return traits_of(owner).base.__module__ in _CAREFUL_MODULES


def _plain_inside(value: Any, seen: set[int]) -> Any:
    """Lists and dicts are changed in place. That is no write, since their values stay equal."""
    kind = type(value)
    if kind is tuple:
        items = tuple([_plain_inside(item, seen) for item in value])
        return value if list(map(id, items)) == list(map(id, value)) else items
    if (kind is list or kind is dict) and id(value) not in seen:
        seen.add(id(value))
        for key, item in list(enumerate(value) if kind is list else value.items()):
            if (new := _plain_inside(item, seen)) is not item:
                value[key] = new
    return plain(value)
