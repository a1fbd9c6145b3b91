"""Stops a run just before it would leave a mark outside the process.

A test that is to run plainly afterwards must find the world as it was.
"""

import os
from collections.abc import Iterable
from contextlib import suppress
from enum import Flag, auto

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


def before_leaving(message: str) -> None:
    if Seal.WORLD in _seal:
        live.run.cut(LimitKind.OUTSIDE, message)


def guards_files() -> bool:
    return Seal.FILES in _seal and not live.run.scheduler.over


def before_changing(paths: Iterable[object], folder: int | None = None) -> None:
    """`folder` is the descriptor that the paths are relative to."""
    if not guards_files():
        return
    for path in map(inputs.plain, paths):
        if isinstance(path, str | bytes | os.PathLike):
            with Unobserved():
                absolute = os.path.abspath(os.path.join(_folder_of(folder), os.fsdecode(path)))
            if not (absolute + os.sep).startswith(_own):
                live.run.cut(LimitKind.OUTSIDE, f"{LASTING_CHANGE}: {absolute}")


def _folder_of(descriptor: int | None) -> str:
    if descriptor is not None:
        with suppress(OSError):
            return os.readlink(f"/proc/self/fd/{descriptor}")
    return ""
