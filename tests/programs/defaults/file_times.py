"""A file's time is a reading of the clock."""

import tempfile
import threading
import time
from pathlib import Path


def test_a_thread_may_be_late_to_make_a_file():
    """fail assertion"""
    with tempfile.TemporaryDirectory() as folder:
        first, second = Path(folder, "first"), Path(folder, "second")
        first.touch()
        thread = threading.Thread(target=second.touch)
        thread.start()
        thread.join()
        assert second.stat().st_mtime - first.stat().st_mtime < 0.1


def test_two_changes_may_fall_in_one_tick():
    """fail assertion"""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "file")
        path.write_text("a")
        before = path.stat().st_mtime_ns
        path.write_text("b")
        assert path.stat().st_mtime_ns != before


def test_a_sleep_keeps_two_changes_apart():
    """pass"""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "file")
        path.write_text("a")
        before = path.stat().st_mtime_ns
        time.sleep(0.01)
        path.write_text("b")
        assert path.stat().st_mtime_ns > before
