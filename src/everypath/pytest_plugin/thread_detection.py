"""Guesses from its code whether a test has something to explore.

Such a test is explored before it runs plainly, while its caches are cold.
A test that starts a thread unexpectedly is explored afterwards, which hides races in a first use.
"""

import dis
import inspect
import sys
import threading
from collections import Counter
from collections.abc import Iterator
from types import CodeType, FunctionType, ModuleType
from typing import Any

import pytest

from everypath import calls
from everypath.languages.python.harness.pytest.items import functions_of
from everypath.languages.python.instrument.code_objects import with_nested

_STARTERS = frozenset(
    """Thread ThreadPoolExecutor ThreadPool QueueListener to_thread from_thread
    run_in_executor submit start_new_thread start_blocking_portal""".split()
)
_OUR_CALLS = (calls.together, calls.integer)
_ALWAYS_CALLED = ("__init__", "__enter__", "__aenter__", "__call__")
_DEPTH = 4
_IMPORT = dis.opmap["IMPORT_NAME"]
_MAX_MISSES = 2
_MAX_ON_TRUST = 10
_PLUGINS = ("pytest_", "xdist.", "anyio.pytest_plugin")
_OPAQUE = sys.stdlib_module_names | {"pytest", "_pytest", "pluggy", "everypath"}


class ThreadHints:
    """A hint is a function that the test may call, and whose code seems to start a thread."""

    def __init__(self) -> None:
        self._known: dict[tuple[FunctionType, type | None, int], frozenset[CodeType]] = {}
        self._misses: Counter[CodeType | str] = Counter()

    def of(self, item: pytest.Function) -> frozenset[CodeType]:
        owner, functions = item.cls, functions_of(item)
        found = frozenset().union(*[self._in(function, owner, _DEPTH) for function in functions])
        if (own := getattr(item.function, "__code__", None)) and self._misses[own] < 0:
            found |= {own}
        return frozenset(hint for hint in found if self._is_trusted(hint))

    def likely(self, hints: frozenset[CodeType], tests: int) -> int:
        """How many of the tests with these hints to count on having something to explore."""
        if not hints or any(self._misses[hint] < 0 for hint in hints):
            return tests
        return min(tests, _MAX_ON_TRUST) if any(map(self._is_trusted, hints)) else 0

    def note_thread(self, item: pytest.Function) -> None:
        """The test started a thread, so it probably will with its other parameters too."""
        if code := getattr(item.function, "__code__", None):
            self._misses[code] -= 1

    def learn(self, hints: frozenset[CodeType], *, were_right: bool) -> None:
        """A hint that keeps being wrong is no longer trusted, and nor is its file."""
        for hint in hints:
            for suspect in (hint, hint.co_filename):
                self._misses[suspect] += -1 if were_right else 1

    def _is_trusted(self, hint: CodeType) -> bool:
        misses = self._misses
        return misses[hint] < _MAX_MISSES and misses[hint.co_filename] < 2 * _MAX_MISSES

    def _in(self, value: object, owner: type | None, depth: int) -> frozenset[CodeType]:
        function = _function(value)
        if function is None:
            return frozenset()
        key = function, owner, depth
        if key not in self._known:
            self._known[key] = frozenset(self._search(function, owner, depth))
        return self._known[key]

    def _search(self, function: FunctionType, owner: type | None, depth: int) -> Iterator[CodeType]:
        if wrapped := vars(function).get("__wrapped__"):
            yield from self._in(wrapped, owner, depth) if wrapped is not function else ()
        module = str(function.__globals__.get("__name__"))
        if _is_opaque(module) or module.startswith(_PLUGINS):
            return
        code = function.__code__
        names = names_in(code)
        if names & _STARTERS or names >= {"threading", "Timer"}:
            yield code
            return
        for value, holder in _reached(function, owner, names):
            if _starts_threads(value):
                yield code
            elif depth:
                yield from self._in(value, holder, depth - 1)


def names_in(code: CodeType) -> set[str]:
    return {name for each in with_nested(code) for name in each.co_names}


def _function(value: Any) -> FunctionType | None:
    if issubclass(type(value), staticmethod | classmethod) or inspect.ismethod(value):
        value = value.__func__
    return value if type(value) is FunctionType else None


def _is_opaque(module: object) -> bool:
    top = str(module).partition(".")[0]
    # A suite's own package may be called `test`, like CPython's.
    return top in _OPAQUE and top != "test"


def _starts_threads(value: Any) -> bool:
    if issubclass(type(value), type):
        return threading.Thread in value.__mro__ or value.__name__ in _STARTERS
    return any(value is call for call in _OUR_CALLS)


def _reached(
    function: FunctionType, owner: type | None, names: set[str]
) -> Iterator[tuple[object, type | None]]:
    """What those names may stand for, each with its class. No code of theirs is run to find it."""
    values = [function.__globals__[name] for name in names if name in function.__globals__]
    values += _imported_in(function.__code__)
    classes = {owner: None} if owner else {}
    seen: set[int] = set()
    while values:
        value = values.pop()
        if id(value) in seen:
            continue
        seen.add(id(value))
        if type(value) is ModuleType:
            if value.__name__ == "everypath" or not _is_opaque(value.__name__):
                values += [vars(value)[name] for name in names if name in vars(value)]
        elif type(value) is FunctionType:
            yield value, None
        elif issubclass(type(value), type):
            yield value, None
            classes[value] = None
            for name in _ALWAYS_CALLED:
                yield _member(value, name), value
        else:
            classes[type(value)] = None
    for cls in classes:
        if not _is_opaque(vars(cls).get("__module__", "builtins")):
            yield from ((_member(cls, name), cls) for name in names)


def _imported_in(code: CodeType) -> Iterator[object]:
    """The loaded modules that its own import statements name."""
    for each in with_nested(code):
        if _IMPORT in each.co_code[::2]:
            names = [i.argval for i in dis.get_instructions(each) if i.opcode == _IMPORT]
            yield from (sys.modules[name] for name in names if name in sys.modules)


def _member(cls: type, name: str) -> object:
    return next((vars(base)[name] for base in cls.__mro__ if name in vars(base)), None)
