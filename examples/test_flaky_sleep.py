"""Why a test that sleeps is flaky. Time is virtual, so no sleep here costs anything."""

import threading
import time


class Loader:
    def __init__(self):
        self.settings = None
        self.loaded = threading.Event()

    def load(self):
        self.settings = {"retries": 3}
        self.loaded.set()


def test_sleeping_until_loaded():
    """On a busy machine, 50 ms can pass before the other thread gets a turn."""
    loader = Loader()
    threading.Thread(target=loader.load).start()
    time.sleep(0.05)
    assert loader.settings["retries"] == 3


def test_waiting_until_loaded():
    """A long timeout is patient: it runs out only when nothing else can happen."""
    loader = Loader()
    threading.Thread(target=loader.load).start()
    assert loader.loaded.wait(timeout=60)
    assert loader.settings["retries"] == 3
