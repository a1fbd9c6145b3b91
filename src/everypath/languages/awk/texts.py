"""The bytes of an AWK program, places in them, and changes that keep every line where it is."""

import re
from bisect import bisect_left, bisect_right
from dataclasses import dataclass
from functools import cached_property
from typing import Final

from everypath.model.sources import Source, SourceError, Span

_BARE_LENGTH: Final = re.compile(rb"(?<=\blength)")


@dataclass(frozen=True)
class Text:
    path: str  # as messages name it
    data: bytes

    def position(self, offset: int) -> tuple[int, int]:
        """The line and column as GoAWK counts them: in bytes, of which a CR is not one."""
        line = bisect_right(self._line_starts, offset)
        start = self._line_starts[line - 1]
        returns = bisect_left(self._returns, offset) - bisect_left(self._returns, start)
        return line, offset - start - returns + 1

    def span(self, start: int, end: int) -> Span:
        return Span(*self.position(start), *self.position(end))

    def error(self, offset: int, problem: str) -> SourceError:
        line, _ = self.position(offset)
        before = self.data[self._line_starts[line - 1] : offset].decode(errors="replace")
        source = Source(self.path, self.data.decode(errors="replace").replace("\r\n", "\n"))
        return SourceError(source, line, len(before) + 1, problem)

    @cached_property
    def _line_starts(self) -> list[int]:
        return [0, *(found.end() for found in re.finditer(b"\n", self.data))]

    @cached_property
    def _returns(self) -> list[int]:
        return [found.start() for found in re.finditer(b"\r", self.data)]


class Edits:
    """Changes to a text. Those at one offset land in the order in which they were made.

    So a pass that walks the tree in source order, opening before it descends and closing after,
    gets its brackets nested rightly.
    """

    def __init__(self, text: Text) -> None:
        self._data = text.data
        self._changes: list[tuple[int, int, str]] = []

    def insert(self, offset: int, code: str) -> None:
        self.replace(offset, offset, code)

    def close(self, offset: int, code: str) -> None:
        """Insert code that starts with a closing bracket. BusyBox refuses `(length)`."""
        self.insert(offset, "()" + code if _BARE_LENGTH.match(self._data, offset) else code)

    def replace(self, start: int, end: int, code: str) -> None:
        assert "\n" not in code, "the awk's own messages must keep their line numbers"
        self._changes.append((start, end, code))

    def applied(self) -> bytes:
        pieces, done = [], 0
        for start, end, code in sorted(self._changes, key=lambda change: change[0]):
            pieces += [self._data[done:start], code.encode(errors="surrogateescape")]
            done = end
        return b"".join([*pieces, self._data[done:]])


def escaped(value: str) -> str:
    """As it must be written in an AWK string, or after `-v name=`."""
    return value.replace("\\", "\\\\").replace('"', '\\"').replace("\n", "\\n")
