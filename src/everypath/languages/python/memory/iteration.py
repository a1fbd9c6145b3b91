"""Loops over containers and iterators, where each item is an access of its own."""

from array import array
from collections import deque
from collections.abc import Iterator
from inspect import CO_GENERATOR
from itertools import count, cycle, islice
from sys import getrefcount
from types import FunctionType, GeneratorType
from typing import Any, Final
from weakref import ProxyTypes

from everypath.languages.python.heap import kinds
from everypath.languages.python.heap.flags import live, preexisting
from everypath.languages.python.heap.identity import object_number
from everypath.languages.python.heap.kinds import traits_of
from everypath.languages.python.interpreter import FROZEN_DICTS
from everypath.languages.python.memory import footprints, granularity, sourceless, weak_proxies
from everypath.languages.python.memory.accesses import Native, observe, perform, save_for_undo
from everypath.languages.python.memory.footprints import READS, Locks
from everypath.languages.python.memory.results import passing_on
from everypath.languages.python.memory.set_order import in_order, is_set
from everypath.languages.python.memory.settings import observe_settings
from everypath.languages.python.runtime import current
from everypath.languages.python.runtime.resources import per_run
from everypath.model.accesses import SIZE, Site
from everypath.model.limits import LimitKind

_SAMPLES: tuple[Any, ...] = (
    [], (), range(0), range(1 << 64), "", "é", b"", bytearray(), array("b"), set(),
    {}, {0: 0}.values(), {0: 0}.items(),
)  # fmt: skip
# Free-threaded CPython does not lock these, so two threads can be given the same item.
_UNLOCKED = {type(iter(sample)) for sample in _SAMPLES} | {type(reversed([0])), reversed, cycle}
# Each `next` on these takes one item of one container, or runs Python code.
_SIMPLE = {*_UNLOCKED, GeneratorType, count, type(iter(deque())), type(reversed(deque()))}
_ENTRY_VIEWS = type({0: 0}.values()), type({0: 0}.items())
_UNKNOWN_KEY: Final = frozenset[object]()
_RESUMING = ("send", "throw", "close")
# By the id of an older counter: the copy that this run counts on.
counters: "dict[int, count[int]]" = per_run({}, "none")
# By iterator: the items that racing threads have taken from it.
_taken: dict[int, list[Any]] = per_run({})

# The exact types that free-threaded CPython copies under their lock, for each kind of copy.
LOCKED_FOR: Final[dict[type | None, tuple[type, ...]]] = {
    list: (list, set, dict, footprints.KEY_VIEW, *_ENTRY_VIEWS),
    tuple: (list,),
    set: (set, dict),
    None: (),
}


class Walk:
    """An iterator that only a loop holds. It keeps no item alive, as a generator would."""

    __slots__ = ("index", "iterator", "site", "source")

    def __init__(self, source: Any, site: Site) -> None:
        self.source = source
        self.site = site
        self.index = 0
        self.iterator: Iterator[Any] = iter(source)

    def __iter__(self) -> "Walk":
        return self

    def __getattr__(self, name: str) -> Any:
        return getattr(self.iterator, name)

    def __next__(self) -> Any:
        if live.watching:
            observe(self.site, footprints.advancing_in, self.source)
        return self.take()

    def take(self) -> Any:
        try:
            return next(self.iterator)
        except RuntimeError as error:
            _note_change(error, self.site)
            raise


class _ListWalk(Walk):
    __slots__ = ()

    def __next__(self) -> Any:
        if live.watching:
            observe(self.site, footprints.reading_cell, self.source, self.index)
        self.index += 1
        return next(self.iterator)


class _KeyWalk(Walk):
    __slots__ = ()

    def __next__(self) -> Any:
        if live.watching:
            observe(self.site, footprints.measuring, self.source)
        return self.take()


class _EntryWalk(Walk):
    """Over a dict's values or items. It looks one key ahead, to know what its next step reads."""

    __slots__ = ("ahead", "behind", "key")

    def __init__(self, view: Any, site: Site) -> None:
        super().__init__(view, site)
        table = self.source = footprints.viewed(view)
        self.behind, self.ahead = dict.__iter__(table), dict.__iter__(table)
        self.key = next(self.ahead, SIZE)

    def __next__(self) -> Any:
        if live.watching:
            observe(self.site, footprints.reading_entry, self.source, self.key)
        item = self.take()
        if self.key is not _UNKNOWN_KEY:
            expected, self.key = self.key, _UNKNOWN_KEY
            if next(self.behind) is expected:
                try:
                    self.key = next(self.ahead, SIZE)
                except RuntimeError:  # the loop will meet it too, at its next item
                    return item
            elif live.watching:  # keys were both removed and added
                granularity.doubt(self.site, footprints.reading_all(self.source), self.source)
        return item


