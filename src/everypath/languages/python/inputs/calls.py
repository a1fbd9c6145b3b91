"""Calls of C code with arguments that may be symbolic.

A function has a model, or is known to reach its arguments only through their methods. Any other
gets concrete values, and they are pinned.
"""

import _struct
import builtins
import io
import operator
import re
import sys
from collections import OrderedDict, defaultdict, deque
from collections.abc import Callable
from contextvars import Context, ContextVar
from functools import partial
from types import (
    AsyncGeneratorType,
    BuiltinFunctionType,
    CoroutineType,
    FunctionType,
    GeneratorType,
    MappingProxyType,
    MethodDescriptorType,
    MethodWrapperType,
    ModuleType,
    NoneType,
    SimpleNamespace,
    WrapperDescriptorType,
)
from typing import Any, Final

from everypath.languages.python.inputs import keys, matches, packing, string_methods
from everypath.languages.python.inputs.booleans import untrue
from everypath.languages.python.inputs.containers import plain_inside
from everypath.languages.python.inputs.decisions import current
from everypath.languages.python.inputs.formatting import printed, rendered, undeferred
from everypath.languages.python.inputs.functions import MODELS
from everypath.languages.python.inputs.lists import settle, settle_compared, stands_for
from everypath.languages.python.inputs.operators import binary, identical
from everypath.languages.python.inputs.proxies import SHOWN, is_proxy, peek, plain
from everypath.languages.python.inputs.refusals import note_if_refusal
from everypath.languages.python.inputs.strings import is_string, lifted
from everypath.languages.python.interpreter import FROZEN_DICTS

_IMMUTABLE: Final = 1 << 8  # Py_TPFLAGS_IMMUTABLETYPE
_SCALARS: Final = frozenset(map(id, (int, bool, float, str, bytes, NoneType)))
_BOUND: Final = (BuiltinFunctionType, MethodWrapperType)
# These may reach a proxy even when no argument is one.
_LOADED: Final = (partial, MethodWrapperType)
_UNBOUND: Final = (MethodDescriptorType, WrapperDescriptorType)

# These only store their arguments, or use them through methods that a proxy has.
_CAREFUL_TYPES: Final = frozenset(
    {list, tuple, dict, set, frozenset, deque, defaultdict, OrderedDict, MappingProxyType}
    | {*FROZEN_DICTS}
    | {bool, slice, object, super, property, partial, SimpleNamespace, ContextVar, Context}
    | {enumerate, zip, map, filter, reversed, GeneratorType, CoroutineType, AsyncGeneratorType}
)
_CAREFUL_FUNCTIONS: Final = frozenset(
    {isinstance, issubclass, callable, id, hash, iter, next, sorted, sum, any, all, min, max}
    | {abs, divmod, pow, round, dir, vars}
)
_CAREFUL_MODULES: Final = frozenset(
    {"_operator", "operator", "itertools", "_heapq", "_bisect", "_functools", "functools"}
    | {"_queue", "_asyncio", "_thread", "_weakref", "_abc"}
)
_CAREFUL_MATH: Final = frozenset({"floor", "ceil", "trunc", "prod"})
# These call their first argument.
_MAPPERS: Final = frozenset(
    {"map", "filter", "filterfalse", "starmap", "takewhile", "dropwhile", "reduce"}
)
# These call their `key`.
_KEYED: Final = frozenset({"sorted", "sort", "min", "max", "groupby"})
# These compare the items of their object or their arguments.
_COMPARING: Final = _KEYED | frozenset(
    """index count remove countOf indexOf eq ne lt le gt ge __eq__ __ne__ __lt__ __le__ __gt__
    __ge__ __contains__""".split()
)
# Though careful otherwise, these need a real int or str in this place, or under this keyword.
_EXACT_ARGUMENTS: Final = {
    "deque": (slice(1, None), "maxlen"),
    "permutations": (slice(1, None), "r"),
    "round": (slice(1, None), "ndigits"),
    "attrgetter": (slice(None), None),
    "methodcaller": (slice(1), None),
    "ContextVar": (slice(1), None),
    "add_note": (slice(None), None),
}
# These need real values from the iterable in this place.
_CONSUMERS: Final = {"writelines": 0, "reader": 0, "executemany": 1}
# These need real values from the functions that they are given.
_CALLERS: Final = frozenset({"sub", "subn", "create_function", "create_collation"})
# These take an attribute's name second.
_ATTRIBUTES: Final = frozenset(
    {"getattr", "setattr", "hasattr", "delattr", "__setattr__", "__getattribute__"}
)
_OPERATORS: Final[dict[object, Callable[[Any, Any], Any]]] = {
    operator.getitem: keys.item,
    operator.contains: lambda container, wanted: keys.contains(wanted, container),
    operator.is_: identical,
    operator.is_not: lambda a, b: untrue(identical(a, b)),
    operator.mod: partial(binary, operator.mod),
}
_STRUCT: Final[dict[str, Callable[..., Any]]] = {
    "pack": packing.pack,
    "unpack": packing.unpack,
    "unpack_from": packing.unpack_from,
}


