"""Tells whether a plain run starts a thread."""

import threading
from typing import Any

_STARTER = next(n for n in ("_start_joinable_thread", "_start_new_thread") if n in vars(threading))


class ThreadCounter:
    """Counts beneath `Thread.start`, which a test may have replaced."""

    def __init__(self) -> None:
        self.count = 0
        self._start = getattr(threading, _STARTER)
        setattr(threading, _STARTER, self._counting)

    def close(self) -> None:
        setattr(threading, _STARTER, self._start)

    def _counting(self, function: Any, /, *args: Any, **kwargs: Any) -> Any:
        name = getattr(getattr(function, "__self__", None), "_name", "")
        self.count += not name.startswith("pytest_timeout")
        return self._start(function, *args, **kwargs)
