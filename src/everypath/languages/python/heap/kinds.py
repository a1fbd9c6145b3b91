"""Sorts types by what their C code does with them, which decides how an access is recorded."""

import _random
import _thread
import collections
import gc
import io
import sys
from collections.abc import Callable
from functools import partial
from types import (
    BuiltinFunctionType,
    GeneratorType,
    GetSetDescriptorType,
    MappingProxyType,
    MemberDescriptorType,
    MethodDescriptorType,
    ModuleType,
    SimpleNamespace,
    WrapperDescriptorType,
)
from typing import Any, Final
from weakref import CallableProxyType, ProxyType

from everypath.languages.python.instrument.selection import OUR_FOLDER
from everypath.languages.python.interpreter import FROZEN_DICTS

# Plain integers, in an order that hooks rely on: `kind >= TUPLE` means that C may look inside.
PLAIN: Final = 0  # immutable, or changed only through its attributes
LOCAL: Final = 1
LOCK: Final = 2
QUEUE: Final = 3
HOLDER: Final = 4  # like PLAIN, but C makes its text of what it holds, as of an exception
TUPLE: Final = 5
RECORD: Final = 6  # C compares and prints its attributes
VIEW: Final = 7
LIST: Final = 8
DICT: Final = 9
SET: Final = 10
DEQUE: Final = 11
BUFFER: Final = 12
ITERATOR: Final = 13
GENERATOR: Final = 14
OPAQUE: Final = 15  # any other C object: whatever is done with it may change it
FOREIGN: Final = 16  # such an object, from outside the standard library

# As the registry of models spells them.
NAMES: Final = """plain plain lock queue plain tuple record view list dict set deque buffer iterator
    generator opaque foreign""".split()

ATOMS: Final = set(map(id, (int, str, bool, float, bytes, type(None), complex)))

_KNOWN: dict[type, int] = {
    list: LIST,
    dict: DICT,
    collections.OrderedDict: DICT,
    collections.defaultdict: DICT,
    set: SET,
    collections.deque: DEQUE,
    bytearray: BUFFER,
    memoryview: BUFFER,
    tuple: TUPLE,
    frozenset: TUPLE,
    **dict.fromkeys(FROZEN_DICTS, TUPLE),
    SimpleNamespace: RECORD,
    MappingProxyType: VIEW,
    **{type(view): VIEW for view in ({}.keys(), {}.values(), {}.items())},  # type: ignore[var-annotated]
    GeneratorType: GENERATOR,
    _thread.LockType: LOCK,
    _thread.RLock: LOCK,
    _thread._local: LOCAL,
    _random.Random: OPAQUE,
    io.IOBase.__mro__[1]: OPAQUE,
    BaseException: HOLDER,
    slice: HOLDER,
    partial: HOLDER,
}
_KNOWN_BY_NAME = {
    "_queue.SimpleQueue": QUEUE,
    "_multiprocessing.SemLock": LOCK,
    "array.array": BUFFER,
    "sqlite3.Cursor": OPAQUE,
}
# The standard library's C types that never change, or only by what a model or an attribute's hook
# sees. Any other is opaque.
_PLAIN_TYPES = frozenset(
    """NoneType NotImplementedType ellipsis complex range super module function code cell frame
    traceback method method-wrapper instancemethod builtin_function_or_method builtin_method
    property classmethod staticmethod classmethod_descriptor getset_descriptor member_descriptor
    method_descriptor wrapper_descriptor _tuplegetter coroutine async_generator FrameLocalsProxy
    PyCapsule EncodingMap managedbuffer TaskStepMethWrapper GenericAlias UnionType Union Generic
    TypeVar TypeVarTuple ParamSpec ParamSpecArgs ParamSpecKwargs TypeAliasType NoDefaultType
    _ConstEvaluator AST date time datetime timedelta timezone tzinfo ZoneInfo Decimal ContextManager
    Pattern Match SRE_Template Struct Encoder Scanner UCD DirEntry ReferenceType ProxyType
    CallableProxyType ContextVar Token MISSING attrgetter itemgetter methodcaller KeyWrapper
    _lru_cache_wrapper _PlaceholderType _abc_data sentinel lazy_import Segment socket""".split()
)
# pydantic's are declared frozen in Rust. The functions of Cython, pybind11 and nanobind are
# objects too.
_CONSTANTS = (
    "numpy.generic", "numpy.dtype", "numpy.ufunc", "numpy._ArrayFunctionDispatcher",
    "pydantic_core._pydantic_core.SchemaValidator", "pydantic_core._pydantic_core.SchemaSerializer",
    "pydantic_core._pydantic_core.Pydantic", "pydantic_core._pydantic_core.Url",
    "pydantic_core._pydantic_core.MultiHostUrl", "pydantic_core._pydantic_core.TzInfo",
    "_cython_", "pybind11_builtins.pybind11_detail_function_record", "nanobind.nb_",
)  # fmt: skip
# Of these two flags, a class statement sets only the first.
HEAP_TYPE, _IMMUTABLE_TYPE = 1 << 9, 1 << 8
class_flags = type.__dict__["__flags__"].__get__
_class_namespace = type.__dict__["__dict__"].__get__
class_mro = type.__dict__["__mro__"].__get__


