"""Runs a program's jobs on plain CPython, and switches them wherever it checks its eval breaker.

That is where it would hand the GIL over. A signal that is always pending makes each check call a
handler, and each job is a greenlet, so every schedule can be enumerated. No rule about where those
checks are is written here. Only waiting is imitated, by a lock and a queue that look like C's.
"""

import _thread
import marshal
import queue
import signal
import threading
from collections.abc import Callable
from contextlib import ExitStack
from functools import partial
from types import FrameType
from typing import Any
from unittest.mock import patch

from greenlet import greenlet

from switches.programs import PRELUDE, Program

# After this many checks in a row a job may be spinning, so the next one gets a turn.
LONGEST_TURN = 40
MAX_TURNS = 1000
_SIGNAL = int(signal.SIGUSR1)


class _Trip:
    """`_TRIP[number]` makes a signal pending. Unlike a call, it has no check after it."""

    __getitem__ = staticmethod(_thread.interrupt_main)


_TRIP: Any = _Trip()


def _as_c(method: Callable[..., Any]) -> Any:
    """A call of a `partial` is one of C code."""

    def call(*args: Any) -> Any:
        result = method(*args)
        _TRIP[_SIGNAL]
        return result

    def get(self: object) -> Any:
        bound = partial(call, self)
        _TRIP[_SIGNAL]
        return bound

    return property(get)


def _wait_until(is_ready: Callable[[], object]) -> bool:
    """Returns whether it had to wait."""
    if is_ready():
        return False
    greenlet.getcurrent().parent.switch(is_ready)
    return True


class _Lock:
    is_held = False

    def _acquire(self, blocking: bool = True) -> bool:
        if self.is_held and not blocking:
            return False
        has_waited = _wait_until(lambda: not self.is_held)
        self.is_held = True
        if has_waited:  # it has the lock, and has yet to get the GIL back
            greenlet.getcurrent().parent.switch(None)
        return True

    def _release(self, *_: object) -> None:
        self.is_held = False

    acquire = __enter__ = _as_c(_acquire)
    release = __exit__ = _as_c(_release)
    locked = _as_c(lambda self: self.is_held)


class _Queue:
    size = 0

    def _put(self, _item: object) -> None:
        self.size += 1

    def _get(self) -> None:
        _wait_until(lambda: self.size)
        self.size -= 1

    put, get = _as_c(_put), _as_c(_get)


def _new_lock() -> _Lock:
    lock = _Lock()
    _TRIP[_SIGNAL]
    return lock


def _at_check(_number: int, frame: FrameType | None) -> None:
    job = greenlet.getcurrent()
    if frame and frame.f_code.co_filename != __file__ and job.parent:
        job.parent.switch(None)
        _TRIP[_SIGNAL]


def _live(job: Callable[[], None], errors: list[str]) -> None:
    try:
        _TRIP[_SIGNAL]
        job()
    except Exception as error:
        errors.append(type(error).__name__)


def _run(make: Callable[[], Any], plan: dict[int, int]) -> tuple[str, list[tuple[int, int, bool]]]:
    """The outcome, and each other choice: its turn, its job, and whether that would preempt."""
    jobs, outcome = make()
    errors: list[str] = []
    threads = [greenlet(partial(_live, job, errors)) for job in jobs]
    awaited: list[Any] = [None] * len(jobs)
    others, last, turn, in_a_row = [], -1, 0, 0
    while unfinished := [n for n, thread in enumerate(threads) if not thread.dead]:
        ready = [n for n in unfinished if awaited[n] is None or awaited[n]()]
        if not ready or turn > MAX_TURNS:
            return "deadlock", others
        goes_on = last in ready and in_a_row < LONGEST_TURN
        usual = last if goes_on else min(ready, key=lambda n: (n <= last, n))
        chosen = plan.get(turn, usual)
        if turn > max(plan, default=-1):
            others += [(turn, n, last in ready) for n in ready if n != usual]
        in_a_row, last, turn = in_a_row + 1 if chosen == last else 0, chosen, turn + 1
        awaited[chosen] = threads[chosen].switch()
    return repr((outcome(), sorted(errors))), others


def outcomes(program: Program, most_runs: int) -> tuple[set[str], bool]:
    """Those of the schedules with the fewest preemptions, and whether that was all of them."""
    names: dict[str, Any] = {"__name__": "plain"}
    exec(PRELUDE, names)
    # Code that has run is specialised, which only takes checks away. So each run gets new code.
    code = marshal.dumps(compile(program.source, "program", "exec"))
    found: set[str] = set()
    plans: list[dict[int, int]] = [{}]
    later: list[dict[int, int]] = []
    with ExitStack() as stack:
        stack.callback(signal.signal, _SIGNAL, signal.signal(_SIGNAL, _at_check))
        stack.enter_context(patch.multiple(threading, Lock=_Lock, _allocate_lock=_new_lock))
        stack.enter_context(patch.object(queue, "SimpleQueue", _Queue))
        for _ in range(most_runs):
            exec(marshal.loads(code), names)
            plan = plans.pop()
            outcome, others = _run(names[f"make_{program.seed}"], plan)
            found.add(outcome)
            for turn, job, preempts in others:
                (later if preempts else plans).append({**plan, turn: job})
            if not plans:
                plans, later = later, []
            if not plans:
                break
    return found, not plans
