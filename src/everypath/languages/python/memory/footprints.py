"""What each kind of access touches. These call only built-ins, never the tested code."""

import itertools
from collections.abc import Hashable, Iterable, Sequence
from enum import Enum, IntEnum
from functools import cache
from gc import get_referents
from types import BuiltinFunctionType, FunctionType, GeneratorType, MethodType
from typing import Any, Final
from weakref import ProxyTypes

from everypath.languages.python.heap import kinds
from everypath.languages.python.heap.flags import Unobserved
from everypath.languages.python.heap.identity import namespace_number, object_number
from everypath.languages.python.heap.kinds import ATOMS, Traits, traits_of
from everypath.languages.python.inputs import is_proxy
from everypath.languages.python.interpreter import FROZEN_DICTS
from everypath.languages.python.memory import arrays, holders, registry
from everypath.model.accesses import SIZE, WHOLE, Access

# How C code uses a value that it is handed.
STORES: Final = 0
MEASURES: Final = 1
READS: Final = 2
READS_DEEPLY: Final = 3
WRITES: Final = 4
READS_ITEMS: Final = 5  # deeply, whatever a loop over it would give
READS_ATTRIBUTES: Final = 6  # deeply, and those of ordinary objects too
LOOKS_AT: Final = 7  # it and its attributes, which leaves even an opaque object as it is

Use = tuple[Any, int]


class Locks(IntEnum):
    """What a call is known to lock on free-threaded CPython, where it is one step that far."""

    NONE = 0
    OWN = 1  # objects that have a lock of their own, such as streams
    EACH = 2  # also each list, dict or set, while it goes through that one
    ALL = 3  # also all the containers that it is handed, together


KEY_VIEW: Final[type] = type({0: 0}.keys())
_LIST_ITERATOR: Final[Any] = type(iter([]))
_TEE_BUFFER: Final[type] = vars(itertools)["_tee_dataobject"]
# A future does not change the futures that it refers to, nor a context its values.
_ONLY_REFERRING: Final = ("_asyncio", "_contextvars", "_ssl")
# Their objects are kept in containers as tokens, or lock themselves.
_SHOWING_LITTLE: Final = ("builtins", "_io", *_ONLY_REFERRING)
RELEASED: Final = "<released>"
_STREAMS: Final = (kinds.ITERATOR, kinds.GENERATOR)
_Seen = dict[int, Any]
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
    if id(type(key)) in ATOMS:
        return bool(base.__contains__(container, key))
    with Unobserved():  # an enum's hash is Python code, which must take no step from in here
        return bool(base.__contains__(container, key))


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
    accesses = adding(container, key)
    if not accesses[0][2]:
        return accesses
    return *accesses, (namespace_number(container), "default_factory", False)


def removing(container: Any, key: Any) -> Sequence[Access]:
    number, part = object_number(container), key_part(key)
    if part is not WHOLE and not _has(container, key):
        return ((number, part, False),)
    return (number, part, True), (number, SIZE, True)


def _index_part(items: Any, index: Any) -> Hashable:
    if type(index) is not int:
        return WHOLE
    base: Any = traits_of(items).base
    return index if index >= 0 else int(index + base.__len__(items))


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


def reading_entry(table: Any, key: Any) -> Sequence[Access]:
    """The next item of a loop over a dict's values or items."""
    return *measuring(table), *looking_up(table, key)


def advancing_in(container: Any) -> Sequence[Access]:
    """One item of a container that has no cells or keys to tell apart."""
    return using(
        container, ((container, LOOKS_AT if traits_of(container).kind >= kinds.OPAQUE else READS),)
    )


def advancing(iterator: Any) -> Sequence[Access]:
    """One item from a generator, or from the iterator of one container."""
    if type(iterator) is GeneratorType:  # what `using` would give, for each `contextmanager`
        return (object_number(iterator), WHOLE, True), *holders.inside(iterator, False)
    if type(iterator) is _LIST_ITERATOR and (left := iterator.__length_hint__()):
        cells = get_referents(iterator)[0]
        return *writing_all(iterator), *reading_cell(cells, -left)
    return using(iterator, ((iterator, READS),))


def releasing(view: memoryview) -> Sequence[Access]:
    return (namespace_number(view), RELEASED, True), *measuring(view)


def using_view(view: memoryview, writes: bool) -> Sequence[Access]:
    """Its indices are not those of what it views, so it touches all of that."""
    return (object_number(view), WHOLE, writes), (namespace_number(view), RELEASED, False)


