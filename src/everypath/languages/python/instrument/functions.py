"""Swaps instrumented code into the functions of a file that is already loaded.

A second copy of a module would break its classes and singletons, so the live functions are kept.
"""

import gc
from collections import defaultdict
from collections.abc import Collection, Iterable
from inspect import CO_ITERABLE_COROUTINE
from types import CodeType, FunctionType
from typing import Any
from weakref import ref

from everypath.languages.python.instrument.building import CELL_GETTER_MARK
from everypath.languages.python.instrument.code_objects import with_nested
from everypath.languages.python.instrument.compiling import instrumented_code
from everypath.languages.python.instrument.selection import is_left_alone
from everypath.model.executors import heartbeat


class Instrumenter:
    def __init__(self) -> None:
        # The instrumented files, with their module names. Hooks test this on every call.
        self.done: dict[str, str] = {}
        self.left_alone: set[str] = set()
        self.sourceless: set[str] = set()
        self.modelled: Collection[str] = ()
        self.atomic: tuple[str, ...] = ()
        self._functions: dict[str, list[ref[FunctionType]]] = defaultdict(list)

    def knows(self, filename: str) -> bool:
        return filename in self.done or filename in self.left_alone or filename in self.sourceless

    def index(self, objects: Iterable[object]) -> list[FunctionType]:
        """Note the live functions among these, and return those still to be instrumented."""
        waiting = []
        for function in objects:
            if type(function) is not FunctionType:
                continue
            filename = function.__code__.co_filename
            # A dataclass's methods have no file to tell by, and each step calls one of ours.
            if filename[:1] == "<" and _module_name(function.__globals__).startswith("everypath."):
                continue
            if filename not in self._functions and not self.knows(filename):
                self.classify(filename, function.__globals__)
            if filename not in self.left_alone:
                self._functions[filename].append(ref(function))
                if filename not in self.done:
                    waiting.append(function)
        return waiting

    def classify(self, filename: str, namespace: dict[str, Any]) -> None:
        if is_left_alone(_module_name(namespace), filename):
            self.left_alone.add(filename)
        elif filename.startswith("<") and not filename.startswith("<frozen "):
            self.sourceless.add(filename)

    def trust(self, modules: tuple[str, ...]) -> None:
        """Make each call into these modules one step."""
        self.atomic = modules
        for filename, module in list(self.done.items()):
            if self._is_atomic(module):
                del self.done[filename]
                self.instrument(filename)

    def _is_atomic(self, module: str) -> bool:
        return any(module == name or module.startswith(f"{name}.") for name in self.atomic)

    def module_code(
        self, source: bytes, filename: str, module: str, in_run: bool = False
    ) -> CodeType:
        """What to execute in place of a file's own code. With `in_run`, its body has hooks too."""
        modelled = [name for name in self.modelled if name.startswith(f"{module}.")]
        atomic = self._is_atomic(module)
        return instrumented_code(source, filename, module, modelled, atomic, in_run)

    def instrument(self, filename: str, met: FunctionType | None = None) -> None:
        """Instrument that file's functions, or record that it is left alone or has no source."""
        if self.knows(filename):
            return
        if filename not in self._functions:
            self.index(gc.get_objects())
        functions = [f for reference in self._functions[filename] if (f := reference())]
        functions += [met] if met else []
        namespace = functions[0].__globals__ if functions else {}
        self.classify(filename, namespace)
        if self.knows(filename):
            return
        module = _module_name(namespace)
        try:
            path = namespace["__file__"] if filename.startswith("<frozen ") else filename
            with open(path, "rb") as file:
                source = file.read()
            code = self.module_code(source, filename, module)
        except (KeyError, OSError, SyntaxError, ValueError):
            self.sourceless.add(filename)
            return
        _swap(functions, code)
        self.done[filename] = module
        heartbeat.beat()


def _module_name(namespace: dict[str, Any]) -> str:
    return str(namespace.get("__name__", ""))


def _key(code: CodeType) -> tuple[object, ...]:
    return code.co_firstlineno, code.co_freevars, code.co_argcount, code.co_kwonlyargcount


def _swap(functions: list[FunctionType], module_code: CodeType) -> None:
    candidates = defaultdict(list)
    for code in with_nested(module_code):
        if code is not module_code and code.co_varnames != (CELL_GETTER_MARK,):
            candidates[_key(code)].append(code)
    for function in functions:
        old = function.__code__
        matches = candidates[_key(old)]
        matches = [code for code in matches if code.co_qualname == old.co_qualname] or matches
        # A lambda that only returns a constant may have no columns. It needs no hooks.
        if len(matches) == 1 or (matches and any(end for *_, end in old.co_positions())):
            new = matches[0] if len(matches) == 1 else _nearest(old, matches)
            function.__code__ = new.replace(
                co_flags=new.co_flags | old.co_flags & CO_ITERABLE_COROUTINE,
                co_name=old.co_name,
                co_qualname=old.co_qualname,
            )


def _nearest(old: CodeType, matches: list[CodeType]) -> CodeType:
    """Lambdas on one line are told apart by the columns that their instructions come from."""
    positions = set(old.co_positions())
    return min(matches, key=lambda code: len(positions.symmetric_difference(code.co_positions())))


instrumenter = Instrumenter()
