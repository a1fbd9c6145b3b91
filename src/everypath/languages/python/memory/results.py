"""What Python code returns or yields to a C call that looks into its arguments, it looks into too.

The value is noted where it is worked out, and read once its function has left every `with` block.
"""

import sys
from _typing import _idfunc  # type: ignore[import-not-found]
from opcode import opmap
from types import FrameType
from typing import Any

from everypath.languages.python.heap import kinds
from everypath.languages.python.heap.flags import live
from everypath.languages.python.heap.kinds import ATOMS, traits_of
from everypath.languages.python.instrument.code_objects import observed
from everypath.languages.python.memory import footprints, granularity
from everypath.languages.python.memory.accesses import hooked, observe
from everypath.languages.python.memory.callbacks import OpenCall, innermost, open_calls
from everypath.languages.python.memory.footprints import LOOKS_AT, READS_DEEPLY, Locks
from everypath.languages.python.memory.registry import Model
from everypath.languages.python.runtime import current
from everypath.model.accesses import Access, Site

_DELEGATING = (opmap["SEND"], opmap["YIELD_VALUE"], opmap["RESUME"])


class Reader:
    """Reads the results that one C call is given. The call may go on using them until it ends."""

    __slots__ = ("_how", "_kept", "_locks", "_site", "thread")

    def __init__(self, site: Site, how: int = READS_DEEPLY, locks: Locks = Locks.NONE) -> None:
        self.thread = current.run.thread
        self._site, self._how, self._locks = site, how, locks
        # For each result: the thread's step in which it was read, what that touched, and its type.
        self._kept: list[tuple[int, list[Access], type]] = []

    def read(self, value: Any, keeps: bool = True) -> Any:
        if not live.watching or id(type(value)) in ATOMS:
            return value
        uses = ((value, LOOKS_AT if traits_of(value).kind >= kinds.OPAQUE else self._how),)
        if footprints.using(value, uses):
            observe(self._site + "<", footprints.using, value, uses, self._locks)
            if keeps:
                accesses = [*footprints.using(value, uses)]
                self._kept.append((self.thread.last_step, accesses, type(value)))
        return value

    def close(self) -> None:
        late = [each for each in self._kept if each[0] != self.thread.last_step]
        if late and live.watching and granularity.may_overlap():
            accesses = [access for _, each, _ in late for access in each]
            if granularity.is_overlapped(self._site + "<<?", accesses):
                granularity.note_race_on(late[0][2])


class Receiving(Reader, OpenCall):
    """Is entered around such a call."""

    __slots__ = ("frame", "noted")

    def __enter__(self) -> None:
        self.frame = sys._getframe(1)
        self.noted: tuple[Any, bool] | None = None
        open_calls.append(self)

    def __exit__(self, *_: object) -> None:
        if self in open_calls:
            open_calls.remove(self)
        del self.frame, self.noted
        if self._kept:
            self.close()

    def is_next_after(self, frame: FrameType) -> bool:
        caller = frame.f_back
        while caller and caller is not self.frame:
            if id(caller.f_code) in observed and not _is_delegating(caller):
                return False
            caller = caller.f_back
        return caller is not None

    def go_on(self) -> None:
        if noted := self.noted:
            self.noted = None
            self.read(*noted)


def _is_delegating(frame: FrameType) -> bool:
    """Whether it is in a `yield from`. Its position may be in the cache after an instruction."""
    return frame.f_code.co_code[: frame.f_lasti + 1 : 2].rstrip(b"\0")[-1] in _DELEGATING


def _receiver(value: object) -> Receiving | None:
    if live.watching and id(type(value)) not in ATOMS:
        call = innermost(Receiving)
        if call and call.is_next_after(sys._getframe(2)):
            return call
    return None


def _returning(value: Any) -> Any:
    if call := _receiver(value):
        call.noted = value, True
    return value


def _yielding(value: Any) -> Any:
    """An item is taken to be used before the next is asked for."""
    if call := _receiver(value):
        call.noted = value, False
    return value


def passing_on(value: Any) -> Any:
    """The same for an item that a hook is about to give to its caller."""
    if open_calls and (call := _receiver(value)):
        call.read(value, keeps=False)
    return value


# A result goes through one of these: the second if no C call is open.
RETURNING = _returning, _idfunc
YIELDING = _yielding, _idfunc


def comparing_keys(model: Model) -> Model:
    """For `sorted` and the like, which look into what their `key` gives and into nothing else."""

    def with_keys(site: Site, function: Any, /, *args: Any, **kwargs: Any) -> Any:
        key = kwargs.get("key")
        if not callable(key) or (not live.watching and hooked(key, site) is key):
            return model(site, function, *args, **kwargs)
        reader = Reader(site, READS_DEEPLY, Locks.EACH)
        kwargs["key"] = lambda item: reader.read(hooked(key, site)(item))
        try:
            return model(site, function, *args, **kwargs)
        finally:
            reader.close()

    return with_keys
