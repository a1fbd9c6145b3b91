"""Abstract base classes, whose registries and caches live in C.

A registration writes a location for each abstract class whose answers it can change, under the name
of the class that is registered. A check reads those of the checked class and its bases.

A check that can reach only the standard library's hooks is trusted, and what it caches stays for
later runs while that remains true. Any other is observed, from an empty cache.
"""

import _abc  # type: ignore[import-not-found]
import gc
from abc import ABCMeta
from collections.abc import Sequence
from functools import partial
from typing import Any

from everypath.languages.python.heap.flags import Unobserved, live, preexisting, rebound
from everypath.languages.python.heap.identity import object_number
from everypath.languages.python.heap.kinds import class_mro, class_namespace, traits_of
from everypath.languages.python.heap.undo import Tidying
from everypath.languages.python.memory.accesses import observe
from everypath.languages.python.memory.declining import decline, function_at
from everypath.languages.python.memory.native_calls import STORING
from everypath.languages.python.memory.registry import declare, models
from everypath.languages.python.runtime import current
from everypath.languages.python.runtime.resources import per_run
from everypath.languages.python.stdlib.standard_code import has_standard, is_standard
from everypath.model.accesses import WHOLE, Access, Site

# Is among the rebound names once a run has registered a class while it had several threads.
REGISTERED = "<registered>"
_SUBCLASS_CHECK = "abc:ABCMeta.__subclasscheck__"
_CLASS = vars(object)["__class__"]
_subclasses = vars(type)["__subclasses__"]
_name_of = vars(type)["__qualname__"].__get__

# By id: whether checks against that class are trusted.
_trusted: dict[int, bool] = {}
# The checks of this run: the abstract class, and the class that it was asked about.
_checked: dict[tuple[int, int], tuple[type, type]] = per_run({}, "none")
_emptied: set[int] = per_run(set(), "settled")
# C counts every registration, even those that were undone.
_undone: list[None] = []


def _registered(cls: type) -> list[type]:
    return [member for reference in _abc._get_dump(cls)[0] if (member := reference())]


def _consulted(cls: type) -> list[type]:
    """The classes that a check against this one may ask in turn, with itself."""
    found, pending = {id(cls): cls}, [cls]
    while pending:
        if isinstance(each := pending.pop(), ABCMeta) and "_abc_impl" in class_namespace(each):
            new = [c for c in _subclasses(each) + _registered(each) if id(c) not in found]
            found.update({id(c): c for c in new})
            pending += new
    return list(found.values())


def _consulting(cls: type) -> list[type]:
    """The abstract classes that may ask this one, with itself."""
    every, pending = {}, [object]
    while pending:
        new = {id(c): c for c in _subclasses(pending.pop()) if id(c) not in every}
        every.update(new)
        pending += new.values()
    abstract = [c for c in every.values() if "_abc_impl" in class_namespace(c)]
    members = [(each, set(map(id, _registered(each)))) for each in abstract]
    found: dict[int, type] = {}
    reached = [cls]
    while reached:
        found.update({id(base): base for each in reached for base in class_mro(each)})
        reached = [c for c, ids in members if id(c) not in found and not ids.isdisjoint(found)]
    return [each for each in found.values() if "_abc_impl" in class_namespace(each)]


def _is_trusted(cls: type) -> bool:
    if id(cls) not in _trusted:
        _trusted[id(cls)] = all(map(_has_standard_hooks, _consulted(cls)))
        if id(cls) not in preexisting:
            current.run.undo.restorers["trusted", id(cls)] = Tidying(_trusted.pop, id(cls), None)
    return _trusted[id(cls)]


def _has_standard_hooks(cls: type) -> bool:
    return has_standard(cls, ["__subclasshook__"]) and has_standard(
        type(cls), ["__subclasscheck__", "__subclasses__"]
    )


def _forget_trust() -> None:
    _trusted.clear()
    current.run.undo.restorers["trusted"] = Tidying(_trusted.clear)


def _empty_caches(classes: list[type]) -> None:
    for each in classes:
        if "_abc_impl" in class_namespace(each):
            _abc._reset_caches(each)


def _drop_if_stale(cls: type, subclass: type, changed: set[int]) -> None:
    """A hook may have looked at a method that the run gave to a class, or took from it."""
    if changed and not changed.isdisjoint(map(id, class_mro(subclass))):
        _empty_caches(_consulted(cls))


