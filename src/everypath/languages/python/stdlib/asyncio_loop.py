"""asyncio's standard event loop, on the virtual clock.

One turn of the loop is modelled, and the rest of asyncio runs as it is. Which task goes next, and
whether the loop is held up until a timer falls due, are choices.
"""

import heapq
import sys
from typing import Any

from everypath.languages.python import inputs
from everypath.languages.python.heap.flags import RunAborted, Unobserved, live
from everypath.languages.python.heap.identity import object_number
from everypath.languages.python.heap.stacks import name_in_run
from everypath.languages.python.memory import attributes
from everypath.languages.python.memory.accesses import hooked, observe, save_for_undo
from everypath.languages.python.memory.declining import DECLINED
from everypath.languages.python.memory.footprints import measuring, reading_all, writing_all
from everypath.languages.python.memory.registry import declare, models
from everypath.languages.python.runtime import current, readings
from everypath.languages.python.runtime.clock import SECOND
from everypath.languages.python.runtime.operations import Footprint, fixed
from everypath.languages.python.runtime.resources import Resource
from everypath.languages.python.stdlib import asyncio_delays
from everypath.model.accesses import SIZE, Site, conflict
from everypath.model.traces import Action

_TURN = "asyncio:EventLoop:turn"
_WAKE = "asyncio:EventLoop:wake"
_IDLE = "asyncio:EventLoop:idle"
_TIMERS = "asyncio:EventLoop:timers"


class _Wakeup(Resource):
    """Stands for the socket through which other threads wake a loop that has no other."""

    bookkeeping = ("_queue", "news_at")

    def __init__(self, loop: Any) -> None:
        super().__init__(loop, "wakeup")
        self.is_sent = False
        self._queue = object_number(loop._ready)
        self.watched = (self.number, self._queue)
        # The step that queued a callback and woke it, if it has not looked at its queue since.
        self.news_at: tuple[int, ...] = ()
        self.has_news = False
        # The loop has had other descriptors, and so uses its selector and that socket after all.
        self.is_real = False
        self.idle_loop: Any = None  # kept only while it waits, so that it dies when it would

    def is_ready(self) -> bool:
        return self.is_sent or self.has_news

    def enabled_by(self) -> tuple[int, ...]:
        return self.news_at if self.has_news and not self.is_sent else ()

    def sleep(self, seconds: float | None) -> bool:
        """Returns False if it timed out."""
        own = (self.number, "wakeup", True), *[(self._queue, SIZE, False)] * (seconds is not None)
        is_woken = current.run.wait(_IDLE, Action.WAIT, self, lambda: own, seconds)
        if is_woken:
            self.note_write()
        self.is_sent = False
        return is_woken

    def joins_last_step(self) -> bool:
        """Queuing a callback and waking the loop are one step, as nothing can tell them apart."""
        run = current.run
        steps, last = run.record.steps, run.thread.last_step
        if self.is_real or run.alone or last < 0 or last != len(steps) - 1:
            return False
        if not conflict(steps[last].accesses, [(self._queue, SIZE, False)]):
            return False
        if not self.has_news:
            self.has_news, self.news_at = True, (last,)
        return True

    def awaited(self, subject: str) -> str:
        tasks = sorted(map(_whereabouts, sys.modules["asyncio"].all_tasks(self.idle_loop)))
        return f"its tasks, which all wait: {', '.join(tasks)}"


def _whereabouts(task: Any) -> str:
    coroutine = task.get_coro()
    frame = getattr(coroutine, "cr_frame", None)
    if frame is None:
        return _label(task)
    return f"{_label(task)} at {name_in_run(frame.f_code.co_filename)}:{frame.f_lineno}"


def _label(task: Any) -> str:
    return str(getattr(task.get_coro(), "__name__", "task"))


@models("asyncio.selector_events.BaseSelectorEventLoop", "_write_to_self")
def _wake(_site: Site, _function: Any, /, loop: Any) -> Any:
    wakeup = _Wakeup.of(loop)
    if not wakeup.joins_last_step():
        is_new = wakeup.change(_WAKE, when=lambda: not (wakeup.is_sent or wakeup.is_real))
        wakeup.is_sent |= is_new
    return DECLINED if wakeup.is_real else None


