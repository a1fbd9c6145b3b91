"""A handler runs in the main thread, at any safepoint and in any wait."""

import os
import queue
import signal
import sys
import threading
import time
from contextlib import contextmanager
from types import SimpleNamespace


def kill():
    os.kill(os.getpid(), signal.SIGUSR1)


def start(handler, sender=kill):
    signal.signal(signal.SIGUSR1, lambda *_: handler())
    thread = threading.Thread(target=sender)
    thread.start()
    return thread


@contextmanager
def signalled(handler, sender=kill):
    thread = start(handler, sender)
    yield
    thread.join()


def interrupt(work):
    """Raises KeyboardInterrupt anywhere in it, or just before or after."""
    thread = threading.Thread(target=os.kill, args=(os.getpid(), signal.SIGINT))
    try:
        thread.start()
        work()
        thread.join()
    except KeyboardInterrupt:
        return
    raise AssertionError("no signal came")


def note_under(lock):
    events = []

    def note():
        with lock:
            events.append(1)

    with signalled(note):
        note()
    assert events == [1, 1]


def test_handler_wants_a_held_lock():
    """fail deadlock"""
    note_under(threading.Lock())


def count_with(add):
    box = SimpleNamespace(n=0)
    with signalled(lambda: add(box)):
        add(box)
    assert box.n == 2


def test_a_property_splits_one():
    """fail assertion"""

    class One:
        value = property(lambda _: 1)

    one = One()

    def add(box):
        box.n += one.value

    count_with(add)


def test_a_loop_goes_round():
    """fail assertion"""
    box, seen = SimpleNamespace(n=0), []
    with signalled(lambda: seen.append(box.n)):
        for change in (1, -1):
            box.n += change
    assert seen == [0]


def test_a_while_loop_jumps_back_after_its_test():
    """fail exception; free-threaded: pass; 3.14: pass; 3.15: pass"""
    items = [1, 2]
    with signalled(items.clear):
        while items:
            del items[0]


def test_a_continue_jumps_back_before_the_test():
    """pass"""
    items = [1, 2]
    with signalled(items.clear):
        while items:
            del items[0]
            continue


def test_a_thread_local_is_shared_with_the_handler():
    """fail assertion"""
    own, seen = threading.local(), []
    own.is_busy = False
    with signalled(lambda: seen.append(own.is_busy)):
        own.is_busy = True
        time.sleep(0)
        own.is_busy = False
    assert seen == [False]


def test_a_flag_ends_a_loop():
    """pass"""
    for pause in (0.01, 5):
        box = SimpleNamespace(is_stopped=False)
        with signalled(lambda box=box: setattr(box, "is_stopped", True)):
            while not box.is_stopped:
                time.sleep(pause)


def test_a_late_alarm_comes_anywhere_in_a_loop():
    """fail deadlock"""
    lock, seen = threading.Lock(), []
    signal.signal(signal.SIGALRM, lambda *_: (lock.acquire(), seen.append(1), lock.release()))
    signal.alarm(5)
    while True:
        with lock:
            if len(seen):
                break
        time.sleep(0.01)


def test_the_signal_comes_just_before_the_pause():
    """fail deadlock"""
    seen = []
    with signalled(lambda: seen.append(1)):
        while not seen:
            signal.pause()


def test_handler_sets_the_event_that_is_waited_for():
    """fail deadlock"""
    stop = threading.Event()
    with signalled(stop.set):
        stop.wait()


def test_handler_puts_into_a_queue():
    """fail deadlock"""
    items = queue.Queue()
    with signalled(lambda: items.put(1)):
        items.get()


def test_handler_runs_while_the_interpreter_waits_to_exit():
    """pass"""
    items = queue.SimpleQueue()
    start(lambda: items.put(1), lambda: (kill(), items.get()))


def test_interrupt_between_acquire_and_try():
    """fail assertion"""
    lock = threading.Lock()

    def work():
        lock.acquire()
        try:
            sys.intern("work")
        finally:
            lock.release()

    interrupt(work)
    assert not lock.locked()
