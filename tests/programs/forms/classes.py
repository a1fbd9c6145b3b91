"""Classes, attributes, descriptors, and when objects die."""

import abc
import copy
import enum
import functools
import gc
import pickle
import threading
import types
import weakref
from dataclasses import dataclass, field, replace

from tracing import Notes, attempts


class Base:
    size = 1

    def __init__(self, *parts):
        self.parts = list(parts)

    def who(self):
        return ["base"]

    @classmethod
    def make(cls):
        return cls.__name__


class Left(Base):
    def who(self):
        return ["left", *super().who()]


class Right(Base):
    def who(self):
        peek = lambda: self
        self = peek()
        return ["right", *super().who(), super().size, __class__.__name__]


class Both(Left, Right):
    def who(self):
        alias = super
        return (
            super().who(),
            super(Left, self).who(),
            alias().who(),
            (lambda me: super().who())(self),
        )

    @classmethod
    def make(cls):
        return super().make()

    def misuse(self):
        def assign():
            super(Both, self).size += 1

        return attempts(assign, lambda: super(), lambda: super(Both, self).absent)


def form_super():
    return Both().who(), Both.make(), Both().misuse()


def form_subclasses_of_containers():
    notes = Notes()

    class Table(dict):
        def __setitem__(self, key, value):
            super().__setitem__(notes(key, key), value)

        def __iter__(self):
            return notes("iter", super().__iter__())

    class Row(list):
        def __getitem__(self, index):
            return notes(index, list.__getitem__(self, index))

        def __len__(self):
            return notes("len", 0)

    class Members(set):
        def __iter__(self):
            return iter(notes("members", "z"))

    table, row = Table(a=1), Row("ab")
    table["b"] = 2
    table["b"] += 1
    table.update(c=3)
    row.sort(reverse=True)
    values = [*table], {**table}, row[0], [x for x in row], bool(row), "a" in row
    return values, set(Members("a")), list(Members("a")), {1}.union(Members()), notes


def form_descriptors():
    notes = Notes()

    class Noting:
        def __set_name__(self, owner, name):
            notes(name)

        def __get__(self, instance, owner):
            return notes(("get", instance is None), 1)

        def __set__(self, instance, value):
            notes(("set", value))

        def __delete__(self, instance):
            notes("delete")

    class Owner:
        noted = Noting()
        fixed = property(lambda self: notes("fixed", 2))
        static = staticmethod(len)
        partly = functools.partialmethod(lambda self, x: x, 3)

        @functools.cached_property
        def once(self):
            return notes("once", [])

    owner = Owner()
    owner.noted += Owner.noted
    del owner.noted
    owner.once += [1]

    def assign():
        owner.fixed += 1

    return attempts(assign), owner.static("a"), owner.partly(), owner.once, notes


def form_attribute_hooks_see_only_the_program():
    notes = Notes()

    class Meta(type):
        def __getattribute__(cls, name):
            return notes(f"class {name}", super().__getattribute__(name))

        def __eq__(cls, other):
            return notes("class eq", cls is other)

        def __hash__(cls):
            return notes("class hash", 1)

    class Nosy(metaclass=Meta):
        def __getattribute__(self, name):
            return notes(name, object.__getattribute__(self, name))

        def __setattr__(self, name, value):
            object.__setattr__(self, notes(f"set {name}", name), value)

        def __call__(self, *_):
            return 1

    nosy = Nosy()
    nosy.x = 1
    nosy.x += 1
    row, table = [nosy], {nosy: nosy}
    nosy(), nosy == nosy, nosy in row, table[nosy], {nosy}, len(row), row == [nosy], not nosy
    getattr(nosy, "x"), row.append(nosy), list(map(nosy, row)), table.get(nosy), str(nosy.x)
    return notes


def form_an_unhashable_class():
    class Meta(type):
        def __eq__(cls, other):
            return cls is other

    class Odd(metaclass=Meta):
        def __repr__(self):
            return "odd"

        def __len__(self):
            return 1

    odd = Odd()
    row, table = [odd], {odd: 1}
    row.append(odd)
    return odd in row, table[odd], odd is row[0], f"{odd}", len(odd), type(odd) is Odd, max(row[:1])


