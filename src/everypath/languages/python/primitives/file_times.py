"""Gives a temporary file that a run has just changed the virtual clock's time.

Leases and caches compare a file's time with `time.time()`, so the two must be on one clock.
"""

import os
import tempfile
import time
from contextlib import suppress

from everypath.languages.python import inputs
from everypath.languages.python.primitives import timing
from everypath.languages.python.runtime.live import Unobserved

# The kernel stamps files from a clock that lags by a few milliseconds.
_JUST_NOW = 50_000_000
# Bound now, because tests replace them.
_stat, _utime, _readlink, _real_time = os.stat, os.utime, os.readlink, time.time_ns


def restamp(file: object) -> None:
    """`file` is a path or a descriptor."""
    file = inputs.plain(file)
    if not isinstance(file, int | str | bytes | os.PathLike):
        return
    with Unobserved(), suppress(OSError, ValueError):
        path = _readlink(f"/proc/self/fd/{file}") if isinstance(file, int) else os.fsdecode(file)
        is_temporary = os.path.abspath(path).startswith(tempfile.gettempdir() + os.sep)
        if is_temporary and abs(_stat(file).st_mtime_ns - _real_time()) < _JUST_NOW:
            now = timing.nanoseconds("time")
            _utime(file, ns=(now, now))
