"""Short texts for values, made without running the tested code's own `__repr__`."""

import reprlib
from collections import deque
from enum import Enum
from types import MemberDescriptorType
from typing import Any

from everypath.languages.python.heap import identity, kinds
from everypath.languages.python.heap.unpatched import Unpatched
from everypath.languages.python.inputs import peek
from everypath.languages.python.interpreter import FROZEN_DICTS
from everypath.model.terms import is_vast

_numbers: dict[str, dict[int, int]] = {}
_SHORT = 10**18


class _Shortener(reprlib.Repr):
    def __init__(self) -> None:
        super().__init__()
        self.maxlevel = 2
        self.maxlist = self.maxtuple = self.maxset = self.maxdeque = 5
        self.maxdict = 3
        self.maxstring = self.maxother = 40

    def repr(self, x: Any) -> str:
        return self.repr1(x, self.maxlevel)  # as reprlib's, which would set the entry monitor off

    def repr1(self, x: Any, level: int) -> str:
        x = peek(x)
        cls = type(x)
        if (cls is int and -_SHORT < x < _SHORT) or cls is bool or x is None:
            return str(x)
        if cls is str and len(x) <= self.maxstring and len(text := repr(x)) <= self.maxstring:
            return text
        if cls is int and is_vast(x):
            return f"{hex(x)[:20]}..."
        for container in (dict, list, set, deque):
            if issubclass(cls, container):
                contents = dict(dict.items(x)) if container is dict else container.__iter__(x)
                return self._standard(container(contents), level)
        if issubclass(cls, FROZEN_DICTS):
            return f"frozendict({self._standard(dict(FROZEN_DICTS[0].items(x)), level)})"
        if cls.__name__ == "sentinel" and cls.__module__ == "builtins":
            return repr(x)
        if issubclass(cls, Enum):
            return f"{cls.__name__}.{x._name_}"
        if id(cls) in kinds.ATOMS or cls in (tuple, frozenset, bytearray, range):
            return self._standard(x, level)
        named = cls.__name__ in ("function", "type", "module", "builtin_function_or_method")
        if named:
            return f"<{x.__name__.strip('<>')}>"
        # Numbered, so that a reader can tell whether two values are the same object.
        numbers = _numbers.setdefault(cls.__name__, {})
        return f"<{cls.__name__} {numbers.setdefault(identity.object_number(x), len(numbers) + 1)}>"

    def _standard(self, x: Any, level: int) -> str:
        """Only here, since a trace shows many values and `Unpatched` takes long to enter."""
        with Unpatched():
            return super().repr1(x, level)


show = _Shortener().repr
MISSING = object()


def stored_attribute(owner: object, name: str) -> object:
    """The attribute's value, if it can be had without running any of the tested code."""
    traits = kinds.traits_of(owner)
    member = traits.member(name)
    if type(member) is MemberDescriptorType:
        try:
            return member.__get__(owner)
        except AttributeError:
            return MISSING
    spaces = [traits.namespace(owner)] if traits.namespace else []
    classes = owner.__mro__ if issubclass(type(owner), type) else type(owner).__mro__  # type: ignore[attr-defined]
    spaces += map(kinds.class_namespace, classes)
    return next((space[name] for space in spaces if name in space), MISSING)
