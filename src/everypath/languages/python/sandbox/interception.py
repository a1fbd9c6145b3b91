"""Wraps a C function or method in place, so that every reference to it leads to the wrapper.

Replacing `os.remove` would miss a `from os import remove` that came first, a `partial` that holds
it, and C code that calls it. An audit hook sees those, but cannot redirect a call, and would slow
every `id()`. So the fields of the function object are exchanged, through CPython's C API.
"""

import _imp
import ctypes
import posix
import sys
from collections.abc import Callable, Mapping
from functools import cache, partial
from types import BuiltinFunctionType, MethodType, ModuleType, SimpleNamespace
from typing import Any

__tracebackhide__ = True

Function = Callable[..., Any]

_TAKES_ANY_ARGUMENTS = 0x1 | 0x2  # METH_VARARGS | METH_KEYWORDS
_TAKES_NO_ARGUMENTS = 0x4  # METH_NOARGS
_IMMUTABLE_TYPE = 1 << 8


class _Definition(ctypes.Structure):
    """PyMethodDef."""

    _fields_ = (
        ("name", ctypes.c_void_p),
        ("code", ctypes.c_void_p),
        ("flags", ctypes.c_int),
        ("doc", ctypes.c_void_p),
    )


class _Function(ctypes.Structure):
    """PyCFunctionObject."""

    _fields_ = (
        ("header", ctypes.c_char * object.__basicsize__),
        ("definition", ctypes.c_void_p),
        ("receiver", ctypes.c_void_p),
        ("module", ctypes.c_void_p),
        ("weak_references", ctypes.c_void_p),
        ("vectorcall", ctypes.c_void_p),
    )


class _Type(ctypes.Structure):
    """The start of PyTypeObject."""

    _fields_ = (
        ("header", ctypes.c_char * object.__basicsize__),
        ("slots", ctypes.c_void_p * 19),
        ("flags", ctypes.c_ulong),
    )


class WrappedMethod:
    def __init__(self, original: Function, wrapper: Function) -> None:
        self.original, self.wrapper = original, wrapper
        self.__name__, self.__doc__ = original.__name__, original.__doc__

    def __get__(self, instance: object, _owner: object = None) -> Any:
        return self if instance is None else MethodType(self, instance)

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        return self.wrapper(self.original, *args, **kwargs)


class WrappedModule(ModuleType):
    """The `__self__` of a wrapped function. As a module, it keeps that function's repr and name."""

    __slots__ = ("__call__",)


_new_function = ctypes.PYFUNCTYPE(
    ctypes.py_object, ctypes.c_void_p, ctypes.py_object, ctypes.py_object
)(("PyCFunction_NewEx", ctypes.pythonapi))
_new_method = ctypes.PYFUNCTYPE(ctypes.py_object, ctypes.py_object, ctypes.c_void_p)(
    ("PyDescr_NewMethod", ctypes.pythonapi)
)
# It has the signature of a C function's code, and calls that function's `__self__`.
_CALL_RECEIVER = ctypes.cast(ctypes.pythonapi.PyObject_Call, ctypes.c_void_p).value
_kept: list[object] = []


def _fields(function: Any) -> _Function:
    fields = _Function.from_address(id(function))
    is_expected = ctypes.sizeof(fields) == BuiltinFunctionType.__basicsize__
    if not (is_expected and fields.receiver == id(function.__self__)):
        raise RuntimeError("this Python lays its built-in functions out in an unknown way")
    return fields


def unwrapped(function: Any) -> Function:
    """A copy of the function, which stays as it is when the function is wrapped."""
    copy: Function = _new_function(
        _fields(function).definition, function.__self__, function.__module__
    )
    return copy


def wrap(function: Any, wrapper: Function) -> None:
    """The wrapper gets the original, and then the call's arguments."""
    fields = _fields(function)
    definition = _Definition.from_buffer_copy(_Definition.from_address(fields.definition))
    definition.code, definition.flags = _CALL_RECEIVER, _TAKES_ANY_ARGUMENTS
    receiver: Any = WrappedModule(function.__self__.__name__)
    receiver.__call__ = partial(wrapper, unwrapped(function))
    other = _new_function(ctypes.addressof(definition), receiver, function.__module__)
    others = _fields(other)
    for name in ("definition", "receiver", "vectorcall"):
        first, second = getattr(fields, name), getattr(others, name)
        setattr(fields, name, second)
        setattr(others, name, first)
    _kept.append((definition, other))


def wrap_method(cls: type, name: str, wrapper: Function) -> None:
    """Likewise, for a class that is written in C."""
    fields = _Type.from_address(id(cls))
    if fields.flags != cls.__flags__:
        raise RuntimeError("this Python lays its classes out in an unknown way")
    immutable = fields.flags & _IMMUTABLE_TYPE
    fields.flags ^= immutable
    setattr(cls, name, WrappedMethod(vars(cls)[name], wrapper))
    fields.flags |= immutable


@cache
def unaudited_id() -> Function:
    """Like `id`, but no audit hook hears of it: a method that gives its own object's address."""
    name = ctypes.create_string_buffer(b"id")
    code = ctypes.cast(ctypes.pythonapi.PyLong_FromVoidPtr, ctypes.c_void_p).value
    definition = _Definition(ctypes.addressof(name), code, _TAKES_NO_ARGUMENTS, None)
    _kept.append((name, definition))
    method: Function = _new_method(object, ctypes.addressof(definition))
    return method


def when_imported(actions: Mapping[str, Callable[[Any], None]]) -> None:
    """Hand each of these C modules to its action, now or once something imports it."""
    for name in actions.keys() & sys.modules.keys():
        if sys.modules[name]:
            actions[name](sys.modules[name])

    def executing(original: Function, module: ModuleType) -> object:
        result = original(module)
        if action := actions.get(getattr(module, "__name__", "")):
            action(module)
        return result

    wrap(_imp.exec_builtin, executing)
    wrap(_imp.exec_dynamic, executing)


# The system's own calls.
real: Any = SimpleNamespace(
    **{
        name: unwrapped(function)
        for name, function in vars(posix).items()
        if type(function) is BuiltinFunctionType
    }
)
