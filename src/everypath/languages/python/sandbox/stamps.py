"""Sets the time of a file that a run has just changed."""

from os import PathLike
from time import time_ns

from everypath.languages.python.sandbox import descriptors
from everypath.languages.python.sandbox.disk import decoded, is_within
from everypath.languages.python.sandbox.interception import real
from everypath.languages.python.sandbox.overlay import overlay

# The kernel stamps files from a clock that lags by a few milliseconds.
_JUST_NOW = 50_000_000


def just_changed(file: int | str | bytes | PathLike[str], folder: int | None) -> int | str | None:
    """Its descriptor or backing, if it is the run's own and the kernel has just stamped it."""
    if not overlay.layers:
        return None
    try:
        if isinstance(file, int):
            target: int | str = file
            backing = descriptors.opened.get(file, "")
        else:
            target = backing = overlay.locate(overlay.resolve(decoded(real.fspath(file)), folder))
        is_own = is_within(backing, overlay.layers[-1].folder)
        if is_own and abs(real.stat(target).st_mtime_ns - time_ns()) < _JUST_NOW:
            return target
    except (OSError, ValueError):
        pass
    return None


def stamp(file: int | str, nanoseconds: int) -> None:
    try:
        real.utime(file, ns=(nanoseconds, nanoseconds))
    except OSError:
        pass
