"""The death of an object as a write: to what weak references look at, or to an unclosed file.

A death is noticed once it has happened, and is logged like any access. When the search has seen
one race, such objects are held. The thread that leaves only our reference takes a step to end it.
"""

import _thread
import sys
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import partial
from operator import call
from sys import getrefcount
from typing import Any, Final
from weakref import getweakrefcount, ref

from everypath.languages.python.heap import identity
from everypath.languages.python.heap.flags import live
from everypath.languages.python.heap.identity import Watcher
from everypath.languages.python.instrument.selection import is_test_runner
from everypath.languages.python.memory.accesses import observe
from everypath.languages.python.runtime import current
from everypath.languages.python.runtime.operations import Operation, fixed
from everypath.languages.python.runtime.resources import per_run
from everypath.model.accesses import WHOLE, Access, Site
from everypath.model.limits import LimitKind
from everypath.model.traces import Action

WEAKLY_SEEN: Final = "weakref:ref:an object's death"
# The mode in which the cycle collector's runs are tried.
COLLECTED: Final = "gc:collect:a finaliser of cyclic garbage"
UNCLOSED: Final = "io:open:the death of an unclosed file"
# Our other tables may be all that still refers to an object. Each operation sweeps this much.
_SWEEP_CREDIT = 500
_IS_FREE_THREADED = "t" in sys.abiflags
# There, a class or a function shows a count above this, and only the collector frees it.
_UNCOUNTED = 1 << 30


@dataclass(slots=True)
class _Watch:
    site: Site
    accesses: Sequence[Access]
    watcher: object = None
    # Some thread could tell that it is alive.
    is_seen: bool = False
    calls_back: bool = False


# By id. They outlive the run, since its last collection shows which deaths the collector decides.
_watches: dict[tuple[int, Site], _Watch] = {}
held: dict[int, object] = per_run({})
# By the id of a weak reference: the number of its object's location.
locations: dict[int, int] = per_run({}, "none")
# The watched objects that are to be held as soon as there are several threads.
_to_hold: list[ref[Any]] = per_run([])
_disowned: set[tuple[int, object]] = per_run(set())


def begin_generator() -> None:
    """The caller is one that cleans up if it is dropped.

    pytest runs its own to their end, as it does a plugin's hook wrapper and a fixture.
    """
    own = sys._getframe(1)
    if live.on and not any(is_test_runner(f.f_code.co_filename) for f in (own, own.f_back or own)):
        current.run.track_deaths()


def forget_all() -> None:
    _watches.clear()


def weak_location(value: object, *, is_look: bool = False, calls_back: bool = False) -> int:
    """The number that looks at the value read, and that its death writes."""
    watch = _watches.get((id(value), WEAKLY_SEEN))
    if watch is None:
        watch = _watch(value, WEAKLY_SEEN, ((identity.next_number(), WHOLE, True),))
    elif calls_back:  # the newest callback comes first, and the program's may take steps
        watch.watcher = Watcher(value, partial(_died, (id(value), WEAKLY_SEEN)))
    watch.is_seen |= is_look
    watch.calls_back |= calls_back
    return watch.accesses[0][0]


def watched_by_location() -> dict[int, int]:
    """The ids of the watched objects, by the number of what their death writes."""
    return {watch.accesses[0][0]: key for (key, _), watch in _watches.items() if watch.accesses}


def with_callbacks() -> int:
    """How many of the living objects have had a weak reference with a callback."""
    return sum(watch.calls_back for watch in _watches.values())


def references_that_may_call_back() -> int:
    """How many weak references those objects have. Nothing else tells that one has died."""
    watchers: list[Any] = [watch.watcher for watch in _watches.values() if watch.calls_back]
    return sum(map(getweakrefcount, map(ref.__call__, watchers)))


def watch_file(stream: object, accesses: Sequence[Access]) -> None:
    """Or anything else whose death gives something up, as a view does its hold on a buffer."""
    _watch(stream, UNCLOSED, accesses).is_seen = True


def has_unclosed_file() -> bool:
    return any(site is UNCLOSED for _, site in _watches)


