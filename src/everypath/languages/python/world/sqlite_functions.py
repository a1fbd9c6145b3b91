"""SQLite's functions that read the clock or draw at random, on the run's clock and seed.

They are replaced in the connection, so a column's default or a trigger gets them too.
"""

import sys
from contextlib import suppress
from functools import cache, partial
from os import urandom
from time import gmtime, strftime, time_ns
from typing import Any, Final

from everypath.languages.python.heap.flags import live
from everypath.languages.python.heap.unpatched import Unpatched
from everypath.languages.python.runtime import current
from everypath.languages.python.runtime.clock import SECOND
from everypath.languages.python.runtime.resources import per_run
from everypath.languages.python.sync import timing
from everypath.languages.python.world import randomness

# For each function, the places of its times. One that is left out is the present.
_TIMES: Final = {
    **dict.fromkeys(("date", "time", "datetime", "julianday", "unixepoch"), (0,)),
    "strftime": (1,),
    "timediff": (0, 1),
}
_PRESENT: Final = {"current_date": "date", "current_time": "time", "current_timestamp": "datetime"}
_MODIFYING_NOW: Final = ("subsec", "subsecond")  # these may stand in the place of a time
# The threads whose statement has just been shown fractions of a second.
timing_finely: set[int] = per_run(set(), "none")


def install(connection: Any, own: set[str]) -> None:
    """`own` names the functions that the program has replaced itself."""
    sqlite = sys.modules["_sqlite3"]
    functions: dict[str, tuple[int, Any]] = {
        **{name: (-1, partial(_with_time, name)) for name in _TIMES if name in _known()},
        **{name: (0, partial(_with_time, real)) for name, real in _PRESENT.items()},
        "random": (0, lambda: int.from_bytes(_draw(8), signed=True)),
        "randomblob": (1, lambda size: _draw(_real("max", _real("round", size) or 1, 1))),
    }
    for name, (count, function) in functions.items():
        if name not in own:
            with Unpatched(), suppress(sqlite.Error):  # it is closed, or another thread's
                create = sqlite.Connection.create_function
                create(connection, name, count, function, deterministic=name in _TIMES)


@cache
def _calculator() -> Any:
    with Unpatched():
        return sys.modules["_sqlite3"].Connection(":memory:", check_same_thread=False)


@cache
def _known() -> set[str]:
    return {row[0] for row in _calculator().execute("PRAGMA function_list")}


def _real(name: str, *args: Any) -> Any:
    marks = ",".join("?" * len(args))
    return _calculator().execute(f"SELECT {name}({marks})", args).fetchall()[0][0]


def _draw(size: float) -> bytes:
    return randomness.some_bytes(int(size)) if live.on else urandom(int(size))


def _with_time(name: str, *given: Any) -> Any:
    args, first = list(given), _TIMES[name][0]
    if len(args) == first or (len(args) > first and str(args[first]).lower() in _MODIFYING_NOW):
        args.insert(first, "now")
    places = [at for at in _TIMES[name] if at < len(args) and str(args[at]).lower() == "now"]
    if not places:
        return _real(name, *args)
    now = time_ns()
    if live.on:
        run = current.run
        now = timing.shown("time", run.clock.now(run.thread))
        run.rest_on("that no delay before SQLite reads the clock matters")
    text = f"{strftime('%Y-%m-%d %H:%M:%S', gmtime(now // SECOND))}.{now // 10**6 % 1000:03}Z"
    result = _real(name, *[text if at in places else each for at, each in enumerate(args)])
    if live.on and "." in str(result):
        timing_finely.add(current.run.thread.number)
    return result
