"""Which tests reached which places, and Ochiai's measure of how suspect that makes a place."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from math import inf, sqrt
from typing import Final

from everypath.model.locate.recordings import Attempt

_MAX_CLUSTERS: Final = 5
_MAX_COMPARED: Final = 500_000  # places, in the search for one nearest test


@dataclass(slots=True)
class Spectrum:
    failing: list[Attempt] = field(default_factory=list)
    passing: list[Attempt] = field(default_factory=list)
    passes: Counter[int] = field(default_factory=Counter)  # how many of those reached each place
    # One passing test for each set of places, by the size and the hash of that set.
    _by_size: dict[int, dict[int, Attempt]] = field(default_factory=dict)

    def add(self, attempt: Attempt) -> None:
        if attempt.passed:
            self.passing.append(attempt)
            reached = tuple(attempt.reached)
            self.passes.update(reached)
            self._by_size.setdefault(len(reached), {}).setdefault(hash(reached), attempt)
        else:
            self.failing.append(attempt)

    def ochiai(self, failing: Sequence[Attempt]) -> dict[int, float]:
        """For each place that any of these reached (Abreu, Zoeteweij and van Gemund, 2006)."""
        return {
            place: fails / sqrt(len(failing) * (fails + self.passes[place]))
            for place, fails in count_reached(failing).items()
        }

    def nearest_passing(self, failing: Attempt) -> Attempt | None:
        """The passing test that reached most nearly the same places."""
        ours = set(failing.reached)
        sizes = sorted(self._by_size, key=lambda size: abs(size - len(ours)))
        nearest, least, tried = None, inf, 0
        for size in sizes:
            if abs(size - len(ours)) >= least or tried > _MAX_COMPARED:
                break  # two sets differ by at least as much as their sizes
            for other in self._by_size[size].values():
                distance = len(ours) + size - 2 * len(ours.intersection(other.reached))
                if distance < least:
                    nearest, least = other, distance
                tried += size
        return nearest

    def clusters(self) -> list[list[Attempt]]:
        """The failing tests, split by the places that nearly only failing tests reach."""
        clusters: list[list[Attempt]] = []
        rest = self.failing
        while len(clusters) < _MAX_CLUSTERS - 1 and (counts := count_reached(rest)):
            _, telling = max(
                ((fails / (fails + self.passes[place] + 0.5)) ** 2 * sqrt(fails), place)
                for place, fails in counts.items()
            )
            clusters.append([attempt for attempt in rest if telling in attempt.reached])
            rest = [attempt for attempt in rest if telling not in attempt.reached]
        return clusters + [rest] * bool(rest)


def count_reached(attempts: Sequence[Attempt]) -> Counter[int]:
    counts: Counter[int] = Counter()
    for attempt in attempts:
        counts.update(attempt.reached)
    return counts
