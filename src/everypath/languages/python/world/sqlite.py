"""sqlite3: the file that a connection changes, and the thread to which it belongs."""

import _thread
import os
import re
import sys
from contextlib import suppress
from dataclasses import replace
from functools import partial
from gc import get_referents
from itertools import chain
from types import MethodType
from typing import Any

from everypath.languages.python import inputs
from everypath.languages.python.heap.flags import Unobserved, live, rebound
from everypath.languages.python.heap.identity import FILES, object_number
from everypath.languages.python.heap.unpatched import Unpatched
from everypath.languages.python.memory import deaths, granularity
from everypath.languages.python.memory.accesses import hooked, save_for_undo
from everypath.languages.python.memory.native_calls import OPAQUE, STORING, calling_back
from everypath.languages.python.memory.registry import models
from everypath.languages.python.runtime import current, lost_time
from everypath.languages.python.runtime.resources import per_run
from everypath.languages.python.sandbox import databases
from everypath.languages.python.sandbox.notices import notices
from everypath.languages.python.sandbox.overlay import overlay
from everypath.languages.python.world import files, foreign, sqlite_functions, sqlite_scripts
from everypath.languages.python.world.paths import contents_of, touching
from everypath.model.accesses import WHOLE, Access, Site
from everypath.model.limits import LimitKind

# Any other use of a connection, or of what it made, writes its databases.
_LOCAL = ("cursor", "create_", "set", "get", "enable_", "interrupt", "__enter__", "__iter__")
_READING = ("backup", "serialize")
_FETCHING = ("fetch", "__next__")
# One location for the databases in memory that connections can share.
_IN_MEMORY = "<shared memory>"
# A cursor holds a lock until its last row. A writer that waits might as well have come later, so
# fetching is recorded only once this is rebound: some connection gives up soon, or cannot wait.
_IMPATIENT = "<impatient connection>"
_PATIENCE = 1_000  # in milliseconds
_SWEEP_CREDIT = 500
_HEARING_STATEMENTS = ("set_trace_callback", "set_authorizer", "set_progress_handler")
_FOR_ANY_THREAD = ("interrupt", "__enter__", "__init__", "__iter__", "setinputsizes")
_SQLITE = replace(OPAQUE, invoker=foreign.watch.for_refusals)
# The start of a statement that opens another file, and that file's name if it is plainly given.
_OPENING = re.compile(
    rf"""((?:^|;){sqlite_scripts.COMMENTS}
    (?:attach(?:\s+database)?|vacuum(?:\s+\w+)?\s+into)\b\s*)
    (?:('(?:[^']|'')*'|"[^"]*"|\?|:\w+)(?=\s*(?:as\b|;|$)))?""",
    re.IGNORECASE | re.DOTALL | re.VERBOSE,
)
_HELD = "it uses a database that was open before it in a way that cannot be kept private"
_beside_held: list[Any] = per_run([])  # a run's own connections to the file of a held one
# By connection: the thread that made it, and what it says to any other.
_makers: dict[int, int] = per_run({}, "settled")
_refusals: dict[int, str] = per_run({}, "settled")
# By connection: the name that it was opened with, and its databases as they were last seen.
_names: dict[int, str] = per_run({}, "settled")
_databases: dict[int, list[str]] = per_run({}, "settled")
_with_our_functions: set[int] = per_run(set(), "none")
# The cursors whose statement changes nothing.
_selecting: set[int] = per_run(set(), "settled")


@models("_sqlite3", "connect")
@models("sqlite3", "Connection")
def _connect(site: Site, function: Any, /, *args: Any, **kwargs: Any) -> Any:
    connection = files.on_path(True, site, function, *args, **kwargs)
    if any(overlay.path_of(n) in _paths_of(connection) for n in chain(*databases.held.values())):
        _beside_held.append(connection)
    _replace_functions(connection, is_new=True)
    _makers[object_number(connection)] = current.run.thread.number
    name = inputs.plain(args[0] if args else kwargs.get("database"))
    _names[object_number(connection)] = os.fsdecode(name) if type(name) in (str, bytes) else ""
    return connection


def _replace_functions(connection: Any, *, is_new: bool) -> None:
    """Any that the program has replaced itself stays."""
    _with_our_functions.add(object_number(connection))
    is_bare = is_new and type(connection) is sys.modules["_sqlite3"].Connection
    rows = [] if is_bare else _pragma(connection, "function_list")
    sqlite_functions.install(connection, {row[0] for row in rows if not row[1]})


@models("_sqlite3", "register_adapter register_converter adapt")
def _register(site: Site, function: Any, /, *args: Any, **kwargs: Any) -> Any:
    writes = function.__name__ != "adapt"
    for table in _registries() if writes else ():
        save_for_undo(table)
    accesses = _touching_registries(writes) if live.watching else ()
    return STORING.touching(accesses)(site, function, *args, **kwargs)


def _registries() -> list[Any]:
    return [sys.modules["_sqlite3"].adapters, sys.modules["_sqlite3"].converters]