def _behind_memoryview(view: memoryview) -> object:
    """Through its managed buffer, which a released view no longer has."""
    return next(iter(gc.get_referents(*gc.get_referents(view))), None)


def _behind_array(array: Any) -> object:
    base = traits_of(array).base.base.__get__(array)
    return base.base if type(base).__name__ == "DummyArray" else base  # as `as_strided` makes


def _behind_c_data(data: Any) -> object:
    """The structure that it is a field of, the buffer that it lies in, or what it points to."""
    if data._b_base_ is not None:
        return data._b_base_
    kept = [*data._objects.values()] if type(data._objects) is dict else [data._objects]
    if not data._b_needsfree_:
        return next((each for each in kept if type(each) is memoryview), None)
    owners = [each for each in kept if traits_of(each).behind is _behind_c_data]
    owners = [each for each in owners if each._b_base_ is None and not _is_pointer(each)]
    return owners[0] if owners and _is_pointer(data) else None


def _is_pointer(data: object) -> bool:
    return str(traits_of(data).base.__name__) == "_Pointer"


_VIEWS: dict[str, Callable[[Any], object]] = {
    "builtins.memoryview": _behind_memoryview,
    "_io._BytesIOBuffer": lambda buffer: gc.get_referents(buffer)[-1],
    "_ctypes._CData": _behind_c_data,
    **dict.fromkeys(["numpy.ndarray", "numpy.void", "numpy.flatiter"], _behind_array),
}


class Traits:
    __slots__ = (
        "base", "behind", "cls", "forwards", "has_attributes", "is_array",
        "is_constant", "is_static", "kind", "members", "models", "namespace", "weak",
    )  # fmt: skip

    def __init__(self, cls: type) -> None:
        type.__getattribute__(cls, "__flags__")  # some of C's types get their MRO on first use
        self.cls = cls
        self.members: dict[str, Any] = {}
        # The model for each of its C methods, as the call hook comes to need them.
        self.models: dict[str, Any] = {}
        self.base = next(base for base in class_mro(cls) if _is_native(base))
        self.kind = _kind(self)
        names = [f"{each.__module__}.{each.__name__}" for each in class_mro(self.base) or ()]
        self.is_array = "numpy.ndarray" in names
        # An extension's object that nothing changes once it is made.
        self.is_constant = self.kind == FOREIGN and _is_constant(self, names)
        # For a view: gives the object whose memory it shares, or None.
        self.behind = next((_VIEWS[name] for name in names if name in _VIEWS), None)
        # A module or a class: its attributes are recorded only under names that are rebound.
        self.is_static = issubclass(cls, (type, ModuleType))
        self.namespace = _namespace_getter(self)
        has_fields = self.kind >= ITERATOR or cls is collections.defaultdict
        self.has_attributes = bool(self.namespace) or self.base is not cls or has_fields
        # Its attributes are really those of another object.
        self.forwards = cls is super or cls is ProxyType or cls is CallableProxyType
        self.weak = bool(type.__dict__["__weakrefoffset__"].__get__(cls))

    def member(self, name: str) -> Any:
        """What the class has under that name, found without running any of its code."""
        if name in self.members:
            return self.members[name]
        found = None
        for space in map(_class_namespace, class_mro(self.cls) or ()):
            if name in space:
                found = space[name]
                break
        if name not in _reassigned or self.base is self.cls:
            self.members[name] = found
        return found

    def is_native(self, name: str) -> bool:
        return type(self.member(name)) in (MethodDescriptorType, WrapperDescriptorType)


