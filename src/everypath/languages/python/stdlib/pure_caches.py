"""The standard library's caches that no schedule can tell from working the value out again.

Observed, each would multiply the runs of any test whose threads use it. So a call is made with the
hooks off, and what it caches stays for later runs. That holds only for arguments through which it
cannot reach other code. With any others it is observed like the rest.
"""

import re
import sys
from collections.abc import Callable
from enum import Flag
from functools import cache, partial
from itertools import count, takewhile
from types import CodeType, FunctionType, ModuleType
from typing import Any

from everypath.languages.python import inputs
from everypath.languages.python.heap.flags import Unobserved, live, rebound
from everypath.languages.python.heap.kinds import ATOMS, class_mro
from everypath.languages.python.heap.unpatched import Unpatched
from everypath.languages.python.instrument.origins import line_of
from everypath.languages.python.memory import operators
from everypath.languages.python.memory.declining import decline, function_at
from everypath.languages.python.memory.registry import declare, models
from everypath.languages.python.runtime import current
from everypath.languages.python.stdlib import warnings_module
from everypath.languages.python.stdlib.standard_code import has_standard, is_standard
from everypath.model.accesses import Site

_LOOKING = "__hash__", "__eq__", "__repr__", "__getattr__", "__getattribute__"
_COMBINING = "_missing_", "_iter_member_", "_numeric_repr_", "_get_value", "__setattr__", "__eq__"
_STANDARD = sys.stdlib_module_names | {"typing_extensions"}
_CACHING = re.compile(r"\s*@(\w+\.)?_?(lru_|tp_)?cache\b")
# Is among the rebound names once a trusted call has warned. So is a name for each such call.
_WARNS = "<a cache warns>"
_TYPING = frozenset(["typing", "typing_extensions", "types", "annotationlib", "collections.abc"])


def _is_inert(value: Any) -> bool:
    """Whether it can be hashed, compared and looked over without running anyone's own code."""
    cls = type(value)
    if id(cls) in ATOMS or cls is re.Pattern or value is ...:
        return True
    if issubclass(cls, int) and is_standard(cls):
        return True
    if cls is ModuleType:
        return value.__name__ in _STANDARD
    if cls is tuple or cls is list:
        return all(map(_is_inert, value))
    if issubclass(cls, type):
        return cls is type or has_standard(cls, _LOOKING)
    if cls.__module__ in _TYPING:
        parts = [getattr(value, name, None) for name in ("__origin__", "__args__", "__metadata__")]
        return all(part is value or _is_inert(part) for part in parts)
    if cls.__name__ == "ReferenceType":
        return _is_inert(value())
    return not is_standard(cls) and has_standard(cls, _LOOKING) and _is_only_named(cls)


def _is_only_named(cls: type) -> bool:
    """Such as an enum's member in `Literal`, or a marker in `Annotated`."""
    return all(b.__module__ in ("enum", "builtins") or not is_standard(b) for b in class_mro(cls))


def _are_inert(*args: Any) -> bool:
    return all(map(_is_inert, args))


def _is_plain_flag(cls: Any, value: Any = 0) -> bool:
    return issubclass(cls, Flag) and type(value) is int and has_standard(cls, _COMBINING)


def _is_member_of_plain_flag(member: Any) -> bool:
    return _is_plain_flag(type(member))


# Python functions that keep a cache, and the arguments with which each is trusted.
FUNCTIONS: dict[str, Callable[..., bool]] = {
    "re._compile": _are_inert,
    "urllib.parse.unquote_to_bytes": _are_inert,
    "urllib.parse._unquote_impl": _are_inert,
    "enum.Enum.__new__": _is_plain_flag,
    "enum.Flag.__invert__": _is_member_of_plain_flag,
}


def is_standard_cache(cached: Any) -> bool:
    """Whether the standard library itself caches that function. Anyone can wrap `os.getenv`."""
    function = getattr(cached, "__wrapped__", None)
    if type(function) is not FunctionType or not is_standard(function):
        return False
    return _is_defined_cached(function.__code__.co_filename, function.__code__)


@cache
def _is_defined_cached(_filename: str, code: CodeType) -> bool:
    with Unpatched():
        lines = map(partial(line_of, code), count(code.co_firstlineno))
        decorators = takewhile(lambda line: line.lstrip().startswith("@"), lines)
        return any(map(_CACHING.match, decorators))


def is_pure_call(cached: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> bool:
    """Whether this call through `lru_cache` is trusted."""
    with Unobserved():
        return is_standard_cache(cached) and _are_inert(*args, *kwargs.values())


@models("sysconfig", "_expand_vars")
def _installation_paths(site: Site, function: Any, /, scheme: Any, given: Any) -> Any:
    """It only reads the table of variables, but would copy a thousand of them step by step."""
    table = vars(sys.modules["sysconfig"])["_CONFIG_VARS"]
    if table is None or given is not None or "_CONFIG_VARS" in rebound:
        return decline(site, scheme, given)
    operators.look(table, site)
    return function(inputs.plain(scheme), None)


def fill_beforehand() -> None:
    """From Python 3.14, the first use of a template replaces an attribute of its class."""
    if string := sys.modules.get("string"):
        getattr(getattr(string, "Template", None), "pattern", None)


def _trusting(is_trusted: Callable[..., bool], site: Site, _function: Any, /, *args: Any) -> Any:
    if live.symbolic:
        args = tuple(map(inputs.plain, args))
    with Unobserved():
        if is_trusted(*args) and not (_WARNS in rebound and f"{_WARNS}{args}" in rebound):
            before = warnings_module.count()
            try:
                return function_at(site)(*args)
            finally:
                if warnings_module.count() != before:  # as a doubtful pattern does, on a miss only
                    rebound.update([_WARNS, f"{_WARNS}{args}"])
                    current.run.must_repeat = True
                    re.purge()
    return decline(site, *args)


for _name, _is_trusted in FUNCTIONS.items():
    _owner, _, _function = _name.rpartition(".")
    declare(_owner, {_function: partial(_trusting, _is_trusted)})
