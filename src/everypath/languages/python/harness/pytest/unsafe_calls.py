"""Finds, in a test's code, a call that two threads must not make at once."""

import ast
import inspect
import sys
import warnings
from collections.abc import Iterator
from functools import cache
from types import CodeType, FunctionType, ModuleType
from typing import Any, NamedTuple

import pytest

from everypath.languages.python.harness.pytest import run_parallel
from everypath.languages.python.instrument.code_objects import with_nested

# Each changes or watches the whole process. In the test's own module, the name alone counts.
_NAMES = frozenset(
    """MonkeyPatch warns deprecated_call catch_warnings assertWarns assertWarnsRegex assertLogs
    assertNoLogs subTest redirect_stdout redirect_stderr chdir freeze_time""".split()
)
# pytest-run-parallel finds these by itself, so a suite that is ready for it does not mark them.
_FOUND = [
    "gc.collect",
    "unittest.mock.patch",
    "unittest.mock.patch.*",
    "mock.patch",
    "mock.patch.*",
]
_WARNINGS = ["warnings.catch_warnings", "pytest.warns", "pytest.deprecated_call"]
_DEPTH = 2  # of calls outside the test's own module


class _Survey(NamedTuple):
    calls: tuple[tuple[str, ...], ...] = ()  # `a.b.c()` is ("a", "b", "c")
    is_declared_unsafe: bool = False


def unsafe_call(function: Any, item: pytest.Function) -> str:
    """Why the item's test or set-up must run alone. Empty if it need not."""
    listed, found = run_parallel.listed(item.config, "thread_unsafe_functions"), _found(item.config)
    pending = [(function, 0)] if _is_function(function) else []
    home = inspect.unwrap(function).__module__ if pending else ""
    seen = {function}
    for each, depth in pending:
        plain = inspect.unwrap(each)
        survey, reached = _survey(plain.__code__), []
        if survey.is_declared_unsafe or vars(each).get("__thread_safe__") is False:
            return f"{plain.__qualname__} has __thread_safe__ = False"
        if plain.__module__ == home:
            names = {name for code in with_nested(plain.__code__) for name in code.co_names}
            if shared := _shared_by_name(each, names):
                return f"copies of it cannot share {shared}"
            owned = (inspect.getattr_static(item.cls, name, None) for name in sorted(names))
            mentioned = [*map(plain.__globals__.get, sorted(names)), *owned]
            reached += [f for f in mentioned if _is_function(f) and f.__module__ == home]
        for call in survey.calls:
            callee = _resolved(call, plain.__globals__)
            for name in _names_of(call, callee, plain.__globals__):
                if _matches(name, listed):
                    return f"it calls {name}, which is in thread_unsafe_functions"
                if _matches(name, found):
                    return f"copies of it cannot share {name}"
            reached.append(_function_of(callee))
        for callee in filter(_is_function, reached):
            deeper = depth + (callee.__module__ != home)
            if callee not in seen and deeper <= _DEPTH:
                seen.add(callee)
                pending.append((callee, deeper))
    return ""


def _found(config: pytest.Config) -> list[str]:
    flags = "context_aware_warnings", "thread_inherit_context"
    has_own_warnings = all(getattr(sys.flags, flag, 0) for flag in flags)
    warns = not has_own_warnings or config.getoption("mark_warnings_as_unsafe", False)
    ctypes = sys.version_info < (3, 13) or config.getoption("mark_ctypes_as_unsafe", False)
    return _FOUND + _WARNINGS * warns + ["ctypes.*"] * ctypes


def _shared_by_name(function: FunctionType, names: set[str]) -> str:
    patch = inspect.unwrap(function).__globals__.get("patch")
    is_mocks = "mock" in names or getattr(patch, "__module__", "").endswith("mock")
    patches = hasattr(function, "patchings") or ("patch" in names and is_mocks)
    return min([*_NAMES & names, *["mock.patch"] * patches], default="")


def _matches(name: str, patterns: list[str]) -> bool:
    return any(name.startswith(p[:-1]) if p.endswith(".*") else name == p for p in patterns)


def _names_of(call: tuple[str, ...], callee: Any, scope: dict[str, Any]) -> Iterator[str]:
    """As it is spelt, with its module's real name, and as each package around it may export it."""
    root = scope.get(call[0])
    yield ".".join((root.__name__ if type(root) is ModuleType else call[0], *call[1:]))
    if inspect.isroutine(callee) or issubclass(type(callee), type):
        module = str(getattr(callee, "__module__", ""))
        while module:
            yield f"{module}.{getattr(callee, '__qualname__', call[-1])}"
            module = module.rpartition(".")[0]


def _resolved(call: tuple[str, ...], scope: dict[str, Any]) -> Any:
    """No code of the test's is run to find it."""
    value = scope.get(call[0], sys.modules.get(call[0]) if len(call) > 1 else None)
    for name in call[1:]:
        value = inspect.getattr_static(value, name, None)
    return value


def _function_of(callee: Any) -> Any:
    if issubclass(type(callee), type):
        return inspect.getattr_static(callee, "__init__")
    is_bound = issubclass(type(callee), staticmethod | classmethod) or inspect.ismethod(callee)
    return callee.__func__ if is_bound else callee


def _is_function(value: Any) -> bool:
    return type(value) is FunctionType and type(inspect.unwrap(value)) is FunctionType


@cache
def _survey(code: CodeType) -> _Survey:
    try:
        source = inspect.getsource(code)
        with warnings.catch_warnings(action="ignore"):
            nodes = list(ast.walk(ast.parse("if 1:\n" * source[:1].isspace() + source)))
    except (OSError, SyntaxError, ValueError):
        return _Survey()
    imported = {
        alias.asname or alias.name: (*filter(None, [getattr(node, "module", "")]), alias.name)
        for node in nodes
        if isinstance(node, ast.Import | ast.ImportFrom)
        for alias in node.names
    }
    spelt = [ast.unparse(node.func).split(".") for node in nodes if isinstance(node, ast.Call)]
    calls = [
        tuple(".".join((*imported.get(first, (first,)), *rest)).split("."))
        for first, *rest in spelt
        if all(map(str.isidentifier, (first, *rest)))
    ]
    assignments = [ast.unparse(node) for node in nodes if isinstance(node, ast.Assign)]
    return _Survey(tuple(calls), "__thread_safe__ = False" in assignments)
