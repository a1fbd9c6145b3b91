"""Symbolic keys and indices: a branch for each entry that one could pick, and one for none."""

from collections import Counter, OrderedDict, deque
from collections.abc import Callable
from types import FunctionType, MappingProxyType, NoneType
from typing import Any, Final

from everypath.languages.python.inputs.booleans import both, some
from everypath.languages.python.inputs.containers import plain_inside
from everypath.languages.python.inputs.integers import SymbolicInt, is_integer, narrow
from everypath.languages.python.inputs.lists import holds_items, settle, settle_compared
from everypath.languages.python.inputs.proxies import is_proxy, peek, plain
from everypath.languages.python.inputs.ranges import in_range
from everypath.languages.python.inputs.strings import SymbolicString, holds, lifted
from everypath.languages.python.interpreter import FROZEN_DICTS

_ROWS: Final = (list, tuple, deque, bytearray, str, bytes, range)
_KEY_VIEW: Final[type] = type({0: 0}.keys())
_COLLECTIONS: Final[tuple[Any, ...]] = (dict, set, frozenset, list, tuple, deque, *FROZEN_DICTS)
# A lookup that misses in one of these leaves no trace of the key.
_FORGETFUL: Final = frozenset(
    {dict, set, frozenset, OrderedDict, Counter, MappingProxyType, *FROZEN_DICTS}
)
# Comparing a proxy with a value that has one of these calls no tested code, and pins nothing.
_PLAIN_EQUALITY: Final[list[object]] = [
    kind.__eq__ for kind in (object, NoneType, int, float, str, bytes)
]
_LONGEST_TABLE: Final = 256


def key(container: Any, wanted: Any, storing: bool = False) -> Any:
    """The key to use on a built-in container.

    It is concrete, unless it matches no entry. Then it depends on every key in the container, and
    checks again when it is used, in case another thread has added one.
    """
    settle(container)
    if not _is_symbolic(wanted):
        return wanted
    if isinstance(container, _ROWS):
        return _index(container, wanted)
    entries = _entries(container)
    if not all(map(_compares_plainly, entries)):
        return plain_inside(wanted)
    if any(_equal(wanted, entry) for entry in entries):
        return _map_proxies(peek, wanted)
    if storing:
        return plain_inside(wanted)
    if type(container) not in _FORGETFUL:
        return wanted

    def recheck() -> None:
        any(_equal(wanted, entry) for entry in _entries(container))

    return _map_proxies(lambda proxy: _missing(proxy, recheck), wanted)


def release(used: Any) -> None:
    """A KeyError may hand on what `key` returned, which must be pinned like any other from now."""
    _map_proxies(lambda proxy: setattr(proxy, "recheck_", None), used)


def item(container: Any, wanted: Any) -> Any:
    """`container[wanted]`."""
    kind = type(container)
    if not _is_symbolic(wanted) or type(getattr(kind, "__getitem__", None)) is FunctionType:
        return container[wanted]
    if kind in (str, bytes) and len(container) <= _LONGEST_TABLE:
        return lifted(container)[wanted]
    if issubclass(kind, (*_ROWS, dict, MappingProxyType, *FROZEN_DICTS)):
        wanted = key(container, wanted)
        try:
            return container[wanted]
        finally:
            release(wanted)
    return container[plain_inside(wanted)]


def contains(wanted: Any, container: Any) -> Any:
    """`wanted in container`, as one condition where it can be."""
    kind = type(container)
    method = getattr(kind, "__contains__", None)
    settle(wanted)
    if holds_items(wanted):
        settle_compared(wanted, container)
    if is_proxy(container) and method is not None:
        return method(container, wanted)
    if not _is_symbolic(wanted) or type(method) is FunctionType:
        return wanted in container
    if kind in (str, bytes):
        return holds(container, wanted)
    if kind is range and is_integer(wanted):
        return in_range(wanted, container)
    if isinstance(container, (*_COLLECTIONS, _KEY_VIEW)):
        entries = _entries(container)
        if all(map(_compares_plainly, entries)) and _compares_plainly(wanted):
            return some(*[_equal(wanted, entry) for entry in entries])
    elif isinstance(container, (str, bytes, bytearray)):
        return plain(wanted) in container
    return wanted in container


def _is_symbolic(wanted: Any) -> bool:
    kind = type(wanted)
    if kind is slice:
        return is_proxy(wanted.start) or is_proxy(wanted.stop) or is_proxy(wanted.step)
    return any(map(_is_symbolic, wanted)) if kind is tuple else is_proxy(wanted)


def _entries(container: Any) -> list[Any]:
    """Read past any methods of a subclass."""
    settle(container)
    for kind in _COLLECTIONS:
        if isinstance(container, kind):
            return list(kind.__iter__(container))
    return list(container)


def _compares_plainly(value: Any) -> bool:
    if type(value) is tuple:
        return all(map(_compares_plainly, value))
    return type(peek(value)).__eq__ in _PLAIN_EQUALITY


def _equal(a: Any, b: Any) -> Any:
    if type(a) is tuple and type(b) is tuple:
        return len(a) == len(b) and both(*map(_equal, a, b))
    return a is b or a == b


def _map_proxies(function: Callable[[Any], Any], wanted: Any) -> Any:
    if type(wanted) is tuple:
        return tuple(_map_proxies(function, part) for part in wanted)
    return function(wanted) if is_proxy(wanted) else wanted


def _missing(proxy: Any, recheck: Callable[[], object]) -> Any:
    kind = type(proxy)
    if not proxy.run_.open or not issubclass(kind, (SymbolicInt, SymbolicString)):
        return proxy
    twin = kind(proxy.concrete_, proxy.term_ if issubclass(kind, SymbolicInt) else proxy.parts_)
    twin.recheck_ = recheck
    return twin


def _size(row: Any) -> int:
    return int(next(kind for kind in _ROWS if isinstance(row, kind)).__len__(row))


def _index(row: Any, wanted: Any) -> Any:
    if type(wanted) is slice:
        size = _size(row)
        return slice(
            _slice_end(wanted.start, size), _slice_end(wanted.stop, size), plain(wanted.step)
        )
    if not is_integer(wanted):
        return wanted

    def locate() -> int | None:
        size = _size(row)
        if wanted < 0:
            return narrow(wanted, -size, -1) if wanted >= -size else None
        return narrow(wanted, 0, size - 1) if wanted < size else None

    if locate() is not None:
        return peek(wanted)
    overridden = type(type(row).__getitem__) is FunctionType
    return wanted if overridden else _missing(wanted, locate)


def _slice_end(end: Any, size: int) -> Any:
    """All ends beyond the same edge give the same slice."""
    if not is_proxy(end) or not is_integer(end):
        return end
    if end >= size:
        return peek(end)
    return peek(end) if end < -size else narrow(end, -size, size - 1)
