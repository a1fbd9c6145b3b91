"""Opens a failure for questions: its nearest passing run, and its run with two steps swapped."""

import os
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Self

from everypath.model.errors import CaseError
from everypath.model.nearby_runs import Comparison, Evidence, Swapped, TracedRun
from everypath.model.runs import Pair
from everypath.search.failures.queries import Compare, Swap, Weigh
from everypath.search.replay import Replayed
from everypath.search.storage import cases
from everypath.tasks.replay import check_case, replay_of
from everypath.workers.messages import Job
from everypath.workers.standby import Standby
from everypath.workers.supervisor import Cancelled


class OpenCase:
    """Its test stays loaded in another process until it is closed. Ask one thing at a time."""

    def __init__(
        self, case: cases.Case, function: Callable[..., object] | None = None, covers: bool = False
    ) -> None:
        check_case(case, has_function=function is not None)
        self.case = case
        options = replace(case.options, covers=covers)
        job = Job(case.target, options, case.directory, case.hash_seed, function=function)
        self._host = Standby(job)
        self._replayed: Replayed | None = None

    @classmethod
    def load(cls, path: str | os.PathLike[str], *, covers: bool = False) -> Self:
        try:
            return cls(cases.load(Path(path)), covers=covers)
        except CaseError as error:
            raise CaseError(f"{path}: {error}") from None

    def replay(self, cancelled: Cancelled = lambda: False) -> Replayed:
        """Finds the case's run in today's code, once. The other questions are about that run."""
        self._replayed = self._replayed or self._host.ask(replay_of(self.case), Replayed, cancelled)
        return self._replayed

    def compare(self, cancelled: Cancelled = lambda: False) -> Comparison:
        result, plan = self.replay(cancelled)
        signature, race = next(((f.signature, f.race) for f in result.failures), ("", None))
        return self._host.ask(Compare(plan, signature, race), Comparison, cancelled)

    def swap(
        self, traced_run: TracedRun, steps: Pair, cancelled: Cancelled = lambda: False
    ) -> Swapped:
        """`steps` are the `step`s of two of that run's events."""
        return self._host.ask(Swap(traced_run.plan, traced_run.visits, steps), Swapped, cancelled)

    def weigh(self, cancelled: Cancelled = lambda: False) -> Evidence:
        result, plan = self.replay(cancelled)
        if not result.failures:
            raise CaseError(f"there is nothing to locate: {result.message}")
        [failure] = result.failures
        return self._host.ask(Weigh(plan, failure.signature, failure.trace), Evidence, cancelled)

    def close(self) -> None:
        self._host.close()
