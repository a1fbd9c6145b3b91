"""C code from outside the standard library, of which nothing is known.

It is taken to read all that its arguments reach. What it writes there is found by comparing before
and after, except in its own kind of objects, which are taken to change with every use.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from gc import get_referents
from operator import is_
from sys import getrefcount
from types import FunctionType, MemberDescriptorType, MethodType, ModuleType
from typing import Any, Final
from zlib import crc32

from everypath.languages.python.heap import kinds
from everypath.languages.python.heap.flags import inherited, live, preexisting, rebound
from everypath.languages.python.heap.identity import (
    memory_owner,
    namespace_number,
    namespace_numbers,
)
from everypath.languages.python.heap.kinds import ATOMS, traits_of
from everypath.languages.python.inputs import is_proxy
from everypath.languages.python.interpreter import FROZEN_DICTS
from everypath.languages.python.memory import (
    arrays,
    footprints,
    granularity,
    holders,
    native_callbacks,
)
from everypath.languages.python.memory.accesses import Native, perform, save_memory
from everypath.languages.python.memory.footprints import LOOKS_AT, WRITES, Locks, Use
from everypath.languages.python.memory.lent_sets import note_unvaried
from everypath.languages.python.memory.results import Receiving
from everypath.languages.python.memory.settings import observe_settings
from everypath.languages.python.runtime import current
from everypath.languages.python.runtime.resources import per_run
from everypath.model.accesses import WHOLE, Access, Site
from everypath.model.limits import LimitKind

MAX_REACHED: Final = 20_000
# By package: the threads that have called it while others ran.
_callers: dict[str, set[int]] = per_run({})


def _references_to_new() -> int:
    result = object()
    return getrefcount(result)


_NEW = _references_to_new()


@dataclass(frozen=True, slots=True)
class Extension:
    invoker: Native

    def __call__(self, site: Site, function: Any, /, *args: Any, **kwargs: Any) -> Any:
        result = self._call(site, function, args, kwargs)
        is_holder = _is_foreign(result) and _is_stateful(result)
        if is_holder and getrefcount(result) <= _NEW and not traits_of(result).is_constant:
            holders.tie(result, _operands(function, args, kwargs), may_write=True)
        return result

    def _call(self, site: Site, function: Any, args: Any, kwargs: dict[str, Any]) -> Any:
        run = current.run
        run.thread.outside_reads += 1
        receiver = function if _is_foreign(function) else getattr(function, "__self__", None)
        handed = [receiver, *args, *kwargs.values()]
        note_unvaried(handed)
        called = native_callbacks.reached(native_callbacks.holder_of(function), handed[1:])
        handed += [value for value, _ in called]
        reached = _reach(handed, deeply=live.watching)
        for value in reached:
            _save(value)
        if not live.watching:
            return self.invoker(function, args, kwargs)
        _note_caller(function, receiver)
        observe_settings(site)
        # Once it has been seen to write in a race, both orders of each call are tried.
        writes = granularity.doubted(site) in run.plan.racy
        if writes:
            run.record.racy.update({site} - run.plan.racy)
        uses: list[Use] = [
            (value, WRITES if _is_stateful(value) or (writes and at < len(handed)) else LOOKS_AT)
            for at, value in enumerate(reached)
        ]
        besides = _reading_definitions([*handed[1:], *reached]) if rebound else ()
        with Receiving(site, footprints.READS_ATTRIBUTES):
            if not (uses or besides):
                return self.invoker(function, args, kwargs)
            call, parts = partial(self._noting_changes, site, reached), (function, args, kwargs)
            arguments = next(iter(reached), None), uses, Locks.NONE, besides
            return perform(site, footprints.using, arguments, call, parts)

    def _noting_changes(self, site: Site, reached: list[Any], *call: Any) -> Any:
        states = list(map(_state, reached))
        numbers = [footprints.has_own_attributes(v) and namespace_number(v) for v in reached]
        try:
            return self.invoker(*call)
        finally:
            for value, state, number in zip(reached, states, numbers, strict=True):
                if live.watching and not _is_same(state, now := _state(value)):
                    accesses = [*footprints.using(value, ((value, WRITES),))]
                    if traits_of(value).is_array and state[1] != now[1]:
                        accesses += arrays.changing_layout(value)
                    if number:  # its `__dict__` may be a new one
                        namespace_numbers.pop(id(value), None)
                        accesses += [(n, WHOLE, True) for n in {number, namespace_number(value)}]
                    granularity.doubt(site, accesses, value)
                    current.run.thread.effects += 1


def _operands(function: Any, args: Any, kwargs: dict[str, Any]) -> list[Any]:
    handed: list[Any] = [getattr(function, "__self__", None), *args, *kwargs.values()]
    return [v for each in handed for v in (each if type(each) in (list, tuple) else [each])]


def _reading_definitions(values: list[Any]) -> list[Access]:
    """It may look any name up in a module or a class, or in the class of an object."""
    owners: dict[int, Any] = {}
    for value in values:
        if issubclass(type(value), ModuleType):
            owners[id(value)] = value
        elif inherited:
            classes = _python_classes(value if issubclass(type(value), type) else type(value))
            owners.update({id(each): each for each in classes})
    return [(namespace_number(owner), WHOLE, False) for owner in owners.values()]


def _python_classes(cls: type) -> list[type]:
    return [each for each in kinds.class_mro(cls) if kinds.traits_of_class(each).base is not each]


def _class_containers(classes: Iterable[type]) -> list[Any]:
    """The public attributes that objects have from their classes, and that can change in place."""
    spaces = [kinds.class_namespace(each) for cls in classes for each in _python_classes(cls)]
    public = [v for space in spaces for name, v in space.items() if not str(name).startswith("_")]
    return [each for each in public if kinds.LIST <= traits_of(each).kind <= kinds.BUFFER]


def _is_foreign(value: object) -> bool:
    return traits_of(value).kind == kinds.FOREIGN


def _is_stateful(value: object) -> bool:
    """Whether it can change in a way that no comparison would show."""
    traits = traits_of(value)
    return traits.kind >= kinds.ITERATOR and not traits.is_array


def _is_entered(value: object) -> bool:
    """Functions are only called, and Python's are observed then. Locks have models."""
    traits = traits_of(value)
    if traits.is_static or traits.is_constant or traits.cls in (FunctionType, MethodType):
        return False
    if traits.kind == kinds.PLAIN:
        return traits.base is not traits.cls and not is_proxy(value)
    return traits.kind >= kinds.HOLDER


