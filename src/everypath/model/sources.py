"""Source text, places in it, and errors that point at one."""

from dataclasses import dataclass
from functools import cached_property
from typing import Final

from everypath.model.errors import EverypathError, TargetError

MAX_BYTES: Final = 1_000_000
MAX_NESTING: Final = 200
TOO_DEEP: Final = f"this is nested more than {MAX_NESTING} levels deep, which is the limit"

_SHOWN: Final = 60  # characters on each side of the caret


@dataclass(frozen=True, slots=True)
class Span:
    """Lines and columns count from 1, and the end is the column after the last character."""

    line: int
    column: int
    end_line: int
    end_column: int

    def contains(self, other: "Span") -> bool:
        start, end = (self.line, self.column), (self.end_line, self.end_column)
        return start <= (other.line, other.column) < end


@dataclass(frozen=True)
class Source:
    path: str  # empty for text that was typed
    text: str

    def line(self, number: int) -> str:
        return "".join(self._lines[number - 1 : number])

    @cached_property
    def _lines(self) -> list[str]:
        return self.text.split("\n")


class SourceError(EverypathError):
    """Its text names the place, and shows the line with a caret under it."""

    def __init__(self, source: Source, line: int, column: int, problem: str) -> None:
        super().__init__(source, line, column, problem)
        self.source, self.line, self.column, self.problem = source, line, column, problem

    def __str__(self) -> str:
        text, at = self.source.line(self.line).replace("\t", " "), self.column - 1
        before = text[:at] if at <= _SHOWN else "..." + text[at - _SHOWN : at]
        after = text[at : at + _SHOWN] + "..." * (len(text) > at + _SHOWN)
        shown = "".join(c if c.isprintable() else "?" for c in before + after)
        path = self.source.path
        place = f"{path}:{self.line}:{self.column}" if path else f"column {self.column}"
        return f"{place}: {self.problem}\n  {shown}\n  {' ' * len(before)}^"


def read_bytes(path: str, most: int = MAX_BYTES) -> bytes:
    try:
        with open(path, "rb") as file:
            data = file.read(most + 1)
    except OSError as error:
        raise TargetError(f"{path} cannot be read: {error.strerror}.") from None
    if len(data) > most:
        raise TargetError(f"{path} is over the limit of {most:,} bytes.")
    return data
