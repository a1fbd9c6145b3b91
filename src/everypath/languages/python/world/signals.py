"""The calls that send, handle, block and wait for the signals of the test's own process."""

import _signal  # type: ignore[import-not-found]
from collections.abc import Collection, Sequence
from errno import EINVAL
from functools import partial
from operator import index
from os import get_blocking, getpid, getuid
from typing import Any, Final

from everypath.languages.python import inputs
from everypath.languages.python.heap.flags import live
from everypath.languages.python.heap.identity import THREADS
from everypath.languages.python.memory.accesses import hooked, observe
from everypath.languages.python.memory.native_calls import STORING
from everypath.languages.python.memory.registry import declare, models
from everypath.languages.python.runtime import current
from everypath.languages.python.runtime.operations import Operation, Waitable, fixed
from everypath.languages.python.sandbox.disk import error_of
from everypath.languages.python.sandbox.notices import notices
from everypath.languages.python.sync.thread_ids import ident_of
from everypath.languages.python.sync.threads import Life
from everypath.languages.python.world.signal_delivery import Blocked, Signals, signals
from everypath.languages.python.world.unmodelled import signal_another_process
from everypath.model.accesses import WHOLE, Access, Site
from everypath.model.limits import Limit, LimitKind
from everypath.model.traces import Action

_UNCATCHABLE: Final = 1 << _signal.SIGKILL | 1 << _signal.SIGSTOP
_VALID: Final = sum(1 << number for number in _signal.valid_signals())
_FROM_THE_KERNEL: Final = 0x80
_END: Final[Site] = "threading:_shutdown:signals"


def whole(value: Any) -> int:
    return int(index(inputs.plain(value)))


def _in_range(value: Any) -> int:
    if not 0 < (number := whole(value)) < _signal.NSIG:
        raise ValueError("signal number out of range")
    return number


def _to_send(value: Any) -> int:
    """0 sends nothing."""
    if not 0 <= (number := whole(value)) < _signal.NSIG:
        raise error_of(EINVAL)
    return number


def _check_main(name: str) -> None:
    """The search's threads are all the real main thread, so Python would not refuse."""
    if current.run.thread.number:
        raise ValueError(f"{name} only works in main thread of the main interpreter")


@models("_signal", "signal")
def _set_handler(site: Site, function: Any, /, signal: Any, handler: Any) -> Any:
    _check_main("signal")
    run, state, number = current.run, signals(), _in_range(signal)
    if not callable(handler) and not (type(handler) is int and handler in (0, 1)):
        raise TypeError(
            "signal handler must be signal.SIG_IGN, signal.SIG_DFL, or a callable object"
        )
    if not (_VALID & ~_UNCATCHABLE) >> number & 1:
        raise error_of(EINVAL)
    if number != _signal.SIGINT and callable(handler):
        run.rest_on("that no other process sends a signal")
    if run.interrupts or state.blocked or run.main.signal_mask:
        operation = fixed(site, Action.WRITE, *state.writing(), *state.choice_of(number, True))
        run.step(operation)
        while state.is_tripped and not run.over:  # the old handler gets those
            state.look()
            run.step(operation)
    elif live.watching:
        observe(site, state.choice_of, number, True)
    run.thread.effects += 1
    previous, state.handlers[number] = state.handler(number), handler
    state.restarting &= ~(1 << number)
    if state.is_ignored(number):
        state.blocked = [each for each in state.blocked if each.number != number]
    if notices.allows_outside and number != _signal.SIGALRM:  # for the processes that it starts
        before = function(number, handler)
        if before is not None:
            run.undo.restorers.setdefault(f"signal {number}", partial(function, number, before))
    return previous


declare("_signal", {"default_int_handler": STORING})


@models("_signal", "getsignal")
def _get_handler(site: Site, _function: Any, /, signal: Any) -> Any:
    state, number = signals(), _in_range(signal)
    if live.watching:
        observe(site, state.choice_of, number, False)
    return state.handler(number)


