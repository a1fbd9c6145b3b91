"""Holds chosen system calls until we have judged them, as in seccomp_unotify(2).

libseccomp compiles the filter. We load it ourselves, since the library allows a process only one
listener, and each slot needs its own.
"""

import ctypes
import errno
import fcntl
import os
import select
import struct
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from tempfile import TemporaryFile
from typing import Final

_ALLOW, _NOTIFY, _ERRNO = 0x7FFF0000, 0x7FC00000, 0x50000
_LEVEL: Final = 6  # of libseccomp's API: Linux 5.7, which can let a held call go on
_ON_OTHER_ARCHITECTURE: Final = 2
_MASKED_EQUAL: Final = 7
_NO_NEW_PRIVILEGES: Final = 38
_SET_FILTER, _NEW_LISTENER, _WAIT_KILLABLE = 1, 8, 32
_RECEIVE, _SEND, _CONTINUE = 0xC0502100, 0xC0182101, 1
_REQUEST: Final = struct.Struct("QIIiIQ6Q")
_RESPONSE: Final = struct.Struct("QqiI")
_INSTRUCTION_BYTES: Final = 8
_PATH_BYTES: Final = 4096
# What these lead to is out of a filter's sight. Programs fall back on the older calls.
_HIDDEN: Final = ("openat2", "io_uring_setup", "pidfd_open")


@dataclass(frozen=True, slots=True)
class Call:
    name: str  # empty for any call by a program of another architecture
    thread: int
    arguments: tuple[int, ...]

    def text(self, position: int, offset: int = 0) -> str:
        """The string that an argument points to. Raises OSError if it cannot be read."""
        if not (address := self.arguments[position]):
            return ""
        with open(f"/proc/{self.thread}/mem", "rb", buffering=0) as memory:
            data = os.pread(memory.fileno(), _PATH_BYTES, address + offset)
        return os.fsdecode(data.partition(b"\0")[0])

    def integer(self, position: int) -> int:
        return ctypes.c_int(self.arguments[position]).value


class _Comparison(ctypes.Structure):
    _fields_ = (
        ("argument", ctypes.c_uint),
        ("operator", ctypes.c_int),
        ("mask", ctypes.c_uint64),
        ("value", ctypes.c_uint64),
    )


class Filter:
    """Making or loading one raises OSError on a system that cannot do this."""

    def __init__(self, calls: Mapping[str, Mapping[int, int]]) -> None:
        """For each call, some arguments' bits: it is held if any is set, or none is given."""
        library = ctypes.CDLL("libseccomp.so.2")
        if not hasattr(library, "seccomp_notify_fd") or library.seccomp_api_get() < _LEVEL:
            raise OSError(errno.ENOSYS, "seccomp is too old")
        library.seccomp_init.restype = ctypes.c_void_p
        self._architecture = ctypes.c_uint32(library.seccomp_arch_native()).value
        numbers = {
            name: library.seccomp_syscall_resolve_name(name.encode())
            for name in (*calls, *_HIDDEN, "seccomp")
        }
        self._seccomp = numbers["seccomp"]
        self._names = {numbers[name]: name for name in calls}
        rules = ctypes.c_void_p(library.seccomp_init(_ALLOW))

        def add(action: int, name: str, *tests: _Comparison) -> None:
            if numbers[name] >= 0:  # otherwise this architecture lacks it
                array = (_Comparison * len(tests))(*tests)
                _check(
                    library.seccomp_rule_add_array(rules, action, numbers[name], len(tests), array)
                )

        try:
            _check(library.seccomp_attr_set(rules, _ON_OTHER_ARCHITECTURE, _NOTIFY))
            for name in _HIDDEN:
                add(_ERRNO | errno.ENOSYS, name)
            for name, masks in calls.items():
                if not masks:
                    add(_NOTIFY, name)
                for position, mask in masks.items():
                    for bit in (1 << n for n in range(mask.bit_length()) if mask >> n & 1):
                        add(_NOTIFY, name, _Comparison(position, _MASKED_EQUAL, bit, bit))
            with TemporaryFile() as file:
                _check(library.seccomp_export_bpf(rules, file.fileno()))
                file.seek(0)
                self._code = file.read()
        finally:
            library.seccomp_release(rules)

    def load(self) -> int:
        """Binds the calling thread for good, and every process that it starts. Gives a listener."""
        libc, long = ctypes.CDLL(None, use_errno=True), ctypes.c_long
        libc.prctl(_NO_NEW_PRIVILEGES, *map(long, (1, 0, 0, 0)))
        code = ctypes.create_string_buffer(self._code)
        program = struct.pack("HP", len(self._code) // _INSTRUCTION_BYTES, ctypes.addressof(code))
        # The second flag keeps signals from failing a held call, and needs Linux 5.19.
        for flags in (_NEW_LISTENER | _WAIT_KILLABLE, _NEW_LISTENER):
            listener = int(libc.syscall(*map(long, (self._seccomp, _SET_FILTER, flags)), program))
            if listener >= 0:
                return listener
        raise OSError(ctypes.get_errno(), "the filter was refused")

    def serve(self, listener: int, stop: int, allows: Callable[[Call], bool]) -> None:
        """Until `stop` can be read; held calls fail after that. So does one that is not allowed."""
        with open(listener, "rb", buffering=0):
            poll = select.poll()
            poll.register(listener, select.POLLIN)
            poll.register(stop, select.POLLIN)
            while poll.poll() == [(listener, select.POLLIN)]:
                with suppress(FileNotFoundError, InterruptedError):  # the caller was killed
                    fcntl.ioctl(listener, _RECEIVE, request := bytearray(_REQUEST.size))
                    key, thread, _, number, architecture, _, *arguments = _REQUEST.unpack(request)
                    name = self._names.get(number, "") if architecture == self._architecture else ""
                    is_allowed = allows(Call(name, thread, tuple(arguments)))
                    answer = (0, _CONTINUE) if is_allowed else (-errno.EPERM, 0)
                    fcntl.ioctl(listener, _SEND, _RESPONSE.pack(key, 0, *answer))


def _check(status: int) -> None:
    if status < 0:
        raise OSError(-status, os.strerror(-status))
