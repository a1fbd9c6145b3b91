"""Files and streams. Calls conflict by path, and by all paths where it is not known."""

import io
import os
import sys
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from everypath.languages.python import inputs
from everypath.languages.python.heap import kinds, stacks
from everypath.languages.python.heap.flags import Unobserved, live, log
from everypath.languages.python.heap.identity import object_number
from everypath.languages.python.heap.kinds import traits_of
from everypath.languages.python.memory import deaths, exports, footprints
from everypath.languages.python.memory.accesses import hooked, invoke, observe
from everypath.languages.python.memory.declining import DECLINED
from everypath.languages.python.memory.footprints import READS, WRITES, Locks
from everypath.languages.python.memory.native_calls import OPAQUE, STORING, UNKNOWN, Uses, taking
from everypath.languages.python.memory.registry import declare, models
from everypath.languages.python.runtime import current
from everypath.languages.python.runtime.resources import per_run
from everypath.languages.python.sandbox import stamps
from everypath.languages.python.world import contents, file_locks, file_times, text_streams
from everypath.languages.python.world.network import descriptors, pipes, raw_streams, stream_locks
from everypath.languages.python.world.paths import note_renaming, touching, touching_stream
from everypath.languages.python.world.process_state import FOLDER
from everypath.languages.python.world.signal_delivery import signals
from everypath.model.accesses import Access, Site
from everypath.model.limits import LimitKind

_FILLING = Uses(WRITES, WRITES, READS, locks=Locks.OWN)
_FILLING_ALL = Uses(first=WRITES, rest=WRITES)
_LAYERING = Uses(locks=Locks.OWN)
_UNLOCKED = replace(OPAQUE, locks=Locks.NONE)
_WITH_OWN_CODEC = replace(OPAQUE, invoker=text_streams.with_own_codec)
# These go line by line, or take no lock.
_IN_PARTS = frozenset(
    "readlines writelines __next__ __init__ __getstate__ __setstate__ detach reconfigure".split()
)
_WRITING_FLAGS = os.O_WRONLY | os.O_RDWR | os.O_CREAT | os.O_TRUNC
# Any other method of a stream may read its file, or flush what it has buffered.
_LEAVING_THE_FILE = frozenset("readable writable seekable fileno isatty __enter__ __iter__".split())
_FILLING_BUFFERS = frozenset("readv preadv readinto ioctl fcntl".split())
_SWEEP_CREDIT = 2_000
_UNBUFFERED = io.FileIO, io.StringIO, io.BytesIO
# By a stream's number: how deep in signals' handlers the main thread has used it.
_depths_of_use: dict[int, set[int]] = per_run({})
_streams: list[object] = []


def note_standard_streams() -> None:
    count_as_standard(sys.stdout, sys.stderr, sys.__stdout__, sys.__stderr__)


def count_as_standard(*streams: object) -> None:
    """What is written to these is never read back, so the order of the writes does not matter."""
    _streams.extend([*streams, *[getattr(stream, "buffer", None) for stream in streams]])


def is_standard_stream(stream: object) -> bool:
    return any(stream is standard for standard in _streams)


def using_arguments(
    besides: Sequence[Access], site: Site, function: Any, /, *args: Any, **kwargs: Any
) -> Any:
    """A call that makes these accesses, and reads or fills the buffers that it is handed."""
    handed = [*args, *kwargs.values()]
    handed += [v for each in handed if type(each) in (list, tuple) for v in each]
    if operands := [each for each in handed if traits_of(each).kind >= kinds.LIST]:
        fills = getattr(function, "__name__", "") in _FILLING_BUFFERS
        model = (_FILLING_ALL if fills else UNKNOWN).touching(besides)
        return model(site, lambda *_: invoke(function, args, kwargs), *operands)
    current.run.thread.outside_reads += 1
    if live.watching and besides:
        observe(site, lambda: besides)
    return invoke(function, args, kwargs)


