"""`lazy import`, which binds a placeholder that the first use of the name replaces.

CPython does that with no hook. So once a name is seen to be replaced while threads run, it counts
as rebound, and the hook of each read makes the first use itself: the import, and then a write.
Every run starts with the placeholders back in place.
"""

import sys
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from gc import get_referents
from types import CodeType
from typing import Any

from everypath.languages.python.heap.flags import Unobserved, inherited, live, rebound
from everypath.languages.python.heap.stacks import package_in_run
from everypath.languages.python.importing.graph import (
    MODULES,
    hoisted,
    in_place,
    lazily_named,
    standard_lazy,
    vars_of,
)
from everypath.languages.python.importing.hoisting import absolute_name
from everypath.languages.python.importing.loading import follow_import
from everypath.languages.python.interpreter import LAZY_IMPORT
from everypath.languages.python.memory import attributes, footprints, granularity
from everypath.languages.python.memory.accesses import observe, save_for_undo
from everypath.languages.python.memory.variables import Named
from everypath.languages.python.runtime import current
from everypath.languages.python.runtime.carriers import REAL_THREADS
from everypath.languages.python.runtime.resources import per_run
from everypath.languages.python.runtime.threads import ThreadState
from everypath.model.accesses import Site
from everypath.model.limits import Limit, LimitKind
from everypath.model.runs import Ending

__tracebackhide__ = True

Namespace = dict[str, Any]
_MISSING = object()
_sys: Any = sys


@dataclass(frozen=True, slots=True)
class _Binding:
    namespace: Namespace
    name: str
    placeholder: Any
    is_standard: bool

    def is_intact(self) -> bool:
        return self.namespace.get(self.name) is self.placeholder


# By the id of the namespace, and the name: those from before the run, and those that it made.
_older: dict[tuple[int, str], _Binding] = {}
_newer: dict[tuple[int, str], _Binding] = per_run({}, "none")
# The modules that are known to have no placeholder.
_eager: set[str] = set()
# Those of `lazily_named` that have been loaded in this process.
_loaded: set[str] = set()
# Those whose replacement this run knows of.
_replaced: set[tuple[int, str]] = per_run(set(), "none")
# The thread of each first use that is under way.
_resolving: list[ThreadState] = per_run([])


def _target(placeholder: Any) -> tuple[str, str | None]:
    """The module that it imports, and the name after `from module import`."""
    parts = get_referents(placeholder)
    name = None
    while source := [each for each in parts if type(each) is LAZY_IMPORT]:
        name = next(each for each in parts if isinstance(each, str))
        parts = get_referents(*source)
    module = next(each for each in parts if isinstance(each, str))
    return module, name if tuple in map(type, parts) else None


def _placeholders(namespace: Namespace) -> list[str]:
    if LAZY_IMPORT not in map(type, namespace.values()):
        return []
    return [name for name, value in namespace.items() if type(value) is LAZY_IMPORT]


def _binding(namespace: Namespace, name: str) -> _Binding:
    path = namespace.get("__file__")
    is_standard = type(path) is str and package_in_run(path) in sys.stdlib_module_names
    return _Binding(namespace, name, namespace[name], is_standard)


def look_ahead() -> None:
    """In a process that will fork, since a fork pays for each page that it touches."""
    _eager.clear()
    if LAZY_IMPORT:
        modules = list(MODULES.items())
        _eager.update(name for name, each in modules if not _placeholders(vars_of(each)))


def take_stock() -> None:
    """Note the placeholders. The standard library's are resolved now if that imports nothing."""
    if LAZY_IMPORT is None:
        return
    for namespace in [vars_of(MODULES[name]) for name in MODULES.keys() - _eager]:
        for name in _placeholders(namespace):
            _older[id(namespace), name] = _binding(namespace, name)
    for key, each in list(_older.items()):
        module, taken = _target(each.placeholder)
        is_there = module in MODULES and (not taken or taken in vars_of(MODULES[module]))
        if each.is_standard and is_there and module not in hoisted:
            each.namespace[each.name] = _older.pop(key).placeholder.resolve()
        elif each.is_standard:
            standard_lazy.add((key[0], module))
    for name in _sys.lazy_modules:
        while "." in name:
            lazily_named.add(name)
            name = name.rpartition(".")[0]
    _loaded.update(filter(MODULES.__contains__, lazily_named))


def begin_run() -> None:
    if not (_older or lazily_named):
        return
    for each in _older.values():
        each.namespace[each.name] = each.placeholder
    # After `lazy import a.b`, C knows to import `a.b` on demand, but only until it has done so.
    for name in _loaded.difference(MODULES):
        exec(_declaration(name), {})
    _watch_company()


@cache
def _declaration(module: str) -> CodeType:
    return compile("lazy import _", __file__, "exec").replace(co_names=(module,))


def _watch_company() -> None:
    run = current.run
    if _note_unseen not in run.once_alone:
        run.once_in_company.append(_note_made_alone)
        run.once_alone.append(_note_unseen)


def end_run() -> None:
    _loaded.update(filter(MODULES.__contains__, lazily_named))
    _note_made_alone() if current.run.alone else _note_unseen()


def _newly_replaced() -> Iterator[_Binding]:
    """Each is put back for a moment, so that the run is undone to how it began."""
    for key, each in [*_older.items(), *_newer.items()]:
        if key not in _replaced and not each.is_intact() and _is_resolved(each):
            _replaced.add(key)
            value, each.namespace[each.name] = each.namespace[each.name], each.placeholder
            save_for_undo(each.namespace)
            each.namespace[each.name] = value
            yield each


