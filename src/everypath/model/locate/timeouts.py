"""How long one test may take under `locate`."""

from typing import Final

from everypath.model.locate.recordings import Ending

_MIN_SECONDS: Final = 0.5
_SLOWER: Final = 10


class Timeout:
    """Once a test has timed out, more probably will, so later tests are stopped sooner."""

    def __init__(self, seconds: float) -> None:
        self.max_seconds = seconds
        self._slowest: float | None = None
        self._has_run_out = False

    def seconds(self, records: bool) -> float:
        """Recording slows a test down."""
        if not self._has_run_out:
            return self.max_seconds * (_SLOWER if records else 1)
        if self._slowest is None:
            return self.max_seconds
        return min(self.max_seconds, max(_MIN_SECONDS, _SLOWER * self._slowest)) * (1 + records)

    def learn(self, ending: Ending, seconds: float) -> None:
        if ending is Ending.TIMED_OUT:
            self._has_run_out = True
        elif ending is not Ending.FLOODED:
            self._slowest = max(self._slowest or 0.0, seconds)
