"""Swaps instrumented code into functions that exist already.

A second copy of a module would break its classes and singletons, so the live functions are kept.
They are taken a unit at a time: a file, or the generated functions that look alike.
"""

import gc
from collections import defaultdict
from collections.abc import Collection
from contextlib import suppress
from functools import cache
from itertools import compress
from types import AsyncGeneratorType, CodeType, CoroutineType, FunctionType, GeneratorType
from typing import Any
from weakref import ref

from everypath.languages.python.instrument import origins
from everypath.languages.python.instrument.code_objects import (
    CodeSet,
    enter,
    fingerprint,
    has_hooks,
    mark_observed,
    observed,
    with_nested,
)
from everypath.languages.python.instrument.compiling import instrumented_code, plain_fingerprints
from everypath.languages.python.instrument.entry_monitor import entry_monitor
from everypath.languages.python.instrument.generated import generated_code
from everypath.languages.python.instrument.recovering import recover
from everypath.languages.python.instrument.selection import is_left_alone
from everypath.languages.python.instrument.twins import Twins, dressed_as
from everypath.model.executors import heartbeat

Namespace = dict[str, Any]

_SUSPENDED = {GeneratorType: "gi_code", CoroutineType: "cr_code", AsyncGeneratorType: "ag_code"}
# By id, since a metaclass may have a hash of its own.
_INDEXED = frozenset(map(id, [FunctionType, *_SUSPENDED]))
# pytest rewrites the asserts of a module that has this name. We use those of its file instead.
_REWRITTEN_BY_PYTEST = "@pytest_ar"


def unit_of(code: CodeType) -> str:
    filename = code.co_filename
    return (
        filename if _may_be_file(filename) else " ".join((filename, code.co_name, *code.co_names))
    )


class Instrumenter:
    def __init__(self) -> None:
        # The instrumented files, with their module names.
        self.done: dict[str, str] = {}
        self.left_alone: set[str] = set()
        # The units whose functions have been given hooks, as far as they could be.
        self.tried: set[str] = set()
        # The code that could not be.
        self.sourceless: CodeSet = {}
        self.modelled: Collection[str] = ()
        self.atomic: tuple[str, ...] = ()
        self._classified: set[str] = set()
        self._functions: dict[str, list[ref[FunctionType]]] = defaultdict(list)
        self._generators: dict[int, list[ref[Any]]] = defaultdict(list)
        self._files: dict[str, tuple[bytes, Collection[bytes], Twins] | None] = {}

    def leaves_alone(self, code: CodeType, namespace: Namespace) -> bool:
        filename = code.co_filename
        if not _may_be_file(filename):
            filename = namespace.get("__file__")  # type: ignore[assignment]
            if type(filename) is not str:
                return False
        if filename not in self._classified:
            self._classified.add(filename)
            if is_left_alone(_module_name(namespace), filename):
                self.left_alone.add(filename)
        return filename in self.left_alone

    def index(self, objects: list[Any]) -> list[FunctionType]:
        """Note the live functions among these, and return those that have no hooks yet."""
        waiting = []
        for each in compress(objects, map(_INDEXED.__contains__, map(id, map(type, objects)))):
            if type(each) is FunctionType:
                code = each.__code__
                if code.co_filename in self.left_alone or self.leaves_alone(code, each.__globals__):
                    continue
                if code.co_name == "<module>":  # it stands for a script that is still running
                    continue
                self._functions[unit := unit_of(code)].append(ref(each))
                if unit in self.tried:
                    self.adopt(each)
                elif id(code) not in observed and not needs_no_hooks(code, each.__globals__):
                    waiting.append(each)
            else:
                self._generators[id(getattr(each, _SUSPENDED[type(each)]))].append(ref(each))
        return waiting

    def holders(self, code: CodeType) -> list[Any]:
        """The functions and generators that are known to run this code."""
        functions = [f for each in self._functions.get(unit_of(code), ()) if (f := each())]
        generators = [g for each in self._generators.get(id(code), ()) if (g := each())]
        return [f for f in functions if f.__code__ is code] + generators

    def trust(self, modules: tuple[str, ...]) -> None:
        """Make each call into these modules one step."""
        self.atomic = modules
        for filename, module in list(self.done.items()):
            if self._is_atomic(module):
                self._files.pop(filename, None)
                for function in filter(None, [each() for each in self._functions[filename]]):
                    old, file = function.__code__, self._file(filename, function.__globals__)
                    if file and has_hooks(old) and (twin := file[2].of(old)):
                        function.__code__ = dressed_as(twin, old)

    def _is_atomic(self, module: str) -> bool:
        return any(module == name or module.startswith(f"{name}.") for name in self.atomic)

    def module_code(
        self, source: bytes, filename: str, module: str, in_run: bool = False
    ) -> CodeType:
        """What to execute in place of a file's own code. With `in_run`, its body has hooks too."""
        modelled = [name for name in self.modelled if name.startswith(f"{module}.")]
        atomic = self._is_atomic(module)
        return instrumented_code(source, filename, module, modelled, atomic, in_run)

    def instrument(self, unit: str) -> None:
        """Give hooks to that unit's functions. An unknown name has new functions looked for."""
        if unit in self.tried or unit in self.left_alone:
            return
        if unit not in self._functions:
            self.index(gc.get_objects())
        self.tried.add(unit)
        for function in filter(None, [each() for each in self._functions[unit]]):
            self.adopt(function)
        heartbeat.beat()

    def read_ahead(self, function: FunctionType) -> None:
        code, namespace = function.__code__, function.__globals__
        if not (has_hooks(code) or self.leaves_alone(code, namespace)):
            self._file(code.co_filename, namespace)

    def twin_in_file(self, function: FunctionType) -> CodeType | None:
        """The code that `adopt` would give it, if that comes from its own file."""
        code, namespace = function.__code__, function.__globals__
        is_in_file = _may_be_file(code.co_filename) and not needs_no_hooks(code, namespace)
        return self._twin(code, namespace) if is_in_file else None

    def take_files_of(self, other: "Instrumenter") -> None:
        self._files = other._files | self._files
        self.done = other.done | self.done

    def adopt(self, function: FunctionType) -> None:
        """Give it hooks, or record that its source is gone."""
        code, namespace = function.__code__, function.__globals__
        if id(code) in observed or needs_no_hooks(code, namespace):
            return
        twin = id(code) not in self.sourceless and self._twin(entry_monitor.plain(code), namespace)
        function.__code__ = twin or self._give_up(code)

    def executable(self, code: CodeType, namespace: Namespace) -> CodeType:
        """What to give `exec` in a run, in place of this code."""
        if id(code) in observed or id(code) in self.sourceless:
            return code
        if code.co_name != "<module>":
            return self._twin(entry_monitor.plain(code), namespace) or self._give_up(code)
        found, source = origins.find(code), _read(code.co_filename, namespace)
        if found and not _is_text_of(found[1], source):
            whole = self._generated(found[1], namespace)
            return self._dressed(whole, code, found[1]) if whole else self._give_up(code)
        with suppress(SyntaxError, ValueError):
            if source is not None and _is_body_of(code, source):
                module = self.done.setdefault(code.co_filename, _module_name(namespace))
                return self.module_code(source, code.co_filename, module, in_run=True)
        return self._give_up(code)

    def _give_up(self, code: CodeType) -> CodeType:
        watched = code if id(code) in self.sourceless else entry_monitor.watched(code)
        for each in with_nested(watched):
            enter(self.sourceless, each)
        return watched

    def _twin(self, plain: CodeType, namespace: Namespace) -> CodeType | None:
        found, file = origins.find(plain), self._file(plain.co_filename, namespace)
        if file:
            source, fingerprints, twins = file
            # A template engine or an import hook compiles a text of its own under the file's name.
            is_named_after = found and found[0].co_filename == plain.co_filename
            is_other = found and is_named_after and not _is_text_of(found[1], source)
            is_own = _REWRITTEN_BY_PYTEST in namespace or fingerprint(plain) in fingerprints
            if is_own and not is_other and (twin := twins.of(plain)):
                return dressed_as(twin, plain)
        if not found:
            recover(plain, namespace)
            found = origins.find(plain)
        if not found or not (whole := self._generated(found[1], namespace)):
            return None
        twin = _twins_in(id(whole), whole).of(found[0])
        return twin and self._dressed(twin, plain, found[1])

    def _generated(self, origin: origins.Origin, namespace: Namespace) -> CodeType | None:
        module = _module_name(namespace)
        return generated_code(origin, module if self._is_atomic(module) else "")

    def _dressed(self, twin: CodeType, old: CodeType, origin: origins.Origin) -> CodeType:
        new = dressed_as(twin, old)
        origins.show_as(new, origin)
        return new

    def _file(
        self, filename: str, namespace: Namespace
    ) -> tuple[bytes, Collection[bytes], Twins] | None:
        """Its text, the fingerprints of its plain code, and its instrumented code."""
        if filename not in self._files:
            self._files[filename] = None
            with suppress(SyntaxError, ValueError):
                if (source := _read(filename, namespace)) is not None:
                    module = self.done.get(filename, _module_name(namespace))
                    twins = Twins(self.module_code(source, filename, module))
                    self._files[filename] = source, plain_fingerprints(source), twins
                    self.done[filename] = module
        return self._files[filename]