def _inside(value: Any) -> list[Any]:
    traits = traits_of(value)
    if traits.is_array:
        return arrays.objects_in(value)
    if traits.kind >= kinds.BUFFER and traits.kind != kinds.FOREIGN:
        return []
    named = traits.namespace(value) if traits.namespace else None
    held = [each for each in get_referents(value) if each is not named]
    return [*held, *named.values()] if named else held


def _reach(handed: Iterable[Any], deeply: bool) -> list[Any]:
    reached: dict[int, Any] = {}
    level = list(handed)
    while not ATOMS.issuperset(map(id, map(type, level))):
        new = {id(v): v for v in level if id(type(v)) not in ATOMS and id(v) not in reached}
        new = {key: value for key, value in new.items() if _is_entered(value)}
        reached |= new
        if len(reached) > MAX_REACHED:
            message = f"C code is handed more than {MAX_REACHED:,} objects while other threads run"
            current.run.limit(LimitKind.UNMODELLED, message)
            break
        level = [inner for value in new.values() for inner in _inside(value)] if deeply else []
        if deeply:
            level += _class_containers({id(type(v)): type(v) for v in new.values()}.values())
    constant = tuple, frozenset, *FROZEN_DICTS
    return [value for value in reached.values() if type(value) not in constant]


def _save(value: Any) -> None:
    traits, undo = traits_of(value), current.run.undo
    if traits.kind >= kinds.LIST and (traits.kind != kinds.OPAQUE or traits.behind):
        save_memory(value)
    if id(value) in preexisting and traits.kind < kinds.ITERATOR:
        for name in _fields(traits.cls):
            undo.save_attribute(value, name)


def _fields(cls: type) -> Iterator[str]:
    """`__dict__` itself, what is in it, and the slots."""
    if kinds.traits_of_class(cls).namespace:
        yield from ("__dict__", "")
    for ancestor in kinds.class_mro(cls):
        if kinds.traits_of_class(ancestor).base is not ancestor:
            members = kinds.class_namespace(ancestor).items()
            yield from [name for name, each in members if type(each) is MemberDescriptorType]


def _state(value: Any) -> Any:
    traits = traits_of(value)
    if traits.is_array:
        base: Any = traits.base
        return crc32(base.tobytes(value)), arrays.layout(value)
    if traits.kind == kinds.BUFFER:
        owner: Any = memory_owner(value)
        return _state(owner) if owner is not value else crc32(bytes(value))
    keys = dict.keys(value) if traits.kind == kinds.DICT else ()
    return [*keys, *_inside(value)]


def _is_same(before: Any, after: Any) -> bool:
    if type(before) is not list:
        return bool(before == after)
    return len(before) == len(after) and all(map(is_, before, after))


def _note_caller(function: Any, receiver: Any) -> None:
    if issubclass(type(receiver), ModuleType):
        module = receiver.__name__
    elif issubclass(type(function), type) or not _is_foreign(receiver) or receiver is function:
        module = getattr(function, "__module__", None)
    else:
        module = traits_of(receiver).base.__module__
    package = str(module or type(function).__module__).partition(".")[0]
    callers = _callers.setdefault(package, set())
    callers.add(current.run.thread.number)
    if len(callers) > 1:
        current.run.rest_on(f"that the C code of {package} keeps no state of its own")
