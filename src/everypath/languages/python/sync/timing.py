"""Sleeps, timeouts and clock readings, on the virtual clock."""

import time
from functools import partial
from typing import Any

from everypath.languages.python import inputs
from everypath.languages.python.memory.registry import declare
from everypath.languages.python.runtime import current
from everypath.languages.python.runtime.clock import SECOND
from everypath.languages.python.runtime.operations import Waitable
from everypath.model.accesses import Site
from everypath.model.traces import Action

_CLOCKS = {name: getattr(time, f"{name}_ns") for name in ("time", "monotonic", "perf_counter")}
_NUMBERED = {time.CLOCK_REALTIME: "time", time.CLOCK_MONOTONIC: "monotonic"}
_localtime = time.localtime  # bound now, because tests replace it
_STARTS = dict.fromkeys(_CLOCKS, 0)


def start_clocks() -> None:
    """Every run begins at this moment, which is after all that imports and fixtures have seen."""
    _STARTS.update({name: read() for name, read in _CLOCKS.items()})


def _sleep(site: Site, function: Any, /, seconds: Any) -> None:
    seconds = inputs.plain(seconds)
    if not isinstance(seconds, int | float) or not seconds >= 0:
        function(seconds)
    elif seconds:
        current.run.wait(site, Action.TIMEOUT, Waitable(), seconds=seconds)


def nanoseconds(name: str) -> int:
    return _STARTS[name] + current.run.read_clock()


def _read(name: str, unit: int, _site: Site, _function: Any, /) -> float:
    return nanoseconds(name) if unit == 1 else nanoseconds(name) / unit


def _convert(_site: Site, function: Any, /, seconds: Any = None) -> Any:
    return function(nanoseconds("time") / SECOND if seconds is None else inputs.plain(seconds))


def _format(leading: int, _site: Site, function: Any, /, *args: Any) -> Any:
    """`strftime` and `asctime`, whose last argument is the present by default."""
    present = [_localtime(nanoseconds("time") / SECOND)] * (len(args) == leading)
    return function(*map(inputs.plain, args), *present)


def _read_by_number(unit: int, site: Site, function: Any, /, clock: Any) -> Any:
    name = _NUMBERED.get(inputs.plain(clock))
    return _read(name, unit, site, function) if name else function(inputs.plain(clock))


def _now(_site: Site, method: Any, /, tz: Any = None) -> Any:
    return method.__self__.fromtimestamp(nanoseconds("time") / SECOND, *[tz] * (tz is not None))


def _utc_now(_site: Site, method: Any, /) -> Any:
    seconds, rest = divmod(nanoseconds("time"), SECOND)
    return method.__self__(*time.gmtime(seconds)[:6], rest // 1000)


declare(
    "time",
    {
        "sleep": _sleep,
        **{name: partial(_read, name, SECOND) for name in _STARTS},
        **{f"{name}_ns": partial(_read, name, 1) for name in _STARTS},
        "localtime gmtime ctime": _convert,
        "strftime": partial(_format, 1),
        "asctime": partial(_format, 0),
        "clock_gettime": partial(_read_by_number, SECOND),
        "clock_gettime_ns": partial(_read_by_number, 1),
    },
)
declare("datetime.date", {"now today": _now, "utcnow": _utc_now})
