"""Remembers threads that were running when the process forked, and so are missing from runs.

An idle one does nothing until it is woken, so it counts only in a run that reaches it.
"""

import os
import threading
from collections.abc import Iterable
from functools import cache

from everypath.languages.python.runtime.idle_threads import awaited_by

# Those that the run under way may miss.
lost_threads: list[str] = []
# By the id of an idle thread, and of what it waits on: that thread.
idle: dict[int, str] = {}
_busy: list[str] = []
# Each thread at the last fork. If it was idle, with itself and what it waits on.
_running: list[tuple[str, list[object]]] = []
_kept: list[object] = []
# The threads of these serve pytest or a debugger, and never a test.
_TOOLS = ("pytest_", "_pytest.", "xdist", "execnet", "pydevd", "_pydev", "debugpy")


@cache
def watch_for_threads() -> None:
    os.register_at_fork(before=_note_threads, after_in_parent=_running.clear, after_in_child=_lose)


def begin_run() -> None:
    lost_threads[:] = _busy


def reach(threads: Iterable[str]) -> None:
    """The run has used something that these idle threads would notice, or has asked about them."""
    lost_threads.extend([name for name in dict.fromkeys(threads) if name not in lost_threads])


def _note_threads() -> None:
    for thread in other_threads():
        awaited = awaited_by(thread)
        name = f"the thread {thread.name!r} (started before the test)"
        if thread.is_alive():  # it may have ended meanwhile
            _running.append((name, awaited and [thread, *awaited]))


def _lose() -> None:
    for name, objects in _running:
        _busy.extend([] if objects else [name])
        idle.update(dict.fromkeys(map(id, objects), name))
        _kept.append(objects)
    _running.clear()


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
