"""Which modules were imported ahead of the runs, what each needs, and which must not be."""

import os
import sys
from collections.abc import Container, Iterable
from dataclasses import dataclass, field
from functools import cache
from typing import Any, Final

# Marks a name in `SetupNeeds.imports` whose module each run is to import for itself.
IN_PLACE: Final = "="
# Marks one that a trusted cache holds on to, and that is simply imported before the runs.
LASTING: Final = "+"
# Marks one that a cluster's worker could not find, and that may only not have been sent.
MISSED: Final = "?"
MODULES: Final[dict[str, Any]] = sys.modules
ENVIRONMENT: Final[dict[bytes, bytes]] = vars(os.environ)["_data"]

Edge = tuple[str, str]


@dataclass(frozen=True, slots=True)
class Read:
    """What a module's body may have read of a container, a namespace or a class."""

    holder: Any
    keys: set[Any] | None  # None stands for all of it
    home: str = ""  # the module whose import made it, if that is known


@dataclass(slots=True, eq=False)
class Hoisted:
    module: Any = None
    is_native: bool = False
    warns: bool = False
    reads_the_clock: bool = False
    # What it imports or tries to, in order, with its package first.
    imports: dict[str, None] = field(default_factory=dict)
    # By id: what its body may have read.
    reads: dict[int, Read] = field(default_factory=dict)


hoisted: dict[str, Hoisted] = {}
in_place: set[str] = set()
# What a `lazy import` has named inside a package, and so is imported when a thread looks for it.
lazily_named: set[str] = set()
# The standard library's own lazy imports: the id of the namespace, and the module.
standard_lazy: set[tuple[int, str]] = set()
# This machine has only the files that it was sent.
notes_misses = False


@dataclass(frozen=True, slots=True, eq=False)
class Bundle:
    """What one import loads."""

    modules: dict[str, Any]
    # A package's namespace, the key under which it gets a submodule, and that submodule.
    links: list[tuple[dict[str, Any], str, Any]]
    # The imports that find their module half made.
    back_edges: frozenset[Edge]
    # By id of an object that was there before: which module reads what of it.
    readers: dict[int, list[tuple[str, Read]]]


@cache
def bundle(name: str, earlier: frozenset[str] = frozenset()) -> Bundle:
    """For an import of that name, after those of the `earlier` ones."""
    done = {module for each in earlier for module in bundle(each).modules}
    modules: dict[str, Any] = {}
    back_edges: set[Edge] = set()
    path = {name: iter(hoisted[name].imports)} if name not in done else {}
    while path:
        importer = next(reversed(path))
        imported = next(path[importer], None)
        if imported is None:
            modules[importer] = hoisted[importer].module
            del path[importer]
        elif imported in path:
            back_edges.add((importer, imported))
        elif imported in hoisted and imported not in modules and imported not in done:
            path[imported] = iter(hoisted[imported].imports)
    return Bundle(modules, _links(modules), frozenset(back_edges), _readers(modules, modules))


def _readers(names: Iterable[str], new: Container[str]) -> dict[int, list[tuple[str, Read]]]:
    readers: dict[int, list[tuple[str, Read]]] = {}
    for name in names:
        for key, read in hoisted[name].reads.items():
            if read.home not in new:
                readers.setdefault(key, []).append((name, read))
    return readers


@cache
def everything() -> Bundle:
    modules = {name: each.module for name, each in hoisted.items()}
    return Bundle(modules, _links(modules), frozenset(), _readers(modules, ()))


def _links(modules: dict[str, Any]) -> list[tuple[dict[str, Any], str, Any]]:
    links = []
    for name, module in modules.items():
        package, _, key = name.rpartition(".")
        parent = hoisted[package].module if package in hoisted else MODULES.get(package)
        if (namespace := _linked.get(name)) is None and vars_of(parent).get(key) is module:
            namespace = _linked[name] = vars_of(parent)
        if namespace is not None:
            links.append((namespace, key, module))
    return links


_linked: dict[str, dict[str, Any]] = {}


def vars_of(module: Any) -> dict[str, Any]:
    """Runs none of the module's code, though it be a lazy one."""
    try:
        namespace: dict[str, Any] = object.__getattribute__(module, "__dict__")
    except AttributeError:
        return {}
    return namespace


def show(shown: Bundle) -> None:
    MODULES.update(shown.modules)
    for namespace, key, module in shown.links:
        namespace.setdefault(key, module)


def hide(hidden: Bundle) -> None:
    for name in hidden.modules:
        MODULES.pop(name, None)
    for namespace, key, module in hidden.links:
        if namespace.get(key) is module:
            del namespace[key]


def with_importers(names: Iterable[str]) -> set[str]:
    """These, and the hoisted modules that depend on one of them."""
    found = set(names)
    while more := {
        name
        for name, each in hoisted.items()
        if name not in found and not found.isdisjoint(each.imports)
    }:
        found |= more
    return found


def native_among(names: Iterable[str]) -> str:
    """A C extension cannot be loaded twice."""
    return min((name for name in names if name in hoisted and hoisted[name].is_native), default="")


def withdraw(names: Iterable[str]) -> None:
    """From now on each run imports these for itself, and the modules that depend on them."""
    leaving = with_importers(names)
    modules = {name: hoisted[name].module for name in leaving if name in hoisted}
    hide(Bundle(modules, _links(modules), frozenset(), {}))
    for name in modules:
        del hoisted[name]
    in_place.update(leaving)
    note_change()


def note_change() -> None:
    bundle.cache_clear()
    everything.cache_clear()
    everything()  # while the links can be seen
