"""Shares the suite's time among the tests that have something to explore."""

import math
from collections import Counter
from collections.abc import Mapping
from types import CodeType

import pytest

from everypath.pytest_plugin.thread_detection import ThreadHints

# The shortest search that is worth its set-up.
_MIN_SECONDS = 0.05
# Kept for the tests that start a thread unexpectedly, as if there were this many more.
_SPARE_SHARES = 1


class Budget:
    """What a test leaves unused goes to those after it."""

    def __init__(self, total: float | None, hints: ThreadHints) -> None:
        self._hints = hints
        self._left = math.inf if total is None else total
        # The promising tests to come, each with its hints if it is only a guess.
        self._expected: dict[pytest.Item, frozenset[CodeType]] = {}
        self._workers = 1
        self._tests = self._begun = self._unforeseen = self._searches = 0
        # All that the searches so far took beyond their shares: set-up, and last runs.
        self._overhead = 0.0
        self._saved_up = 0.0

    def expect(
        self, promising: Mapping[pytest.Item, frozenset[CodeType]], tests: int, workers: int
    ) -> None:
        self._expected, self._tests, self._workers = dict(promising), tests, workers

    def begin(self, item: pytest.Item) -> None:
        self._expected.pop(item, None)
        self._begun += 1

    def share(self, *, foreseen: bool) -> float:
        """Seconds to search. 0 if there is too little for every test, and this one gets none."""
        self._unforeseen += not foreseen
        fair = self._left / (1 + self._still_to_come())
        overhead = self._overhead / max(self._searches, 1)
        if fair >= overhead + _MIN_SECONDS:
            return fair - overhead
        # Shares are put together, so that the tests left out are spread over the suite.
        self._saved_up += fair
        if self._left <= 0 or (self._searches and self._saved_up < overhead + _MIN_SECONDS):
            return 0.0
        self._saved_up = max(self._saved_up - overhead - _MIN_SECONDS, 0)
        return _MIN_SECONDS

    def note_wrong_guess(self) -> None:
        """The last test that was not foreseen had nothing to explore after all."""
        self._unforeseen -= 1

    def charge(self, seconds: float, searching: float) -> None:
        """Of those seconds, `searching` came out of the test's share."""
        self._left -= seconds
        self._searches += 1
        self._overhead += max(seconds - searching, 0)

    def _still_to_come(self) -> float:
        """How many more searches to expect. An xdist worker runs only its part of the suite."""
        tests = max(self._tests / self._workers - self._begun, 0)
        groups = Counter(self._expected.values()).items()
        likely = sum(self._hints.likely(hints, count) for hints, count in groups)
        foreseen = likely / max(self._tests - self._begun, 1)
        unforeseen = self._unforeseen / (self._begun + tests / 4)
        return tests * (foreseen + unforeseen) + min(tests, _SPARE_SHARES)
