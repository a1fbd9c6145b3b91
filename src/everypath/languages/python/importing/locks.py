"""The lock of each module, with importlib's detection of deadlocks, and the global import lock."""

from _thread import RLock
from collections.abc import Sequence
from importlib import _bootstrap
from typing import Any

from everypath.languages.python.heap.identity import object_number
from everypath.languages.python.memory.registry import declare
from everypath.languages.python.runtime import current
from everypath.languages.python.runtime.operations import Operation
from everypath.languages.python.runtime.resources import Resource, per_run
from everypath.languages.python.runtime.threads import ThreadState
from everypath.languages.python.sync.locks import Lock
from everypath.model.accesses import HELD, Access, Site
from everypath.model.traces import Action

DeadlockError: type[RuntimeError] = vars(_bootstrap)["_DeadlockError"]
GLOBAL_LOCK = RLock()
_SITE = "importlib:_ModuleLock"
# One that is held or awaited is part of that thread's state.
_by_name: dict[str, "ModuleLock"] = per_run({}, "none")
_waiting: dict[ThreadState, "ModuleLock"] = per_run({})


class ModuleLock(Resource):
    def __init__(self, name: str) -> None:
        super().__init__(self, HELD)
        self.name = name
        self.owner: ThreadState | None = None
        # Its module has been imported, so an importer only waits for it.
        self.is_spent = False
        self._depth = 0

    @classmethod
    def named(cls, name: str) -> "ModuleLock":
        return _by_name.get(name) or _by_name.setdefault(name, cls(name))

    def __repr__(self) -> str:
        return f"_ModuleLock({self.name!r})"

    def is_ready(self) -> bool:
        return self.owner is None

    def awaited(self, subject: str) -> str:
        return f"the import of {self.name}"

    def holder(self) -> tuple[int | None, int]:
        return self.owner.number if self.owner else None, -1

    def acquire(self, unless_spent: bool = False) -> bool:
        """Returns whether it was taken. Importers that only pass through do not conflict."""
        run = current.run
        me = run.thread
        if self.owner is not me:
            # Only a thread that holds another such lock can be part of a cycle.
            if not run.alone and any(lock.owner is me for lock in _by_name.values()):
                self._queue(me)
            footprint = self._arriving if unless_spent else self.writing
            run.wait(f"{_SITE}:acquire {self.name}", Action.ACQUIRE, self, footprint)
            self._describe()
            _waiting.pop(me, None)
            if unless_spent and self.is_spent:
                return False
            self.note_write()
        self.owner = me
        self._depth += 1
        return True

    def is_spent_by_now(self) -> bool:
        """A look that does not wait."""
        if self.owner is not current.run.thread:
            self.read(f"{_SITE}:look {self.name}")
            self._describe()
        return self.is_spent

    def spend(self) -> None:
        """Its module is whole. The release tells other threads, unless it is held twice."""
        if self._depth > 1:
            self.change(f"{_SITE}:finish {self.name}")
            self._describe()
        self.is_spent = True

    def release(self) -> None:
        if self.owner is not current.run.thread:
            raise RuntimeError("cannot release un-acquired lock")
        if self._depth == 1:
            site = f"{_SITE}:release {self.name}"
            current.run.step(Operation(site, self.writing, (), Action.RELEASE))
            self._describe()
            self.owner = None
        self._depth -= 1

    def _describe(self) -> None:
        current.run.describe(f"{self.name}'s import lock")

    def _arriving(self) -> Sequence[Access]:
        return self.reading() if self.is_spent else self.writing()

    def _queue(self, me: ThreadState) -> None:
        """Of the threads in a cycle, the last to come is the one that is refused."""
        current.run.step(Operation(f"{_SITE}:ask {self.name}", self._asking, (me,), Action.READ))
        self._describe()
        if self._owners()[-1:] == [me]:
            raise DeadlockError(f"deadlock detected by {self!r}")
        _waiting[me] = self

    def _owners(self) -> list[ThreadState]:
        """Its owner, the owner of the lock that this one waits for, and so on."""
        owners: list[ThreadState] = []
        lock: ModuleLock | None = self
        while lock and lock.owner and lock.owner not in owners:
            owners.append(lock.owner)
            lock = _waiting.get(lock.owner)
        return owners

    def _asking(self, me: ThreadState) -> Sequence[Access]:
        number = object_number(_waiting)
        chain = [(number, owner.number, False) for owner in self._owners()]
        return [*self.reading(), (number, me.number, True), *chain]


def _is_held(site: Site, _function: Any, /) -> bool:
    lock = Lock.of(GLOBAL_LOCK)
    lock.read(site)
    return not lock.look()


declare(
    "importlib._bootstrap", {"_get_module_lock": lambda _site, _f, name: ModuleLock.named(name)}
)
declare(
    "_imp",
    {
        "acquire_lock": lambda site, _function: Lock.of(GLOBAL_LOCK).acquire(site) and None,
        "release_lock": lambda site, _function: Lock.of(GLOBAL_LOCK).release(site),
        "lock_held": _is_held,
    },
)
