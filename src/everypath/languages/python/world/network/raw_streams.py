"""Streams that are opened on a pipe or the like, whose reads and writes are steps on it."""

from io import FileIO
from typing import Any

from everypath.languages.python.heap.flags import live
from everypath.languages.python.heap.identity import Watcher
from everypath.languages.python.memory.declining import DECLINED
from everypath.languages.python.sandbox.interception import real
from everypath.languages.python.world.network import buffers, descriptors, kinds, owners, pipes
from everypath.model.accesses import Site


def adapted(site: Site, stream: Any) -> Any:
    """C's layers of a stream call its lowest by name, so they find these methods on it."""
    lower = getattr(stream, "buffer", stream)
    raw = getattr(lower, "raw", lower)
    if type(raw) is FileIO and kinds.may_wait(number := raw.fileno()):
        methods = _RawMethods(site, raw)
        for name in ("readinto", "read", "readall", "write", "close"):
            setattr(raw, name, getattr(methods, name))
        if raw.closefd and descriptors.at(number):
            owners.add(raw, FileIO.close)
    return stream


class _RawMethods:
    def __init__(self, site: Site, raw: FileIO) -> None:
        self._site, self._raw = f"{site} stream", Watcher(raw)
        self._number, self._closes = raw.fileno(), raw.closefd

    def _call(self, function: Any, method: Any, argument: Any, *, reads: bool) -> Any:
        raw: Any = self._raw()
        if not live.on or raw.closed or not (raw.readable() if reads else raw.writable()):
            return method(raw, argument)
        try:
            result = pipes.on_descriptor(self._site, function, (self._number, argument), {})
        except BlockingIOError:
            return None
        return method(raw, argument) if result is DECLINED else result

    def readinto(self, into: Any, /) -> int | None:
        views = buffers.writable([into])
        data = self.read(len(views[0]))
        return None if data is None else buffers.fill(self._site, views, data)

    def read(self, size: int | None = -1, /) -> bytes | None:
        if size is None or size < 0:
            return self.readall()
        data: bytes | None = self._call(real.read, FileIO.read, size, reads=True)
        return data

    def readall(self) -> bytes | None:
        pieces = []
        while data := self.read(pipes.CHUNK):
            pieces.append(data)
        return b"".join(pieces) if pieces else data

    def write(self, data: Any, /) -> int | None:
        length: int | None = self._call(real.write, FileIO.write, data, reads=False)
        return length

    def close(self) -> None:
        raw = self._raw()
        if raw is None:  # the collector has found it, and cleared our reference
            if self._closes and descriptors.at(self._number):
                pipes.close(self._site, real.close, self._number)
        elif live.on and self._closes and not raw.closed:
            pipes.close(self._site, lambda _: FileIO.close(raw), self._number)
        else:
            FileIO.close(raw)
