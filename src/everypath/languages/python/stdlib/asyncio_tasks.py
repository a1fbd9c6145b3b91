"""What asyncio's C code does to tasks, and its record of them as one location for each loop.

Up to Python 3.13 every loop shares one weak set of all tasks, so loops that never meet would
conflict at each task.
"""

import sys
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from sys import getrefcount
from types import BuiltinFunctionType, CoroutineType
from typing import Any
from weakref import WeakSet

from everypath.languages.python.heap.flags import Unobserved, live
from everypath.languages.python.heap.identity import object_number
from everypath.languages.python.memory.accesses import observe, perform, save_for_undo
from everypath.languages.python.memory.footprints import STORES, reading_all, writing_all
from everypath.languages.python.memory.interpreter_records import observe_resuming
from everypath.languages.python.memory.iteration import TEMPORARY
from everypath.languages.python.memory.native_calls import OPAQUE, STORING, calling_back
from everypath.languages.python.memory.registry import declare, models, table
from everypath.languages.python.memory.set_order import member
from everypath.languages.python.runtime import current
from everypath.languages.python.stdlib import collector
from everypath.model.accesses import Access, Site
from everypath.model.limits import LimitKind

_KEEPING = replace(OPAQUE, first=STORES, rest=STORES)
_RUN_IN_CONTEXT = calling_back(_KEEPING, 0)


def _touching(loop: Any, writes: bool) -> Sequence[Access]:
    return ((object_number(loop), "tasks", writes),)


def _listing(loop: Any) -> Sequence[Access]:
    """Any step of a task may finish it, and so take it off the list."""
    return *_touching(loop, False), (object_number(loop), "current task", False)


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
        observe("asyncio:EventLoop:all tasks", _listing, loop)
    return _reviving(partial(function, loop))


@models("_asyncio", "all_tasks")
def _all_native_tasks(site: Site, function: Any, /, *args: Any, **kwargs: Any) -> Any:
    loop = args[0] if args else kwargs.get("loop")
    if live.watching and loop is not None:
        observe("asyncio:EventLoop:all tasks", _listing, loop)
    return _reviving(partial(table["<stdlib>.*"], site, function, *args, **kwargs))


def _reviving(find_tasks: Callable[[], Any]) -> Any:
    """A task that nothing refers to can be collected while it waits."""
    if find_tasks():
        collector.before_revival()
    return find_tasks()


@models("_contextvars.Context", "run")
def _run_in_context(site: Site, method: Any, /, *args: Any, **kwargs: Any) -> Any:
    """A task's step changes the task before its coroutine goes on, and again afterwards."""
    if live.watching and args and is_task_step(args[0]):
        native, task = sys.modules.get("_asyncio"), args[0].__self__
        if native and issubclass(type(task), native.Task):
            step = partial(perform, "asyncio:Task:step", _stepping, (task,), args[0])
            args = (lambda *given: step(given), *args[1:])
    return _RUN_IN_CONTEXT(site, method, *args, **kwargs)


def is_task_step(callback: Any) -> bool:
    if type(callback) is BuiltinFunctionType:
        return callback.__name__ == "task_wakeup"
    return type(callback).__name__ == "TaskStepMethWrapper"


def awaiting(value: Any, site: Site) -> Any:
    """`await` looks whether a future is done. Only finishing it can see the task's callback."""
    if live.watching and type(value) is not CoroutineType:
        native = sys.modules.get("_asyncio")
        if native and issubclass(type(value), native.Future):
            observe(site, reading_all, value)
    elif live.watching and getrefcount(value) > TEMPORARY:  # another thread may await it too
        observe_resuming(site, value)
    return value


def _stepping(task: Any) -> Sequence[Access]:
    loop = sys.modules["_asyncio"].Future._loop.__get__(task)
    return (*writing_all(task), (object_number(loop), "current task", True))


@models("_asyncio asyncio.tasks", "current_task")
def _current_task(site: Site, function: Any, /, loop: Any = None) -> Any:
    if live.watching and loop is not None:
        observe(site, tuple, [(object_number(loop), "current task", False)])
        is_foreign = loop is not sys.modules["_asyncio"]._get_running_loop()
        # From 3.14 it is kept for each real thread, and a greenlet that waits has set its aside.
        if is_foreign and sys.version_info >= (3, 14) and getattr(loop, "_thread_id", None):
            current.run.limit(LimitKind.UNMODELLED, "a thread asks for another's current task")
    return function(loop)


@models("_asyncio.Future _asyncio.Task", "done cancelled")
def _is_done(site: Site, method: Any, /, *args: Any, **kwargs: Any) -> Any:
    """Polling another thread's future is no wait: C code may cancel it as it is awaited."""
    future, native = method.__self__, sys.modules["_asyncio"]
    if live.watching:
        is_foreign = native.Future._loop.__get__(future) is not native._get_running_loop()
        current.run.thread.effects += is_foreign and not issubclass(type(future), native.Task)
        observe(site, reading_all, future)
    return method(*args, **kwargs)


@models("_asyncio.Task", "cancel")
def _cancel(site: Site, method: Any, /, *args: Any, **kwargs: Any) -> Any:
    """It cancels what the task waits for, and so on down."""
    native, future = sys.modules["_asyncio"], method.__self__
    awaited: dict[int, Any] = {}
    while live.watching and issubclass(type(future), native.Task) and id(future) not in awaited:
        awaited[id(future)] = future = native.Task._fut_waiter.__get__(future)
    accesses = [writing_all(each)[0] for each in awaited.values() if each is not None]
    return _KEEPING.touching(accesses)(site, method, *args, **kwargs)


# These depend only on what their own thread does, so a loop that calls one can be a wait.
declare("_asyncio", {"get_running_loop _get_running_loop": STORING})
