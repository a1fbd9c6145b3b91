"""Reads and parses all the files of a program, finding them as its awk would."""

import os
import re
import stat
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Final

from everypath.languages.awk import parsing
from everypath.languages.awk.command_lines import CommandLine, Piece
from everypath.languages.awk.interpreters import Interpreter, default_search_path
from everypath.languages.awk.texts import Edits, Text, escaped
from everypath.languages.awk.tree import Directive, Program
from everypath.model.errors import TargetError
from everypath.model.sources import MAX_NESTING, TOO_DEEP, read_bytes

INLINE: Final = "<cmdline>"
STDIN: Final = "<stdin>"
PREFIX: Final = "__ep"  # of the names in the AWK that we add
_LINT: Final = re.compile(r"(?:--|-W)?lin|-[a-zA-Z]*L|LINT=")

# A test suite starts the same few programs again and again.
parse: Final = lru_cache(maxsize=64)(parsing.parse)


@dataclass(frozen=True, slots=True)
class Surroundings:
    """What decides which file a name means."""

    interpreter: Interpreter
    directory: str
    search_path: str = ""  # AWKPATH


@dataclass(frozen=True, slots=True)
class Unit:
    text: Text
    path: str  # absolute and cleaned, with links unresolved
    is_stock: bool  # one of the libraries that come with gawk
    includes: tuple[tuple[Directive, int], ...]  # each `@include`, and the unit that it names

    @property
    def program(self) -> Program:
        return parse(self.text)

    def edits(self, copies: Sequence[str]) -> Edits:
        """For a copy that includes the other units' copies, which are at these paths."""
        edits = Edits(self.text)
        for directive, included in self.includes:
            edits.replace(directive.start, directive.end, f'"{escaped(copies[included])}"')
        return edits


@dataclass(frozen=True, slots=True)
class Loaded:
    units: tuple[Unit, ...]
    roots: tuple[int, ...]  # the unit for each piece of the command line
    last: int  # the unit whose end is the end of the whole program
    is_linted: bool  # gawk may warn of each variable that is read before it is set
    family: str

    @property
    def prefix(self) -> str:
        """What to use in place of PREFIX, so that none of our names is one of the program's."""
        prefix = PREFIX
        while any(f"{prefix}_".encode() in unit.text.data for unit in self.units):
            prefix += "x"
        return prefix


def streamed(line: CommandLine, directory: str) -> list[Piece]:
    """The files that can be read only once, or only by the process that names them.

    Copy each to a file named STDIN, and load that.
    """
    return [
        piece
        for piece in line.pieces
        if piece.kind != "inline"
        and (
            piece.value in ("-", "/dev/stdin")
            or piece.value.startswith(("/dev/fd/", "/proc/self/fd/"))
            or _is_pipe(os.path.join(directory, piece.value))
        )
    ]


def _is_pipe(path: str) -> bool:
    return os.path.exists(path) and stat.S_ISFIFO(os.stat(path).st_mode)


def load(line: CommandLine, surroundings: Surroundings) -> Loaded:
    loader = _Loader(surroundings)
    roots, last = [], 0
    for piece in line.pieces:
        known = len(loader.units)
        roots.append(loader.piece(piece))
        if roots[-1] >= known:
            last = roots[-1]
    family = surroundings.interpreter.family
    is_linted = family == "gawk" and (
        any(map(_LINT.match, line.arguments)) or any(b"LINT" in u.text.data for u in loader.units)
    )
    return Loaded(tuple(loader.units), tuple(roots), last, is_linted, family)


class _Loader:
    def __init__(self, surroundings: Surroundings) -> None:
        self._around = surroundings
        self._included: dict[str, int] = {}
        self.units: list[Unit] = []

    def piece(self, piece: Piece) -> int:
        name = piece.value
        if piece.kind == "inline":
            return self._add(Text(INLINE, os.fsencode(name)), INLINE, 0)
        if os.path.basename(name) == STDIN:
            return self._add(Text(STDIN, read_bytes(name)), STDIN, 0)
        found = self._find(name) or name
        if piece.kind == "library":
            return self._include(found, 0)
        return self._add(self._read(found), found, 0)

    def _include(self, name: str, depth: int) -> int:
        real = os.path.realpath(self._located(name))
        if real not in self._included:
            self._included[real] = len(self.units)
            self._add(self._read(name), name, depth)
        return self._included[real]

    def _add(self, text: Text, name: str, depth: int) -> int:
        path = os.path.normpath(self._located(name))
        index = len(self.units)
        self.units.append(Unit(text, path, False, ()))  # holds its place before what it includes
        includes = []
        for item in parse(text).items:
            if isinstance(item, Directive) and item.name == "include":
                found = self._find(item.value)
                if found is None:
                    raise text.error(item.start, f"{item.value} was not found to include")
                if depth == MAX_NESTING:
                    raise text.error(item.start, TOO_DEEP)
                includes.append((item, self._include(found, depth + 1)))
        self.units[index] = Unit(text, path, self._is_stock(name), tuple(includes))
        return index

    def _read(self, name: str) -> Text:
        try:
            return Text(name, read_bytes(self._located(name)))
        except TargetError as error:
            raise TargetError(str(error).replace(self._located(name), name, 1)) from None

    def _find(self, name: str) -> str | None:
        """gawk looks for a bare name along AWKPATH, and then does it all again with `.awk`."""
        if self._around.interpreter.family != "gawk":
            return name if os.path.exists(self._located(name)) else None
        search_path = self._around.search_path or default_search_path(self._around.interpreter)
        for file in (name, name + ".awk"):
            for folder in [""] if "/" in name else search_path.split(":"):
                candidate = file if folder == "." else os.path.join(folder, file)
                if os.path.exists(self._located(candidate)):
                    return candidate
        return None

    def _is_stock(self, name: str) -> bool:
        awk = self._around.interpreter
        if awk.family != "gawk" or not os.path.isabs(name):
            return False
        return os.path.dirname(name) in default_search_path(awk).split(":")

    def _located(self, name: str) -> str:
        return os.path.join(self._around.directory, name)
