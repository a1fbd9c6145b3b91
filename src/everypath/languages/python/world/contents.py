"""The bytes of a file. The kernel moves them a page at a time, so a longer call is not one step.

They are a location apart from the file's name, since replacing it tears no transfer.
"""

import io
from collections.abc import Sequence
from os import O_TRUNC
from typing import Any, Final

from everypath.languages.python import inputs
from everypath.languages.python.heap.flags import Unobserved
from everypath.languages.python.heap.identity import object_number
from everypath.languages.python.heap.unpatched import Unpatched
from everypath.languages.python.memory import granularity
from everypath.languages.python.runtime import current
from everypath.languages.python.runtime.resources import per_run
from everypath.languages.python.sandbox import descriptors
from everypath.languages.python.sandbox.overlay import overlay
from everypath.languages.python.world.paths import contents_of, touching, touching_stream
from everypath.model.accesses import Access, Site
from everypath.model.limits import LimitKind

_PAGE: Final = 4096
# For each function of `os`, whether it writes to the files that its first arguments name.
_USES: Final = {
    **dict.fromkeys("stat lstat fstat read readv readinto pread preadv".split(), (False,)),
    **dict.fromkeys("write writev pwrite pwritev truncate ftruncate".split(), (True,)),
    "sendfile": (True, False),
    "copy_file_range": (False, True),
}
# By stream: how much has been written to it that may not have reached the file.
_unflushed: dict[int, int] = per_run({}, "none")


def of(file: Any, writes: bool, stream: object = None) -> list[Access]:
    """`file` is a path or a descriptor."""
    if type(file) is int:
        with Unpatched():
            backing = descriptors.opened.get(file)
            names = touching(backing and overlay.path_of(backing), True)
    else:
        names = touching(file, True) if stream is None else touching_stream(stream, file, True)
    return contents_of([(owner, part, writes) for owner, part, is_file in names if is_file])


def used_by(name: str, args: tuple[Any, ...]) -> list[Access]:
    if name in ("open", "FileIO") and len(args) > 1:
        mode = inputs.plain(args[1])
        truncates = mode & O_TRUNC if isinstance(mode, int) else "w" in str(mode)
        return of(args[0], True) if truncates else []
    uses = zip(args, _USES.get(name, ()), strict=False)
    return [access for file, writes in uses for access in of(file, writes)]


def size_of(data: Any) -> int:
    data = inputs.peek(data)
    if type(data) in (list, tuple):
        return sum(map(size_of, data))
    if issubclass(type(data), str):
        return len(str.encode(data, errors="replace"))
    try:
        with Unobserved(), memoryview(data) as view:
            return view.nbytes
    except (TypeError, ValueError, BufferError):
        return 0


def moved_by(stream: Any, name: str, args: tuple[Any, ...], result: Any) -> int:
    """The most that a stream's call can have moved to or from its file."""
    number = object_number(stream)
    size = _unflushed.pop(number, 0)
    if name.startswith(("read", "__next__")):
        return size + (result if type(result) is int else size_of(result))
    if name == "write" and args:
        size += size_of(args[0])
        is_line = type(stream) is io.TextIOWrapper and type(args[0]) is str and "\n" in args[0]
        if type(stream) is not io.FileIO and not (is_line and stream.line_buffering):
            _unflushed[number] = size
    return size


def note_transfer(site: Site, accesses: Sequence[Access], size: int) -> None:
    is_long = size > _PAGE and granularity.may_overlap()
    if is_long and granularity.is_overlapped(f"{site}?contents", accesses):
        message = "a thread uses a file while another reads or writes more than a page of it"
        current.run.limit(LimitKind.UNMODELLED, message)
