"""Calls that leave the process. Files conflict by path; sockets and processes are limits."""

import os
import sys
from collections.abc import Sequence
from functools import partial
from time import monotonic_ns
from typing import Any

from everypath.languages.python import inputs
from everypath.languages.python.hooks.footprints import READS, READS_DEEPLY, WRITES
from everypath.languages.python.hooks.natives import STORING, Model, Uses
from everypath.languages.python.hooks.observing import invoke, observe
from everypath.languages.python.primitives import pipes, sealing
from everypath.languages.python.runtime.kinds import Traits
from everypath.languages.python.runtime.live import Unobserved, live
from everypath.languages.python.runtime.objects import FILES
from everypath.model.accesses import WHOLE, Access, Site
from everypath.model.limits import LimitKind

_OPAQUE = Uses(WRITES, READS_DEEPLY, READS_DEEPLY)
_FILLING = Uses(WRITES, WRITES, READS)
_WRITING_FLAGS = os.O_WRONLY | os.O_RDWR | os.O_CREAT | os.O_TRUNC
_SOCKET_CALLS = ("connect", "send", "recv", "_accept")
_streams: list[object] = []


def note_standard_streams() -> None:
    count_as_standard(sys.stdout, sys.stderr, sys.__stdout__, sys.__stderr__)


def count_as_standard(*streams: object) -> None:
    """What is written to these is never read back, so the order of the writes does not matter."""
    _streams.extend([*streams, *[getattr(stream, "buffer", None) for stream in streams]])


def is_standard_stream(stream: object) -> bool:
    return any(stream is standard for standard in _streams)


def _touching(path: str | None, writes: bool) -> Sequence[Access]:
    if path is None:
        return ((FILES, WHOLE, writes),)
    folders = [path[:at] for at, character in enumerate(path) if at and character == os.sep]
    return [(FILES, path, writes), *[(FILES, folder, False) for folder in folders]]


def _observe_path(site: Site, path: Any, writes: bool) -> None:
    live.run.scheduler.current.outside_reads += 1
    if not live.watching:
        live.run.scheduler.current.effects += writes
        return
    path = inputs.plain(path)
    absolute = None
    if isinstance(path, str | bytes | os.PathLike):
        with Unobserved():
            absolute = os.path.abspath(os.fsdecode(path))
    observe(site, _touching, absolute, writes)


def _changing(paths: int, site: Site, function: Any, /, *args: Any, **kwargs: Any) -> Any:
    """`paths` is how many it names. With none, it changes a folder that others may be in."""
    changed = args[1:2] if function.__name__ in ("link", "symlink") else args[: paths or 1]
    sealing.before_changing(changed, kwargs.get("dir_fd", kwargs.get("dst_dir_fd")))
    return (_on_path if paths == 1 else _on_any_file)(True, site, function, *args, **kwargs)


def _on_path(writes: bool, site: Site, function: Any, /, *args: Any, **kwargs: Any) -> Any:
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
    # Adding to a log does no harm.
    if writes and not (mode & os.O_APPEND if isinstance(mode, int) else "a" in str(mode)):
        sealing.before_changing(args[:1], kwargs.get("dir_fd"))
    return _on_path(bool(writes), site, function, *args, **kwargs)


def _on_descriptor(site: Site, function: Any, /, *args: Any, **kwargs: Any) -> Any:
    name = function.__name__
    if args and (pipe := pipes.pipe_at(args[0])):
        if name == "read" and len(args) == 2 and args[0] == pipe.reader:
            return pipes.read(site, function, pipe, args[1])
        if name == "write" and len(args) == 2 and args[0] == pipe.writer:
            return pipes.write(site, function, pipe, args[1])
        pipes.let_go(site, args[0], closing=name == "close")
        return invoke(function, args, kwargs)
    return _on_any_file(True, site, function, *args, **kwargs)


def _open_database(site: Site, function: Any, /, *args: Any, **kwargs: Any) -> Any:
    if args and args[0] not in ("", ":memory:"):
        sealing.before_changing(args[:1])
    return _on_path(True, site, function, *args, **kwargs)


def _database_method(site: Site, method: Any, /, *args: Any, **kwargs: Any) -> Any:
    connection = getattr(method.__self__, "connection", method.__self__)
    if sealing.guards_files() and method.__name__.startswith(("execute", "commit")):
        with Unobserved():
            cursor = sys.modules["sqlite3"].Cursor(connection)
            files = [row[2] for row in cursor.execute("PRAGMA database_list")]
        sealing.before_changing(filter(None, files))
    return _OPAQUE(site, method, *args, **kwargs)