def measuring(container: Any) -> Sequence[Access]:
    return ((object_number(container), SIZE, False),)


def as_operand(value: object, how: int) -> Use:
    """An operator leaves even an opaque object as it is."""
    return value, LOOKS_AT if traits_of(value).kind >= kinds.ITERATOR else how


def using(
    _shown: Any, uses: Sequence[Use], _locks: Locks = Locks.NONE, besides: Sequence[Access] = ()
) -> Sequence[Access]:
    """The footprint of most C calls. `granularity` checks each step that has it."""
    accesses: list[Access] = [*besides]
    for value, how in uses:
        _use(value, how, accesses, {})
    return accesses


def meeting(uses: Sequence[Use]) -> tuple[list[Access], list[Any]]:
    """The same accesses, and the objects that they are to."""
    accesses: list[Access] = []
    met: list[Any] = []
    for value, how in uses:
        seen: _Seen = {}
        _use(value, how, accesses, seen)
        met += seen.values()
    return accesses, met


def _use(value: Any, how: int, accesses: list[Access], seen: _Seen) -> None:
    if how == READS_ATTRIBUTES:
        accesses += reading_inside(value, -1, seen)
        return
    traits = traits_of(value)
    if traits.forwards:
        traits = traits_of(value := referent(value))
    kind = traits.kind
    if how == LOOKS_AT and has_own_attributes(value):
        accesses.append((namespace_number(value), WHOLE, False))
    if kind < kinds.HOLDER or traits.is_constant:
        return
    if id(value) in seen:
        if how == READS_DEEPLY and kinds.LIST <= kind <= kinds.BUFFER:
            accesses.append((object_number(value), WHOLE, False))  # `granularity` counts these
        return
    seen[id(value)] = value
    if how == READS_ITEMS:
        how = READS if kind == kinds.DICT or traits.base in FROZEN_DICTS else READS_DEEPLY
    if kind == kinds.VIEW:
        if type(value) is KEY_VIEW and how != WRITES:
            how = MEASURES
        _use_all(
            get_referents(value),
            READS if how == LOOKS_AT else min(how, READS_DEEPLY),
            accesses,
            seen,
        )
    elif traits.is_array:
        accesses += arrays.touching(value, how == WRITES)
        if how not in (MEASURES, WRITES):
            _use_all(arrays.objects_in(value), READS_DEEPLY, accesses, seen)
    elif kind >= kinds.ITERATOR:
        _use_opaque(value, how, accesses, seen)
    elif kind >= kinds.LIST:
        accesses.append((object_number(value), SIZE if how == MEASURES else WHOLE, how == WRITES))
        if type(value) is memoryview:
            accesses.append((namespace_number(value), RELEASED, False))
    elif kind != kinds.TUPLE and (how == READS_DEEPLY or (how == WRITES and kind == kinds.HOLDER)):
        accesses.append((namespace_number(value), WHOLE, how == WRITES))
    if how == READS_DEEPLY and kind < kinds.BUFFER and kind != kinds.VIEW:
        for inner in _contents(value, kind):
            if id(type(inner)) not in ATOMS:
                inside = traits_of(inner)
                if inside.kind < kinds.ITERATOR or inside.is_array:
                    _use(inner, how, accesses, seen)
                elif shows_state(inside):
                    _use(inner, LOOKS_AT, accesses, seen)


def shows_state(traits: Traits) -> bool:
    """Whether C works out the text, truth or equality of such an object from what may change."""
    if traits.kind < kinds.ITERATOR or traits.base.__module__ in _SHOWING_LITTLE:
        return False
    names = filter(traits.is_native, ("__repr__", "__bool__", "__eq__"))
    return any(traits.member(name).__objclass__ is not object for name in names)


def referent(proxy: Any) -> Any:
    """A weak proxy gives its object away only through a bound method."""
    if type(proxy) not in ProxyTypes:
        return proxy
    with Unobserved():
        try:
            return proxy.__repr__.__self__
        except (ReferenceError, AttributeError):
            return proxy


def has_own_attributes(value: object) -> bool:
    traits = traits_of(value)
    return bool(traits.namespace) or (
        traits.base is not traits.cls and traits.kind < kinds.ITERATOR
    )


def _contents(value: Any, kind: int) -> Iterable[Any]:
    traits = traits_of(value)
    if kind == kinds.DICT:
        return dict.values(value)
    if kind == kinds.RECORD:
        return _attribute_values(value)
    if kind == kinds.HOLDER:  # an exception's text is made of its arguments, not of its cause
        return [each for each in get_referents(value) if traits_of(each).kind != kinds.HOLDER]
    base: Any = traits.base
    if base in FROZEN_DICTS:
        return base.values(value)  # type: ignore[no-any-return]
    return () if kind == kinds.SET or base is frozenset else base.__iter__(value)


