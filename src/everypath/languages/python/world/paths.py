"""Files as locations. A call touches its path and reads the folders above it."""

import os
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from everypath.languages.python import inputs
from everypath.languages.python.heap.flags import Unobserved
from everypath.languages.python.heap.identity import FILES, object_number
from everypath.languages.python.heap.unpatched import Unpatched
from everypath.languages.python.memory.registry import models
from everypath.languages.python.runtime.resources import per_run
from everypath.model.accesses import WHOLE, Access, Site

_streams: dict[tuple[int, bool], Sequence[Access]] = per_run({})


def touching(path: Any, writes: bool) -> Sequence[Access]:
    """Anything that is no path, such as a descriptor, stands for every file."""
    path = inputs.plain(path)
    if not isinstance(path, str | bytes | os.PathLike):
        return ((FILES, WHOLE, writes),)
    with Unpatched():
        named = os.path.abspath(os.fsdecode(path))
        resolved = named if "\0" in named else os.path.realpath(named)
    accesses: list[Access] = []
    for each in dict.fromkeys((named, resolved)):
        folders = [each[:at] for at, character in enumerate(each) if at and character == os.sep]
        accesses += [(FILES, each, writes), *[(FILES, folder, False) for folder in folders]]
    return accesses


def touching_stream(stream: object, path: Any, writes: bool) -> Sequence[Access]:
    """An open file stays the one that it was, so its path is resolved once."""
    key = object_number(stream), writes
    return _streams.get(key) or _streams.setdefault(key, touching(path, writes))


@models("_io.TextIOWrapper _io.BufferedReader _io.BufferedRandom _io.FileIO", "<read>")
def _reading(_site: Site, stream: Any, /) -> Sequence[Access]:
    """For a loop over its lines, or a function such as `pickle.load`."""
    with Unobserved(), suppress(AttributeError, ValueError):  # it is in memory, or detached
        return touching_stream(stream, stream.name, False)
    return ()
