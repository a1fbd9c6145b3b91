"""The front end's side of the probes: which files get them, and what their numbers mean."""

import os
from bisect import bisect_right
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from everypath.languages.python.locating.instrumenting import PLACES_PER_FILE, Row
from everypath.model.locate.recordings import Function, Kind, Place, Program, Version

_KINDS = list(Kind)


class Tables:
    def __init__(self, version: Version, original: Version, names: Sequence[str]) -> None:
        self.program = Program(version)
        self.names = names
        self.paths = [str(version.root / name) for name in names]
        self._original = original
        self._statements: dict[str, list[tuple[int, int]]] = {}  # by path: lines and their places

    def plan(self) -> dict[str, Any]:
        """For `loading.install`."""
        version, original = self.program.version, self._original
        files = {}
        for index, name in enumerate(self.names):
            stands_for = original.main if name == version.main and original.main else name
            if stands_for in original.files or not (original.root / stands_for).exists():
                files[os.path.realpath(original.root / stands_for)] = index
                files[self.paths[index]] = index
        return {"files": files, "root": str(version.root), "original": str(original.root)}

    def add(self, index: int, rows: Sequence[Row]) -> range:
        """Returns the places that are new."""
        if self.paths[index] in self._statements:
            return range(0)
        file, first = self.names[index], index * PLACES_PER_FILE
        functions = {key: Function(key[0], file, key[1]) for key in {row[1:3] for row in rows}}
        for number, (kind, name, defined, line, text, owner) in enumerate(rows, first):
            self.program.places[number] = Place(
                _KINDS[kind], functions[name, defined], line, text, owner
            )
        lines = [(row[3], number) for number, row in enumerate(rows, first) if row[0] == Kind.LINE]
        self._statements[self.paths[index]] = sorted(lines)
        return range(first, first + len(rows))

    def stack(self, frames: Iterable[tuple[str, int]]) -> tuple[int, ...]:
        """The statements that these files and lines are in."""
        found = []
        for path, line in frames:
            statements = self._statements.get(path, [])
            if after := bisect_right(statements, line, key=lambda statement: statement[0]):
                found.append(statements[after - 1][1])
        return tuple(found)


def environment() -> dict[str, str]:
    """So that every run orders its sets alike."""
    return {"PYTHONHASHSEED": os.environ.get("PYTHONHASHSEED", "0")}


def host(name: str) -> str:
    return str(Path(__file__).with_name(name))
