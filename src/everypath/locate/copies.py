"""Copies of the tests' files, for a program that could change them.

A copy has each file at its whole path below one folder, so `..` and links work as in the original.
"""

import os
import re
import shutil
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import Final

from everypath.locate.listings import ListedTest
from everypath.model.errors import TargetError

MOST_FILES: Final = 50_000
MOST_BYTES: Final = 500_000_000
_WORD: Final = re.compile(r"""[^\s=<>|;&"'\\]+""")
_HOME: Final = re.compile(r"HOME$|~/|\$\{?HOME\b")
_ADVICE: Final = "--outside to run the tests on the real files, several times each."


class Originals:
    """The tests' folder, and what its links, the tests and the program's strings name beyond it."""

    def __init__(
        self, cwd: Path, tests: Collection[ListedTest], strings: Collection[str], scratch: Path
    ) -> None:
        self._cwd = cwd = cwd.resolve()
        self._folders = {cwd}
        self._files: list[Path] = []
        self._links: list[Path] = []
        self._uncopied: list[Path] = []
        given = {word for test in tests for word in _words(test.arguments)}
        written = set(_words(strings))
        for word in sorted(given | written):
            if _is_out_of_reach(word):
                raise TargetError(
                    f"The program could change files, so its tests run in a copy of {cwd}. But "
                    f"{'a test' if word in given else 'its source'} names {word}, which leads out "
                    f"of any copy. Use a relative path, or pass {_ADVICE}"
                )
        named = [cwd / word for word in given if not os.path.isabs(word) and ".." in word]
        self._folders.update(path.parent.resolve() for path in named if os.path.isdir(path.parent))
        # A string may be only the start of a name, or a format.
        named += [_nearest(cwd / word) for word in written if word.startswith("../")]
        self._survey([cwd, *(Path(os.path.normpath(path)) for path in named)], scratch)

    def copy(self, root: Path) -> "Copy":
        copy = Copy(root, self._cwd)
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
        return copy

    def _survey(self, waiting: list[Path], scratch: Path) -> None:
        waiting = [Path(os.path.realpath(path.parent), path.name) for path in waiting]
        seen, size = {scratch}, 0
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
            if len(seen) > MOST_FILES or size > MOST_BYTES:
                raise TargetError(
                    f"The program could change files, so its tests run in a copy of {self._cwd}. "
                    f"But that needs over {MOST_FILES:,} files or {MOST_BYTES // 10**6} MB. Give "
                    f"the tests a folder of their own, or pass {_ADVICE}"
                )

    def _is_wanted(self, folder: Path) -> bool:
        """Installed packages are large, and no test's data."""
        marks = folder / "pyvenv.cfg", folder / "conda-meta"
        is_installed = folder.name == "node_modules" or any(map(os.path.exists, marks))
        return not is_installed or any(each.is_relative_to(folder) for each in self._folders)


class Copy:
    def __init__(self, root: Path, cwd: Path) -> None:
        self._root = root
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
