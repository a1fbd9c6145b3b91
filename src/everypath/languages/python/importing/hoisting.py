"""Makes an import ahead of the runs, and notes what would make that differ from one in a run.

Giving hooks to all of a large package would take minutes. So what a module's body may read is
worked out from the names in the code that ran for it.
"""

import builtins
import gc
import os
import sys
import warnings
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from importlib import import_module
from importlib.machinery import BuiltinImporter, ExtensionFileLoader
from importlib.util import resolve_name
from types import CodeType, FrameType, ModuleType
from typing import Any

from everypath.languages.python.heap import kinds
from everypath.languages.python.importing import graph
from everypath.languages.python.importing.graph import (
    ENVIRONMENT,
    MODULES,
    Hoisted,
    Read,
    hoisted,
    vars_of,
)
from everypath.languages.python.importing.snapshots import Snapshot, home_of
from everypath.languages.python.instrument.selection import OUR_FOLDER
from everypath.languages.python.interpreter import LAZY_IMPORT

_MACHINERY = ("<frozen importlib", "<frozen zipimport", OUR_FOLDER)
_DEPTH = 3
# Many a body adds a filter. The filters matter only to one that warns.
_WARNINGS = ("warnings", "_py_warnings")
_CLOCK_READERS = frozenset(
    """time time_ns monotonic monotonic_ns perf_counter perf_counter_ns clock_gettime
    clock_gettime_ns localtime gmtime ctime asctime strftime now utcnow today""".split()
)


class _Refused(BaseException):
    """The import needs a module that only a run may load."""


class _Body:
    """What was seen while one module was being loaded."""

    def __init__(self) -> None:
        self.record = Hoisted()
        self.codes: dict[int, CodeType] = {}
        self.namespaces: dict[int, dict[str, Any]] = {}
        self.variables: set[bytes] | None = set()  # None for the whole environment
        self.keeps_a_stream = False


class Hoist:
    under_way: "Hoist | None" = None

    def __init__(self, name: str) -> None:
        self._name = name
        self._before = dict(MODULES)
        self._bodies: dict[str, _Body] = {}
        self._stack = [_Body()]
        self._failed: set[str] = set()
        self._refused: set[str] = set()
        self._snapshot = Snapshot()
        # The modules that could reach the state of their package, or of the user's own code.
        self._suspects: set[str] = set()
        self._loading: list[str] = []

    def make(self) -> None:
        with self._listening(), suppress(BaseException):
            import_module(self._name)
        young = set(map(id, gc.get_objects()))  # all that was there before is frozen
        for name, body in self._bodies.items():
            if MODULES.get(name) is not None:
                body.record.module = MODULES[name]
                body.record.is_native = _is_native(MODULES[name])
                body.record.reads = _reads(body, young)
                hoisted[name] = body.record
        graph.note_change()
        if self._name not in hoisted:
            # It may need what the test has done by then.
            self._refused |= {self._name} | self._failed
        self._withdraw(self._refused)
        if self._snapshot.differs() and self._withdraw(self._suspects):
            self._snapshot.restore()

    def _withdraw(self, names: set[str]) -> bool:
        if graph.native_among(graph.with_importers(names)):
            graph.in_place.update(names - hoisted.keys())
            return False
        graph.withdraw(names)
        return True

    def load(self, name: str, load: Callable[[], Any]) -> Any:
        """Stands around importlib's `_find_and_load`."""
        self._note_import(name)
        if name in MODULES:
            return load()
        if name in graph.in_place:
            self._refused.update(self._loading)
            raise _Refused
        body = self._bodies.setdefault(name, _Body())
        self._stack.append(body)
        self._loading.append(name)
        references = _references_to_streams()
        try:
            if package := name.rpartition(".")[0]:
                self._note_import(package)
            return load()
        except BaseException:
            if _has_run(body, name):
                self._failed.add(name)
            raise
        finally:
            body.keeps_a_stream |= _references_to_streams() > references
            self._stack.pop()
            self._loading.pop()

    def _note_import(self, name: str) -> None:
        if not self._loading or name == self._loading[-1]:
            return
        self._stack[-1].record.imports[name] = None
        if name in self._before:
            home = home_of(vars_of(self._before[name]))
            is_akin = home == "" or home == self._loading[-1].partition(".")[0]
            if is_akin and home not in sys.stdlib_module_names:
                self._suspects.add(self._loading[-1])
                self._snapshot.add(self._before[name], self._before)

    @contextmanager
    def _listening(self) -> Iterator[None]:
        original, tracer, profiler = builtins.__import__, sys.gettrace(), sys.getprofile()

        def importing(
            name: Any, globals: Any = None, locals: Any = None, fromlist: Any = (), level: Any = 0
        ) -> Any:
            absolute = absolute_name(name, globals, level) if Hoist.under_way is self else ""
            if absolute:
                self._note_import(absolute)
            module = original(name, globals, locals, fromlist, level)
            for each in fromlist or () if absolute else ():
                if f"{absolute}.{each}" in MODULES:
                    self._note_import(f"{absolute}.{each}")
            return module

        spy: Any = "default", self, Warning, None, 0
        filters: Any = warnings.filters
        filters.insert(0, spy)
        Hoist.under_way, builtins.__import__ = self, importing
        sys.settrace(self._entered)
        if not profiler:
            sys.setprofile(self._called)
        try:
            yield
        finally:
            sys.settrace(tracer)
            if not profiler:
                sys.setprofile(None)
            Hoist.under_way = None
            if builtins.__import__ is importing:
                builtins.__import__ = original
            with suppress(ValueError):
                filters.remove(spy)

    def match(self, _text: str) -> bool:
        """As the pattern of a warning filter, which matches nothing."""
        self._stack[-1].record.warns = True
        return False

    def _called(self, frame: FrameType, event: str, function: Any) -> None:
        if event == "c_call" and function.__name__ in _CLOCK_READERS:
            is_clock = function.__module__ == "time" or isinstance(function.__self__, type)
            if is_clock and not frame.f_code.co_filename.startswith(_MACHINERY):
                self._stack[-1].record.reads_the_clock = True

    def _entered(self, frame: FrameType, _event: str, _argument: object) -> None:
        code, body = frame.f_code, self._stack[-1]
        if id(code) not in body.codes:
            if code.co_filename.startswith(_MACHINERY):
                return
            if code.co_qualname == "_Environ.__iter__":
                body.variables = None
            elif code.co_qualname != "_Environ.__getitem__":
                body.codes[id(code)] = code
                body.namespaces[id(frame.f_globals)] = frame.f_globals
            elif body.variables is not None and isinstance(
                key := frame.f_locals["key"], str | bytes
            ):
                body.variables.add(os.fsencode(key))


