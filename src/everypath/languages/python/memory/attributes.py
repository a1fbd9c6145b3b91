"""Attributes. Each hook returns the object, and the access itself follows in the user's frame."""

from collections.abc import Sequence
from types import (
    CellType,
    FunctionType,
    GetSetDescriptorType,
    MemberDescriptorType,
    MethodType,
    ModuleType,
)
from typing import Any

from everypath.languages.python import inputs
from everypath.languages.python.heap.flags import inherited, live, log, preexisting, rebound
from everypath.languages.python.heap.guards import claimed
from everypath.languages.python.heap.identity import (
    namespace_number,
    namespace_numbers,
    object_number,
)
from everypath.languages.python.heap.kinds import (
    HEAP_TYPE,
    ITERATOR,
    LOCAL,
    OPAQUE,
    Traits,
    class_flags,
    class_mro,
    known_traits,
    note_assignment_in_class,
    traits_of,
)
from everypath.languages.python.interpreter import LAZY_IMPORT
from everypath.languages.python.memory import (
    arrays,
    deaths,
    dispatch,
    footprints,
    function_fields,
    granularity,
    holders,
    interpreter_records,
    registry,
)
from everypath.languages.python.memory.accesses import observe, save_memory
from everypath.languages.python.memory.decimal_contexts import check_field
from everypath.languages.python.memory.function_fields import USED_BY_CALLS
from everypath.languages.python.memory.in_place import updating
from everypath.languages.python.memory.silent_stores import in_attribute, observe_store
from everypath.languages.python.memory.special_methods import LOOKED_UP_UNSEEN
from everypath.languages.python.memory.thread_locals import of_thread
from everypath.languages.python.memory.variables import resolve_if_lazy
from everypath.languages.python.runtime import current
from everypath.model.accesses import SIZE, WHOLE, Access, Site

_FIXED_FIELDS = frozenset("name mode connection _loop".split())
# Attributes written in C that take any object.
_ONLY_STORED = frozenset(["__dict__", "__class__", "args", "cell_contents"])


def read(owner: Any, name: str, site: Site) -> Any:
    if live.watching:
        number = namespace_numbers.get(id(owner))
        if number and site not in live.slow and name not in inherited:
            log.append((number, name, False, site))
            return owner
        if guard := claimed.get(id(owner)):
            guard.before_reading(name)
            return owner
        traits = known_traits.get(id(type(owner))) or traits_of(owner)
        if traits.kind == LOCAL:
            if name in inherited:
                observe(site, _reading_class, owner, name)
            return of_thread(owner, name, site, "__getattribute__")
        if traits.kind >= ITERATOR:
            _read_of_c_object(owner, traits, name, site)
        elif traits.has_attributes and (not traits.is_static or name in rebound):
            observe(site, _reading, owner, name)
            if LAZY_IMPORT and traits.is_static:
                _first_use(owner, traits, name, site)
        elif traits.forwards:
            return _read_through(owner, name, site)
        elif traits.cls is MethodType:
            read(owner.__func__, name, site)
    return owner


def _first_use(owner: Any, traits: Traits, name: str, site: Site) -> None:
    if traits.namespace and issubclass(traits.cls, ModuleType):
        resolve_if_lazy(traits.namespace(owner), name, site)


def _is_field(traits: Traits, name: str) -> bool:
    """Whether it is a part of a C object's state, which any use of the object may change."""
    member = traits_of(traits.member(name))
    if not member.is_native("__set__") or issubclass(member.cls, property) or traits.is_constant:
        return False
    is_fixed = name in _FIXED_FIELDS and traits.kind <= OPAQUE and not traits.behind
    return not is_fixed and name not in ("__class__", "__dict__", "__doc__")


def _using_field(owner: Any, writes: bool) -> Sequence[Access]:
    """A stream's fields are mostly those of the stream beneath it."""
    traits = traits_of(owner)
    if traits.is_array:
        return arrays.changing_layout(owner)
    if traits.kind == OPAQUE and traits.base.__module__ == "_io" and not writes:
        return footprints.advancing_in(owner)
    more = registry.of_method(traits, "<field>") if writes else None
    own = object_number(owner), WHOLE, writes
    return own, *holders.inside(owner, writes), *(more("", owner) if more else ())


