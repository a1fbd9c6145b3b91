"""What can be counted in a source file, in any language, and what was counted there.

As in Go's cover profile, the columns of these spans count bytes.
"""

from dataclasses import dataclass
from enum import StrEnum
from typing import Final

from everypath.model.errors import EverypathError
from everypath.model.sources import Span


class ProfileError(EverypathError):
    """A profile cannot be read, written or merged."""


class Mode(StrEnum):
    SET = "set"  # every count is 0 or 1
    COUNT = "count"


@dataclass(frozen=True, slots=True)
class Block:
    """Statements that are entered together. No two blocks of a file have the same span."""

    span: Span
    statements: int
    section: int = 0  # a profile lists section 0 of every file, then section 1, and so on


@dataclass(frozen=True, slots=True)
class Outcome:
    name: str  # "false"
    missed: str  # "the condition was never false"


TRUE_OR_FALSE: Final = (
    Outcome("true", "the condition was never true"),
    Outcome("false", "the condition was never false"),
)


@dataclass(frozen=True, slots=True)
class Branch:
    span: Span  # of what decides, such as a condition
    outcomes: tuple[Outcome, ...] = TRUE_OR_FALSE


@dataclass(frozen=True, slots=True)
class Function:
    name: str
    span: Span


@dataclass(frozen=True, slots=True)
class CoverageMap:
    path: str  # absolute, except in a profile that Go wrote
    source: bytes | None  # None if all that is known of the file is the blocks in a profile
    blocks: tuple[Block, ...]
    branches: tuple[Branch, ...] = ()
    functions: tuple[Function, ...] = ()


@dataclass(frozen=True, slots=True)
class Searches:
    """The tests whose exploration gave the counts. Plain runs name none."""

    complete: frozenset[str] = frozenset()  # every path was tried: they can reach nothing more
    incomplete: frozenset[str] = frozenset()

    def __or__(self, other: "Searches") -> "Searches":
        return Searches(self.complete | other.complete, self.incomplete | other.incomplete)


@dataclass(frozen=True, slots=True)
class FileCoverage:
    """Counts, in the order of the map."""

    map: CoverageMap
    blocks: tuple[int, ...]
    branches: tuple[tuple[int, ...], ...] = ()  # one count for each outcome
    functions: tuple[int, ...] = ()
    searches: Searches = Searches()
    partial: bool = False  # some of the runs counted only blocks


@dataclass(frozen=True, slots=True)
class Profile:
    mode: Mode
    files: tuple[FileCoverage, ...]
