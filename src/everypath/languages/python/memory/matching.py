"""The tests that a pattern is lowered to. Each makes the interpreter's reads, in the same order.

A test returns the parts that the inner patterns are matched against, or None if it fails.
"""

import sys
from collections.abc import Callable, Sequence
from functools import partial
from itertools import islice
from typing import Any

from everypath.languages.python.heap import kinds
from everypath.languages.python.memory import attributes, items, operators, unpacking
from everypath.languages.python.memory.accesses import hooked
from everypath.languages.python.memory.variables import Cell, Global
from everypath.model.accesses import Site

Parts = Sequence[Any] | None

# In the flags of `int`, `str` and the like, whose one positional pattern is for the subject itself.
_MATCHES_ITSELF = 1 << 22
_MISSING: Any = object()
_are_equal = operators.binary("eq")


class Subject(dict[Any, Any]):
    """Stands for what a pattern is matched against. `captured` is shared with its parts."""

    __slots__ = ("captured", "value")

    def __init__(self, value: Any, captured: dict[str, Any] | None = None) -> None:
        self.value = value
        self.captured = {} if captured is None else captured

    __len__ = sys.maxsize.__index__  # enough for any pattern, and no Python code runs for it

    def get(self, key: Any, missing: Any = None, /) -> Any:
        if type(key) is int:
            return self
        if type(key) is str:
            return self.value
        parts = key(self)
        return missing if parts is None else [Subject(part, self.captured) for part in parts]


def _if(matches: object) -> Parts:
    return () if matches else None


def _length(value: Any, site: Site) -> Any:
    return len(value) if type(value) is tuple else hooked(len, site)(value)


def _equal(other: Any, site: Site, subject: Subject) -> Parts:
    return _if(_are_equal(subject.value, other, site))


def _identical(constant: Any, subject: Subject) -> Parts:
    return _if(operators.identical(subject.value, constant))


def _capture(name: str, subject: Subject) -> Parts:
    subject.captured[name] = subject.value
    return ()


def _bind(name: str, variable: Global | Cell, subject: Subject) -> Parts:
    variable.value = subject.captured.pop(name)
    return ()


def _sequence(size: int, star: int | None, site: Site, subject: Subject) -> Parts:
    match subject.value:
        case [*_] if star is None:
            return _if(_length(subject.value, site) == size)
        case [*_]:
            return _if(size == 1 or _length(subject.value, site) >= size - 1)
    return None


def _item(index: int, site: Site, subject: Subject) -> Parts:
    if index < 0:
        index += _length(subject.value, site)
    return (items.item(subject.value, site)[index],)


def _unpack(size: int, star: int | None, site: Site, subject: Subject) -> Parts:
    """Its length has been seen to fit, but another thread may have changed that since."""
    if type(subject.value) is tuple and star is None:
        return subject.value
    shape = "".join(["*" if index == star else "_" for index in range(size)])
    source = iter(unpacking.unpack(subject.value, f"({shape})", site))
    if star is None:
        values = list(islice(source, size + 1))
        if len(values) > size:
            raise ValueError(f"too many values to unpack (expected {size})")
    else:
        values = list(islice(source, None))
    if len(values) < size - (star is not None):
        expected = size if star is None else f"at least {size - 1}"
        raise ValueError(f"not enough values to unpack (expected {expected}, got {len(values)})")
    if star is not None:
        end = star + len(values) - size + 1
        values[star:end] = [values[star:end]]
    return values


def _mapping(size: int, site: Site, subject: Subject) -> Parts:
    match subject.value:
        case {}:
            return _if(not size or _length(subject.value, site) >= size)
    return None


def _keys(keys: tuple[Any, ...], site: Site, subject: Subject) -> Parts:
    """The last part is for `_rest`."""
    mapping, values, seen = subject.value, [], set()
    get: Any = keys and attributes.read(mapping, "get", site).get
    for key in keys:
        if key in seen:
            raise ValueError(f"mapping pattern checks duplicate key ({key!r})")
        seen.add(key)
        values.append(hooked(get, site)(key, _MISSING))
        if values[-1] is _MISSING:
            return None
    return *values, (mapping, keys)


def _rest(site: Site, subject: Subject) -> Parts:
    mapping, keys = subject.value
    rest = hooked(dict, site)(mapping)
    for key in keys:
        del rest[key]
    return (rest,)


def _instance(cls: Any, count: int, named: tuple[str, ...], site: Site, subject: Subject) -> Parts:
    if not issubclass(type(cls), type):
        match None:
            case cls():  # Python words the error
                pass
    value, values = subject.value, []
    if not hooked(isinstance, site)(value, cls):
        return None
    positional = _positional_names(cls, count, site) if count else ()
    values += [value] * (count - len(positional))
    seen = set()
    for name in (*positional, *named):
        if type(name) is not str:
            raise TypeError(f"__match_args__ elements must be strings (got {_name(type(name))})")
        if name in seen:
            raise TypeError(f"{_name(cls)}() got multiple sub-patterns for attribute {name!r}")
        seen.add(name)
        values.append(hooked(getattr, site)(value, name, _MISSING))
        if values[-1] is _MISSING:
            return None
    return values


def _positional_names(cls: type, count: int, site: Site) -> tuple[Any, ...]:
    names = getattr(attributes.read(cls, "__match_args__", site), "__match_args__", _MISSING)
    if names is _MISSING:
        names, allowed = (), int(bool(kinds.class_flags(cls) & _MATCHES_ITSELF))
    elif type(names) is tuple:
        allowed = len(names)
    else:
        raise TypeError(f"{_name(cls)}.__match_args__ must be a tuple (got {_name(type(names))})")
    if allowed < count:
        patterns = f"{allowed} positional sub-pattern{'s' * (allowed != 1)}"
        raise TypeError(f"{_name(cls)}() accepts {patterns} ({count} given)")
    return tuple(names[:count])


def _name(cls: type) -> str:
    """As C's messages spell it."""
    is_native = kinds.traits_of_class(cls).base is cls and cls.__module__ != "builtins"
    return f"{cls.__module__}.{cls.__name__}" if is_native else cls.__name__


_TESTS: dict[str, Callable[..., Parts]] = {
    "equal": _equal,
    "identical": _identical,
    "capture": _capture,
    "bind": _bind,
    "sequence": _sequence,
    "item": _item,
    "unpack": _unpack,
    "mapping": _mapping,
    "keys": _keys,
    "rest": _rest,
    "instance": _instance,
}


def case(test: str, *arguments: Any) -> Callable[[Subject], Parts]:
    return partial(_TESTS[test], *arguments)