def _on(path: Any, writes: bool, site: Site, function: Any, args: Any, kwargs: Any) -> Any:
    current.run.thread.effects += writes and not live.watching
    if live.watching:
        current.run.sweep_if_due(_SWEEP_CREDIT)  # a file in a dropped list is closed by now
    accesses = [*touching(path, writes)] if live.watching else []
    name = getattr(function, "__name__", "")
    if name in ("stat", "lstat", "fstat"):
        file_times.note_status()
    moved = contents.used_by(name, args) if live.watching else []
    result = using_arguments(accesses + moved, site, function, *args, **kwargs)
    if moved:
        size = result if type(result) is int else contents.size_of(result)
        contents.note_transfer(site, moved, size)
    return result


def _changing(paths: int, site: Site, function: Any, /, *args: Any, **kwargs: Any) -> Any:
    """`paths` is how many it names. With none, it changes a folder that others may be in."""
    if function.__name__ in ("mkdir", "truncate", "utime"):
        file_times.before_change(site)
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
                stamps.stamp(backing, file_times.now())


def _listing(site: Site, function: Any, /, *args: Any, **kwargs: Any) -> Any:
    result = _on_any_file(False, site, function, *args, **kwargs)
    has_order = type(result) is not list or len(result) > 1
    # `shutil.rmtree` and its kin give no listing to their callers.
    if has_order and not stacks.is_in_standard_library(besides=("os", "glob", "pathlib")):
        current.run.rest_on("that the order in which a folder is listed does not matter")
    return result


def on_path(writes: bool, site: Site, function: Any, /, *args: Any, **kwargs: Any) -> Any:
    named = args and kwargs.get("dir_fd") is None
    return _on(args[0] if named else None, writes, site, function, args, kwargs)


def _on_any_file(writes: bool, site: Site, function: Any, /, *args: Any, **kwargs: Any) -> Any:
    return _on(None, writes, site, function, args, kwargs)


def _open(site: Site, function: Any, /, *args: Any, **kwargs: Any) -> Any:
    mode = inputs.plain(args[1] if len(args) > 1 else kwargs.get("mode", kwargs.get("flags", "r")))
    writes = mode & _WRITING_FLAGS if isinstance(mode, int) else set(str(mode)) & set("wax+")
    if args and descriptors.at(args[0]):
        descriptors.look_up(site, args[:1])
        return raw_streams.adapted(site, using_arguments((), site, function, *args, **kwargs))
    if writes:
        file_times.before_change(site)
    opened = on_path(bool(writes), site, function, *args, **kwargs)
    if live.watching:  # it has taken the lowest free number
        log.append((*descriptors.FREE.read, site))
    if type(opened) is not int:
        raw_streams.adapted(site, opened)
    _restamp(args[:1] if writes else (), kwargs)
    if writes and args and type(opened) is not int:
        deaths.watch_file(opened, touching_stream(opened, args[0], True))
    return opened


def _on_descriptor(site: Site, function: Any, /, *args: Any, **kwargs: Any) -> Any:
    name = function.__name__
    if (result := pipes.on_descriptor(site, function, args, kwargs)) is not DECLINED:
        return result
    result = _on_any_file(True, site, function, *args, **kwargs)
    _restamp(args[:1] if name.startswith(("write", "pwrite", "ftruncate")) else (), {})
    return result


def _control(site: Site, function: Any, /, *args: Any) -> Any:
    result = pipes.control(site, function, *args) if args else DECLINED
    return _on_any_file(True, site, function, *args) if result is DECLINED else result


def _on_mode(site: Site, function: Any, /, *args: Any) -> Any:
    result = pipes.on_descriptor(site, function, args, {})
    return using_arguments((), site, function, *args) if result is DECLINED else result


