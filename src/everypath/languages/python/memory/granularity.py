"""A C call is run as one step. Unless it is known to be one, a race on it is a limit.

Whether it races is found as for any access: what it touched is logged just after its step, under
a site of its own. The search makes that site racy if another thread can come in meanwhile.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import count, filterfalse, pairwise, starmap
from typing import Any, Final

from everypath.languages.python.heap import kinds
from everypath.languages.python.heap.flags import log
from everypath.languages.python.heap.identity import namespace_number, object_number
from everypath.languages.python.heap.kinds import traits_of
from everypath.languages.python.memory import footprints
from everypath.languages.python.memory.footprints import Locks, Use
from everypath.languages.python.runtime import current
from everypath.languages.python.runtime.resources import per_run
from everypath.model.accesses import SIZE, WHOLE, Access, Site
from everypath.model.limits import LimitKind

# Once this site is racy, `map`, `zip` and their kin are handed observed iterators.
LAZY_ITERATORS: Final = "itertools:lazy iterators"

# What free-threaded CPython locks for the length of a call. benchmarks/oracle.py checks these.
_LOCKED_CONTAINERS: Final = (list, dict, set, defaultdict)
_LOCKING_MODULES: Final = frozenset(
    """_io _hashlib _md5 _sha1 _sha2 _sha256 _sha512 _sha3 _blake2 _hmac zlib _bz2 _lzma _zstd
    compression.zstd _random _asyncio _contextvars select""".split()
)
# `count` uses compare-and-swap, and the others keep no position of their own.
_SAFE_ITERATORS: Final = (count, map, filter, filterfalse, starmap)
# By thread: the cell of an array that it wrote last, and the step.
_stores: dict[int, tuple[object, int]] = per_run({})


def may_overlap() -> bool:
    """Whether another thread may run in the middle of what this one does next."""
    run = current.run
    return not run.alone and not run.over and run.switching.may_overlap(run.thread)


def is_overlapped(site: Site, accesses: Iterable[Access]) -> bool:
    """Whether the search has seen another thread race with what was logged here."""
    if site in current.run.plan.racy:
        return True
    log.extend([(*access, site) for access in accesses])
    return False


def doubt(site: Site, accesses: Iterable[Access], subject: object) -> None:
    """C code is making these accesses to `subject`, and not in one step as far as is known."""
    if may_overlap() and is_overlapped(doubted(site), accesses):
        note_race(subject)


def doubted(site: Site) -> Site:
    return site + "?"


def is_doubt(site: Site) -> bool:
    """Whether what is logged there stands for the middle of a call."""
    return site.rstrip(":0123456789").endswith("?")


def note_race(subject: object) -> None:
    note_race_on(traits_of(subject).cls)


def note_race_on(cls: type) -> None:
    name = f"{cls.__module__}.{cls.__name__}".removeprefix("builtins.")
    message = f"two threads use a {name} at once, in C code that is not known to be one step"
    current.run.limit(LimitKind.UNMODELLED, message)


def check(
    site: Site, _shown: Any, uses: Sequence[Use], locks: Locks = Locks.NONE, _besides: Any = ()
) -> None:
    """A call with this footprint has just taken its step.

    One that locks objects in turn is still one step if other threads race on only one of them.
    """
    if not (uses and current.run.is_step(site) and may_overlap()):
        return
    accesses, met = footprints.meeting(uses)
    objects = {object_number(v): v for v in met if traits_of(v).kind >= kinds.LIST}
    operands = {id(_behind_view(footprints.referent(value))) for value, _ in uses}
    groups: dict[int, list[Access]] = defaultdict(list)
    unlocked: dict[int, list[Access]] = defaultdict(list)
    in_parts = _read_in_parts(accesses, met) if locks is Locks.EACH else ()
    keys_walked = _keys_walked(uses, met)
    for access in accesses:
        owner, part, writes = access
        value = objects.get(owner)
        # A view that is in use refuses to be released.
        if owner in in_parts or part is footprints.RELEASED:
            is_locked = False
        elif value is None:  # attributes, or a file
            is_locked = locks >= Locks.OWN
        elif locks is Locks.ALL and id(value) in operands and _is_container(value, uses[0][0]):
            is_locked, owner = True, 0
        else:
            is_measured = part is SIZE and not writes and owner not in keys_walked
            is_locked = is_measured or _is_locked(value, locks)
        together = value is None or traits_of(value).kind >= kinds.ITERATOR
        (groups[0 if together else owner] if is_locked else unlocked[owner]).append(access)
    raced = [
        objects.get(owner, uses[0][0])
        for index, (owner, each) in enumerate(unlocked.items())
        if is_overlapped(f"{doubted(site)}{index or ''}", each)
    ]
    if len(groups) > 1:
        places = enumerate(groups.items())
        in_turn = [owner for at, (owner, each) in places if is_overlapped(f"{site}?:{at}", each)]
        raced += [objects.get(owner, uses[0][0]) for owner in in_turn[1:]]
    if not raced:
        return
    is_lazy = any(traits_of(value).kind == kinds.ITERATOR for value in met)
    if is_lazy and LAZY_ITERATORS not in current.run.plan.racy:
        current.run.record.racy.add(LAZY_ITERATORS)
    else:
        note_race(raced[0])


def _keys_walked(uses: Sequence[Use], met: Sequence[Any]) -> set[int]:
    """Going through a dict's keys conflicts only with what changes its size, but is no one read."""
    if not any(type(value) is footprints.KEY_VIEW for value in met):
        return set()
    _, read = footprints.meeting([use for use in uses if use[1] != footprints.MEASURES])
    return {object_number(footprints.viewed(v)) for v in read if type(v) is footprints.KEY_VIEW}


