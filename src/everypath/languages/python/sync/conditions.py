"""threading.Condition, over a lock that other code may use too."""

import _thread
import threading
from collections import deque
from collections.abc import Sequence
from types import BuiltinFunctionType
from typing import Any

from everypath.languages.python.heap.kinds import traits_of
from everypath.languages.python.memory.accesses import observe
from everypath.languages.python.memory.registry import declare
from everypath.languages.python.runtime import current
from everypath.languages.python.runtime.lessons import WAKES_SOME
from everypath.languages.python.runtime.operations import fixed
from everypath.languages.python.runtime.resources import Resource
from everypath.languages.python.sync.claims import (
    UNTIL_WOKEN,
    Claim,
    Code,
    claiming,
    is_free,
    is_timeout,
)
from everypath.languages.python.sync.locks import Lock
from everypath.model.accesses import GUARDED, Site
from everypath.model.runs import Ending
from everypath.model.traces import Action

# What every class that is built on a condition uses of `threading`.
PARTS = "Condition Lock RLock _CRLock _allocate_lock _deque _time"
_LOCKS = (_thread.LockType, _thread.RLock)
_CONDITION: Any = threading.Condition


class Wakeup(Resource):
    """It comes once, so waiting for it only reads."""

    def __init__(self) -> None:
        super().__init__(self)
        self.has_come = False

    def is_ready(self) -> bool:
        return self.has_come

    def come(self) -> None:
        """The last step wrote it."""
        self.note_write()
        self.has_come = True


class _Waiters(Claim):
    code = Code("threading:Condition:its own code", {"threading": PARTS})
    classes = "threading", "Condition"
    private = frozenset(["_waiters"])

    def __init__(self, condition: Any) -> None:
        super().__init__(condition, GUARDED)
        self.wakeups: list[Wakeup] = []
        # Waiters that will all be woken together share this, so that a state has them in no order.
        self._common: Wakeup | None = None

    @classmethod
    def covers(cls, subject: Any) -> bool:
        return type(subject) is _CONDITION and cls.takes(vars(subject).get("_lock"))

    @classmethod
    def takes(cls, *args: Any) -> bool:
        return args[0] is None or type(args[0]) in _LOCKS

    @classmethod
    def fits(cls, subject: Any) -> bool:
        return is_idle(subject, subject._lock)

    @classmethod
    def inside(cls, subject: Any) -> list[Any]:
        return [vars(subject), subject._waiters]

    def wait_until_woken(self, site: Site, timeout: Any) -> bool:
        if not is_timeout(timeout):
            self.code.give_up()
        lock = self._own_lock(site)
        observe(f"{site}:its waiters", self.writing)
        current.run.thread.effects += 1
        if not (timeout is None and self.wakeups and self.wakeups[-1] is self._common):
            self.wakeups.append(Wakeup())
        wakeup = self.wakeups[-1]
        self._common = wakeup if timeout is None and _wakes_only_all() else None
        depth, lock.depth = lock.depth, 1
        lock.release(f"{site}:release")
        missed: Wakeup | None = None
        try:
            if not wakeup.wait(UNTIL_WOKEN, seconds=timeout):
                missed = wakeup
        finally:
            lock.acquire(_retaking(lock))
            lock.depth = depth
        # One that has timed out can still use up a notification, until it has the lock again.
        if missed and not missed.has_come:
            observe(f"{site}:its waiters", self.writing)
            self.wakeups.remove(missed)
        return not missed

    def notify(self, site: Site, count: Any) -> None:
        if type(count) is not int:
            self.code.give_up()
        if _wakes_only_all():
            current.run.teach(WAKES_SOME)
            current.run.stop(Ending.RESTART)
        self._own_lock(site)
        self._wake(site, max(count, 0))

    def notify_all(self, site: Site) -> None:
        self._own_lock(site)
        self._wake(site, None)

    def _wake(self, site: Site, count: int | None) -> None:
        observe(f"{site}:its waiters", self.writing if self.wakeups else self.reading)
        if woken := self.wakeups[:count]:
            accesses = [each.writing()[0] for each in woken]
            current.run.step(fixed(site, Action.WRITE, *accesses))
            del self.wakeups[: len(woken)]
            self._common = None
            for each in woken:
                each.come()

    def _own_lock(self, site: Site) -> Lock:
        lock = Lock.of(self.subject._lock)
        if not lock.recursive:  # any thread can release it
            lock.read(f"{site}:its lock")
        if lock.owner is not current.run.thread:
            self.code.give_up()
        return lock


def _wakes_only_all() -> bool:
    guide = current.run.plan.guide
    return bool(guide and not guide.knows(WAKES_SOME))


def _retaking(lock: Lock) -> Site:
    if lock.recursive:
        return "threading:Condition.wait:_acquire_restore()#1"
    return "threading:Condition._acquire_restore:acquire()#1"


def is_idle(condition: Any, lock: Any) -> bool:
    """Whether it is an unpatched condition over that lock, for which no thread waits."""
    if type(condition) is not _CONDITION or condition._lock is not lock:
        return False
    member = traits_of(condition).member
    return (
        type(condition._waiters) is deque
        and not condition._waiters
        and all(
            issubclass(type(value), BuiltinFunctionType) and value.__self__ is lock
            for name, value in vars(condition).items()
            if member(name) or name in ("acquire", "release")
        )
    )


def is_unused(condition: Any) -> bool:
    """The same for one that is inside another object, and whose lock is free."""
    return is_idle(condition, condition._lock) and is_free(condition._lock)


def parts_of(condition: Any) -> Sequence[Any]:
    return vars(condition), condition._lock, condition._waiters


declare(
    "threading.Condition",
    {
        "__init__": _Waiters.initialise,
        "wait": claiming(_Waiters, _Waiters.wait_until_woken),
        "notify": claiming(_Waiters, _Waiters.notify),
        "notify_all": claiming(_Waiters, _Waiters.notify_all),
    },
)
