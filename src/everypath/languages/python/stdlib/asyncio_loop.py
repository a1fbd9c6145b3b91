"""asyncio's standard event loop, on the virtual clock.

One turn of the loop is modelled, and the rest of asyncio runs as it is. Which task goes next, and
whether the loop is held up until a timer falls due, are choices.
"""

import heapq
import sys
from itertools import pairwise
from typing import Any

from everypath.languages.python import inputs
from everypath.languages.python.heap.flags import RunAborted, Unobserved, live
from everypath.languages.python.heap.identity import object_number
from everypath.languages.python.memory import attributes
from everypath.languages.python.memory.accesses import hooked, observe, save_for_undo
from everypath.languages.python.memory.footprints import measuring, reading_all
from everypath.languages.python.memory.registry import declare, models
from everypath.languages.python.runtime import current, readings
from everypath.languages.python.runtime.clock import SECOND
from everypath.languages.python.runtime.resources import Resource
from everypath.model.accesses import Site
from everypath.model.traces import Action

_TURN = "asyncio:EventLoop:turn"
# While a loop has real sockets it waits on them for real, this long at a time.
REAL_WAIT = 0.05
# Timers of equal length fall due in the order in which they were set, however slow that was.
_SAME_DELAY = 0.0005


class _Wakeup(Resource):
    """Stands for the socket through which other threads wake the loop."""

    def __init__(self, loop: Any) -> None:
        super().__init__(loop, "wakeup")
        self.is_sent = False
        self.idle_loop: Any = None  # kept only while it waits, so that it dies when it would

    def is_ready(self) -> bool:
        return self.is_sent

    def awaited(self, subject: str) -> str:
        tasks = sorted(map(_whereabouts, sys.modules["asyncio"].all_tasks(self.idle_loop)))
        return f"its tasks, which all wait: {', '.join(tasks)}"


def _whereabouts(task: Any) -> str:
    coroutine = task.get_coro()
    frame = getattr(coroutine, "cr_frame", None)
    if frame is None:
        return _label(task)
    return f"{_label(task)} at {frame.f_code.co_filename.rpartition('/')[2]}:{frame.f_lineno}"


def _label(task: Any) -> str:
    return str(getattr(task.get_coro(), "__name__", "task"))


@models("asyncio.selector_events.BaseSelectorEventLoop", "_write_to_self")
def _wake(_site: Site, _function: Any, /, loop: Any) -> None:
    wakeup = _Wakeup.of(loop)
    wakeup.change("asyncio:EventLoop:wake", when=lambda: not wakeup.is_sent)
    wakeup.is_sent = True


@models("asyncio.base_events.BaseEventLoop", "_run_once")
def _turn(_site: Site, _function: Any, /, loop: Any) -> None:
    run = current.run
    if run.over:
        raise RunAborted
    if run.observer:
        live.watching = True
    save_for_undo(loop._ready)
    save_for_undo(loop._scheduled)
    idle = not _count_ready(loop) and not loop._stopping
    if _has_sockets(loop):
        delay = _next_delay(loop)
        _poll_sockets(loop, idle * (REAL_WAIT if delay is None else min(delay, REAL_WAIT)))
    elif idle and (delay := _next_delay(loop)) != 0:
        wakeup = _Wakeup.of(loop)
        wakeup.idle_loop, skipped = loop, run.thread.skipped
        first = loop._scheduled[:1]
        wakeup.take("asyncio:EventLoop:idle", Action.WAIT, inputs.plain(delay))
        wakeup.is_sent, wakeup.idle_loop = False, None
        if run.thread.skipped != skipped:  # its one timer is that of a later round's sleep
            first[0]._when += (run.thread.skipped - skipped) / SECOND
    _release_timers(loop)
    count = _count_ready(loop)
    if run.options.tasks == "any" and count and not loop._stopping:
        _run(_pick(loop, count))
    else:
        older = loop._scheduled.copy()
        for _ in range(count):
            _run(loop._ready.popleft())
        if len(loop._scheduled) > len(older) + 1:
            _note_close_timers(loop._scheduled, older)


