"""queue.SimpleQueue, which is written in C. The real queue holds the items."""

from _queue import Empty, SimpleQueue
from collections import deque
from collections.abc import Sequence
from typing import Any

from everypath.languages.python import inputs
from everypath.languages.python.heap.flags import live
from everypath.languages.python.heap.identity import object_number
from everypath.languages.python.memory.accesses import save_for_undo
from everypath.languages.python.runtime.clock import Timer
from everypath.languages.python.runtime.operations import Blocking, Operation, fixed
from everypath.languages.python.sync.timing import timer
from everypath.model.accesses import Access, Site
from everypath.model.traces import Action


class _Ends:
    """Puts conflict with puts, and gets with gets. A get that waits just follows its put."""

    def __init__(self, queue: Any) -> None:
        self.number = object_number(queue)
        self.puts = deque([-1] * SimpleQueue.qsize(queue))
        self.last_get = -1

    def polling(self) -> Sequence[Access]:
        return (self.number, "head", bool(self.puts)), (self.number, "tail", False)


class _Get(Blocking):
    waits = False

    def __init__(self, site: Site, ends: _Ends, timeout: Timer | None) -> None:
        super().__init__(site, Action.WAIT, timeout)
        self.watched = (ends.number,)
        self._ends = ends

    def ready(self) -> bool:
        return bool(self._ends.puts)

    def accesses(self) -> Sequence[Access]:
        return self._ends.polling() if self.timer else ((self._ends.number, "head", True),)

    def causes(self) -> tuple[int, ...]:
        put = self._ends.puts[0]
        return (put,) if put >= 0 and not self.timer else ()

    def rivals(self) -> tuple[int, ...]:
        return (self._ends.last_get,) if self._ends.last_get >= 0 else ()


def _ends(queue: Any) -> _Ends:
    save_for_undo(queue)
    return live.run.state(object_number(queue), _Ends, queue)


def _put(site: Site, method: Any, /, item: Any, block: Any = True, timeout: Any = None) -> None:
    ends = _ends(method.__self__)
    live.run.step(fixed(site, Action.WRITE, (ends.number, "tail", True)))
    ends.puts.append(live.run.scheduler.current.last_step)
    SimpleQueue.put(method.__self__, item)


def _get(site: Site, method: Any, /, block: Any = True, timeout: Any = None) -> Any:
    ends, timeout = _ends(method.__self__), inputs.plain(timeout)
    if block and timeout is not None and timeout < 0:
        raise ValueError("'timeout' must be a non-negative number")
    if block and timeout != 0:
        live.run.step(_Get(site, ends, timer(timeout)))
    else:
        live.run.step(Operation(site, ends.polling, (), Action.WRITE))
    if not ends.puts:
        raise Empty
    ends.puts.popleft()
    ends.last_get = live.run.scheduler.current.last_step
    return SimpleQueue.get_nowait(method.__self__)


def _inspect(site: Site, method: Any, /) -> Any:
    number = _ends(method.__self__).number
    live.run.step(fixed(site, Action.READ, (number, "head", False), (number, "tail", False)))
    return method()


METHODS: dict[str, Any] = {
    "put": _put,
    "put_nowait": _put,
    "get": _get,
    "get_nowait": lambda site, method: _get(site, method, block=False),
    "empty": _inspect,
    "qsize": _inspect,
}
