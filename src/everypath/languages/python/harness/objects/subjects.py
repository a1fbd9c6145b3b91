"""Finds what makes the object, and turns the text of each call into a function with hooks."""

import ast
import builtins
import inspect
import os
import sys
from collections.abc import Callable
from contextlib import suppress
from difflib import get_close_matches
from importlib.util import find_spec
from pathlib import Path
from textwrap import dedent
from types import FunctionType, ModuleType
from typing import Any

from everypath.languages.python.harness.loading import load, load_module
from everypath.languages.python.harness.objects import prelude
from everypath.languages.python.instrument import origins
from everypath.languages.python.instrument.functions import instrumenter
from everypath.languages.python.runtime import current
from everypath.model.call_texts import SUBJECT, body_of, dotted_names, operation_of, parsed
from everypath.model.errors import TargetError
from everypath.model.scenarios import SCENARIO_FILE
from everypath.model.targets import Target

PRELUDE = Path(prelude.__file__)
_COUNTING = ("function_1", "function_2", "times_called")


class Subject:
    """The object under check. Each run makes one of its own."""

    def __init__(self, target: Target, factory: Callable[..., object] | None) -> None:
        self._functions: dict[str, FunctionType] = {}
        self.has_opaque_parts = False  # a state can hold those only if it has seen them made
        # The module whose names a call may use, besides those that can be imported.
        self.home: ModuleType | None = None
        self.names: dict[str, Any] = {"__name__": "scenario"}
        self.imports: dict[str, None] = {}  # the statements that would bind the names used so far
        own = _executed(PRELUDE.read_text(encoding="utf-8"), self.names.copy())
        self.names |= {name: each for name, each in own.items() if type(each) is FunctionType}
        # With no hooks, since the order of their calls does not matter.
        self.names |= {name: vars(prelude)[name] for name in _COUNTING}
        if factory:
            self.home = sys.modules.get(getattr(factory, "__module__", ""))
            self.names["factory"], self.making = factory, "factory()"
            _import_ahead(factory)
        else:
            self.making = self._open(target)
        self.make = self._define("make", "", f"return {self.making}")

    def function(self, call: str) -> FunctionType:
        """It takes the object."""
        if call not in self._functions:

            def define() -> None:
                for name in dotted_names(body_of(call)):
                    self._bind(name)
                name = operation_of(call).removesuffix(" =")
                function = self._functions[call] = self._define(name, SUBJECT, body_of(call))
                instrumenter.adopt(function)

            current.run.prepare_for(define)
        return self._functions[call]

    def _open(self, target: Target) -> str:
        text = target.name or target.path
        try:
            statement = parsed(text)
        except ValueError as error:
            raise TargetError(
                f"{error}. For more, name a function that makes the object."
            ) from None
        made = getattr(statement, "value", None)
        if not isinstance(statement, ast.Expr) or not dotted_names(text):
            raise TargetError("name a class, or a function that returns the object.")
        if target.name:
            self.home = load(target)
        else:
            sys.path[:0] = map(os.path.abspath, target.import_path)
            sys.path.append(os.getcwd())
        found = [self._bind(name) for name in dotted_names(text)]
        _import_ahead(found[0])
        if isinstance(made, ast.Call):
            return ast.unparse(made)
        if not callable(found[0]):
            kind = "a module" if isinstance(found[0], ModuleType) else "no class or function"
            raise TargetError(
                f"{text} is {kind}. Name a class, or a function that makes the object."
            )
        return f"{ast.unparse(statement)}()"

    def _bind(self, dotted: str) -> object:
        """Give its first name a meaning, and import the modules on its way."""
        first, *rest = dotted.split(".")
        if first == SUBJECT:
            return None
        spaces = [self.names, vars(self.home) if self.home else {}, vars(builtins)]
        if space := next((each for each in spaces if first in each), None):
            value = space[first]
            if self.home and space is vars(self.home):
                self.imports[
                    f"from {self.home.__name__.removeprefix('_tested.')} import {first}"
                ] = None
        elif first in sys.modules or find_spec(first):
            value = load_module(first)
            self.imports[f"import {first}"] = None
        elif self.home:
            raise _missing(os.path.basename(self.home.__file__ or ""), first, dir(self.home))
        else:
            raise TargetError(
                f"there is no module {first}. Name a class in a file as file.py::Name."
            )
        self.names[first], path = value, first
        for name in rest:
            is_package = isinstance(value, ModuleType) and hasattr(value, "__path__")
            if not hasattr(value, name) and is_package and find_spec(f"{value.__name__}.{name}"):
                load_module(f"{value.__name__}.{name}")
            if not hasattr(value, name):
                raise _missing(path, name, dir(value))
            value, path = getattr(value, name), f"{path}.{name}"
            if sys.modules.get(path) is value and f"import {first}" in self.imports:
                self.imports[f"import {path}"] = None
        return value

    def _define(self, name: str, parameters: str, body: str) -> FunctionType:
        source = f"def {name}({parameters}):\n    {body}\n"
        function: FunctionType = _executed(source, self.names, {})[name]
        return function


def _executed(
    source: str, names: dict[str, Any], own: dict[str, Any] | None = None
) -> dict[str, Any]:
    """Returns what it has defined."""
    code = compile(source, SCENARIO_FILE, "exec")
    origins.keep(origins.Origin(source, "exec", 0, -1, code))
    exec(code, names, own)
    return names if own is None else own


def _import_ahead(maker: object) -> None:
    """One thread makes the object, so each run need not repeat the imports in its maker."""
    with suppress(Exception):  # a run will meet the error again, and report it
        source = dedent(inspect.getsource(maker)) if type(maker) is FunctionType else ""
        for statement in ast.parse(source).body[0].body:  # type: ignore[attr-defined]
            if isinstance(statement, ast.Import | ast.ImportFrom):
                exec(compile(ast.Module([statement], []), SCENARIO_FILE, "exec"), {})


def _missing(owner: str, name: str, names: list[str]) -> TargetError:
    close = get_close_matches(name, names, n=1)
    return TargetError(f"{owner} has no {name}." + (f" Did you mean {close[0]}?" if close else ""))
