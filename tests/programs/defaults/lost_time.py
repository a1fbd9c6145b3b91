"""Time that passes between two readings of the clock."""

import asyncio
import copy
import json
import logging
import marshal
import os
import pickle
import queue
import sqlite3
import threading
import time
from concurrent.futures import ThreadPoolExecutor, wait
from datetime import UTC, datetime, timedelta

from pytest import approx, raises


def together(*jobs):
    threads = [threading.Thread(target=job) for job in jobs]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()


class Cache:
    def __init__(self, ttl, clock):
        self.ttl, self.clock, self.entries = ttl, clock, {}

    def put(self, key, value):
        self.entries[key] = value, self.clock() + self.ttl

    def has(self, key):
        return key in self.entries and self.clock() < self.entries[key][1]

    def get(self, key):
        if not self.has(key):
            raise KeyError(key)
        return self.entries[key][0]


def check_then_get(cache):
    cache.put("a", 1)
    if cache.has("a"):
        cache.get("a")


def test_an_entry_expires_between_check_and_use():
    """fail exception"""
    check_then_get(Cache(0.1, time.monotonic))


def test_the_same_with_dates():
    """fail exception"""
    check_then_get(Cache(timedelta(milliseconds=100), lambda: datetime.now(UTC)))


def test_the_same_in_whole_milliseconds():
    """fail exception"""
    check_then_get(Cache(100, lambda: int(time.time() * 1000)))


def test_the_same_in_nanoseconds():
    """fail exception"""
    check_then_get(Cache(10**8, time.monotonic_ns))


async def test_the_same_on_the_clock_of_an_event_loop():
    """fail exception"""
    check_then_get(Cache(0.1, asyncio.get_running_loop().time))


def test_an_entry_that_outlasts_the_slack():
    """pass in 1 runs"""
    check_then_get(Cache(60, time.monotonic))


def test_a_long_lived_entry_that_is_nearly_over():
    """fail exception"""
    cache = Cache(60, time.monotonic)
    cache.put("a", 1)
    time.sleep(59.9)
    if cache.has("a"):
        cache.get("a")


def test_a_negative_timeout():
    """fail exception"""
    deadline = time.monotonic() + 0.05
    threading.Lock().acquire(timeout=deadline - time.monotonic())


def test_a_sleep_that_is_kept_from_going_negative():
    """pass"""

    def pace():
        deadline = time.monotonic() + 0.001
        time.sleep(max(0, deadline - time.monotonic()))
        assert time.monotonic() >= deadline

    together(pace, pace)


def test_only_a_middling_delay_fails():
    """fail assertion"""
    began = time.perf_counter()
    assert not 0.1 < time.perf_counter() - began < 0.15


def test_two_delays_in_one_run():
    """fail assertion"""
    first, second, third = time.time(), time.time(), time.time()
    assert second - first < 0.1 or third - second < 0.1


def test_two_delays_that_the_slack_cannot_cover():
    """pass"""
    first, second, third = time.time(), time.time(), time.time()
    assert second - first < 0.2 or third - second < 0.2


def test_an_approximate_duration():
    """fail assertion"""
    began = time.monotonic()
    time.sleep(1)
    assert time.monotonic() - began == approx(1, abs=0.05)


def test_a_sleep_lasts_at_least_as_long_as_asked():
    """pass in 1 runs"""
    began, ends = time.monotonic(), []
    together(lambda: (time.sleep(0.05), ends.append(time.monotonic())))
    assert 0.05 <= ends[0] - began < 5


def test_two_threads_take_their_timestamps_in_either_order():
    """fail assertion"""
    stamps = [0, 0]

    def stamp(index):
        stamps[index] = time.monotonic()

    together(lambda: stamp(0), lambda: stamp(1))
    assert stamps[0] < stamps[1]


def test_timestamps_under_a_lock_are_in_order():
    """pass in 6 runs"""
    stamps, lock = [], threading.Lock()

    def stamp():
        with lock:
            stamps.append(time.time())

    together(stamp, stamp, stamp)
    assert stamps == sorted(stamps)


