"""What a profile comes to: totals, and each thing that was missed, in words."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

from everypath.cover import sources
from everypath.cover.lines import LineCount, line_counts
from everypath.model.cover.counts import FileCoverage, Mode, Profile
from everypath.model.sources import Span


@dataclass(frozen=True, slots=True)
class Tally:
    covered: int = 0
    total: int = 0

    def __add__(self, other: "Tally") -> "Tally":
        return Tally(self.covered + other.covered, self.total + other.total)

    @classmethod
    def of(cls, counts: Iterable[int]) -> "Tally":
        reached = [count > 0 for count in counts]
        return cls(sum(reached), len(reached))


@dataclass(frozen=True, slots=True)
class Tallies:
    statements: Tally = Tally()
    branches: Tally = Tally()  # each outcome is one
    functions: Tally = Tally()


@dataclass(frozen=True, slots=True)
class Miss:
    kind: Literal["statement", "branch", "function"]
    span: Span
    what: str
    was_reached: bool = False  # a branch that was decided, though never this way


@dataclass(frozen=True, slots=True)
class FileSummary:
    counts: FileCoverage
    found: sources.Found
    tallies: Tallies
    lines: Mapping[int, LineCount]
    missed: tuple[Miss, ...]  # in the order of the source


@dataclass(frozen=True, slots=True)
class Summary:
    mode: Mode
    tallies: Tallies
    files: tuple[FileSummary, ...]


def summarise(profile: Profile, folders: Sequence[str]) -> Summary:
    """Sources with relative paths are looked for from each of the folders."""
    ordered = sorted(profile.files, key=lambda file: file.map.path)
    files = tuple(_summarise_file(file, sources.find(file.map, folders)) for file in ordered)
    tallies = Tallies(
        sum((file.tallies.statements for file in files), Tally()),
        sum((file.tallies.branches for file in files), Tally()),
        sum((file.tallies.functions for file in files), Tally()),
    )
    return Summary(profile.mode, tallies, files)


def _summarise_file(file: FileCoverage, found: sources.Found) -> FileSummary:
    sizes = [block.statements for block in file.map.blocks]
    tallies = Tallies(
        Tally(sum(size for size, n in zip(sizes, file.blocks, strict=True) if n), sum(sizes)),
        Tally.of(count for outcomes in file.branches for count in outcomes),
        Tally.of(file.functions),
    )
    missed = sorted(_misses(file), key=lambda miss: (miss.span.line, miss.span.column))
    return FileSummary(file, found, tallies, line_counts(file, found.source), tuple(missed))


def _misses(file: FileCoverage) -> Iterator[Miss]:
    for function, count in zip(file.map.functions, file.functions, strict=True):
        if not count:
            yield Miss("function", function.span, f"{function.name} was never called")
    for block, count in zip(file.map.blocks, file.blocks, strict=True):
        if block.statements and not count:
            some = "the statement" if block.statements == 1 else f"{block.statements} statements"
            yield Miss("statement", block.span, f"{some} never ran")
    for branch, counts in zip(file.map.branches, file.branches, strict=True):
        for outcome, count in zip(branch.outcomes, counts, strict=True):
            if not count:
                yield Miss("branch", branch.span, outcome.missed, any(counts))
