"""Special methods and property getters that are written in C, in a class that is not.

The interpreter calls `__enter__ = lock.acquire` or `__getattr__ = dict.get` with no hook between,
so each is replaced by a function that goes through the call hook.
"""

import sys
from collections.abc import Callable, Container
from contextlib import suppress
from functools import partial, wraps
from inspect import CO_GENERATOR
from operator import attrgetter, itemgetter, methodcaller
from types import (
    BuiltinFunctionType,
    FunctionType,
    MemberDescriptorType,
    MethodDescriptorType,
    MethodWrapperType,
    WrapperDescriptorType,
)
from typing import Any

from everypath.languages.python.heap import kinds
from everypath.languages.python.heap.flags import Unobserved, inherited, live
from everypath.languages.python.heap.stacks import is_ours
from everypath.languages.python.inputs import EXACT_RETURNS, returned
from everypath.languages.python.instrument.expressions import COMPARING, HANDING_OUT
from everypath.languages.python.memory.accesses import hooked
from everypath.languages.python.memory.iteration import handed_out
from everypath.languages.python.memory.operators import test
from everypath.languages.python.runtime import current
from everypath.model.accesses import Site

_qualified_name = vars(type)["__qualname__"].__get__
_UNBOUND = (MethodDescriptorType, WrapperDescriptorType)
_NATIVE = (BuiltinFunctionType, MethodWrapperType, partial, attrgetter, itemgetter, methodcaller)
_OPERATORS = "add sub mul matmul truediv floordiv mod pow lshift rshift and or xor".split()
SPECIAL_METHODS = frozenset(
    f"__{name}__"
    for name in [
        *"""enter exit call getattr setattr delattr getitem setitem delitem missing contains len
        bool iter next reversed eq ne lt le gt ge str repr int float index""".split(),
        *[side + operator for operator in _OPERATORS for side in ("", "r", "i")],
    ]
)
# All that the interpreter finds in a class by itself, but for the two that a call of it reads.
LOOKED_UP_UNSEEN = SPECIAL_METHODS | {
    f"__{name}__"
    for name in """getattribute get set delete set_name hash del format bytes dir complex round
    trunc floor ceil neg pos abs invert divmod rdivmod await aiter anext aenter aexit buffer
    release_buffer length_hint fspath instancecheck subclasscheck init_subclass class_getitem
    bases""".split()
}


def hook_members(cls: type) -> None:
    namespace = kinds.class_namespace(cls)
    prefix = f"{namespace.get('__module__')}:{_qualified_name(cls)}"
    for name, member in list(namespace.items()):
        if issubclass(type(member), property):
            _hook_accessors(member, f"{prefix}:{name}()")
        elif type(member) is MemberDescriptorType and member.__name__ != name:
            if live.on and name not in inherited:  # so that its uses look for the slot's own name
                inherited.add(name)
                current.run.must_repeat = True
        elif name in SPECIAL_METHODS and (stand_in := _hooked_method(member, name, prefix)):
            with Unobserved(), suppress(TypeError):  # an extension's metaclass may refuse
                type.__setattr__(cls, name, stand_in)
        elif name in HANDING_OUT and _is_under_another_name(member, HANDING_OUT):
            with Unobserved(), suppress(TypeError):
                type.__setattr__(cls, name, _followed_by(handed_out, member, f"{prefix}:{name}()"))
        elif name in COMPARING and _compares_under_another_name(member):
            with Unobserved(), suppress(TypeError):
                type.__setattr__(cls, name, _followed_by(test, member, f"{prefix}:{name}()"))
        elif live.symbolic and name in EXACT_RETURNS and _is_under_another_name(member, [name]):
            with Unobserved(), suppress(TypeError):
                type.__setattr__(cls, name, _followed_by(_returned, member, f"{prefix}:{name}()"))


def _is_under_another_name(member: Any, names: Container[str]) -> bool:
    """The rewriter knows by a function's name that C code goes on to use what it returns."""
    if type(member) is not FunctionType or is_ours(code := member.__code__):
        return False
    return code.co_name not in names and not code.co_flags & CO_GENERATOR


def _compares_under_another_name(member: Any) -> bool:
    """Those of the standard library, such as `total_ordering`'s, return no container of theirs."""
    if not _is_under_another_name(member, COMPARING):
        return False
    package = str(member.__globals__.get("__name__")).partition(".")[0]
    return package not in sys.stdlib_module_names


def _returned(value: Any, _site: Site) -> Any:
    return returned(value)


def _followed_by(hook: Callable[[Any, Site], Any], function: Any, site: Site) -> Any:
    @wraps(function)
    def method(*args: Any, **kwargs: Any) -> Any:
        return hook(hooked(function, site)(*args, **kwargs), site)

    return method


def _hooked_method(member: Any, name: str, prefix: str) -> Any:
    site = f"{prefix}:{name}()"
    function = member.__func__ if type(member) is staticmethod else member
    if type(function) in _NATIVE:
        binds = type(member) is partial and sys.version_info >= (3, 14)
        return through_hook(function, site) if binds else staticmethod(through_hook(function, site))
    if type(member) in _UNBOUND and member.__name__ != name and _has_state(member):
        return through_hook(member, site)
    return None


def _has_state(method: Any) -> bool:
    return kinds.traits_of_class(method.__objclass__).kind != kinds.PLAIN


def _hook_accessors(member: Any, site: Site) -> None:
    accessors = [vars(property)[name].__get__(member) for name in ("fget", "fset", "fdel")]
    native = [type(accessor) in _NATIVE + _UNBOUND for accessor in accessors]
    if any(native):
        pairs = zip(accessors, native, strict=True)
        get, put, delete = [through_hook(each, site) if is_c else each for each, is_c in pairs]
        property.__init__(member, get, put, delete, member.__doc__)


def through_hook(function: Any, site: Site) -> Any:
    return lambda *args, **kwargs: hooked(function, site)(*args, **kwargs)
