"""Which tests cannot be run as several copies at once."""

import inspect
from types import FunctionType
from typing import Any

import pytest

from everypath.pytest_plugin.thread_detection import names_in

# Each changes or watches something that the whole process shares.
_WATCHERS = frozenset("capsys capsysbinary capteesys capfd capfdbinary caplog recwarn".split())
# These do so only in the body: what a fixture patches stays patched for all the copies.
_PATCHERS = frozenset(["monkeypatch", "mocker", "subtests"])
_CALLS = frozenset(
    """MonkeyPatch warns deprecated_call catch_warnings assertWarns assertWarnsRegex assertLogs
    assertNoLogs subTest redirect_stdout redirect_stderr chdir freeze_time""".split()
)


def why_not_copied(item: pytest.Function) -> str:
    if item.get_closest_marker("thread_unsafe"):
        return "it is marked thread_unsafe"
    if inspect.iscoroutinefunction(item.function):
        return "async tests are not copied"
    shared = set(_WATCHERS.intersection(item.fixturenames))
    shared |= _PATCHERS.intersection(item._fixtureinfo.argnames)
    for function in _with_helpers(item):
        plain = inspect.unwrap(function)
        names = names_in(plain.__code__)
        shared |= _CALLS & names
        patch = plain.__globals__.get("patch")
        is_mocks = "mock" in names or getattr(patch, "__module__", "").endswith("mock")
        if hasattr(function, "patchings") or ("patch" in names and is_mocks):
            shared.add("mock.patch")
    return f"copies of it cannot share {min(shared)}" if shared else ""


def _with_helpers(item: pytest.Function) -> list[FunctionType]:
    """The test, and the functions and methods of its own module that it may call."""
    found = [item.function] if _is_function(item.function) else []
    for function in found:
        plain = inspect.unwrap(function)
        for name in names_in(plain.__code__):
            helper: Any = plain.__globals__.get(name, inspect.getattr_static(item.cls, name, None))
            if (
                _is_function(helper)
                and helper.__module__ == plain.__module__
                and helper not in found
            ):
                found.append(helper)
    return found


def _is_function(value: Any) -> bool:
    return type(value) is FunctionType and type(inspect.unwrap(value)) is FunctionType
