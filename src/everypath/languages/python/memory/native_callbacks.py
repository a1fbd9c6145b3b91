"""Built-in methods that C code can reach, and so may call with no hook between.

`seen.append` may be an argument, an argument's attribute, or kept in the object that is called.
The call then uses the method's object too.
"""

import posix
import random
import time
from datetime import date
from functools import partial
from gc import get_referents
from types import BuiltinFunctionType, MethodDescriptorType, MethodType, MethodWrapperType
from typing import Any, Final

from everypath.languages.python.heap import kinds, stacks
from everypath.languages.python.heap.flags import live
from everypath.languages.python.heap.kinds import ATOMS, Traits, traits_of
from everypath.languages.python.memory import granularity
from everypath.languages.python.memory.accesses import Native
from everypath.languages.python.memory.footprints import (
    READS,
    READS_DEEPLY,
    WRITES,
    Use,
    writing_all,
)
from everypath.languages.python.runtime import current, lost_time
from everypath.model.accesses import Site
from everypath.model.limits import LimitKind

_BOUND: Final = (BuiltinFunctionType, MethodWrapperType)
_SHARED_RANDOM: Final = vars(random)["_inst"]
_ONLY_READING: Final = ("get", "__getitem__", "__contains__", "__len__", "copy", "count", "index")


def holder_of(function: Any) -> Any:
    """The C object that a call may find callbacks in, or None."""
    is_method = issubclass(type(function), _BOUND) or type(function) is MethodType
    holder = function.__self__ if is_method else function
    if id(type(holder)) in ATOMS or (traits := traits_of(holder)).is_static:
        return None
    is_callable = traits.kind == kinds.PLAIN and traits.is_native("__call__")
    return holder if is_callable or (traits.kind >= kinds.OPAQUE and not traits.is_array) else None


def reached(holder: Any, arguments: list[Any]) -> list[Use]:
    """What the built-in methods within reach of a call would use."""
    uses: list[Use] = []
    level = arguments + get_referents(holder)
    for value in arguments:
        if (traits := traits_of(value)).kind < kinds.BUFFER and not traits.is_static:
            # A `Condition` has its lock's methods as attributes, for Python code to call.
            uses += [use for each in _attributes(value, traits) for use in _called(each)]
    seen = {id(holder)}
    while level:
        value = level.pop()
        if id(type(value)) in ATOMS or id(value) in seen:
            continue
        seen.add(id(value))
        if traits_of(value).kind >= kinds.OPAQUE:
            level += get_referents(value)
        else:
            uses += _called(value, is_likely=True)
    return uses


def filling(site: Site, tables: list[Any], call: Native, /, *parts: Any) -> Any:
    """A `defaultdict` calls back too, and is changed if C code looks a missing key up in it."""
    sizes = list(map(dict.__len__, tables))
    try:
        return call(*parts)
    finally:
        for table, size in zip(tables, sizes, strict=True):
            if live.watching and dict.__len__(table) != size:
                granularity.doubt(site, writing_all(table), table)


def _attributes(value: Any, traits: Traits) -> list[Any]:
    if not traits.has_attributes or traits.kind == kinds.LOCAL:
        return []
    found = [*traits.namespace(value).values()] if traits.namespace else []
    if traits.base is object:
        found += get_referents(value)  # its slots
    if (members := traits.models.get("<built-in members>")) is None:
        members = traits.models["<built-in members>"] = _built_in_members(traits)
    return found + [m.__get__(value) if type(m) is MethodDescriptorType else m for m in members]


def _built_in_members(traits: Traits) -> list[Any]:
    """Such as `write = list.append`."""
    return [
        member
        for cls in kinds.class_mro(traits.cls)
        if kinds.traits_of_class(cls).base is not cls
        for name, member in kinds.class_namespace(cls).items()
        if not name.startswith("_")
        if issubclass(type(member), _BOUND)
        or (type(member) is MethodDescriptorType and issubclass(traits.cls, member.__objclass__))
    ]


def _is_receiver(method: Any, first: tuple[Any, ...]) -> bool:
    return bool(first) and first[0] is not None and issubclass(type(first[0]), method.__objclass__)


def _called(function: Any, is_likely: bool = False) -> list[Use]:
    if type(function) is partial:
        inner = function.func
        if type(inner) is MethodDescriptorType and _is_receiver(inner, function.args[:1]):
            inner = inner.__get__(function.args[0])
        is_native_class = type(inner) is type and kinds.traits_of_class(inner).base is inner
        if not (is_native_class or issubclass(type(inner), _BOUND)):
            return []
        given = [each for each in function.args if traits_of(each).kind >= kinds.VIEW]
        return _called(inner, is_likely) + [(each, READS) for each in given]
    if not issubclass(type(function), _BOUND):
        return []
    owner = function.__self__
    traits = traits_of(owner)
    if is_likely and traits.kind in (kinds.LOCK, kinds.QUEUE):
        message = f"C code may call {function.__qualname__} by itself"
        current.run.limit(LimitKind.UNMODELLED, message)
    if is_likely:
        _note_outside_source(owner, function.__name__)
    if traits.kind < kinds.VIEW or traits.is_constant:
        return []
    if traits.kind >= kinds.ITERATOR and not traits.is_array:
        return [(owner, READS)]  # which changes it
    name = function.__name__
    may_add = name == "__getitem__" and traits.member("__missing__")
    return [(owner, READS_DEEPLY if name in _ONLY_READING and not may_add else WRITES)]


def _note_outside_source(owner: Any, name: str) -> None:
    """As pydantic calls `default_factory=datetime.now`, where no model can take its place."""
    is_date = issubclass(type(owner), type) and issubclass(owner, date)
    if owner is time or (is_date and name in ("now", "today", "utcnow")):
        lost_time.note_bypass()
    elif owner is _SHARED_RANDOM or (owner is posix and name in ("urandom", "getrandom")):
        message = f"C code may call {name} by itself"
        current.run.limit(LimitKind.RANDOM, message, stacks.caller_of_packages())
