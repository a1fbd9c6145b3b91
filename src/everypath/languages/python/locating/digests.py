"""A value as a short text that is the same in another process, made without its own methods."""

from __future__ import annotations

import builtins
from binascii import crc32
from collections import deque
from itertools import islice

TYPE_CHECKING = False  # importing typing would slow every test of a script
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable, Iterator
    from typing import Any

_LONGEST = 300
_DEEPEST = 4
_BIG = 1 << 63
_SEQUENCES = (list, tuple, deque)
_SCALARS: tuple[Any, ...] = (str, int, bytes, bytearray)
_SETS = (set, frozenset)
_TABLES: tuple[Any, ...] = (dict, vars(builtins).get("frozendict", dict))
CONTAINERS = (dict, bytearray, *_SEQUENCES, *_SETS)
# Their reprs say all that there is to them.
_PLAIN_MODULES = frozenset("datetime decimal fractions ipaddress pathlib uuid".split())
_PLAIN_TYPES = (type(None), bool, float, complex, range, slice)


def digest(value: object, parts: int) -> int | float | str:
    """Looks at no more than so many parts of it."""
    if type(value) is int and -_BIG < value < _BIG:
        return value
    if type(value) is float and value == value:
        return value
    try:
        return _shortened(_text(value, [parts], 0))
    except Exception:  # another thread changed it, or it is half made
        return "?"


def attribute(value: object, name: str) -> object:
    try:
        return _fields(value).get(name)
    except Exception:
        return None


def _shortened(text: str) -> str:
    if len(text) <= _LONGEST:
        return text
    return f"{text[:_LONGEST]}…{crc32(text.encode(errors='replace')):x}"


def _text(value: Any, budget: list[int], depth: int) -> str:
    kind = type(value)
    budget[0] -= 1
    if kind in _PLAIN_TYPES:
        return repr(value)
    for base in _SCALARS:
        if issubclass(kind, base):
            is_long = base is not int and base.__len__(value) > 10 * _LONGEST
            return _ends(base, value) if is_long else _shortened(base.__repr__(value))
    if budget[0] < 0 or depth == _DEEPEST:
        return "…"

    def each(values: Iterable[object]) -> list[str]:
        return [
            _text(item, budget, depth + 1)
            for item in islice(values, max(budget[0], 0))
            if budget[0] > 0
        ]

    for sequence in _SEQUENCES:
        if issubclass(kind, sequence):
            # From the end, as that is where a list grows.
            items = each(_backwards(sequence, value))[::-1]
            return _listed("()" if sequence is tuple else "[]", items, sequence.__len__(value))
    for table in _TABLES:
        if issubclass(kind, table):
            items = each(part for pair in reversed(table.items(value)) for part in pair)
            pairs = [f"{key}: {item}" for key, item in zip(items[::2], items[1::2], strict=False)]
            return _listed("{}", pairs[::-1], table.__len__(value))
    if kind in _SETS:
        return _listed("{}", sorted(each(value)) if len(value) <= budget[0] else [], len(value))
    return _object(value, each)


def _object(value: Any, each: Callable[[Iterable[object]], list[str]]) -> str:
    kind = type(value)
    if kind.__module__.partition(".")[0] in _PLAIN_MODULES:
        return repr(value)
    if kind.__module__ == "re" and kind.__name__ in ("Pattern", "Match"):
        shown = (value.pattern, value.flags) if kind.__name__ == "Pattern" else (value[0],)
        return f"{kind.__name__}({', '.join(each(shown))})"
    if issubclass(kind, BaseException):
        return f"{kind.__name__}({', '.join(each(value.args))})"
    if issubclass(kind, type) or kind.__name__ in ("function", "method", "module"):
        return str(value.__name__)
    fields = _fields(value)
    pairs = (f"{name}={text}" for name, text in zip(fields, each(fields.values()), strict=False))
    return f"{kind.__name__}({', '.join(pairs)})"


def _fields(value: object) -> dict[str, object]:
    kind = type(value)
    if kind.__dictoffset__:
        found = object.__getattribute__(value, "__dict__")
        return found if type(found) is dict else {}
    fields = {}
    for owner in kind.__mro__:
        for name, slot in vars(owner).items() if "__slots__" in vars(owner) else ():
            if type(slot).__name__ == "member_descriptor":
                try:
                    fields[name] = slot.__get__(value)
                except AttributeError:
                    continue
    return fields


def _backwards(sequence: Any, value: object) -> Iterator[object]:
    return (sequence.__getitem__(value, -n) for n in range(1, sequence.__len__(value) + 1))


def _ends(base: Any, value: object) -> str:
    head, tail = (base.__getitem__(value, part) for part in (slice(100), slice(-100, None)))
    return f"{head!r}…{tail!r} ({base.__len__(value)} long)"


def _listed(brackets: str, items: list[str], size: int) -> str:
    hidden = [f"…{size - len(items)} more"] * (size > len(items))
    return brackets[0] + ", ".join(hidden + items) + brackets[1]
