"""Gives a temporary file that a run has just changed the virtual clock's time.

Leases and caches compare a file's time with `time.time()`, so the two must be on one clock.
"""

import os
import tempfile
from contextlib import suppress
from time import time_ns

from everypath.languages.python import inputs
from everypath.languages.python.freshness.originals import Unpatched
from everypath.languages.python.primitives import timing

# The kernel stamps files from a clock that lags by a few milliseconds.
_JUST_NOW = 50_000_000


def restamp(file: object) -> None:
    """`file` is a path or a descriptor."""
    file = inputs.plain(file)
    if not isinstance(file, int | str | bytes | os.PathLike):
        return
    with Unpatched(), suppress(OSError, ValueError):
        path = os.readlink(f"/proc/self/fd/{file}") if isinstance(file, int) else os.fsdecode(file)
        is_temporary = os.path.abspath(path).startswith(tempfile.gettempdir() + os.sep)
        if is_temporary and abs(os.stat(file).st_mtime_ns - time_ns()) < _JUST_NOW:
            now = timing.nanoseconds("time")
            os.utime(file, ns=(now, now))
