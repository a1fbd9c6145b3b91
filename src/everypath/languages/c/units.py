"""One preprocessed C file: what it defines, and its text with probes in the user's functions."""

import os
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from everypath.languages.c.declarations import Declaration, Definition, declared_name, top_level
from everypath.languages.c.instrumenting import Depth, Instrumenter
from everypath.languages.c.tokens import Tokens, UnreadableError, tokenise
from everypath.model.locate.recordings import OUTSIDE, Function, Kind, Place


@dataclass(frozen=True, slots=True)
class Unit:
    name: str
    data: bytes
    tokens: Tokens
    parts: list[tuple[Function, Definition | Declaration]]  # those in the user's files
    included: set[str]

    @property
    def has_main(self) -> bool:
        return any(function.name == "main" for function, _ in self.parts)

    def function_at(self, file: str, line: int) -> Function | None:
        for function, part in self.parts:
            if isinstance(part, Definition) and function.file == file:
                _, last = self.tokens.origins[self.tokens.partners[part.body]]
                if function.line <= line <= last:
                    return function
        return None


def read_unit(name: str, data: bytes, root: Path) -> Unit:
    @cache
    def relative(file: bytes) -> str | None:
        path = Path(os.path.abspath(os.fsdecode(file)))
        return str(path.relative_to(root)) if path.is_relative_to(root) and path.is_file() else None

    tokens = tokenise(data)
    parts: list[tuple[Function, Definition | Declaration]] = []
    for part in top_level(tokens):
        index = part.name if isinstance(part, Definition) else part.start
        origin, line = tokens.origins[index]
        if file := relative(origin):
            is_function = isinstance(part, Definition)
            function = Function(tokens.texts[index], file, line) if is_function else None
            parts.append((function or Function(OUTSIDE, file, 1), part))
    files = {relative(origin) for origin, _ in set(tokens.origins)}
    return Unit(name, data, tokens, parts, {file for file in files if file} - {name})


class Numbering:
    """A function in a header is one function, however many files include it."""

    def __init__(self, depths: Mapping[Function, Depth]) -> None:
        self.places: dict[int, Place] = {}
        self.unreadable: set[Function] = set()
        self.serves = False
        self._depths = depths
        self._firsts: dict[tuple[Function, str], int] = {}

    def instrument(self, unit: Unit) -> bytes:
        edits: list[tuple[int, int, str]] = []
        for function, part in unit.parts:
            if isinstance(part, Declaration):
                self._declare(unit.tokens, function, part)
            elif depth := self._depths.get(function, Depth.VALUES):
                edits += self._edits(unit.tokens, function, part, depth)
        pieces, position = [], 0
        for start, end, code in edits:
            pieces += [unit.data[position:start], code.encode()]
            position = end
        return b"".join([*pieces, unit.data[position:]])

    def _edits(
        self, tokens: Tokens, function: Function, definition: Definition, depth: Depth
    ) -> Iterator[tuple[int, int, str]]:
        key = (function, " ".join(tokens.texts[definition.start : tokens.after(definition.body)]))
        found = Instrumenter(tokens, function, self._firsts.get(key, len(self.places)), depth)
        try:
            found.run(definition)
        except UnreadableError:
            self.unreadable.add(function)
            return
        self._firsts[key] = min(found.places)
        self.places |= found.places
        self.serves |= found.serves
        for index in sorted({*found.before, *found.after, *found.dropped}):
            start, end = tokens.spans[index]
            yield start, end if index in found.dropped else start, found.before.get(index, "")
            yield end, end, found.after.get(index, "")

    def _declare(self, tokens: Tokens, outside: Function, declaration: Declaration) -> None:
        """Places that never run, by which a changed table is traced to the functions using it."""
        start, end = declaration.start, declaration.end
        text, owner = " ".join(tokens.texts[start:end]), len(self.places)
        if self._firsts.setdefault((outside, text), owner) != owner:
            return
        _, line = tokens.origins[start]
        self.places[owner] = Place(Kind.LINE, outside, line, text, owner)
        names = [declared_name(tokens, *part) for part in tokens.split(start, end, ",")]
        if "enum" in tokens.texts[start:end]:
            names = [index for index in range(start, end) if tokens.is_name(index)]
        for name in names:
            if name is not None and tokens.texts[name + 1] != "(":
                store = Place(Kind.STORE, outside, line, tokens.texts[name], owner)
                self.places[len(self.places)] = store