def call(function: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    """`function(*args, **kwargs)`, for a function that is not instrumented."""
    kind = type(function)
    if not kwargs and kind not in _LOADED and _SCALARS.issuperset(map(id, map(type, args))):
        return _noting_refusal(function, args, kwargs)
    if kind is partial:
        return as_callback(function.func)(*function.args, *args, **{**function.keywords, **kwargs})
    if issubclass(kind, _BOUND) and not isinstance(function.__self__, (ModuleType, NoneType)):
        return _method(function, function.__self__, args, kwargs)
    if kind in _UNBOUND and args and args[0] is not None:
        if is_proxy(args[0]) and isinstance(args[0], function.__objclass__):
            return getattr(args[0], function.__name__)(*args[1:], **kwargs)
        if function.__objclass__ is not object:
            settle(args[0])
        return _method(function.__get__(args[0]), args[0], args[1:], kwargs)
    if kind is BuiltinFunctionType or isinstance(function, type):
        return _function(function, args, kwargs)
    if kind is FunctionType and function.__module__ == "re":
        return _regular(function, partial(matches.by_function, function.__name__), args, kwargs)
    if kind.__module__ in _CAREFUL_MODULES:
        return function(*args, **kwargs)
    return _pinned(function, args, kwargs)


def _function(function: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    name, module = function.__name__, function.__module__
    if not kwargs:
        model, counts = MODELS.get(function, (None, ()))
        if model and len(args) in counts and (result := model(*args)) is not NotImplemented:
            return result
        if function in _OPERATORS and len(args) == 2:
            return _OPERATORS[function](*args)
    if function is pow and len(args) + len(kwargs) > 2:
        return _pinned(function, args, kwargs)
    if function is print and _is_sink(kwargs.get("file") or sys.stdout):
        return printed(function, args, kwargs)
    if name in _ATTRIBUTES and len(args) > 1:
        return function(args[0], plain(args[1]), *args[2:], **kwargs)
    if module == "_struct" and name in _STRUCT and not kwargs and len(args) > 1:
        return _structured(function, args[0], args[1:], args)
    if (
        function in _CAREFUL_FUNCTIONS
        or function is type
        or (module == "math" and name in _CAREFUL_MATH)
        or (module in _CAREFUL_MODULES and name != "_compare_digest")
        or (isinstance(function, type) and _is_careful(function, args))
    ):
        if name in _MAPPERS and args:
            args = (as_callback(args[0]), *args[1:])
        return _careful(function, args, kwargs)
    return _pinned(function, args, kwargs)


def _method(function: Any, owner: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    name = function.__name__
    if name in ("__str__", "__repr__", "__format__"):
        return rendered(lambda: function(*map(plain, args)))
    if is_string(owner):
        if name == "join" or "format" in name or _has_proxy([*args, *kwargs.values()]):
            return string_methods.invoke(lifted(owner), name, args, kwargs)
        return _pinned(function, args, kwargs)
    if name == "from_bytes" and owner is int and len(args) in (1, 2):
        result = packing.from_bytes(*args, **kwargs)
        return _pinned(function, args, kwargs) if result is NotImplemented else result
    if name in _ATTRIBUTES and args:
        return function(plain(args[0]), *args[1:], **kwargs)
    if name == "write" and _is_sink(owner):
        return function(*map(peek, args))
    if type(owner) is _struct.Struct and name in _STRUCT and not kwargs and args:
        return _structured(function, owner.format, args, args)
    if type(owner) is re.Pattern:
        return _regular(function, partial(matches.by_method, owner, name), args, kwargs)
    if name == "__new__" and args and isinstance(args[0], type):
        careful = _is_careful(args[0], args[1:])
    else:
        home = getattr(function, "__objclass__", None)
        careful = _is_careful(home or (owner if isinstance(owner, type) else type(owner)), args)
    return (_careful if careful else _pinned)(function, args, kwargs)


def _is_careful(kind: type, args: tuple[Any, ...]) -> bool:
    if issubclass(kind, BaseException):
        parses = (OSError, UnicodeError, SyntaxError, BaseExceptionGroup)
        return len(args) < 2 or not issubclass(kind, parses)
    # The first base that is written in C is the one whose code will run.
    native = next(base for base in kind.__mro__ if _is_native(base))
    return native in _CAREFUL_TYPES or native.__module__ in _CAREFUL_MODULES


def _is_native(kind: type) -> bool:
    """An extension's class need not be immutable, and then only its constructor tells."""
    return (
        bool(kind.__flags__ & _IMMUTABLE)
        or getattr(vars(kind).get("__new__"), "__self__", None) is kind
        or getattr(vars(kind).get("__init__"), "__objclass__", None) is kind
    )


def _careful(function: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    if function is not isinstance and function is not builtins.id:
        for argument in args:
            settle(argument)
        if function.__name__ in _COMPARING:
            settle_compared(getattr(function, "__self__", None), *args)
    initialises = function.__name__ == "__init__" and isinstance(function.__self__, deque)
    if exact := _EXACT_ARGUMENTS.get("deque" if initialises else function.__name__):
        places, keyword = range(len(args))[exact[0]], exact[1]
        args = tuple(plain(v) if place in places else v for place, v in enumerate(args))
        kwargs = {name: plain(v) if name == keyword else v for name, v in kwargs.items()}
    if "key" in kwargs and function.__name__ in _KEYED:
        kwargs = {**kwargs, "key": as_callback(kwargs["key"])}
    return function(*args, **kwargs)


def _pinned(function: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    name = getattr(function, "__name__", "")
    args, kwargs = plain_inside(args), plain_inside(dict(kwargs))
    if name in _CALLERS:
        args = tuple(map(_giving_plain, args))
        kwargs = {keyword: _giving_plain(value) for keyword, value in kwargs.items()}
    place = _CONSUMERS.get(name, len(args))
    if place < len(args) and not isinstance(args[place], (list, tuple, io.IOBase)):
        args = (*args[:place], map(plain_inside, args[place]), *args[place + 1 :])
    if getattr(function, "__module__", None) == "marshal":
        args = tuple(map(_undisguised, args))
    if SHOWN.get() is not None:
        return undeferred(_noting_refusal, function, args, kwargs)
    return _noting_refusal(function, args, kwargs)


def _noting_refusal(function: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    try:
        return function(*args, **kwargs)
    except Exception as error:
        note_if_refusal(error, function, (*args, *kwargs.values()))
        raise


def _undisguised(value: Any, depth: int = 100) -> Any:
    """A copy, if it holds an input list, for C code that takes no subclass."""
    kind = stands_for(type(value))
    if not depth or kind not in (list, tuple, dict):
        return value
    old = list(value.values() if kind is dict else value)
    new = [_undisguised(item, depth - 1) for item in old]
    if kind is type(value) and all(map(operator.is_, old, new)):
        return value
    return dict(zip(value, new, strict=True)) if kind is dict else kind(new)


def _regular(function: Any, model: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    name = function.__name__
    if name in matches.PARAMETERS and (result := model(args, kwargs)) is not NotImplemented:
        return result
    return _pinned(function, args, kwargs)


def _giving_plain(callback: Any) -> Any:
    return (lambda *args: plain(callback(*args))) if callable(callback) else callback


def _structured(function: Any, layout: Any, values: tuple[Any, ...], args: tuple[Any, ...]) -> Any:
    most = {"unpack": 1, "unpack_from": 2}.get(function.__name__, len(values))
    if _has_proxy(values) and len(values) <= most:
        result = _STRUCT[function.__name__](layout, *values)
        if result is not NotImplemented:
            return result
    return _pinned(function, args, {})


def as_callback(function: Any) -> Any:
    """What to hand to C code that will call `function` with proxies."""
    kind = type(function)
    native_type = isinstance(function, type) and _is_native(function)
    if not (issubclass(kind, (*_BOUND, *_UNBOUND)) or kind is partial or native_type):
        return function
    return lambda *args, **kwargs: call(function, args, kwargs)


def _has_proxy(values: Any) -> bool:
    return any(is_proxy(v) or (isinstance(v, tuple) and _has_proxy(v)) for v in values)


def _is_sink(stream: object) -> bool:
    return any(stream is sink for sink in current().sinks)
