"""Loops that never end though they count their rounds or await, and loops that their count ends."""

import asyncio
import itertools
import logging
import threading
import time

import pytest

import everypath

log = logging.getLogger(__name__)
POLLS = 0


def together(*jobs):
    threads = [threading.Thread(target=job) for job in jobs]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()


class Job:
    checks = 0

    def __init__(self):
        self.done, self.polls, self.delay = 0, 0, 0.01

    def bump(self):
        self.done += 1

    def finish(self):
        self.done = 2

    def is_done(self):
        self.polls += 1
        return self.done == 2


def after_a_race():
    job = Job()
    together(job.bump, job.bump)
    return job


def test_a_local_count_that_is_used_afterwards():
    """fail deadlock"""
    job, polls = after_a_race(), 0
    while job.done < 2:
        polls += 1
        log.debug("poll %d", polls)
        print(f"poll {polls}")
    assert polls == 0


def test_a_count_in_a_method():
    """fail deadlock"""
    job = after_a_race()
    while not job.is_done():
        time.sleep(0.01)


def test_counts_in_a_closure_a_global_a_class_and_a_dict():
    """fail deadlock"""
    job, polls, stats = after_a_race(), 0, {"polls": 0}

    def wait():
        global POLLS
        nonlocal polls
        while job.done < 2:
            polls = polls + 1
            POLLS += 1
            Job.checks += 1
            stats["polls"] += 1

    wait()


def test_a_back_off():
    """fail deadlock"""
    job, delay = after_a_race(), 0.01
    while job.done < 2:
        time.sleep(delay)
        delay *= 1.5


def test_a_capped_back_off_over_itertools_count():
    """fail deadlock"""
    job = after_a_race()
    for attempt in itertools.count():
        if job.done == 2:
            break
        pause = min(0.01 * 2**attempt, 1)
        time.sleep(pause)


def test_a_back_off_in_an_attribute():
    """fail deadlock"""
    job, stop = after_a_race(), threading.Event()
    while job.done < 2 and not stop.wait(job.delay):
        job.delay += 0.01


def test_a_count_that_decides_when_to_sleep_and_to_log():
    """fail deadlock"""
    job, spins, stats = after_a_race(), 0, {}

    def is_done():
        stats["polls"] = stats.get("polls", 0) + 1
        return job.done == 2

    while not is_done():
        spins += 1
        if spins % 1000 == 0:
            log.warning("still waiting after %d spins", spins)
        time.sleep(0 if spins < 10 else 0.01)


def test_two_threads_that_count_while_each_waits_for_the_other():
    """fail deadlock"""
    done = [False, False]

    def wait(me):
        polls = 0
        while not done[1 - me]:
            time.sleep(1)
            polls += 1
        done[me] = True
        return polls

    together(lambda: wait(0), lambda: wait(1))


def test_a_loop_around_another():
    """fail deadlock"""
    job = after_a_race()
    while job.done < 2:
        tries = 0
        while tries < 5:
            tries += 1


def test_a_count_that_nothing_reads_does_not_keep_a_wait_from_being_proved():
    """pass"""
    job = Job()

    def wait():
        spins = 0
        while not job.is_done():
            spins += 1

    together(wait, job.finish)


def test_a_count_that_is_read_afterwards_has_every_round():
    """pass"""
    job = Job()

    def wait():
        while not job.is_done():
            time.sleep(1)

    together(wait, lambda: (time.sleep(5.5), job.finish()))
    assert job.polls == 7


def test_a_count_that_another_thread_waits_for():
    """pass"""
    job = Job()

    def wait():
        while not job.is_done():
            time.sleep(1)

    def finish():
        while job.polls < 6:
            pass
        job.finish()

    together(wait, finish)


def test_a_count_ends_its_loop():
    """pass in 1 runs"""
    global POLLS
    job, polls = Job(), 0
    while not job.done:
        polls += 1
        left = 600 - polls
        if not left:
            break
    while not job.is_done() and job.polls < 1200:
        pass
    while POLLS < 2500:
        POLLS += 1
    while job.checks < 5000:
        Job.checks += 1


def in_a_thread(loop, error):
    def expect():
        with pytest.raises(error):
            loop(Job())

    together(expect)


def test_a_count_ends_its_loop_through_a_function_named_sleep():
    """pass"""

    def sleep(seconds):
        if seconds > 9:
            raise TimeoutError

    def loop(job, delay=0):
        while not job.done:
            sleep(delay)
            delay += 1

    in_a_thread(loop, TimeoutError)