def _touching_registries(writes: bool) -> list[Access]:
    return [(object_number(table), WHOLE, writes) for table in _registries()]


@models("sqlite3.<opaque> sqlite3.Cursor", "*")
def _use(site: Site, method: Any, /, *args: Any, **kwargs: Any) -> Any:
    """A method of a connection, or of a cursor or a blob."""
    connection, name = _connection_of(method.__self__), method.__name__
    if connection is not None:
        if name not in _FOR_ANY_THREAD:
            _check_thread(connection)
        if databases.held or databases.immovable:
            _check_held(connection, args)
    if name in _HEARING_STATEMENTS and args and callable(listener := args[0]):
        # Our own pragmas run with the hooks off. The test must not hear of them, or refuse them.
        args = lambda *heard: hooked(listener, site)(*heard) if live.on else 0, *args[1:]
    if name.startswith("create_"):  # it keeps a function where no walk of its referents finds it
        return calling_back(_SQLITE, len(args) - 1, "func")(site, method, *args, **kwargs)
    script = str(inputs.peek(args[0])) if args and name.startswith("execute") else ""
    if name == "executescript" and (parts := _parts(method, connection, args)):
        return [_call(site, method, connection, part, (part,), {}) for part in parts][-1]
    return _call(site, method, connection, script, args, kwargs)


def _parts(method: Any, connection: Any, args: tuple[Any, ...]) -> list[str]:
    """A script's transactions, each to be a step. It starts by committing any that is open."""
    is_plain = type(method.__self__).__module__ == "sqlite3" and list(map(type, args)) == [str]
    if not (live.watching and is_plain and connection is not None) or "\0" in args[0]:
        return []
    return [""] * _is_in_transaction(connection) + sqlite_scripts.parts(args[0])


def _call(site: Site, method: Any, connection: Any, script: str, args: Any, kwargs: Any) -> Any:
    name = method.__name__
    if script and connection is not None and object_number(connection) not in _with_our_functions:
        _replace_functions(connection, is_new=False)
    if "trusted_schema" in script.lower():
        current.run.doubt_failures("an untrusted schema cannot call everypath's date functions")
    if _OPENING.search(script):
        args = _with_backings(*args)
    if "database_list" in script:
        notices.leave("it asks SQLite for the path of a database, which is a private copy's")
    if connection is None or name.startswith(_LOCAL):
        return _SQLITE(site, method, *args, **kwargs)
    owner = method.__self__
    selects = name == "execute" and script.lstrip().lower().startswith("select")
    if not live.watching:
        result = _SQLITE(site, method, *args, **kwargs)
    elif name.startswith(_FETCHING):
        _note_databases(connection)
        result = _SQLITE.touching(_fetching(site, owner))(site, method, *args, **kwargs)
    else:
        current.run.sweep_if_due(_SWEEP_CREDIT)  # a dropped cursor gives up its lock
        _note_databases(connection)
        accesses = _touching(connection, not selects and name not in _READING)
        for target in filter(_is_connection, (*args, *kwargs.values())):
            _note_databases(target)
            accesses += _touching(target, True)
        call = MethodType(partial(_at_once, method, connection), owner) if accesses else method
        # Opening and closing a connection cannot tell that another's call is half made.
        inside = [] if name == "close" else contents_of(accesses)
        accesses += inside + (_touching_registries(False) if script else [])
        try:
            result = _SQLITE.touching(accesses)(site, call, *args, **kwargs)
        finally:
            if inside and live.watching and not _is_one_step(name, connection, script):
                _doubt(site, inside)
    if current.run.thread.number in sqlite_functions.timing_finely:
        sqlite_functions.timing_finely.remove(current.run.thread.number)
        lost_time.read_unseen(site)
    if "attach" in script.lower() or name in ("deserialize", "__init__"):
        _databases.pop(object_number(connection), None)
    if name in ("execute", "blobopen"):
        _note_lock(result, selects)
    elif name in ("fetchall", "close", "__exit__"):
        deaths.file_is_closed(owner)
    return result


def _is_one_step(name: str, connection: Any, script: str) -> bool:
    """A call holds locks while it runs, which a connection that does not wait can run into."""
    if _IMPATIENT in rebound and (script or name in ("commit", "__exit__", "backup")):
        return False
    if name == "executemany":
        return _is_in_transaction(connection)
    return name != "executescript" or sqlite_scripts.is_one_transaction(script)


def _doubt(site: Site, accesses: list[Access]) -> None:
    if granularity.may_overlap() and granularity.is_overlapped(f"{site}?database", accesses):
        message = "a thread uses a database during a call that commits often or may find it locked"
        current.run.limit(LimitKind.UNMODELLED, message)


def _is_connection(value: object) -> bool:
    return issubclass(type(value), sys.modules["_sqlite3"].Connection)


def _connection_of(owner: object) -> Any:
    if _is_connection(owner):
        return owner
    if issubclass(type(owner), sys.modules["_sqlite3"].Cursor):
        return sys.modules["_sqlite3"].Cursor.connection.__get__(owner)
    return next(filter(_is_connection, get_referents(owner)), None)


