"""One test's way through a session: explored first, run plainly, or explored afterwards."""

import inspect
import os
import sys
from dataclasses import dataclass, replace
from threading import Thread
from time import monotonic
from types import CodeType

import pytest

from everypath.languages.python.harness.pytest import items
from everypath.languages.python.harness.pytest.copying import Copies, copies_of
from everypath.languages.python.heap.unpatched import Unpatched, patches_set_aside
from everypath.languages.python.runtime.lost_threads import other_threads
from everypath.model.options import Options
from everypath.model.results import Failure
from everypath.model.targets import Target
from everypath.pytest_plugin import other_plugins
from everypath.pytest_plugin.budgets import Budget
from everypath.pytest_plugin.expectations import Expectations
from everypath.pytest_plugin.findings import Finding, after_plain_run, excused, unexplored
from everypath.pytest_plugin.saved import SavedCases
from everypath.pytest_plugin.settings import Request
from everypath.pytest_plugin.thread_detection import ThreadHints
from everypath.report.statuses import Status
from everypath.search.storage.cases import Case

_SHORT_SHARE = 1.0
_RUNS_PER_SECOND = 50


@dataclass(frozen=True, slots=True)
class Shared:
    """What all the tests of a session have in common."""

    budget: Budget
    hints: ThreadHints
    expectations: Expectations
    saved: SavedCases
    replay: Case | None
    wants_page: bool


