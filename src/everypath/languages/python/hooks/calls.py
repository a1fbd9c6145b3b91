"""The call hook: Python functions go through as they are, and C callables get a model."""

from _queue import SimpleQueue
from _thread import LockType
from _warnings import warn
from dataclasses import replace
from enum import Enum
from functools import _lru_cache_wrapper, partial
from operator import attrgetter, itemgetter, methodcaller
from struct import Struct
from types import (
    BuiltinFunctionType,
    ClassMethodDescriptorType,
    FunctionType,
    GenericAlias,
    MemberDescriptorType,
    MethodDescriptorType,
    MethodType,
    MethodWrapperType,
    ModuleType,
    WrapperDescriptorType,
)
from typing import Any
from weakref import CallableProxyType, ReferenceType

from everypath.languages.python import inputs
from everypath.languages.python.heap import kinds
from everypath.languages.python.heap.flags import live, rebound
from everypath.languages.python.heap.kinds import Traits, traits_of, traits_of_class
from everypath.languages.python.instrument.entry_monitor import entry_monitor
from everypath.languages.python.instrument.functions import instrumenter
from everypath.languages.python.memory import (
    attributes,
    consumers,
    default_factories,
    items,
    operators,
    sourceless,
)
from everypath.languages.python.memory.accesses import invoke
from everypath.languages.python.memory.containers import container_method
from everypath.languages.python.memory.footprints import WRITES
from everypath.languages.python.memory.native_calls import (
    INSPECTING,
    READING,
    STORING,
    Model,
    Uses,
    taking,
)
from everypath.languages.python.sandbox.interception import WrappedMethod, WrappedModule
from everypath.languages.python.stdlib import functions, lru_cache, weakrefs
from everypath.languages.python.sync import locks, queues, timing
from everypath.languages.python.sync.lock_reprs import showing_locks
from everypath.languages.python.world import foreign, randomness, unmodelled
from everypath.model.accesses import Site

_instrumented = instrumenter.done
# The subclass of built-in methods that know their defining class.
_DefinedMethodType: type = type(SimpleQueue().get)
_function_models: dict[object, Model | None] = {}
_UNBOUND = (MethodDescriptorType, WrapperDescriptorType)
# These only hand their arguments to another callable.
_PASSING_ON = (staticmethod, ClassMethodDescriptorType, GenericAlias, CallableProxyType)
# These call the functions that they are handed, from C, where no hook would see it.
_CALLING_BACK = frozenset(
    """map filter iter sorted min max sort reduce starmap takewhile dropwhile filterfalse groupby
    accumulate ReferenceType run call""".split()
)
_FILLED_BY_NEW = (tuple, frozenset, bytes, str)
_CONSTANT_TYPES = frozenset(
    """object int bool float complex range slice date time datetime timedelta timezone Decimal
    Pattern Match Struct function method property""".split()
)


def call(function: Any, site: Site) -> Any:
    """What to call in place of `function`."""
    if not live.on:
        return function
    cls = type(function)
    if cls is FunctionType:
        if function.__code__.co_filename not in _instrumented:
            return _meet(function, function)
        return function
    if cls is MethodType:
        inner = function.__func__
        if type(inner) is not FunctionType:
            return partial(call(inner, site), function.__self__)
        if inner.__code__.co_filename not in _instrumented:
            if inner.__name__ == "__init__" and inner.__code__.co_filename.startswith("<"):
                return partial(sourceless.initialising, site, _meet(inner, function))
            return _meet(inner, function)
        return function
    if cls is BuiltinFunctionType or cls is MethodWrapperType or cls is _DefinedMethodType:
        receiver = function.__self__
        if receiver is None or type(receiver) is ModuleType or type(receiver) is WrappedModule:
            model = _function_model(function) if cls is BuiltinFunctionType else STORING
            if model is None and function in sourceless.UNSEEN_EVALUATORS:
                sourceless.note_evaluation(site)
        else:
            traits = traits_of(receiver)
            model = traits.models.get(function.__name__) or _method_model(traits, function)
    elif issubclass(cls, type):
        model = _constructor_model(function)
    else:
        return _other_callable(function, site)
    if model:
        return partial(model, site, function)
    if function is warn:
        functions.before_warning(site)
    elif "__class__" in rebound and (function is isinstance or function is type):
        return partial(functions.classifying, site, function)
    return function


def _meet(function: FunctionType, callee: Any) -> Any:
    """Instrument a function's file before the function is entered."""
    filename = function.__code__.co_filename
    run = live.run
    if not instrumenter.knows(filename):
        run.prepare_for(partial(instrumenter.instrument, filename, function))
        run.needs.files.append(filename)
    if live.watching and filename in instrumenter.sourceless:
        entry_monitor.lay([function])  # it may have been made in this run
    if filename not in _instrumented:
        # We cannot see what it changes, so a loop that calls it is no wait.
        run.scheduler.current.effects += 1
        if live.symbolic and _needs_plain_values(function):
            return lambda *args, **kwargs: inputs.call(callee, args, kwargs)
    return callee


