"""Tells whether code that ran with no hooks changed a package's state, and puts that back."""

from collections import deque
from gc import get_referents
from operator import is_
from types import CellType, FunctionType, ModuleType
from typing import Any

from everypath.languages.python.heap import kinds
from everypath.languages.python.heap.undo import UndoLog
from everypath.languages.python.importing.graph import vars_of
from everypath.languages.python.instrument.selection import package_of

MAX_OBJECTS = 50_000
_CONTAINERS = (dict, list, set, deque)


def home_of(namespace: dict[str, Any]) -> str | None:
    """A module's package, which is empty for all the user's own. None if it has no source."""
    path = namespace.get("__file__")
    return package_of(path) if type(path) is str and path.endswith(".py") else None


class Snapshot:
    def __init__(self) -> None:
        self._undo = UndoLog()
        self._contents: dict[int, tuple[Any, list[Any]]] = {}
        self._classes: list[tuple[type, set[str]]] = []
        self._seen: dict[int, object] = {}

    def add(self, module: Any, lasting: dict[str, Any]) -> None:
        """What it reaches within its own package. `lasting` has the modules that count."""
        home, pending = home_of(vars_of(module)), [module]
        while pending and len(self._seen) < MAX_OBJECTS:
            value = pending.pop()
            if id(type(value)) not in kinds.ATOMS and id(value) not in self._seen:
                self._seen[id(value)] = value
                pending += self._enter(value, home, lasting)

    def _enter(self, value: Any, home: str | None, lasting: dict[str, Any]) -> list[Any]:
        def is_at_home(name: object) -> bool:
            return type(name) is str and name in lasting and home_of(vars_of(lasting[name])) == home

        cls = type(value)
        if issubclass(cls, ModuleType):
            return [vars_of(value)] * is_at_home(vars_of(value).get("__name__"))
        if cls is FunctionType:
            parts = [value.__globals__, value.__closure__, value.__defaults__]
            return parts * is_at_home(value.__globals__.get("__name__"))
        if issubclass(cls, type):
            namespace = kinds.class_namespace(value)
            if not is_at_home(namespace.get("__module__")):
                return []
            self._classes.append((value, set(namespace)))
            for name in namespace:
                self._undo.save_attribute(value, name)
            return self._note(namespace)
        if cls is CellType:
            self._undo.save_attribute(value, "cell_contents")
            return self._note(value)
        if issubclass(cls, _CONTAINERS):
            self._undo.save(value)
            return self._note(value)
        if cls in (tuple, classmethod, staticmethod):
            return get_referents(value)
        return [vars_of(value), cls] * is_at_home(kinds.class_namespace(cls).get("__module__"))

    def _note(self, holder: Any) -> list[Any]:
        self._contents[id(holder)] = holder, _contents(holder)
        return self._contents[id(holder)][1]

    def differs(self) -> bool:
        for holder, before in self._contents.values():
            now = _contents(holder)
            # A module that makes its attributes on demand only caches them.
            is_lazy = type(holder) is dict and "__getattr__" in holder and "__file__" in holder
            if (len(now) != len(before) and not is_lazy) or not all(map(is_, now, before)):
                return True
        return False

    def restore(self) -> None:
        for cls, names in self._classes:
            for name in kinds.class_namespace(cls).keys() - names:
                type.__delattr__(cls, name)
        self._undo.restore()


def _contents(holder: Any) -> list[Any]:
    """Without what Python itself adds to a module or a class."""
    if not issubclass(type(holder), dict):
        return get_referents(holder)
    return [
        value
        for key, value in dict.items(holder)
        if not (type(key) is str and (key[:2] == "__" or _is_submodule(holder, key, value)))
    ]


def _is_submodule(holder: Any, key: str, value: Any) -> bool:
    return issubclass(type(value), ModuleType) and dict.__contains__(holder, "__path__")