class Lifecycle:
    def __init__(self, item: pytest.Function, request: Request, shared: Shared) -> None:
        self.item = item
        options = request.options
        if shared.replay and shared.replay.target == self.target:
            options = replace(shared.replay.options, time=options.time)
        self._copies = copies_of(item, options.threads)
        self.inputs = items.inputs_of(item, is_copied=self._copies != Copies())
        self.finding: Finding | None = None
        self.verdict: Finding | None = None  # once its call has ended without an exception
        self.ran_plainly_first = False
        self.decided_outcome = False  # exploring failed or skipped it, and no plain run did
        self.seconds = 0.0
        self.bystanders: list[Thread] = []  # those that its runs went without
        self._shared = shared
        self.is_marked = request.marked
        self._placement = request.placement
        self.hints: frozenset[CodeType] = frozenset()
        self._is_guess = False  # only its neighbours suggest that it starts a thread
        self.options = replace(options, threads=self._copies.count)
        if reason := items.why_not_explored(item):
            self.finding = excused(reason)

    @property
    def target(self) -> Target:
        with Unpatched():
            path = os.path.relpath(self.item.path, self.item.config.rootpath)
        return Target("python", path, items.name_of(self.item))

    @property
    def failure(self) -> Failure | None:
        result = self.finding.result if self.finding else None
        return result.failures[0] if result and result.failures else None

    def is_promising(self) -> bool:
        """Whether to explore it before any plain run."""
        options, shared = self.options, self._shared
        if self.finding:
            return False
        if self.is_marked or self.inputs or options.threads > 1 or shared.replay:
            return True
        if shared.saved and shared.saved.of(self.target, options):
            return True
        tasks_vary = options.slack > 0 or options.tasks != "fifo"
        if tasks_vary and inspect.iscoroutinefunction(self.item.function):
            return True
        self.hints = shared.hints.of(self.item)
        self._is_guess = not self.hints and shared.expectations.guesses_left > 0
        return bool(self.hints) or self._is_guess

    def explore_first(self) -> None:
        finding = self.finding = self._explore(passed_plainly=False)
        if finding.result and finding.status is not Status.UNEXPLORED:
            self._shared.hints.learn(self.hints, were_right=finding.result.explored)
        if self._is_guess and finding.result and finding.result.explored:
            self._shared.expectations.note_unforeseen_thread()
        elif self._is_guess:
            self._shared.expectations.guesses_left -= 1
            self._shared.budget.note_wrong_guess()
            self.finding = None  # the plain run may yet get to a thread

    def needs_plain_run(self) -> bool:
        if self.inputs:
            return False
        if self.finding is None or self.finding.status is Status.UNEXPLORED:
            return True
        result = self.finding.result
        assert result is not None
        if other_plugins.is_measuring_coverage():
            return result.some_run_passed or all(f.kind != "deadlock" for f in result.failures)
        return not (result.failures or self.is_marked or self._copies.needs_them)

    def wants_exploring_afterwards(self, started_threads: bool) -> bool:
        return self.finding is None and (started_threads or self.options.threads > 1)

    def explore_afterwards(self) -> None:
        self._shared.hints.note_thread(self.item)
        self._shared.expectations.note_unforeseen_thread()
        self.ran_plainly_first = True
        try:
            finding = self._explore(passed_plainly=True)
        except Exception as error:  # its fixtures may have replaced anything that we use
            finding = unexplored(f"exploring failed amid its fixtures: {error!r}")
        self.finding = after_plain_run(finding, self.options.accept)

    def final_finding(self, *, started_threads: bool, failed_plainly: bool) -> Finding:
        finding = self.finding or Finding(Status.NOTHING)
        if finding.status is Status.UNEXPLORED and self.hints and not started_threads:
            result = finding.result
            if result is None or not result.explored:
                self._shared.hints.learn(self.hints, were_right=False)
                return Finding(Status.NOTHING)  # only a wrong guess made us try
        if finding.status in (Status.FAILED, Status.UNEXPLORED):
            return finding
        if failed_plainly and (started_threads or finding.status is not Status.NOTHING):
            return unexplored("its plain run did not pass")
        if finding.status is Status.NOTHING and self._copies.why_one:
            return excused(self._copies.why_one)
        if finding.status is Status.NOTHING and started_threads:
            return unexplored("only its plain run started a thread")
        return finding

    @patches_set_aside()
    def _explore(self, *, passed_plainly: bool) -> Finding:
        from everypath.pytest_plugin import searching

        budget, began = self._shared.budget, monotonic()
        share = budget.share(foreseen=not (passed_plainly or self._is_guess))
        if not share:
            return unexplored("--everypath-total is too short to reach every test")
        self.bystanders = other_threads()
        is_written_for_us = self.is_marked or self.inputs or self._copies.is_forced
        with other_plugins.timeout_put_off(self.item) as allowed:
            subject = searching.Subject(
                self.item,
                self.target,
                self.inputs,
                _within(self.options, min(share, allowed)),
                self._placement,
                opted_in=bool(is_written_for_us or self._shared.replay),
                passed_plainly=passed_plainly,
            )
            saved = self._shared.saved.of(subject.target, self.options)
            cases = [self._shared.replay] if self._shared.replay else saved.values()
            finding, stale = searching.first_failure(subject, [] if passed_plainly else cases)
            for path, case in saved.items():
                if case in stale:
                    self._shared.saved.drop(path)
            expectations = self._shared.expectations
            if not finding and (expectations.trials_left or self._is_guess):
                finding = searching.trial(subject, is_guess=self._is_guess and not passed_plainly)
            finding = finding or searching.search(subject)
            result = finding.result
            expectations.note_search(
                had_one_run=bool(result and result.runs + result.redundant_runs == 1)
            )
            if self._shared.wants_page:
                finding = searching.with_examinations(subject, finding)
        self.seconds += monotonic() - began
        searched = min(finding.result.seconds, share) if finding.result else 0
        budget.charge(monotonic() - began, searched)
        return finding


def _within(options: Options, seconds: float) -> Options:
    if options.seconds <= seconds:
        return options
    if seconds >= _SHORT_SHARE:
        return replace(options, time=round(seconds, 1))
    # A run that is cut short shows nothing, so a short share is counted in runs.
    runs = min(1 + int(seconds * _RUNS_PER_SECOND), options.max_runs or sys.maxsize)
    return replace(options, time=min(options.seconds, _SHORT_SHARE), max_runs=runs)