def _stream_method(site: Site, method: Any, /, *args: Any, **kwargs: Any) -> Any:
    stream, name = method.__self__, method.__name__
    if is_standard_stream(stream):
        return STORING(site, method, *args, **kwargs)
    if live.watching and name.startswith(("read", "write", "flush", "close", "trunc", "__exit")):
        with Unobserved():
            path = getattr(stream, "name", "") if name != "close" or not stream.closed else ""
        if path != "":
            _observe_path(site, path, not name.startswith("read") and not _is_read_only(stream))
    return (_FILLING if name.startswith("readinto") else _OPAQUE)(site, method, *args, **kwargs)


def _is_read_only(stream: Any) -> bool:
    with Unobserved():
        return bool(stream.closed or not stream.writable())


def _unexplored(what: str, site: Site, function: Any, /, *args: Any, **kwargs: Any) -> Any:
    """The call is made for real, and from now on time passes for real."""
    run = live.run
    strand = run.scheduler.current
    sealing.before_leaving(f"{what} are not explored")
    run.limit(LimitKind.OUTSIDE, f"{what} are not explored")
    run.scheduler.real_time = True
    strand.effects += 1
    began, pid = monotonic_ns(), os.getpid()
    try:
        return invoke(function, args, kwargs)
    finally:
        strand.now = max(strand.now, run.scheduler.clock.idle_time) + monotonic_ns() - began
        if os.getpid() != pid:
            live.on = live.watching = live.symbolic = False


def _signal_process(site: Site, function: Any, /, pid: Any, number: Any) -> Any:
    """Signal 0 only asks whether the process exists."""
    model = partial(_unexplored, "signals") if number else STORING
    return model(site, function, pid, number)


def _ending_process(_site: Site, function: Any, /, *_args: Any, **_kwargs: Any) -> Any:
    message = f"the test calls os.{function.__name__}(), which would end the process"
    live.run.cut(LimitKind.UNMODELLED, message)


def _set_variable(_site: Site, function: Any, /, name: Any, *value: Any) -> Any:
    with Unobserved():
        key = os.fsencode(inputs.plain(name))
        before = os.environb.get(key)
    restorer = partial(os.unsetenv, key) if before is None else partial(os.putenv, key, before)
    live.run.undo.restorers.setdefault(("environment", key), restorer)
    return invoke(function, (name, *value), {})


def _change_folder(site: Site, function: Any, /, *args: Any, **kwargs: Any) -> Any:
    restorers = live.run.undo.restorers
    if "folder" not in restorers:
        restorers["folder"] = partial(os.chdir, os.getcwd())
    return _on_any_file(True, site, function, *args, **kwargs)


def method_model(traits: Traits, name: str) -> Model:
    """For an object of C's that we know nothing more about."""
    module = traits.base.__module__
    if module == "_io":
        return _stream_method
    if module == "sqlite3":
        return _database_method
    if (module == "select" and name == "poll") or (
        module in ("_socket", "_ssl") and name.startswith(_SOCKET_CALLS)
    ):
        return partial(_unexplored, "sockets")
    return _OPAQUE


def _named(module: str, names: str, model: Any) -> dict[str, Any]:
    return {f"{module}.{name}": model for name in names.split()}


FUNCTIONS: dict[str, Any] = {
    **_named("posix", "stat lstat access readlink", partial(_on_path, False)),
    **_named("posix", "mkdir unlink remove chmod utime truncate", partial(_changing, 1)),
    **_named("posix", "rename replace link symlink", partial(_changing, 2)),
    "posix.rmdir": partial(_changing, 0),
    **_named("posix", "listdir scandir fstat", partial(_on_any_file, False)),
    **_named("posix", "read write readv writev ftruncate fchmod close dup dup2", _on_descriptor),
    **_named("posix", "pipe pipe2", pipes.make),
    "_sqlite3.connect": _open_database,
    **_named("fcntl", "flock lockf", partial(_on_any_file, True)),
    **dict.fromkeys(("posix.open", "_io.open", "io.open", "_io.FileIO"), _open),
    **_named("posix", "getpid getcwd fspath getuid cpu_count _path_normpath", STORING),
    **_named("posix", "putenv unsetenv", _set_variable),
    **_named("posix", "chdir fchdir", _change_folder),
    **_named("posix", "_exit abort execv execve", _ending_process),
    **_named(
        "posix",
        "fork forkpty posix_spawn posix_spawnp system waitpid",
        partial(_unexplored, "processes"),
    ),
    "_posixsubprocess.fork_exec": partial(_unexplored, "processes"),
    **_named("posix", "killpg", partial(_unexplored, "signals")),
    "posix.kill": _signal_process,
    **_named(
        "_signal", "alarm setitimer raise_signal pthread_kill", partial(_unexplored, "signals")
    ),
    "_thread.interrupt_main": partial(_unexplored, "signals"),
    "select.select": partial(_unexplored, "sockets"),
    **_named("_io", "StringIO BytesIO TextIOWrapper BufferedReader BufferedWriter", STORING),
}