@models("_signal", "siginterrupt")
def _set_interrupting(site: Site, _function: Any, /, signal: Any, flag: Any) -> None:
    state, bit, interrupts = signals(), 1 << _in_range(signal), whole(flag)
    state.change(site)
    state.restarting = state.restarting & ~bit if interrupts else state.restarting | bit


@models("_signal", "set_wakeup_fd")
def _set_wakeup_fd(site: Site, _function: Any, /, fd: Any, *, warn_on_full_buffer: Any = 1) -> int:
    state, descriptor = signals(), whole(fd)
    _check_main("set_wakeup_fd")
    if descriptor != -1 and hooked(get_blocking, site)(descriptor):
        raise ValueError(f"the fd {descriptor} must be in non-blocking mode")
    state.change(site)
    previous, state.wakeup_fd = state.wakeup_fd, descriptor
    return previous


@models("posix", "kill")
def _kill(site: Site, function: Any, /, pid: Any, signal: Any) -> Any:
    """Signal 0 only asks whether the process exists."""
    if not whole(signal):
        return STORING(site, function, pid, signal)
    if whole(pid) != getpid():
        return signal_another_process(site, function, pid, signal)
    return signals().send(site, _to_send(signal))


@models("_signal", "raise_signal")
def _raise(site: Site, _function: Any, /, signal: Any) -> None:
    if number := _to_send(signal):
        signals().send(site, number, current.run.thread)


@models("_signal", "pthread_kill")
def _kill_thread(site: Site, _function: Any, /, ident: Any, signal: Any) -> None:
    run, ident, number = current.run, whole(ident), _to_send(signal)
    thread = next((t for t in run.threads[::-1] if t.instance and ident_of(t) == ident), None)
    if thread and thread not in (run.main, run.thread):
        Life.of(thread.instance).read(site)
    if not thread or (thread.done and thread is not run.main):
        run.cut(LimitKind.UNMODELLED, "a signal is sent to a thread that may have ended")
    if number:
        signals().send(site, number, thread)


@models("_thread", "interrupt_main")
def _interrupt_main(site: Site, _function: Any, /, signal: Any = _signal.SIGINT) -> None:
    """No real signal comes, so a wait of the main thread goes on."""
    signals().send(site, _in_range(signal), is_real=False)


def _mask_of(site: Site, numbers: Any) -> int:
    mask = 0
    for number in map(whole, hooked(list, site)(numbers)):
        if not 0 < number < _signal.NSIG:
            raise ValueError(f"signal number {number} out of range [1; {_signal.NSIG - 1}]")
        mask |= 1 << number
    return mask & _VALID


@models("_signal", "pthread_sigmask")
def _set_mask(site: Site, _function: Any, /, how: Any, numbers: Any) -> set[int]:
    state, me, how, given = signals(), current.run.thread, whole(how), _mask_of(site, numbers)
    old = me.signal_mask
    masks = {
        _signal.SIG_BLOCK: old | given,
        _signal.SIG_UNBLOCK: old & ~given,
        _signal.SIG_SETMASK: given,
    }
    if how not in masks:
        raise error_of(EINVAL)
    if (new := masks[how] & ~_UNCATCHABLE) != old:
        with state.tripping():
            current.run.step(fixed(site, Action.WRITE, (state.number, WHOLE, True)))
            me.effects += 1
            me.signal_mask = new
            state.unblock(me)
    state.look_if_main()
    return {number for number in range(_signal.NSIG) if old >> number & 1}


@models("_signal", "sigpending")
def _pending(site: Site, _function: Any, /) -> set[int]:
    (state := signals()).read(site)
    return {each.number for each in state.blocked_for(current.run.thread)}


