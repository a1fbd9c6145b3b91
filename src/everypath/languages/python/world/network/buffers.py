"""The program's own buffers, which are read and filled apart from the step on a description."""

from binascii import crc32
from collections.abc import Iterable, Sequence
from typing import Any, Final

from everypath.languages.python import inputs
from everypath.languages.python.memory.accesses import hooked
from everypath.languages.python.memory.footprints import STORES, WRITES, Locks
from everypath.languages.python.memory.native_calls import Uses
from everypath.model.accesses import Site

_FILLING: Final = Uses(first=WRITES, rest=STORES, locks=Locks.OWN)


def call(site: Site, function: Any, /, *args: Any) -> Any:
    """As the test would make the call."""
    return hooked(function, f"{site} {function.__name__}")(*args)


def contents(site: Site, parts: Iterable[Any]) -> bytes:
    def of(part: Any) -> bytes:
        if type(part := inputs.plain(part)) is bytes:
            return part
        crc32(part)  # it refuses what is no buffer, in the words of any other call
        data: bytes = call(site, bytes, part)
        return data

    return b"".join(map(of, parts))


def writable(parts: Iterable[Any]) -> list[memoryview]:
    views = [memoryview(part).cast("B") for part in parts]
    if any(view.readonly for view in views):
        raise TypeError("argument must be read-write bytes-like object")
    return views


def fill(site: Site, views: Sequence[memoryview], data: bytes) -> int:
    rest = memoryview(data)
    for view in views:
        if piece := rest[: len(view)]:
            _FILLING(f"{site} buffer", _copy, view, piece)
        rest = rest[len(piece) :]
    return len(data)


def _copy(view: memoryview, data: memoryview) -> None:
    view[: len(data)] = data
