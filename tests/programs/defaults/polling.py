"""Loops that sleep between their looks. A docstring's first line is the right verdict."""

import asyncio
import threading
import time

from everypath import together


class Worker(threading.Thread):
    running = True

    def __init__(self, beat):
        super().__init__()
        self.beat = beat

    def run(self):
        while self.running:
            time.sleep(self.beat)


def stop_within(grace, worker, after):
    worker.start()
    time.sleep(after)
    worker.running = False
    worker.join(grace)
    assert not worker.is_alive()


def test_a_plain_flag_stops_a_worker():
    """pass"""
    stop_within(5, Worker(0.1), after=0.5)


def test_a_plain_flag_stops_a_worker_that_has_just_begun():
    """pass"""
    stop_within(5, Worker(0.01), after=0)


def test_a_worker_stops_only_on_its_beat():
    """fail assertion"""
    stop_within(1, Worker(5), after=16)


def test_a_grace_that_reaches_the_next_beat():
    """pass in 1 runs"""
    stop_within(2, Worker(5), after=19)


def test_a_beat_that_just_misses_the_write():
    """fail assertion"""
    stop_within(2, Worker(5), after=19.9)


def test_a_short_beat_and_a_delay_add_up():
    """fail assertion"""
    stop_within(0.4, Worker(0.25), after=1.49)


def test_a_short_beat_counts_once():
    """pass"""
    stop_within(0.6, Worker(0.25), after=1.49)


class SleepsFirst(Worker):
    def run(self):
        while True:
            time.sleep(self.beat)
            if not self.running:
                return


def test_a_worker_that_sleeps_before_it_looks():
    """pass"""
    stop_within(2, SleepsFirst(5), after=19)


class SleepsTwice(Worker):
    def run(self):
        while self.running:
            time.sleep(self.beat / 2)
            time.sleep(self.beat / 2)


def test_a_worker_that_sleeps_twice():
    """fail assertion"""
    stop_within(3, SleepsTwice(5), after=21)


class Naps(Worker):
    def run(self):
        async def poll():
            while self.running:
                await asyncio.sleep(self.beat)

        asyncio.run(poll())


def test_a_task_stops_only_on_its_beat():
    """fail assertion"""
    stop_within(1, Naps(5), after=16)


def test_a_task_stops_on_its_beat():
    """pass"""
    stop_within(2, Naps(5), after=19)


def test_a_wait_with_a_timeout_ends_at_once():
    """pass"""
    stop = threading.Event()

    def work():
        while not stop.is_set():
            stop.wait(5)

    worker = threading.Thread(target=work)
    worker.start()
    time.sleep(16)
    stop.set()
    worker.join(1)
    assert not worker.is_alive()


def seen_of_a_pulse(start, length):
    state, seen = {"level": 0}, []

    def watch():
        while not state["level"]:
            time.sleep(2)
        seen.append(state["level"])

    def pulse():
        time.sleep(start)
        state["level"] = 1
        time.sleep(length)
        state["level"] = 2

    together(watch, pulse)
    return seen[0]


def test_a_pulse_between_two_beats_is_missed():
    """pass"""
    assert seen_of_a_pulse(6.5, 1) == 2


def test_a_late_beat_sees_the_pulse():
    """fail assertion"""
    assert seen_of_a_pulse(6.1, 1) == 2


def test_a_slow_poller_that_nothing_stops():
    """fail deadlock"""
    Worker(5).start()
