"""Files that were open before the first run, such as a wider fixture's log.

A descriptor shares its file and its position with the process that it was inherited from. So each
is opened anew, on a copy if a run could change the file through it, and again after any change.
"""

import fcntl
import gc
from _io import FileIO
from collections.abc import Iterable
from os import O_ACCMODE, O_CLOEXEC, O_RDONLY, O_WRONLY, SEEK_CUR, stat_result
from struct import pack

from everypath.languages.python.sandbox import descriptors
from everypath.languages.python.sandbox.descriptors import Mapping
from everypath.languages.python.sandbox.disk import copy_contents, copy_status, decoded, inode_of
from everypath.languages.python.sandbox.interception import real, unwrapped
from everypath.languages.python.sandbox.layers import Layer

_flock = unwrapped(fcntl.flock)


class HeldFile:
    def __init__(self, numbers: list[int], status: stat_result, name: str) -> None:
        self.status, self.name = status, name
        self.positions = {number: descriptors.position_of(number) for number in numbers}
        self.mappings: list[Mapping] = []
        # The start and length of each range that is to look as if another process were reading it.
        self.busy_ranges: list[tuple[int, int]] = []
        self.source: int | None = self._open_for_reading()
        self._lock = self._lock_held() if name and self.source is not None else 0
        writes = any(position.writes for position in self.positions.values())
        self.needs_copy = bool(writes or self._lock or not name)
        self._state: object = None

    def renew(self, layer: Layer) -> None:
        path = self.name
        if self.needs_copy:
            assert self.source is not None
            path = layer.copies[inode_of(self.status)] = f"{layer.folder}/held-{self.source}"
            copy_contents(self.source, path)
        for number, position in self.positions.items():
            descriptors.reopen(number, path, position)
        first = min(self.positions)
        if self._lock:
            _flock(first, self._lock)
        for start, length in self.busy_ranges:
            # A lock of the open file, since the process's own would not conflict with its others.
            request = pack("hhqqi4x", fcntl.F_RDLCK, 0, start, length, 0)
            fcntl.fcntl(first, fcntl.F_OFD_SETLK, request)  # type: ignore[attr-defined,unused-ignore]
        for mapping in self.mappings:
            descriptors.remap(mapping, path)
        if self.needs_copy:
            copy_status(self.name or path, self.status, path)
            layer.note_copy(path, self.status)
        self._state = self._current_state()

    def is_as_renewed(self) -> bool:
        """Nothing shows a write through a mapping."""
        is_mapped = any(mapping.writes for mapping in self.mappings)
        return not is_mapped and self._state == self._current_state()

    def _current_state(self) -> object:
        try:
            return [
                (s.st_ino, s.st_size, s.st_mtime_ns, s.st_ctime_ns, real.lseek(number, 0, SEEK_CUR))
                for number in self.positions
                for s in [real.fstat(number)]
            ]
        except OSError:
            return None

    def _open_for_reading(self) -> int | None:
        for path in (self.name, f"/proc/self/fd/{min(self.positions)}"):
            try:
                return int(real.open(path, O_RDONLY | O_CLOEXEC))
            except OSError:
                pass
        readable = [n for n, each in self.positions.items() if each.flags & O_ACCMODE != O_WRONLY]
        return real.dup(readable[0]) if readable else None

    def _lock_held(self) -> int:
        """The `flock` that someone has on it, which only trying for one can tell."""
        assert self.source is not None
        for attempt, held in ((fcntl.LOCK_SH, fcntl.LOCK_EX), (fcntl.LOCK_EX, fcntl.LOCK_SH)):
            try:
                _flock(self.source, attempt | fcntl.LOCK_NB)
                _flock(self.source, fcntl.LOCK_UN)
            except OSError as error:
                return held if isinstance(error, BlockingIOError) else 0
        return 0


def held_files(statuses: dict[int, stat_result], names: Iterable[str]) -> list[HeldFile]:
    """`statuses` are those of regular files. `names` are paths that some of them may have."""
    files = []
    for inode, status in {inode_of(status): status for status in statuses.values()}.items():
        numbers = [number for number in statuses if inode_of(statuses[number]) == inode]
        name = descriptors.name_among(status, _name_from_kernel(numbers[0]), *names)
        if not name and status.st_nlink:
            name = descriptors.name_among(status, *_names_of_streams())
        files.append(HeldFile(numbers, status, name))
    return files


def _name_from_kernel(descriptor: int) -> str:
    try:
        return str(real.readlink(f"/proc/self/fd/{descriptor}"))
    except OSError:
        return ""


def _names_of_streams() -> list[str]:
    names = [getattr(each, "name", 0) for each in gc.get_objects() if type(each) is FileIO]
    paths = [decoded(real.fspath(name)) for name in names if not isinstance(name, int)]
    return [path if path.startswith("/") else f"{real.getcwd()}/{path}" for path in paths]
