"""`alarm` and `setitimer`, on the virtual clock. Each setting of the timer is a daemon thread."""

import _signal  # type: ignore[import-not-found]
from errno import EINVAL
from functools import partial
from math import ceil
from os import strerror
from typing import Any, Final

from everypath.languages.python import inputs
from everypath.languages.python.memory.registry import models
from everypath.languages.python.runtime import current
from everypath.languages.python.runtime.clock import SECOND
from everypath.languages.python.runtime.operations import Operation, Waitable
from everypath.languages.python.runtime.resources import Resource
from everypath.languages.python.runtime.threads import ThreadState
from everypath.languages.python.sync import claims
from everypath.languages.python.world.signal_delivery import Blocked, signals
from everypath.languages.python.world.signals import whole
from everypath.model.accesses import Site
from everypath.model.limits import LimitKind
from everypath.model.traces import Action

_DUE: Final[Site] = "signal:setitimer:it is due"
_TICK: Final = 1e-6


class _Setting(Waitable):
    """Ready once the timer no longer has it."""

    follows_last_write = False

    def __init__(self, timer: "_Timer", seconds: float, interval: float) -> None:
        self.timer, self.watched = timer, timer.watched
        self.seconds, self.interval = seconds, interval
        self.since = current.run.clock.time_of(current.run.thread)

    def is_ready(self) -> bool:
        return self.timer.setting is not self


class _Timer(Resource):
    def __init__(self, module: object) -> None:
        super().__init__(module, "timer")
        self.setting: _Setting | None = None

    def shown(self) -> tuple[float, float]:
        """The time left, and the interval."""
        if not (setting := self.setting):
            return 0.0, 0.0
        run = current.run
        run.clock.use(0)  # the time is now part of the state
        passed = (run.clock.time_of(run.thread) - setting.since) / SECOND
        return max(round(setting.seconds - passed - _TICK, 6), _TICK), setting.interval

    def set(self, site: Site, seconds: float, interval: float) -> tuple[float, float]:
        run = current.run
        if not seconds or run.over:
            self.change(site, when=lambda: self.setting)
            before, self.setting = self.shown(), None
            return before
        run.inputs.settle()
        claims.let_threads_run()
        run.step(Operation(site, self.writing, (), Action.START))
        run.describe("the alarm")
        self.note_write()
        before, self.setting = self.shown(), _Setting(self, seconds, interval)
        thread = run.spawn(True, partial(run_thread, self.setting))
        thread.label, thread.signal_mask = "the alarm", -1
        run.launch(thread)
        return before


def run_thread(setting: _Setting, thread: ThreadState) -> None:
    run, timer, state = current.run, setting.timer, signals()
    while not run.wait(_DUE, Action.WAIT, setting, timer.reading, setting.seconds):
        run.describe("its time")
        state.prepare_to_send(_DUE)
        with state.tripping():
            state.step_to_send(_DUE, _signal.SIGALRM, *timer.writing())
            if setting.is_ready():
                run.describe("is cancelled just in time")
                break
            setting.seconds, setting.since = setting.interval, run.clock.time_of(thread)
            timer.setting = setting if setting.interval else None
            state.generate(Blocked(_signal.SIGALRM, None, True))
        if not setting.interval:
            break
    run.retire()


def _seconds(value: Any) -> float:
    """Rounded up to what the kernel is told."""
    if not isinstance(value := inputs.plain(value), float):
        value = whole(value)
    if value < 0:
        raise _signal.ItimerError(EINVAL, strerror(EINVAL))
    return ceil(round(float(value.real) * 1e6, 3)) / 1e6


def _is_real_time(which: Any) -> bool:
    if whole(which) not in (_signal.ITIMER_REAL, _signal.ITIMER_VIRTUAL, _signal.ITIMER_PROF):
        raise _signal.ItimerError(EINVAL, strerror(EINVAL))
    return bool(whole(which) == _signal.ITIMER_REAL)


@models("_signal", "alarm")
def _alarm(site: Site, _function: Any, /, seconds: Any) -> int:
    left, _ = _Timer.of(_signal).set(site, whole(seconds) % 2**32, 0.0)
    return max(int(left + 0.5), 1) if left else 0


@models("_signal", "setitimer")
def _set(site: Site, _function: Any, /, which: Any, seconds: Any, interval: Any = 0) -> Any:
    first, later = _seconds(seconds), _seconds(interval)
    if _is_real_time(which):
        return _Timer.of(_signal).set(site, first, later)
    if first:
        current.run.cut(LimitKind.UNMODELLED, "the test sets a timer on the processor's time")
    return 0.0, 0.0


@models("_signal", "getitimer")
def _get(site: Site, _function: Any, /, which: Any) -> tuple[float, float]:
    if not _is_real_time(which):
        return 0.0, 0.0
    (timer := _Timer.of(_signal)).read(site)
    current.run.thread.outside_reads += 1
    return timer.shown()
