"""`os.listdir` and `os.scandir` on the view."""

import posix
from collections.abc import Iterator
from os import DirEntry, PathLike, stat_result
from stat import S_ISDIR, S_ISREG
from typing import Any, Self

from everypath.languages.python.sandbox.disk import decoded, joined, spelt_like
from everypath.languages.python.sandbox.interception import Function, real
from everypath.languages.python.sandbox.notices import notices
from everypath.languages.python.sandbox.overlay import overlay

__tracebackhide__ = True

_stat, _listdir = posix.stat, posix.listdir


def listdir(original: Function, path: Any = None) -> Any:
    if not (overlay.is_changed and _names_a_folder(path)):
        return original(path)
    given = _given(path)
    return [spelt_like(given, entry.name) for entry in _entries(given)]


def scandir(original: Function, path: Any = None) -> Any:
    """A real entry's `stat` would miss what a run changes after the listing."""
    if not ((overlay.is_changed or notices.is_sealed) and _names_a_folder(path)):
        return original(path)
    given = _given(path)
    entries = [Entry(given, entry) for entry in _entries(given)]
    folder = overlay.folder_at(given) if isinstance(given, int) else overlay.resolve(decoded(given))
    return Listing(given, folder, entries)


def _names_a_folder(path: object) -> bool:
    return path is None or isinstance(path, int | str | bytes | PathLike)


def _given(path: Any) -> int | str | bytes:
    return "." if path is None else path if isinstance(path, int) else real.fspath(path)


def _entries(given: int | str | bytes) -> list[DirEntry[str]]:
    try:
        if isinstance(given, int):
            return overlay.entries(overlay.folder_at(given))
        return overlay.entries(overlay.resolve(decoded(given)))
    except OSError as error:
        error.filename = given
        raise


class Entry:
    """Stands for `os.DirEntry`, which only C can make."""

    __slots__ = ("_entry", "_folder", "_statuses", "name", "path")

    def __init__(self, folder: int | str | bytes, entry: DirEntry[str]) -> None:
        self._entry = entry
        self._folder = folder if isinstance(folder, int) else None
        self._statuses: dict[bool, stat_result] = {}
        self.path = self.name = spelt_like(folder, entry.name)
        if not isinstance(folder, int):
            self.path = spelt_like(folder, joined(decoded(folder), entry.name))

    @property  # type: ignore[misc]
    def __class__(self) -> type:
        return DirEntry

    def __fspath__(self) -> str | bytes:
        return self.path

    def __repr__(self) -> str:
        return f"<DirEntry {self.name!r}>"

    def stat(self, *, follow_symlinks: bool = True) -> stat_result:
        follows = follow_symlinks and self.is_symlink()
        if follows not in self._statuses:
            stat = notices.as_test(_stat)
            self._statuses[follows] = stat(self.path, dir_fd=self._folder, follow_symlinks=follows)
        return self._statuses[follows]

    def inode(self) -> int:
        return self.stat(follow_symlinks=False).st_ino

    def is_symlink(self) -> bool:
        return self._entry.is_symlink()

    def is_junction(self) -> bool:
        return False

    def is_dir(self, *, follow_symlinks: bool = True) -> bool:
        if follow_symlinks and self.is_symlink():
            return S_ISDIR(self._mode_of_target())
        return self._entry.is_dir(follow_symlinks=False)

    def is_file(self, *, follow_symlinks: bool = True) -> bool:
        if follow_symlinks and self.is_symlink():
            return S_ISREG(self._mode_of_target())
        return self._entry.is_file(follow_symlinks=False)

    def _mode_of_target(self) -> int:
        try:
            return self.stat().st_mode
        except FileNotFoundError:
            return 0


class Listing:
    """The system reads the folder when the first entry is asked for."""

    def __init__(self, given: int | str | bytes, folder: str, entries: list[Entry]) -> None:
        self._given = given
        self._unread: str | None = folder
        self._entries = entries
        self._rest: Iterator[Entry] = iter(entries)

    def __iter__(self) -> Self:
        return self

    def __next__(self) -> Entry:
        if (folder := self._unread) is not None:
            self._unread = None
            try:
                notices.as_test(_listdir)(folder)
                self._entries[:] = [Entry(self._given, each) for each in overlay.entries(folder)]
            except OSError:
                pass  # it has been moved since it was opened
        entry: Entry = notices.as_test(next)(self._rest)
        return entry

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._unread = None
        self._entries.clear()
