"""Calls that leave the process. A run stops before one, or goes on with a limit."""

import os
from errno import ECHILD
from functools import partial
from os import getpid, strerror, unsetenv
from time import monotonic_ns
from typing import Any

from everypath.languages.python import inputs
from everypath.languages.python.heap.flags import live
from everypath.languages.python.heap.stacks import caller_of_library, caller_of_packages, place
from everypath.languages.python.heap.undo import Tidying
from everypath.languages.python.heap.unpatched import Unpatched
from everypath.languages.python.memory.accesses import hooked, invoke
from everypath.languages.python.memory.native_calls import STORING
from everypath.languages.python.memory.registry import declare
from everypath.languages.python.runtime import current
from everypath.languages.python.sandbox.leaving import SENDS_A_SIGNAL, STARTS_A_PROCESS
from everypath.languages.python.sandbox.notices import notices
from everypath.languages.python.world.network import descriptors
from everypath.languages.python.world.process_state import ZONE
from everypath.model.accesses import Site
from everypath.model.limits import LimitKind

_VARIABLES = vars(os.environ)["_data"]


def listen_to_sandbox() -> None:
    notices.on_leaving = _on_leaving
    notices.place = _place
    notices.as_test = lambda function: hooked(function, "a folder's listing")


def _place() -> str:
    return place(caller_of_packages()) if live.on else ""


def _on_leaving(what: str) -> None:
    if live.on and notices.allows_outside:
        current.run.limit(LimitKind.OUTSIDE, f"{what}, which is not explored", caller_of_library())
    elif live.on:
        current.run.cut(LimitKind.OUTSIDE, f"{what}, which needs --outside", caller_of_library())


def _unexplored(what: str, site: Site, function: Any, /, *args: Any, **kwargs: Any) -> Any:
    """The call is made for real, and from now on time passes for real."""
    run = current.run
    notices.leave(what)
    run.real_time = True
    descriptors.hand_over()
    run.thread.effects += 1
    began, pid = monotonic_ns(), getpid()
    try:
        return invoke(function, args, kwargs)
    finally:
        run.spend(monotonic_ns() - began)
        if getpid() != pid:
            live.on = live.watching = live.symbolic = False


_PROCESSES = partial(_unexplored, STARTS_A_PROCESS)
signal_another_process = partial(_unexplored, SENDS_A_SIGNAL)
on_outside_descriptor = partial(_unexplored, "it uses a socket that leads outside the test")


def _wait_for_child(site: Site, function: Any, /, *args: Any, **kwargs: Any) -> Any:
    """This process has children of our own, so the kernel's answer would not be the test's."""
    if notices.may_have_children:
        return _unexplored("it waits for a process", site, function, *args, **kwargs)
    raise ChildProcessError(ECHILD, strerror(ECHILD))


def _ending_process(_site: Site, function: Any, /, *_args: Any, **_kwargs: Any) -> Any:
    message = f"the test calls os.{function.__name__}(), which would end the process"
    current.run.cut(LimitKind.UNMODELLED, message)


def _set_variable(site: Site, function: Any, /, name: Any, *value: Any) -> None:
    with Unpatched():
        key = os.fsencode(inputs.plain(name))
        before = os.environb.get(key)
        current.run.record.assigned += [(key, each) for each in value if type(each) is bytes]
    if key == b"TZ":
        ZONE.use(True, site, function, name, *value)
    else:
        invoke(function, (name, *value), {})
    # Only now, since a name that the call refuses would be refused again.
    restorer = Tidying(os.unsetenv, key) if before is None else Tidying(os.putenv, key, before)
    current.run.undo.restorers.setdefault(("environment", key), restorer)


def _clear_variables(site: Site, function: Any, /) -> None:
    """From 3.15, `os.environ.clear`."""
    for name in [*_VARIABLES]:
        _set_variable(site, unsetenv, name)
    function()


declare(
    "posix",
    {
        "getpid fspath getuid cpu_count _path_normpath": STORING,
        "putenv unsetenv": _set_variable,
        "_clearenv": _clear_variables,
        "_exit abort execv execve": _ending_process,
        "fork forkpty posix_spawn posix_spawnp system": _PROCESSES,
        "wait wait3 wait4 waitid waitpid": _wait_for_child,
        "killpg": signal_another_process,
    },
)
declare("_posixsubprocess", {"fork_exec": _PROCESSES})