def file_is_closed(stream: object) -> None:
    _watches.pop((id(stream), UNCLOSED), None)


def _watch(value: object, site: Site, accesses: Sequence[Access]) -> _Watch:
    key, run = (id(value), site), current.run
    is_new = key not in _watches
    watch = _watches[key] = _Watch(site, accesses)
    watch.watcher = Watcher(value, partial(_died, key))
    if is_new and run.is_on(site):
        if _before not in run.before_operation:
            run.track_deaths()
            run.before_operation.insert(0, _before)
            run.once_alone.append(release_all)
        _disowned.difference_update([(id(value), thread) for thread in run.threads])
        _disown(value)
        if run.alone:
            _to_hold.append(Watcher(value))
        else:
            held[id(value)] = value
    return watch


def _disown(value: object) -> None:
    """Free-threaded CPython leaves a death to the thread that made the object, which is asleep.

    That ends once another thread has dropped references which the maker took. Each thread tries.
    """
    run = current.run
    if not (_IS_FREE_THREADED and run.on_real_threads) or (id(value), run.thread) in _disowned:
        return
    _disowned.add((id(value), run.thread))
    if getrefcount(value) > _UNCOUNTED:
        return
    references, done = [value] * getrefcount(value), _thread.allocate_lock()
    done.acquire()
    _thread.start_new_thread(list, (map(call, [references.clear, done.release]),))
    done.acquire()


def _died(key: tuple[int, Site], _reference: object) -> None:
    watch = _watches.pop(key, None)
    # One that has yet to be looked at matters only if another thread may still do so.
    if watch and live.watching and (watch.is_seen or not current.run.over):
        observe(watch.site, tuple, watch.accesses)


def accesses_of(ids: Collection[int]) -> list[Access]:
    """What the deaths of these objects write."""
    keys = [(each, site) for each in ids for site in (WEAKLY_SEEN, UNCLOSED)]
    return [access for key in keys if key in _watches for access in _watches[key].accesses]


def _before(operation: Operation) -> None:
    if operation.site not in (WEAKLY_SEEN, UNCLOSED):
        let_die()


def let_die() -> None:
    """End the held objects that the current thread has dropped."""
    run = current.run
    if run.alone or run.over or not (held or _to_hold):
        return
    if run.observer:
        run.observer.settle()  # it holds the last thing written
    held.update({id(value): value for value in map(ref.__call__, _to_hold) if value is not None})
    _to_hold.clear()
    if _IS_FREE_THREADED and run.on_real_threads:
        list(map(_disown, list(held.values())))
    while True:
        run.sweep_if_due(_SWEEP_CREDIT)
        counts = list(map(getrefcount, held.values()))
        if identity.ONLY_HELD not in counts:
            return
        _step_and_release(list(held)[counts.index(identity.ONLY_HELD)])


def _step_and_release(key: int) -> None:
    run = current.run
    value = held[key]  # so that no other thread finds it unreferenced meanwhile
    if accesses := accesses_of([key]):
        site = UNCLOSED if (key, UNCLOSED) in _watches else WEAKLY_SEEN
        run.step(fixed(site, Action.WRITE, *accesses))
        run.describe(f"the death of a {type(value).__name__}")
    del value
    # Another thread may have taken it from a weak reference.
    if key in held and getrefcount(held[key]) == identity.ONLY_HELD:
        _watches.pop((key, WEAKLY_SEEN), None)
        _watches.pop((key, UNCLOSED), None)
        reference = ref(held.pop(key))
        if _IS_FREE_THREADED and reference() is not None:
            message = "an object's death was left to the thread that made it, at a time not varied"
            run.limit(LimitKind.UNMODELLED, message)


def release_all() -> None:
    """Until the next operation among several threads."""
    _to_hold.extend(map(Watcher, held.values()))
    held.clear()


def look_through(reference: object, site: Site) -> None:
    """The program is about to use a weak reference or a proxy."""
    if live.watching and (number := locations.get(id(reference))):
        observe(site, tuple, ((number, WHOLE, False),))
