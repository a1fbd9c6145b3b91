"""How a signal gets from its sender to its handler. No real signal is sent.

As in CPython, a signal only *trips* a flag, and the main thread runs the handler at its next
safepoint, or in a wait. Sending writes one location and looking for signals reads it, so the search
tries a handler at each look as it reverses any other race.

Looks cost steps, so each of these is a mode:

1. With `ASYNCHRONOUS` there is one at the first safepoint after each step. It stands for the later
   ones, since any access between them that conflicts with a handler's becomes a step.
2. With `EVERY_SAFEPOINT` there is one at every safepoint. That is for a handler that raises, or may
   depend on what no access stands for.
"""

import _signal  # type: ignore[import-not-found]
import ctypes
import os
from collections.abc import Hashable, Iterator, Sequence
from contextvars import copy_context
from signal import Signals as Names
from sys import _getframe
from types import FunctionType, TracebackType
from typing import Any, Final, NamedTuple, NoReturn

from everypath.languages.python.heap import stacks
from everypath.languages.python.heap.flags import RunAborted, log
from everypath.languages.python.heap.identity import THREADS
from everypath.languages.python.memory.accesses import hooked
from everypath.languages.python.memory.granularity import is_doubt
from everypath.languages.python.runtime import current
from everypath.languages.python.runtime.atomic import Atomic
from everypath.languages.python.runtime.interrupts import EVERY_SAFEPOINT, INSIDE_MODELS, LOOK
from everypath.languages.python.runtime.operations import Operation, fixed
from everypath.languages.python.runtime.resources import Resource
from everypath.languages.python.runtime.threads import ThreadState
from everypath.languages.python.runtime.watchdog import watchdog
from everypath.model.accesses import WHOLE, Access, Site
from everypath.model.limits import Limit, LimitKind
from everypath.model.runs import Ending
from everypath.model.traces import HANDLES, SENDS, Action

ASYNCHRONOUS: Final[Site] = "signal:handler:sent from elsewhere"
_WRITES_A_BYTE: Final[Site] = "signal:set_wakeup_fd:written from elsewhere"
_HANDLER: Final[Site] = "signal:handler:its call"
_BYTE: Final[Site] = "signal:set_wakeup_fd:its byte"
_IN_TIME = "that a signal which comes just as the main thread begins to wait still interrupts it"

_NAMES: Final = {int(each): each.name for each in Names}
_HARMLESS: Final = (_signal.SIGCHLD, _signal.SIGCONT, _signal.SIGURG, _signal.SIGWINCH)
_STOPPING: Final = (_signal.SIGSTOP, _signal.SIGTSTP, _signal.SIGTTIN, _signal.SIGTTOU)
_FIRST_QUEUED: Final = getattr(_signal, "SIGRTMIN", _signal.NSIG)
# Bound now, because tests replace them.
_getsignal, _write = _signal.getsignal, os.write
_handler_in_c = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.c_int)(("PyOS_getsig", ctypes.pythonapi))


class Blocked(NamedTuple):
    """A signal that waits for a mask to let it through."""

    number: int
    thread: ThreadState | None  # None if any may take it
    is_from_timer: bool


def name_of(number: int) -> str:
    return _NAMES.get(number, f"signal {number}")


def need(mode: Site) -> None:
    """This run cannot go on without it."""
    if not current.run.turn_on(mode):
        current.run.stop(Ending.RESTART)


