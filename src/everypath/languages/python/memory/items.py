"""Subscripts, and the other operations on one key of a built-in container."""

import sys
from collections import defaultdict
from operator import delitem, getitem, setitem
from re import Match
from types import FunctionType
from typing import Any
from weakref import ProxyTypes

from everypath.languages.python import inputs
from everypath.languages.python.heap import kinds
from everypath.languages.python.heap.flags import live, log, preexisting
from everypath.languages.python.heap.identity import object_number, object_numbers
from everypath.languages.python.heap.kinds import ATOMS, known_traits, traits_of
from everypath.languages.python.heap.reprs import MISSING
from everypath.languages.python.memory import (
    arrays,
    exports,
    footprints,
    granularity,
    stages,
    weak_proxies,
)
from everypath.languages.python.memory.accesses import (
    Native,
    hook,
    hooked,
    observe,
    perform,
    save_for_undo,
    save_memory,
)
from everypath.languages.python.memory.footprints import (
    LOOKS_AT,
    MEASURES,
    READS,
    READS_DEEPLY,
    WRITES,
    Locks,
    as_operand,
)
from everypath.languages.python.memory.in_place import updating
from everypath.languages.python.memory.iteration import Walk
from everypath.languages.python.memory.operators import spread
from everypath.languages.python.memory.order_marks import is_plain
from everypath.languages.python.memory.silent_stores import in_item, observe_store
from everypath.languages.python.runtime import current
from everypath.languages.python.runtime.counts import bounded_sites
from everypath.languages.python.runtime.operations import Footprint
from everypath.model.accesses import Site

_READERS = (footprints.looking_up, footprints.reading_cell, footprints.reading_all)
_ON_CELL = (footprints.reading_cell, footprints.writing_cell)
_GETTING = {
    kinds.LIST: footprints.reading_cell,
    kinds.BUFFER: footprints.reading_cell,
    kinds.DICT: footprints.looking_up,
}
_SETTING = {
    kinds.LIST: footprints.writing_cell,
    kinds.BUFFER: footprints.writing_cell,
    kinds.DICT: footprints.storing,
}
_factory_of = vars(defaultdict)["default_factory"].__get__


def keyed(
    site: Site, footprint: Footprint, container: Any, function: Native, *args: Any, key_at: int = 0
) -> Any:
    """Call a function of C's that works on one key, which is among its arguments."""
    key = args[key_at]
    if footprint is footprints.defaulting and _has_native_factory(container):
        return _default(site, container, key)
    if type(key) is int and key < 0 and current.run.is_step(site):
        key = _counted_from_the_start(site, footprint, container, key)
        args = (*args[:key_at], key, *args[key_at + 1 :])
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
    if id(type(key)) in ATOMS and type(container) in (list, dict, set):
        if writes:
            save_for_undo(container)
        if live.watching:
            if writes and type(key) is str and is_globals(container):
                current.run.rebind(key)
            if function is setitem:
                observe_store(site, footprint, in_item, args[2], container, key)
            elif footprint is not footprints.writing_all:
                observe(site, footprint, container, key)
            else:
                return _change_cells(site, container, key, function, args)
        return function(*args)
    if writes:
        save_memory(container)
    if not live.watching:
        return function(*args)
    traits = traits_of(container)
    if traits.is_array and (selection := arrays.selected(container, key)):
        return _on_array(site, container, *selection, writes, function, args)
    if (
        traits.kind == kinds.LIST
        and writes
        and (type(key) is slice or footprint is footprints.writing_all)
    ):
        return _change_cells(site, container, key, function, args)
    if traits.kind == kinds.BUFFER and type(key) is int and footprint in _ON_CELL:
        if traits.base is memoryview:
            observe(site, footprints.using_view, container, writes)
        else:
            observe(site, footprint, container, key)
        if traits.base is not bytearray:
            granularity.note_plain_cell(site, (object_number(container), key), writes)
        return function(*args)
    if traits.kind >= kinds.BUFFER:
        uses = [(container, WRITES if writes else LOOKS_AT), as_operand(key, READS_DEEPLY)]
        uses += [(args[-1], READS_DEEPLY if traits.is_array else READS)] * (args[-1] is not key)
        if traits.base is memoryview and not writes:  # a slice is another view
            arguments = container, [(container, MEASURES)], Locks.OWN
            return exports.watched(perform(site, footprints.using, arguments, function, args))
        is_locked = traits.base is bytearray and traits_of(args[-1]).kind < kinds.VIEW
        locks = Locks.ALL if is_locked else Locks.OWN
        return perform(site, footprints.using, (container, uses, locks), function, args)
    if traits.kind == traits_of(key).kind == kinds.SET:  # it looks for a frozen copy
        arguments = container, [(container, WRITES if writes else READS), (key, READS)], Locks.EACH
        return perform(site, footprints.using, arguments, function, args)
    return perform(site, footprint, (container, key), function, args)


def _change_cells(site: Site, cells: Any, key: Any, function: Native, args: tuple[Any, ...]) -> Any:
    """A deletion from a list, or an assignment to a slice."""
    call = stages.staged(site, cells, stages.shifting, _plainly)
    return perform(site, footprints.writing_all, (cells, key), call, (function, args, {}))


