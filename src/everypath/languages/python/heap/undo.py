"""Puts back whatever a run changed in objects that were there before it.

Each object is copied before its first change. One that cannot be copied is a leak, and from then
on each run gets a process of its own. Hooks are on while this runs, so it calls only built-ins.
"""

import _random
import io
from collections import OrderedDict
from collections.abc import Callable, Hashable, Iterator
from functools import partial
from gc import get_referents
from operator import is_
from types import FunctionType, GetSetDescriptorType, MemberDescriptorType, ModuleType
from typing import Any

from everypath.languages.python.heap import kinds
from everypath.languages.python.heap.flags import preexisting

# These are taken to outlive every run.
DEFINITIONS = (type, FunctionType, ModuleType)
_MISSING = object()
Restorer = Callable[[], object]


class Tidying(partial[object]):
    """A restorer of a cache, or of a copy of something that the program sees elsewhere."""


class Unlisted(Exception):
    """A change is to something other than an object's contents or attributes."""


class UndoLog:
    def __init__(self) -> None:
        self.restorers: dict[Hashable, Restorer] = {}
        self.changed_classes: set[int] = set()

    def save(self, value: Any) -> bool:
        """Keep a copy of a preexisting object's contents. False if that is impossible."""
        if id(value) not in self.restorers:
            restorer = _restorer(value)
            if restorer is None:
                return False
            self.restorers[id(value)] = restorer
        return True

    def save_attribute(self, owner: Any, name: str) -> None:
        traits = kinds.traits_of(owner)
        member = traits.member(name)
        if (id(owner), name) in self.restorers:
            return
        if type(member) in (MemberDescriptorType, GetSetDescriptorType):
            value = _get(member, owner)
            self.restorers[id(owner), name] = partial(_put, member, owner, value)
        elif issubclass(traits.cls, type):
            self.changed_classes.add(id(owner))
            value = kinds.class_namespace(owner).get(name, _MISSING)
            self.restorers[id(owner), name] = partial(_put_in_class, owner, name, value)
        elif traits.namespace:
            preexisting.add(id(traits.namespace(owner)))
            self.save(traits.namespace(owner))

    def changes(self) -> Iterator[tuple[object, str, object]]:
        """Each changed object, with an attribute's name and value, or with "" for its contents."""
        for key, restorer in self.restorers.items():
            function = getattr(restorer, "func", None)
            args: Any = getattr(restorer, "args", ())
            if type(key) is tuple and function is _put:
                yield args[1], key[1], _get(args[0], args[1])
            elif type(key) is tuple and function is _put_in_class:
                yield args[0], key[1], kinds.class_namespace(args[0]).get(key[1], _MISSING)
            elif function in (_refill, _refill_dict, _refill_queue):
                yield args[-2], "", None
            elif args and id(args[0]) == key:
                yield args[0], "", None
            elif type(restorer) is not Tidying:
                raise Unlisted

    def changed_keys(self, value: Any) -> set[Hashable] | None:
        """Which keys of a dict, or names in a class, have changed. None for other changes."""
        if id(value) in self.changed_classes:
            return {key[1] for key in self.restorers if type(key) is tuple and key[0] == id(value)}
        restorer: Any = self.restorers.get(id(value))
        if restorer is None:
            return set()
        if getattr(restorer, "func", None) is _refill:
            base, _, _, items = restorer.args
            is_same = len(items) == base.__len__(value) and all(
                map(is_, items, base.__iter__(value))
            )
            is_same |= base is set and set(map(id, items)) == set(map(id, set.__iter__(value)))
            return set() if is_same else None
        if getattr(restorer, "func", None) is not _refill_dict:
            return None
        before, now = dict(restorer.args[2]), dict(dict.items(value))
        return {k for k in before | now if before.get(k, _MISSING) is not now.get(k, _MISSING)}

    def may_have_dropped(self, ids: set[int]) -> bool:
        """Whether the run took something out of an older object that leads to one of these."""
        level: list[Any] = []
        for restorer in self.restorers.values():
            *owners, saved = getattr(restorer, "args", None) or [None]
            present = set(map(id, get_referents(*owners)))
            items = saved if type(saved) in (list, set) else [saved]
            parts = [part for item in items for part in (item if type(item) is tuple else [item])]
            level += [part for part in parts if id(part) not in present]
        seen: set[int] = set()
        while level and ids.isdisjoint(map(id, level)):
            new = [v for v in level if id(v) not in seen and not issubclass(type(v), DEFINITIONS)]
            seen.update(map(id, new))
            level = get_referents(*new)
        return bool(level)

    def restore(self) -> bool:
        """False if there was nothing to put back."""
        restorers, self.restorers = self.restorers, {}
        # What the run stored dies only once everything is back, when its finalizers are safe.
        displaced = [restorer() for restorer in reversed(restorers.values())]
        displaced.clear()
        return bool(restorers)


