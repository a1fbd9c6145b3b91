"""Stops a run just before it would leave a mark outside the process.

A test that is to run plainly afterwards must find the world as it was.
"""

import os
from collections.abc import Iterable
from contextlib import suppress
from enum import Flag, auto
from typing import Any

from everypath.languages.python import inputs
from everypath.languages.python.runtime.live import Unobserved, live
from everypath.model.limits import LimitKind

LASTING_CHANGE = "it changes what outlasts a run"


class Seal(Flag):
    NONE = 0
    WORLD = auto()  # sockets, processes and signals
    FILES = auto()  # those outside the run's own folder


_seal = Seal.NONE
_own: tuple[str, ...] = ()


def apply(seal: Seal, folder: str) -> None:
    global _seal, _own
    _seal, _own = seal, ("/dev/", os.path.join(folder, ""))


def guards_world() -> bool:
    return Seal.WORLD in _seal


def guards_files() -> bool:
    return Seal.FILES in _seal and not live.run.scheduler.over


def before_changing(paths: Iterable[object], folder: int | None = None) -> None:
    """`folder` is the descriptor that the paths are relative to."""
    if not guards_files():
        return
    for path in map(inputs.plain, paths):
        if isinstance(path, str | bytes | os.PathLike):
            with Unobserved():
                absolute = os.path.abspath(os.fsdecode(relative_to(folder, path)))
            if not (absolute + os.sep).startswith(_own):
                live.run.cut(LimitKind.OUTSIDE, f"{LASTING_CHANGE}: {absolute}")


def relative_to(folder: int | None, path: Any) -> Any:
    """The path that a call with `dir_fd=folder` means."""
    if folder is not None:
        with Unobserved(), suppress(OSError, TypeError):
            return os.path.join(os.readlink(f"/proc/self/fd/{folder}"), os.fsdecode(path))
    return path
