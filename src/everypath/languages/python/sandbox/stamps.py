"""Sets the time of a file that a run has just changed, and tells by its time whether it has."""

from os import PathLike, stat_result
from stat import S_ISREG
from time import time_ns

from everypath.languages.python.sandbox import descriptors
from everypath.languages.python.sandbox.disk import decoded, is_within, status_of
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


def mark(file: int | str | bytes) -> stat_result | None:
    """Its status, for `has_changed`. A recent time is put back, or a write might not move it."""
    status = _status(file)
    if status and (target := just_changed(file, None)) is not None:
        stamp(target, status.st_mtime_ns - 1)
    return status


def has_changed(file: int | str | bytes, marked: stat_result | None) -> bool:
    status = _status(file)
    if not (status and marked):
        return status is not marked
    moved = status.st_mtime_ns - marked.st_mtime_ns
    if moved == -1:
        stamp(_backing(file), marked.st_mtime_ns)
    return moved not in (-1, 0) or status.st_size != marked.st_size


def _backing(file: int | str | bytes) -> int | str:
    if isinstance(file, int):
        return file
    return overlay.locate(overlay.resolve(decoded(file))) if overlay.layers else decoded(file)


def _status(file: int | str | bytes) -> stat_result | None:
    try:
        status = status_of(_backing(file))
    except (OSError, ValueError):
        return None
    return status if status and S_ISREG(status.st_mode) else None