def _attribute_values(owner: Any) -> list[Any]:
    namespace = traits_of(owner).namespace
    named = namespace(owner) if namespace else {}
    return [*named.values(), *[slot for slot in get_referents(owner) if slot is not named]]


def reading_inside(
    value: Any, depth: int, met: _Seen | None = None, passed: list[Any] | None = None
) -> Sequence[Access]:
    """Attributes and items, down to that many levels. A negative depth has no end."""
    accesses: list[Access] = []
    level, seen = [value], set()
    while level and depth:
        outer, level, depth = level, [], depth - 1
        if passed is not None:
            passed += outer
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
            if traits.kind >= kinds.HOLDER:
                how = READS if traits.kind == kinds.ITERATOR else LOOKS_AT
                _use(owner, how, accesses, {} if met is None else met)
                if traits.kind < kinds.BUFFER and traits.kind != kinds.VIEW:
                    level += _contents(owner, traits.kind)
    return accesses


def _use_all(values: Iterable[Any], how: int, accesses: list[Access], seen: _Seen) -> None:
    for value in values:
        _use(value, how, accesses, seen)


def _use_sources(iterator: Any, how: int, accesses: list[Access], seen: _Seen) -> None:
    """An iterator of C's reads the containers, and advances the iterators, that it refers to.

    C code that looks into the items looks into those of the sources.
    """
    how = READS_DEEPLY if how == READS_DEEPLY and _gives_own_items(iterator) else READS
    for source in get_referents(iterator):
        if type(source) is tuple:
            # A loop would crash on the empty places that zip_longest leaves in its tuple.
            members = get_referents(source)
            if how == READS_DEEPLY:
                inner = [s for s in members if traits_of(s).kind < kinds.OPAQUE]
            elif type(iterator).__name__ != "tuple_iterator":
                inner = [s for s in members if traits_of(s).kind in _STREAMS]
            else:
                inner = []
            if type(iterator).__name__ != "tuple_iterator":
                inner += [s for s in members if _is_opaque_iterator(traits_of(s))]
            _use_all(inner, how, accesses, seen)
        elif type(source) is _TEE_BUFFER:
            shared = next(each for each in get_referents(source) if each is not _TEE_BUFFER)
            _use(shared, how, accesses, seen)
        elif traits_of(source).kind >= kinds.VIEW:
            _use(source, how, accesses, seen)


def _is_opaque_iterator(traits: Traits) -> bool:
    """Such as a stream or a cursor."""
    return traits.kind >= kinds.OPAQUE and traits.is_native("__next__")


def _gives_own_items(iterator: Any) -> bool:
    """What a function of Python's makes of the items is seen when it returns."""
    if type(iterator) in (map, itertools.starmap):
        return not any(type(each) in (FunctionType, MethodType) for each in get_referents(iterator))
    return "keyiterator" not in type(iterator).__name__


def _use_opaque(value: Any, how: int, accesses: list[Access], seen: _Seen) -> None:
    """Whatever is done with it may change it, and the objects of C's that it is built on."""
    traits = traits_of(value)
    if how == MEASURES and traits.kind < kinds.OPAQUE:
        return
    writes = how != LOOKS_AT
    accesses.append((object_number(value), WHOLE, writes))
    accesses += holders.inside(value, how == WRITES)
    if traits.kind == kinds.ITERATOR and writes:
        _use_sources(value, how, accesses, seen)
    elif traits.kind == kinds.OPAQUE and traits.base.__module__ not in _ONLY_REFERRING:
        for referent in get_referents(value):
            is_method = issubclass(type(referent), BuiltinFunctionType)
            inner = referent.__self__ if is_method else referent
            if traits_of(inner).kind == kinds.OPAQUE:
                is_layer = traits.base.__module__ == "_io"
                _use(inner, (WRITES if is_layer else READS) if writes else how, accesses, seen)
        # The model of a stream's own method says for itself what it does to the file.
        if writes and how != WRITES and (more := _also_touched(traits.base)):
            accesses += more("", value)


@cache
def _also_touched(base: type) -> registry.Model | None:
    return registry.of_method(kinds.traits_of_class(base), "<file>")


def viewed(view: Any) -> Any:
    """The mapping behind a dict view or a mapping proxy."""
    return get_referents(view)[0]
