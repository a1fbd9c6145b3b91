"""Copies of the tests' files, for a program that could change them.

A copy has each file at its whole path below one folder, so `..` and links work as in the original.
"""

import os
import re
import shutil
from collections.abc import Collection, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Final

from everypath.locate.guards import can_guard
from everypath.locate.listings import ListedTest
from everypath.locate.temporary_files import TemporaryFiles
from everypath.model.errors import TargetError

MAX_FILES: Final = 50_000
MAX_BYTES: Final = 500_000_000
_WORD: Final = re.compile(r"""[^\s=<>|;&"'\\]+""")
_HOME: Final = re.compile(r"HOME$|~/|\$\{?HOME\b")
ADVICE: Final = "--outside to run the tests on the real files, several times each."


class Originals:
    """The tests' folder, and what its links, the tests and the program's strings name beyond it."""

    def __init__(
        self, cwd: Path, tests: Collection[ListedTest], strings: Collection[str], scratch: Path
    ) -> None:
        self.is_guarded = can_guard()
        self._cwd, self._scratch = cwd.resolve(), scratch
        self._given = {word for test in tests for word in _words(test.arguments)}
        self._written = set(_words(strings))
        self._folders: set[Path] = set()
        self._files: list[Path] = []
        self._links: list[Path] = []
        self._uncopied: list[Path] = []
        for word in () if self.is_guarded else sorted(self._given | self._written):
            if _is_out_of_reach(word):
                raise TargetError(
                    f"The tests could change files, so they run in a copy of {self._cwd}. "
                    f"But {'a test' if word in self._given else 'the source'} names {word}, which "
                    f"leads out of any copy. Use a relative path, or pass {ADVICE}"
                )

    def copy(self, folder: Path) -> "Copy":
        if not self._folders:
            self._survey()
        copy = Copy(folder, self._cwd)
        for folder in self._folders:
            copy.place(folder).mkdir(parents=True, exist_ok=True)
        for file in self._files:
            shutil.copy2(file, copy.place(file))
        for path in self._uncopied:
            copy.place(path).symlink_to(path)
        for link in self._links:
            text, real = os.readlink(link), os.path.realpath(link)
            is_plain = not os.path.isabs(text) and os.path.normpath(link.parent / text) == real
            copy.place(link).symlink_to(text if is_plain else copy.place(Path(real)))
        if self.is_guarded:
            self._link_surroundings(copy)
        return copy

    def _link_surroundings(self, copy: "Copy") -> None:
        """So that any path with `..` can be read. Only a guard keeps tests from writing there."""
        around = {parent for folder in self._folders for parent in (folder, *folder.parents)}
        for folder in around:
            with suppress(OSError):  # it cannot be listed
                for name in set(os.listdir(folder)) - set(os.listdir(copy.place(folder))):
                    if folder / name != self._scratch:
                        copy.place(folder / name).symlink_to(folder / name)

    def _survey(self) -> None:
        cwd = self._cwd
        named = [cwd / word for word in self._given if not os.path.isabs(word) and ".." in word]
        self._folders = {cwd} | {p.parent.resolve() for p in named if os.path.isdir(p.parent)}
        # A string may be only the start of a name, or a format.
        named += [_nearest(cwd / word) for word in self._written if word.startswith("../")]
        waiting = [cwd, *(Path(os.path.normpath(path)) for path in named)]
        waiting = [Path(os.path.realpath(path.parent), path.name) for path in waiting]
        seen, size = {self._scratch}, 0
        while waiting:
            path = waiting.pop()
            is_within_uncopied = any(map(path.is_relative_to, self._uncopied))
            if path in seen or is_within_uncopied or not os.path.lexists(path):
                continue
            seen.add(path)
            self._folders.add(path.parent)
            if path.is_symlink():
                self._links.append(path)
                waiting.append(Path(os.path.realpath(path)))
            elif path.is_file() and os.access(path, os.R_OK):
                self._files.append(path)
                size += path.stat().st_size
            elif path.is_dir() and os.access(path, os.R_OK | os.X_OK) and self._is_wanted(path):
                self._folders.add(path)
                waiting += path.iterdir()
            else:
                self._uncopied.append(path)
            if len(seen) > MAX_FILES or size > MAX_BYTES:
                raise TargetError(
                    f"The tests could change files, so they run in a copy of {self._cwd}. "
                    f"But that needs over {MAX_FILES:,} files or {MAX_BYTES // 10**6} MB. Give "
                    f"the tests a folder of their own, or pass {ADVICE}"
                )

    def _is_wanted(self, folder: Path) -> bool:
        """Installed packages and git's history are large, and no test's data."""
        marks = folder / "pyvenv.cfg", folder / "conda-meta"
        names = ("node_modules", ".git") if self.is_guarded else ("node_modules",)
        is_large = folder.name in names or any(map(os.path.exists, marks))
        return not is_large or any(each.is_relative_to(folder) for each in self._folders)


class Copy:
    def __init__(self, folder: Path, cwd: Path) -> None:
        self._root = folder / "files"
        self.temporary_files = TemporaryFiles(folder / "temporary")
        self.cwd = self.place(cwd)

    def place(self, original: Path) -> Path:
        return self._root / original.relative_to("/")

    def input(self, path: str) -> str:
        """An earlier test may have changed it."""
        placed = self.place(Path(os.path.realpath(path)))
        return str(placed) if os.path.isfile(placed) else path

    def as_if_real(self, output: bytes) -> bytes:
        """A program may print where it is."""
        return output.replace(os.fsencode(self._root), b"")


def _words(texts: Collection[str]) -> Iterator[str]:
    """A text may be one path, a flag with its value, or a command."""
    for text in texts:
        yield text
        yield from _WORD.findall(text)


def _nearest(path: Path) -> Path:
    return next(each for each in (path, *path.parents) if os.path.exists(each))


def _is_out_of_reach(word: str) -> bool:
    """Whether it names a real place that could be changed. Programs and devices do not count."""
    if not os.path.isabs(word) or word.startswith(("/dev/", "/proc/")):
        return bool(_HOME.match(word))
    found = _nearest(Path(word))
    is_program = os.path.isfile(found) and os.access(found, os.X_OK)
    return found.resolve() != Path("/") and os.access(found, os.W_OK) and not is_program