def _restorer(value: Any) -> Restorer | None:
    traits = kinds.traits_of(value)
    base: Any = traits.base
    if traits.kind == kinds.DICT:
        base = OrderedDict if base is OrderedDict else dict
        return partial(_refill_dict, base, value, list(base.items(value)))
    if traits.kind in (kinds.LIST, kinds.DEQUE) or base is bytearray:
        return partial(_refill, base, base.extend, value, list(base.__iter__(value)))
    if traits.kind == kinds.SET:
        return partial(_refill, set, set.update, value, set(set.__iter__(value)))
    if traits.kind == kinds.QUEUE:
        items = _drain(value)
        _refill_queue(value, items)
        return partial(_refill_queue, value, items)
    if traits.is_array:
        cells = base.view(value, base)
        return partial(cells.__setitem__, ..., cells.copy()) if cells.flags.writeable else tuple
    if base is _random.Random:
        return partial(base.setstate, value, base.getstate(value))
    if base in (io.StringIO, io.BytesIO) and not value.closed:
        return partial(base.__setstate__, value, base.__getstate__(value))
    return None


def _refill(base: Any, fill: Callable[[Any, Any], object], container: Any, items: Any) -> object:
    displaced = list(base.__iter__(container))
    base.clear(container)
    fill(container, items)
    return displaced


def _refill_dict(base: Any, mapping: Any, items: list[tuple[Any, Any]]) -> object:
    displaced = list(base.items(mapping))
    if len(displaced) >= len(items) and all(map(is_, base.keys(mapping), [k for k, _ in items])):
        # Clearing a module's globals would throw away the interpreter's specialised code.
        for key, _ in displaced[len(items) :]:
            base.__delitem__(mapping, key)
        items = [item for item, now in zip(items, displaced, strict=False) if item[1] is not now[1]]
    else:
        base.clear(mapping)
    for key, value in items:
        base.__setitem__(mapping, key, value)
    return displaced


def _drain(queue: Any) -> list[object]:
    base: Any = kinds.traits_of(queue).base
    return [base.get_nowait(queue) for _ in range(base.qsize(queue))]


def _refill_queue(queue: Any, items: list[object]) -> object:
    displaced = _drain(queue)
    base: Any = kinds.traits_of(queue).base
    for item in items:
        base.put(queue, item)
    return displaced


def _put(member: Any, owner: object, value: object) -> object:
    displaced = None
    try:
        displaced = _get(member, owner)
        if value is _MISSING:
            member.__delete__(owner)
        else:
            member.__set__(owner, value)
    except (AttributeError, TypeError, ValueError):
        pass  # the run's own assignment failed too
    return displaced


def _get(member: Any, owner: object) -> object:
    try:
        return member.__get__(owner)
    except (AttributeError, ValueError):
        return _MISSING


def _put_in_class(cls: type, name: str, value: object) -> object:
    displaced = kinds.class_namespace(cls).get(name, _MISSING)
    if value is _MISSING and displaced is not _MISSING:
        type.__delattr__(cls, name)
    elif value is not displaced:
        type.__setattr__(cls, name, value)
    return displaced
