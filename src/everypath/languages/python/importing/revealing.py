"""Lets a run import a hoisted module, and checks that it could not have told the difference.

Each run starts with those modules hidden, and an import puts them back in `sys.modules`. That
stands for the real import unless a body would have read something that the run has changed, two
threads enter a cycle of imports at different modules, or one looks for a module that another
imports. Then the module is withdrawn, and each run of a new search imports it.
"""

import builtins
import os
import sys
import warnings
from bisect import bisect_right
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from importlib.machinery import PathFinder
from typing import Any, Final

from everypath.languages.python.heap.flags import Unobserved, log, preexisting, rebound
from everypath.languages.python.heap.identity import object_number
from everypath.languages.python.heap.kinds import class_namespace
from everypath.languages.python.heap.undo import UndoLog
from everypath.languages.python.heap.unpatched import Unpatched
from everypath.languages.python.importing import graph
from everypath.languages.python.importing.graph import (
    ENVIRONMENT,
    IN_PLACE,
    MODULES,
    Bundle,
    bundle,
    hoisted,
)
from everypath.languages.python.importing.snapshots import home_of
from everypath.languages.python.memory.accesses import observe
from everypath.languages.python.runtime import current
from everypath.languages.python.runtime.execution import Execution
from everypath.languages.python.runtime.resources import per_run
from everypath.languages.python.runtime.threads import ThreadState
from everypath.languages.python.sandbox.interception import real
from everypath.languages.python.sync.locks import Lock
from everypath.model.accesses import SIZE, WHOLE, Access, conflict
from everypath.model.limits import Limit, LimitKind

# The sites of the import system's own accesses start so.
SITE: Final = "importlib"
# Is among the rebound names once a thread has gone through `sys.modules` while another imported.
LISTED: Final = "<modules listed>"
_ASSUMPTION = "that importing {} ahead of the test makes no difference"
_STREAMS = frozenset(["stdout", "stderr"])
_TEST_NAME = b"PYTEST_CURRENT_TEST"
_import = builtins.__import__


@dataclass(frozen=True, slots=True)
class _Import:
    """One that was made while several threads ran."""

    thread: ThreadState
    name: str
    loads: Bundle  # were it the first
    locks: frozenset[int]
    step: int
    logged: int


_revealed: set[str] = per_run(set(), "plain")
# The names that a thread has imported. Under None are those that all threads know of.
_known: dict[ThreadState | None, frozenset[str]] = per_run({}, "none")
_imports: list[_Import] = per_run([])
# The numbers that `sys.modules` has had, and the modules that packages' attributes stand for.
modules_numbers: set[int] = per_run(set(), "none")
_attributes: dict[tuple[int, Hashable], str] = per_run({})


@dataclass(slots=True)
class _Start:
    """How the run found things."""

    path: list[str] = field(default_factory=list)
    folder: str = ""
    filters: Any = None
    # A run that is not undone keeps no copies of what it changes, so we do.
    copies: UndoLog = field(default_factory=UndoLog)


_start = _Start()


def hide_all() -> None:
    if not hoisted:
        return
    graph.hide(everything := graph.everything())
    _start.path, _start.folder, _start.filters = sys.path, real.getcwd(), _filters()
    if not preexisting:
        holders = [readers[0][1].holder for readers in everything.readers.values()]
        for holder in sys.path, sys.meta_path, _start.filters, *holders:
            _start.copies.save(_contents(holder))


def reveal(name: str) -> None:
    run = current.run
    thread = None if run.alone else run.thread
    known = _known.get(None, frozenset()) | _known.get(thread, frozenset())
    if name in known and name in MODULES:
        return
    with Unobserved():
        loads, fresh = bundle(name, known), bundle(name, frozenset(_revealed))
    if fresh.modules and not run.alone:
        observe(f"{SITE}:body of {name}", _revealing, name, fresh)
    is_patched = builtins.__import__ is not _import
    with Unpatched():
        fresh = bundle(name, frozenset(_revealed))
        doubts = list(_doubts(name, fresh, is_patched))
        if thread and loads.modules:
            doubts += _enter(thread, name, loads)
    if doubts and not run.over:
        if limit := _give_up(run, doubts):
            run.cut(limit.kind, limit.message)
        run.start_over()
    if fresh.modules:
        package = name.partition(".")[0]
        is_standard = package in sys.stdlib_module_names or package.startswith("_sysconfigdata")
        run.rest_on(_ASSUMPTION.format("standard modules" if is_standard else package))
    graph.show(fresh)
    _revealed.add(name)
    _known[thread] = known | {name}