def form_changing_the_bases():
    class Before:
        pass

    class After:
        pass

    class Child(Before):
        pass

    Child().x = 1
    Child.__bases__ = (After,)
    child = Child()
    child.x = 2
    return child.x


def form_a_long_chain_is_let_go():
    class Link:
        __slots__ = ("next",)

    class End:
        pass

    head = End()
    end = weakref.ref(head)
    for _ in range(5_000):
        head, following = Link(), head
        head.next = following
    del head, following
    gc.collect()
    return end()


def form_attribute_errors():
    class Slotted:
        __slots__ = ("x",)

    slotted, base = Slotted(), Base()

    def assign(owner):
        owner.y = 1

    def delete(owner):
        del owner.x

    errors = attempts(
        lambda: slotted.x,
        lambda: assign(slotted),
        lambda: assign(1),
        lambda: assign(int),
        lambda: assign(threading.Lock()),
        lambda: delete(slotted),
        lambda: delete(base),
        lambda: Base.absent,
        lambda: abc.absent,
        lambda: None.absent,
    )
    return errors, attempts(lambda: base.absent)[0][0].obj is base


def form_changing_a_class_or_a_namespace():
    class Row(list):
        pass

    row, base = Row("ab"), Base()
    before = [x for x in row], row[0], "a" in row
    Row.__iter__ = lambda self: iter("z")
    Row.__getitem__ = lambda self, index: "patched"
    Row.__contains__ = lambda self, item: False
    base.__class__ = Left
    base.__dict__ = {"size": 2}
    vars(base)["other"] = 3
    return before, [x for x in row], row[0], "a" in row, base.who(), base.size, base.other


def form_making_classes():
    notes = Notes()

    class Meta(type):
        @classmethod
        def __prepare__(cls, name, bases, **keywords):
            return notes(("prepare", keywords), {"given": 1})

        def __call__(cls, *args):
            return notes("call", super().__call__(*args))

    class Parent:
        def __init_subclass__(cls, **keywords):
            notes(keywords)

        def __class_getitem__(cls, item):
            return item

    @notes(1, lambda cls: notes("decorated", cls))
    class Child(*notes(2, [Parent]), metaclass=notes(3, Meta), **notes(4, {"flag": True})):
        copy = given

    class Abstract(abc.ABC):
        @abc.abstractmethod
        def method(self): ...

    return Child().copy, Child[5], notes, attempts(Abstract, lambda: Parent(1))


@dataclass(order=True, frozen=True, slots=True)
class Version:
    number: int
    tags: list = field(default_factory=list, compare=False)


class Colour(enum.Flag):
    RED = enum.auto()
    BLUE = enum.auto()


def form_generated_classes():
    version = Version(1)

    def assign():
        version.number += 1

    copies = copy.deepcopy(version), pickle.loads(pickle.dumps(version)), replace(version, number=2)
    colours = Colour.RED | Colour.BLUE, Colour["RED"], list(Colour), Colour.RED in Colour(3)
    return sorted(copies), attempts(assign), colours, types.SimpleNamespace(a=[version])


def form_a_class_can_be_collected():
    class Passing:
        pass

    Passing().x = 1
    reference = weakref.ref(Passing)
    del Passing
    gc.collect()
    return reference()


def form_weak_proxies():
    base = Base()
    proxy = weakref.proxy(base)
    proxy.size += 1
    alive = proxy.size, proxy.who(), weakref.proxy(Base).size, vars(base).copy()
    del base
    gc.collect()
    return alive, attempts(lambda: proxy.size)


def form_thread_local_attributes():
    class Local(threading.local):
        shared = 1

        def __init__(self, start):
            self.own = start

    local = Local(5)
    local.own += local.shared
    local.other = 1
    del local.other
    return local.own, vars(local), attempts(lambda: local.other)


def form_objects_die_at_once():
    notes = Notes()

    class Mortal:
        def __init__(self, name):
            self.name = name

        def __del__(self):
            notes(f"{self.name} died")

    Mortal("temporary").name
    notes(1)
    table = {"key": Mortal("value")}
    del table["key"]
    notes(2)
    for item in [Mortal("item")]:
        del item
    notes(3)
    holder = Base(Mortal("part"))
    reference = weakref.ref(holder.parts[0])
    del holder
    notes(reference())
    cycle = [Mortal("cycle")]
    cycle.append(cycle)
    del cycle
    gc.collect()
    return notes