def absolute_name(name: Any, namespace: Any, level: Any) -> str:
    """What `__import__` is asked for; empty if its arguments are wrong."""
    if type(name) is not str or type(level) is not int:
        return ""
    if level == 0:
        return name
    package = namespace.get("__package__") if type(namespace) is dict else None
    with suppress(ImportError):
        return resolve_name("." * level + name, package) if type(package) is str else ""
    return ""


def _references_to_streams() -> int:
    return sys.getrefcount(sys.stdout) + sys.getrefcount(sys.stderr)


def _has_run(body: _Body, name: str) -> bool:
    """Whether it was found, and failed in its own code."""
    return any(each.get("__name__") == name for each in body.namespaces.values())


def _is_native(module: Any) -> bool:
    loader = getattr(vars_of(module).get("__spec__"), "loader", None)
    return loader is BuiltinImporter or isinstance(loader, ExtensionFileLoader)


def _reads(body: _Body, young: set[int]) -> dict[int, Read]:
    names: set[str] = set()
    for code in body.codes.values():
        names.update(code.co_names, [each for each in code.co_consts if type(each) is str])
    own = vars_of(body.record.module)
    prints = "print" in names and home_of(own) == ""
    if prints:
        names.add("stdout")
    elif home_of(own) and not body.keeps_a_stream:  # packages seldom print as they are imported
        names -= {"stdout", "stderr"}
    sources = [*body.record.imports, *(_perhaps_named(body, own) if LAZY_IMPORT else ())]
    imported = [vars_of(MODULES[name]) for name in sources if name in MODULES]
    namespaces = [*body.namespaces.values(), *imported, vars(builtins)]
    level = [(each, _name_in(each)) for each in namespaces + [vars(sys)] * prints]
    reads: dict[int, Read] = {}
    for _ in range(_DEPTH):
        outer, level = level, []
        for namespace, home in outer:
            if id(namespace) not in reads and namespace is not own and home not in _WARNINGS:
                reads[id(namespace)] = Read(namespace, names, home)
                level += _follow(namespace, home, names, young, reads)
    reads[id(MODULES)] = Read(MODULES, body.record.imports.keys() | names)
    reads[id(ENVIRONMENT)] = Read(ENVIRONMENT, body.variables)
    return reads


def _perhaps_named(body: _Body, own: dict[str, Any]) -> Iterator[str]:
    """`lazy from` takes what a loaded module has at once, and with no call of `__import__`."""
    packages = [""]
    for part in filter(None, str(own.get("__package__") or "").split(".")):
        packages.append(f"{packages[-1]}{part}.")
    for code in body.codes.values():
        if code.co_name == "<module>":
            yield from [(each + name).rstrip(".") for each in packages for name in code.co_names]


def _name_in(namespace: dict[str, Any]) -> str:
    name = namespace.get("__name__")
    return name if type(name) is str else ""


def _follow(
    namespace: dict[str, Any], home: str, names: set[str], young: set[int], reads: dict[int, Read]
) -> Iterator[tuple[dict[str, Any], str]]:
    """Enters what those names stand for there, and yields the namespaces among that."""
    # Its loggers, handlers and caches are added to by every import, in an order of no account.
    is_standard = home.partition(".")[0] in sys.stdlib_module_names
    for name in namespace.keys() & names:
        cls = type(value := namespace[name])
        is_older = id(value) not in young and gc.is_tracked(value)
        if issubclass(cls, type):
            if kinds.class_flags(value) & kinds.HEAP_TYPE:
                members = kinds.class_namespace(value)
                maker = members.get("__module__")
                reads[id(value)] = Read(value, names, maker if type(maker) is str else home)
                yield from [(members, reads[id(value)].home)] * (not is_standard)
        elif name[:2] == "__" or (is_standard and name != "argv"):
            continue
        elif issubclass(cls, dict | list | set | deque):
            is_shared = id(value) in reads and reads[id(value)].home != home
            reads[id(value)] = Read(value, None, "" if is_shared or is_older else home)
        elif issubclass(cls, ModuleType):
            yield vars_of(value), _name_in(vars_of(value))
        elif _is_foreign_to_stdlib(cls):
            yield vars_of(value), "" if is_older else home


def _is_foreign_to_stdlib(cls: type) -> bool:
    module = kinds.class_namespace(cls).get("__module__")
    return type(module) is str and module.partition(".")[0] not in sys.stdlib_module_names