def _revealing(name: str, fresh: Bundle) -> Sequence[Access]:
    accesses = _reading(fresh)
    if _is_loaded_on_demand(name):
        package, _, key = name.rpartition(".")
        return *accesses, (object_number(graph.vars_of(MODULES[package])), key, True)
    return accesses


def _is_loaded_on_demand(name: str) -> bool:
    """Threads look for it in its package, which gets it only once it is whole."""
    package = MODULES.get(name.rpartition(".")[0])
    return name in graph.lazily_named or "__getattr__" in graph.vars_of(package)


def _reading(fresh: Bundle) -> Sequence[Access]:
    """A change that another thread makes later might as well have come first."""
    return [(object_number(owner), part, False) for owner, part in _parts(fresh, len(rebound))]


@lru_cache(64)
def _parts(fresh: Bundle, _version: int) -> list[tuple[Any, Hashable]]:
    found: list[tuple[Any, Hashable]] = []
    for readers in fresh.readers.values():
        parts: dict[Hashable, None] = {}
        for _, read in readers:
            if read.keys is None:
                parts[WHOLE] = None
            else:
                keys = read.keys if read.holder is ENVIRONMENT else read.keys & rebound
                parts.update(dict.fromkeys(sorted(keys)))
        found += [(_contents(readers[0][1].holder), part) for part in parts]
    return found


def _contents(holder: Any) -> Any:
    return class_namespace(holder) if issubclass(type(holder), type) else holder


def _doubts(name: str, fresh: Bundle, is_patched: bool) -> Iterator[tuple[str, str]]:
    """The modules that a real import would not have made the same, and why."""
    if name not in fresh.modules and name not in MODULES:
        yield name, "the test imports it again"
    if not fresh.modules:
        return
    if is_patched or _changes(sys.meta_path) is None:
        yield name, "the test has changed how modules are found"
    if _changes(sys.path) is None or sys.path is not _start.path or real.getcwd() != _start.folder:
        yield from [(each, "the test's path has another module") for each in _misplaced(fresh)]
    if _filters() is not _start.filters or _changes(_start.filters) is None:
        for module in fresh.modules:
            if hoisted[module].warns and _can_be_withdrawn(module):
                yield module, "it warns"
    for module in fresh.modules:
        if hoisted[module].reads_the_clock and _would_tell_the_time(module):
            yield module, "it reads the clock"
    undo = current.run.undo
    suspects = {*undo.restorers, *undo.changed_classes} if preexisting else fresh.readers.keys()
    for key in fresh.readers.keys() & suspects:
        readers = fresh.readers[key]
        changed = _changes(holder := readers[0][1].holder)
        if holder is MODULES and changed:
            changed = {each for each in changed if not _is_hoisted(each)}
        elif holder is vars(builtins) and changed:  # our hooks are kept there
            changed = {each for each in changed if type(each) is not str or each[:1] != "@"}
        for module, read in readers:
            if changed is None:
                yield module, f"it may read a {type(holder).__name__} that the test has changed"
            elif keys := changed - {_TEST_NAME} if read.keys is None else changed & read.keys:
                if keys <= _STREAMS and not _can_be_withdrawn(module):
                    continue
                what = min(os.fsdecode(k) if type(k) is bytes else str(k) for k in keys)
                yield module, f"it may read {what}, which the test has changed"


def _would_tell_the_time(name: str) -> bool:
    """A package is slow to import in each run, so its reading stands until virtual time passes."""
    run, home = current.run, home_of(graph.vars_of(hoisted[name].module))
    is_stale = home not in sys.stdlib_module_names and run.clock.time_of(run.thread) > 0
    return (home == "" or is_stale) and _can_be_withdrawn(name)


def _can_be_withdrawn(name: str) -> bool:
    """Only asked where no more than the body's output, or a timestamp, is at stake."""
    return not graph.native_among(graph.with_importers([name]))


def _changes(holder: Any) -> set[Hashable] | None:
    """The keys that the run has changed. None if it has changed something that has no keys."""
    if preexisting:
        return current.run.undo.changed_keys(holder)
    return _start.copies.changed_keys(_contents(holder))


def _misplaced(fresh: Bundle) -> Iterator[str]:
    """The modules that import something which is now found elsewhere."""
    for module in fresh.modules:
        for name in module, *hoisted[module].imports:
            if "." not in name and name not in MODULES:
                known = hoisted[name].module if name in hoisted else None
                found = PathFinder.find_spec(name)
                if found and found.origin and found.origin != graph.vars_of(known).get("__file__"):
                    yield module