def test_timestamps_and_logging_add_no_runs():
    """pass in 1 runs"""

    def work():
        began = time.time()
        logging.LogRecord("a", logging.INFO, "", 1, "", (), None)
        print(f"{datetime.now()}: took {time.time() - began:.3f} s")

    together(work, work)


def test_a_reading_passes_for_a_plain_value():
    """pass in 1 runs"""
    for value, kind in (time.time(), float), (time.time_ns(), int), (datetime.now(), datetime):
        assert type(value) is kind
        assert pickle.loads(pickle.dumps(value)) == copy.deepcopy(value) == value
        assert value in {value} and value != "" and repr(value) in repr([value])
    row = {"at": [time.time(), time.time_ns()]}
    assert json.loads(json.dumps(row)) == marshal.loads(marshal.dumps(row)) == row
    database = sqlite3.connect(":memory:")
    assert database.execute("select ?", (now := time.time(),)).fetchone() == (now,)
    database.execute("create table times (at)")
    database.executemany("insert into times values (?)", ([datetime.now()] for _ in "ab"))
    database.close()


class Bucket:
    def __init__(self, size, rate):
        self.size = self.tokens = size
        self.rate, self.last, self.lock = rate, time.monotonic(), threading.Lock()

    def take(self):
        with self.lock:
            now = time.monotonic()
            self.tokens = min(self.size, self.tokens + (now - self.last) * self.rate)
            self.last = now
            if self.tokens < 1:
                return False
            self.tokens -= 1
            return True


def granted(bucket):
    answers = [False] * 3
    together(*[lambda i=i: answers.__setitem__(i, bucket.take()) for i in range(3)])
    return sum(answers)


def test_a_slow_rate_limiter():
    """pass in 6 runs"""
    assert granted(Bucket(2, 1)) == 2


def test_a_fast_rate_limiter_can_refill_meanwhile():
    """fail assertion"""
    assert granted(Bucket(2, 10)) == 2


def test_a_fast_rate_limiter_keeps_to_its_rate():
    """pass"""
    began = time.monotonic()
    assert granted(Bucket(2, 10)) <= 2 + 10 * (time.monotonic() - began)


def test_a_poll_with_a_deadline():
    """pass"""
    done = []
    thread = threading.Thread(target=done.append, args=[1])
    thread.start()
    deadline = time.monotonic() + 2
    while not done and time.monotonic() < deadline:
        time.sleep(0.1)
    assert done
    thread.join()


def test_a_busy_wait_for_a_deadline():
    """pass"""
    deadline = time.monotonic() + 0.01
    while time.monotonic() < deadline:
        pass


def test_the_standard_waits_add_no_runs():
    """pass in 1 runs"""
    with raises(queue.Empty):
        queue.Queue().get(timeout=0.01)
    with (condition := threading.Condition()):
        assert not condition.wait_for(lambda: False, 0.01)


def test_waiting_for_futures():
    """pass"""
    with ThreadPoolExecutor(1) as pool:
        assert not wait([pool.submit(abs, 1)], timeout=5).not_done


def test_the_other_clocks_show_a_sleep():
    """pass"""
    clocks = [lambda: time.clock_gettime(time.CLOCK_MONOTONIC_RAW), lambda: os.times().elapsed]
    before = [clock() for clock in clocks]
    time.sleep(60)
    assert all(59 < clock() - then < 61 for clock, then in zip(clocks, before, strict=True))


def test_a_sleep_takes_no_processor_time():
    """pass"""
    began = time.process_time()
    time.sleep(60)
    assert 0 < time.process_time() - began < 1


def test_computing_may_be_slow():
    """fail assertion"""
    began = time.thread_time()
    assert time.thread_time() - began < 0.1


def test_spinning_takes_processor_time():
    """pass"""
    began = time.process_time()
    while time.process_time() - began < 0.5:
        pass