def needs_no_hooks(code: CodeType, namespace: Namespace) -> bool:
    """If so, it counts as observed from now on."""
    names = code.co_names
    if has_hooks(code):
        mark_observed(code)
    elif names == ("_tuple_new",) and namespace.get(names[0]) is tuple.__new__:
        enter(observed, code)  # it makes a named tuple of its arguments
    elif not names and entry_monitor.plain(code).co_code in _RETURNING_A_CONSTANT:
        enter(observed, code)  # such a lambda may have no columns to be matched by
    return id(code) in observed


# From 3.15 the commonest constants each have an instruction of their own.
_RETURNING_A_CONSTANT = {
    f.__code__.co_code
    for f in (lambda: None, lambda: "", lambda: 0, lambda: True, lambda: False, lambda: "text")
}


@cache
def _twins_in(_identity: int, whole: CodeType) -> Twins:
    return Twins(whole)


def _may_be_file(filename: str) -> bool:
    return filename[:1] != "<" or filename.startswith("<frozen ")


def _read(filename: str, namespace: Namespace) -> bytes | None:
    with suppress(KeyError, OSError, TypeError, ValueError):
        if _may_be_file(filename):
            with open(namespace["__file__"] if filename[:1] == "<" else filename, "rb") as file:
                return file.read()
    return None


def _is_text_of(origin: origins.Origin, file: bytes | None) -> bool:
    is_ordinary = origin.mode == "exec" and not origin.flags and origin.optimize == -1
    text = origin.source
    return is_ordinary and (text.encode(errors="replace") if type(text) is str else text) == file


def _is_body_of(code: CodeType, source: bytes) -> bool:
    if _REWRITTEN_BY_PYTEST in code.co_names or any(map(has_hooks, with_nested(code))):
        return True
    return fingerprint(code) in plain_fingerprints(source)


def _module_name(namespace: Namespace) -> str:
    name = dict.get(namespace, "__name__")
    return name if type(name) is str else ""


instrumenter = Instrumenter()
