"""Remembers threads that were running when the process forked, and so are missing from runs."""

import os
import threading
from functools import cache

lost_threads: list[str] = []
_running: list[str] = []
# The threads of these serve pytest or a debugger, and never a test.
_TOOLS = ("pytest_", "_pytest.", "xdist", "execnet", "pydevd", "_pydev", "debugpy")


@cache
def watch_for_threads() -> None:
    os.register_at_fork(before=_note_threads, after_in_child=lambda: lost_threads.extend(_running))


def _note_threads() -> None:
    _running[:] = [f"the thread {t.name!r} (started before the test)" for t in other_threads()]


def other_threads() -> list[threading.Thread]:
    return [
        thread
        for thread in threading.enumerate()
        if thread is not threading.current_thread()
        and not thread.name.startswith("everypath")
        and not isinstance(thread, threading._DummyThread)
        and not _module_of(thread).startswith(_TOOLS)
    ]


def _module_of(thread: threading.Thread) -> str:
    work = getattr(thread, "_target", None) or getattr(thread, "function", None) or type(thread)
    return str(getattr(work, "__module__", ""))
