"""Answers the page's questions about a saved case."""

from dataclasses import replace
from functools import cached_property

from everypath.model.errors import CaseError
from everypath.model.nearby_runs import Examination, TracedRun
from everypath.model.results import Result
from everypath.report.html.results import entries_of, passing_runs, swapped_runs
from everypath.tasks.examine import examine
from everypath.tasks.inquire import OpenCase
from everypath.web.programs import Answer
from everypath.web.questions import Question, whole_number


class Cases:
    def __init__(self, path: str) -> None:
        self._path = path
        self._open: OpenCase | None = None
        self._traced_runs: dict[tuple[str, ...], TracedRun] = {}

    def case(self, question: Question) -> Answer:
        return self._entry

    def swap(self, question: Question) -> Answer:
        """Each `swap` is two steps, as "3-7", of the run that those before it gave."""
        found = self._examination
        start = question.text("from")
        traced_run = (start == "passing" and found.comparison.passing) or found.comparison.failing
        swaps: tuple[str, ...] = (start,)
        for text in question.texts("swap"):
            swaps += (text,)
            if swaps not in self._traced_runs:
                first, _, second = text.partition("-")
                steps = whole_number("a step", first), whole_number("a step", second)
                swapped = self._case.swap(traced_run, steps)
                if not swapped.is_swapped:
                    raise CaseError("the later step cannot go first: it has to wait for the other.")
                self._traced_runs[swaps] = swapped.traced_run
            traced_run = self._traced_runs[swaps]
        return swapped_runs(found, traced_run)

    def close(self) -> None:
        if self._open:
            self._open.close()

    @property
    def _case(self) -> OpenCase:
        self._open = self._open or OpenCase.load(self._path)
        return self._open

    @cached_property
    def _result(self) -> Result:
        result = self._case.replay().result
        return replace(result, failures=tuple(replace(f, case=self._path) for f in result.failures))

    @cached_property
    def _examination(self) -> Examination:
        if self._result.failures:
            return examine(self._result.failures[0], self._case)
        return Examination(self._case.compare(), self._case.case.directory)

    @cached_property
    def _entry(self) -> Answer:
        result, found = self._result, self._examination
        [entry] = entries_of(result, [found] * len(result.failures), replayed=True)
        entry["can_debug"] = self._case.case.target.language != "java"
        return entry if result.failures else entry | passing_runs(found)
