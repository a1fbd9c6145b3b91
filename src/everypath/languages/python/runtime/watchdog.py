"""Ends a run that is blocked in a call that we do not model, or that has outlived its time."""

import _signal  # type: ignore[import-not-found]
from time import monotonic, process_time
from types import FrameType

from everypath.languages.python.heap import stacks
from everypath.languages.python.heap.flags import RunAborted, live, log
from everypath.languages.python.runtime import current
from everypath.model.limits import LimitKind
from everypath.model.runs import Ending

INTERVAL = 0.1
RETRY = 0.001
BLOCKED_SECONDS = 2.0
# A run whose own code has made this many logged accesses for each allowed step is cut.
ACCESSES_PER_STEP = 3


class Watchdog:
    def __init__(self) -> None:
        self._where: object = None
        self._still = 0
        self._processor_time = 0.0
        self.displaced: object = None  # the handler that the tested code had

    def start(self) -> None:
        displaced = _signal.signal(_signal.SIGALRM, self._look)
        if self.displaced is None:
            self.displaced = displaced
        _signal.setitimer(_signal.ITIMER_REAL, INTERVAL, INTERVAL)

    def stop(self) -> None:
        _signal.setitimer(_signal.ITIMER_REAL, 0)

    def _look(self, _number: int, frame: FrameType | None) -> None:
        if not live.on or frame is None:
            self._where = None
            return
        run = current.run
        if self._is_blocked((id(run), id(frame), frame.f_lasti, run.fuel, len(log))):
            message = f"a call that is not modelled blocked for {BLOCKED_SECONDS:g} s"
            run.limit(LimitKind.BLOCKED, message, frame)
            self._stop_run()
        elif monotonic() > run.deadline or len(log) > ACCESSES_PER_STEP * run.options.max_steps:
            if run.over:
                return
            # Our own code is never interrupted: it sees the fuel gone at its next step.
            run.fuel = 0
            if not stacks.is_ours(frame.f_code):
                run.note_exhaustion()
                self._stop_run()
            _signal.setitimer(_signal.ITIMER_REAL, RETRY, INTERVAL)  # a `for` may take no step

    def _is_blocked(self, where: object) -> bool:
        if where != self._where or process_time() - self._processor_time > BLOCKED_SECONDS / 4:
            self._where, self._still, self._processor_time = where, 0, process_time()
        self._still += 1
        return self._still * INTERVAL > BLOCKED_SECONDS

    def _stop_run(self) -> None:
        self._where = None
        run = current.run
        if run.on_real_threads and run.thread is not run.main:
            # Signals come to the main thread, and a real thread cannot be unwound from there.
            run.leave_threads()
            raise RunAborted
        run.stop(Ending.TRUNCATED)


watchdog = Watchdog()
