"""queue.Queue, LifoQueue and PriorityQueue."""

from collections import deque
from collections.abc import Sequence
from heapq import heappop, heappush
from sys import modules
from typing import Any

from everypath.languages.python.heap.flags import live, reentry
from everypath.languages.python.memory.consumers import has_changeable_entries
from everypath.languages.python.memory.registry import declare
from everypath.languages.python.runtime import current
from everypath.languages.python.runtime.operations import Operation, Waitable, fixed
from everypath.languages.python.sync import conditions
from everypath.languages.python.sync.claims import (
    IN_CONDITION,
    Claim,
    Code,
    claiming,
    describe_result,
    is_flag,
    is_free,
    is_timeout,
)
from everypath.languages.python.sync.supplies import Supply
from everypath.model.accesses import WHOLE, Access, Site
from everypath.model.traces import Action

_GET, _PUT, _JOIN = map(IN_CONDITION.format, (11, 12, 13))
_CONDITIONS = "not_empty", "not_full", "all_tasks_done"


class _Items(Supply["_Queue"]):
    def count(self) -> int:
        return len(self.claim.subject.queue)

    def is_closed(self) -> bool:
        return self.claim.is_shut_down()


class _Room(Supply["_Queue"]):
    def count(self) -> int:
        queue = self.claim.subject
        return 0 if self.is_closed() else queue.maxsize - len(queue.queue)

    def is_closed(self) -> bool:
        return self.claim.is_shut_down()


class _AllDone(Waitable):
    follows_last_write = False

    def __init__(self, claim: "_Queue") -> None:
        self.claim, self.watched = claim, claim.watched

    def is_ready(self) -> bool:
        return not self.claim.subject.unfinished_tasks


