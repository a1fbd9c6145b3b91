"""Globals and closure cells."""

from collections.abc import Callable, Sequence
from functools import partial
from sys import _getframe
from types import CellType
from typing import Any

from everypath.languages.python.heap.flags import live, preexisting, rebound
from everypath.languages.python.heap.identity import object_number
from everypath.languages.python.interpreter import LAZY_IMPORT
from everypath.languages.python.memory import footprints
from everypath.languages.python.memory.accesses import hook, observe, save_for_undo
from everypath.languages.python.memory.in_place import updating
from everypath.languages.python.memory.silent_stores import in_cell, in_item, observe_store
from everypath.languages.python.runtime import current
from everypath.model.accesses import Access, Site

_UNKNOWN = object()


def read_global(name: str, site: Site) -> None:
    if live.watching:
        frame = _getframe(1)
        observe(site, _finding, frame.f_globals, name, frame.f_builtins)
        if LAZY_IMPORT:
            resolve_if_lazy(frame.f_globals, name, site)


def resolve_if_lazy(namespace: Any, name: str, site: Site) -> None:
    """Make the first use of a lazy import, if that is what the namespace has under that name."""
    if issubclass(type(namespace), dict) and type(dict.get(namespace, name)) is LAZY_IMPORT:
        hook("resolve")(namespace, name, site)


def _used(namespace: Any, name: str, site: Site) -> Any:
    """The value of a variable, which unlike an item is never a lazy import's placeholder."""
    if LAZY_IMPORT and live.on:
        resolve_if_lazy(namespace, name, site)
    value = namespace[name]
    return value.resolve() if type(value) is LAZY_IMPORT else value


def _finding(first: Any, name: str, *others: Any) -> Sequence[Access]:
    accesses: list[Access] = []
    for namespace in (first, *others):
        if issubclass(type(namespace), dict):
            accesses.append((object_number(namespace), name, False))
            if dict.__contains__(namespace, name):
                break
    return accesses


def read_name(name: str, site: Site) -> None:
    """A name at the top level, which is looked for in the locals first."""
    if live.watching:
        frame = _getframe(1)
        observe(site, _finding, frame.f_locals, name, frame.f_globals, frame.f_builtins)
        if LAZY_IMPORT:
            is_own = type(own := frame.f_locals) is dict and name in own
            resolve_if_lazy(own if is_own else frame.f_globals, name, site)


def read_cell(getter: Any, site: Site) -> None:
    if live.watching:
        observe(site, footprints.reading_all, getter.__closure__[0])


def read_cells(site: Site, *getters: Any) -> None:
    if live.watching:
        observe(site, _reading_cells, *[getter.__closure__[0] for getter in getters])


def _reading_cells(*cells: CellType) -> Sequence[Access]:
    return [access for cell in cells for access in footprints.reading_all(cell)]


class Global:
    """Stands where a global is assigned: `x = 1` becomes `Global("x", site).value = 1`."""

    __slots__ = ("name", "namespace", "site")

    def __init__(self, name: str, site: Site) -> None:
        self.name = name
        self.site = site
        self.namespace = _getframe(1).f_globals

    def announce(self, value: Any) -> None:
        if live.on:
            save_for_undo(self.namespace)
            if live.watching:
                current.run.rebind(self.name)
                observe_store(
                    self.site, footprints.storing, in_item, value, self.namespace, self.name
                )

    def unbinding(self) -> None:
        if live.on:
            save_for_undo(self.namespace)
            if live.watching:
                current.run.rebind(self.name)
                observe(self.site, footprints.removing, self.namespace, self.name)

    @property
    def value(self) -> Any:
        if live.watching and self.name in rebound:
            observe(self.site, footprints.looking_up, self.namespace, self.name)
        for namespace in (self.namespace, _getframe(1).f_builtins):
            if self.name in namespace:
                value = _used(namespace, self.name, self.site)
                return updating(value, self.site, is_own=namespace is self.namespace)
        raise NameError(f"name {self.name!r} is not defined", name=self.name)

    @value.setter
    def value(self, value: Any) -> None:
        self.announce(value)
        self.namespace[self.name] = value


class Named(Global):
    """The same at the top level, where `exec` may have been given any mapping for the locals."""

    __slots__ = ()

    def __init__(self, name: str, site: Site, depth: int = 1) -> None:
        self.name = name
        self.site = site
        self.namespace = _getframe(depth).f_locals

    def announce(self, value: Any) -> None:
        if issubclass(type(self.namespace), dict):
            super().announce(value)

    def unbinding(self) -> None:
        if issubclass(type(self.namespace), dict):
            super().unbinding()

    @property
    def value(self) -> Any:
        frame = _getframe(1)
        namespaces = self.namespace, frame.f_globals, frame.f_builtins
        if live.watching and self.name in rebound:
            observe(self.site, _finding, self.namespace, self.name, *namespaces[1:])
        for namespace in namespaces:
            try:
                value = _used(namespace, self.name, self.site)
            except KeyError:
                continue
            return updating(value, self.site, is_own=False)
        raise NameError(f"name {self.name!r} is not defined", name=self.name)

    @value.setter
    def value(self, value: Any) -> None:
        self.announce(value)
        self.namespace[self.name] = value


class Cell:
    """The same for a variable that closures share. `getter` is a lambda that closes over it."""

    __slots__ = ("cell", "getter", "site")

    def __init__(self, getter: Any, site: Site) -> None:
        self.getter: Callable[[], Any] = getter
        self.cell: CellType = getter.__closure__[0]
        self.site = site

    def announce(self, value: Any) -> None:
        if live.on and id(self.cell) in preexisting:
            current.run.undo.save_attribute(self.cell, "cell_contents")
        if live.watching:
            observe_store(self.site, footprints.writing_all, in_cell, value, self.cell)

    def unbinding(self) -> None:
        self.announce(_UNKNOWN)

    @property
    def value(self) -> Any:
        read_cell(self.getter, self.site)
        try:
            return updating(self.cell.cell_contents, self.site)
        except ValueError:
            pass
        name = self.getter.__code__.co_freevars[0]
        if name in _getframe(1).f_code.co_freevars:
            return self.getter()
        message = f"cannot access local variable {name!r} where it is not associated with a value"
        raise UnboundLocalError(message)

    @value.setter
    def value(self, value: Any) -> None:
        self.announce(value)
        self.cell.cell_contents = value


def assigning(value: Any, variable: Global | Cell) -> Any:
    variable.announce(_UNKNOWN)
    return value


def binder(variable: Global | Cell) -> Callable[[Any], Any]:
    """A decorator for the function or class that is about to be bound to the variable."""
    return partial(assigning, variable=variable)


def deleting(variable: Global | Cell) -> None:
    variable.unbinding()