def test_a_sleep_gets_shorter_until_it_is_negative():
    """pass"""

    def loop(job, left=9):
        while not job.done:
            time.sleep(left)
            left -= 1

    in_a_thread(loop, ValueError)


def test_a_count_decides_on_a_call_that_ends_its_loop():
    """pass"""

    def loop(job, spins=0):
        def sleep(_):
            raise TimeoutError

        while not job.done:
            spins += 1
            if spins > 9:
                sleep(1)

    in_a_thread(loop, TimeoutError)


def test_a_count_is_an_index_a_divisor_or_a_byte():
    """pass"""

    def index(job, n=0):
        while not job.done:
            time.sleep((1, 1, 1, 1, 1)[n])
            n += 1

    def divisor(job, n=9):
        while not job.done:
            n -= 1
            print(1 / n)

    def byte(job):
        counter = bytearray([250])
        while not job.done:
            counter[0] += 1

    in_a_thread(index, IndexError)
    in_a_thread(divisor, ZeroDivisionError)
    in_a_thread(byte, ValueError)


def test_a_count_is_checked_as_it_is_stored():
    """pass"""

    class Limited(Job):
        def __setattr__(self, name, value):
            if value > 9:
                raise OverflowError
            super().__setattr__(name, value)

    def loop(_):
        job = Limited()
        while not job.is_done():
            pass

    in_a_thread(loop, OverflowError)


def test_a_count_is_read_within_one_step():
    """pass"""
    job = Job()

    def loop():
        while True:
            with everypath.atomic():
                job.polls += 1
                if job.polls > 9:
                    return

    together(loop, lambda: job.polls)


def test_a_function_named_count_that_ends():
    """pass"""

    def count():
        return range(9)

    def loop():
        for _ in count():
            pass

    together(loop)


async def test_an_await_that_never_suspends():
    """fail deadlock"""
    job, lock, polls = Job(), asyncio.Lock(), 0

    async def is_done():
        return job.done

    asyncio.get_running_loop().call_soon(job.finish)
    while not await is_done() and not lock.locked():
        polls += 1


async def test_a_lock_that_is_free_does_not_suspend():
    """fail deadlock"""
    lock, task = asyncio.Lock(), asyncio.create_task(asyncio.sleep(0))
    while not task.done():
        async with lock:
            pass


async def test_an_asynchronous_generator_ends_the_loop():
    """pass"""

    async def items():
        for number in range(2000):
            yield number % 1000 == 999

    source = items()
    while not await anext(source):
        pass
    while True:
        async for is_last in source:  # noqa: B007
            break
        if is_last:
            break


async def test_a_poll_that_sleeps_on_the_event_loop():
    """fail deadlock"""
    job, polls = Job(), 0

    async def bump():
        done = job.done
        await asyncio.sleep(0)
        job.done = done + 1

    await asyncio.gather(bump(), bump())
    while job.done < 2:
        await asyncio.sleep(0.01)
        polls += 1


async def test_a_poll_that_a_late_timer_ends():
    """pass"""
    job = Job()
    asyncio.get_running_loop().call_later(600.5, job.finish)
    while not job.done:
        await asyncio.sleep(1)


async def test_a_poll_that_a_slow_task_ends():
    """pass"""
    job = Job()

    async def finish():
        for _ in range(600):
            await asyncio.sleep(0)
        job.finish()

    task = asyncio.create_task(finish())
    while not job.done:
        await asyncio.sleep(0)
    await task


async def test_a_poll_that_a_thread_ends_through_the_event_loop():
    """pass"""
    job, loop = Job(), asyncio.get_running_loop()
    thread = threading.Thread(target=loop.call_soon_threadsafe, args=[job.finish])
    thread.start()
    while not job.done:
        await asyncio.sleep(0)
    thread.join()


async def test_a_poll_that_a_thread_cancels_without_waking_the_event_loop():
    """pass"""
    job, task = Job(), asyncio.current_task()
    thread = threading.Thread(target=lambda: (time.sleep(5.5), task.cancel()))
    thread.start()
    with pytest.raises(asyncio.CancelledError):
        while not job.done:
            await asyncio.sleep(1)
    thread.join()


def test_a_coroutine_that_its_caller_drives():
    """pass"""

    class Turn:
        def __await__(self):
            yield

    async def forever(job):
        while not job.done:
            await Turn()

    def drive():
        coroutine = forever(Job())
        for _ in range(9):
            coroutine.send(None)
        for _ in zip(range(9), coroutine.__await__(), strict=False):
            pass
        list(itertools.islice(coroutine.__await__(), 9))
        coroutine.close()

    together(drive)
