"""Turns results into values that can be compared between runs. None of the tested code is run."""

import re
from collections import OrderedDict, deque
from enum import Enum
from types import MemberDescriptorType
from typing import Any

from everypath.languages.python.heap import kinds
from everypath.languages.python.heap.kinds import class_mro, class_namespace, traits_of
from everypath.languages.python.heap.reprs import MISSING, stored_attribute
from everypath.languages.python.memory.addresses import Address
from everypath.model.scenarios import OBJECT, RAISES, UNCOMPARED, Value

_DEEPEST, _MOST_PARTS = 8, 2_000
_ATOMS: tuple[Any, ...] = (bool, int, float, str, bytes, complex, type(None), bytearray)
_SEQUENCES: tuple[tuple[Any, str], ...] = ((list, "[]"), (tuple, "()"), (deque, "deque([])"))
_CONTAINERS = (*_ATOMS, list, tuple, deque, dict, set, frozenset)
_ADDRESS = re.compile(r"(?<= at )0x[0-9a-f]{8,}\b")


class Raising(str):
    """In place of a result: the name of an exception, whose message may hold anything."""

    __slots__ = ()


def reader_of(result: object, subject: object) -> str:
    """The function of the prelude that takes its items as a part of the call, if it needs one."""
    traits = traits_of(result)
    if result is subject or traits.kind == kinds.OPAQUE or not traits.member("__iter__"):
        return ""
    if traits.member("__next__"):
        return "items_of"
    is_lazy = traits.member("__len__") and not issubclass(traits.cls, (*_CONTAINERS, Enum))
    if is_lazy and traits.member("items") and traits.member("__getitem__"):
        return "entries_of"
    return "items_of" if is_lazy else ""


class Describer:
    """Use it when the run is over: a result may be part of the object, and change with it."""

    def __init__(self, subject: object) -> None:
        self._subject = subject
        self._numbers: dict[int, int] = {}
        self._is_in_set = False
        self._parts_left = _MOST_PARTS

    def value(self, result: Any, depth: int = 0) -> Value:
        cls = type(result)
        if cls is Raising:
            return RAISES, str(result)
        self._parts_left = self._parts_left - 1 if depth else _MOST_PARTS
        if cls is Address or result is self._subject or depth > _DEEPEST or self._parts_left < 0:
            return "the object" if result is self._subject else UNCOMPARED
        if issubclass(cls, Enum):
            return f"{cls.__name__}.{result._name_}"
        if atom := next((each for each in _ATOMS if issubclass(cls, each)), None):
            is_vast = atom is int and int.bit_length(result) > 4_000
            return f"{int(result):x}" if is_vast else _ADDRESS.sub("0x...", atom.__repr__(result))
        for base, label in _SEQUENCES:
            if issubclass(cls, base):
                return label, *[self.value(each, depth + 1) for each in base.__iter__(result)]
        if issubclass(cls, dict):
            ordered: Any = OrderedDict if issubclass(cls, OrderedDict) else dict
            pairs = [self._pair(key, each, depth) for key, each in ordered.items(result)]
            return "{}", *(pairs if ordered is OrderedDict else sorted(pairs, key=repr))
        if issubclass(cls, set | frozenset):
            members = (set if issubclass(cls, set) else frozenset).__iter__(result)
            return "{}", *sorted([self._member(each, depth) for each in members], key=repr)
        return self._object(result, depth)

    def _pair(self, key: object, value: object, depth: int) -> Value:
        return ":", self._member(key, depth), self.value(value, depth + 1)

    def _member(self, value: object, depth: int) -> Value:
        """Members are sorted, so they cannot be told by numbers that follow their order."""
        was_in_set, self._is_in_set = self._is_in_set, True
        described, self._is_in_set = self.value(value, depth + 1), was_in_set
        return described

    def _object(self, result: Any, depth: int) -> Value:
        traits = traits_of(result)
        name = traits.cls.__name__
        if traits.is_static or name in ("function", "method"):
            return str(getattr(result, "__name__", name))
        has_value = traits.member("__eq__") is not object.__eq__
        if has_value and traits.is_native("__eq__") and traits.kind == kinds.PLAIN:
            return _ADDRESS.sub("0x...", traits.base.__repr__(result))
        fields = [
            ("=", field, self.value(value, depth + (1 if has_value else _DEEPEST // 2)))
            for field, value in _fields(result)
            if has_value or field[:1] != "_" or _has_property(result, field.lstrip("_"))
        ]
        if has_value:
            return f"{name}()", *fields
        number = "" if self._is_in_set else self._numbers.setdefault(id(result), len(self._numbers))
        return OBJECT, name, number, *fields


def _has_property(value: object, name: str) -> bool:
    return type(traits_of(value).member(name)) is property


def _fields(value: object) -> list[tuple[str, object]]:
    traits = traits_of(value)
    names = list(traits.namespace(value)) if traits.namespace else []
    for cls in class_mro(traits.cls)[: class_mro(traits.cls).index(traits.base)]:
        names += [
            n for n, each in class_namespace(cls).items() if type(each) is MemberDescriptorType
        ]
    pairs = [(name, stored_attribute(value, name)) for name in sorted(map(str, names))]
    return [pair for pair in pairs if pair[1] is not MISSING]