def _plainly(function: Native, args: tuple[Any, ...], _kwargs: object) -> Any:
    return function(*args)


def _on_array(
    site: Site, array: Any, view: Any, is_cell: bool, writes: bool, function: Native, args: Any
) -> Any:
    if is_cell and not (writes and traits_of(args[-1]).is_array):
        footprint = arrays.writing_part if writes else arrays.reading_part
        observe(site, footprint, array, view)
        granularity.note_plain_cell(site, arrays.reading_part(array, view), writes)
    elif writes:
        uses = (view, WRITES), (args[-1], READS_DEEPLY)
        return perform(site, footprints.using, (array, uses), function, args)
    return function(*args)  # making a view reads nothing


def _counted_from_the_start(site: Site, footprint: Footprint, container: Any, index: int) -> int:
    """The length is read first and with no lock, except to assign to a list or delete from it."""
    traits = traits_of(container)
    is_locked = traits.kind == kinds.LIST and footprint is not footprints.reading_cell
    if is_locked or traits.kind not in (kinds.LIST, kinds.DEQUE):
        return index
    observe(site, footprints.measuring, container)
    base: Any = traits.base
    index += stages.seeming_sizes.get(id(container), base.__len__(container))
    return index if index >= 0 else sys.maxsize


def _has_native_factory(table: Any) -> bool:
    """One such as `count().__next__`, which C would call with no hook."""
    factory = _factory_of(table)
    is_seen = factory is None or isinstance(factory, type | FunctionType)
    return not is_seen and traits_of(table).is_native("__missing__")


def _overwrites() -> bool:
    """Whether this release's `__missing__` replaces a value that is there by the time it stores."""
    table = defaultdict(int, key=1)
    table.__missing__("key")
    return not table["key"]


_OVERWRITES = _overwrites()


def missing(site: Site, method: Any, /, key: Any) -> Any:
    """A direct call of a `defaultdict`'s `__missing__`, as a subclass makes."""
    table = method.__self__
    hook("read")(table, "default_factory", site)
    if (factory := _factory_of(table)) is None:
        return method(key)
    value = hooked(factory, site)()
    if _OVERWRITES:
        hook("item")(table, site)[key] = value
        return value
    return keyed(site, footprints.adding, table, dict.setdefault, table, key, value, key_at=1)


def _default(site: Site, table: Any, key: Any) -> Any:
    """Two threads can both miss the key and call the factory. The first value to be stored wins."""
    value = keyed(site, footprints.looking_up, table, dict.get, table, key, MISSING, key_at=1)
    if value is not MISSING:
        return value
    value = hooked(hook("read")(table, "default_factory", site).default_factory, site)()
    return keyed(site, footprints.adding, table, dict.setdefault, table, key, value, key_at=1)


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
            number = object_numbers.get(id(container)) or object_number(container)
            log.append((number, key, True, self.site))
            container[key] = value
        elif _is_observed(container, "__setitem__"):
            if traits_of(container).kind >= kinds.BUFFER:
                bounded_sites.add(self.site)
            if type(key) is slice and traits_of(container).kind == kinds.LIST:
                value = spread(value, self.site, tuple)
                value = list(value) if isinstance(value, Walk) else value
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
        # Of two keys such as 1 and 1.0, a dict keeps the one that comes first.
        is_own = is_plain(key) and traits_of(self.container).kind in (kinds.LIST, kinds.DICT)
        return updating(super().__getitem__(key), self.site, is_own=is_own)


def _is_plain_store(container: Any) -> bool:
    return id(container) not in preexisting and not current.run.thread.may_spin


def _is_observed(container: Any, method: str) -> bool:
    traits = traits_of(container)
    return live.on and traits.kind >= kinds.LIST and traits.is_native(method)


def _may_be_older(container: object) -> bool:
    """Whether it, or the memory that it views, was there before the run."""
    cls = type(container)
    if cls is list or cls is dict:
        return id(container) in preexisting
    traits = traits_of(container)
    return id(container) in preexisting or traits.behind is not None or traits.forwards


def _needs_hook_alone(container: Any) -> bool:
    return type(container) is defaultdict or _may_be_older(container)


def item(container: Any, site: Site) -> Any:
    if live.watching or live.symbolic or (live.on and _needs_hook_alone(container)):
        if type(container) is not list and type(container) is not dict:
            traits = known_traits.get(id(type(container))) or traits_of(container)
            if traits.kind < kinds.VIEW and not (live.symbolic and traits.is_native("__getitem__")):
                return _without_items(container, traits, site)
        stand_in = Item()
        stand_in.container = container
        stand_in.site = site
        return stand_in
    return container


def _without_items(value: Any, traits: kinds.Traits, site: Site) -> Any:
    if traits.forwards and (inner := weak_proxies.behind(value, site)) is not value:
        return item(inner, site)
    if traits.cls is Match and type(value.string) not in (str, bytes):
        return exports.Groups((value, site))
    return value


def update_item(container: Any, site: Site) -> Any:
    if not live.on:
        return container
    if type(container) in ProxyTypes:
        container = weak_proxies.behind(container, site)
    stand_in = UpdatedItem()
    stand_in.container = container
    stand_in.site = site
    return stand_in
