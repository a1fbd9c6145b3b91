"""An import in a run: importlib's own order of locks and entries, with its caches left out.

The user's own modules are loaded by each run, with hooks. Installed ones, and large ones, are asked
to be hoisted when a run first finds them.
"""

import builtins
import sys
from collections.abc import Sequence
from contextlib import suppress
from functools import cache
from importlib import _bootstrap
from importlib.machinery import ExtensionFileLoader, ModuleSpec, SourceFileLoader
from time import monotonic
from types import CodeType
from typing import Any

from everypath.languages.python import inputs
from everypath.languages.python.heap.flags import Unobserved, live, preexisting, rebound
from everypath.languages.python.heap.identity import object_number
from everypath.languages.python.heap.stacks import package_in_run
from everypath.languages.python.heap.unpatched import Unpatched
from everypath.languages.python.importing import graph
from everypath.languages.python.importing.graph import (
    IN_PLACE,
    LASTING,
    MISSED,
    MODULES,
    hoisted,
    in_place,
    vars_of,
)
from everypath.languages.python.importing.hoisting import Hoist, absolute_name
from everypath.languages.python.importing.locks import GLOBAL_LOCK, DeadlockError, ModuleLock
from everypath.languages.python.importing.revealing import (
    LISTED,
    SITE,
    check_onlookers,
    modules_numbers,
    reveal,
)
from everypath.languages.python.instrument.functions import instrumenter
from everypath.languages.python.instrument.selection import OUR_FOLDER, is_left_alone
from everypath.languages.python.interpreter import LAZY_IMPORT
from everypath.languages.python.memory import attributes, footprints, operators
from everypath.languages.python.memory.accesses import hooked, observe, save_for_undo
from everypath.languages.python.memory.registry import models
from everypath.languages.python.runtime import current
from everypath.languages.python.runtime.execution import Execution
from everypath.languages.python.runtime.gil_marks import keeping_gil
from everypath.languages.python.runtime.resources import per_run
from everypath.languages.python.sandbox.overlay import overlay
from everypath.languages.python.sync.locks import Lock
from everypath.languages.python.world.paths import touching
from everypath.model.accesses import SIZE, Access, Site
from everypath.model.runs import Ending

__tracebackhide__ = True

# An import of the user's own code is hoisted once it passes one of these.
MAX_MODULES = 16
MAX_BYTES = 40_000
MAX_SECONDS = 0.5

_importlib: Any = _bootstrap
_find_and_load = _importlib._find_and_load
_lock_unlock_module = _importlib._lock_unlock_module
_LOCKS_PACKAGES = hasattr(_importlib, "_HierarchicalLockManager")
_MISSING = object()
# The modules that this run is the first to load, with their sizes; and those under way.
_tried: dict[str, int] = per_run({})
_loading: list[str] = per_run([])


def take_over() -> None:
    """The interpreter looks this function up by name, for each module that it does not have."""
    _importlib._find_and_load = _importing
    if LAZY_IMPORT:
        _importlib._lock_unlock_module = _awaiting


@models("encodings", "search_function")
def _finding_codec(_site: Site, function: Any, /, encoding: str) -> Any:
    """C keeps each codec for good, so its module is there for every run, as a pure cache is."""
    before = set(MODULES)
    codec = function(inputs.plain(encoding))
    new = [name for name in MODULES if name not in before and name not in hoisted]
    if new and not current.run.over:
        current.run.needs.imports += [LASTING + name for name in new]
        current.run.start_over()
    return codec


def end_run(run: Execution) -> None:
    """A run that was cut short for its needs has not seen how large its imports are."""
    asks_to_hoist = any(not name.startswith((IN_PLACE, MISSED)) for name in run.needs.imports)
    # One that was cut short for a mode or a race would be cut there again.
    asks_the_search = (run.wanted_modes or run.record.racy) and not run.needs.files
    if (run.record.ending is not Ending.RESTART or asks_the_search) and not asks_to_hoist:
        run.needs.imports += [IN_PLACE + name for name in _tried]
    check_onlookers(run)


