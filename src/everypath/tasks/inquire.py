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
from everypath.search.storage import cases
from everypath.tasks.replay import check_case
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

    @classmethod
    def load(cls, path: str | os.PathLike[str], *, covers: bool = False) -> Self:
        try:
            return cls(cases.load(Path(path)), covers=covers)
        except CaseError as error:
            raise CaseError(f"{path}: {error}") from None

    def compare(self, cancelled: Cancelled = lambda: False) -> Comparison:
        case = self.case
        return self._host.ask(Compare(case.plan, case.signature, case.race), Comparison, cancelled)

    def swap(
        self, traced_run: TracedRun, steps: Pair, cancelled: Cancelled = lambda: False
    ) -> Swapped:
        """`steps` are the `step`s of two of the story's moments."""
        return self._host.ask(Swap(traced_run.plan, traced_run.visits, steps), Swapped, cancelled)

    def weigh(self, cancelled: Cancelled = lambda: False) -> Evidence:
        return self._host.ask(Weigh(self.case.plan, self.case.signature), Evidence, cancelled)

    def close(self) -> None:
        self._host.close()