def _is_resolved(binding: _Binding) -> bool:
    """Whether it has what its import gives, rather than something that the program assigned."""
    value = binding.namespace.get(binding.name, _MISSING)
    module, name = _target(binding.placeholder)
    if f"{binding.namespace.get('__name__')}.{binding.name}" in in_place:
        return False  # the import of a submodule binds it, with a hook
    if name:
        given = vars_of(MODULES.get(module))
        is_computed = "__getattr__" in given
        return value is not _MISSING and (is_computed or value is given.get(name))
    return any(value is MODULES.get(each, _MISSING) for each in (module, module.partition(".")[0]))


def _note_made_alone() -> None:
    for _ in _newly_replaced():
        pass


def _note_unseen() -> None:
    """Those that were replaced while threads ran, with no hook."""
    run = current.run
    for each in _newly_replaced():
        if not _watch(each.name) and not each.is_standard:
            message = f"the lazy import of {each.name} is first used by C code while threads run"
            run.record.limits.append(Limit(LimitKind.UNMODELLED, message))


def _watch(name: str) -> bool:
    """Give every read of that name its slow hook. Returns whether this run must be repeated."""
    if name in inherited:
        return False
    rebound.add(name)
    inherited.add(name)
    current.run.must_repeat = True
    return True


def resolve(namespace: Namespace, name: str, site: Site) -> None:
    """The first use, just after the read that found the placeholder."""
    run, placeholder = current.run, namespace[name]
    thread = run.thread
    # C notes what each real thread is resolving, and would take another greenlet for a cycle.
    overlaps = any(other is not thread for other in _resolving)
    if overlaps and not (run.on_real_threads or run.must_repeat or run.turn_on(REAL_THREADS)):
        run.stop(Ending.RESTART)
    _note_made_alone() if run.alone else _note_unseen()
    module, taken = _target(placeholder)
    _resolving.append(thread)
    try:
        value = _imported(placeholder, module, taken, site)
    finally:
        if thread in _resolving:
            _resolving.remove(thread)
    if value is _MISSING:
        return
    if live.watching:
        observe(f"{site}<bound>", footprints.storing, namespace, name)
    save_for_undo(namespace)
    _replaced.add((id(namespace), name))
    now = namespace.get(name, _MISSING)
    # `from .part import part` binds the submodule first.
    if now is placeholder or (now is MODULES.get(module) and module.endswith(f".{name}")):
        namespace[name] = value
    elif now is not value:
        run.limit(LimitKind.UNMODELLED, f"{name} is assigned while its lazy import is under way")


def _imported(placeholder: Any, module: str, name: str | None, site: Site) -> Any:
    for each in module.partition(".")[0], module, f"{module}.{name}":
        if each in MODULES:  # C finds that with no call that we would see
            follow_import(each)
    if name and module in MODULES and vars_of(MODULES[module]).get(name) is not placeholder:
        attributes.read(MODULES[module], name, f"{site}<taken>")
    was_there = module in MODULES
    try:
        value = placeholder.resolve()
    except ImportError as error:
        is_reentered = type(error).__name__ == "ImportCycleError" and error.__cause__ is None
        if is_reentered and error.__traceback__ and not error.__traceback__.tb_next:
            return _MISSING  # the read itself raises that, or finds no such attribute
        raise
    if live.watching:
        # The module may itself have had a placeholder under that name.
        for further in _newly_replaced():
            _note_passed(further, site)
        if name and not was_there and name in (given := vars_of(MODULES.get(module))):
            observe(f"{site}<taken>", footprints.looking_up, given, name)
            now = given.get(name, value)
            return value if type(now) is LAZY_IMPORT else now
    return value


def _note_passed(binding: _Binding, site: Site) -> None:
    _watch(binding.name)
    observe(f"{site}<passed>", footprints.storing, binding.namespace, binding.name)
    module, name = _target(binding.placeholder)
    if name and (given := vars_of(MODULES.get(module))) is not binding.namespace:
        granularity.doubt(f"{site}<passed on>", footprints.looking_up(given, name), given)


def is_lazy(
    module: str, names: tuple[str, ...] | None, level: int, has_keyword: bool, site: Site
) -> bool:
    """Whether a statement at the top level of a module that a run imports may be left to Python."""
    namespace = sys._getframe(1).f_globals
    with Unobserved():
        module = absolute_name(module, namespace, level)
    is_listed = has_keyword or module in namespace.get("__lazy_modules__", ())
    if not (is_listed or _sys.get_lazy_imports() == "all"):
        return False
    # A name that a loaded module has already is taken at once.
    if live.watching and names:
        observe(site, footprints.looking_up, MODULES, module)
        for name in names if module in MODULES else ():
            observe(site, footprints.looking_up, vars_of(MODULES[module]), name)
    return True


def declared(*variables: Named) -> None:
    """Such a statement has bound these."""
    if not live.on:
        return
    _watch_company()
    for each in variables:
        namespace = each.namespace
        if type(namespace) is dict and type(namespace.get(each.name)) is LAZY_IMPORT:
            _newer[id(namespace), each.name] = _binding(namespace, each.name)
            _replaced.discard((id(namespace), each.name))