def _needs_plain_values(function: FunctionType) -> bool:
    """Whether it is in a standard module that is left alone, and hands its arguments on to C."""
    module = str(function.__module__)
    if module == "ast":
        return function.__name__ in ("parse", "literal_eval")
    is_codec = module == "codecs" or module.startswith("encodings.")
    return is_codec or module in ("re", "importlib", "importlib.util")


def _function_model(function: Any) -> Model | None:
    if function not in _function_models:
        owner = getattr(function, "__self__", None)
        module = owner.__name__ if isinstance(owner, ModuleType) else function.__module__
        model = functions.function_model(module or "builtins", function.__name__)
        _function_models[function] = model and _with_callbacks(model, function.__name__)
    return _function_models[function]


def _method_model(traits: Traits, method: Any) -> Model | None:
    name, kind, receiver = method.__name__, traits.kind, method.__self__
    model: Model
    if name in ("__getattribute__", "__setattr__", "__delattr__"):
        model = functions.attribute_method
    elif traits.cls is MemberDescriptorType and name in ("__get__", "__set__", "__delete__"):
        model = functions.slot_method
    elif issubclass(traits.cls, type):
        return _class_method_model(receiver, name)
    elif name in ("__reduce_ex__", "__getstate__") and traits.base is object:
        model = functions.reducing
    elif kind == kinds.ERROR and name == "add_note":
        model = Uses(receiver=WRITES)
    elif kind == kinds.LOCK:
        model = locks.METHODS.get(name) or showing_locks(STORING)
    elif kind == kinds.QUEUE:
        model = queues.METHODS.get(name, STORING)
    elif kind >= kinds.OPAQUE:
        model = randomness.method_model(traits, name) or unmodelled.method_model(traits, name)
    elif kind >= kinds.TUPLE:
        model = container_method(kind, name)
    elif traits.base is _lru_cache_wrapper:
        model = lru_cache.METHODS.get(name, STORING)
    elif traits.base is str and name in ("format", "format_map"):
        model = showing_locks(functions.formatting)
    elif issubclass(traits.base, str | bytes):
        joining = READING if traits.base is str else consumers.READING_ITEMS  # of a bytearray
        model = joining if name == "join" else INSPECTING
    elif traits.base is Struct and name == "pack_into":
        model = Uses(first=WRITES)
    else:
        model = _plain_method_model(traits.base, name)
    model = traits.models[name] = _with_callbacks(model, name)
    return model


def _plain_method_model(base: type, name: str) -> Model:
    """Coroutines, context variables and the like keep state that only one thread should use."""
    model = STORING if base.__module__ in ("builtins", "_contextvars") else INSPECTING
    if base.__name__ == "PyCapsule":  # as for the functions that pybind11 makes
        model = replace(model, invoker=foreign.watch.as_needed)
    constant = base.__name__ in _CONSTANT_TYPES or name in ("get", "__init__")
    return model if constant else replace(model, hidden_effect=True)


def _class_method_model(cls: type, name: str) -> Model | None:
    if name == "__new__" and cls is type:
        return None  # it looks at its caller's frame
    if name == "__new__" and issubclass(cls, ReferenceType):
        live.run.track_deaths()
    if name in timing.CLASS_METHODS and traits_of_class(cls).base.__module__ == "datetime":
        model: Model = timing.CLASS_METHODS[name]
        return model
    if name == "from_iterable":
        return consumers.flattening
    if name in ("from_bytes", "fromhex") or (name == "__new__" and cls in _FILLED_BY_NEW):
        return Uses()
    return READING if name == "fromkeys" else STORING


def _constructor_model(cls: Any) -> Model | None:
    traits = traits_of_class(cls)
    if cls is type:
        return functions.symbolic_type if live.symbolic else None
    if traits.base is cls:
        return _native_constructor_model(cls)
    if type(traits.member("__del__")) is FunctionType or issubclass(cls, ReferenceType):
        live.run.track_deaths()
    if traits.kind == kinds.RECORD and not traits.has_hooked_factories:
        default_factories.hook_defaults(traits)
    makers = [traits.member("__init__"), getattr(traits.member("__new__"), "__func__", None)]
    own = [maker for maker in makers if type(maker) is FunctionType]
    for maker in own:
        if maker.__code__.co_filename not in _instrumented:
            _meet(maker, maker)
    if live.symbolic and issubclass(cls, Enum) and cls._member_map_:
        return _enum_member
    if own or traits.base is object or issubclass(cls, type):
        return None
    return _native_constructor_model(traits.base)


