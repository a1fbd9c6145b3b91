"""Failures, and whether each can happen with the GIL: yes or no, and by release."""

import contextlib
import os
import queue
import signal
import socket
import threading
import time
import weakref
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

from everypath import atomic, together


def test_reading_a_file_lets_go():
    """yes"""
    box = SimpleNamespace(value=0)

    def bump():
        seen = box.value
        for _ in file:
            break
        box.value = seen + 1

    def add():
        box.value += 1

    with open(__file__) as file:
        together(bump, add)
    assert box.value == 2


def test_a_call_that_lets_go_does_so_before_its_effect():
    """yes"""
    near, far = socket.socketpair()
    state = SimpleNamespace(is_open=True)

    def send():
        if state.is_open:
            near.send(b"late")

    def close():
        state.is_open = False
        near.close()

    together(send, close)
    far.close()


def test_a_list_never_looks_empty_in_a_thread_that_only_sorts():
    """no"""
    cells = [2, 1]

    def look():
        assert cells

    together(cells.sort, look)


def withdraw_twice(before):
    account, lock = SimpleNamespace(balance=100), threading.Lock()

    def withdraw():
        if account.balance >= 60:
            with lock:
                account.balance -= 60

    together(withdraw, withdraw, lambda: before(lock))
    assert account.balance >= 0


def test_a_free_lock_is_taken_with_no_switch():
    """no; 3.14: yes"""
    withdraw_twice(lambda lock: None)


def test_a_lock_that_is_held_makes_its_thread_wait():
    """yes"""

    def hold(lock):
        with lock:
            time.sleep(0)

    withdraw_twice(hold)


def test_a_model_of_python_code_has_its_switches():
    """yes"""
    jobs = queue.Queue()
    jobs.put(1)

    def take():
        if not jobs.empty():
            jobs.get_nowait()

    together(take, take)


def test_a_pool_runs_its_jobs_with_the_gil():
    """no"""
    box = SimpleNamespace(value=0)

    def add():
        box.value += 1

    with ThreadPoolExecutor(2) as pool:
        pool.submit(add), pool.submit(add)
    assert box.value == 2


def test_a_call_that_must_wait_is_switched_before_its_effect():
    """yes"""
    box, ready = SimpleNamespace(value=0, seen=None), queue.SimpleQueue()

    def produce():
        box.value = 1
        ready.put(None)

    def consume():
        box.seen = box.value
        ready.get()

    together(produce, consume)
    assert box.seen == 1


def test_a_waiting_loop_is_switched_between_its_test_and_its_body():
    """yes; 3.14: no; 3.15: no"""
    box = SimpleNamespace(stop=False)

    def poll():
        while not box.stop:
            assert not box.stop

    def stop():
        box.stop = True

    together(poll, stop)


def test_a_weak_references_callback_is_a_function():
    """yes"""

    class Thing:
        pass

    box = SimpleNamespace(value=0, thing=Thing())
    reference = weakref.ref(box.thing, lambda _: None)

    def bump():
        seen, box.thing = box.value, None
        box.value = seen + 1

    def add():
        box.value += 1

    together(bump, add)
    assert (box.value, reference()) == (2, None)


def test_a_handler_runs_where_threads_are_switched():
    """yes"""
    box = SimpleNamespace(value=0)

    def handle(*_):
        box.value += 1

    signal.signal(signal.SIGUSR1, handle)
    sender = threading.Thread(target=os.kill, args=(os.getpid(), signal.SIGUSR1))
    sender.start()
    box.value = abs(box.value) + 1
    sender.join()
    assert box.value == 2


def test_there_is_a_switch_after_an_atomic_section():
    """yes"""
    box = SimpleNamespace(value=0)

    def bump():
        with atomic():
            seen = box.value
        box.value = seen + 1

    together(bump, bump)
    assert box.value == 2


def test_another_input_fails_with_the_gil(size: int):
    """yes"""
    box = SimpleNamespace(value=0)
    between = contextlib.nullcontext if size == 1234 else None

    def bump():
        seen = box.value
        if between:
            between()
        box.value = seen + 1

    together(bump, bump)
    assert box.value == 2
