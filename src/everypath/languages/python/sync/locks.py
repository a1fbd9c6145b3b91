"""Lock and RLock, from `_thread` and `multiprocessing`. Their state is kept per run, by number."""

import _thread
from collections.abc import Sequence
from typing import Any, Final

from everypath.languages.python import inputs
from everypath.languages.python.heap import stacks
from everypath.languages.python.heap.flags import live
from everypath.languages.python.heap.identity import object_number
from everypath.languages.python.runtime.clock import Timer
from everypath.languages.python.runtime.lost_threads import lost_threads
from everypath.languages.python.runtime.operations import Blocking, Operation
from everypath.languages.python.runtime.threads import ThreadState
from everypath.languages.python.sync.timing import timer
from everypath.model.accesses import Access, Site
from everypath.model.traces import Action

HELD: Final = "<held>"
_Places = list[stacks.Position] | None


class LockState:
    """A multiprocessing semaphore is a lock with several permits."""

    __slots__ = (
        "depth", "most", "note", "number", "owner", "permits", "recursive", "seen_held", "step",
        "turn", "written",
    )  # fmt: skip

    def __init__(self, lock: Any, number: int) -> None:
        self.number = number
        self.written = ((number, HELD, True),)
        self.most = 1
        if type(lock) is _thread.LockType:
            self.recursive, self.permits = False, int(not lock.locked())
        elif issubclass(type(lock), _thread.RLock):
            self.recursive, self.permits = True, int(not _thread.RLock._is_owned(lock))  # type: ignore[attr-defined]
        else:
            self.recursive, self.permits, self.most = (
                not lock.kind,
                lock._get_value(),
                lock.maxvalue,
            )
        self.owner = None if self.permits else live.run.scheduler.main
        self.depth = int(not self.permits)
        # Its last acquire: as a step, as a moment of the trace, and as a token in `locks_held`.
        self.step = self.note = -1
        self.turn: object = None
        self.seen_held = False

    def look(self) -> int:
        """The free permits, as a thread finds them that does not wait for one."""
        me = live.run.scheduler.current
        self.seen_held |= self.owner is not None and self.owner is not me and not me.polls_locks
        return self.permits

    def reading(self) -> Sequence[Access]:
        return ((self.number, HELD, False),)

    def releasing(self) -> Sequence[Access]:
        return ((self.number, HELD, self.permits < self.most),)

    def trying(self) -> Sequence[Access]:
        return ((self.number, HELD, self.permits > 0),)


class Acquire(Blocking):
    action = Action.ACQUIRE

    def __init__(self, site: Site, state: LockState, timeout: Timer | None) -> None:
        self.site, self.timer, self.state = site, timeout, state
        self.watched = (state.number,)
        self.waits = state.most == 1

    def ready(self) -> bool:
        return self.state.permits > 0

    def accesses(self) -> Sequence[Access]:
        return self.state.trying() if self.timer else self.state.written

    def rivals(self) -> tuple[int, ...]:
        return (self.state.step,) if self.state.step >= 0 else ()

    def holder(self) -> tuple[ThreadState | None, int]:
        if lost_threads and self.state.turn is None:
            return None, -1  # it was held before the run, perhaps by one of those
        return self.state.owner, self.state.note


def state_of(lock: Any) -> LockState:
    states, number = live.run.states, object_number(lock)
    state: LockState | None = states.get(number)
    if state is None:
        state = states[number] = LockState(lock, number)
    return state


def take(
    site: Site, state: LockState, seconds: float | None = None, places: _Places = None
) -> bool:
    run = live.run
    me = run.scheduler.current
    if state.recursive and state.owner is me:
        state.depth += 1
        me.locks_held += (state,)
        return True
    if seconds == 0:
        run.step(Operation(site, state.trying, (), Action.ACQUIRE), places)
    else:
        run.step(Acquire(site, state, None if seconds is None else timer(seconds)), places)
    if not state.permits:
        state.look()
        run.describe(value="False")
        return False
    state.permits -= 1
    state.owner, state.depth, state.step, state.turn = me, 1, me.last_step, object()
    me.locks_held += (state.turn,)
    if run.tracer:
        state.note = len(run.tracer.notes) - 1
    return True


