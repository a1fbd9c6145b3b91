"""Whether the standard library's code is what a model was written from, and is unpatched."""

import re
import sys
from _blake2 import blake2b
from collections.abc import Collection
from dataclasses import dataclass
from operator import is_
from types import BuiltinFunctionType, FunctionType, MethodWrapperType
from typing import Any

from everypath.languages.python.heap.kinds import ATOMS, class_namespace, traits_of_class
from everypath.languages.python.heap.stacks import package_in_run
from everypath.languages.python.runtime import current
from everypath.languages.python.sync.releases import DIGESTS

_PROSE = re.compile(r"""(["']{3}).*?\1|#[^\n]*""", re.DOTALL)
_DEFINITION = re.compile(r"^(?:class|def) (\w+)[^\n]*(?:\n(?: [^\n]*)?)*", re.MULTILINE)
_NATIVE = (BuiltinFunctionType, MethodWrapperType)
_ABSENT = object()


@dataclass(frozen=True, slots=True)
class _Checked:
    values: list[object]  # the definitions, and the members of those that are classes
    methods: frozenset[str] | None


_checked: dict[tuple[str, str], _Checked] = {}
_digests: dict[str, dict[str, str]] = {}


def methods_if_known(module: str, names: str) -> frozenset[str] | None:
    """The methods of the classes among these globals. None if any is not as it is known to be."""
    namespace = getattr(sys.modules.get(module), "__dict__", None)
    if namespace is None:
        return None
    values = [namespace.get(name, _ABSENT) for name in names.split()]
    for cls in [value for value in values if type(value) is type]:
        values += class_namespace(cls).values()
    last = _checked.get((module, names))
    if last is None or len(values) != len(last.values) or not all(map(is_, values, last.values)):

        def check() -> None:
            _checked[module, names] = _Checked(values, _methods(module, namespace, names.split()))

        current.run.prepare_for(check)
    return _checked[module, names].methods


def digests_in(path: str) -> dict[str, str]:
    """Of each class and function in the file, without its comments and its layout."""
    if path not in _digests:
        try:
            with open(path, encoding="utf-8") as file:
                source = _PROSE.sub("", file.read())
        except (OSError, ValueError):
            source = ""
        _digests[path] = {each[1]: _digest(each[0]) for each in _DEFINITION.finditer(source)}
    return _digests[path]


def is_standard(function: Any) -> bool:
    path = function.__code__.co_filename if type(function) is FunctionType else ""
    return package_in_run(path) in sys.stdlib_module_names


def _digest(source: str) -> str:
    lines = filter(None, map(str.rstrip, source.splitlines()))
    return blake2b("\n".join(lines).encode(), digest_size=4).hexdigest()


def _methods(module: str, namespace: dict[str, Any], names: Collection[str]) -> Any:
    methods: set[str] = set()
    for name in filter(namespace.__contains__, names):
        value, known = namespace[name], DIGESTS.get(module, {}).get(name)
        if known and digests_in(namespace.get("__file__", "")).get(name) not in known.split():
            return None
        if type(value) is not type:
            if not _is_original(value, name):
                return None
        elif traits_of_class(value).base is not value:
            members = class_namespace(value)
            if (value.__module__, value.__qualname__) != (module, name) or not all(
                _is_original(member, f"{name}.{key}") for key, member in members.items()
            ):
                return None
            methods.update(key for key, member in members.items() if type(member) is FunctionType)
    return frozenset(methods)


def _is_original(value: Any, name: str) -> bool:
    owner, _, key = name.rpartition(".")
    if type(value) in (classmethod, property):
        value = value.fget if type(value) is property else value.__func__
    if type(value) is FunctionType:
        code = value.__code__
        # A private name is mangled, and `__enter__` may be another name for a method.
        is_in_place = key.endswith(code.co_name) or key == "__enter__"
        is_own = code.co_qualname.rpartition(".")[0] == owner
        return is_in_place and is_own and is_standard(value)
    if owner:
        is_data = id(type(value)) in ATOMS or (key.startswith("__") and not callable(value))
        return is_data or key in ("__class_getitem__", "_counter", "BROKEN")
    return type(value) in _NATIVE
