"""Finds the source of code that was compiled before we began to keep sources.

These are only guesses: one counts if it compiles to the same code.
"""

import __future__

import dataclasses
import linecache
import warnings
from collections.abc import Iterator
from contextlib import suppress
from types import CodeType, FunctionType
from typing import Any

from everypath.languages.python.instrument import origins
from everypath.languages.python.instrument.entry_monitor import entry_monitor

FUTURE_FLAGS = __future__.annotations.compiler_flag | __future__.barry_as_FLUFL.compiler_flag
_namespace = vars(type)["__dict__"].__get__


def recover(code: CodeType, namespace: dict[str, Any]) -> None:
    """Keep whatever may be the origin of a function's code."""
    with warnings.catch_warnings(action="ignore"):
        if text := _registered_text(code.co_filename, namespace):
            _keep_text(text, code)
        if code.co_qualname.startswith("__create_fn__."):
            for cls in _dataclasses_with(code):
                with suppress(Exception):
                    _write_methods_again(cls)


def _registered_text(filename: str, namespace: dict[str, Any]) -> str:
    """attrs and notebooks leave it for tracebacks to find, and so does an importer of archives."""
    entry: Any = linecache.cache.get(filename, ())
    if len(entry) == 4:
        return "".join(entry[2])
    with suppress(Exception):
        if namespace["__file__"] == filename:
            return str(namespace["__loader__"].get_source(namespace["__name__"]) or "")
    return ""


def _keep_text(text: str, wanted: CodeType) -> None:
    flags = wanted.co_flags & FUTURE_FLAGS
    with suppress(SyntaxError, ValueError):
        code = compile(text, wanted.co_filename, "exec", flags, dont_inherit=True)
        origins.keep(origins.Origin(text, "exec", flags, -1, code))


def _dataclasses_with(code: CodeType) -> Iterator[type]:
    pending: list[type] = [object]
    seen = set()
    while pending:
        cls = pending.pop()
        if id(cls) not in seen:
            seen.add(id(cls))
            pending += type.__subclasses__(cls)
            namespace = _namespace(cls)
            if "__dataclass_fields__" in namespace:
                method = namespace.get(code.co_name)
                while type(method) is FunctionType:
                    if entry_monitor.plain(method.__code__) is code:
                        yield cls
                    method = vars(method).get("__wrapped__")


def _write_methods_again(cls: Any) -> None:
    """A class that inherits the same fields gets the same methods, whose text is now kept."""
    given = cls.__dataclass_params__
    names = "__dataclass_fields__", "__dataclass_params__", "__post_init__"
    base = type("Fields", (), {name: getattr(cls, name) for name in names if hasattr(cls, name)})
    switches = "init repr eq order unsafe_hash frozen".split()
    options = {name: getattr(given, name) for name in switches}
    for slots in (False, True):
        dataclasses.dataclass(type(cls.__name__, (base,), {"__doc__": "-"}), slots=slots, **options)
