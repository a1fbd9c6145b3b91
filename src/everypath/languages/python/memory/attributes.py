"""Attributes. Each hook returns the object, and the access itself follows in the user's frame."""

from collections.abc import Sequence
from types import CellType, FunctionType, GetSetDescriptorType, MemberDescriptorType, MethodType
from typing import Any

from everypath.languages.python import inputs
from everypath.languages.python.heap.flags import inherited, live, log, preexisting, rebound
from everypath.languages.python.heap.guards import claimed
from everypath.languages.python.heap.identity import (
    SIZE,
    namespace_number,
    namespace_numbers,
    object_number,
)
from everypath.languages.python.heap.kinds import (
    HEAP_TYPE,
    ITERATOR,
    LOCAL,
    Traits,
    class_flags,
    class_mro,
    class_namespace,
    known_traits,
    note_assignment_in_class,
    traits_of,
)
from everypath.languages.python.memory import (
    deaths,
    footprints,
    function_fields,
    granularity,
    interpreter_records,
)
from everypath.languages.python.memory.accesses import observe
from everypath.languages.python.memory.decimal_contexts import check_field
from everypath.languages.python.memory.function_fields import USED_BY_CALLS
from everypath.languages.python.memory.in_place import updating
from everypath.languages.python.memory.silent_stores import in_attribute, observe_store
from everypath.languages.python.memory.special_methods import LOOKED_UP_UNSEEN
from everypath.languages.python.memory.thread_locals import own_instance
from everypath.languages.python.runtime import current
from everypath.model.accesses import WHOLE, Access, Site
from everypath.model.limits import LimitKind

_FIXED_FIELDS = frozenset(
    "name mode encoding errors buffer raw connection _loop __class__ __dict__ __doc__".split()
)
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
            return own_instance(owner)
        if traits.kind >= ITERATOR:
            _read_of_c_object(owner, traits, name, site)
        elif traits.has_attributes and (not traits.is_static or name in rebound):
            observe(site, _reading, owner, name)
        elif traits.forwards:
            return _read_through(owner, name, site)
        elif traits.cls is MethodType:
            read(owner.__func__, name, site)
    return owner


def _is_field(traits: Traits, name: str) -> bool:
    """Whether it is a part of a C object's state, which any use of the object may change."""
    is_data = type(traits.member(name)) in (GetSetDescriptorType, MemberDescriptorType)
    return is_data and name not in _FIXED_FIELDS and not (traits.is_array or traits.is_constant)


def _read_of_c_object(owner: Any, traits: Traits, name: str, site: Site) -> None:
    if _is_field(traits, name):
        check_field(owner, writes=False)
        observe(site, footprints.reading_all, owner)
        granularity.doubt_field(site, owner, writes=False)
    elif (
        traits.namespace or traits.is_array or (name in inherited and traits.base is not traits.cls)
    ):
        observe(site, _reading, owner, name)


def _read_through(owner: Any, name: str, site: Site) -> Any:
    if type(owner) is not super:
        referent = _referent(owner, site)
        return owner if referent is owner else read(referent, name, site)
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
    if name in interpreter_records.READERS and not current.run.alone:
        interpreter_records.READERS[name](owner, site)
    if live.watching and traits.is_static:
        observe(site, _reading, owner, name)
        return owner
    return read(owner, name, site)


def write(owner: Any, name: str, site: Site, deletes: bool = False, itself: bool = False) -> Any:
    """Returns what to assign to, which is a stand-in only if `itself` allows that."""
    if issubclass(type(owner), type):
        note_assignment_in_class(name)
    elif live.symbolic and live.on and not itself and _is_read_by_c(owner, name):
        return _PinningStore((owner, site))
    if not live.watching and (id(owner) not in preexisting or not live.on):
        return owner
    if guard := claimed.get(id(owner)):
        guard.give_up()
    traits = known_traits.get(id(type(owner))) or traits_of(owner)
    if traits.kind == LOCAL:
        owner = own_instance(owner)
    elif traits.forwards and (referent := _referent(owner, site)) is not owner:
        return write(referent, name, site, deletes, itself)
    if type(traits.member(name)) is property:
        return owner
    if not (itself or traits.namespace) and traits.base is object and traits.member(name) is None:
        return owner  # a proxy, with nowhere to store it: its `__setattr__` makes the real write
    if id(owner) in preexisting:
        current.run.undo.save_attribute(owner, name)
    if live.watching and traits.kind != LOCAL:
        if traits.is_static:
            current.run.rebind(name)
            if issubclass(traits.cls, type):
                current.run.rebind(name, inherited)
                if name in LOOKED_UP_UNSEEN:
                    _note_special_method(owner, name)
        elif name == "__class__":
            current.run.rebind(name)
        elif name == "__dict__" and not itself and traits.namespace:
            return _NamespaceStore((owner, site))
        elif name in USED_BY_CALLS and traits.cls is FunctionType:
            function_fields.assigning(owner, name, site)
            return owner
        elif traits.kind >= ITERATOR and _is_field(traits, name):
            check_field(owner, writes=True)
            observe(site, footprints.writing_all, owner)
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


def _note_special_method(cls: type, name: str) -> None:
    """The interpreter looks these up with no hook. A mock assigns its own at their first use."""
    is_mock = any("_get_child_mock" in class_namespace(each) for each in class_mro(cls))
    in_use = id(cls) in preexisting or id(cls) in known_traits
    if in_use and not is_mock and not current.run.alone:
        message = f"{cls.__name__}.{name} is assigned while other threads could be using it"
        current.run.limit(LimitKind.UNMODELLED, message)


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
    return [(namespace_number(holder), name, False) for holder in _holders(owner)]


def _holders(owner: Any) -> list[Any]:
    classes = class_mro(owner if issubclass(type(owner), type) else type(owner)) or ()
    return [owner, *[cls for cls in classes if class_flags(cls) & HEAP_TYPE]]


def _writing(owner: Any, name: str) -> Sequence[Access]:
    if name in ("__class__", "__dict__"):
        return ((namespace_number(owner), WHOLE, True),)
    namespace = traits_of(owner).namespace
    if namespace is None or name in namespace(owner):
        return ((namespace_number(owner), name, True),)
    return _deleting(owner, name)


def _deleting(owner: Any, name: str) -> Sequence[Access]:
    number = namespace_number(owner)
    return (number, name, True), (number, SIZE, True)


class Update(tuple[Any, Site]):
    """Stands for the object in `owner.name += value`, which reads and then writes."""

    __slots__ = ()

    def __getattribute__(self, name: str) -> Any:
        owner, site = self
        return updating(getattr(read(owner, name, site), name), site)

    def __setattr__(self, name: str, value: Any) -> None:
        owner, site = self
        if live.symbolic and _is_read_by_c(owner, name):
            value = inputs.plain(value)
        setattr(write(owner, name, site, itself=True), name, value)


def update(owner: Any, site: Site) -> Any:
    return Update((owner, site)) if live.on else owner


def names_in(owner: Any) -> Sequence[Access]:
    """What `dir` reads."""
    return [(number, SIZE, False) for number in map(namespace_number, _holders(owner))]