class _Arrival(Waitable):
    """Of one of these signals, which the thread blocks."""

    follows_last_write = False

    def __init__(self, state: Signals, mask: int, *, is_interruptible: bool) -> None:
        self.watched, self._state, self._mask = state.watched, state, mask
        self._thread, self.is_interruptible = current.run.thread, is_interruptible

    @property
    def races_with(self) -> tuple[int, ...]:  # type: ignore[override]
        return self._state.races_with

    def first(self) -> Blocked | None:
        waiting = self._state.blocked_for(self._thread)
        return next((each for each in waiting if self._mask >> each.number & 1), None)

    def is_ready(self) -> bool:
        return self.first() is not None

    def awaited(self, subject: str) -> str:
        return "a signal"


def _accept(site: Site, numbers: Any, seconds: Any, *, is_interruptible: bool) -> Blocked | None:
    run, state, mask = current.run, signals(), _mask_of(site, numbers)
    if mask & ~_UNCATCHABLE & ~run.thread.signal_mask:
        run.cut(LimitKind.UNMODELLED, "a thread waits for a signal that it does not block")
    arrival = _Arrival(state, mask, is_interruptible=is_interruptible)
    state.change(site)
    if not arrival.is_ready() and seconds != 0:
        state.awaited_sets.append(mask)
        try:
            run.wait(site, Action.WAIT, arrival, state.writing, seconds)
        finally:
            state.awaited_sets.remove(mask)
    if signal := arrival.first():
        state.blocked.remove(signal)
        if run.thread.last_step >= 0:
            state.races_with = (run.thread.last_step,)
    return signal


@models("_signal", "sigwait")
def _wait(site: Site, _function: Any, /, numbers: Any) -> int:
    signal = _accept(site, numbers, None, is_interruptible=False)
    assert signal
    return signal.number


@models("_signal", "sigwaitinfo sigtimedwait")
def _wait_for_details(site: Site, _function: Any, /, numbers: Any, timeout: Any = None) -> Any:
    if (seconds := inputs.plain(timeout)) is not None and seconds < 0:
        raise ValueError("timeout must be non-negative")
    if not (signal := _accept(site, numbers, seconds, is_interruptible=True)):
        return None
    origin = (_FROM_THE_KERNEL, 0, 0, 0) if signal.is_from_timer else (0, 0, getpid(), getuid())
    return _signal.struct_siginfo((signal.number, *origin, 0, 0))


class _Catch(Waitable):
    follows_last_write = is_interruptible = False

    def __init__(self, state: Signals) -> None:
        self.watched, self._state = state.watched, state

    def is_ready(self) -> bool:
        return not self._state.is_pausing

    def awaited(self, subject: str) -> str:
        return "a signal"


@models("_signal", "pause")
def _pause(site: Site, _function: Any, /) -> None:
    """A signal that came just before does not end it."""
    run, state = current.run, signals()
    if run.thread is not run.main:
        run.cut(LimitKind.UNMODELLED, "a thread other than the main one calls pause()")
    state.change(site)
    state.is_pausing = True
    run.wait(site, Action.WAIT, _Catch(state), state.reading)
    state.look()


class _OthersEnded(Waitable):
    watched = (THREADS,)
    follows_last_write = False

    def is_ready(self) -> bool:
        return all(each.done or each.daemon for each in current.run.threads[1:])

    def reading(self) -> Sequence[Access]:
        return ((THREADS, WHOLE, False),)

    def limit_among(self, waiting: Collection[Waitable]) -> Limit | None:
        if any(type(each) is Life and each.state is current.run.main for each in waiting):
            return Limit(LimitKind.UNMODELLED, "a thread joins the main one, which gets signals")
        return None

    def awaited(self, subject: str) -> str:
        return "the other threads to end"


def end_test() -> None:
    """The main thread handles signals for as long as it waits for the others at the exit."""
    run, state, others = current.run, signals(), _OthersEnded()
    if any(not each.daemon and not run.main.joined & each.bit for each in run.threads):
        run.wait(_END, Action.JOIN, others, others.reading)
    state.look()
    run.hidden_step(Operation(_END, state.writing))
    state.is_over = True
