"""Loops that sleep between their looks. A docstring's first line is the right verdict."""

import threading
import time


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
