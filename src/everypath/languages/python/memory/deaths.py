"""The death of an object as a write: to what weak references look at, or to an unclosed file.

A death is noticed once it has happened, and is logged like any access. When the search has seen
one race, such objects are held. The thread that leaves only our reference takes a step to end it.
"""

import _thread
import sys
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import partial
from gc import get_referrers
from operator import call
from sys import getrefcount
from types import FrameType, FunctionType, GeneratorType
from typing import Any, Final
from weakref import getweakrefcount, ref

from everypath.languages.python.heap import identity, stacks
from everypath.languages.python.heap.flags import live
from everypath.languages.python.heap.identity import Watcher
from everypath.languages.python.heap.kinds import traits_of
from everypath.languages.python.instrument.selection import is_test_runner
from everypath.languages.python.memory import drops, fetches, weak_callbacks
from everypath.languages.python.memory.accesses import observe
from everypath.languages.python.runtime import current
from everypath.languages.python.runtime.execution import GENERATORS_DIE
from everypath.languages.python.runtime.operations import Operation, fixed
from everypath.languages.python.runtime.resources import per_run
from everypath.model.accesses import WHOLE, Access, Site
from everypath.model.limits import LimitKind
from everypath.model.traces import Action

WEAKLY_SEEN: Final = "weakref:ref:an object's death"
# The mode in which the cycle collector's runs are tried.
COLLECTED: Final = "gc:collect:a finaliser of cyclic garbage"
UNCLOSED: Final = "io:open:the death of an unclosed file"
_OWN_SITES = WEAKLY_SEEN, UNCLOSED, drops.DROPPED, drops.HOLDER_DROPPED, weak_callbacks.ENDED
_TOGETHER = "objects with finalisers died together, in an order that is not known"
# Our other tables may be all that still refers to an object. Each operation sweeps this much.
_SWEEP_CREDIT = 500
_IS_FREE_THREADED = "t" in sys.abiflags
# There, a class or a function shows a count above this, and only the collector frees it.
_UNCOUNTED = 1 << 30


@dataclass(slots=True)
class _Watch:
    site: Site
    accesses: Sequence[Access]
    # Not the class itself, which may be garbage too.
    class_name: str
    # It is worth finding out which threads may be the last to drop it.
    matters: bool
    watcher: object = None
    # Some thread could tell that it is alive.
    is_seen: bool = False
    calls_back: bool = False
    # The user's own code watches it. Counting for what only packages watch would cost most proofs.
    is_own: bool = False
    # Its death runs the program's own code.
    calls_program: bool = False

    def note_death(self) -> None:
        drops.note_death(self.class_name, matters=self.matters and self.is_own)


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
        run = current.run
        run.track_deaths()
        if run.is_on(GENERATORS_DIE) and not run.over and _is_called_by_own_code():
            drops.count_from_now_on("generator")
            for each in get_referrers(own):
                if type(each) is GeneratorType:
                    weak_location(each)
                    note_finaliser(each)


def forget_all() -> None:
    _watches.clear()


def weak_location(value: object, *, is_look: bool = False, calls_back: bool = False) -> int:
    """The number that looks at the value read, and that its death writes."""
    watch = _watches.get((id(value), WEAKLY_SEEN))
    if watch is None:
        watch = _watch(value, WEAKLY_SEEN, ((identity.next_number(), WHOLE, True),))
    elif calls_back:  # the newest callback comes first, and the program's may take steps
        watch.watcher = Watcher(value, partial(_died, (id(value), WEAKLY_SEEN)))
    watch.is_own = watch.is_own or _is_called_by_own_code()
    watch.is_seen |= is_look
    watch.calls_back |= calls_back
    return watch.accesses[0][0]


def _is_called_by_own_code() -> bool:
    """Code from no file, such as an `__init__` of attrs, belongs to whoever calls it."""
    paths = (frame.f_code.co_filename for frame in stacks.frames_of_test(sys._getframe()))
    packages = (stacks.package_in_run(path) for path in paths if not path.startswith("<"))
    return not next((each for each in packages if each not in sys.stdlib_module_names), "")


def note_own_callback(reference: object, referent: object) -> None:
    weak_callbacks.known[id(reference)] = id(referent), weak_location(referent)
    note_finaliser(referent)
    weak_callbacks.hold(held)


def note_finaliser(referent: object) -> None:
    watch = _watches[id(referent), WEAKLY_SEEN]
    watch.calls_program = watch.matters = True


def note_own_reference(referent: object) -> None:
    _watches[id(referent), WEAKLY_SEEN].matters = True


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
    watch = _watch(stream, UNCLOSED, accesses)
    watch.is_seen, watch.is_own = True, _is_called_by_own_code()
    if drops.are_counted(drops.name_of(type(stream))):
        weak_location(stream)


def has_unclosed_file() -> bool:
    return any(site is UNCLOSED for _, site in _watches)


def file_is_closed(stream: object) -> None:
    _watches.pop((id(stream), UNCLOSED), None)


def _watch(value: object, site: Site, accesses: Sequence[Access]) -> _Watch:
    key, run = (id(value), site), current.run
    is_new = key not in _watches
    weak_callbacks.known.pop(id(value), None)  # the id of a dead reference may be used again
    name = drops.name_of(type(value))
    is_counted = site is WEAKLY_SEEN and drops.are_counted(name)
    if is_counted:
        drops.begin(id(value), accesses[0][0])
    matters = site is UNCLOSED or not drops.is_bookkeeping(value)
    watch = _watches[key] = _Watch(site, accesses, name, matters)
    watch.watcher = Watcher(value, partial(_died, key))
    if is_new and (is_counted or run.is_on(site)):
        if _before not in run.before_operation:
            run.track_deaths()
            run.before_operation.insert(0, _before)
            run.once_alone.append(release_all)
            run.once_in_company.append(hold_all)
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
    drops.end(key[0])
    if watch and live.watching:
        watch.note_death()
    # One that has yet to be looked at matters only if another thread may still do so.
    if watch and live.watching and (watch.is_seen or not current.run.over):
        observe(watch.site, tuple, watch.accesses)


