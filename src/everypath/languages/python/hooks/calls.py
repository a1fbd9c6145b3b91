"""The call hook: Python functions go through as they are, and C callables get a model."""

from _queue import SimpleQueue
from enum import Enum
from functools import partial
from sys import _getframe
from types import (
    BuiltinFunctionType,
    ClassMethodDescriptorType,
    FunctionType,
    GenericAlias,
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
from everypath.languages.python.heap.flags import inherited, live, rebound
from everypath.languages.python.heap.kinds import Traits, traits_of, traits_of_class
from everypath.languages.python.hooks.meeting import meet
from everypath.languages.python.instrument.code_objects import observed
from everypath.languages.python.memory import (
    attributes,
    deaths,
    finalisers,
    function_fields,
    interpreter_records,
    operators,
    registry,
    weak_proxies,
)
from everypath.languages.python.memory.accesses import hooked, invoke
from everypath.languages.python.memory.function_fields import ENTRY
from everypath.languages.python.memory.native_calls import (
    INSPECTING,
    STORING,
    Uses,
)
from everypath.languages.python.memory.order_marks import note_callee
from everypath.languages.python.memory.registry import Model
from everypath.languages.python.memory.settings import (
    SETTINGS,
    consulting,
    may_consult,
    observe_depth,
)
from everypath.languages.python.runtime import current
from everypath.languages.python.sandbox.interception import WrappedMethod, WrappedModule
from everypath.languages.python.stdlib import functions
from everypath.model.accesses import Site

# The subclass of built-in methods that know their defining class.
_DefinedMethodType: type = type(SimpleQueue().get)
_function_models: dict[object, Model | None] = {}
_MAKERS = ("__new__", "__init__", "__abstractmethods__")
_CALLING_CLASS = vars(type)["__call__"]
_LOCALS = locals
_UNBOUND = (MethodDescriptorType, WrapperDescriptorType)


def call(function: Any, site: Site) -> Any:
    """What to call in place of `function`."""
    if not live.on:
        return function
    if SETTINGS in rebound:
        observe_depth(site)
    if ENTRY in rebound:
        function_fields.calling(function)
    cls = type(function)
    if cls is FunctionType:
        if id(function.__code__) not in observed:
            return meet(function, function)
        return function
    if cls is MethodType:
        inner = function.__func__
        if type(inner) is not FunctionType:
            return partial(call(inner, site), function.__self__)
        if id(inner.__code__) not in observed:
            return meet(inner, function)
        return function
    if live.guided:
        note_callee(site, function)
    if cls is BuiltinFunctionType or cls is MethodWrapperType or cls is _DefinedMethodType:
        receiver = function.__self__
        if receiver is None or type(receiver) is ModuleType or type(receiver) is WrappedModule:
            is_function = cls is BuiltinFunctionType
            model = (
                (_function_models.get(function) or _function_model(function))
                if is_function
                else STORING
            )
        else:
            traits = traits_of(receiver)
            name = function.__name__
            if name == "__call__" and (direct := _called_directly(function, traits, site)):
                return direct
            model = traits.models.get(name) or _method_model(traits, function)
    elif issubclass(cls, type):
        model = _constructor_model(function)
        if inherited and not inherited.isdisjoint(_MAKERS) and _is_python_class(function):
            return partial(_constructing, model, site, function)
    else:
        return _other_callable(function, site)
    if model:
        if SETTINGS in rebound and may_consult(model, function):
            return partial(consulting, model, site, function)
        return partial(model, site, function)
    if "__class__" in rebound and (function is isinstance or _makes_classes(function)):
        return partial(functions.classifying, site, function)
    if function is _LOCALS:
        interpreter_records.looking_around(_getframe(1))
    return function


def call_to_make_class(function: Any, site: Site) -> Any:
    """For `type(*parts)`, where the source does not show which is the namespace."""
    callee = hooked(function, site)
    is_bare = live.watching and callee is function and _makes_classes(function)
    return partial(functions.classifying, site, function) if is_bare else callee


def _called_directly(method: Any, traits: Traits, site: Site) -> Any:
    """`function.__call__`, or the `super().__call__` of a metaclass."""
    receiver = method.__self__
    if traits.member("__call__") is vars(getattr(method, "__objclass__", object)).get("__call__"):
        inner = call(receiver, site)
        return method if inner is receiver else inner
    if issubclass(traits.cls, type) and _fills_in_c(traits_of_class(receiver)):
        return partial(_in_two_calls, site, receiver)
    return None


def _makes_classes(function: Any) -> bool:
    if not issubclass(type(function), type):
        return function is type.__new__
    return traits_of_class(function).member("__new__") is type.__new__


def _is_python_class(cls: type) -> bool:
    return traits_of_class(cls).base is not cls and not issubclass(cls, type)


def _constructing(model: Model | None, site: Site, cls: Any, /, *args: Any, **kwargs: Any) -> Any:
    """Once some thread has been seen to assign `__init__` or `__new__`, as a patch does."""
    for name in _MAKERS:
        if name in inherited:
            attributes.read(cls, name, site)
    return model(site, cls, *args, **kwargs) if model else cls(*args, **kwargs)


def _function_model(function: Any) -> Model | None:
    if function not in _function_models:
        owner = getattr(function, "__self__", None)
        module = owner.__name__ if isinstance(owner, ModuleType) else function.__module__
        _function_models[function] = registry.of_function(module or "builtins", function.__name__)
    return _function_models[function]


def _method_model(traits: Traits, method: Any) -> Model | None:
    name = key = method.__name__
    if not issubclass(traits.cls, type):
        traits.models[key] = registry.of_method(traits, name, "*")
    elif (key := f"class {name}") not in (traits := traits_of_class(method.__self__)).models:
        traits.models[key] = registry.of_class_method(traits, name)
        if name == "__new__" and traits.models[key] is STORING and _is_made_by_new(traits):
            traits.models[key] = _allocating
    model: Model | None = traits.models[key]
    return model


def _special_model(traits: Traits, name: str) -> Model | None:
    """For a use that has no model unless one is declared under this very name."""
    if (key := f"only {name}") not in traits.models:
        traits.models[key] = registry.of_method(traits, name)
    model: Model | None = traits.models[key]
    return model


def _constructor_model(cls: Any) -> Model | None:
    traits = traits_of_class(cls)
    if cls is type:
        return functions.symbolic_type if live.symbolic or live.timed else None
    if traits.base is cls:
        return _native_constructor_model(cls)
    is_mortal = deaths.is_mortal(cls, traits.member("__del__"))
    if is_mortal or issubclass(cls, ReferenceType):
        current.run.track_deaths()
        finalisers.note(traits.member("__del__"))
    model = _subclass_model(cls, traits)
    return partial(_making_mortal, model) if is_mortal else model


def _making_mortal(model: Model | None, site: Site, cls: Any, /, *args: Any, **kwargs: Any) -> Any:
    """It is watched before its `__init__` if it can be, since that may hand it to a thread."""
    traits = traits_of_class(cls)
    initialise = traits.member("__init__")
    is_plain = traits.member("__new__") is object.__new__ and type(initialise) is FunctionType
    if model or not is_plain or traits_of(cls).member("__call__") is not _CALLING_CLASS:
        made = model(site, cls, *args, **kwargs) if model else cls(*args, **kwargs)
        deaths.note_birth(made)
        return made
    made = object.__new__(cls)
    deaths.note_birth(made)
    return _initialised(site, made, args, kwargs)


def _subclass_model(cls: Any, traits: Traits) -> Model | None:
    own = _own_makers(traits)
    for maker in own:
        if id(maker.__code__) not in observed:
            meet(maker, maker)
    if live.symbolic and issubclass(cls, Enum) and cls._member_map_:
        return _enum_member
    if (
        len(own) == 1
        and _fills_in_c(traits)
        and traits_of(cls).member("__call__") is _CALLING_CLASS
    ):
        return _in_two_calls
    if issubclass(cls, type) and _makes_classes(cls):
        return functions.classifying
    if own or traits.base is object or issubclass(cls, type):
        return None
    return _native_constructor_model(traits.base)


def _own_makers(traits: Traits) -> list[FunctionType]:
    makers = [traits.member("__init__"), getattr(traits.member("__new__"), "__func__", None)]
    return [maker for maker in makers if type(maker) is FunctionType]


def _fills_in_c(traits: Traits) -> bool:
    """Whether the one of `__new__` and `__init__` that is written in C reads the arguments."""
    if traits.kind in (kinds.LIST, kinds.DICT, kinds.SET, kinds.DEQUE) or traits.base is bytearray:
        return traits.is_native("__init__")
    is_filled = traits.kind in (kinds.TUPLE, kinds.BUFFER) or traits.base in (str, bytes)
    is_filled = is_filled or _is_made_by_new(traits)
    return is_filled and type(traits.member("__new__")) is BuiltinFunctionType


def _is_made_by_new(traits: Traits) -> bool:
    """Whether its C class does all its work in `__new__`, as numbers and iterators do."""
    has_no_init = traits_of_class(traits.base).member("__init__") is object.__init__
    return (
        traits.kind in (kinds.PLAIN, kinds.ITERATOR) and has_no_init and traits.base is not object
    )


def _allocating(site: Site, new: Any, /, *args: Any, **kwargs: Any) -> Any:
    """`int.__new__(cls, data)` uses its arguments as `int(data)` does."""
    handed = (*args[1:], *kwargs.values())
    is_plain = all(traits_of(each).kind == kinds.PLAIN and not callable(each) for each in handed)
    if is_plain or not args or not (model := _native_constructor_model(new.__self__)):
        return STORING(site, new, *args, **kwargs)
    return model(site, MethodType(new, args[0]), *args[1:], **kwargs)


def _in_two_calls(site: Site, cls: Any, /, *args: Any, **kwargs: Any) -> Any:
    made = call(cls.__new__, site)(cls, *args, **kwargs)
    return _initialised(site, made, args, kwargs) if cls in kinds.class_mro(type(made)) else made


def _initialised(site: Site, made: object, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    result = call(type(made).__init__, site)(made, *args, **kwargs)
    if result is not None:
        raise TypeError(f"__init__() should return None, not '{type(result).__name__}'")
    return made


def _enum_member(_site: Site, cls: Any, /, *args: Any, **kwargs: Any) -> Any:
    """`enum` keeps the value in the members that it makes, which outlast the run."""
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
        return meet(method, function) if type(method) is FunctionType else function
    if traits.cls in _UNBOUND:
        return partial(_unbound, site, function)
    if traits.base is partial:
        operators.look(function.keywords, f"{site} keywords")
        inner = call(function.func, site)
        same = inner is function.func
        return function if same else partial(inner, *function.args, **function.keywords)
    if model := _special_model(traits, "__call__"):
        return partial(model, site, function.__call__)
    if (passed_on := _passing_on(function, traits.base, site)) is not None:
        return passed_on
    if traits.kind == kinds.PLAIN:
        return partial(INSPECTING, site, function)
    if traits.kind == kinds.OPAQUE and f"{traits.base.__module__}.*" not in registry.table:
        method = traits.member("__call__").__get__(function)
        if model := _method_model(traits, method):
            return partial(model, site, method)
    model = registry.of_function(traits.base.__module__, "*")
    return partial(model, site, function) if model else function


def _passing_on(function: Any, base: type, site: Site) -> Any:
    """For a callable that only hands its arguments to another."""
    if base is staticmethod:
        return call(function.__func__, site)
    if base is CallableProxyType:
        inner = weak_proxies.behind(function, site)
        return function if inner is function else call(inner, site)
    if base is GenericAlias:
        inner = call(function.__origin__, site)
        return (
            function if inner is function.__origin__ else partial(_through_alias, function, inner)
        )
    return partial(_class_method, site, function) if base is ClassMethodDescriptorType else None


def _through_alias(alias: Any, maker: Any, /, *args: Any, **kwargs: Any) -> Any:
    made = maker(*args, **kwargs)
    try:  # noqa: SIM105 - `suppress` would be observed
        made.__orig_class__ = alias
    except (AttributeError, TypeError):
        pass
    return made


def _class_method(site: Site, method: Any, /, *args: Any, **kwargs: Any) -> Any:
    if not (args and issubclass(type(args[0]), type)):
        return method(*args, **kwargs)
    return call(method.__get__(None, args[0]), site)(*args[1:], **kwargs)


def _unbound(site: Site, method: Any, /, *args: Any, **kwargs: Any) -> Any:
    """Such as `dict.__setitem__(self, key, value)`."""
    if not args or inputs.is_proxy(args[0]) or not issubclass(type(args[0]), method.__objclass__):
        return invoke(method, args, kwargs)
    if args[0] is None:
        return method(*args, **kwargs)
    if method.__objclass__ is not object:
        inputs.settle(args[0])
    return call(method.__get__(args[0]), site)(*args[1:], **kwargs)


class _NativeContext:
    def __init__(self, site: Site, manager: Any) -> None:
        traits = traits_of(manager)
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
    traits = traits_of(manager)
    if guard := traits.models.get("<with>"):
        return guard(site, manager)
    if traits.kind and traits.is_native("__enter__") and traits.is_native("__exit__"):
        guard = _special_model(traits, "<with>") or _NativeContext
        if traits.base is traits.cls:  # a subclass's methods may yet be replaced
            traits.models["<with>"] = guard
        return guard(site, manager)
    return manager
