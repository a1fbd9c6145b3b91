"""Evaluates the debugger's expressions in paused threads, and lists their variables."""

import ast
import builtins
import sys
from collections import deque
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache, cached_property
from itertools import islice
from math import isfinite
from types import CodeType, FrameType, FunctionType, ModuleType, SimpleNamespace
from typing import Any, Final, NamedTuple

from everypath.languages.python.heap.reprs import MISSING, show
from everypath.languages.python.instrument.selection import package_of

_PLAIN: Final = (int, bool, float, str, bytes, type(None))
_CONTAINERS: Final = (list, tuple, set, frozenset, deque, dict)
_MAX_ITEMS: Final = 100
_MAX_VARIABLES: Final = 200


@dataclass
class Scope:
    """One thread's."""

    aliases: tuple[str, ...]
    find_frames: Callable[[], list[FrameType]]

    @cached_property
    def frames(self) -> list[FrameType]:
        """Those of the user's code, innermost first."""
        return self.find_frames()


class _Expression(NamedTuple):
    code: CodeType
    parts: list[CodeType]  # its variables, each with the attributes and items that follow it
    names: set[str]
    owners: set[str]  # the names that a dot follows, which may be threads


class Scopes:
    """A name is looked for in the thread's own calls, then in the test, then among globals."""

    def __init__(self, threads: Sequence[Scope], test: FrameType | None) -> None:
        self._threads = threads
        self._test = [test] if test else []

    def truth(self, text: str) -> bool | str:
        """Whether it is true for some thread. If it has a value for none, why not."""
        expression, answer = _compiled(text), "it has no value"
        has_value = False
        for scope in self._threads:
            try:
                if eval(expression.code, self._namespace(expression, scope)):
                    return True
                has_value = True
            except Exception as error:
                if not isinstance(error, NameError) or scope is self._threads[0]:
                    answer = f"{type(error).__name__}: {error}"
        return False if has_value else answer

    def fingerprint(self, text: str, thread: int) -> list[object]:
        """Changes when this thread changes something that the expression reads."""
        expression = _compiled(text)
        namespace, found = self._namespace(expression, self._threads[thread]), []
        for code in (expression.code, *expression.parts):
            try:
                found.append(_shallow(eval(code, namespace)))
            except Exception:
                found.append(MISSING)
        return found

    def variables(self) -> dict[str, tuple[object, str]]:
        """The test's, the globals that are in use, and each thread's with its label in front."""
        frames = [*self._test, *(frame for scope in self._threads for frame in scope.frames)]
        named = dict(self._test[0].f_locals) if self._test else {}
        for frame in frames:
            used = _names_in(frame.f_code)
            named |= {n: v for n, v in frame.f_globals.items() if n in used and n not in named}
        for scope in self._threads:
            inner = [frame for frame in scope.frames[:1] if frame not in self._test]
            for frame in inner:
                for name, value in frame.f_locals.items():
                    is_shared = name in frame.f_code.co_freevars or type(value) not in _PLAIN
                    if not (is_shared and named.get(name, MISSING) is value):
                        named[f"{scope.aliases[0]}.{name}"] = value
        seen: set[int] = set()
        pairs = (pair for name, value in named.items() for pair in _spread(name, value, seen, 2))
        return {
            name: (_as_json(value), show(value)) for name, value in islice(pairs, _MAX_VARIABLES)
        }

    def _namespace(self, expression: _Expression, scope: Scope) -> dict[str, Any]:
        frames = [*scope.frames, *self._test]
        spaces = [frame.f_locals for frame in frames] + [frame.f_globals for frame in frames]
        namespace: dict[str, Any] = {"__builtins__": builtins}
        for name in expression.names:
            value = next((space[name] for space in spaces if name in space), MISSING)
            if name in expression.owners and (value is MISSING or type(value) is FunctionType):
                value = self._thread_called(name, scope) or value
            if value is not MISSING:
                namespace[name] = value
        return namespace

    def _thread_called(self, name: str, preferred: Scope) -> SimpleNamespace | None:
        for scope in (preferred, *self._threads):
            if name in [alias.replace("-", "_") for alias in scope.aliases]:
                pairs = [
                    pair for frame in reversed(scope.frames) for pair in frame.f_locals.items()
                ]
                return SimpleNamespace(**dict(pairs))
        return None