def is_mortal(cls: type, finaliser: object) -> bool:
    """Whether instances are watched from their birth, since a drop may come before a weak use."""
    if type(finaliser) is FunctionType:
        return True
    return current.run.is_on(drops.COUNTING) and drops.are_counted(drops.name_of(cls))


def note_birth(value: object) -> None:
    traits = traits_of(value)
    finaliser = traits.member("__del__")
    if traits.weak and not current.run.over and is_mortal(traits.cls, finaliser):
        weak_location(value)
        if type(finaliser) is FunctionType:
            package = stacks.package_in_run(finaliser.__code__.co_filename)
            if package not in sys.stdlib_module_names:
                _watches[id(value), WEAKLY_SEEN].is_own = not package
        if _check_last_join not in current.run.once_alone:
            current.run.once_alone.append(_check_last_join)


def _check_last_join() -> None:
    """A finaliser that joins the other threads ends alone, but did not begin so."""
    frame: FrameType | None = sys._getframe()
    while frame:
        code = frame.f_code
        if code.co_name == "__del__" and code.co_argcount:
            drops.count_from_now_on(drops.name_of(type(frame.f_locals.get(code.co_varnames[0]))))
        frame = frame.f_back


def accesses_of(ids: Collection[int]) -> list[Access]:
    """What the deaths of these objects write."""
    keys = [(each, site) for each in ids for site in (WEAKLY_SEEN, UNCLOSED)]
    return [access for key in keys if key in _watches for access in _watches[key].accesses]


def _before(operation: Operation) -> None:
    if operation.site not in _OWN_SITES:
        let_die()
        if not (current.run.alone or current.run.over):
            drops.hold_holders(held)


def let_die() -> None:
    """End the held objects that the current thread has dropped."""
    run = current.run
    if run.alone or run.over or not (held or _to_hold):
        return
    if run.observer:
        run.observer.settle()  # it holds the last thing written
    if _to_hold:
        hold_all()
    if _IS_FREE_THREADED and run.on_real_threads:
        list(map(_disown, list(held.values())))
    fetched = fetches.since_last_operation(drops.numbers) if drops.numbers else []
    # The objects whose weak references with callbacks have ended here.
    forsaken: list[int] = []
    while True:
        run.sweep_if_due(_SWEEP_CREDIT)
        drops.give_up(held, drops.keep(held, fetched))
        fetched = []
        counts = drops.counts_of(held, held)
        if identity.ONLY_HELD not in counts:
            return
        keys = [key for key, n in zip(held, counts, strict=True) if n == identity.ONLY_HELD]
        ends = [key for key in keys if key not in weak_callbacks.known]
        if holders := [key for key in ends if not accesses_of([key])]:
            _step_and_release(holders[0])
        elif ends != keys:
            forsaken += weak_callbacks.end_dropped(held)
        else:
            if keys[0] in forsaken:
                weak_callbacks.note_unknown_order()
            if sum(map(_has_finaliser, keys)) > 1:
                run.doubt_failures(_TOGETHER)
                run.rest_on(
                    "that it does not matter which of two objects dropped at once dies first"
                )
            _step_and_release(keys[0])


def _has_finaliser(key: int) -> bool:
    watch = _watches.get((key, WEAKLY_SEEN))
    is_called_back = watch is not None and watch.calls_program
    return is_called_back or type(traits_of(held[key]).member("__del__")) is FunctionType


def _step_and_release(key: int) -> None:
    run = current.run
    value = held[key]  # so that no other thread finds it unreferenced meanwhile
    drops.recount(held)
    if accesses := accesses_of([key]):
        site = UNCLOSED if (key, UNCLOSED) in _watches else WEAKLY_SEEN
        run.step(fixed(site, Action.WRITE, *accesses))
        run.describe(f"the death of a {drops.short_name(value)}")
    drops.note_end_of_holder(value)
    reference = ref(value) if accesses else None
    del value
    drops.recount(held)
    # Another thread may have taken it from a weak reference.
    if key in held and drops.counts_of([key], held) == [identity.ONLY_HELD]:
        for site in (WEAKLY_SEEN, UNCLOSED):
            if watch := _watches.pop((key, site), None):
                watch.note_death()
        drops.end(key)
        _disowned.difference_update([(key, thread) for thread in run.threads])
        del held[key]
        if key in identity.held:
            identity.sweep()
        if _IS_FREE_THREADED and reference and reference() is not None:
            message = "an object's death was left to the thread that made it, at a time not varied"
            run.limit(LimitKind.UNMODELLED, message)


def hold_all() -> None:
    held.update({id(value): value for value in map(ref.__call__, _to_hold) if value is not None})
    _to_hold.clear()
    weak_callbacks.hold(held)
    drops.recount(held)
    drops.hold_holders(held)


def release_all() -> None:
    """Until the next operation among several threads."""
    watched = {key for key, _ in _watches}
    _to_hold.extend([Watcher(held[key]) for key in held if key in watched])
    release(list(held))


def release(keys: Collection[int]) -> None:
    dying = [held.pop(key) for key in keys if key in held]
    drops.forget_holders(held, {key for key, _ in _watches})
    drops.recount(held)
    dying.clear()


def look_through(reference: object, site: Site) -> None:
    """The program is about to use a weak reference or a proxy."""
    if live.watching and (number := locations.get(id(reference))):
        observe(site, tuple, ((number, WHOLE, False),))
