"""Tests with sleeps, timeouts and readings, which only a search over states can finish."""

import threading
import time

import everypath


class Tally:
    def __init__(self):
        self.lock, self.value = threading.Lock(), 0

    def add(self, times=4, pause=0):
        for _ in range(times):
            time.sleep(pause)
            with self.lock:
                self.value = self.value + 1


def test_sleeps_add_up_to_more_than_the_slack():
    """pass"""
    tally = Tally()
    everypath.together(*[lambda: tally.add(pause=0.1)] * 4)
    assert tally.value == 16


def test_only_a_longer_delay_would_fail():
    """pass"""
    tally = Tally()

    def late():
        for _ in range(4):
            time.sleep(0.25)
        assert tally.value == 12

    everypath.together(late, tally.add, tally.add, tally.add)


def test_a_delay_within_the_slack_fails():
    """fail assertion"""
    tally = Tally()

    def late():
        time.sleep(0.25)
        with tally.lock:
            assert tally.value != 7

    everypath.together(late, *[lambda: tally.add(pause=0.01)] * 3)


def test_a_heartbeat_goes_on_meanwhile():
    """pass"""
    tally, stop, beats = Tally(), threading.Event(), [0]

    def beat():
        while not stop.wait(0.1):
            beats[0] += 1

    heart = threading.Thread(target=beat)
    heart.start()
    everypath.together(tally.add, tally.add, tally.add)
    stop.set()
    heart.join(timeout=5)
    assert tally.value == 12


def test_threads_time_their_work():
    """pass"""
    tally = Tally()

    def timed():
        began = time.perf_counter()
        for _ in range(5):
            with tally.lock:
                tally.value += 1
        assert time.perf_counter() - began < 5

    everypath.together(*[timed] * 4)
    assert tally.value == 20
