"""Files and streams. Calls conflict by path, and by all paths where it is not known."""

import io
import os
import sys
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from everypath.languages.python import inputs
from everypath.languages.python.heap.flags import Unobserved, live
from everypath.languages.python.memory import deaths
from everypath.languages.python.memory.accesses import invoke, observe
from everypath.languages.python.memory.footprints import READS, WRITES, Locks
from everypath.languages.python.memory.native_calls import OPAQUE, STORING, Uses, taking
from everypath.languages.python.memory.registry import declare, models
from everypath.languages.python.runtime import current
from everypath.languages.python.sandbox import stamps
from everypath.languages.python.sync import timing
from everypath.languages.python.world import file_locks, pipes
from everypath.languages.python.world.paths import note_renaming, touching, touching_stream
from everypath.languages.python.world.process_state import FOLDER
from everypath.model.accesses import Site

_FILLING = Uses(WRITES, WRITES, READS, locks=Locks.OWN)
_UNLOCKED = replace(OPAQUE, locks=Locks.NONE)
# These go line by line, or take no lock.
_IN_PARTS = frozenset(
    "readlines writelines __next__ __init__ __getstate__ __setstate__ detach reconfigure".split()
)
_WRITING_FLAGS = os.O_WRONLY | os.O_RDWR | os.O_CREAT | os.O_TRUNC
_REACHING_THE_FILE = ("read", "write", "seek", "flush", "close", "truncate", "__exit__")
_streams: list[object] = []


def note_standard_streams() -> None:
    count_as_standard(sys.stdout, sys.stderr, sys.__stdout__, sys.__stderr__)


def count_as_standard(*streams: object) -> None:
    """What is written to these is never read back, so the order of the writes does not matter."""
    _streams.extend([*streams, *[getattr(stream, "buffer", None) for stream in streams]])


def is_standard_stream(stream: object) -> bool:
    return any(stream is standard for standard in _streams)


def _observe_path(site: Site, path: Any, writes: bool) -> None:
    current.run.thread.outside_reads += 1
    if live.watching:
        accesses = touching(path, writes)
        observe(site, lambda: accesses)
    else:
        current.run.thread.effects += writes


def _changing(paths: int, site: Site, function: Any, /, *args: Any, **kwargs: Any) -> Any:
    """`paths` is how many it names. With none, it changes a folder that others may be in."""
    result = (on_path if paths == 1 else _on_any_file)(True, site, function, *args, **kwargs)
    if function.__name__ in ("rename", "replace"):
        note_renaming(*(args if len(args) == 2 and not kwargs else (None, None)))
    is_now = len(args) < 2 or args[1] is None
    if function.__name__ in ("mkdir", "truncate") or (
        function.__name__ == "utime" and is_now and not kwargs.keys() & {"times", "ns"}
    ):
        _restamp(args[:1], kwargs)
    return result


def _restamp(files: Sequence[object], kwargs: dict[str, Any]) -> None:
    """Leases and caches compare a file's time with `time.time()`, so both must be on one clock."""
    for file in map(inputs.plain, files):
        if isinstance(file, int | str | bytes | os.PathLike):
            with Unobserved():
                backing = stamps.just_changed(file, kwargs.get("dir_fd"))
            if backing is not None:
                stamps.stamp(backing, timing.nanoseconds("time"))


def on_path(writes: bool, site: Site, function: Any, /, *args: Any, **kwargs: Any) -> Any:
    named = args and kwargs.get("dir_fd") is None
    _observe_path(site, args[0] if named else None, writes)
    return invoke(function, args, kwargs)


def _on_any_file(writes: bool, site: Site, function: Any, /, *args: Any, **kwargs: Any) -> Any:
    _observe_path(site, None, writes)
    return invoke(function, args, kwargs)


def _open(site: Site, function: Any, /, *args: Any, **kwargs: Any) -> Any:
    mode = inputs.plain(args[1] if len(args) > 1 else kwargs.get("mode", kwargs.get("flags", "r")))
    writes = mode & _WRITING_FLAGS if isinstance(mode, int) else set(str(mode)) & set("wax+")
    if args:
        pipes.let_go(site, args[0], closing=False)
    opened = on_path(bool(writes), site, function, *args, **kwargs)
    _restamp(args[:1] if writes else (), kwargs)
    if writes and args and type(opened) is not int:
        deaths.watch_file(opened, touching_stream(opened, args[0], True))
    return opened


def _on_descriptor(site: Site, function: Any, /, *args: Any, **kwargs: Any) -> Any:
    name = function.__name__
    if args and (pipe := pipes.pipe_at(args[0])):
        if name == "read" and len(args) == 2 and args[0] == pipe.reader:
            return pipes.read(site, function, pipe, args[1])
        if name == "write" and len(args) == 2 and args[0] == pipe.writer:
            return pipes.write(site, function, pipe, args[1])
        pipes.let_go(site, args[0], closing=name == "close")
        return invoke(function, args, kwargs)
    result = _on_any_file(True, site, function, *args, **kwargs)
    _restamp(args[:1] if name.startswith(("write", "pwrite", "ftruncate")) else (), {})
    return result


@models("_io.<opaque>", "*")
def _use_stream(site: Site, method: Any, /, *args: Any, **kwargs: Any) -> Any:
    stream, name = method.__self__, method.__name__
    if is_standard_stream(stream):
        return STORING(site, method, *args, **kwargs)
    model = _FILLING if name.startswith("readinto") else _UNLOCKED if name in _IN_PARTS else OPAQUE
    if live.watching and name.startswith(_REACHING_THE_FILE):
        with Unobserved():
            path = getattr(stream, "name", "") if name != "close" or not stream.closed else ""
        if path != "":
            writes = not name.startswith("read") and not _is_read_only(stream)
            # Closing any file gives up its locks.
            writes |= name in ("close", "__exit__") and bool(file_locks.used)
            model = model.touching(touching_stream(stream, path, writes))
    result = model(site, method, *args, **kwargs)
    if name in ("close", "__exit__", "detach"):
        deaths.file_is_closed(stream)
    if name in ("flush", "close", "truncate", "__exit__") or type(stream) is io.FileIO:
        with Unobserved():
            is_written = set(str(getattr(stream, "mode", ""))) & set("wax+")
            path = getattr(stream, "name", None) if is_written else None
        _restamp([path], {})
    return result


def _is_read_only(stream: Any) -> bool:
    with Unobserved():
        return bool(stream.closed or not stream.writable())


def _change_folder(site: Site, function: Any, /, *args: Any, **kwargs: Any) -> Any:
    FOLDER.save()
    current.run.thread.outside_reads += 1
    current.run.thread.effects += 1
    if live.watching:
        observe(site, lambda: [*touching(None, True), *FOLDER.touching(True)])
    return invoke(function, args, kwargs)


declare(
    "posix",
    {
        "open": _open,
        "stat lstat access readlink": partial(on_path, False),
        "mkdir unlink remove chmod utime truncate": partial(_changing, 1),
        "rename replace link symlink": partial(_changing, 2),
        "rmdir": partial(_changing, 0),
        "listdir scandir fstat": partial(_on_any_file, False),
        "read write readv writev pread pwrite preadv pwritev lseek": _on_descriptor,
        "sendfile copy_file_range ftruncate fchmod close dup dup2": _on_descriptor,
        "chdir fchdir": _change_folder,
    },
)
declare("fcntl", {"flock": taking(2, file_locks.flock), "lockf": partial(_on_any_file, True)})
declare("io _io", {"open FileIO": _open})
declare("_io", {"StringIO TextIOWrapper BufferedReader BufferedWriter": STORING, "BytesIO": Uses()})
