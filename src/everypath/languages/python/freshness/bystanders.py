"""Remembers threads that were running when the process forked, and so are missing from runs."""

import os
import threading
from functools import cache

lost_threads: list[str] = []
_running: list[str] = []


@cache
def watch_for_threads() -> None:
    os.register_at_fork(before=_note_threads, after_in_child=lambda: lost_threads.extend(_running))


def _note_threads() -> None:
    names = [thread.name for thread in other_threads()]
    _running[:] = [f"the thread {name!r}, which was started before the test" for name in names]


def other_threads() -> list[threading.Thread]:
    return [
        thread
        for thread in threading.enumerate()
        if thread is not threading.current_thread()
        and not thread.name.startswith("everypath")
        and not isinstance(thread, threading._DummyThread)
    ]
