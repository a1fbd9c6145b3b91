"""Calls that leave the process. A run stops before one, or goes on with a limit."""

import os
from _socket import socket
from dataclasses import replace
from functools import partial
from os import getpid
from time import monotonic_ns
from typing import Any

from everypath.languages.python import inputs
from everypath.languages.python.heap.flags import live
from everypath.languages.python.heap.kinds import FOREIGN, Traits
from everypath.languages.python.heap.stacks import caller_of_library
from everypath.languages.python.heap.unpatched import Unpatched
from everypath.languages.python.memory.accesses import hooked, invoke
from everypath.languages.python.memory.native_calls import STORING, Model, named
from everypath.languages.python.runtime.watchdog import watchdog
from everypath.languages.python.sandbox.leaving import SENDS_A_SIGNAL, STARTS_A_PROCESS
from everypath.languages.python.sandbox.notices import notices
from everypath.languages.python.sandbox.phases import sandbox
from everypath.languages.python.world import files, foreign, process_state, sqlite
from everypath.model.accesses import Site
from everypath.model.limits import LimitKind

_USES_A_SOCKET = "it uses a socket"
_SOCKET_CALLS = ("connect", "send", "recv", "_accept")
_REACHING_A_PEER = ("connect", "connect_ex", "sendto", "_accept")
_FOREIGN_METHOD = replace(files.OPAQUE, invoker=foreign.watch.as_needed)


def listen_to_sandbox() -> None:
    notices.on_leaving = _on_leaving
    notices.as_test = lambda function: hooked(function, "a folder's listing")


def _on_leaving(what: str) -> None:
    if live.on and notices.allows_outside:
        live.run.limit(LimitKind.OUTSIDE, f"{what}, which is not explored", caller_of_library())
    elif live.on:
        live.run.cut(LimitKind.OUTSIDE, f"{what}, which needs --outside", caller_of_library())


def _unexplored(
    what: str, leaves: bool, site: Site, function: Any, /, *args: Any, **kwargs: Any
) -> Any:
    """The call is made for real, and from now on time passes for real."""
    run = live.run
    strand = run.scheduler.current
    if leaves or run.avoids_real_time:
        notices.leave(what)
    run.limit(LimitKind.OUTSIDE, f"{what}, which is not explored", caller_of_library())
    run.scheduler.real_time = True
    strand.effects += 1
    began, pid = monotonic_ns(), getpid()
    try:
        return invoke(function, args, kwargs)
    finally:
        strand.now = max(strand.now, run.scheduler.clock.idle_time) + monotonic_ns() - began
        if getpid() != pid:
            live.on = live.watching = live.symbolic = False


_PROCESSES = partial(_unexplored, STARTS_A_PROCESS, True)
_SIGNALS = partial(_unexplored, SENDS_A_SIGNAL, False)
_SOCKETS = partial(_unexplored, _USES_A_SOCKET, False)


def _use_socket(site: Site, method: Any, /, *args: Any, **kwargs: Any) -> Any:
    """Only the two ends of a pair that the run made stay inside the process."""
    name = method.__name__
    leaves = name in _REACHING_A_PEER or (name == "sendmsg" and len(args) > 3)
    leaves |= socket.fileno(method.__self__) in sandbox.dead_ends.numbers
    return _unexplored(_USES_A_SOCKET, leaves, site, method, *args, **kwargs)


def _bind(site: Site, method: Any, /, *args: Any) -> Any:
    """An address that is a path makes a real file."""
    if args and not isinstance(args[0], tuple):
        notices.leave(_USES_A_SOCKET)
    return files.OPAQUE(site, method, *args)


def _set_timer(site: Site, function: Any, /, *args: Any) -> Any:
    watchdog.lend()
    return _SIGNALS(site, function, *args)


def _signal_process(site: Site, function: Any, /, pid: Any, number: Any) -> Any:
    """Signal 0 only asks whether the process exists."""
    model = partial(_unexplored, SENDS_A_SIGNAL, pid != getpid()) if number else STORING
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
        return sqlite.use
    if module == "select" and name == "poll":
        return _SOCKETS
    if traits.base is socket and name.startswith(_SOCKET_CALLS):
        return _use_socket
    if traits.base is socket and name == "bind":
        return _bind
    is_foreign = traits.kind == FOREIGN or module in foreign.STANDARD_MODULES
    return _FOREIGN_METHOD if is_foreign else files.OPAQUE


FUNCTIONS: dict[str, Any] = {
    **files.FUNCTIONS,
    **sqlite.FUNCTIONS,
    **process_state.FUNCTIONS,
    **named(
        "posix",
        ("getpid fspath getuid cpu_count _path_normpath", STORING),
        ("putenv unsetenv", _set_variable),
        ("_exit abort execv execve", _ending_process),
        ("fork forkpty posix_spawn posix_spawnp system", _PROCESSES),
        ("waitpid", partial(_unexplored, "it waits for a process", False)),
        ("kill", _signal_process),
        ("killpg", partial(_unexplored, SENDS_A_SIGNAL, True)),
    ),
    **named("_signal", ("alarm setitimer", _set_timer), ("raise_signal pthread_kill", _SIGNALS)),
    "_posixsubprocess.fork_exec": _PROCESSES,
    "_thread.interrupt_main": _SIGNALS,
    "select.select": _SOCKETS,
}
