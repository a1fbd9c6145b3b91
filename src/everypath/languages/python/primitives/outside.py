"""Calls that leave the process. Sockets, processes and signals are limits."""

import os
from functools import partial
from os import getpid
from time import monotonic_ns
from typing import Any

from everypath.languages.python import inputs
from everypath.languages.python.freshness.originals import Unpatched
from everypath.languages.python.hooks.natives import STORING, Model, named
from everypath.languages.python.hooks.observing import invoke
from everypath.languages.python.primitives import databases, files, sealing, settings
from everypath.languages.python.runtime.kinds import Traits
from everypath.languages.python.runtime.live import live
from everypath.languages.python.runtime.stacks import caller_of_library
from everypath.languages.python.runtime.watchdog import watchdog
from everypath.model.accesses import Site
from everypath.model.limits import LimitKind

_SOCKET_CALLS = ("connect", "send", "recv", "_accept")


def _unexplored(what: str, site: Site, function: Any, /, *args: Any, **kwargs: Any) -> Any:
    """The call is made for real, and from now on time passes for real."""
    run = live.run
    strand = run.scheduler.current
    record = run.cut if sealing.guards_world() else run.limit
    record(LimitKind.OUTSIDE, f"{what} are not explored", caller_of_library())
    run.scheduler.real_time = True
    strand.effects += 1
    began, pid = monotonic_ns(), getpid()
    try:
        return invoke(function, args, kwargs)
    finally:
        strand.now = max(strand.now, run.scheduler.clock.idle_time) + monotonic_ns() - began
        if getpid() != pid:
            live.on = live.watching = live.symbolic = False


_PROCESSES = partial(_unexplored, "processes")
_SIGNALS = partial(_unexplored, "signals")
_SOCKETS = partial(_unexplored, "sockets")


def _set_timer(site: Site, function: Any, /, *args: Any) -> Any:
    watchdog.lend()
    return _SIGNALS(site, function, *args)


def _signal_process(site: Site, function: Any, /, pid: Any, number: Any) -> Any:
    """Signal 0 only asks whether the process exists."""
    model = _SIGNALS if number else STORING
    return model(site, function, pid, number)


def _ending_process(_site: Site, function: Any, /, *_args: Any, **_kwargs: Any) -> Any:
    message = f"the test calls os.{function.__name__}(), which would end the process"
    live.run.cut(LimitKind.UNMODELLED, message)


def _set_variable(_site: Site, function: Any, /, name: Any, *value: Any) -> Any:
    with Unpatched():
        key = os.fsencode(inputs.plain(name))
        before = os.environb.get(key)
        live.run.record.assigned += [(key, each) for each in value if type(each) is bytes]
    restorer = partial(os.unsetenv, key) if before is None else partial(os.putenv, key, before)
    live.run.undo.restorers.setdefault(("environment", key), restorer)
    return invoke(function, (name, *value), {})


def method_model(traits: Traits, name: str) -> Model:
    """For an object of C's that we know nothing more about."""
    module = traits.base.__module__
    if module == "_io":
        return files.stream_method
    if module == "sqlite3":
        return databases.use
    if (module == "select" and name == "poll") or (
        module in ("_socket", "_ssl") and name.startswith(_SOCKET_CALLS)
    ):
        return _SOCKETS
    return files.OPAQUE


FUNCTIONS: dict[str, Any] = {
    **files.FUNCTIONS,
    **databases.FUNCTIONS,
    **settings.FUNCTIONS,
    **named(
        "posix",
        ("getpid fspath getuid cpu_count _path_normpath", STORING),
        ("putenv unsetenv", _set_variable),
        ("_exit abort execv execve", _ending_process),
        ("fork forkpty posix_spawn posix_spawnp system waitpid", _PROCESSES),
        ("kill", _signal_process),
        ("killpg", _SIGNALS),
    ),
    **named("_signal", ("alarm setitimer", _set_timer), ("raise_signal pthread_kill", _SIGNALS)),
    "_posixsubprocess.fork_exec": _PROCESSES,
    "_thread.interrupt_main": _SIGNALS,
    "select.select": _SOCKETS,
}
