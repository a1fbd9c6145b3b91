"""Pipes that a run makes and uses through `os.read` and `os.write`. The real pipe holds the data.

`multiprocessing`'s queues stand on these, and threads of one process often share such a queue.
"""

import os
from typing import Any

from everypath.languages.python import inputs
from everypath.languages.python.heap import kinds
from everypath.languages.python.heap.identity import next_number
from everypath.languages.python.heap.kinds import traits_of
from everypath.languages.python.heap.stacks import place
from everypath.languages.python.memory.accesses import hooked, invoke
from everypath.languages.python.memory.registry import models
from everypath.languages.python.runtime import current
from everypath.languages.python.runtime.resources import per_run
from everypath.languages.python.sync.channels import Channel
from everypath.model.accesses import Site


class _Pipe(Channel):
    def __init__(self, reader: int, writer: int) -> None:
        super().__init__(next_number())
        self.reader, self.writer = reader, writer


_pipes: dict[int, _Pipe] = per_run({})  # by the descriptor of either end


@models("posix", "pipe pipe2")
def _make(_site: Site, function: Any, /, *flags: Any) -> tuple[int, int]:
    ends: tuple[int, int] = function(*flags)
    _pipes.update(dict.fromkeys(ends, _Pipe(*ends)))
    return ends


def pipe_at(descriptor: object) -> _Pipe | None:
    return _pipes.get(descriptor) if type(descriptor) is int else None


def read(site: Site, function: Any, pipe: _Pipe, size: Any) -> bytes:
    size = inputs.plain(size)
    waits = size > 0 and os.get_blocking(pipe.reader) and not current.run.real_time
    pipe.outsider = f"a write to its pipe that no thread makes (at {place()})"
    pipe.change_head(site, size, None if waits else 0)
    data: bytes = function(pipe.reader, size)
    pipe.remove(len(data))
    return data


def write(site: Site, function: Any, pipe: _Pipe, data: Any) -> int:
    if traits_of(data).kind >= kinds.BUFFER:
        data = hooked(bytes, f"{site} data")(data)
    pipe.change_tail(site)
    length: int = invoke(function, (pipe.writer, data), {})
    pipe.add(length)
    return length


def let_go(site: Site, descriptor: Any, *, closing: bool) -> None:
    """One end is closed, or is copied or wrapped in a file, whose use of it we would not see."""
    if pipe := pipe_at(descriptor):
        pipe.change_tail(site)
        pipe.is_closed |= descriptor == pipe.writer or not closing
        _pipes.pop(descriptor, None)
