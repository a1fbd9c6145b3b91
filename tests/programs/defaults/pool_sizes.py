"""Programs in which it matters how many workers a pool has started.

The first line of each test's docstring is the verdict everypath must give.
"""

import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor


def hold_up_two_jobs(then):
    """Since 3.12, the pool can count its two workers as three, and start none for the next job."""
    lock = threading.Lock()

    def job():
        with lock:
            pass

    with ThreadPoolExecutor(3 if sys.version_info >= (3, 12) else 2) as pool:
        pool.submit(int).result()
        pool.submit(int).result()
        lock.acquire()
        pool.submit(job)
        pool.submit(job)
        then(pool, lock)


def test_the_holder_of_a_lock_waits_for_a_later_job():
    """fail deadlock"""
    hold_up_two_jobs(lambda pool, lock: (pool.submit(int).result(), lock.release()))


def test_a_later_job_releases_the_lock():
    """fail deadlock"""
    hold_up_two_jobs(lambda pool, lock: pool.submit(lock.release))


def test_a_worker_that_has_long_been_idle_is_used_again():
    """pass"""
    with ThreadPoolExecutor(2) as pool:
        first = pool.submit(threading.current_thread).result()
        time.sleep(1)
        assert pool.submit(threading.current_thread).result() is first
