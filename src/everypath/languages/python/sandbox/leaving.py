"""The C functions that start a process or reach another, which a sealed process refuses."""

import posix
from _socket import NI_NUMERICHOST
from collections.abc import Callable
from functools import partial
from sys import _getframe
from typing import Any

from everypath.languages.python.sandbox.disk import decoded
from everypath.languages.python.sandbox.interception import Function, real, wrap
from everypath.languages.python.sandbox.notices import notices
from everypath.languages.python.sandbox.overlay import overlay

__tracebackhide__ = True

STARTS_A_PROCESS = "it starts a process"
SENDS_A_SIGNAL = "it sends a signal"


def install() -> None:
    _wrap_all("system posix_spawn posix_spawnp execv execve", _starting, posix)
    _wrap_all("fork forkpty", _forking, posix)
    wrap(posix.kill, _signalling)
    wrap(posix.killpg, partial(_reaching, SENDS_A_SIGNAL))


def _before_process() -> None:
    """A process works on the real files, so it could do half of what Python does in the view."""
    if not notices.allows_outside and (notices.is_in_test or overlay.differs()):
        notices.refuse(STARTS_A_PROCESS)
    notices.leave(STARTS_A_PROCESS)
    notices.may_have_children = True


def _starting(original: Function, /, *args: Any, **kwargs: Any) -> Any:
    if not _is_finding_a_library():
        _before_process()
    return original(*args, **kwargs)


def _is_finding_a_library() -> bool:
    """`ctypes.util.find_library` asks the system's linker, which changes nothing."""
    frame: Any = _getframe()
    while frame and frame.f_globals.get("__name__") != "ctypes.util":
        frame = frame.f_back
    return frame is not None


def _forking(original: Function) -> Any:
    _before_process()
    pid = real.getpid()
    result = original()
    # Its parent can see what it writes only in the real files, as with any other process.
    notices.allows_outside |= real.getpid() != pid
    return result


def _signalling(original: Function, pid: int, number: int, /) -> None:
    """Signal 0 only asks whether the process exists."""
    if number and pid != real.getpid():
        notices.leave(SENDS_A_SIGNAL)
    original(pid, number)


def _reaching(what: str, original: Function, /, *args: Any, **kwargs: Any) -> Any:
    notices.leave(what)
    return original(*args, **kwargs)


def _looking_up(original: Function, /, *args: Any, **kwargs: Any) -> Any:
    host = args[0] if args else kwargs.get("host")
    if isinstance(host, str | bytes) and needs_a_name_server(decoded(host)):
        notices.leave("it looks up a host's name")
    return original(*args, **kwargs)


def _looking_back(original: Function, address: Any, /, *flags: Any) -> Any:
    """The name of any address but this machine's own comes from a name server."""
    host = address[0] if isinstance(address, tuple) and address else address
    is_numeric = flags and isinstance(flags[0], int) and flags[0] & NI_NUMERICHOST
    if isinstance(host, str | bytes) and not is_numeric and decoded(host) not in _own_names():
        notices.leave("it looks up a host's name")
    return original(address, *flags)


def _own_names() -> tuple[str, ...]:
    return "", "localhost", "127.0.0.1", "::1", real.uname().nodename


def _guard_look_ups(module: Any) -> None:
    _wrap_all("getaddrinfo gethostbyname gethostbyname_ex", _looking_up, module)
    _wrap_all("gethostbyaddr getnameinfo", _looking_back, module)


def needs_a_name_server(host: str) -> bool:
    is_address = ":" in host or host.replace(".", "").isdigit()
    return not is_address and host not in _own_names()


def _wrap_all(names: str, wrapper: Function, module: Any) -> None:
    for name in vars(module).keys() & names.split():
        wrap(getattr(module, name), wrapper)


MODULES: dict[str, Callable[[Any], None]] = {
    "_posixsubprocess": partial(_wrap_all, "fork_exec", _starting),
    "_socket": _guard_look_ups,
    "_signal": partial(_wrap_all, "pidfd_send_signal", partial(_reaching, SENDS_A_SIGNAL)),
    "_posixshmem": partial(
        _wrap_all, "shm_open shm_unlink", partial(_reaching, "it uses named shared memory")
    ),
    "syslog": partial(_wrap_all, "syslog", partial(_reaching, "it writes to the system's log")),
}