def _note_databases(connection: Any) -> None:
    number = object_number(connection)
    if number not in _databases and (rows := _pragma(connection, "database_list")):
        name = _names.get(number)
        is_private = name in ("", ":memory:")
        _databases[number] = [
            overlay.path_of(path) if path else _IN_MEMORY
            for _, schema, path in rows
            if path or not (schema == "temp" or (schema == "main" and is_private))
        ]
        if "vfs=memdb" in (name or ""):
            _databases[number].append(_IN_MEMORY)
    if (paths := _databases.get(number)) and _IMPATIENT not in rebound:
        shares_cache = _IN_MEMORY in paths or "cache=shared" in _names.get(number, "")
        if shares_cache or _pragma(connection, "busy_timeout") < [[_PATIENCE]]:
            current.run.rebind(_IMPATIENT)


def _touching(connection: Any, writes: bool) -> list[Access]:
    """One that has not told us of its databases may have any."""
    paths = _databases.get(object_number(connection))
    if paths is None:
        return [(FILES, WHOLE, writes)]
    return [
        access
        for path in paths
        for access in ([(FILES, path, writes)] if path is _IN_MEMORY else touching(path, writes))
    ]


@models("sqlite3.Connection", "<field>")
def _configuring(_site: Site, connection: Any, /) -> list[Access]:
    """Assigning `isolation_level` or `autocommit` may commit."""
    return _touching(connection, True)


@models("sqlite3.Cursor", "<file>")
def _fetching(_site: Site, cursor: Any, /) -> list[Access]:
    """The last row of an `INSERT ... RETURNING` commits it."""
    connection, writes = _connection_of(cursor), object_number(cursor) not in _selecting
    has_rows = connection is not None and getattr(cursor, "description", True) is not None
    is_seen = has_rows and (writes or _IMPATIENT in rebound)
    return _touching(connection, writes) if is_seen else []


def _note_lock(holder: Any, selects: bool) -> None:
    """A cursor with rows left, or a blob, keeps a lock until it is closed or dies."""
    (_selecting.add if selects else _selecting.discard)(object_number(holder))
    deaths.file_is_closed(holder)
    if accesses := _fetching("", holder):
        deaths.watch_file(holder, accesses)


def _paths_of(connection: Any) -> list[str]:
    return [overlay.path_of(path) for _, _, path in _pragma(connection, "database_list") if path]


def _check_held(connection: Any, args: tuple[Any, ...]) -> None:
    """Its locks and those of a run's own connections to the same file do not see each other."""
    is_held = connection in databases.held
    rivals = _beside_held if is_held else databases.held if connection in _beside_held else ()
    names_mode = is_held and args and "journal_mode" in str(inputs.peek(args[0])).lower()
    if connection in databases.immovable or names_mode or any(map(_is_in_transaction, rivals)):
        notices.leave(_HELD)


def _is_in_transaction(connection: Any) -> bool:
    try:
        return bool(connection.in_transaction)
    except sys.modules["_sqlite3"].Error:  # it is closed
        return False


def _with_backings(script: Any, *rest: Any) -> tuple[Any, ...]:
    """The arguments for ATTACH or VACUUM INTO, which open a file by name."""
    arguments = list(rest)

    def redirected(match: re.Match[str]) -> str:
        start, name = match.groups("")
        if name.startswith(("'", '"')):
            backing = databases.backing_for(name[1:-1].replace("''", "'"))
            return start + "'" + backing.replace("'", "''") + "'"
        try:
            key: Any = name[1:] or 0
            values = arguments[0] = dict(arguments[0]) if key else list(arguments[0])
            values[key] = databases.backing_for(os.fsdecode(inputs.plain(values[key])))
        except (LookupError, TypeError, ValueError):
            notices.leave("it opens a database whose name is computed in SQL")
        return match[0]

    if not (overlay.layers and isinstance(script, str)):
        return script, *rest
    return _OPENING.sub(redirected, inputs.plain(script)), *arguments


def _pragma(connection: Any, text: str) -> list[Any]:
    """Empty if the connection is closed or another thread's, which the test's own call reports."""
    sqlite = sys.modules["_sqlite3"]
    with Unpatched(), suppress(sqlite.Error):
        rows = sqlite.Cursor(connection).execute(f"PRAGMA {text}")
        return [[os.fsdecode(x) if type(x) is bytes else x for x in row] for row in rows]
    return []


def _at_once(method: Any, connection: Any, _self: object, /, *args: Any, **kwargs: Any) -> Any:
    """SQLite's own wait for a lock would time out, since the holder cannot run meanwhile."""
    run, sqlite = current.run, sys.modules["_sqlite3"]
    timeout = _pragma(connection, "busy_timeout")
    if run.alone or run.real_time or timeout in ([], [[0]]):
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
    run, number = current.run, object_number(connection)
    if run.on_real_threads or _makers.get(number, 0) == run.thread.number:
        return
    if number not in _refusals:
        _refusals[number] = _refusal_of_another_thread(connection)
    if refusal := _refusals[number]:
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