@models("asyncio.base_events.BaseEventLoop", "_run_once")
def _turn(_site: Site, _function: Any, /, loop: Any) -> None:
    run = current.run
    if run.over:
        raise RunAborted
    if run.observer:
        live.watching = True
    save_for_undo(loop._ready)
    save_for_undo(loop._scheduled)
    count = _count_ready(loop)
    idle = not count and not _field(loop, "_stopping")
    if has_sockets := _has_sockets(loop):
        _select(loop, _next_delay(loop) if idle else 0)
    elif idle and (delay := _next_delay(loop)) != 0:
        wakeup = _Wakeup.of(loop)
        wakeup.idle_loop, skipped = loop, run.thread.skipped
        first = loop._scheduled[:1]
        is_woken = wakeup.sleep(inputs.plain(delay))
        asyncio_delays.note_idle(None if is_woken else first[0])
        wakeup.idle_loop = None
        if run.thread.skipped != skipped:  # its one timer is that of a later round's sleep
            first[0]._when += (run.thread.skipped - skipped) / SECOND
    if _release_timers(loop) or has_sockets or not count:
        count = _count_ready(loop)
    if not count:
        return
    turn, older = asyncio_delays.begin_turn(_TURN), loop._scheduled.copy()
    if run.options.tasks == "any" and not _field(loop, "_stopping"):
        _run(_pick(loop, count))
    else:
        for _ in range(count):
            _run(loop._ready.popleft())
    if len(loop._scheduled) > len(older):
        asyncio_delays.end_turn(turn, loop._scheduled, older)


def _field(owner: Any, name: str) -> Any:
    """An attribute of a loop or a handle, which another thread may assign."""
    return getattr(attributes.read(owner, name, f"asyncio:EventLoop:{name}"), name)


def _timers(loop: Any, footprint: Footprint = reading_all) -> list[Any]:
    if live.watching:
        observe(_TIMERS, footprint, loop._scheduled)
    timers: list[Any] = loop._scheduled
    return timers


def _count_ready(loop: Any) -> int:
    """Other threads add to the queue. Taking what was counted does not conflict with that."""
    if live.watching:
        observe(_TURN, measuring, loop._ready)
    _Wakeup.of(loop).has_news = False
    return len(loop._ready)


def has_nothing_to_do(loop: Any) -> bool:
    """Whether only another thread could give the loop work, besides the task that is running."""
    asyncio = sys.modules["asyncio"]
    if not isinstance(loop, asyncio.BaseEventLoop) or _count_ready(loop):
        return False
    # A loop that keeps turning notices even what another thread does without waking it.
    is_stopping = _field(loop, "_stopping")
    has_timers = not all(_field(timer, "_cancelled") for timer in _timers(loop).copy())
    with Unobserved():
        task = asyncio.current_task(loop)
    observe(_TURN, reading_all, task)
    return not (has_timers or is_stopping or _has_sockets(loop))


def _has_sockets(loop: Any) -> bool:
    """Or a signal's handler, which is woken through a socket too."""
    has_others = len(getattr(loop._selector, "_fd_to_key", ())) > 1
    return has_others or bool(getattr(loop, "_signal_handlers", ())) or _Wakeup.of(loop).is_real


def _select(loop: Any, seconds: float | None) -> None:
    wakeup, first = _Wakeup.of(loop), loop._scheduled[:1]
    if not wakeup.is_real:
        current.run.step(fixed(_WAKE, Action.WRITE, *wakeup.writing(), *measuring(loop._ready)))
        seconds, wakeup.is_real = 0 if wakeup.is_ready() else seconds, True
    events = hooked(loop._selector.select, _TURN)(seconds)
    if seconds != 0:
        asyncio_delays.note_idle(first[0] if first and not events else None)
    hooked(loop._process_events, _TURN)(events)


def _next_delay(loop: Any) -> float | None:
    while (timers := _timers(loop)) and _field(first := timers[0], "_cancelled"):
        loop._timer_cancelled_count -= 1
        _pop_timer(loop)
    if not timers:
        return None
    delay: float = readings.plain(first._when) - hooked(loop.time, _TURN)()
    return max(delay, 0)


def _pop_timer(loop: Any) -> Any:
    timers = _timers(loop, writing_all)
    with Unobserved():
        handle = heapq.heappop(timers)
    handle._scheduled = False
    asyncio_delays.forget(handle)
    return handle


def _release_timers(loop: Any) -> bool:
    """Queue the timers that are due, or would be if it were held up. Returns whether any was."""
    is_any = False
    while (delay := _next_delay(loop)) is not None:
        if delay and not (loop._ready and _is_held_up(delay)):
            break
        hooked(loop._ready.append, _TURN)(_pop_timer(loop))
        is_any = True
    return is_any


def _is_held_up(seconds: float) -> bool:
    subject = f"the loop's next timer, {seconds:.3g} s early"
    return current.run.may_be_late(_TURN, seconds + 1 / SECOND, subject)


def _task_of(callback: Any) -> Any:
    owner = getattr(callback, "__self__", None)
    return owner if isinstance(owner, sys.modules["asyncio"].Task) else None


def _pick(loop: Any, count: int) -> Any:
    """Any ready task may be slow, but none overtakes a plain callback."""
    ready = loop._ready
    options = 1
    while options < count and _task_of(_field(ready[options - 1], "_callback")):
        options += 1
    index = current.run.choose(options)
    handle = ready[index]
    del ready[index]
    return handle


def _run(handle: Any) -> None:
    if _field(handle, "_cancelled"):
        return
    run = current.run
    thread = run.thread
    thread.effects += 1
    thread.callbacks += 1
    if run.observer and (task := _task_of(handle._callback)):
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
