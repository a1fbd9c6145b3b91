"""SQLite opens its files from C. A new connection is given a copy, and one held open is moved."""

import fcntl
import gc
import sys
from os import PathLike
from stat import S_ISDIR
from typing import Any

from everypath.languages.python.sandbox.disk import decoded, has_inode, status_of
from everypath.languages.python.sandbox.held_files import HeldFile
from everypath.languages.python.sandbox.interception import Function, real, wrap_method
from everypath.languages.python.sandbox.overlay import overlay

__tracebackhide__ = True

# From SQLite's file format: the byte that says that a log is used, and what readers lock.
_WRITE_VERSION, _USES_LOG = 18, b"\x02"
_SHARED_RANGE = 0x40000002, 510
_INDEX_IN_USE = 128, 1

# The connections to files that were open before the first run, with the names of those files.
held: dict[Any, list[str]] = {}
# Those of them that a run cannot use without changing the real files.
immovable: list[Any] = []


def install(sqlite: Any) -> None:
    wrap_method(sqlite.Connection, "__init__", _connect)


def _connect(original: Function, connection: Any, /, *args: Any, **kwargs: Any) -> Any:
    name = args[0] if args else kwargs.get("database")
    if isinstance(name, str | bytes | PathLike):
        backing = backing_for(decoded(real.fspath(name)))
        if args:
            args = backing, *args[1:]
        else:
            kwargs["database"] = backing
    return original(connection, *args, **kwargs)


def backing_for(name: str) -> str:
    """Most builds take any name that starts with "file:" for a URI."""
    if not name.startswith("file:"):
        return _claim(name)
    address, mark, query = name[len("file:") :].partition("#")[0].partition("?")
    if "mode=memory" in query.split("&") or "vfs=memdb" in query.split("&"):
        return name
    if address.startswith("//"):
        address = "/" + address[2:].partition("/")[2]
    first, *escaped = address.split("%")
    try:
        rest = b"".join(bytes.fromhex(each[:2]) + each[2:].encode() for each in escaped)
        address = first + decoded(rest)
    except ValueError:
        pass  # SQLite takes a stray % as it is
    backing = _claim(address).replace("%", "%25").replace("?", "%3f").replace("#", "%23")
    return f"file:{backing}{mark}{query}"


def _claim(name: str) -> str:
    if name in ("", ":memory:"):
        return name
    try:
        path = overlay.resolve(name)
    except OSError:
        return f"{overlay.layers[-1].folder}/missing/database"  # for SQLite's own error
    if (status := status_of(overlay.locate(path))) and S_ISDIR(status.st_mode):
        return overlay.locate(path)
    for suffix in ("-journal", "-wal", "-shm"):
        overlay.claim(path + suffix)
    return overlay.claim(path)


def find_held_connections() -> list[str]:
    """Returns the paths of their files."""
    if sqlite := sys.modules.get("_sqlite3"):
        for each in gc.get_objects():
            if issubclass(type(each), sqlite.Connection):
                try:
                    if names := [row[2] for row in _pragma(each, "database_list") if row[2]]:
                        held[each] = names
                except sqlite.Error as error:
                    if "thread" in str(error):
                        immovable.append(each)
    return [
        name + suffix
        for names in held.values()
        for name in names
        for suffix in ("", "-wal", "-shm")
    ]


def move_held_connections(files: list[HeldFile]) -> None:
    """Their descriptors are moved with all others. What they would open by name must not be."""
    for connection, names in held.items():
        if not (len(names) == 1 and _move(connection, names[0], files)):
            immovable.append(connection)


def _move(connection: Any, name: str, files: list[HeldFile]) -> bool:
    database, log, index = [
        next((file for file in files if has_inode(name + suffix, file.status)), None)
        for suffix in ("", "-wal", "-shm")
    ]
    if database is None or database.source is None:
        return False
    if real.pread(database.source, 1, _WRITE_VERSION) != _USES_LOG:
        is_idle = not connection.in_transaction
        return is_idle and _pragma(connection, "journal_mode = memory") == [["memory"]]
    if not (log and index and index.mappings and hasattr(fcntl, "F_OFD_SETLK")):
        return False
    # The last connection to close deletes the log by name, and the first to open resets its index.
    database.busy_ranges, index.busy_ranges = [_SHARED_RANGE], [_INDEX_IN_USE]
    return True


def _pragma(connection: Any, text: str) -> list[list[Any]]:
    rows = sys.modules["_sqlite3"].Cursor(connection).execute(f"PRAGMA {text}")
    return [[decoded(value) for value in row] for row in rows]