# By the id of the type, since a metaclass may redefine hashing.
known_traits: dict[int, Traits] = {}
# Called with each class written in Python, when it is first met.
class_adapters: list[Callable[[type], None]] = []
# The names that have been assigned in some class, and so are looked up each time.
_reassigned: set[str] = set()


def note_assignment_in_class(name: str) -> None:
    if name == "__bases__":
        known_traits.clear()
    elif name not in _reassigned:
        _reassigned.add(name)
        for traits in known_traits.values():
            traits.members.pop(name, None)


def traits_of(value: object) -> Traits:
    return known_traits.get(id(type(value))) or traits_of_class(type(value))


def traits_of_class(cls: type) -> Traits:
    traits = known_traits.get(id(cls))
    if traits is None:
        traits = known_traits[id(cls)] = Traits(cls)
        for ancestor in (class_mro(cls) or ())[1:]:
            traits_of_class(ancestor)
        if traits.base is not cls:
            for adapt in class_adapters:
                adapt(cls)
        traits.members.clear()
    return traits


def treat_alike(stand_in: type, cls: type) -> None:
    """A subclass of ours is to make the same accesses as the class that it passes for."""
    known_traits[id(stand_in)] = traits_of_class(cls)
    if id(cls) in ATOMS:
        ATOMS.add(id(stand_in))


def forget_classes(lasting: set[int]) -> bool:
    """Let go of the classes that a run made. Returns whether there were any."""
    made = [key for key, t in known_traits.items() if key not in lasting and t.base is not t.cls]
    for key in made:
        del known_traits[key]
    return bool(made)


def class_namespace(cls: type) -> dict[str, Any]:
    """The dict behind a class's read-only `__dict__`."""
    namespace: dict[str, Any] = gc.get_referents(_class_namespace(cls))[0]
    return namespace


def _is_native(cls: type) -> bool:
    if class_flags(cls) & (HEAP_TYPE | _IMMUTABLE_TYPE) != HEAP_TYPE:
        return True
    return any(
        member.__objclass__ is cls
        if type(member) in (MethodDescriptorType, WrapperDescriptorType)
        else type(member) is BuiltinFunctionType and member.__self__ is cls
        for member in _class_namespace(cls).values()
    )


def _kind(traits: Traits) -> int:
    base = traits.base
    module = sys.modules.get(str(traits.member("__module__")))
    if base is object and str(getattr(module, "__file__", "")).startswith(OUR_FOLDER):
        return PLAIN
    for ancestor in class_mro(base):
        if type(ancestor) is type and ancestor in _KNOWN:
            return _KNOWN[ancestor]
    package = str(base.__module__)
    if f"{package}.{base.__name__}" in _KNOWN_BY_NAME:
        return _KNOWN_BY_NAME[f"{package}.{base.__name__}"]
    if base is object:
        return PLAIN
    if issubclass(base, (int, float, str, bytes, type)):
        return PLAIN
    if package.partition(".")[0] not in sys.stdlib_module_names:
        return FOREIGN
    if traits.is_native("__next__") and "Proxy" not in base.__name__:
        return ITERATOR
    return PLAIN if base.__name__ in _PLAIN_TYPES else OPAQUE


def _is_constant(traits: Traits, names: list[str]) -> bool:
    has_no_fields = traits.base.__basicsize__ <= object.__basicsize__
    is_listed = any(name.startswith(_CONSTANTS) for name in names)
    return has_no_fields or (is_listed and "numpy.void" not in names)


def _namespace_getter(traits: Traits) -> Callable[[Any], dict[str, Any]] | None:
    if issubclass(traits.cls, type):
        return class_namespace
    if traits.kind == LOCAL:
        return lambda local: _thread._local.__getattribute__(local, "__dict__")
    for space in map(_class_namespace, class_mro(traits.cls)):
        if type(space.get("__dict__")) in (GetSetDescriptorType, MemberDescriptorType):
            getter: Callable[[Any], dict[str, Any]] = space["__dict__"].__get__
            return getter
    return None
