"""What each kind of access touches. These call only built-ins, never the tested code."""

import itertools
from collections import defaultdict
from collections.abc import Hashable, Iterable, Sequence
from enum import Enum
from functools import cache
from gc import get_referents
from types import BuiltinFunctionType, GetSetDescriptorType, MemberDescriptorType, MethodWrapperType
from typing import Any, Final

from everypath.languages.python.heap import kinds
from everypath.languages.python.heap.identity import SIZE, namespace_number, object_number
from everypath.languages.python.heap.kinds import ATOMS, traits_of
from everypath.languages.python.inputs import is_proxy
from everypath.languages.python.memory import registry
from everypath.model.accesses import WHOLE, Access

# How C code uses a value that it is handed.
STORES: Final = 0
MEASURES: Final = 1
READS: Final = 2
READS_DEEPLY: Final = 3
WRITES: Final = 4
READS_ITEMS: Final = 5  # deeply, whatever a loop over it would give
READS_ATTRIBUTES: Final = 6  # deeply, and those of ordinary objects too
COMPUTES: Final = 7  # as an operand, which leaves even a C extension's object as it is

Use = tuple[Any, int]

KEY_VIEW: Final[type] = type({0: 0}.keys())
_TEE_BUFFER: Final[type] = vars(itertools)["_tee_dataobject"]
_factory_of: Final = vars(defaultdict)["default_factory"].__get__
_FIXED_FIELDS: Final = ("name", "mode", "encoding", "errors", "buffer", "raw", "connection")
_SAFE_HASHES: Final = (object.__hash__, Enum.__hash__)


def key_part(key: Any) -> Hashable:
    """A part for a dict key or set member, or WHOLE if only its own code can compare it."""
    if id(type(key)) in ATOMS:
        return key  # type: ignore[no-any-return]
    if type(key) is tuple:
        parts = tuple(map(key_part, key))
        return WHOLE if WHOLE in parts else parts
    traits = traits_of(key)
    if traits.member("__eq__") is object.__eq__ and traits.member("__hash__") in _SAFE_HASHES:
        return SIZE, object_number(key)
    return WHOLE


def _has(container: Any, key: Any) -> bool:
    base: Any = dict if issubclass(type(container), dict) else set
    return base.__contains__(container, key)  # type: ignore[no-any-return]


def looking_up(container: Any, key: Any) -> Sequence[Access]:
    return ((object_number(container), key_part(key), False),)


def storing(container: Any, key: Any) -> Sequence[Access]:
    number, part = object_number(container), key_part(key)
    if part is WHOLE or _has(container, key):
        return ((number, part, True),)
    return (number, part, True), (number, SIZE, True)


def adding(container: Any, key: Any) -> Sequence[Access]:
    """Adding a key that is there already changes nothing."""
    if key_part(key) is not WHOLE and _has(container, key):
        return looking_up(container, key)
    return storing(container, key)


def defaulting(container: Any, key: Any) -> Sequence[Access]:
    """A factory such as `count().__next__` changes its object from inside C."""
    accesses, factory = adding(container, key), _factory_of(container)
    if not accesses[0][2]:
        return accesses
    is_native = type(factory) in (BuiltinFunctionType, MethodWrapperType)
    changed = using(None, ((factory.__self__, WRITES),)) if is_native else ()
    return *accesses, (namespace_number(container), "default_factory", False), *changed


def removing(container: Any, key: Any) -> Sequence[Access]:
    number, part = object_number(container), key_part(key)
    if part is not WHOLE and not _has(container, key):
        return ((number, part, False),)
    return (number, part, True), (number, SIZE, True)


def _index_part(items: Any, index: Any) -> Hashable:
    if type(index) is not int:
        return WHOLE
    return index if index >= 0 else index + list.__len__(items)


def reading_cell(items: Any, index: Any) -> Sequence[Access]:
    return ((object_number(items), _index_part(items, index), False),)


def writing_cell(items: Any, index: Any) -> Sequence[Access]:
    return ((object_number(items), _index_part(items, index), True),)


def reading_all(container: Any, _key: Any = None) -> Sequence[Access]:
    return ((object_number(container), WHOLE, False),)


def writing_all(container: Any, _key: Any = None) -> Sequence[Access]:
    return ((object_number(container), WHOLE, True),)


def popping(container: Any) -> Sequence[Access]:
    """Nothing is taken from an empty container."""
    base: Any = traits_of(container).base
    return writing_all(container) if base.__len__(container) else measuring(container)


def measuring(container: Any) -> Sequence[Access]:
    return ((object_number(container), SIZE, False),)


def using(_shown: Any, uses: Sequence[Use]) -> Sequence[Access]:
    accesses: list[Access] = []
    for value, how in uses:
        _use(value, how, accesses, set())
    return accesses


