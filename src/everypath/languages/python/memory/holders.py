"""What an object of C's uses besides itself, which the program may reach by another name too.

The collector knows of some, such as an XML element's `attrib`. Of the rest we know only that they
were handed to the call that made the object, as an array is to `nditer`.
"""

from collections.abc import Iterable, Sequence
from gc import get_referents
from types import BuiltinFunctionType
from typing import Any

from everypath.languages.python.heap import kinds
from everypath.languages.python.heap.flags import inherited, rebound
from everypath.languages.python.heap.identity import memory_owner, object_number
from everypath.languages.python.heap.kinds import traits_of
from everypath.languages.python.runtime import current
from everypath.languages.python.runtime.resources import per_run
from everypath.model.accesses import WHOLE, Access

# One location for the flags of all arrays, since `array.flags` does not tell whose it is.
ARRAY_FLAGS = "<array flags>"
# By id, since holding one would keep its buffer exported: its class, what it was made from, and
# whether it may write that. An array is given by its number.
_ties: dict[int, tuple[type, list[Any], bool]] = per_run({})


def tie(made: object, sources: Iterable[object], may_write: bool) -> None:
    """A call has made an object that may go on using the memory of its arguments."""
    owners = [memory_owner(each) for each in sources if _has_memory(each)]
    kept = [object_number(each) if traits_of(each).weak else each for each in owners]
    if kept := [each for each in kept if type(each) is not bytes]:
        _ties[id(made)] = type(made), kept, may_write
    else:
        _ties.pop(id(made), None)


def _has_memory(value: object) -> bool:
    traits = traits_of(value)
    return traits.kind == kinds.BUFFER or bool(traits.behind) or traits.cls.__name__ == "mmap"


def tied_to(value: object, writes: bool) -> Sequence[Access]:
    tied = _ties.get(id(value))
    if not tied or tied[0] is not type(value):
        return ()
    numbers = [each if type(each) is int else object_number(each) for each in tied[1]]
    return [(number, WHOLE, writes and tied[2]) for number in numbers]


def touching_flags(writes: bool) -> Sequence[Access]:
    """No read is recorded until some run has changed an array's flags beside other threads."""
    if writes:
        current.run.rebind(ARRAY_FLAGS)
        current.run.rebind("flags", inherited)
    return ((object_number(tie), ARRAY_FLAGS, writes),) if ARRAY_FLAGS in rebound else ()


def inside(value: Any, writes: bool) -> Sequence[Access]:
    """What else a use of an iterator or an opaque object touches."""
    traits = traits_of(value)
    accesses = [*tied_to(value, writes)] if _ties else []
    module, name = traits.base.__module__, traits.base.__name__
    if traits.kind == kinds.ITERATOR and _ties:  # `finditer` calls a method of its scanner
        for method in get_referents(value):
            if issubclass(type(method), BuiltinFunctionType):
                accesses += tied_to(method.__self__, writes)
    elif name == "flagsobj":
        accesses += touching_flags(writes)
    elif name == "Context" and module == "decimal":
        flags, traps = map(object_number, (value.flags, value.traps))
        accesses += (flags, WHOLE, writes), (traps, WHOLE, writes)
    elif traits.kind == kinds.OPAQUE and module not in _KEEPING_APART and not traits.behind:
        accesses += [(object_number(each), WHOLE, writes) for each in _containers(value)]
    return accesses


# These never hand out a container of their own, or only store the program's.
_KEEPING_APART = frozenset(["_io", "sqlite3", "_asyncio", "_contextvars", "_random", "builtins"])


def _containers(value: Any) -> list[Any]:
    found = [v for v in get_referents(value) if kinds.LIST <= traits_of(v).kind <= kinds.BUFFER]
    if found and (namespace := traits_of(value).namespace):
        attributes = {id(namespace(value)), *map(id, namespace(value).values())}
        return [each for each in found if id(each) not in attributes]
    return found