def _checking(cls: type, subclass: type) -> Sequence[Access]:
    number = object_number(cls)
    return [(number, f"<{_name_of(base)}>", False) for base in class_mro(subclass)]


def _caching(cls: type, subclass: type) -> Sequence[Access]:
    is_new = (id(cls), id(subclass)) not in _checked
    return ((object_number(cls), f"<{_name_of(subclass)} cached>", is_new),)


def _before_check(site: Site, cls: type, subclass: type) -> bool:
    """Returns whether the check is trusted."""
    if live.watching and REGISTERED in rebound:
        observe(site, _checking, cls, subclass)
    if not (is_trusted := _is_trusted(cls)):
        if id(cls) not in _emptied:
            fresh = [each for each in _consulted(cls) if id(each) not in _emptied]
            _emptied.update(map(id, fresh))
            _empty_caches(fresh)
        if live.watching:
            observe(site, _caching, cls, subclass)
    key = id(cls), id(subclass)
    if key not in _checked:
        _checked[key] = cls, subclass
        if key[1] in preexisting:
            undo = current.run.undo
            undo.restorers[key] = Tidying(_drop_if_stale, cls, subclass, undo.changed_classes)
    return is_trusted


@models("abc.ABCMeta", "__subclasscheck__")
def _is_subclass(site: Site, _function: Any, /, cls: type, subclass: Any) -> Any:
    if issubclass(type(subclass), type) and not _before_check(site, cls, subclass):
        return decline(site, cls, subclass)
    with Unobserved():
        return function_at(site)(cls, subclass)


@models("abc.ABCMeta", "__instancecheck__")
def _is_instance(site: Site, _function: Any, /, cls: type, instance: Any) -> Any:
    # pytest keeps asking which kind of node it has, and its own code is no part of a run.
    if class_namespace(type(cls)).get("__module__") == "_pytest.nodes":
        with Unobserved():
            return function_at(site)(cls, instance)
    traits = traits_of(instance)
    if not _before_check(site, cls, traits.cls):
        return decline(site, cls, instance)
    if traits.member("__class__") is not _CLASS or not traits.is_native("__getattribute__"):
        claimed = instance.__class__
        return any(_is_subclass(_SUBCLASS_CHECK, None, cls, c) for c in (claimed, traits.cls))
    with Unobserved():
        return function_at(site)(cls, instance)


def _registering(cls: type, subclass: Any) -> Sequence[Access]:
    # An abstract class brings its own members with it.
    is_concrete = issubclass(type(subclass), type) and not isinstance(subclass, ABCMeta)
    part = f"<{_name_of(subclass)}>" if is_concrete else WHOLE
    return [(object_number(each), part, True) for each in _consulting(cls)]


def _change_registry(site: Site, function: Any, /, cls: Any, *subclass: Any) -> Any:
    run = current.run
    if live.watching:
        run.rebind(REGISTERED)
        observe(site, _registering, cls, subclass[0] if subclass else None)
    else:
        run.thread.effects += 1
    before, token = _abc._get_dump(cls)[0], _abc.get_cache_token()
    try:
        return function(cls, *subclass)
    finally:
        _forget_trust()
        count = _abc.get_cache_token() - token
        undoing = partial(_put_back, cls, before, count)
        run.undo.restorers["registry", len(run.undo.restorers)] = undoing


def _put_back(cls: type, before: set[Any], count: int) -> None:
    _undone.extend([None] * count)
    if _abc._get_dump(cls)[0] != before:
        _empty_caches(_consulting(cls))
        # The registry is the first of the sets that C keeps, once there is one.
        registry = next(s for s in gc.get_referents(vars(cls)["_abc_impl"]) if type(s) is set)
        registry.clear()
        registry.update(before)


@models("_abc", "_abc_init")
def _initialise(_site: Site, function: Any, /, cls: type) -> None:
    if not (is_standard(type(cls)) and _has_standard_hooks(cls)):
        _forget_trust()
    function(cls)


@models("_abc", "get_cache_token")
def _token(_site: Site, function: Any, /) -> int:
    return int(function()) - len(_undone)


declare(
    "_abc",
    {
        "_abc_register _reset_registry": _change_registry,
        # `typing` looks at the frame that called these.
        "_abc_instancecheck _abc_subclasscheck": None,
        "_reset_caches": STORING,
    },
)
