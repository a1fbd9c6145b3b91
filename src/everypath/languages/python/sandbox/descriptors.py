"""Finds the open descriptors and shared mappings of a file, and moves them to its copy."""

import ctypes
import fcntl
import mmap
import re
from os import O_ACCMODE, O_APPEND, O_CLOEXEC, O_NONBLOCK, O_RDONLY, O_RDWR, SEEK_CUR, stat_result
from stat import S_ISREG
from typing import NamedTuple

from everypath.languages.python.sandbox.disk import Inode, decoded, inode_of, status_of
from everypath.languages.python.sandbox.interception import real

# Where the system does not list descriptors, they are tried until this many in a row are closed.
_LONGEST_GAP = 256
_MAP_FIXED = 0x10
_SHARED = re.compile(rb"s [0-9a-f]{8}.*")
_fcntl = fcntl.fcntl
_pointer, _size = ctypes.c_void_p, ctypes.c_size_t
_mmap = ctypes.CFUNCTYPE(_pointer, _pointer, _size, *[ctypes.c_int] * 3, ctypes.c_long)(
    ("mmap", ctypes.CDLL(None))
)
_memmove = ctypes.memmove

# The path that each descriptor was last opened with. It may have been closed since.
opened: dict[int, str] = {}


class Position(NamedTuple):
    """What must be kept when a descriptor is moved to another file."""

    flags: int
    offset: int
    is_inheritable: bool

    @property
    def writes(self) -> bool:
        return self.flags & O_ACCMODE != O_RDONLY


class Mapping(NamedTuple):
    address: int
    length: int
    writes: bool
    offset: int
    inode_number: int  # some file systems give a mapping another device than its file
    path: str


def open_descriptors() -> dict[int, stat_result]:
    try:
        listed = [int(name) for name in real.listdir("/dev/fd")]
    except OSError:
        listed = []
    found = {number: status for number in listed if (status := status_of(number))}
    number = last = 0
    while not listed and number < last + _LONGEST_GAP:
        if status := status_of(number):
            found[number], last = status, number
        number += 1
    return found


def position_of(descriptor: int) -> Position:
    flags = _fcntl(descriptor, fcntl.F_GETFL) & (O_ACCMODE | O_APPEND | O_NONBLOCK)
    is_file = S_ISREG(real.fstat(descriptor).st_mode)
    offset = real.lseek(descriptor, 0, SEEK_CUR) if is_file else 0
    return Position(flags, offset, real.get_inheritable(descriptor))


def reopen(descriptor: int, path: str, position: Position) -> None:
    new = real.open(path, position.flags | O_CLOEXEC)
    if position.offset:
        real.lseek(new, position.offset, 0)
    if new != descriptor:
        real.dup2(new, descriptor, position.is_inheritable)
        real.close(new)
    opened[descriptor] = path


def name_among(status: stat_result, *paths: str) -> str:
    """The first of them that leads to that file; empty if none does."""
    for path in paths:
        try:
            if inode_of(real.stat(path)) == inode_of(status):
                return path
        except (OSError, ValueError):
            pass
    return ""


def silence_copies(*descriptors: int) -> None:
    """Point them and their duplicates, other than the standard streams, at /dev/null."""
    found = {number: inode_of(status) for number, status in open_descriptors().items()}
    inodes = {found[each] for each in descriptors if each in found}
    for number, inode in found.items():
        if number > 2 and inode in inodes:
            reopen(number, "/dev/null", Position(O_RDWR, 0, False))


def move_to_copy(original: Inode, copy: str) -> None:
    """Whoever has the original open must see what is written to the copy."""
    users = [n for n, status in open_descriptors().items() if inode_of(status) == original]
    for descriptor in users:
        reopen(descriptor, copy, position_of(descriptor))
    for mapping in (shared_mappings() or ()) if users else ():
        if mapping.inode_number == original[1]:
            remap(mapping, copy)


def shared_mappings() -> list[Mapping] | None:
    """None where the system does not list them."""
    try:
        listing = real.open("/proc/self/maps", O_RDONLY | O_CLOEXEC)
    except OSError:
        return None
    text = b""
    while piece := real.read(listing, 1 << 16):
        text += piece
    real.close(listing)
    mappings = []
    # A process has hundreds of others, which are passed over without a look from Python.
    for found in _SHARED.finditer(text):
        line = text[text.rfind(b"\n", 0, found.start()) + 1 : found.end()]
        span, rights, offset, _, number, *path = decoded(line).split(maxsplit=5)
        if rights.endswith("s"):
            start, end = (int(address, 16) for address in span.split("-"))
            facts = "w" in rights, int(offset, 16), int(number), "".join(path)
            mappings.append(Mapping(start, end - start, *facts))
    return mappings


def remap(mapping: Mapping, path: str) -> None:
    descriptor = real.open(path, (O_RDWR if mapping.writes else O_RDONLY) | O_CLOEXEC)
    _map_over(mapping, mmap.MAP_SHARED, descriptor, mapping.offset)
    real.close(descriptor)


def make_private(mapping: Mapping) -> None:
    contents = bytes((ctypes.c_char * mapping.length).from_address(mapping.address))
    _map_over(mapping, mmap.MAP_PRIVATE | mmap.MAP_ANON, -1, 0)
    _memmove(mapping.address, contents, mapping.length)


def _map_over(mapping: Mapping, flags: int, descriptor: int, offset: int) -> None:
    rights = mmap.PROT_READ | mmap.PROT_WRITE * mapping.writes
    address = mapping.address
    if _mmap(address, mapping.length, rights, flags | _MAP_FIXED, descriptor, offset) != address:
        raise MemoryError
