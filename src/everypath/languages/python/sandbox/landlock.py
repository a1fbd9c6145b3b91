"""Has Linux refuse what C code does behind the view: writing a file, connecting, running a program.

See landlock(7). It needs no privilege, and lasts for the process and its forks.
"""

import ctypes
import sys
from collections.abc import Iterable
from os import O_CLOEXEC
from stat import S_ISDIR
from struct import pack

from everypath.languages.python.sandbox.interception import real

_CREATE_RULESET, _ADD_RULE, _RESTRICT_SELF = 444, 445, 446
_PATH_BENEATH = 1
_NO_NEW_PRIVILEGES = 38
_O_PATH = 0o10000000

_EXECUTE, _WRITE_FILE, _TRUNCATE, _RESOLVE_UNIX = 1 << 0, 1 << 1, 1 << 14, 1 << 16
# To remove, make and move entries. Before Linux 5.19 no rule could allow a move between folders.
_CHANGE_FOLDER = sum(1 << bit for bit in range(4, 14))
_CONNECT_TCP, _SEND_UDP = 1 << 1, 1 << 3

_library = ctypes.CDLL(None)


def restrict(writable: Iterable[str]) -> bool:
    """False where the system cannot."""
    files = _EXECUTE | _WRITE_FILE | _CHANGE_FOLDER
    if sys.platform != "linux" or not _knows(files, 0):
        return False
    files += sum(right for right in (_TRUNCATE, _RESOLVE_UNIX) if _knows(right, 0))
    ruleset = _ruleset(files, sum(right for right in (_CONNECT_TCP, _SEND_UDP) if _knows(0, right)))
    for path in writable:
        try:
            descriptor = real.open(path, _O_PATH | O_CLOEXEC)
        except OSError:
            continue
        rights = ~_EXECUTE if S_ISDIR(real.fstat(descriptor).st_mode) else _WRITE_FILE | _TRUNCATE
        _call(_ADD_RULE, ruleset, _PATH_BENEATH, pack("=Qi", files & rights, descriptor), 0)
        real.close(descriptor)
    _library.prctl(*map(ctypes.c_ulong, (_NO_NEW_PRIVILEGES, 1, 0, 0, 0)))
    is_done = _call(_RESTRICT_SELF, ruleset, 0) == 0
    real.close(ruleset)
    return is_done


def _knows(files: int, network: int) -> bool:
    if (ruleset := _ruleset(files, network)) >= 0:
        real.close(ruleset)
    return ruleset >= 0


def _ruleset(files: int, network: int) -> int:
    return _call(_CREATE_RULESET, pack("=QQ", files, network), 16, 0)


def _call(*arguments: int | bytes) -> int:
    return int(
        _library.syscall(*[a if type(a) is bytes else ctypes.c_long(int(a)) for a in arguments])
    )