@cache
def _compiled(text: str) -> _Expression:
    tree = ast.parse(text, mode="eval")
    nodes = list(ast.walk(tree))
    inner = {node.value for node in nodes if isinstance(node, ast.Attribute | ast.Subscript)}
    called = {node.func for node in nodes if isinstance(node, ast.Call)}
    parts = [
        node.value if isinstance(node, ast.Attribute) and node in called else node
        for node in nodes
        if isinstance(node, ast.Name | ast.Attribute | ast.Subscript) and node not in inner
    ]
    return _Expression(
        compile(tree, "<formula>", "eval"),
        [compile(ast.unparse(part), "<formula>", "eval") for part in parts],
        {node.id for node in nodes if isinstance(node, ast.Name)},
        {node.id for node in inner if isinstance(node, ast.Name)},
    )


def _shallow(value: Any) -> object:
    if type(value) in _PLAIN:
        return value if value == value else "nan"
    if isinstance(value, _CONTAINERS):
        items = value.values() if isinstance(value, dict) else value
        return len(value), [item for item in islice(items, _MAX_ITEMS) if type(item) in _PLAIN]
    fields = _fields(value)
    return type(value), [field for field in fields.values() if type(field) in _PLAIN]


def _names_in(code: CodeType) -> set[str]:
    """Instrumented code reaches some globals by a name in a constant."""
    nested = [_names_in(c) for c in code.co_consts if isinstance(c, CodeType)]
    return {*code.co_names, *(c for c in code.co_consts if type(c) is str)}.union(*nested)


def _fields(value: object) -> Mapping[str, object]:
    """Those of an instance of one of the user's classes."""
    cls = type(value)
    path = getattr(sys.modules.get(cls.__module__), "__file__", None)
    if not path or package_of(path):
        return {}
    found: dict[str, object] = {}
    slots = [name for base in cls.__mro__ for name in vars(base).get("__slots__", ())]
    for name in ("__dict__", *slots):
        with suppress(AttributeError):
            field = object.__getattribute__(value, name)
            found |= field if name == "__dict__" else {name: field}
    # The private fields of a base such as Thread or TestCase are not the user's.
    files = [getattr(sys.modules.get(base.__module__), "__file__", "") for base in cls.__mro__]
    if any(file and package_of(file) for file in files):
        own = _names_in_class(cls)
        return {name: field for name, field in found.items() if name[:1] != "_" or name in own}
    return found


def _names_in_class(cls: type) -> set[str]:
    methods = [member for member in vars(cls).values() if type(member) is FunctionType]
    return {name for method in methods for name in _names_in(method.__code__)}


def _spread(name: str, value: object, seen: set[int], depth: int) -> Iterator[tuple[str, object]]:
    """Values that say something. An object stands for its fields, the first time that it is met."""
    if name.rpartition(".")[2].startswith("@") or isinstance(value, ModuleType | type):
        return
    if _says_something(value):
        yield name, value
    elif depth and id(value) not in seen:
        seen.add(id(value))
        for field, inner in _fields(value).items():
            yield from _spread(f"{name}.{field}", inner, seen, depth - 1)


def _says_something(value: Any) -> bool:
    if isinstance(value, list | tuple) and value:
        return any(type(item).__name__ != "Thread" for item in value)
    return isinstance(value, (*_PLAIN, *_CONTAINERS)) or hasattr(type(value), "_member_map_")


def _as_json(value: Any, depth: int = 3) -> object:
    kind = type(value)
    if kind in (bool, str, type(None)) or (kind is float and isfinite(value)):
        return value
    if kind is int and value.bit_length() < 10_000:
        return value
    if depth and kind in (list, tuple, deque, dict) and len(value) <= _MAX_ITEMS:
        if kind is not dict:
            return [_as_json(item, depth - 1) for item in value]
        if all(type(key) is str for key in value):
            return {key: _as_json(item, depth - 1) for key, item in value.items()}
    return show(value)
