"""sqlite3: the file that a connection changes, and the thread to which it belongs."""

import _thread
import os
import sys
from contextlib import suppress
from dataclasses import replace
from functools import partial
from types import MethodType
from typing import Any

from everypath.languages.python import inputs
from everypath.languages.python.freshness.originals import Unpatched
from everypath.languages.python.hooks.observing import hooked
from everypath.languages.python.primitives import file_paths, files, sealing
from everypath.languages.python.runtime.live import Unobserved, live
from everypath.languages.python.runtime.objects import serial
from everypath.model.accesses import Site
from everypath.model.limits import LimitKind

_REACHING_THE_FILE = ("execute", "commit", "rollback", "close", "__exit__")
_HEARING_STATEMENTS = ("set_trace_callback", "set_authorizer", "set_progress_handler")
_FOR_ANY_THREAD = ("interrupt", "__enter__", "__init__", "__iter__", "setinputsizes")


def _connect(site: Site, function: Any, /, *args: Any, **kwargs: Any) -> Any:
    if args and args[0] not in ("", ":memory:"):
        sealing.before_changing(args[:1], how="database")
    connection = files.on_path(True, site, function, *args, **kwargs)
    live.run.states["connected by", serial(connection)] = live.run.scheduler.current.number
    return connection


def use(site: Site, method: Any, /, *args: Any, **kwargs: Any) -> Any:
    """A method of a connection or a cursor."""
    sqlite = sys.modules["_sqlite3"]
    connection = getattr(method.__self__, "connection", method.__self__)
    name, paths = method.__name__, []
    if isinstance(connection, sqlite.Connection):
        if name not in _FOR_ANY_THREAD:
            _check_thread(connection)
        if name.startswith(_REACHING_THE_FILE) and (live.watching or sealing.is_applied()):
            paths = [path for _, _, path in _pragma(connection, "database_list") if path]
    if name in _HEARING_STATEMENTS and args and callable(listener := args[0]):
        # Our own pragmas run with the hooks off. The test must not hear of them, or refuse them.
        args = lambda *heard: hooked(listener, site)(*heard) if live.on else 0, *args[1:]
    if name.startswith(("execute", "commit")):
        sealing.before_changing(paths, how="database")
    if not (paths and live.watching):
        return files.OPAQUE(site, method, *args, **kwargs)
    statement = inputs.peek(args[0]) if args and name == "execute" else None
    reads = type(statement) is str and statement.lstrip().lower().startswith("select")
    accesses = [access for path in paths for access in file_paths.touching(path, not reads)]
    model = replace(files.OPAQUE, outside=True, besides=accesses)
    return model(
        site, MethodType(partial(_at_once, method, connection), method.__self__), *args, **kwargs
    )


def _pragma(connection: Any, text: str) -> list[Any]:
    """Empty if the connection is closed or another thread's, which the test's own call reports."""
    sqlite = sys.modules["_sqlite3"]
    with Unpatched(), suppress(sqlite.Error):
        rows = sqlite.Cursor(connection).execute(f"PRAGMA {text}")
        return [[os.fsdecode(x) if type(x) is bytes else x for x in row] for row in rows]
    return []


def _at_once(method: Any, connection: Any, _self: object, /, *args: Any, **kwargs: Any) -> Any:
    """SQLite's own wait for a lock would time out, since the holder cannot run meanwhile."""
    run, sqlite = live.run, sys.modules["_sqlite3"]
    timeout = _pragma(connection, "busy_timeout")
    if run.scheduler.alone or run.scheduler.real_time or timeout in ([], [[0]]):
        return method(*args, **kwargs)
    _pragma(connection, "busy_timeout = 0")
    try:
        return method(*args, **kwargs)
    except sqlite.OperationalError as error:
        if getattr(error, "sqlite_errorname", "") == "SQLITE_BUSY":
            run.cut(LimitKind.BLOCKED, "a wait for another connection's lock is not modelled")
        raise
    finally:
        if _pragma(connection, "busy_timeout") == [[0]]:  # unless the test has just set it
            _pragma(connection, f"busy_timeout = {timeout[0][0]}")


def _check_thread(connection: Any) -> None:
    """The search's threads are all one real thread, so the connection's own check would pass."""
    run, number = live.run, serial(connection)
    if (
        run.on_real_threads
        or run.states.get(("connected by", number), 0) == run.scheduler.current.number
    ):
        return
    if refusal := run.state(("refusal", number), _refusal_of_another_thread, connection):
        raise sys.modules["_sqlite3"].ProgrammingError(refusal)


def _refusal_of_another_thread(connection: Any) -> str:
    """A connection does not say what its `check_same_thread` was, so a real thread tries it."""
    sqlite, refusals, done = sys.modules["_sqlite3"], [""], _thread.allocate_lock()

    def ask() -> None:
        try:
            sqlite.Connection.getlimit(connection, sqlite.SQLITE_LIMIT_LENGTH)
        except sqlite.ProgrammingError as error:
            refusals.append(str(error) if "thread" in str(error) else "")
        finally:
            done.release()

    with Unobserved(), done:
        _thread.start_new_thread(ask, ())
        done.acquire()
    return refusals[-1]


FUNCTIONS: dict[str, Any] = dict.fromkeys(("_sqlite3.connect", "sqlite3.Connection"), _connect)