class SetWalk(_KeyWalk):
    __slots__ = ("ordered",)

    def __init__(self, source: Any, site: Site) -> None:
        super().__init__(source, site)
        ordered = in_order(source)
        self.ordered = None if ordered is source else ordered[::-1]

    def __next__(self) -> Any:
        natural = super().__next__()
        return self.ordered.pop() if self.ordered else natural


class _IteratorWalk(Walk):
    __slots__ = ()

    def __next__(self) -> Any:
        if not live.on:
            return next(self.iterator)
        current.run.tick()
        return advance(self.site, self.iterator, next, (self.iterator,))

    def __reduce__(self) -> tuple[Any, ...]:
        """`pickle` goes on to read what is left, and could not find it behind us."""
        if live.watching:
            uses = ((self.iterator, footprints.READS_DEEPLY),)
            observe(self.site + "<pickled>", footprints.using, self.iterator, uses)
        return iter, (self.iterator,)


class _HandedWalk(_IteratorWalk):
    """One that C code may be going through."""

    __slots__ = ()

    def __next__(self) -> Any:
        item = super().__next__()
        # A generator's own `yield` has seen to it.
        return item if type(self.iterator) is GeneratorType else passing_on(item)


class _PassingWalk(Walk):
    """For `yield from` a container, whose items meet no `yield`."""

    __slots__ = ()

    def __next__(self) -> Any:
        return passing_on(next(self.iterator))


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
    if traits.forwards:
        traits = traits_of(source := weak_proxies.behind(source, site))
    kind = traits.kind
    if kind < kinds.TUPLE or not traits.is_native("__iter__"):
        method = traits.member("__iter__")
        if method is None and kind >= kinds.OPAQUE and traits.is_native("__getitem__"):
            return Walk(source, site)  # by index, as over an XML element or an mmap
        forwards = type(method) is FunctionType and not method.__code__.co_flags & CO_GENERATOR
        return _Forwarding(source, site) if forwards else source
    if kind == kinds.LIST:
        return _ListWalk(source, site)
    if kind >= kinds.ITERATOR:
        return (_IteratorWalk if traits.is_native("__next__") else Walk)(source, site)
    if kind == kinds.TUPLE:
        return in_order(source)
    _start(source, site, READS if kind == kinds.DEQUE else footprints.MEASURES)
    if is_set(source):
        return SetWalk(source, site)
    if type(source) is footprints.KEY_VIEW:
        return (
            _KeyWalk(footprints.viewed(source), site) if _is_plain(source) else Walk(source, site)
        )
    if type(source) in _ENTRY_VIEWS:
        is_frozen = issubclass(type(footprints.viewed(source)), FROZEN_DICTS)
        return source if is_frozen else _EntryWalk(source, site)
    return (_KeyWalk if traits.member("__iter__") is dict.__iter__ else Walk)(source, site)


def consumed(source: Any, site: Site, into: type | None = None) -> Any:
    """What to hand C code that goes through all of `source`, at a site that races."""
    if type(source) in ProxyTypes:
        return iterate(source, site)
    kind = traits_of(source).kind
    is_locked = type(source) in LOCKED_FOR[into] or (into is set and kind == kinds.SET)
    # A generator takes steps of its own.
    if is_locked or kind < kinds.VIEW or kind == kinds.GENERATOR:
        return source
    return iterate(source, site)


def lazily(source: Any, site: Site) -> Any:
    """The same for an iterator of C's that will be built on it, and may be shared."""
    traits = traits_of(source)
    if not traits.is_native("__iter__") or traits.kind == kinds.GENERATOR or is_set(source):
        return source if traits.kind == kinds.GENERATOR else iterate(source, site)
    if traits.kind < kinds.ITERATOR:
        _start(source, site, footprints.MEASURES)
    return _HandedWalk(source, site)


