"""asyncio's weak set of all tasks, as one location for each loop.

Up to Python 3.13 every loop shares that set, so loops that never meet would conflict at each task.
"""

import sys
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any
from weakref import WeakSet

from everypath.languages.python.heap.flags import Unobserved, live
from everypath.languages.python.heap.identity import object_number
from everypath.languages.python.memory.accesses import observe, save_for_undo
from everypath.languages.python.memory.footprints import reading_all
from everypath.languages.python.memory.native_calls import OPAQUE, STORING
from everypath.languages.python.memory.registry import declare, models, table
from everypath.languages.python.memory.set_order import member
from everypath.languages.python.stdlib import collector
from everypath.model.accesses import Access, Site


def _touching(loop: Any, writes: bool) -> Sequence[Access]:
    return ((object_number(loop), "tasks", writes),)


class _Registry(WeakSet[Any]):
    data: set[Any]

    def add(self, task: Any) -> None:
        if live.on:
            save_for_undo(self.data)
        if live.watching:
            observe("asyncio:EventLoop:new task", _touching, task.get_loop(), True)
        member(task)
        with Unobserved():
            super().add(task)


def take_over() -> None:
    """asyncio's C code holds the set, so it is changed in place."""
    tasks = sys.modules.get("asyncio.tasks")
    registry: Any = getattr(tasks, "_scheduled_tasks", getattr(tasks, "_all_tasks", None))
    if type(registry) is not WeakSet:
        return
    remove = vars(registry)["_remove"]

    def remove_unobserved(reference: object) -> None:
        with Unobserved():
            remove(reference)

    vars(registry)["_remove"] = remove_unobserved
    registry.__class__ = _Registry


@models("asyncio.tasks", "all_tasks")
def _all_tasks(_site: Site, function: Any, /, loop: Any) -> Any:
    asyncio = sys.modules["asyncio"]
    loop = asyncio.get_running_loop() if loop is None else loop
    if live.watching:
        observe("asyncio:EventLoop:all tasks", _touching, loop, False)
    return _reviving(partial(function, loop))


@models("_asyncio", "all_tasks")
def _all_native_tasks(site: Site, function: Any, /, *args: Any, **kwargs: Any) -> Any:
    return _reviving(partial(table["<stdlib>.*"], site, function, *args, **kwargs))


def _reviving(find_tasks: Callable[[], Any]) -> Any:
    """A task that nothing refers to can be collected while it waits."""
    if find_tasks():
        collector.before_revival()
    return find_tasks()


@models("_asyncio.Future _asyncio.Task", "done cancelled")
def _is_done(site: Site, method: Any, /, *args: Any, **kwargs: Any) -> Any:
    """C code finishes a task with no access, so only its own loop's thread can wait for that."""
    future, asyncio = method.__self__, sys.modules["asyncio"]
    if asyncio.Future._loop.__get__(future) is not asyncio._get_running_loop():
        return OPAQUE(site, method, *args, **kwargs)
    if live.watching:
        observe(site, reading_all, future)
    return method(*args, **kwargs)


# These depend only on what their own thread does, so a loop that calls one can be a wait.
declare("_asyncio", {"get_running_loop _get_running_loop": STORING})
