"""Pipes that a run makes and uses through `os.read` and `os.write`. The real pipe holds the data.

`multiprocessing`'s queues stand on these, and threads of one process often share such a queue.
"""

import os
from collections import deque
from collections.abc import Sequence
from typing import Any

from everypath.languages.python import inputs
from everypath.languages.python.heap.flags import live
from everypath.languages.python.heap.identity import next_number
from everypath.languages.python.heap.stacks import place
from everypath.languages.python.memory.accesses import invoke
from everypath.languages.python.runtime.operations import Blocking, Operation, fixed
from everypath.model.accesses import Access, Site
from everypath.model.traces import Action


class _Pipe:
    """Writes conflict with writes, and reads with reads. A read just follows what it reads."""

    def __init__(self, reader: int, writer: int) -> None:
        self.number = next_number()
        self.reader, self.writer = reader, writer
        # Each write that is not yet read to its end: its step, and the bytes left.
        self.writes: deque[tuple[int, int]] = deque()
        self.last_read = -1
        # Its writer is closed, or it is now used in ways that we do not see. A read need not wait.
        self.ended = False

    def reading(self, size: int) -> Sequence[Access]:
        head = (self.number, "head", True)
        is_filled = self.writes and self.writes[0][1] >= size
        return (head,) if is_filled else (head, (self.number, "tail", False))

    def change_tail(self, site: Site) -> None:
        live.run.scheduler.current.effects += 1
        live.run.step(fixed(site, Action.WRITE, (self.number, "tail", True)))


class _Read(Blocking):
    waits = False

    def __init__(self, site: Site, pipe: _Pipe, size: int) -> None:
        super().__init__(site, Action.WAIT)
        self.watched = (pipe.number,)
        self.outsider = f"a write to its pipe that no thread makes (at {place()})"
        self._pipe = pipe
        self._size = size

    def ready(self) -> bool:
        return bool(self._pipe.writes) or self._pipe.ended

    def accesses(self) -> Sequence[Access]:
        return self._pipe.reading(self._size) if self.ready() else self._pipe.reading(0)[:1]

    def causes(self) -> tuple[int, ...]:
        writes = self._pipe.writes
        return (writes[0][0],) if writes and writes[0][0] >= 0 else ()

    def rivals(self) -> tuple[int, ...]:
        return (self._pipe.last_read,) if self._pipe.last_read >= 0 else ()


def make(_site: Site, function: Any, /, *flags: Any) -> tuple[int, int]:
    ends: tuple[int, int] = function(*flags)
    pipe = _Pipe(*ends)
    live.run.states.update({("pipe", end): pipe for end in ends})
    return ends


def pipe_at(descriptor: object) -> _Pipe | None:
    pipe: _Pipe | None = (
        live.run.states.get(("pipe", descriptor)) if type(descriptor) is int else None
    )
    return pipe


def read(site: Site, function: Any, pipe: _Pipe, size: Any) -> bytes:
    size, run = inputs.plain(size), live.run
    if size > 0 and os.get_blocking(pipe.reader) and not run.scheduler.real_time:
        run.step(_Read(site, pipe, size))
    else:
        run.step(Operation(site, pipe.reading, (size,), Action.WRITE))
    data: bytes = function(pipe.reader, size)
    run.scheduler.current.effects += bool(data)
    pipe.last_read = run.scheduler.current.last_step
    left = len(data)
    while left > 0 and pipe.writes:
        step, length = pipe.writes.popleft()
        if length > left:
            pipe.writes.appendleft((step, length - left))
        left -= length
    return data


def write(site: Site, function: Any, pipe: _Pipe, data: Any) -> int:
    pipe.change_tail(site)
    length: int = invoke(function, (pipe.writer, data), {})
    if length:
        pipe.writes.append((live.run.scheduler.current.last_step, length))
    return length


def let_go(site: Site, descriptor: object, *, closing: bool) -> None:
    """One end is closed, or is copied or wrapped in a file, whose use of it we would not see."""
    if pipe := pipe_at(descriptor):
        pipe.change_tail(site)
        pipe.ended |= descriptor == pipe.writer or not closing
        live.run.states.pop(("pipe", descriptor), None)
