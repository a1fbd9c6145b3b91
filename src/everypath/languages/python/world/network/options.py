"""The options, flags and controls that the model keeps to, or that change nothing on loopback."""

import _socket
import fcntl
import termios
from os import O_ASYNC
from types import ModuleType
from typing import Any, Final

from everypath.languages.python.runtime import current
from everypath.model.limits import LimitKind


def _named(module: ModuleType, prefix: str, names: str) -> set[int]:
    return {
        getattr(module, prefix + name) for name in names.split() if hasattr(module, prefix + name)
    }


_SETTABLE: Final = {
    _socket.SOL_SOCKET: _named(
        _socket,
        "SO_",
        "REUSEADDR REUSEPORT KEEPALIVE LINGER SNDBUF RCVBUF BROADCAST OOBINLINE PRIORITY",
    ),
    _socket.IPPROTO_TCP: _named(
        _socket, "TCP_", "NODELAY QUICKACK KEEPIDLE KEEPINTVL KEEPCNT USER_TIMEOUT NOTSENT_LOWAT"
    ),
    _socket.IPPROTO_IP: _named(_socket, "IP_", "TOS TTL"),
    _socket.IPPROTO_IPV6: _named(_socket, "IPV6_", "V6ONLY TCLASS"),
}
_FACTS: Final = _named(_socket, "SO_", "TYPE DOMAIN PROTOCOL ERROR ACCEPTCONN PEERCRED")
_FLAGS: Final = sum(_named(_socket, "MSG_", "DONTWAIT PEEK WAITALL NOSIGNAL CMSG_CLOEXEC"))
_COMMANDS: Final = {
    "fcntl": _named(
        fcntl, "F_", "DUPFD DUPFD_CLOEXEC GETFD SETFD GETFL SETFL GETPIPE_SZ SETPIPE_SZ"
    ),
    "ioctl": _named(termios, "FIO", "NREAD NBIO"),
}


def _refuse(what: str) -> None:
    current.run.cut(LimitKind.UNMODELLED, f"the test uses {what}, which is not modelled")


def check_option(args: tuple[Any, ...], *, sets: bool) -> None:
    if len(args) < 2 or not all(isinstance(each, int) for each in args[:2]):
        return  # the call refuses them
    level, name = args[:2]
    is_fact = not sets and level == _socket.SOL_SOCKET and name in _FACTS
    if not (is_fact or name in _SETTABLE.get(level, ())):
        _refuse(f"the socket option {name:d} at level {level:d}")


def check_flags(flags: int) -> None:
    if flags & ~_FLAGS:
        _refuse(f"the flags {flags & ~_FLAGS:#x} on a socket")


def check_control(name: str, command: Any, argument: Any = 0, *_: Any) -> None:
    """With `O_ASYNC` the kernel would send a real signal."""
    is_setting = name == "fcntl" and command == fcntl.F_SETFL and isinstance(argument, int)
    if command not in _COMMANDS[name] or (is_setting and argument & O_ASYNC):
        _refuse(f"the {name} command {command} on a pipe or a socket")