def give(site: Site, state: LockState, places: _Places = None) -> None:
    run = live.run
    me = run.scheduler.current
    if state.recursive:
        if state.owner is not me:
            raise RuntimeError("cannot release un-acquired lock")
        if state.depth > 1:
            state.depth -= 1
            held = me.locks_held
            last = len(held) - 1 - held[::-1].index(state)
            me.locks_held = held[:last] + held[last + 1 :]
            return
    run.step(Operation(site, state.releasing, (), Action.RELEASE), places)
    if state.permits >= state.most:
        raise RuntimeError("release unlocked lock")
    state.permits += 1
    state.owner, state.depth = None, 0
    if state.seen_held:
        state.seen_held = False
        me.holds_seen += 1
    if me.locks_held and me.locks_held[-1] is state.turn:
        me.locks_held = me.locks_held[:-1]
    elif state.turn in me.locks_held:
        me.locks_held = tuple([turn for turn in me.locks_held if turn is not state.turn])
    else:
        me.effects += 1


class Guard:
    """Stands for a lock in a `with` statement."""

    __slots__ = ("_lock", "_places", "_site", "_state")

    def __init__(self, lock: Any, site: Site) -> None:
        self._lock = lock  # kept alive, as a `with` statement would keep it
        self._state = state_of(lock)
        self._site = site
        # Python enters and leaves a block at the statement, and this is at the lock's own name.
        self._places = stacks.positions() if live.run.tracer else None

    def __enter__(self) -> bool:
        return take(self._site, self._state, None, self._places)

    def __exit__(self, *_: object) -> None:
        if live.on:
            give(self._site, self._state, self._places)


def _acquire(
    site: Site, method: Any, /, blocking: Any = True, timeout: Any = -1, block: Any = True
) -> bool:
    lock, seconds = method.__self__, inputs.plain(timeout)
    if hasattr(lock, "maxvalue"):
        seconds = None if seconds in (None, -1) else max(seconds, 0)
    elif seconds == -1:
        seconds = None
    else:
        # A free lock of our own checks the arguments, and raises what the real one would.
        _thread.allocate_lock().acquire(bool(blocking), seconds)
    return take(site, state_of(lock), seconds if blocking and block else 0)


def _release(site: Site, method: Any, /, *_details: object) -> None:
    give(site, state_of(method.__self__))


def _permits(site: Site, method: Any, /) -> int:
    state = state_of(method.__self__)
    live.run.step(Operation(site, state.reading, (), Action.READ))
    return state.look()


def _locked(site: Site, method: Any, /) -> bool:
    return not _permits(site, method)


def _depth(_site: Site, method: Any, /) -> int:
    state = state_of(method.__self__)
    return state.depth if state.owner is live.run.scheduler.current else 0


def _release_save(site: Site, method: Any, /) -> tuple[int, int]:
    state, depth = state_of(method.__self__), _depth(site, method)
    state.depth = 1 if depth else state.depth
    give(site, state)
    return depth, 0


def _acquire_restore(site: Site, method: Any, /, saved: tuple[int, int]) -> None:
    state = state_of(method.__self__)
    take(site, state)
    state.depth = saved[0]


METHODS: dict[str, Any] = {
    **dict.fromkeys(("acquire", "acquire_lock", "__enter__"), _acquire),
    **dict.fromkeys(("release", "release_lock", "__exit__"), _release),
    **dict.fromkeys(("locked", "locked_lock", "_is_zero"), _locked),
    **dict.fromkeys(("_is_owned", "_is_mine"), lambda site, method: _depth(site, method) > 0),
    **dict.fromkeys(("_recursion_count", "_count"), _depth),
    "_get_value": _permits,
    "_release_save": _release_save,
    "_acquire_restore": _acquire_restore,
}
