"""sqlite3: the file that a connection changes, and the thread to which it belongs."""

import _thread
import sys
from typing import Any

from everypath.languages.python.freshness.originals import Unpatched
from everypath.languages.python.primitives import files, sealing
from everypath.languages.python.runtime.live import Unobserved, live
from everypath.languages.python.runtime.objects import serial
from everypath.model.accesses import Site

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
    if isinstance(connection, sqlite.Connection):
        if method.__name__ not in _FOR_ANY_THREAD:
            _check_thread(connection)
        if sealing.is_applied() and method.__name__.startswith(("execute", "commit")):
            with Unpatched():
                rows = sqlite.Cursor(connection).execute("PRAGMA database_list")
                paths = [row[2] for row in rows]
            sealing.before_changing(filter(None, paths), how="database")
    return files.OPAQUE(site, method, *args, **kwargs)


def _check_thread(connection: Any) -> None:
    """The search's threads are all one real thread, so the connection's own check would pass."""
    run, number = live.run, serial(connection)
    if (
        run.on_real_threads
        or run.states.get(("connected by", number), 0) == run.scheduler.current.number
    ):
        return
    if ("refusal", number) not in run.states:
        run.states["refusal", number] = _refusal_of_another_thread(connection)
    if refusal := run.states["refusal", number]:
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