def _importing(name: str, importer: Any, **options: bool) -> Any:
    if live.on:
        if graph.standard_lazy:
            _load_for_good(name, sys._getframe(1).f_globals)
        try:
            return _import(inputs.plain(name))
        except ModuleNotFoundError as error:
            # After `lazy from package import name`, that name only may be a submodule.
            if options.get("lazy_submodule") and error.name == name and name not in MODULES:
                return None
            raise
    if name in hoisted and name not in MODULES:  # our own code wants it in mid-run
        graph.show(graph.bundle(name))
    if Hoist.under_way:
        return Hoist.under_way.load(name, lambda: _find_and_load(name, importer, **options))
    return _find_and_load(name, importer, **options)


def _load_for_good(name: str, namespace: dict[str, Any]) -> None:
    """What a standard module puts off importing is there for every run, as if it had not."""
    key = id(namespace), name
    is_new = not (name in hoisted or name in in_place or name in MODULES)
    if key in graph.standard_lazy and is_new and not current.run.over:
        graph.standard_lazy.remove(key)
        current.run.needs.imports.append(LASTING + name)
        current.run.start_over()


def _awaiting(name: str) -> None:
    """C has found a module half made. A statement has waited already, but not a lazy import."""
    if not live.on:
        _lock_unlock_module(name)
    elif sys._getframe(1).f_code is not _statement.__code__:
        follow_import(name)


def follow_import(name: str) -> None:
    """What an import does of a module that is in `sys.modules`."""
    if MODULES.get(name) is not None:
        _import(name, is_statement=True)


@models("builtins", "__import__")
def _statement(site: Site, function: Any, /, *args: Any, **kwargs: Any) -> Any:
    """C finds a module that is loaded already with no call that we would see."""
    given = dict(
        zip(("name", "globals", "locals", "fromlist", "level"), args, strict=False), **kwargs
    )
    name, names = given.get("name"), given.get("fromlist") or ()
    if (level := given.get("level", 0)) or type(name) is not str:
        with Unobserved():
            name = absolute_name(name, given.get("globals"), level)
    if name:
        _import(name, is_statement=True)
        if not names and not level and "." in name:
            _import(name.partition(".")[0], is_statement=True)
        for each in names if hoisted and type(names) in (tuple, list) else ():
            record = hoisted.get(f"{name}.{each}")
            if record and vars_of(MODULES.get(name)).get(each, record.module) is record.module:
                _import(f"{name}.{each}")
        for each in names if LAZY_IMPORT and type(names) in (tuple, list) else ():
            if type(vars_of(module := MODULES.get(name)).get(each)) is LAZY_IMPORT:
                attributes.read(module, each, f"{site}:{each}")  # C is about to ask for it
    return function(*args, **kwargs)


def _import(name: str, is_statement: bool = False) -> Any:
    if name in in_place or name in _tried:
        module = _import_in_place(name, is_statement)
    elif (module := _entry(name)) is _MISSING and name not in hoisted:
        module = _import_new(name)
    elif name in hoisted and (module is _MISSING or module is hoisted[name].module):
        reveal(name)
        module = MODULES.get(name, hoisted[name].module)
    if module is None:
        raise ModuleNotFoundError(f"import of {name} halted; None in sys.modules", name=name)
    return module


def _writing(modules: dict[str, Any], name: str) -> Sequence[Access]:
    return ((object_number(modules), name, True),)


def _resizing(modules: dict[str, Any], name: str) -> Sequence[Access]:
    return [(object_number(modules), part, True) for part in (name, SIZE)]


def _entry(name: str) -> Any:
    if live.watching:  # C makes this look, and for a module that is loaded it is the only one
        keeping_gil(observe, f"{SITE}:sys.modules:get {name}", footprints.looking_up, MODULES, name)
    return MODULES.get(name, _MISSING)


def _set_entry(name: str, module: Any) -> None:
    """Two imports do not conflict over the size, unless some thread is known to look at that."""
    save_for_undo(MODULES)
    current.run.thread.effects += 1
    if live.watching:
        modules_numbers.add(object_number(MODULES))
        site, footprint = f"{SITE}:sys.modules:set {name}", _writing
        if LISTED in rebound:
            site, footprint = f"{site} and size", _resizing
        observe(site, footprint, MODULES, name)
    if module is _MISSING:
        MODULES.pop(name, None)
    else:
        MODULES[name] = module