class Signals(Resource):
    """All that the kernel and the interpreter keep about the signals of the process."""

    bookkeeping = ("_looked_at", "_handling")
    follows_last_write = False

    def __init__(self, module: object) -> None:
        super().__init__(module)
        self.handlers: dict[int, Any] = {}
        self.blocked: list[Blocked] = []
        # Sets of signals are bit masks. `_waking` reached the main thread itself.
        self._tripped = self._waking = self.restarting = 0
        self.is_tripped = self.is_pausing = self.is_over = False
        self.awaited_sets: list[int] = []
        self.wakeup_fd = -1
        self.depth = 0
        self._looked_at = -1
        # Each time that a handler begins or ends: the lengths of the log and the steps, and which
        # call of one is then under way, or 0.
        self._handling = [(0, 0, 0)]

    def handler(self, number: int) -> Any:
        if number in self.handlers:
            return self.handlers[number]
        older = watchdog.displaced if number == _signal.SIGALRM else _getsignal(number)
        if type(older) is FunctionType and stacks.is_ours(older.__code__):
            return _signal.default_int_handler if number == _signal.SIGINT else _signal.SIG_DFL
        return older

    def looking(self) -> Sequence[Access]:
        return self._read

    def choice_of(self, number: int, writes: bool) -> Sequence[Access]:
        """What the signal is to do."""
        return ((self.number, number, writes),)

    def send(
        self, site: Site, number: int, thread: ThreadState | None = None, *, is_real: bool = True
    ) -> None:
        """To that thread or to the process. One that is not real only trips the flag."""
        self.prepare_to_send(site)
        with self.tripping():
            self.step_to_send(site, number)
            if is_real:
                self.generate(Blocked(number, thread, False))
            elif callable(self.handler(number)):
                self._trip(number, None)
        if is_real or not current.run.interrupts:  # else the safepoint after the call is the first
            self.look_if_main()

    def prepare_to_send(self, site: Site) -> None:
        run = current.run
        if run.thread is not run.main:
            need(ASYNCHRONOUS)
            if run.main in run.skipping and run.clock.stamps is not None:
                # The loop makes a round again, so that the signal can come anywhere in one.
                run.hidden_step(fixed(site, Action.WRITE, *self._written))

    def tripping(self) -> "Atomic | _AsUsual":
        """Is entered around a step that may trip a signal, which writes the wakeup byte at once."""
        return Atomic() if current.run.is_on(_WRITES_A_BYTE) else _AsUsual()

    def step_to_send(self, site: Site, number: int, *more: Access) -> None:
        run = current.run
        run.step(Operation(site, self._sending, (number, *more), Action.SIGNAL))
        run.describe(SENDS + name_of(number))
        run.thread.effects += 1

    def _sending(self, number: int, *more: Access) -> Sequence[Access]:
        others = [(THREADS, WHOLE, False)] * (current.run.main.signal_mask >> number & 1)
        return *self._written, *self.choice_of(number, False), *others, *more

    def generate(self, signal: Blocked) -> None:
        """What the kernel does with a new signal. It prefers the main thread."""
        run, number = current.run, signal.number
        if self.is_over:
            return
        threads = [signal.thread] if signal.thread else [t for t in run.threads if not t.done]
        if taker := next((t for t in threads if not t.signal_mask >> number & 1), None):
            if any(each >> number & 1 for each in self.awaited_sets):
                run.cut(LimitKind.UNMODELLED, f"{name_of(number)} is waited for but not blocked")
            if taker is not run.main and signal.thread is not run.thread:
                run.rest_on("that a thread other than the main one takes a signal at once")
            self._take(number, taker)
        elif number >= _FIRST_QUEUED or all(each[:2] != signal[:2] for each in self.blocked):
            self.blocked.append(signal)

    def blocked_for(self, thread: ThreadState) -> list[Blocked]:
        """In the order in which it would take them."""
        own = [each for each in self.blocked if each.thread in (thread, None)]
        return sorted(own, key=lambda each: (each.thread is None, each.number))

    def unblock(self, thread: ThreadState) -> None:
        for each in self.blocked_for(thread):
            if not thread.signal_mask >> each.number & 1:
                self.blocked.remove(each)
                self._take(each.number, thread)

    def is_ignored(self, number: int) -> bool:
        handler = self.handler(number)
        if callable(handler):
            return False
        return bool(handler == _signal.SIG_IGN or (handler is not None and number in _HARMLESS))

    def _take(self, number: int, thread: ThreadState) -> None:
        if callable(self.handler(number)):
            self._trip(number, thread)
        elif not self.is_ignored(number):
            self._end_process(number)

    def _end_process(self, number: int) -> NoReturn:
        run, name = current.run, name_of(number)
        is_known = number in self.handlers or number == _signal.SIGALRM
        if self.handler(number) is None or (not is_known and _handler_in_c(number)):
            run.cut(LimitKind.UNMODELLED, f"the handler of {name} is written in C")
        if number in _STOPPING:
            run.cut(LimitKind.UNMODELLED, f"{name} would suspend the process")
        entries = None
        for frame in stacks.frames_of_test(_getframe()):
            entries = TracebackType(entries, frame, frame.f_lasti, frame.f_lineno)
        # It is not raised, so the test cannot catch it.
        run.fail(SystemExit(f"{name} has no handler, and ends the process").with_traceback(entries))

    def _trip(self, number: int, thread: ThreadState | None) -> None:
        run = current.run
        is_from_elsewhere = run.thread is not run.main
        if is_from_elsewhere:
            need(ASYNCHRONOUS)
        older = None if number in self.handlers else self.handler(number)
        if type(older) is FunctionType and older.__name__ == "_sighandler_noop":
            run.cut(
                LimitKind.UNMODELLED,
                f"an event loop from before the test handles {name_of(number)}",
            )
        self._tripped |= 1 << number
        self.is_tripped = True
        if thread is run.main:
            self._waking |= 1 << number
            self.is_pausing = False
        if self.wakeup_fd >= 0:
            if is_from_elsewhere:
                need(_WRITES_A_BYTE)
            try:  # noqa: SIM105 - `suppress` would be observed
                hooked(_write, _BYTE)(self.wakeup_fd, bytes([number]))
            except OSError:
                pass

    def breaks(self, *, is_timed: bool) -> bool:
        return bool(self._waking if is_timed else self._waking & ~self.restarting)

    def doubt(self) -> Limit | None:
        message = "a wait may go on through a signal, after siginterrupt()"
        return Limit(LimitKind.UNMODELLED, message) if self._waking else None

    def interrupt(self) -> None:
        current.run.rest_on(_IN_TIME)
        self.look()

    def at_safepoint(self) -> None:
        run = current.run
        me = run.main
        if me.atomic_depth or me.pending or me.stopped or self.is_over:
            return
        has_moved = me.last_step != self._looked_at or run.is_on(EVERY_SAFEPOINT)
        if self.is_tripped or (has_moved and not run.alone):
            self.look()

    def look_if_main(self) -> None:
        """A call that may have tripped a signal returns."""
        if self.is_tripped and current.run.thread is current.run.main:
            self.look()

    def look(self) -> None:
        """As `PyErr_CheckSignals`. A handler is interrupted only by a signal that comes later."""
        if self._next_due(0):
            number = self._begin(0)
            while number:
                self._handle(number)
                self._next_due(number)
                number = self._begin(number)

    def _next_due(self, after: int) -> bool:
        run = current.run
        run.hidden_step(Operation(LOOK, self._checking, (after,), Action.SIGNAL))
        # A look that takes a signal stands for no later one.
        self._looked_at = -1 if after or self.is_tripped else run.main.last_step
        return self.is_tripped and not run.over

    def _checking(self, after: int) -> Sequence[Access]:
        is_due = self._tripped >> after + 1 if after else self.is_tripped
        return self._written if is_due else self._read

    def _begin(self, after: int) -> int:
        """Take the lowest signal above that one, or return 0."""
        rest = self._tripped >> after + 1 << after + 1
        if not after:
            self.is_tripped, self._waking = False, 0
        self._tripped ^= rest & -rest
        self._waking &= self._tripped
        return max((rest & -rest).bit_length() - 1, 0)

    def _handle(self, number: int) -> None:
        run, handler = current.run, self.handler(number)
        if not callable(handler):
            return
        run.show_hidden_step(fixed(LOOK, Action.SIGNAL, *self._written))
        run.describe(HANDLES + name_of(number))
        run.thread.effects += 1
        frame = next(stacks.frames_of_test(_getframe()), None)
        outer = self._handling[-1][2]
        self._mark(len(self._handling))
        self.depth += 1
        try:
            hooked(handler, _HANDLER)(number, frame)
        except RunAborted:
            raise
        except BaseException:
            if self._tripped:
                self.is_tripped = True
                need(ASYNCHRONOUS)
            if run.interrupts and not run.over:
                run.turn_on(INSIDE_MODELS)
                need(EVERY_SAFEPOINT)
            raise
        finally:
            self.depth -= 1
            self._mark(outer)
        if run.interrupts and copy_context():  # such as decimal's
            run.turn_on(EVERY_SAFEPOINT)

    def _mark(self, call: int) -> None:
        if current.run.interrupts:
            self._handling.append((len(log), len(current.run.record.steps), call))

    def find_conflicts(self) -> None:
        """Make steps of the main thread's logged accesses that conflict with a handler's.

        A handler never runs in the middle of a C call, so it casts no doubt on one.
        """
        run = current.run
        if len(self._handling) == 1 or run.plan.traced or run.is_on(EVERY_SAFEPOINT):
            return
        accesses = list(self._of_main_thread())
        by_handlers: dict[int, set[tuple[Hashable, bool, int]]] = {}
        for (owner, part, writes), _, call in accesses:
            if call:
                by_handlers.setdefault(owner, set()).add((part, writes, call))
        for (owner, part, writes), site, call in accesses:
            for other, other_writes, other_call in by_handlers.get(owner, ()) if site else ():
                overlaps = part is WHOLE or other is WHOLE or part == other
                if (
                    overlaps
                    and (writes or other_writes)
                    and call != other_call
                    and not is_doubt(site)
                ):
                    run.turn_on(site)

    def _of_main_thread(self) -> Iterator[tuple[Access, Site, int]]:
        """Each with its site unless it was a step, and with the call of a handler that made it."""
        record = current.run.record
        threads: list[int] = []
        ends = [*[start for start, _, _ in record.segments[1:]], len(log)]
        for (start, thread, _), end in zip(record.segments, ends, strict=True):
            threads += [thread] * (end - start)
        marks = [*self._handling, (len(log), len(record.steps), 0)]
        for (entry, step, call), (last_entry, last_step, _) in zip(marks, marks[1:]):  # noqa: B905, RUF007
            for index in range(entry, last_entry):
                if not threads[index]:
                    yield log[index][:3], log[index][3], call
            for each in record.steps[step:last_step] if call else ():
                if not each.thread:
                    yield from [(access, "", call) for access in each.accesses]


class _AsUsual:
    def __enter__(self) -> None: ...

    def __exit__(self, *_: object) -> None: ...


def signals() -> Signals:
    return Signals.of(_signal)
