"""Subscripts, and the other operations on one key of a built-in container."""

from collections import defaultdict
from operator import delitem, getitem, setitem
from typing import Any

from everypath.languages.python import inputs
from everypath.languages.python.heap import kinds
from everypath.languages.python.heap.flags import live, log, preexisting
from everypath.languages.python.heap.identity import object_number, object_numbers
from everypath.languages.python.heap.kinds import ATOMS, known_traits, traits_of
from everypath.languages.python.memory import footprints
from everypath.languages.python.memory.accesses import (
    Native,
    note_if_foreign,
    observe,
    perform,
    save_for_undo,
)
from everypath.languages.python.memory.operators import spread, updating
from everypath.languages.python.memory.silent_stores import in_item, observe_store
from everypath.languages.python.runtime import current
from everypath.languages.python.runtime.operations import Footprint
from everypath.model.accesses import Site

_READERS = (footprints.looking_up, footprints.reading_cell, footprints.reading_all)
_GETTING = {kinds.LIST: footprints.reading_cell, kinds.DICT: footprints.looking_up}
_SETTING = {kinds.LIST: footprints.writing_cell, kinds.DICT: footprints.storing}


def keyed(
    site: Site, footprint: Footprint, container: Any, function: Native, *args: Any, key_at: int = 0
) -> Any:
    """Call a function of C's that works on one key, which is among its arguments."""
    key = args[key_at]
    if not live.symbolic or traits_of(container).kind > kinds.BUFFER:
        return _on_key(site, footprint, container, key, function, args)
    stores = footprint not in _READERS and footprint is not footprints.removing
    key = inputs.key(container, key, stores)
    try:
        args = (*args[:key_at], key, *args[key_at + 1 :])
        return _on_key(site, footprint, container, key, function, args)
    finally:
        inputs.release(key)


def _on_key(
    site: Site,
    footprint: Footprint,
    container: Any,
    key: Any,
    function: Native,
    args: tuple[Any, ...],
) -> Any:
    writes = footprint not in _READERS
    if writes:
        save_for_undo(container)
    if not live.watching:
        return function(*args)
    if writes and type(key) is str and is_globals(container):
        current.run.rebind(key)
    if id(type(key)) in ATOMS and type(container) in (list, dict, set):
        if function is setitem:
            observe_store(site, footprint, in_item, args[2], container, key)
        else:
            observe(site, footprint, container, key)
        return function(*args)
    note_if_foreign(container, site)
    return perform(site, footprint, (container, key), function, args)


def is_globals(container: object) -> bool:
    return type(container) is dict and ("__builtins__" in container or "__spec__" in container)


def getting(container: Any) -> Footprint:
    traits = traits_of(container)
    if traits.base is defaultdict:
        return footprints.defaulting
    return _GETTING.get(traits.kind, footprints.reading_all)


def setting(container: Any) -> Footprint:
    return _SETTING.get(traits_of(container).kind, footprints.writing_all)


def deleting(container: Any) -> Footprint:
    is_dict = traits_of(container).kind == kinds.DICT
    return footprints.removing if is_dict else footprints.writing_all


class Item:
    """Stands for the container in `container[key]`, wherever that appears."""

    __slots__ = ("container", "site")
    container: Any
    site: Site

    def __getitem__(self, key: Any) -> Any:
        container, site = self.container, self.site
        cls = type(container)
        if live.watching and site not in live.slow:
            plain_key = type(key) is int and key >= 0
            if (cls is list and plain_key) or (cls is dict and (plain_key or type(key) is str)):
                number = object_numbers.get(id(container)) or object_number(container)
                log.append((number, key, False, site))
                return container[key]
        traits = traits_of(container)
        if not live.on or not traits.is_native("__getitem__"):
            return container[key]
        if traits.kind == kinds.VIEW:
            return item(footprints.viewed(container), site)[key]
        if traits.kind < kinds.LIST:
            return inputs.item(container, key) if live.symbolic else container[key]
        return keyed(site, getting(container), container, getitem, container, key, key_at=1)

    def __setitem__(self, key: Any, value: Any) -> None:
        container = self.container
        is_cell = type(container) is list and type(key) is int and key >= 0
        if is_cell and live.watching and self.site not in live.slow and _is_plain_store(container):
            log.append((object_number(container), key, True, self.site))
            container[key] = value
        elif _is_observed(container, "__setitem__"):
            if type(key) is slice:
                value = spread(value, self.site)
            keyed(
                self.site, setting(container), container, setitem, container, key, value, key_at=1
            )
        else:
            container[key] = value

    def __delitem__(self, key: Any) -> None:
        container = self.container
        if _is_observed(container, "__delitem__"):
            keyed(self.site, deleting(container), container, delitem, container, key, key_at=1)
        else:
            del container[key]


class UpdatedItem(Item):
    __slots__ = ()

    def __getitem__(self, key: Any) -> Any:
        return updating(super().__getitem__(key), self.site)


def _is_plain_store(container: Any) -> bool:
    return id(container) not in preexisting and not current.run.thread.may_spin


def _is_observed(container: Any, method: str) -> bool:
    traits = traits_of(container)
    return live.on and traits.kind >= kinds.LIST and traits.is_native(method)


def item(container: Any, site: Site) -> Any:
    if live.watching or live.symbolic or (live.on and id(container) in preexisting):
        traits = known_traits.get(id(type(container))) or traits_of(container)
        if traits.kind >= kinds.VIEW or (live.symbolic and traits.is_native("__getitem__")):
            stand_in = Item()
            stand_in.container = container
            stand_in.site = site
            return stand_in
    return container


def update_item(container: Any, site: Site) -> Any:
    if not live.on:
        return container
    stand_in = UpdatedItem()
    stand_in.container = container
    stand_in.site = site
    return stand_in