def _import_new(name: str) -> Any:
    """Most often there is no such module. If there is, later runs must know from their start."""
    spec = _find(name)
    if spec is None:
        return MODULES[name]
    run = current.run
    if run.over:
        return _load(name, spec)
    package = name.rpartition(".")[0]
    _tried[name] = len(_source(spec)) if isinstance(spec.loader, SourceFileLoader) else 0
    if package not in in_place:
        if not _is_own(spec):
            _hoist(name)
        if len(_tried) > MAX_MODULES or sum(_tried.values()) > MAX_BYTES:
            _hoist(next((each for each in _loading if _may_be_hoisted(each)), name))
    run.must_repeat = True
    if not _may_be_hoisted(name):
        return _import_in_place(name, False)
    deadline, own_deadline = run.deadline, min(run.deadline, monotonic() + MAX_SECONDS)
    lead = run.deadline_lead
    run.deadline, run.deadline_lead = own_deadline, lead + deadline - own_deadline
    try:
        return _import_in_place(name, False)
    finally:
        run.deadline_lead = lead
        if run.over and monotonic() > run.deadline:
            run.needs.imports.append(name)
        elif own_deadline < deadline:
            run.deadline = deadline + (run.deadline - own_deadline)  # by one-off work meanwhile


def _is_own(spec: ModuleSpec) -> bool:
    if spec.origin is None:  # a namespace package, or what a finder has made up
        with Unpatched():
            folders = list(spec.submodule_search_locations or ())
        return not (any(map(package_in_run, folders)) or _is_installed(_maker(spec)))
    is_native = isinstance(spec.loader, ExtensionFileLoader)
    return spec.has_location and not is_native and not package_in_run(spec.origin)


def _maker(spec: ModuleSpec) -> Any:
    return getattr(spec.loader, "create_module", None)


def _may_be_hoisted(name: str) -> bool:
    return name in _tried and name.rpartition(".")[0] not in in_place


def _hoist(name: str) -> None:
    current.run.needs.imports.append(name)
    current.run.start_over()


def _import_in_place(name: str, is_statement: bool) -> Any:
    held: list[ModuleLock] = []
    try:
        if _LOCKS_PACKAGES and "." in name and _is_wanted(name, is_statement):
            _lock_packages(name, held)
        return _import_under_lock(name, is_statement)
    finally:
        for lock in reversed(held):
            lock.release()


def _is_wanted(name: str, is_statement: bool) -> bool:
    """Whether importlib's Python code goes for the locks."""
    module = _entry(name)
    return module is _MISSING or not (is_statement or ModuleLock.named(name).is_spent_by_now())


def _lock_packages(name: str, held: list[ModuleLock]) -> None:
    """From 3.15 it first takes the locks of its unfinished packages, from the outermost in."""
    if package := name.rpartition(".")[0]:
        _lock_packages(package, held)
        lock = ModuleLock.named(package)
        if (package in in_place or package in _tried) and not lock.is_spent_by_now():
            try:
                lock.acquire()
            except DeadlockError:
                return
            held.append(lock)


def _import_under_lock(name: str, is_statement: bool) -> Any:
    lock = ModuleLock.named(name)
    # The importer of a submodule keeps the lock of a finished package, which then stops no one.
    may_be_kept = _LOCKS_PACKAGES and any(each.startswith(f"{name}.") for each in in_place)
    try:
        is_taken = not (may_be_kept and lock.is_spent_by_now()) and lock.acquire(unless_spent=True)
    except DeadlockError:
        # A statement makes do with a module that is half made.
        if is_statement and (module := _entry(name)) is not _MISSING:
            return module
        raise
    try:
        if (module := _entry(name)) is _MISSING and not is_taken:
            is_taken = lock.acquire()
            module = _entry(name)
        if module is _MISSING:
            spec = _find(name)
            module = _load(name, spec) if spec else MODULES[name]
        if name not in _loading and not lock.is_spent:
            lock.spend()
        return module
    finally:
        if is_taken:
            lock.release()


