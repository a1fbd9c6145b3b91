"""Sleeps, timeouts and clock readings, on the virtual clock."""

import os
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any

from everypath.languages.python import inputs
from everypath.languages.python.heap.flags import live
from everypath.languages.python.memory.registry import declare
from everypath.languages.python.memory.settings import observe_settings
from everypath.languages.python.runtime import current, lost_time, readings
from everypath.languages.python.runtime.clock import LONGEST, SECOND
from everypath.languages.python.runtime.operations import Waitable
from everypath.languages.python.runtime.trends import Trend
from everypath.model.accesses import Site
from everypath.model.limits import LimitKind
from everypath.model.traces import Action

_CLOCKS: dict[str, Callable[[], int]] = {
    name: getattr(time, f"{name}_ns")
    for name in ("time", "monotonic", "perf_counter", "process_time", "thread_time")
}
_NAMED = list(_CLOCKS)
_NUMBERED = {
    time.CLOCK_REALTIME: "time",
    time.CLOCK_MONOTONIC: "monotonic",
    time.CLOCK_PROCESS_CPUTIME_ID: "process_time",
    time.CLOCK_THREAD_CPUTIME_ID: "thread_time",
}
# The system's other clocks, some of which `time` has no name for, each have a start of their own.
for _number in set(range(16)) - _NUMBERED.keys():
    with suppress(OSError):
        time.clock_gettime_ns(_number)
        _NUMBERED[_number] = f"clock {_number}"
        _CLOCKS[f"clock {_number}"] = partial(time.clock_gettime_ns, _number)
_CLOCKS["elapsed"] = lambda times=os.times: round(times().elapsed * SECOND)  # type: ignore[misc]
_localtime, _gmtime = time.localtime, time.gmtime  # bound now, because tests replace them
_TAKES_ANY_REAL = sys.version_info >= (3, 15)
_STARTS = dict.fromkeys(_CLOCKS, 0)


def start_clocks() -> None:
    """Every run begins at this moment, which is after all that imports and fixtures have seen."""
    _STARTS.update({name: read() for name, read in _CLOCKS.items()})


def _sleep(site: Site, function: Any, /, seconds: Any) -> None:
    seconds = inputs.plain(seconds)
    if _TAKES_ANY_REAL and not isinstance(seconds, int | float) and hasattr(seconds, "__float__"):
        seconds = float(seconds)
    if not isinstance(seconds, int | float) or not seconds >= 0:
        function(seconds)
    elif seconds:
        current.run.thread.slept += round(min(seconds.real, LONGEST) * SECOND)
        current.run.wait(site, Action.TIMEOUT, Waitable(), seconds=seconds)


def nanoseconds(name: str) -> int:
    run = current.run
    return shown(name, run.clock.read(run.thread))


def shown(name: str, now: int) -> int:
    """What that clock shows now. A processor's time leaves out the sleeps and the waits."""
    if name.endswith("_time"):
        run = current.run
        threads = run.threads if name == "process_time" else [run.thread]
        now += sum([thread.worked for thread in threads]) - run.clock.time_of(run.thread)
    return _STARTS[name] + now


def _followed(site: Site, name: str, unit: int, convert: Callable[[int], Any]) -> Any:
    """A reading of that clock, converted to a value that grows by 1 in `unit` nanoseconds."""
    reading = lost_time.read(site)
    if reading is None:
        return convert(nanoseconds(name))
    value = convert(shown(name, reading.time))
    if current.run.plan.traced or current.run.plan.debug_request:
        return value
    live.timed = True
    return readings.following(Trend({reading: 1 / unit}), value)


def _read(name: str, unit: int, site: Site, _function: Any, /) -> Any:
    return _followed(site, name, unit, lambda now: now if unit == 1 else now / unit)


def _convert(site: Site, function: Any, /, seconds: Any = None) -> Any:
    observe_settings(site)
    if seconds is None:
        return _followed(site, "time", SECOND, lambda now: function(now / SECOND))
    return function(readings.plain(inputs.plain(seconds)))


def _format(leading: int, site: Site, function: Any, /, *args: Any) -> Any:
    """`strftime` and `asctime`, whose last argument is the present by default."""
    observe_settings(site)
    present = [_convert(site, _localtime)] if len(args) == leading else []
    return function(*map(inputs.plain, args), *present)


def _read_by_number(unit: int, site: Site, function: Any, /, clock: Any) -> Any:
    real = function(clock := inputs.plain(clock))
    if name := _NUMBERED.get(clock):
        return _read(name, unit, site, function)
    current.run.limit(LimitKind.UNMODELLED, "the test reads a clock that shows real time")
    return real


def _times(site: Site, function: Any, /) -> Any:
    real = function()
    user, elapsed = (_read(name, SECOND, site, function) for name in ("process_time", "elapsed"))
    return type(real)((user, 0.0, *real[2:4], elapsed))


def _usage(site: Site, function: Any, /, who: Any) -> Any:
    real = function(who := inputs.plain(who))
    if who < 0:  # that of child processes
        return real
    user = _read("thread_time" if who else "process_time", SECOND, site, function)
    return type(real)((user, 0.0, *real[2:]))


def _now(site: Site, method: Any, /, tz: Any = None) -> Any:
    if tz is None:
        observe_settings(site)
    make, zone = method.__self__.fromtimestamp, [tz] * (tz is not None)
    return _followed(site, "time", SECOND, lambda now: make(now / SECOND, *zone))


def _utc_now(site: Site, method: Any, /) -> Any:
    def convert(now: int) -> Any:
        return method.__self__(*_gmtime(now // SECOND)[:6], now % SECOND // 1000)

    method()  # for its warning
    return _followed(site, "time", SECOND, convert)


declare(
    "time",
    {
        "sleep": _sleep,
        **{name: partial(_read, name, SECOND) for name in _NAMED},
        **{f"{name}_ns": partial(_read, name, 1) for name in _NAMED},
        "localtime gmtime ctime": _convert,
        "strftime": partial(_format, 1),
        "asctime": partial(_format, 0),
        "clock_gettime": partial(_read_by_number, SECOND),
        "clock_gettime_ns": partial(_read_by_number, 1),
    },
)
declare("posix", {"times": _times})
declare("resource", {"getrusage": _usage})
declare("datetime.date", {"now today": _now, "utcnow": _utc_now})
