"""The virtual clock at the default slack. A docstring's first line is the right verdict."""

import asyncio
import datetime
import os
import pathlib
import queue
import tempfile
import threading
import time
from time import monotonic, sleep

from everypath import together


def started(job, **keywords):
    thread = threading.Thread(target=job, **keywords)
    thread.start()
    return thread


def test_every_clock_shows_a_sleep():
    """pass"""
    clocks = [time.time, monotonic, time.perf_counter, lambda: datetime.datetime.now().timestamp()]
    before = [clock() for clock in clocks]
    sleep(3600)
    assert [round(clock() - then) for clock, then in zip(clocks, before, strict=True)] == [3600] * 4


def test_no_interval_is_zero():
    """pass"""
    began = time.time()
    assert 1 / (time.time() - began) > 0


def test_time_is_carried_by_a_join():
    """pass"""
    began = monotonic()
    together(lambda: sleep(1), lambda: sleep(2))
    assert 2 <= monotonic() - began < 2.5


def test_early_endings_add_up():
    """pass"""
    done = []
    started(lambda: done.append(1))
    sleep(0.2)
    sleep(0.2)
    assert done


def test_two_threads_share_the_slack():
    """pass"""
    done, early = [], []

    def nap():
        sleep(0.2)
        early.append(not done)

    together(nap, nap, lambda: done.append(1))
    assert early != [True, True]


def test_either_thread_can_use_the_slack():
    """fail assertion"""
    done = []

    def check():
        sleep(0.2)
        assert done

    together(lambda: (sleep(0.2), len(done)), check, lambda: done.append(1))


def test_an_idle_sleep_uses_no_slack():
    """fail assertion"""
    started(threading.Event().wait, daemon=True)
    sleep(0.25)
    done = []
    started(lambda: done.append(1))
    sleep(0.25)
    assert done


def test_long_sleeps_keep_their_order():
    """pass"""
    order = []
    together(lambda: (sleep(2), order.append(2)), lambda: (sleep(1), order.append(1)))
    assert order == [1, 2]


def test_equal_sleeps_race():
    """fail assertion"""
    order = []
    together(lambda: (sleep(5), order.append(1)), lambda: (sleep(5), order.append(2)))
    assert order == [1, 2]


def test_patient_timeouts():
    """pass"""
    replies, lock = queue.Queue(), threading.Lock()

    def reply():
        with lock:
            replies.put(1)

    started(reply)
    assert lock.acquire(timeout=5)
    lock.release()
    assert replies.get(timeout=5) == 1


def test_short_lock_timeout():
    """fail assertion"""
    lock = threading.Lock()

    def hold():
        assert lock.acquire(timeout=0.01)
        lock.release()

    together(hold, hold)


def test_polling_with_a_deadline():
    """pass"""
    done = []
    started(lambda: (sleep(1), done.append(1)))
    deadline = monotonic() + 5
    while not done and monotonic() < deadline:
        sleep(0.1)
    assert done


def test_spinning_on_the_clock():
    """pass"""
    deadline = monotonic() + 2
    while monotonic() < deadline:
        pass


def test_worker_that_polls_until_it_is_stopped():
    """pass"""
    stop = threading.Event()

    def work():
        while not stop.wait(0.05):
            pass

    worker = started(work)
    sleep(1)
    stop.set()
    worker.join()


def test_ticking_daemon_does_not_mask_a_deadlock():
    """incomplete timeouts"""
    ticks = []

    def tick():
        while True:
            sleep(1)
            ticks.append(1)

    started(tick, daemon=True)
    threading.Event().wait()


def test_a_loop_in_each_of_two_threads():
    """fail assertion"""
    counts = [0]

    async def count():
        loop, seen = asyncio.get_running_loop(), counts[0]
        await asyncio.sleep(0)
        counts[0] = seen + 1
        if asyncio.get_running_loop() is not loop or asyncio.current_task() is None:
            raise RuntimeError("the loops were mixed up")

    together(lambda: asyncio.run(count()), lambda: asyncio.run(count()))
    assert counts == [2]


async def test_thread_wakes_the_loop():
    """pass"""
    loop, woken = asyncio.get_running_loop(), asyncio.Event()
    started(lambda: loop.call_soon_threadsafe(woken.set))
    await asyncio.wait_for(woken.wait(), 10)


async def test_thread_forgets_to_wake_the_loop():
    """fail deadlock"""
    loop, woken = asyncio.get_running_loop(), asyncio.Event()
    started(lambda: loop.call_soon(woken.set))
    await woken.wait()


async def test_work_in_a_thread():
    """pass"""
    assert await asyncio.to_thread(abs, -1) == 1


async def test_short_asyncio_timeout():
    """fail exception"""

    async def work():
        for _ in range(3):
            await asyncio.sleep(0)

    await asyncio.wait_for(work(), 0.01)


async def test_asyncio_sleeps_cost_nothing():
    """pass"""
    began = monotonic()
    await asyncio.gather(asyncio.sleep(100), asyncio.sleep(50))
    assert round(monotonic() - began) == 100


def test_files_are_stamped_on_the_virtual_clock():
    """pass"""
    with tempfile.TemporaryDirectory() as folder:
        path = pathlib.Path(folder, "lease")
        time.sleep(100)
        together(lambda: path.write_text("mine"))
        time.sleep(20)
        assert 19 < time.time() - path.stat().st_mtime < 21
        os.utime(path)
        assert abs(time.time() - path.stat().st_mtime) < 1
        os.utime(path, (5, 5))
        assert path.stat().st_mtime == 5