@models("_io.<opaque>", "*")
def _use_stream(site: Site, method: Any, /, *args: Any, **kwargs: Any) -> Any:
    stream, name = method.__self__, method.__name__
    if is_standard_stream(stream):
        return STORING(site, method, *args, **kwargs)
    if current.run.interrupts and name not in _LEAVING_THE_FILE:
        _check_reentry(stream)
    model = _FILLING if name.startswith("readinto") else _UNLOCKED if name in _IN_PARTS else OPAQUE
    is_on_file = live.watching and name not in _LEAVING_THE_FILE
    is_one_step = is_on_file and model is OPAQUE and not kwargs
    if is_one_step and text_streams.runs_only_its_codec(stream, args):
        model = _WITH_OWN_CODEC
    moved: list[Access] = []
    if is_on_file and (path := _path_of(stream, name == "close")) != "":
        if name == "writelines" and len(args) == 1 and not kwargs and not _is_read_only(stream):
            return _write_lines(site, stream, args[0])
        is_raw_read = type(stream) is io.FileIO and name.startswith("read")
        # Whatever else uses a descriptor shares its position.
        writes = type(path) is int or not (is_raw_read or _is_read_only(stream))
        # Closing any file gives up its locks.
        writes |= name in ("close", "__exit__") and bool(file_locks.used)
        moved = contents.of(path, not (is_raw_read or _is_read_only(stream)), stream)
        model = model.touching([*touching_stream(stream, path, writes), *moved])
    if descriptors.table and name not in _LEAVING_THE_FILE:
        result = stream_locks.using(model, site, method, *args, **kwargs)
    else:
        result = model(site, method, *args, **kwargs)
    if moved:
        contents.note_transfer(site, moved, contents.moved_by(stream, name, args, result))
    if name == "getbuffer":
        exports.watched(result)
    if name in ("close", "__exit__", "detach"):
        deaths.file_is_closed(stream)
    if name in ("flush", "close", "truncate", "__exit__") or type(stream) is io.FileIO:
        with Unobserved():
            is_written = set(str(getattr(stream, "mode", ""))) & set("wax+")
            path = getattr(stream, "name", None) if is_written else None
        _restamp([] if descriptors.is_no_file(path) else [path], {})
    return result


def _check_reentry(stream: Any) -> None:
    """A buffered stream runs signals' handlers as it flushes, and refuses to be entered again."""
    run = current.run
    if run.thread is run.main and traits_of(stream).base not in _UNBUFFERED:
        depths = _depths_of_use.setdefault(object_number(stream), set())
        depths.add(signals().depth)
        if len(depths) > 1:
            run.limit(LimitKind.UNMODELLED, "a signal's handler may interrupt a use of its stream")


def _write_lines(site: Site, stream: Any, lines: Any) -> None:
    """As C does it, so each line may reach the file by itself."""
    rest, end = hooked(iter, site)(lines), object()
    while (line := hooked(next, site)(rest, end)) is not end:
        hooked(stream.write, site)(line)


@models("_io", "TextIOWrapper BufferedReader BufferedWriter BufferedRandom BufferedRWPair")
def _add_layer(site: Site, function: Any, /, *args: Any, **kwargs: Any) -> Any:
    """It asks the stream beneath for its position, and closes that stream when it dies."""
    handed = [each for each in (*args, *kwargs.values()) if traits_of(each).kind == kinds.OPAQUE]
    if not handed or any(map(is_standard_stream, handed)):
        return STORING(site, function, *args, **kwargs)
    layer = _LAYERING(site, function, *args, **kwargs)
    deaths.watch_file(layer, footprints.using(layer, [(each, READS) for each in handed]))
    return layer


def _path_of(stream: Any, is_closing: bool) -> Any:
    with Unobserved():
        try:
            path = "" if is_closing and stream.closed else getattr(stream, "name", "")
            return "" if descriptors.is_no_file(path) else path
        except ValueError:  # it is detached, which the call must find out in its own step
            return ""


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
        "listdir scandir": _listing,
        "fstat": partial(_on_any_file, False),
        "read write readv writev pread pwrite preadv pwritev readinto lseek": _on_descriptor,
        "sendfile copy_file_range ftruncate fchmod close dup dup2": _on_descriptor,
        "eventfd_read eventfd_write": _on_descriptor,
        "get_blocking set_blocking": _on_mode,
        "chdir fchdir": _change_folder,
    },
)
declare(
    "fcntl",
    {
        "flock": taking(2, file_locks.flock),
        "lockf": partial(_on_any_file, True),
        "ioctl fcntl": _control,
    },
)
declare("io _io", {"open FileIO": _open})
declare("_io", {"StringIO": STORING, "BytesIO": Uses()})
