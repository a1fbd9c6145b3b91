"""Tells whether a plain run starts a thread, and who started one that is still running."""

import threading
from typing import Any
from weakref import WeakKeyDictionary

_STARTER = next(n for n in ("_start_joinable_thread", "_start_new_thread") if n in vars(threading))


class ThreadWatch:
    """Counts beneath `Thread.start`, which a test may have replaced."""

    def __init__(self) -> None:
        self.count = 0
        self.starter = ""  # the test or the wider fixture under way
        self._starters: WeakKeyDictionary[threading.Thread, str] = WeakKeyDictionary()
        self._start = getattr(threading, _STARTER)
        setattr(threading, _STARTER, self._counting)

    def close(self) -> None:
        setattr(threading, _STARTER, self._start)

    def describe(self, thread: threading.Thread) -> str:
        starter = self._starters.get(thread) or "an import or a plugin"
        return f"the thread {thread.name!r}, which {starter} started"

    def _counting(self, function: Any, /, *args: Any, **kwargs: Any) -> Any:
        thread = getattr(function, "__self__", None)
        self.count += not getattr(thread, "_name", "").startswith("pytest_timeout")
        if isinstance(thread, threading.Thread):
            self._starters[thread] = self.starter
        return self._start(function, *args, **kwargs)