class _Queue(Claim):
    code = Code(
        "queue:Queue:its own code",
        {
            "queue": "Queue LifoQueue PriorityQueue Full ShutDown deque heappush heappop time",
            "threading": conditions.PARTS,
        },
    )
    classes = "queue", "Queue", "LifoQueue", "PriorityQueue"
    private = frozenset(["queue", "mutex", "unfinished_tasks", "is_shutdown", *_CONDITIONS])

    def __init__(self, queue: Any) -> None:
        super().__init__(queue)
        self.kind = type(queue).__name__
        # Only with the oldest first does a later put leave a get as it is.
        self.tail = "tail" if self.kind == "Queue" else "head"
        self.items = _Items(self, "head", self.tail)
        self.room = _Room(self, self.tail, "head") if queue.maxsize > 0 else None
        self.all_done = _AllDone(self)

    @classmethod
    def fits(cls, subject: Any) -> bool:
        items, kind = subject.queue, type(subject).__name__
        return (
            super().fits(subject)
            and cls.takes(subject.maxsize, subject.unfinished_tasks)
            and type(vars(subject).get("is_shutdown", False)) is bool
            and type(items) is (deque if kind == "Queue" else list)
            and getattr(items, "maxlen", None) is None
            and not 0 < subject.maxsize < len(items)
            and not (kind == "PriorityQueue" and has_changeable_entries(items))
            and is_free(subject.mutex)
            and all(conditions.is_idle(getattr(subject, n), subject.mutex) for n in _CONDITIONS)
        )

    @classmethod
    def inside(cls, subject: Any) -> list[Any]:
        waiters = [getattr(subject, name)._waiters for name in _CONDITIONS]
        return [vars(subject), subject.queue, subject.mutex, *waiters]

    def is_shut_down(self) -> bool:
        return getattr(self.subject, "is_shutdown", False)

    def put(self, site: Site, item: Any, block: Any, timeout: Any) -> None:
        if self.room is None:
            current.run.step(Operation(site, self._putting, (), Action.WRITE))
            if self.is_shut_down():
                raise modules["queue"].ShutDown
        elif not self.room.take(_PUT, self._seconds(block, timeout)):
            raise modules["queue"].ShutDown if self.is_shut_down() else modules["queue"].Full
        queue = self.subject
        if self.kind != "PriorityQueue":
            queue.queue.append(item)
        elif has_changeable_entries(None, item):
            self.code.give_up()
        else:
            self._sift(heappush, item)
        if not queue.unfinished_tasks:
            self.all_done.races_with = (current.run.thread.last_step,)
        queue.unfinished_tasks += 1
        self.items.note_adding()

    def get(self, _site: Site, block: Any, timeout: Any) -> Any:
        if not self.items.take(_GET, self._seconds(block, timeout)):
            raise modules["queue"].ShutDown if self.is_shut_down() else modules["queue"].Empty
        items = self.subject.queue
        if self.kind == "PriorityQueue":
            item = self._sift(heappop)
        else:
            item = items.popleft() if self.kind == "Queue" else items.pop()
        if self.room:
            self.room.note_adding()
        describe_result(item)
        return item

    def task_done(self, site: Site) -> None:
        # Without the puts before it, it might be one too many.
        accesses = (self.number, "tasks", True), (self.number, self.tail, False)
        current.run.step(fixed(site, Action.WRITE, *accesses))
        if self.subject.unfinished_tasks <= 0:
            self.code.give_up()
        self.subject.unfinished_tasks -= 1
        current.run.thread.effects += 1

    def join(self, _site: Site) -> None:
        current.run.wait(_JOIN, Action.WAIT, self.all_done, self._joining)

    def size(self, site: Site) -> int:
        return self._look(site, lambda size: size)  # type: ignore[no-any-return]

    def is_empty(self, site: Site) -> bool:
        return self._look(site, lambda size: not size)  # type: ignore[no-any-return]

    def is_full(self, site: Site) -> bool:
        return self._look(site, lambda size: 0 < self.subject.maxsize <= size)  # type: ignore[no-any-return]

    def shut_down(self, site: Site, immediate: Any) -> None:
        run, queue = current.run, self.subject
        if not is_flag(immediate):
            self.code.give_up()
        run.step(fixed(site, Action.WRITE, (self.number, WHOLE, True)))
        run.thread.effects += 1
        queue.is_shutdown = True
        if immediate and queue.queue:
            # The real code would compare them, or run their finalisers, under its lock.
            if self.kind == "PriorityQueue" or run.tracks_deaths:
                self.code.give_up()
            queue.unfinished_tasks = max(queue.unfinished_tasks - len(queue.queue), 0)
            queue.queue.clear()
            self.items.note_emptying()

    def _look(self, site: Site, answer: Any) -> Any:
        current.run.step(Operation(site, self.items.looking, (), Action.READ))
        describe_result(result := answer(self.items.count()))
        return result

    def _putting(self) -> Sequence[Access]:
        return ((self.number, self.tail, not self.is_shut_down()),)

    def _joining(self) -> Sequence[Access]:
        return (self.number, "tasks", False), (self.number, self.tail, False)

    def _seconds(self, block: Any, timeout: Any) -> Any:
        if not (is_flag(block) and is_timeout(timeout)):
            self.code.give_up()
        if block and timeout is not None and timeout < 0:
            self.code.give_up()
        return timeout if block else 0

    def _sift(self, function: Any, *item: Any) -> Any:
        """It is part of the step only as long as C does all the comparing, with no error."""
        if live.symbolic:
            self.code.give_up()
        reentry[:] = [self.code.give_up]
        try:
            return function(self.subject.queue, *item)
        except Exception:
            self.code.give_up()
        finally:
            reentry.clear()


declare(
    "queue.Queue",
    {
        "__init__": _Queue.initialise,
        "put": claiming(_Queue, _Queue.put),
        "get": claiming(_Queue, _Queue.get),
        "task_done": claiming(_Queue, _Queue.task_done),
        "join": claiming(_Queue, _Queue.join),
        "qsize": claiming(_Queue, _Queue.size),
        "empty": claiming(_Queue, _Queue.is_empty),
        "full": claiming(_Queue, _Queue.is_full),
        "shutdown": claiming(_Queue, _Queue.shut_down),
    },
)