def _read_in_parts(accesses: Sequence[Access], met: Sequence[Any]) -> set[int]:
    """A container that is met twice is locked twice, and a record's text takes no lock."""
    owners = {namespace_number(value) for value in met if traits_of(value).kind == kinds.RECORD}
    containers = {object_number(v) for v in met if kinds.LIST <= traits_of(v).kind <= kinds.BUFFER}
    whole = sorted([owner for owner, part, _ in accesses if part is WHOLE and owner in containers])
    return owners | {owner for owner, following in pairwise(whole) if owner == following}


def note_plain_cell(site: Site, cell: object, writes: bool) -> None:
    """An array's cell has no fence, so a processor may let a load pass an earlier store."""
    run = current.run
    if not (run.is_step(site) and may_overlap()):
        return
    thread = run.thread
    if writes:
        _stores[thread.number] = cell, thread.last_step
    elif (store := _stores.get(thread.number)) and store[0] != cell:
        since = [step for step in run.record.steps[store[1] + 1 :] if step.thread == thread.number]
        if not any(access[2] for step in since for access in step.accesses):
            message = "a cell of an array is read just after another is written, which may overtake"
            run.limit(LimitKind.UNMODELLED, message + " that write")


def doubt_field(site: Site, owner: object, writes: bool) -> None:
    """An attribute of a C object has just been observed. Few are read under the object's lock."""
    if current.run.is_step(site) and traits_of(owner).base.__module__ not in ("_io", "_asyncio"):
        doubt(site, ((object_number(owner), WHOLE, writes),), owner)


def _behind_view(value: Any) -> Any:
    while traits_of(value).kind == kinds.VIEW:
        value = footprints.viewed(value)
    return value


def _is_container(value: object, receiver: object) -> bool:
    traits = traits_of(value)
    return traits.kind < kinds.BUFFER or (traits.base is bytearray and value is receiver)


def _is_locked(value: object, locks: Locks) -> bool:
    traits = traits_of(value)
    if traits.kind <= kinds.BUFFER:
        is_text = locks is Locks.EACH and traits.base is bytearray
        return is_text or (locks >= Locks.EACH and traits.base in _LOCKED_CONTAINERS)
    if traits.base in _SAFE_ITERATORS:
        return True
    # A call that goes through a stream's lines does not hold its lock.
    return locks in (Locks.OWN, Locks.EACH) and traits.base.__module__ in _LOCKING_MODULES