def _find(name: str) -> ModuleSpec | None:
    """Imports its package first. None if that has imported it in turn."""
    package, path = name.rpartition(".")[0], None
    if package:
        if package in hoisted or _entry(package) is _MISSING:
            _import(package)
        elif _WAITS_FOR_PACKAGE and package in in_place:
            _import(package, is_statement=True)
        if _entry(name) is not _MISSING:
            return None
        try:
            path = attributes.read(MODULES[package], "__path__", f"{SITE}:__path__").__path__
        except AttributeError:
            message = f"No module named {name!r}; {package!r} is not a package"
            raise ModuleNotFoundError(message, name=name) from None
    spec: ModuleSpec | None = _find_spec(f"{SITE}:_find_spec", None, name, path, None)
    if spec is None:
        raise ModuleNotFoundError(f"No module named {name!r}", name=name)
    return spec


# Later releases of importlib do not load a submodule while another thread loads its package.
_WAITS_FOR_PACKAGE = "_initializing" in _importlib._find_and_load_unlocked.__code__.co_consts


@models("importlib._bootstrap", "_find_spec")
def _find_spec(site: Site, _function: Any, /, name: str, path: Any, target: Any) -> Any:
    run, name = current.run, inputs.plain(name)
    operators.look(sys.path if path is None else path, f"{site} path")
    spec = None
    if overlay.layers and overlay.layers[-1].is_written:
        sys.path_importer_cache.clear()  # it lists the folders as some run found them
        run.undo.restorers["finders"] = sys.path_importer_cache.clear
    for finder in list(operators.look(sys.meta_path, f"{site} finders")):
        if (find := getattr(finder, "find_spec", None)) and _is_installed(find):
            with Unpatched():
                spec = find(name, path, target)
        elif find:
            Lock.of(GLOBAL_LOCK).acquire(site)
            try:
                spec = hooked(find, site)(name, path, target)
            finally:
                Lock.of(GLOBAL_LOCK).release(site)
        if spec is not None:
            break
    if spec is None and graph.notes_misses:
        run.needs.imports.append(MISSED + name)
    run.thread.outside_reads += 1
    if live.watching:
        accesses = touching(getattr(spec, "origin", None), False)
        observe(f"{site} files", lambda: accesses)
    return spec


def _is_installed(method: Any) -> bool:
    code = getattr(getattr(method, "__func__", method), "__code__", None)
    if type(code) is not CodeType:
        return False
    return code.co_filename.startswith(OUR_FOLDER) or bool(package_in_run(code.co_filename))


def _load(name: str, spec: Any) -> Any:
    run, site = current.run, f"{SITE}:_load"
    if isinstance(spec.loader, ExtensionFileLoader) and preexisting:
        run.needs.leaks = True  # it cannot be unloaded
        if not run.over:
            run.start_over()
    if spec.loader is None or _is_installed(_maker(spec)):
        with Unobserved():
            module = _importlib.module_from_spec(spec)
    else:
        module = hooked(_importlib.module_from_spec, site)(spec)
    spec._initializing = True
    _loading.append(name)
    try:
        _set_entry(name, module)
        try:
            if code := _code_of(spec):
                vars(module)["__builtins__"] = vars(builtins)
                exec(code, vars(module))
            else:
                hooked(spec.loader.exec_module, site)(module)
        except BaseException:
            _set_entry(name, _MISSING)
            raise
    finally:
        spec._initializing = False
        _loading.remove(name)
    module = MODULES[name]
    package, _, key = name.rpartition(".")
    if package:
        with suppress(AttributeError):
            setattr(attributes.write(MODULES[package], key, f"{SITE}:package:{key}"), key, module)
    if LAZY_IMPORT:
        _importlib._imp._set_lazy_attributes(module, name)
    return module


def _source(spec: Any) -> bytes:
    with Unpatched(), open(spec.origin, "rb") as file:
        return file.read()


def _code_of(spec: Any) -> CodeType | None:
    """With hooks, where the loader would do no more than execute a file."""
    kind = type(spec.loader)
    is_ours = kind.__module__.startswith("everypath.") and issubclass(kind, SourceFileLoader)
    if not (kind is SourceFileLoader or is_ours):
        return None
    source, found = _source(spec), []
    current.run.prepare_for(lambda: found.append(_compiled(source, spec.origin, spec.name)))
    return found[0]


@cache
def _compiled(source: bytes, path: str, name: str) -> CodeType | None:
    if is_left_alone(name, path):
        return None
    instrumenter.done[path] = name
    return instrumenter.module_code(source, path, name, in_run=True)
