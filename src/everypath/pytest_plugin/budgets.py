"""Shares the suite's time among the tests that have something to explore."""

import math
from collections.abc import Iterable

import pytest

# Less than this is not worth a fork.
_LEAST = 0.1
# Kept for the tests that start a thread unforeseen, as if there were this many more.
_SPARE_SHARES = 1


class Budget:
    """What a test leaves unused goes to those after it."""

    def __init__(self, total: float | None) -> None:
        self._left = math.inf if total is None else total
        self._expected: set[pytest.Item] = set()
        self._workers = 1
        self._remaining = self._visited = self._unforeseen = self._searches = 0
        self._overhead = 0.0

    def expect(self, promising: Iterable[pytest.Item], tests: int, workers: int) -> None:
        self._expected, self._remaining, self._workers = set(promising), tests, workers

    def visit(self, item: pytest.Item) -> None:
        self._expected.discard(item)
        self._visited += 1

    def share(self, *, foreseen: bool) -> float:
        """0 once the total is spent."""
        if self._left < _LEAST:
            return 0.0
        self._unforeseen += not foreseen
        to_come = max(self._remaining / self._workers - self._visited, 0)
        # Each xdist worker sees the whole suite, but only its own part of it go by.
        expected = len(self._expected) / max(self._remaining - self._visited, 1) * to_come
        expected += to_come * self._unforeseen / (self._visited + to_come / 10)
        shares = 1 + expected + min(to_come, _SPARE_SHARES)
        overhead = self._overhead / max(self._searches, 1)
        return max(self._left / shares - overhead, _LEAST / 10)

    def charge(self, seconds: float, searching: float) -> None:
        """Of those seconds, all but `searching` went into making ready."""
        self._left -= seconds
        self._searches += 1
        self._overhead += max(seconds - searching, 0)
