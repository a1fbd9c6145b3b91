"""The system calls of Linux that change files or reach peers, and what one of them would touch."""

import os
import re
import socket
from collections.abc import Iterator
from enum import Enum, auto
from typing import Final

from everypath.locate.seccomp import Call


class _Effect(Enum):
    OPEN = auto()  # makes or changes the file that a path leads to
    CHANGE = auto()  # the same, but it must exist
    # These three act on an entry of a folder, and follow no link.
    CREATE = auto()
    ALTER = auto()
    REPLACE = auto()


# An operand is the positions of two arguments: a descriptor, and a path that is relative to it.
_OPERANDS: Final[dict[str, tuple[_Effect, list[tuple[int | None, int | None]]]]] = {
    name: (effect, list(operands))
    for names, effect, *operands in (
        ("open creat", _Effect.OPEN, (None, 0)),
        ("openat", _Effect.OPEN, (0, 1)),
        ("truncate chmod chown utime utimes setxattr removexattr", _Effect.CHANGE, (None, 0)),
        ("fchmod fchown fsetxattr fremovexattr", _Effect.CHANGE, (0, None)),
        ("fchmodat fchmodat2 fchownat futimesat utimensat", _Effect.CHANGE, (0, 1)),
        ("setxattrat removexattrat", _Effect.CHANGE, (0, 1)),
        ("link", _Effect.OPEN, (None, 0), (None, 1)),
        ("linkat", _Effect.OPEN, (0, 1), (2, 3)),
        ("mkdir mknod", _Effect.CREATE, (None, 0)),
        ("mkdirat mknodat", _Effect.CREATE, (0, 1)),
        ("symlink", _Effect.CREATE, (None, 1)),
        ("symlinkat", _Effect.CREATE, (1, 2)),
        ("unlink rmdir lchown lsetxattr lremovexattr", _Effect.ALTER, (None, 0)),
        ("unlinkat", _Effect.ALTER, (0, 1)),
        ("rename", _Effect.REPLACE, (None, 0), (None, 1)),
        ("renameat renameat2", _Effect.REPLACE, (0, 1), (2, 3)),
    )
    for name in names.split()
}
_WRITING: Final = os.O_WRONLY | os.O_RDWR | os.O_CREAT | os.O_TRUNC
_FLAGS: Final = {"open": 1, "openat": 2}  # the position of that argument
_LINK_FLAGS: Final = {"fchmodat2": 3, "fchownat": 4, "utimensat": 3}
_NO_FOLLOW: Final = 0x100
_OWN: Final = re.compile(r"^/proc/(?:self|thread-self)(?=/)|^/dev(?=/fd/)")
_STREAMS: Final = {f"/dev/std{name}": f"/dev/fd/{n}" for n, name in enumerate(("in", "out", "err"))}
_HARMLESS: Final = re.compile(r"/dev/(?:null|zero|full|tty|u?random)|/proc/\d+/fd/.*")  # or a pipe
# The C library asks these for the names of users.
_NAME_SERVICES: Final = re.compile(r"/run/(?:nscd|systemd/userdb)/.*|/var/lib/sss/pipes/nss")
_SOCKET_PATH: Final = 2  # its offset in a sockaddr_un

WATCHED: Final = {
    name: {_FLAGS[name]: _WRITING} if name in _FLAGS else {}
    for name in (*_OPERANDS, "socket", "bind", "connect", "kill")
}


def uses_network(call: Call) -> bool:
    if call.name == "connect":
        return not call.text(1, _SOCKET_PATH)  # an abstract address, which is no file
    return call.name == "socket" and call.integer(0) not in (socket.AF_UNIX, socket.AF_NETLINK)


def signals_stranger(call: Call) -> bool:
    """A stranger is neither in the caller's process group, nor its child."""
    if call.name != "kill" or 0 in (call.integer(0), call.integer(1)):
        return False
    target, group = abs(call.integer(0)), os.getpgid(call.thread)
    try:
        with open(f"/proc/{target}/stat", "rb") as file:
            _, parent, theirs, *_ = file.read().rpartition(b")")[2].split()
    except (FileNotFoundError, ProcessLookupError):
        return False
    return int(theirs) != group and int(parent) != call.thread


def touched(call: Call) -> Iterator[str]:
    """The paths, with links resolved. A call that is bound to fail touches nothing."""
    if call.name in ("bind", "connect") and (name := call.text(1, _SOCKET_PATH)):
        path = os.path.realpath(_whole(call, None, name))
        if call.name == "bind" or (os.path.exists(path) and not _NAME_SERVICES.fullmatch(path)):
            yield path
    if call.name not in _OPERANDS or _opens_unnamed_file(call):
        return
    effect, operands = _OPERANDS[call.name]
    for descriptor, position in operands:
        name = "" if position is None else call.text(position)
        if name and call.name in _LINK_FLAGS and call.integer(_LINK_FLAGS[call.name]) & _NO_FOLLOW:
            effect = _Effect.ALTER
        folder, entry = os.path.split(whole := _whole(call, descriptor, name))
        if effect in (_Effect.OPEN, _Effect.CHANGE) or entry in ("", ".", ".."):
            path = os.path.realpath(whole)
        else:
            path = os.path.join(os.path.realpath(folder), entry)
        if os.path.lexists(path):
            can_succeed = effect is not _Effect.CREATE
        else:
            is_made = effect not in (_Effect.CHANGE, _Effect.ALTER)
            can_succeed = is_made and os.path.isdir(os.path.dirname(path))
        if can_succeed and not (effect is _Effect.OPEN and _HARMLESS.fullmatch(path)):
            yield path


def _opens_unnamed_file(call: Call) -> bool:
    return call.name in _FLAGS and call.integer(_FLAGS[call.name]) & os.O_TMPFILE == os.O_TMPFILE


def _whole(call: Call, descriptor: int | None, name: str) -> str:
    """A path that means to us what `name` means to the caller."""
    process = f"/proc/{call.thread}"
    number = -1 if descriptor is None else call.integer(descriptor)
    base = f"{process}/cwd" if number < 0 else f"{process}/fd/{number}"
    return os.path.join(base, _OWN.sub(process, _STREAMS.get(name, name)))