def _read_of_c_object(owner: Any, traits: Traits, name: str, site: Site) -> None:
    if traits.is_array and name == "flags":
        observe(site, _reading_flags, owner, name)
    elif not traits.is_array and _is_field(traits, name):
        check_field(owner, writes=False)
        observe(site, _using_field, owner, False)
        granularity.doubt_field(site, owner, writes=False)
    elif (
        traits.namespace or traits.is_array or (name in inherited and traits.base is not traits.cls)
    ):
        observe(site, _reading, owner, name)


def _reading_flags(array: Any, name: str) -> Sequence[Access]:
    return *_reading(array, name), *holders.touching_flags(False)


def _read_through(owner: Any, name: str, site: Site) -> Any:
    if type(owner) is not super:
        referent = _referent(owner, site)
        return owner if referent is owner else read(referent, name, site)
    instance = owner.__self__  # type: ignore[attr-defined]
    if "__class__" in rebound and instance is not None:  # `super()` has read it, with no hook
        granularity.doubt(site, [(namespace_number(instance), "__class__", False)], instance)
    if name in inherited and (cls := owner.__self_class__):  # type: ignore[attr-defined]
        observe(site, _reading, cls, name)
    return owner


def _referent(proxy: Any, site: Site) -> Any:
    """A weak proxy gives its object away only through a bound method."""
    if type(proxy) is not super:
        deaths.look_through(proxy, f"{site} proxy")
    return proxy if type(proxy) is super else getattr(proxy.__repr__, "__self__", proxy)


def read_named(owner: Any, name: str, site: Site) -> Any:
    """A read whose name is worked out as the program runs, or of a field of the interpreter's."""
    if not live.on:
        return owner
    traits = traits_of(owner)
    if name == "__dict__" and id(owner) in preexisting and traits.namespace:
        preexisting.add(id(traits.namespace(owner)))
    if name in interpreter_records.TELLING:
        interpreter_records.note_telling(owner, name)
    if name in interpreter_records.CHECKS:
        interpreter_records.CHECKS[name](owner)
    if name in interpreter_records.READERS and not current.run.alone:
        interpreter_records.READERS[name](owner, site)
    if live.watching and traits.is_static:
        observe(site, _reading, owner, name)
        if LAZY_IMPORT:
            _first_use(owner, traits, name, site)
        return owner
    return read(owner, name, site)


def write(owner: Any, name: str, site: Site, deletes: bool = False, itself: bool = False) -> Any:
    """Returns what to assign to, which is a stand-in only if `itself` allows that."""
    if issubclass(type(owner), type):
        note_assignment_in_class(name)
    elif live.symbolic and live.on and not itself and _is_read_by_c(owner, name):
        return _PinningStore((owner, site))
    if not live.on:
        return owner
    if guard := claimed.get(id(owner)):
        guard.give_up()
    traits = known_traits.get(id(type(owner))) or traits_of(owner)
    if traits.behind and _is_field(traits, name):
        save_memory(owner)
        if traits.is_array and live.watching and not itself:
            return _ArrayStore((owner, site))
    if not live.watching and id(owner) not in preexisting:
        return owner
    may_differ = name in inherited or "__class__" in rebound
    if may_differ and live.watching and _stores_nothing_shared(traits, name):
        observe(f"{site} class", _finding_setter, owner, name)
    if (traits.kind or traits.is_static) and live.watching and _is_read_unseen(traits, name):
        dispatch.note_unseen(traits.cls.__name__, name)
    if traits.kind == LOCAL:
        owner = of_thread(owner, name, site, "__delattr__" if deletes else "__setattr__")
    elif traits.forwards and (referent := _referent(owner, site)) is not owner:
        return write(referent, name, site, deletes, itself)
    if type(member := traits.member(name)) is property:
        return owner
    if not (itself or traits.namespace) and traits.base is object and member is None:
        return owner  # a proxy, with nowhere to store it: its `__setattr__` makes the real write
    if id(owner) in preexisting:
        current.run.undo.save_attribute(owner, name)
    if live.watching and traits.kind != LOCAL:
        if name == "__class__":
            current.run.rebind(name)
            if not itself:
                return _ClassStore((owner, site))
            dispatch.check_swap(type(owner), object)
            observe(site, _changing_dispatch, owner, name)
            return owner
        if traits.is_static:
            current.run.rebind(name)
            if issubclass(traits.cls, type):
                current.run.rebind(name, inherited)
                if name in LOOKED_UP_UNSEEN and dispatch.is_in_use(owner, name, site):
                    observe(site, _changing_dispatch, owner, name, owner)
                    return owner
        elif name == "__dict__" and not itself and traits.namespace:
            return _NamespaceStore((owner, site))
        elif name in USED_BY_CALLS and traits.cls is FunctionType:
            function_fields.assigning(owner, name, site)
            return owner
        elif traits.kind >= ITERATOR and _is_field(traits, name):
            check_field(owner, writes=True)
            observe(site, _using_field, owner, True)
            granularity.doubt_field(site, owner, writes=True)
            return owner
        elif traits.cls is CellType:
            interpreter_records.assigning_cell(site)
        elif current.run.thread.may_spin and not itself and _is_stored(traits, name):
            return _Store((owner, site))
        observe(site, _deleting if deletes else _writing, owner, name)
        if name == "__dict__":
            namespace_numbers.pop(id(owner), None)
    elif live.watching:
        current.run.thread.effects += 1
    return owner


