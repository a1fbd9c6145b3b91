"""Files as locations. A call touches its path and reads the folders above it."""

import os
from collections.abc import Hashable, Sequence
from contextlib import suppress
from stat import S_ISDIR
from typing import Any

from everypath.languages.python import inputs
from everypath.languages.python.heap.flags import Unobserved
from everypath.languages.python.heap.identity import FILES, object_number
from everypath.languages.python.heap.unpatched import Unpatched
from everypath.languages.python.memory.registry import models
from everypath.languages.python.runtime.resources import per_run
from everypath.languages.python.sandbox.phases import sandbox
from everypath.languages.python.world.network import descriptors
from everypath.model.accesses import WHOLE, Access, Site

_streams: dict[tuple[int, bool], Sequence[Access]] = per_run({}, "none")
_looks: dict[str, Sequence[Access]] = per_run({}, "none")
# The owner of the locations that stand for the bytes of files.
_CONTENTS: list[None] = []
_renamings: list[tuple[Hashable, Hashable]] = per_run([], "settled")


def touching(path: Any, writes: bool) -> Sequence[Access]:
    """Anything that is no path, such as a descriptor, stands for every file."""
    path = inputs.plain(path)
    if not isinstance(path, str | bytes | os.PathLike):
        return ((FILES, WHOLE, writes),)
    # Until a file is changed, an absolute path leads where it did.
    if type(path) is str and path.startswith(os.sep) and not (writes or sandbox.is_written):
        return _looks.get(path) or _looks.setdefault(path, tuple(_resolving(path, writes)))
    return _resolving(path, writes)


def _resolving(path: Any, writes: bool) -> Sequence[Access]:
    with Unpatched():
        named = os.path.abspath(os.fsdecode(path))
        resolved = named if "\0" in named else os.path.realpath(named)
        if _has_other_names(resolved):
            return ((FILES, WHOLE, writes),)
    accesses: list[Access] = []
    for each in dict.fromkeys((named, resolved)):
        folders = [each[:at] for at, character in enumerate(each) if at and character == os.sep]
        accesses += [(FILES, each, writes), *[(FILES, folder, False) for folder in folders]]
    return accesses


def _has_other_names(path: str) -> bool:
    try:
        status = os.stat(path)
    except (OSError, ValueError):
        return False
    return status.st_nlink > 1 and not S_ISDIR(status.st_mode)


def contents_of(accesses: Sequence[Access]) -> list[Access]:
    """The same accesses, to the bytes of those files and not to their names."""
    return [(object_number(_CONTENTS), part, writes) for _, part, writes in accesses]


def note_renaming(old: Any, new: Any) -> None:
    """A stream that is open under the old name, or under a folder of that name, moves with it."""
    _renamings.append((touching(old, False)[0][1], touching(new, False)[0][1]))


def touching_stream(stream: object, path: Any, writes: bool) -> Sequence[Access]:
    """An open file stays the one that it was, so its path is resolved once."""
    key = object_number(stream), writes
    accesses = _streams.get(key) or _streams.setdefault(key, touching(path, writes))
    for old, new in _renamings:
        if old is WHOLE or any(part == old for _, part, _ in accesses):
            is_file = accesses[0][1] == old
            accesses = [*accesses, *touching(new if is_file else None, writes)]
    return accesses


@models("_io.TextIOWrapper _io.BufferedReader _io.BufferedWriter _io.BufferedRandom", "<file>")
@models("_io.FileIO", "<file>")
def _behind_stream(_site: Site, stream: Any, /) -> Sequence[Access]:
    """For a loop over its lines, or a function such as `pickle.dump`."""
    with Unobserved(), suppress(AttributeError, ValueError):  # it is in memory, or detached
        if descriptors.is_no_file(stream.name):
            return ()
        accesses = touching_stream(stream, stream.name, stream.writable())
        return *accesses, *contents_of(accesses[:1])
    return ()
