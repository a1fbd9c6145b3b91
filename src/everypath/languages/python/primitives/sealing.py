"""Keeps a run under pytest from leaving a mark outside the process.

Later runs, and the tests that run plainly afterwards, must find the world as it was. What cannot
be put back stops the run just before it happens.
"""

import os
import stat
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from everypath.languages.python import inputs
from everypath.languages.python.freshness.originals import Unpatched
from everypath.languages.python.freshness.shared_files import SharedFiles
from everypath.languages.python.runtime.live import live
from everypath.model.limits import LimitKind

LASTING_CHANGE = "it changes a file that outlasts a run"
_SHARED_CHANGE = "it changes a wider fixture's file in a way that cannot be undone"


@dataclass(frozen=True, slots=True)
class Seal:
    # Whether a path is one of the temporary files that pytest's session has made.
    is_shared: Callable[[str], bool]
    world: bool = False  # stop before sockets, processes and signals
    files: bool = False  # stop before changing any other file, except by appending


shared_files = SharedFiles()
_seal: Seal | None = None
_own: tuple[str, ...] = ()
# The shared files that were open before the first run: the inode of each descriptor.
_held_open: dict[int, int] = {}


def apply(seal: Seal, own_folder: str) -> None:
    global _seal, _own
    _seal, _own = seal, ("/dev/", os.path.join(own_folder, ""))
    for descriptor in map(int, os.listdir("/dev/fd")):
        with suppress(OSError):
            status = os.fstat(descriptor)
            if stat.S_ISREG(status.st_mode) and seal.is_shared(relative_to(descriptor, "")):
                _held_open[descriptor] = status.st_ino


def is_applied() -> bool:
    return _seal is not None


def guards_world() -> bool:
    return _seal is not None and _seal.world


def before_changing(
    paths: Iterable[object], folder: int | None = None, *, how: str = "write"
) -> None:
    """`folder` is the descriptor that the paths are relative to. `how` is the call's name."""
    for path in map(inputs.plain, paths) if _seal else ():
        if isinstance(path, str | bytes | os.PathLike):
            with Unpatched():
                absolute = os.path.abspath(os.fsdecode(relative_to(folder, path)))
                problem = _problem(absolute, how)
            if problem and not live.run.scheduler.over:
                live.run.cut(LimitKind.OUTSIDE, f"{problem}: {absolute}")


def before_using(file: Any) -> None:
    """`file` is a descriptor or a stream."""
    if not _held_open:
        return
    is_safe = True
    with Unpatched(), suppress(OSError, ValueError, AttributeError):
        descriptor = file if isinstance(file, int) else file.fileno()
        if _held_open.get(descriptor) == os.fstat(descriptor).st_ino:
            is_safe = shared_files.save_open(descriptor)
    if not (is_safe or live.run.scheduler.over):
        live.run.cut(LimitKind.OUTSIDE, _SHARED_CHANGE)


def _problem(path: str, how: str) -> str:
    if _seal is None or (path + os.sep).startswith(_own):
        return ""
    if not _seal.is_shared(path):
        return LASTING_CHANGE if _seal.files and how != "append" else ""
    moves_a_tree = how in ("rename", "replace") and os.path.isdir(path)
    if how == "database" or moves_a_tree or not shared_files.save(path):
        return _SHARED_CHANGE
    return ""


def relative_to(folder: int | None, path: Any) -> Any:
    """The path that a call with `dir_fd=folder` means."""
    if folder is not None:
        with Unpatched(), suppress(OSError, TypeError):
            return os.path.join(os.readlink(f"/proc/self/fd/{folder}"), os.fsdecode(path))
    return path