def _stores_nothing_shared(traits: Traits, name: str) -> bool:
    """Whether the look-up of a setter is all of an assignment that another thread can affect."""
    return traits.kind == LOCAL or type(traits.member(name)) is property


def _finding_setter(owner: Any, name: str) -> Sequence[Access]:
    return *_reading_class(owner, name), (namespace_number(owner), "__class__", False)


def _is_read_unseen(traits: Traits, name: str) -> bool:
    """A module's fallback, the class of a thread-local, or a field of a supposed constant."""
    if traits.is_constant:
        return not name.startswith("__") and traits_of(traits.member(name)).is_native("__set__")
    if traits.kind == LOCAL:
        return name == "__class__"
    return name == "__getattr__" and issubclass(traits.cls, ModuleType)


def _changing_dispatch(owner: Any, name: str, *classes: type) -> Sequence[Access]:
    return *_deleting(owner, name), *_writing(owner, name), *dispatch.changing(*classes)


class _ClassStore(tuple[Any, Site]):
    """Stands for the object in `owner.__class__ = cls`, to see what that changes."""

    __slots__ = ()

    def __setattr__(self, name: str, cls: Any) -> None:
        owner, site = self
        if issubclass(type(cls), type):
            dispatch.check_swap(type(owner), cls)
            observe(site, _changing_dispatch, owner, name, type(owner), cls)
        setattr(owner, name, cls)


class _ArrayStore(tuple[Any, Site]):
    """The same for `array.flat = values` and its kin, which copy the values."""

    __slots__ = ()

    def __setattr__(self, name: str, value: Any) -> None:
        array, site = self
        if id(array) in preexisting:
            current.run.undo.save_attribute(array, name)
        uses = (array, footprints.WRITES), (value, footprints.READS_DEEPLY)
        layout = arrays.changing_layout(array)
        observe(site, footprints.using, array, uses, footprints.Locks.NONE, layout)
        setattr(array, name, value)


def _is_stored(traits: Traits, name: str) -> bool:
    """Whether assigning the attribute does nothing but store the value."""
    member = traits.member(name)
    plain = type(member) is MemberDescriptorType or not traits_of(member).member("__set__")
    return plain and traits.member("__setattr__") is object.__setattr__ and name != "__dict__"


class _Store(tuple[Any, Site]):
    """Stands for the object in `owner.name = value`, to see the value."""

    __slots__ = ()

    def __setattr__(self, name: str, value: Any) -> None:
        owner, site = self
        observe_store(site, _writing, in_attribute, value, owner, name)
        setattr(owner, name, value)