def _use(value: Any, how: int, accesses: list[Access], seen: set[int]) -> None:
    if how == COMPUTES:
        accesses += reading_all(value)
        return
    if how == READS_ATTRIBUTES:
        accesses += reading_inside(value, -1)
        return
    kind = traits_of(value).kind
    if kind == kinds.HOLDER and how in (READS_DEEPLY, WRITES):
        accesses.append((namespace_number(value), WHOLE, how == WRITES))
    if kind < kinds.TUPLE or id(value) in seen:
        return
    seen.add(id(value))
    if how == READS_ITEMS:
        how = READS if kind == kinds.DICT else READS_DEEPLY
    if kind == kinds.VIEW:
        if type(value) is KEY_VIEW and how != WRITES:
            how = MEASURES
        _use_all(get_referents(value), min(how, READS_DEEPLY), accesses, seen)
    elif kind >= kinds.ITERATOR:
        if how != MEASURES or kind >= kinds.OPAQUE:
            accesses.append((object_number(value), WHOLE, True))
        if kind == kinds.ITERATOR and how != MEASURES:
            _use_sources(value, accesses, seen)
        elif kind == kinds.OPAQUE:
            _use_opaque(value, accesses, seen)
            if how in (READS, READS_DEEPLY) and (more := _also_read(traits_of(value).base)):
                accesses += more("", value)
    elif kind >= kinds.LIST:
        accesses.append((object_number(value), SIZE if how == MEASURES else WHOLE, how == WRITES))
    elif kind == kinds.RECORD and how == READS_DEEPLY:
        accesses.append((namespace_number(value), WHOLE, False))
    if how == READS_DEEPLY and kind < kinds.BUFFER and kind != kinds.VIEW:
        for inner in _contents(value, kind):
            if id(type(inner)) not in ATOMS and traits_of(inner).kind < kinds.ITERATOR:
                _use(inner, how, accesses, seen)


def _contents(value: Any, kind: int) -> Iterable[Any]:
    traits = traits_of(value)
    if kind == kinds.DICT:
        return dict.values(value)
    if kind == kinds.RECORD:
        return _attribute_values(value)
    base: Any = traits.base
    return () if kind == kinds.SET or base is frozenset else base.__iter__(value)


def _attribute_values(owner: Any) -> list[Any]:
    namespace = traits_of(owner).namespace
    named = namespace(owner) if namespace else {}
    return [*named.values(), *[slot for slot in get_referents(owner) if slot is not named]]


def reading_inside(value: Any, depth: int) -> Sequence[Access]:
    """Attributes and items, down to that many levels. A negative depth has no end."""
    accesses: list[Access] = []
    level, seen = [value], set()
    while level and depth:
        outer, level, depth = level, [], depth - 1
        for owner in outer:
            traits = traits_of(owner)
            if id(type(owner)) in ATOMS or traits.is_static or is_proxy(owner):
                continue
            if id(owner) in seen:
                continue
            seen.add(id(owner))
            if traits.base is not traits.cls or traits.kind == kinds.RECORD:
                accesses.append((namespace_number(owner), WHOLE, False))
                level += _attribute_values(owner)
            if kinds.TUPLE <= traits.kind <= kinds.BUFFER:
                _use(owner, READS, accesses, set())
                if traits.kind not in (kinds.VIEW, kinds.BUFFER):
                    level += _contents(owner, traits.kind)
    return accesses


def _use_all(values: Iterable[Any], how: int, accesses: list[Access], seen: set[int]) -> None:
    for value in values:
        _use(value, how, accesses, seen)


def _use_sources(iterator: Any, accesses: list[Access], seen: set[int]) -> None:
    """An iterator of C's reads the containers, and advances the iterators, that it refers to."""
    for source in get_referents(iterator):
        if type(source) is tuple:
            # A loop would crash on the empty places that zip_longest leaves in its tuple.
            members = get_referents(source)
            inner = [s for s in members if kinds.ITERATOR <= traits_of(s).kind <= kinds.GENERATOR]
            _use_all(
                inner if type(iterator).__name__ != "tuple_iterator" else (), READS, accesses, seen
            )
        elif type(source) is _TEE_BUFFER:
            shared = next(each for each in get_referents(source) if each is not _TEE_BUFFER)
            _use(shared, READS, accesses, seen)
        else:
            _use(source, READS, accesses, seen)


def _use_opaque(value: Any, accesses: list[Access], seen: set[int]) -> None:
    """It may change its own fields, such as `closed`, and the stream or database that it wraps."""
    accesses += [(namespace_number(value), name, True) for name in _fields(traits_of(value).base)]
    for referent in get_referents(value):
        inner = referent.__self__ if issubclass(type(referent), BuiltinFunctionType) else referent
        traits = traits_of(inner)
        if traits.kind == kinds.OPAQUE and traits.base.__module__ in ("_io", "sqlite3"):
            _use(inner, WRITES, accesses, seen)


@cache
def _also_read(base: type) -> registry.Model | None:
    return registry.of_method(kinds.traits_of_class(base), "<read>")


@cache
def _fields(base: type) -> list[str]:
    return [
        name
        for cls in base.__mro__
        for name, member in vars(cls).items()
        if type(member) in (GetSetDescriptorType, MemberDescriptorType)
        if name[0] != "_" and name not in _FIXED_FIELDS
    ]


def viewed(view: Any) -> Any:
    """The mapping behind a dict view or a mapping proxy."""
    return get_referents(view)[0]
