"""Lock and RLock, from `_thread` and `multiprocessing`."""

import _thread
from collections.abc import Sequence
from typing import Any

from everypath.languages.python import inputs
from everypath.languages.python.heap import guards
from everypath.languages.python.heap.flags import live
from everypath.languages.python.heap.stacks import Places
from everypath.languages.python.memory.registry import declare, models
from everypath.languages.python.runtime import current
from everypath.languages.python.runtime.gil_marks import may_switch_here
from everypath.languages.python.runtime.lost_threads import idle, lost_threads, reach
from everypath.languages.python.runtime.operations import Operation
from everypath.languages.python.runtime.resources import Resource, per_run
from everypath.languages.python.runtime.threads import ThreadState
from everypath.model.accesses import HELD, Access, Site
from everypath.model.traces import Action

# By id: which lock of which thread's making it is, and the lock itself. For guided runs.
makers: dict[int, tuple[str, object]] = per_run({}, "none")


def _is_anothers(lock: Any) -> bool:
    """Only its text tells that an RLock is held by some other thread."""
    return issubclass(type(lock), _thread.RLock) and _thread.RLock.__repr__(lock)[1] == "l"


class Lock(Resource):
    """A multiprocessing semaphore is a lock with several permits."""

    bookkeeping = ("_event", "_token", "_seen_held", "_taken_in", "is_mutex", "subject")
    most = 1
    is_mutex = True
    # Its last acquire: as an event of the trace, and as a token in `locks_held`.
    _event = -1
    _token: object = None
    _seen_held = False
    # With the GIL: the step of its last acquire, and who has held it where threads can be switched.
    _taken_in = -1
    _slow_holders: tuple[ThreadState, ...] = ()

    def __init__(self, lock: Any) -> None:
        super().__init__(lock, HELD)
        self.subject = id(lock)
        if type(lock) is _thread.LockType:
            self.recursive, self.permits = False, int(not lock.locked())
        elif issubclass(type(lock), _thread.RLock):
            self.recursive, self.permits = True, int(not _thread.RLock._is_owned(lock))  # type: ignore[attr-defined]
        else:
            self.recursive, self.permits = not lock.kind, lock._get_value()
            self.most = lock.maxvalue
            self.is_mutex = self.follows_last_write = self.most == 1
        self.owner = None if self.permits else current.run.main
        self.depth = int(not self.permits)
        if idle and id(lock) not in idle and (not self.permits or _is_anothers(lock)):
            reach(idle.values())  # any of them may be its holder

    def is_ready(self) -> bool:
        return self.permits > 0

    def holder(self) -> tuple[int | None, int]:
        # One that was held before the run may be held by a lost thread.
        if self.owner is None or (lost_threads and self._token is None):
            return None, -1
        return self.owner.number, self._event

    def look(self) -> int:
        """The free permits, as a thread finds them that does not wait for one."""
        me = current.run.thread
        self._seen_held |= self.owner is not None and self.owner is not me and not me.polls_locks
        return self.permits

    def acquire(self, site: Site, seconds: float | None = None, places: Places = None) -> bool:
        run = current.run
        me = run.thread
        if self.recursive and self.owner is me:
            self.depth += 1
            me.locks_held += (self,)
            return True
        if guards.of_steps:
            guards.before_step(self)
        if not self.take(site, Action.ACQUIRE, seconds, places):
            self.look()
            run.describe(value="False")
            return False
        self.permits -= 1
        self.owner, self.depth, self._token = me, 1, object()
        me.locks_held += (self._token,)
        if run.observer:
            self._event = run.describe()
        if live.gil:
            self._taken_in = me.last_step
            # It may have had to wait, and then it gets the lock before it gets the GIL back.
            if any(holder is not me for holder in self._slow_holders):
                may_switch_here()
        return True

    def release(self, site: Site, places: Places = None) -> None:
        me = current.run.thread
        if self.recursive:
            if self.owner is not me:
                raise RuntimeError("cannot release un-acquired lock")
            if self.depth > 1:
                self.depth -= 1
                me.let_go(self)
                return
        if guards.of_steps:
            guards.before_step(self, is_release=True)
        # No wait races with a release, and this is too common a step to go through `change`.
        current.run.step(Operation(site, self._releasing, (), Action.RELEASE), places)
        if self.permits >= self.most:
            raise RuntimeError("release unlocked lock")
        if live.gil and self._taken_in != me.last_step and me not in self._slow_holders:
            self._slow_holders += (me,)
        self.permits += 1
        self.owner, self.depth = None, 0
        if self._seen_held:
            self._seen_held = False
            me.holds_seen += 1
        me.let_go(self._token)

    def _releasing(self) -> Sequence[Access]:
        return self._written if self.permits < self.most else self._read


@models("<lock>", "<with>")
class Guard:
    """Stands for a lock in a `with` statement."""

    __slots__ = ("_lock", "_places", "_site", "_state")
    bookkeeping = ("_places", "_site", "_state")

    def __init__(self, site: Site, lock: Any) -> None:
        self._lock = lock  # kept alive, as a `with` statement would keep it
        self._state = Lock.of(lock)
        self._site = site
        # Python enters and leaves a block at the statement, and this is at the lock's own name.
        self._places = run.place_for_trace() if (run := current.run).observer else None

    def __enter__(self) -> bool:
        return self._state.acquire(self._site, None, self._places)

    def __exit__(self, *_: object) -> None:
        if live.on:
            self._state.release(self._site, self._places)


@models("<lock>", "acquire acquire_lock __enter__")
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
    return Lock.of(lock).acquire(site, seconds if blocking and block else 0)


@models("<lock>", "release release_lock __exit__")
def _release(site: Site, method: Any, /, *_details: object) -> None:
    Lock.of(method.__self__).release(site)


@models("<lock>", "_get_value")
def _permits(site: Site, method: Any, /) -> int:
    state = Lock.of(method.__self__)
    state.read(site)
    return state.look()


@models("<lock>", "locked locked_lock _is_zero")
def _locked(site: Site, method: Any, /) -> bool:
    return not _permits(site, method)


@models("<lock>", "_recursion_count _count")
def _depth(_site: Site, method: Any, /) -> int:
    state = Lock.of(method.__self__)
    return state.depth if state.owner is current.run.thread else 0


@models("<lock>", "_release_save")
def _release_save(site: Site, method: Any, /) -> tuple[int, int]:
    state, depth = Lock.of(method.__self__), _depth(site, method)
    state.depth = 1 if depth else state.depth
    state.release(site)
    return depth, 0


@models("<lock>", "_acquire_restore")
def _acquire_restore(site: Site, method: Any, /, saved: tuple[int, int]) -> None:
    state = Lock.of(method.__self__)
    state.acquire(site)
    state.depth = saved[0]


declare("<lock>", {"_is_owned _is_mine": lambda site, method: _depth(site, method) > 0})


@models("_thread", "allocate_lock lock RLock")
def _make(_site: Site, function: Any, /, *args: Any, **kwargs: Any) -> Any:
    lock, run = function(*args, **kwargs), current.run
    if run.plan.guide:
        thread = run.thread
        thread.locks_made += 1
        makers[id(lock)] = f"{thread.name} {thread.locks_made}", lock
    return lock