def _filters() -> Any:
    return getattr(warnings, "_get_filters", lambda: warnings.filters)()


def _is_hoisted(name: Hashable) -> bool:
    modules = graph.everything().modules
    return type(name) is str and name in modules and MODULES.get(name) is modules[name]


def _enter(thread: ThreadState, name: str, loads: Bundle) -> Iterator[tuple[str, str]]:
    locks = frozenset(n for n, lock in Lock.instances.items() if lock.owner is thread)
    for other in _imports:
        if other.thread is not thread and other.name != name and not other.locks & locks:
            # Two walks have the same back edges in a cycle only if they enter it at one module.
            shared = loads.modules.keys() & other.loads.modules.keys()
            for importer, imported in loads.back_edges ^ other.loads.back_edges:
                if importer in shared and not _follows(thread, other.thread, thread.last_step):
                    yield imported, "two threads enter a cycle of imports at different modules"
    _imports.append(_Import(thread, name, loads, locks, thread.last_step, len(log)))
    modules_numbers.add(object_number(MODULES))
    for module in loads.modules:
        package, _, key = module.rpartition(".")
        if package not in loads.modules and package in MODULES:
            current.run.rebind(key)
            is_sought = module == name or module in graph.lazily_named
            if not (is_sought and _is_loaded_on_demand(module)):
                _attributes[object_number(graph.vars_of(MODULES[package])), key] = module


def _follows(thread: ThreadState, other: ThreadState, step: int) -> bool:
    """Whether by that step it has joined the other, or has been started by one that had."""
    run = current.run
    steps = run.record.steps
    if not other.done or other.last_step < 0:
        return False
    end = steps[other.last_step].accesses
    later = steps[other.last_step + 1 : step + 1]
    if any(each.thread == thread.number and conflict(each.accesses, end) for each in later):
        return True
    start = thread.after[:1]
    return bool(start) and _follows(run.threads[steps[start[0]].thread], other, start[0])


def _give_up(run: Execution, doubts: list[tuple[str, str]]) -> Limit | None:
    """Ask for the modules to be withdrawn, or say why they cannot be."""
    with Unobserved():
        for name, reason in sorted(set(doubts)):
            if native := graph.native_among(graph.with_importers([name])):
                message = f"{name} had to be imported ahead of the test, for {native}, but {reason}"
                return Limit(LimitKind.UNMODELLED, message)
    run.needs.imports += sorted({IN_PLACE + name for name, _ in doubts})
    run.must_repeat = True
    return None


def check_onlookers(run: Execution) -> None:
    """Once the run is over: did a thread look for a module that another was importing?"""
    if not modules_numbers or run.must_repeat:
        return
    doubts = []
    for thread, step, logged, (owner, part, writes) in _looks(run):
        if part in (SIZE, WHOLE) and not writes and LISTED not in rebound:
            rebound.add(LISTED)
            run.must_repeat = True
        sought = _attributes.get((owner, part), part)
        own = [
            each.loads.modules
            for each in _imports
            if each.thread is thread and (each.step < step if logged < 0 else each.logged <= logged)
        ]
        for other in _imports:
            name = other.name if part is WHOLE or (part == SIZE and not writes) else sought
            is_unknown = name in other.loads.modules and not any(name in each for each in own)
            if (
                is_unknown
                and other.thread is not thread
                and not _follows(thread, other.thread, step)
            ):
                doubts.append((str(name), "a thread looks for it while another imports it"))
    if doubts and (limit := _give_up(run, doubts)):
        run.record.limits.append(limit)
        run.record.faults.clear()


def _looks(run: Execution) -> Iterator[tuple[ThreadState, int, int, Access]]:
    """Each with its thread, the step that it is or follows, and its place in the log or -1."""
    record = run.record
    owners = modules_numbers | {owner for owner, _ in _attributes}

    def counts(access: Access, site: str) -> bool:
        is_relevant = access[0] in modules_numbers or access[:2] in _attributes
        return is_relevant and not site.startswith((f"{SITE}:", f"{SITE}._bootstrap:"))

    for index, step in enumerate(record.steps):
        for access in step.accesses:
            if access[0] in owners and counts(access, step.site):
                yield run.threads[step.thread], index, -1, access
    starts = [segment[0] for segment in record.segments]
    for index, entry in enumerate(record.logged):
        if entry[0] in owners and counts(entry[:3], entry[3]):
            _, thread, follows = record.segments[bisect_right(starts, index) - 1]
            yield run.threads[thread], follows, index, entry[:3]