def _enum_member(_site: Site, cls: Any, /, *args: Any, **kwargs: Any) -> Any:
    """`enum` is not instrumented, and keeps the value in the members that it makes."""
    return cls(*map(inputs.plain, args), **kwargs)


def _native_constructor_model(cls: type) -> Model | None:
    if issubclass(cls, BaseException):
        return Uses() if issubclass(cls, BaseExceptionGroup) else STORING
    return _function_model(cls)


def _other_callable(function: Any, site: Site) -> Any:
    if type(function) is WrappedMethod:
        return partial(function.wrapper, call(function.original, site))
    traits = traits_of(function)
    if not traits.is_native("__call__"):
        method = traits.member("__call__")
        return _meet(method, function) if type(method) is FunctionType else function
    if traits.cls in _UNBOUND:
        return partial(_unbound, site, function)
    if traits.base is partial:
        operators.look(function.keywords, f"{site} keywords")
        inner = call(function.func, site)
        same = inner is function.func
        return function if same else partial(inner, *function.args, **function.keywords)
    if traits.base is ReferenceType:
        weakrefs.before_looking(function, site)
        return function
    if traits.base is _lru_cache_wrapper:
        call(function.__wrapped__, site)
        return partial(lru_cache.call_cached, site, function)
    if traits.base in (attrgetter, itemgetter, methodcaller):
        return partial(_APPLYING_GETTER, site, function)
    if traits.base in _PASSING_ON:
        return function
    if traits.kind == kinds.PLAIN:
        return partial(INSPECTING, site, function)
    return partial(functions.function_model(traits.base.__module__, ""), site, function)  # type: ignore[misc,arg-type]


def _unbound(site: Site, method: Any, /, *args: Any, **kwargs: Any) -> Any:
    """Such as `dict.__setitem__(self, key, value)`."""
    if not args or inputs.is_proxy(args[0]) or not issubclass(type(args[0]), method.__objclass__):
        return invoke(method, args, kwargs)
    if args[0] is None:
        return method(*args, **kwargs)
    if method.__objclass__ is not object:
        inputs.settle(args[0])
    return call(method.__get__(args[0]), site)(*args[1:], **kwargs)


def _apply_getter(site: Site, getter: Any, /, target: Any) -> Any:
    if type(getter) is itemgetter:
        return getter(items.item(target, site))
    maker, arguments = getter.__reduce__()
    if type(getter) is methodcaller:
        if type(maker) is partial:
            name, keywords = maker.args[0], maker.keywords
        else:
            name, arguments, keywords = arguments[0], arguments[1:], {}
        method = getattr(attributes.read_named(target, name, site), name)
        return call(method, site)(*arguments, **keywords)
    values = []
    for path in arguments:
        value = target
        for name in path.split("."):
            value = getattr(attributes.read_named(value, name, site), name)
        values.append(value)
    return values[0] if len(values) == 1 else tuple(values)


_APPLYING_GETTER = taking(1, _apply_getter)


def _with_callbacks(model: Model, name: str) -> Model:
    if name not in _CALLING_BACK:
        return model

    def calling_back(site: Site, function: Any, /, *args: Any, **kwargs: Any) -> Any:
        if "key" in kwargs and name not in ("run", "call"):
            kwargs["key"] = _callback(kwargs["key"], site)
        at = int(name in ("ReferenceType", "accumulate", "groupby"))
        if len(args) > at + (name == "iter") and name not in ("sorted", "min", "max"):
            args = (*args[:at], _callback(args[at], site), *args[at + 1 :])
        return model(site, function, *args, **kwargs)

    return calling_back


def _callback(function: Any, site: Site) -> Any:
    if not callable(function) or call(function, site) is function:
        return function
    return lambda *args, **kwargs: call(function, site)(*args, **kwargs)


class _NativeContext:
    def __init__(self, manager: Any, traits: Traits, site: Site) -> None:
        self._enter = traits.member("__enter__").__get__(manager)
        self._exit = traits.member("__exit__").__get__(manager)
        self._site = site

    def __enter__(self) -> Any:
        return call(self._enter, self._site)()

    def __exit__(self, *details: object) -> Any:
        return call(self._exit, self._site)(*details)


def context(manager: Any, site: Site) -> Any:
    """What to use in place of `manager` in a `with` statement."""
    if not live.on:
        return manager
    if type(manager) is LockType:
        return locks.Guard(manager, site)
    traits = traits_of(manager)
    if traits.kind and traits.is_native("__enter__") and traits.is_native("__exit__"):
        if traits.kind == kinds.LOCK:
            return locks.Guard(manager, site)
        return _NativeContext(manager, traits, site)
    return manager
