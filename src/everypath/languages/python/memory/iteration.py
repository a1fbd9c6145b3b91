"""Loops over containers and iterators, where each item is an access of its own."""

from collections.abc import Iterator
from inspect import CO_GENERATOR
from itertools import count, islice
from sys import getrefcount
from types import FunctionType, GeneratorType
from typing import Any

from everypath.languages.python.heap import kinds
from everypath.languages.python.heap.flags import live, preexisting
from everypath.languages.python.heap.identity import object_number
from everypath.languages.python.heap.kinds import traits_of
from everypath.languages.python.memory import footprints, sourceless
from everypath.languages.python.memory.accesses import Native, observe, perform, save_for_undo
from everypath.languages.python.memory.footprints import READS
from everypath.languages.python.memory.set_order import in_order, is_set
from everypath.languages.python.runtime import current
from everypath.languages.python.runtime.resources import per_run
from everypath.model.accesses import Site

_SAMPLES: tuple[Any, ...] = ([], (), range(0), {}, {0: 0}.values(), {0: 0}.items(), set())
# Free-threaded CPython does not lock these, so two threads can be given the same item.
_counters: "dict[int, count[int]]" = per_run({})
_taken: dict[int, list[Any]] = per_run({})
_UNLOCKED = {type(iter(sample)) for sample in _SAMPLES} | {type(reversed([0]))}
_RESUMING = ("send", "throw", "close")


class _Walk:
    """An iterator that only a loop holds. It keeps no item alive, as a generator would."""

    __slots__ = ("index", "iterator", "site", "source")

    def __init__(self, source: Any, site: Site) -> None:
        self.source = source
        self.site = site
        self.index = 0
        self.iterator: Iterator[Any] = iter(source)

    def __iter__(self) -> "_Walk":
        return self

    def __getattr__(self, name: str) -> Any:
        return getattr(self.iterator, name)

    def __next__(self) -> Any:
        if live.watching:
            observe(self.site, footprints.using, self.source, ((self.source, READS),))
        return next(self.iterator)


class _ListWalk(_Walk):
    __slots__ = ()

    def __next__(self) -> Any:
        if live.watching:
            observe(self.site, footprints.reading_cell, self.source, self.index)
        self.index += 1
        return next(self.iterator)


class _KeyWalk(_Walk):
    __slots__ = ()

    def __next__(self) -> Any:
        if live.watching:
            observe(self.site, footprints.measuring, self.source)
        return next(self.iterator)


class SetWalk(_KeyWalk):
    __slots__ = ("ordered",)

    def __init__(self, source: Any, site: Site) -> None:
        super().__init__(source, site)
        ordered = in_order(source)
        self.ordered = None if ordered is source else ordered[::-1]

    def __next__(self) -> Any:
        natural = super().__next__()
        return self.ordered.pop() if self.ordered else natural


class _IteratorWalk(_Walk):
    __slots__ = ()

    def __next__(self) -> Any:
        if not live.on:
            return next(self.iterator)
        current.run.tick()
        return advance(self.site, self.iterator, next, (self.iterator,))


class _Delegation(_IteratorWalk):
    __slots__ = ()

    def __getattr__(self, name: str) -> Any:
        method = getattr(self.iterator, name)
        if not live.on or name not in _RESUMING:
            return method
        return lambda *args: advance(self.site, self.iterator, method, args)


class _Forwarding:
    """Stands for an object whose `__iter__` may return one of C's iterators, over its contents."""

    __slots__ = ("site", "source")

    def __init__(self, source: Any, site: Site) -> None:
        self.source = source
        self.site = site

    def __iter__(self) -> Iterator[Any]:
        iterator: Iterator[Any] = iter(self.source)
        traits = traits_of(iterator)
        is_native = traits.kind == kinds.ITERATOR and traits.is_native("__iter__")
        return _IteratorWalk(iterator, self.site) if is_native else iterator


