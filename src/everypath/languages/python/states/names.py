"""Names for the objects from before the runs that are the same in every process.

A constant is named by its value, and anything else by a way to it from `sys.modules`.
"""

import os
import sys
from _blake2 import blake2b
from collections import deque
from collections.abc import Iterable
from gc import get_referents
from types import CodeType, FunctionType
from typing import Any, Final

from everypath.languages.python.heap.flags import preexisting
from everypath.languages.python.heap.kinds import ATOMS, HEAP_TYPE, class_flags, class_namespace

_SINGLETONS: Final = (..., NotImplemented)
# By id: the id of the object that leads to it, and by which key, index or attribute.
_ways: Final[dict[int, tuple[int, object]]] = {}
_indexed = 0
# Makes sure that an object with no name is taken for no other, in any process.
_salt: Final = os.urandom(16).hex()


def index_older_objects() -> None:
    """Call it between runs, when every object is where it was."""
    global _indexed
    if _indexed == len(preexisting):
        return
    _indexed = len(preexisting)
    _ways.clear()
    # This package is loaded late, so its names for things count as older in only some processes.
    loaded = [name for name in sorted(sys.modules) if not name.startswith(str(__package__))]
    modules = {name: sys.modules[name] for name in loaded}
    pending: deque[Any] = deque([modules])
    while pending:
        holder = pending.popleft()
        parent = 0 if holder is modules else id(holder)
        for label, value in _parts(holder):
            if id(value) in preexisting and id(value) not in _ways:
                _ways[id(value)] = parent, label
                pending.append(value)


def number_of(value: object) -> int:
    return int.from_bytes(blake2b(_name(value).encode(), digest_size=12).digest())


def _parts(holder: Any) -> Iterable[tuple[object, object]]:
    cls = type(holder)
    if cls is dict:
        return [item for item in holder.items() if type(item[0]) is str]
    if cls is list or cls is tuple:
        return enumerate(holder)
    if cls is FunctionType:
        return enumerate([holder.__defaults__, holder.__kwdefaults__, *(holder.__closure__ or ())])
    if issubclass(cls, type):
        return [("", class_namespace(holder))]
    # In the order of its own fields, each of which is told from the others by its class.
    return [] if issubclass(cls, set | frozenset | dict) else _fields(holder)


def _fields(holder: object) -> list[tuple[object, object]]:
    return [((at, type(each).__name__), each) for at, each in enumerate(get_referents(holder))]


def _name(value: Any) -> str:
    cls = type(value)
    if id(cls) in ATOMS or any(value is each for each in _SINGLETONS):
        return f"{cls.__name__} {value:x}" if cls is int else ascii(value)
    if cls is CodeType:
        constants = [_name(each) for each in value.co_consts]
        place = value.co_qualname, value.co_firstlineno, value.co_linetable
        return ascii((place, value.co_code, value.co_names, constants))
    if issubclass(cls, type) and not class_flags(value) & HEAP_TYPE:
        return repr(value)
    if id(value) in _ways:
        labels, key = [], id(value)
        while key:
            key, label = _ways[key]
            labels.append(label)
        return ascii(labels)
    if cls is tuple or cls is frozenset:
        members = list(map(_name, value))
        return f"{cls.__name__} {members if cls is tuple else sorted(members)}"
    return f"{_salt} {os.getpid()} {id(value)}"
