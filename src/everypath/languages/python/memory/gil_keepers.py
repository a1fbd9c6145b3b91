"""Which C code is known to keep the GIL from start to end. Any other may let go of it."""

from collections.abc import Sequence
from functools import partial
from types import (
    BuiltinFunctionType,
    ClassMethodDescriptorType,
    FunctionType,
    MethodDescriptorType,
    MethodType,
    MethodWrapperType,
    ModuleType,
    WrapperDescriptorType,
)
from typing import Any, Final
from weakref import CallableProxyType

from everypath.languages.python.heap import kinds
from everypath.languages.python.heap.kinds import Traits, traits_of, traits_of_class
from everypath.languages.python.memory import footprints
from everypath.languages.python.runtime.operations import Footprint
from everypath.languages.python.sandbox.interception import WrappedMethod, WrappedModule

# They only compute. A lock or a queue lets go of the GIL only if it must wait, which is a step.
_MODULES: Final = frozenset(
    """builtins types sys gc _abc _typing typing collections _collections itertools functools
    _functools operator _operator _heapq _bisect array weakref _weakref _thread _queue _contextvars
    _asyncio math cmath _random datetime _datetime decimal re _sre _json _struct _pickle
    unicodedata""".split()
)
_STREAMS_IN_MEMORY: Final = ("StringIO", "BytesIO")
_BUILT_INS_WITH_STREAMS: Final = ("print", "input", "open", "breakpoint")
_DESCRIPTORS: Final = (MethodDescriptorType, WrapperDescriptorType, ClassMethodDescriptorType)
_PASSING_ON: Final = (CallableProxyType, WrappedMethod)


def call_keeps_gil(function: Any) -> bool:
    """Python code that it runs has safepoints of its own, if that code has hooks."""
    cls = type(function)
    if cls is FunctionType:
        return "@reentry" in function.__code__.co_names
    if cls is MethodType or cls is staticmethod:
        return call_keeps_gil(function.__func__)
    if issubclass(cls, partial):
        return call_keeps_gil(function.func)
    if issubclass(cls, type):
        return _keeps_gil(traits_of_class(function))
    if issubclass(cls, _DESCRIPTORS):
        return _keeps_gil(traits_of_class(function.__objclass__))
    if cls is not MethodWrapperType and not issubclass(cls, BuiltinFunctionType):
        return not issubclass(cls, _PASSING_ON) and _keeps_gil(traits_of(function))
    owner = function.__self__
    if owner is None or type(owner) is ModuleType or type(owner) is WrappedModule:
        module = getattr(function, "__module__", None) or "builtins"
        return module in _MODULES and function.__name__ not in _BUILT_INS_WITH_STREAMS
    return _keeps_gil(traits_of_class(owner) if issubclass(type(owner), type) else traits_of(owner))


def access_keeps_gil(footprint: Footprint, arguments: Sequence[Any]) -> bool:
    """An operator, a loop or a built-in may reach a file, say, or an extension's object."""
    if footprint is not footprints.using:
        return not arguments or traits_of(arguments[0]).kind != kinds.FOREIGN
    uses = [use for use in arguments[1] if traits_of(use[0]).kind >= kinds.ITERATOR]
    met = map(traits_of, footprints.meeting(uses)[1] if uses else ())
    return all(traits.kind < kinds.ITERATOR or _keeps_gil(traits) for traits in met)


def _keeps_gil(traits: Traits) -> bool:
    module, name = traits.base.__module__, traits.base.__name__
    is_known = module in _MODULES or (module == "_io" and name in _STREAMS_IN_MEMORY)
    return is_known and traits.kind != kinds.FOREIGN