def _is_read_by_c(owner: Any, name: str) -> bool:
    return type(traits_of(owner).member(name)) is GetSetDescriptorType and name not in _ONLY_STORED


class _PinningStore(tuple[Any, Site]):
    """The same where C code checks the value, as in `context.prec = digits`."""

    __slots__ = ()

    def __setattr__(self, name: str, value: Any) -> None:
        owner, site = self
        inputs.settle(value)
        setattr(write(owner, name, site, itself=True), name, inputs.plain(value))


class _NamespaceStore(tuple[Any, Site]):
    """The same for `owner.__dict__ = value`. Later accesses are recorded under the new dict."""

    __slots__ = ()

    def __setattr__(self, name: str, value: Any) -> None:
        owner, site = self
        observe(site, _replacing_namespace, owner, name, value)
        setattr(owner, name, value)
        namespace_numbers.pop(id(owner), None)


def _replacing_namespace(owner: Any, name: str, value: Any) -> Sequence[Access]:
    return *_writing(owner, name), (object_number(value), WHOLE, True)


def delete(owner: Any, name: str, site: Site) -> Any:
    return write(owner, name, site, deletes=True, itself=True)


def _reading(owner: Any, name: str) -> Sequence[Access]:
    if name not in inherited:
        return ((namespace_number(owner), name, False),)
    own = (namespace_number(owner), _slot_name(owner, name), False)
    return own, *[(namespace_number(cls), name, False) for cls in _holders(owner)[1:]]


def _reading_class(owner: Any, name: str) -> Sequence[Access]:
    return [(namespace_number(cls), name, False) for cls in _python_classes(type(owner))]


def _holders(owner: Any) -> list[Any]:
    """Where an attribute is looked for. A class is an object of its metaclass too."""
    bases = _python_classes(owner) if issubclass(type(owner), type) else []
    return [owner, *bases, *_python_classes(type(owner))]


def _python_classes(cls: type) -> list[type]:
    return [each for each in class_mro(cls) or () if class_flags(each) & HEAP_TYPE]


def _slot_name(owner: Any, name: str) -> str:
    """A class may have one slot under two names."""
    member = traits_of(owner).member(name)
    return member.__name__ if type(member) is MemberDescriptorType else name


def _writing(owner: Any, name: str) -> Sequence[Access]:
    if name in ("__class__", "__dict__"):
        return ((namespace_number(owner), WHOLE, True),)
    namespace = (known_traits.get(id(type(owner))) or traits_of(owner)).namespace
    is_there = namespace is None or name in namespace(owner)
    if is_there and name not in inherited:
        return ((namespace_number(owner), name, True),)
    accesses = _deleting(owner, name)
    return (accesses[0], *accesses[2:]) if is_there else accesses


def _deleting(owner: Any, name: str) -> Sequence[Access]:
    number = namespace_number(owner)
    if name not in inherited:
        return (number, name, True), (number, SIZE, True)
    own = number, _slot_name(owner, name), True
    return own, (number, SIZE, True), *_reading_class(owner, name)


class Update(tuple[Any, Site]):
    """Stands for the object in `owner.name += value`, which reads and then writes."""

    __slots__ = ()

    def __getattribute__(self, name: str) -> Any:
        owner, site = self
        value = getattr(holder := read(owner, name, site), name)
        return updating(value, site, is_own=live.guided and _holds(holder, name, value))

    def __setattr__(self, name: str, value: Any) -> None:
        owner, site = self
        if live.symbolic and _is_read_by_c(owner, name):
            value = inputs.plain(value)
        setattr(write(owner, name, site, itself=True), name, value)


def _holds(owner: Any, name: str, value: object) -> bool:
    traits = traits_of(owner)
    is_plain = traits.is_static or (traits.kind < ITERATOR and _is_stored(traits, name))
    return is_plain and in_attribute(owner, name) is value


def update(owner: Any, site: Site) -> Any:
    return Update((owner, site)) if live.on else owner


def names_in(owner: Any) -> Sequence[Access]:
    """What `dir` reads."""
    return [(number, SIZE, False) for number in map(namespace_number, _holders(owner))]