def _note_close_timers(timers: list[Any], older: list[Any]) -> None:
    """The loop is held up only between turns, so timers of one turn keep their order."""
    run, known = current.run, set(map(id, older))
    times = sorted(readings.plain(timer._when) for timer in timers if id(timer) not in known)
    if any(_SAME_DELAY < later - first < run.options.slack for first, later in pairwise(times)):
        run.rest_on("that timers which one turn of an event loop sets fall due as their delays say")


def _count_ready(loop: Any) -> int:
    """Other threads add to the queue. Taking what was counted does not conflict with that."""
    if live.watching:
        observe(_TURN, measuring, loop._ready)
    return len(loop._ready)


def has_nothing_to_do(loop: Any) -> bool:
    """Whether only another thread could give the loop work, besides the task that is running."""
    asyncio = sys.modules["asyncio"]
    if not isinstance(loop, asyncio.BaseEventLoop) or _count_ready(loop):
        return False
    # A loop that keeps turning notices even what another thread does without waking it.
    attributes.read(loop, "_stopping", _TURN)
    observe(_TURN, measuring, loop._scheduled)
    with Unobserved():
        task = asyncio.current_task(loop)
    observe(_TURN, reading_all, task)
    has_timers = any(not timer._cancelled for timer in loop._scheduled)
    return not (has_timers or loop._stopping or _has_sockets(loop))


def _has_sockets(loop: Any) -> bool:
    return len(getattr(loop._selector, "_fd_to_key", ())) > 1


def _poll_sockets(loop: Any, seconds: float) -> None:
    events = hooked(loop._selector.select, _TURN)(seconds)
    hooked(loop._process_events, _TURN)(events)
    current.run.give_way(_TURN)


def _next_delay(loop: Any) -> float | None:
    scheduled = loop._scheduled
    while scheduled and scheduled[0]._cancelled:
        loop._timer_cancelled_count -= 1
        _pop_timer(loop)
    if not scheduled:
        return None
    delay: float = readings.plain(scheduled[0]._when) - hooked(loop.time, _TURN)()
    return max(delay, 0)


def _pop_timer(loop: Any) -> Any:
    with Unobserved():
        handle = heapq.heappop(loop._scheduled)
    handle._scheduled = False
    return handle


def _release_timers(loop: Any) -> None:
    """Queue the timers that are due, and those that would be if the loop were held up."""
    while (delay := _next_delay(loop)) is not None:
        if delay and not (loop._ready and _is_held_up(delay)):
            return
        hooked(loop._ready.append, _TURN)(_pop_timer(loop))


def _is_held_up(seconds: float) -> bool:
    subject = f"the loop's next timer, {seconds:.3g} s early"
    return current.run.may_be_late(_TURN, seconds + 1 / SECOND, subject)


def _task_of(handle: Any) -> Any:
    owner = getattr(handle._callback, "__self__", None)
    return owner if isinstance(owner, sys.modules["asyncio"].Task) else None


def _pick(loop: Any, count: int) -> Any:
    """Any ready task may be slow, but none overtakes a plain callback."""
    ready = loop._ready
    options = 1
    while options < count and _task_of(ready[options - 1]):
        options += 1
    index = current.run.choose(options)
    handle = ready[index]
    del ready[index]
    return handle


def _run(handle: Any) -> None:
    if handle._cancelled:
        return
    run = current.run
    thread = run.thread
    thread.effects += 1
    thread.callbacks += 1
    if run.observer and (task := _task_of(handle)):
        run.observer.switch_task(thread, (object_number(task), _label(task)))
    try:
        hooked(handle._run, _TURN)()
    finally:
        if run.observer:
            run.observer.switch_task(thread, None)


def run_coroutine(coroutine: Any) -> None:
    """Run an `async def` test."""
    try:
        import asyncio

        hooked(asyncio.run, _TURN)(coroutine)
    finally:
        if not coroutine.cr_running:
            coroutine.close()


# Its cache of types would make every two loops conflict.
declare("asyncio.coroutines", {"iscoroutine": lambda _site, function, value: function(value)})
