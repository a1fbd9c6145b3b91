"""How the probes that runs report stand for a file's blocks, branches and functions."""

from collections.abc import Collection
from dataclasses import dataclass

from everypath.model.cover.counts import CoverageMap, FileCoverage, ProfileError, Searches
from everypath.model.runs import Probe, fingerprint


@dataclass(frozen=True, slots=True)
class ProbeMap:
    """The numbers are in the order of the coverage map."""

    path: str  # as the probes name it
    map: CoverageMap
    blocks: tuple[int, ...]
    branches: tuple[tuple[int, ...], ...]  # one for each outcome
    functions: tuple[int, ...]
    package: str = ""  # the installed package that it is part of; empty for the user's own code

    def coverage(self, reached: Collection[Probe], searches: Searches) -> FileCoverage:
        def counts(numbers: tuple[int, ...]) -> tuple[int, ...]:
            return tuple(int((self.path, number) in reached) for number in numbers)

        branches = tuple(map(counts, self.branches))
        return FileCoverage(
            self.map, counts(self.blocks), branches, counts(self.functions), searches
        )


def check_unchanged(path: str, source: bytes, reached: Collection[Probe]) -> None:
    if (path, fingerprint(source)) not in reached:
        raise ProfileError(f"{path} changed while it was being explored. Explore it again.")
