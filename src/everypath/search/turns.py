"""Shares the runs between the tree, which comes first, and the search that goes on beside it.

Work is counted in steps and accesses, not in seconds, so that the same runs are always made.
"""

from everypath.model.options import Options
from everypath.model.runs import Run

# The tree and the samplers have found most bugs by then, and have finished the smallest tests.
HEAD_START_RUNS = 64
EXHAUSTIVE_HEAD_START_RUNS = 6
HEAD_START_WORK = 12_000
_WORK_OF_A_RUN = 30
# The most work that the search over states gets for each unit of the tree's, while it learns.
_LEARNING, _LEARNING_EARLY = 0.7, 0.15


def work_of(run: Run) -> int:
    return _WORK_OF_A_RUN + len(run.steps) + len(run.logged) // 4


class Turns:
    def __init__(self, options: Options) -> None:
        self._runs_to_wait = EXHAUSTIVE_HEAD_START_RUNS if options.exhaustive else HEAD_START_RUNS
        self._work_to_wait = HEAD_START_WORK
        self._credit = 0.0  # in units of the tree's work

    @property
    def has_head_start_ended(self) -> bool:
        return self._runs_to_wait <= 0 or self._work_to_wait <= 0

    @property
    def is_other_due(self) -> bool:
        return self._credit > 0

    @property
    def learning(self) -> float:
        """Long runs end the head start soon, before the tree has had its chance to find a bug."""
        return _LEARNING if self._runs_to_wait <= 0 else _LEARNING_EARLY

    def note_tree(self, work: float, runs: int = 1) -> None:
        self._runs_to_wait -= runs
        self._work_to_wait -= int(work)
        if self.has_head_start_ended:
            # Credit that could not be used is not saved up.
            self._credit = min(self._credit, 0) + work

    def note_other(self, work: float, share: float) -> None:
        self._credit -= work / share
