"""Finds the source of a class, and so turns the probe's places into frames."""

import os
import re
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Final, TypeAlias
from zipfile import BadZipFile, ZipFile

from everypath.languages.java.jdk import Jdk
from everypath.languages.java.programs import Program
from everypath.model.accesses import Site
from everypath.model.races import SourcePlace
from everypath.model.traces import Frame

# (class, method, file from the root of its packages, line, whether it is the program's)
Place: TypeAlias = tuple[str, str, str, int, bool]

_LAYOUTS: Final = ("", "src", "src/main/java", "src/test/java")
# Gradle's classes are four levels below its project.
_LEVELS_UP: Final = 4
_SHOWN_PACKAGE: Final = re.compile(r"java\.util\.[A-Z]")


class Sources:
    def __init__(self, program: Program, jdk: Jdk) -> None:
        self._program = program
        self._archive = jdk.home / "lib" / "src.zip"
        self.path_of = cache(self._path_of)
        self.frame = cache(self._frame)
        self._lines = cache(self._read)
        self.racy_places: dict[Site, SourcePlace] = {}

    def _path_of(self, file: str) -> str | None:
        """From the current folder, if it is there at all."""
        name = os.path.basename(file)
        compiled = [path for path in self._program.sources if os.path.basename(path) == name]
        compiled.sort(key=lambda path: not path.endswith(os.sep + file))
        entries = [Path(entry) for entry in self._program.class_path[bool(self._program.sources) :]]
        folders = [near for e in entries for near in (e, *e.parents[:_LEVELS_UP])] + [Path.cwd()]
        nearby = (folder / layout / file for folder in folders for layout in _LAYOUTS)
        found = next(filter(os.path.isfile, [*compiled, *map(str, nearby), name]), None)
        return found and os.path.relpath(found)

    def _frame(self, place: Place) -> Frame:
        """The JDK's collections are shown, as a race may be inside one. The rest of it is not."""
        class_name, method, file, line, is_program = place
        path = self.path_of(file) if is_program else None
        lines = self._lines(path, file) if path or not is_program else []
        source = "".join(lines[line - 1 : line]).strip() if line > 0 else ""
        package = "" if path else class_name.rpartition(".")[0]
        is_plumbing = not (is_program or _SHOWN_PACKAGE.match(class_name))
        where = os.path.abspath(path) if path else file
        return Frame(
            where, max(line, 0), function_name(class_name, method), source, package, is_plumbing
        )

    def _read(self, path: str | None, file: str) -> list[str]:
        with suppress(OSError, KeyError, BadZipFile):
            data = (
                Path(path).read_bytes() if path else self._jdk_sources().read(f"java.base/{file}")
            )
            return [line.decode("utf-8-sig", errors="replace") for line in data.splitlines()]
        return []

    def _jdk_sources(self) -> ZipFile:
        return _opened(self._archive)


@cache
def _opened(archive: Path) -> ZipFile:
    return ZipFile(archive)


def function_name(class_name: str, method: str) -> str:
    """As in "Bank.Account.withdraw", "Account.<init>" and "Bank.main.<lambda>"."""
    owner = re.sub(r"(?<=.)\$", ".", class_name.rpartition(".")[2])
    if found := re.match(r"lambda\$([^$]*)", method):
        return f"{owner}.{found[1]}.<lambda>"
    return f"{owner}.{'<clinit>' if method == 'everypath$clinit' else method}"
