"""Stops a test, with the processes that it starts, before it acts on anything but its own."""

import os
import subprocess
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from functools import cache
from pathlib import Path
from typing import TypeVar

from everypath.locate import system_calls
from everypath.locate.seccomp import Call, Filter

Started = TypeVar("Started")


class Guard:
    """Watches what `start` starts. A filter binds a thread, so that has a thread of its own."""

    def __init__(self) -> None:
        self.may_change: Callable[[Path], bool] = lambda path: False
        self.refused = ""  # what a process was about to do. Once it is set, nothing is allowed.
        self._starter = ThreadPoolExecutor(1)
        self._own = self.start(threading.get_native_id)
        listener = self.start(_filter().load)
        self._stop = os.pipe()
        self._judge = threading.Thread(
            target=_filter().serve, args=(listener, self._stop[0], self._allows), daemon=True
        )
        self._judge.start()

    def start(self, starting: Callable[[], Started]) -> Started:
        return self._starter.submit(starting).result()

    def close(self) -> None:
        os.write(self._stop[1], b".")
        self._judge.join()
        self._starter.shutdown()
        for end in self._stop:
            os.close(end)

    def _allows(self, call: Call) -> bool:
        if call.thread == self._own:
            return True
        try:
            self.refused = self.refused or self._objection(call)
        except (OSError, OverflowError) as error:
            if isinstance(error, PermissionError):
                self.refused = "changed a file whose name is hidden from us"
            return False  # otherwise the caller is dead, or its pointer is bad
        return not self.refused

    def _objection(self, call: Call) -> str:
        if not call.name:
            return "ran a program of another architecture"
        if system_calls.uses_network(call):
            return "used the network"
        if system_calls.signals_stranger(call):
            return "signalled a process that it did not start"
        for path in system_calls.touched(call):
            if not self.may_change(Path(path)):
                return f"{'connected to' if call.name == 'connect' else 'changed'} {path}"
        return ""


@cache
def can_guard() -> bool:
    """Tried out, since a container may forbid the filter, or reading a process's memory."""
    try:
        with closing(Guard()) as guard:
            command = ["/bin/sh", "-c", "exec 2>&-; : >/dev/null"]
            return guard.start(lambda: subprocess.call(command)) == 0
    except OSError:
        return False


@cache
def _filter() -> Filter:
    return Filter(system_calls.WATCHED)
