"""The objects that close a descriptor as they die. None may still do so once its run is over."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial
from sys import _getframe
from typing import Any, Final

from everypath.languages.python.heap import identity
from everypath.languages.python.heap.flags import live
from everypath.languages.python.heap.identity import Watcher
from everypath.languages.python.heap.kinds import traits_of
from everypath.languages.python.runtime import current
from everypath.languages.python.runtime.operations import Operation
from everypath.languages.python.world.network import descriptors
from everypath.model.traces import Action

_DEATH: Final = "socket:close:the death of an unclosed socket"

# By id: what gives the object, and what makes it give its descriptor up.
_owners: dict[int, tuple[Callable[[], Any], Callable[[Any], object]]] = {}
_collected: list[int] = []


def add(owner: Any, disarm: Callable[[Any], object], unseen: int | None = None) -> None:
    """`unseen` is the descriptor that its death closes, if no model would see that."""
    key = id(owner)
    getter = Watcher(owner, partial(_died, key, unseen)) if traits_of(owner).weak else lambda: owner
    _owners[key] = getter, disarm


def remove(owner: object) -> None:
    _owners.pop(id(owner), None)


def exist() -> bool:
    return bool(_owners)


def _died(key: int, descriptor: int | None, _reference: object) -> None:
    del _owners[key]
    if descriptor is not None and descriptors.at(descriptor):
        # The collector clears weak references before it runs finalisers.
        _collected.append(descriptor) if descriptors.is_open(descriptor) else _close(descriptor)


def after_collection() -> None:
    while _collected:
        if descriptors.at(number := _collected.pop(0)) and not descriptors.is_open(number):
            _close(number)


def _close(descriptor: int) -> None:
    """Its number is free by now, but our own copy keeps the others from noticing until the step."""
    run, description = current.run, descriptors.table[descriptor]
    accesses = descriptors.closing(descriptor)
    descriptors.remove(descriptor)
    if live.on and not run.over:
        if _is_swept():
            run.need_exact_deaths()
        with description:
            run.step(Operation(_DEATH, tuple, (accesses,), Action.WRITE))
            run.describe("the death of an unclosed socket")


def _is_swept() -> bool:
    """Whether only a container that we held has kept the dying object until now."""
    frame: Any = _getframe()
    while frame and frame.f_code is not identity.sweep.__code__:
        frame = frame.f_back
    return frame is not None


def end_run() -> None:
    owners = [(getter(), disarm) for getter, disarm in _owners.values()]
    _owners.clear()
    _collected.clear()
    for owner, disarm in [each for each in owners if each[0] is not None]:
        with suppress(OSError):  # its descriptor was closed by number
            disarm(owner)
    descriptors.close_all()