def unwrapped(value: Any) -> Any:
    """The iterator behind what `lazily` gave."""
    return value.iterator if type(value) is _HandedWalk else value


def _is_plain(view: Any) -> bool:
    return type(footprints.viewed(view)) is dict


def _start(source: Any, site: Site, how: int) -> None:
    """An iterator notes the size or state of its container, to tell later whether it changed."""
    if live.watching:
        observe(site, footprints.using, source, ((source, how),), Locks.ALL)


def _references(value: object, _site: Site) -> int:
    return getrefcount(value)


TEMPORARY = _references(object(), "")


def iterate_result(source: Any, site: Site) -> Any:
    """A loop over what a call returned. A generator that nothing else refers to cannot race."""
    if (
        type(source) is GeneratorType
        and getrefcount(source) <= TEMPORARY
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
    walk = iterate(source, site)
    return _PassingWalk(walk, site) if isinstance(walk, Walk) or type(walk) is tuple else walk


def delegate_result(source: Any, site: Site) -> Any:
    if type(source) is GeneratorType and getrefcount(source) <= TEMPORARY:
        return source
    return delegate(source, site)


def advance(site: Site, iterator: Any, function: Native, args: tuple[Any, ...]) -> Any:
    """Take the next item of one of C's iterators, or resume a generator."""
    run = current.run
    if id(iterator) in preexisting:
        if type(iterator) is count and "." not in repr(iterator):
            copy = counters.get(id(iterator)) or _copy_of_count(iterator)
            return perform(site, footprints.writing_all, (iterator,), copy.__next__, ())
        save_for_undo(iterator)
    if type(iterator) is GeneratorType:
        sourceless.resuming(iterator)
    if not live.watching:
        return function(*args)
    cls = type(iterator)
    if cls not in _SIMPLE and cls.__name__ != "odict_iterator":
        observe_settings(site)
        return perform(site, footprints.using, (iterator, ((iterator, READS),)), function, args)
    if cls is count or not run.is_step(site):
        return perform(site, footprints.advancing, (iterator,), function, args)
    try:
        if cls in _UNLOCKED:
            return _advance_unlocked(site, iterator, function, args)
        return perform(
            site, footprints.advancing, (iterator,), _doubting, (site, function, args, iterator)
        )
    except RuntimeError as error:
        _note_change(error, site)
        raise


def _doubting(site: Site, function: Native, args: tuple[Any, ...], iterator: object) -> Any:
    """No iterator but `count` is safe to share. Threads that race on one can even crash CPython."""
    granularity.doubt(site, footprints.writing_all(iterator), iterator)
    return function(*args)


def _note_change(error: RuntimeError, site: Site) -> None:
    """The check for a change and the taking of an item are not one step, except in a deque."""
    is_check = live.watching and str(error).startswith(
        ("dictionary ", "Set changed", "OrderedDict ")
    )
    if is_check and current.run.is_step(site) and granularity.may_overlap():
        message = "a loop over a dict or set that another thread changes may also end early"
        current.run.limit(LimitKind.UNMODELLED, message + " with no error")


def _copy_of_count(counter: "count[int]") -> "count[int]":
    """A counter cannot be set back, so each run counts on a copy."""
    arguments = repr(counter).removeprefix("count(")[:-1].split(", ")
    return counters.setdefault(id(counter), count(*map(int, arguments)))


def _advance_unlocked(site: Site, iterator: Any, function: Native, args: tuple[Any, ...]) -> Any:
    """Two steps: read the position, then move it. A thread that is overtaken repeats an item."""
    observe(site, footprints.reading_all, iterator)
    taken = _taken.setdefault(object_number(iterator), [])
    position = len(taken)
    observe(site, footprints.advancing, iterator)
    granularity.doubt(site, footprints.writing_all(iterator), iterator)
    if len(taken) == position:
        taken += islice(iterator, 1)
        if len(taken) == position:
            return function(*args)
    return taken[position]


def handed_out(values: Any, site: Site) -> Any:
    """What `__iter__` or `keys` returns. If C code asked, it goes on to use all of it."""
    kind = traits_of(values).kind
    if not (live.watching and kinds.VIEW <= kind <= kinds.ITERATOR):
        return values
    if kind == kinds.ITERATOR and traits_of(values).base is type(values):
        return _HandedWalk(values, site)
    observe(site, footprints.using, values, ((values, READS),), Locks.ALL)
    return values