def iterate(source: Any, site: Site) -> Any:
    if not live.on:
        return source
    traits = traits_of(source)
    kind = traits.kind
    if kind < kinds.TUPLE or not traits.is_native("__iter__"):
        method = traits.member("__iter__")
        if method is None and kind >= kinds.OPAQUE and traits.is_native("__getitem__"):
            return _Walk(source, site)  # by index, as over an XML element or an mmap
        forwards = type(method) is FunctionType and not method.__code__.co_flags & CO_GENERATOR
        return _Forwarding(source, site) if forwards else source
    if kind == kinds.LIST:
        return _ListWalk(source, site)
    if kind >= kinds.ITERATOR:
        return (_IteratorWalk if traits.is_native("__next__") else _Walk)(source, site)
    if kind == kinds.TUPLE:
        return in_order(source)
    _start(source, site, READS if kind > kinds.SET else footprints.MEASURES)
    if is_set(source):
        return SetWalk(source, site)
    if type(source) is footprints.KEY_VIEW:
        return (
            _KeyWalk(footprints.viewed(source), site) if _is_plain(source) else _Walk(source, site)
        )
    return (_KeyWalk if kind == kinds.DICT else _Walk)(source, site)


def _is_plain(view: Any) -> bool:
    return type(footprints.viewed(view)) is dict


def _start(source: Any, site: Site, how: int) -> None:
    """An iterator notes the size or state of its container, to tell later whether it changed."""
    if live.watching:
        observe(site, footprints.using, source, ((source, how),))


def _references(value: object, _site: Site) -> int:
    return getrefcount(value)


_TEMPORARY = _references(object(), "")


def iterate_result(source: Any, site: Site) -> Any:
    """A loop over what a call returned. A generator that nothing else refers to cannot race."""
    if (
        type(source) is GeneratorType
        and getrefcount(source) <= _TEMPORARY
        and id(source) not in preexisting
    ):
        return source
    return iterate(source, site)


def delegate(source: Any, site: Site) -> Any:
    """`yield from`, which must still pass `send`, `throw` and `close` on."""
    if not live.on:
        return source
    traits = traits_of(source)
    if traits.kind >= kinds.ITERATOR and any(map(traits.member, _RESUMING)):
        return _Delegation(source, site)
    return iterate(source, site)


def delegate_result(source: Any, site: Site) -> Any:
    if type(source) is GeneratorType and getrefcount(source) <= _TEMPORARY:
        return source
    return delegate(source, site)


def advance(site: Site, iterator: Any, function: Native, args: tuple[Any, ...]) -> Any:
    """Take the next item of one of C's iterators, or resume a generator."""
    run = current.run
    if id(iterator) in preexisting:
        if type(iterator) is count and "." not in repr(iterator):
            copy = _counters.get(id(iterator)) or _copy_of_count(iterator)
            return perform(site, footprints.writing_all, (iterator,), copy.__next__, ())
        save_for_undo(iterator)
    if type(iterator) is GeneratorType:
        sourceless.resuming(iterator)
    if not live.watching:
        return function(*args)
    if type(iterator) in _UNLOCKED and run.is_step(site):
        return _advance_unlocked(site, iterator, function, args)
    return perform(site, footprints.using, (iterator, ((iterator, READS),)), function, args)


def _copy_of_count(counter: "count[int]") -> "count[int]":
    """A counter cannot be set back, so each run counts on a copy."""
    arguments = repr(counter).removeprefix("count(")[:-1].split(", ")
    return _counters.setdefault(id(counter), count(*map(int, arguments)))


def _advance_unlocked(site: Site, iterator: Any, function: Native, args: tuple[Any, ...]) -> Any:
    """Two steps: read the position, then move it. A thread that is overtaken repeats an item."""
    observe(site, footprints.reading_all, iterator)
    taken = _taken.setdefault(object_number(iterator), [])
    position = len(taken)
    observe(site, footprints.using, iterator, ((iterator, READS),))
    if len(taken) == position:
        taken += islice(iterator, 1)
        if len(taken) == position:
            return function(*args)
    return taken[position]
