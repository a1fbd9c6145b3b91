"""What each call of `signal` does. Those that pass are also run plainly, with real signals."""

import _thread
import asyncio
import os
import queue
import select
import signal
import socket
import threading
import time
from contextlib import contextmanager
from signal import SIGALRM, SIGUSR1, SIGUSR2


@contextmanager
def handled(*numbers, by=None):
    seen = []
    before = [signal.signal(n, by or (lambda number, _: seen.append(number))) for n in numbers]
    yield seen
    for number, handler in zip(numbers, before, strict=True):
        signal.signal(number, handler)


@contextmanager
def blocked(*numbers):
    before = signal.pthread_sigmask(signal.SIG_BLOCK, numbers)
    yield
    signal.pthread_sigmask(signal.SIG_SETMASK, before)


def kill(number=SIGUSR1):
    os.kill(os.getpid(), number)


def later(function, *args):
    """Long after the main thread has come to its next wait."""
    timer = threading.Timer(0.31, function, args)
    timer.start()
    return timer


def error_of(function, *args):
    try:
        function(*args)
    except BaseException as error:
        return type(error)


def test_a_signal_of_the_main_thread_is_handled_before_the_call_returns():
    """pass"""
    with handled(SIGUSR1) as seen:
        kill()
        signal.raise_signal(SIGUSR1)
        signal.pthread_kill(threading.get_ident(), SIGUSR1)
        _thread.interrupt_main(SIGUSR1)
        assert seen == [SIGUSR1] * 4
    assert error_of(signal.raise_signal, signal.SIGINT) is KeyboardInterrupt
    assert error_of(_thread.interrupt_main) is KeyboardInterrupt


def test_bad_arguments_are_refused():
    """pass"""
    assert error_of(signal.signal, 0, print) is ValueError
    assert error_of(signal.signal, signal.SIGKILL, print) is OSError
    assert error_of(signal.signal, SIGUSR1, 5) is TypeError
    assert error_of(signal.getsignal, 1000) is ValueError
    assert error_of(kill, 1000) is error_of(signal.raise_signal, -1) is OSError
    assert error_of(_thread.interrupt_main, 0) is ValueError
    assert error_of(signal.pthread_sigmask, 99, []) is OSError
    assert error_of(signal.pthread_sigmask, signal.SIG_BLOCK, [0]) is ValueError
    assert error_of(signal.setitimer, signal.ITIMER_REAL, -1) is signal.ItimerError
    assert error_of(signal.alarm, 0.5) is TypeError


def test_ignored_signals_do_nothing():
    """pass"""
    with handled(SIGUSR1, by=signal.SIG_IGN):
        kill()
        assert signal.getsignal(SIGUSR1) is signal.SIG_IGN
    kill(signal.SIGWINCH)
    _thread.interrupt_main(signal.SIGTERM)


def test_blocked_signals_merge_and_come_lowest_first():
    """pass"""
    with handled(SIGUSR1, SIGUSR2) as seen:
        with blocked(SIGUSR1, SIGUSR2):
            for number in SIGUSR2, SIGUSR1, SIGUSR2:
                kill(number)
            assert (seen, signal.sigpending()) == ([], {SIGUSR1, SIGUSR2})
        assert seen == [SIGUSR1, SIGUSR2]


def test_ignoring_drops_a_blocked_signal():
    """pass"""
    with blocked(SIGUSR1):
        kill()
        with handled(SIGUSR1, by=signal.SIG_IGN):
            assert not signal.sigpending()


def test_a_thread_inherits_the_mask_and_waits_for_the_signal():
    """pass"""
    got = []
    with blocked(SIGUSR1):
        waiter = threading.Thread(target=lambda: got.append(signal.sigwait([SIGUSR1])))
        waiter.start()
        kill()
        waiter.join()
        assert got == [SIGUSR1]
        assert signal.sigtimedwait([SIGUSR1], 0.01) is None
        kill()
        assert signal.sigwaitinfo([SIGUSR1]).si_pid == os.getpid()


def test_a_sleep_goes_on_after_the_handler():
    """pass"""
    with handled(SIGALRM) as seen:
        began = time.monotonic()
        signal.setitimer(signal.ITIMER_REAL, 0.01)
        time.sleep(0.35)
        assert seen == [SIGALRM]
        assert 0.35 <= time.monotonic() - began < 0.7


def test_a_handler_ends_the_wait_that_it_interrupts():
    """pass"""
    lock, items = threading.Lock(), queue.SimpleQueue()
    with lock, handled(SIGUSR1, by=lambda *_: lock.release()):
        later(kill)
        lock.acquire()
    with handled(SIGUSR1, by=lambda *_: items.put(1)):
        later(signal.pthread_kill, threading.get_ident(), SIGUSR1)
        assert items.get() == 1


def test_an_alarm_raises_in_a_wait():
    """pass"""
    with handled(SIGALRM, by=signal.default_int_handler):
        signal.setitimer(signal.ITIMER_REAL, 0.31)
        assert error_of(queue.Queue().get) is KeyboardInterrupt


def test_only_a_real_signal_to_the_main_thread_interrupts_its_wait():
    """pass"""
    began, moments = time.monotonic(), []
    with handled(SIGUSR1, by=lambda *_: moments.append(time.monotonic() - began)):
        later(_thread.interrupt_main, SIGUSR1)
        later(signal.raise_signal, SIGUSR1)
        time.sleep(0.7)
    assert len(moments) == 1
    assert moments[0] >= 0.7


def test_an_alarm_is_replaced_and_cancelled():
    """pass"""
    assert signal.alarm(30) == 0
    assert signal.setitimer(signal.ITIMER_REAL, 20, 5)[0] > 29
    assert signal.getitimer(signal.ITIMER_REAL)[1] == 5
    assert signal.alarm(0) == 20
    assert signal.getitimer(signal.ITIMER_REAL) == (0, 0)


def test_an_interval_ends_each_pause():
    """pass"""
    with handled(SIGALRM) as seen:
        signal.setitimer(signal.ITIMER_REAL, 0.31, 0.31)
        signal.pause()
        signal.pause()
        signal.alarm(0)
        assert seen == [SIGALRM] * 2


def test_an_interrupted_call_finds_its_descriptor_closed():
    """pass"""
    for wait in (lambda end: end.recv(1), lambda end: select.select([end], [], [])):
        ours, theirs = socket.socketpair()
        with theirs, handled(SIGALRM, by=lambda *_, end=ours: end.close()):
            signal.setitimer(signal.ITIMER_REAL, 0.31)
            assert error_of(wait, ours) is OSError


def test_an_event_loop_gets_a_signal():
    """pass"""

    async def main():
        event = asyncio.Event()
        asyncio.get_running_loop().add_signal_handler(SIGUSR1, event.set)
        threading.Thread(target=kill).start()
        await event.wait()

    asyncio.run(main())


def test_a_signal_with_no_handler_ends_the_process():
    """fail exception"""
    error_of(kill, signal.SIGTERM)


def test_so_does_an_alarm():
    """fail exception"""
    signal.alarm(1)
    time.sleep(2)


def test_suspending_the_process():
    """incomplete unmodelled"""
    kill(signal.SIGSTOP)
