"""Puts back the temporary files of wider fixtures, which every run must find as they left them."""

import os
import shutil
import stat
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path

MOST_BYTES = 1 << 24


class SharedFiles:
    """Only what a run is about to change is saved, so no other process's work is ever undone."""

    def __init__(self) -> None:
        self._restorers: dict[str | int, Callable[[], object]] = {}

    def save(self, path: str) -> bool:
        """False if it could not be put back."""
        if path in self._restorers:
            return True
        try:
            status = os.lstat(path)
        except OSError:
            self._restorers[path] = partial(_remove, path)
            return True
        if stat.S_ISLNK(status.st_mode):
            self._restorers[path] = partial(_relink, path, os.readlink(path))
            return self.save(os.path.realpath(path))
        if stat.S_ISDIR(status.st_mode):
            self._restorers[path] = partial(_remake, path, status)
            return True
        return stat.S_ISREG(status.st_mode) and self._save_contents(path, status)

    def save_open(self, descriptor: int) -> bool:
        """A file that a fixture holds open shares its position with pytest's own process."""
        if descriptor in self._restorers:
            return True
        copy = os.dup(descriptor)
        position = os.lseek(copy, 0, os.SEEK_CUR)
        self._restorers[descriptor] = partial(os.lseek, copy, position, os.SEEK_SET)
        return self._save_contents(f"/proc/self/fd/{copy}", os.fstat(copy))

    def _save_contents(self, path: str, status: os.stat_result) -> bool:
        if status.st_size <= MOST_BYTES:
            with suppress(OSError):
                self._restorers[path] = partial(_rewrite, path, Path(path).read_bytes(), status)
        return path in self._restorers

    def restore(self) -> None:
        for restorer in reversed(self._restorers.values()):
            with suppress(OSError):
                restorer()


def _remove(path: str) -> None:
    if os.path.isdir(path) and not os.path.islink(path):
        shutil.rmtree(path)
    else:
        os.unlink(path)


def _relink(path: str, target: str) -> None:
    with suppress(OSError):
        _remove(path)
    os.symlink(target, path)


def _remake(path: str, status: os.stat_result) -> None:
    os.makedirs(path, exist_ok=True)
    os.chmod(path, stat.S_IMODE(status.st_mode))


def _rewrite(path: str, contents: bytes, status: os.stat_result) -> None:
    """In place, for the sake of those who hold it open."""
    with suppress(FileNotFoundError):
        os.chmod(path, stat.S_IMODE(status.st_mode) | stat.S_IWUSR)
    Path(path).write_bytes(contents)
    os.chmod(path, stat.S_IMODE(status.st_mode))
    os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))
