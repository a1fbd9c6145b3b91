"""A search's counts, limits and budgets, and the verdict that follows from them."""

from time import monotonic

from everypath.model.limits import Limit, LimitKind
from everypath.model.results import Failure, Progress, Result, Verdict
from everypath.model.runs import Ending, Run
from everypath.model.targets import Options

MOST_LIMITS = 50
# Runs that never end leave endless branches, so even a search with no budget gives up on them.
MOST_ENDLESS_STEPS = 2_000_000
MOST_BLOCKED_RUNS = 2


class Tally:
    def __init__(self, options: Options) -> None:
        self.limits: dict[Limit, None] = {}
        self.setup_seconds = 0.0
        self.threaded = False
        self.has_inputs = False
        self._has_choices = False
        self._options = options
        self._began = monotonic()
        self._tree_runs = self._samples = self._redundant = self._discarded = self._cut = 0
        self._endless_steps = self._blocked = 0
        self._trusted: set[str] = set()
        self._some_run_passed = False
        self._virtual_seconds = 0.0

    @property
    def runs(self) -> int:
        return self._tree_runs + self._samples

    @property
    def varies(self) -> bool:
        """Whether two runs with the same inputs can differ."""
        return self.threaded or self._has_choices

    @property
    def explored(self) -> bool:
        return self.varies or self.has_inputs

    @property
    def seconds(self) -> float:
        return monotonic() - self._began - self.setup_seconds

    @property
    def seconds_left(self) -> float:
        return self._options.seconds - self.seconds

    def limit(self, kind: LimitKind, message: str) -> None:
        self.limits[Limit(kind, message)] = None

    def note(self, run: Run) -> None:
        self.threaded |= len(run.threads) > 1
        self.has_inputs |= bool(run.inputs)
        self._has_choices |= bool(run.choices)
        self._trusted |= run.trusted
        if run.ending is Ending.COMPLETE and not run.faults:
            self._some_run_passed = True
            self._virtual_seconds = max(self._virtual_seconds, run.virtual_seconds)
        for limit in run.limits:
            if len(self.limits) < MOST_LIMITS:
                self.limits[limit] = None
            if limit.kind is LimitKind.BLOCKED:
                self._blocked += 1
            elif limit.kind is LimitKind.OUTSIDE and run.ending is Ending.CUT:
                self._blocked = MOST_BLOCKED_RUNS
            elif limit.kind is LimitKind.STEPS:
                self._endless_steps += self._options.max_steps

    def count(self, run: Run, *, in_tree: bool, repeated: bool) -> None:
        """A `repeated` run's class is, or will be, counted by another run."""
        if run.ending is Ending.CUT:
            self._cut += 1
        elif repeated or run.ending is not Ending.COMPLETE:
            self._redundant += 1
            self._discarded += run.ending is Ending.DISCARDED
        elif in_tree:
            self._tree_runs += 1
        else:
            self._samples += 1

    def forget_tree(self) -> None:
        self._redundant += self._tree_runs
        self._tree_runs = 0

    def spent(self) -> bool:
        """Whether a budget has run out. If one has, it is recorded as a limit."""
        most_runs = self._options.max_runs
        if most_runs is not None and self.runs + self._cut >= most_runs:
            self.limit(LimitKind.RUNS, f"stopped after {most_runs:,} runs (--max-runs)")
        elif self.seconds_left <= 0:
            self.limits = {limit: None for limit in self.limits if not self._is_minor(limit)}
            self.limit(LimitKind.TIME, f"stopped after {self._options.seconds:g} s (--time)")
        elif self._blocked < MOST_BLOCKED_RUNS and self._endless_steps < MOST_ENDLESS_STEPS:
            return False
        return True

    def _is_minor(self, limit: Limit) -> bool:
        """Where the last run was when time ran out matters only if no run ever finished."""
        return limit.kind is LimitKind.TIME and self.runs + self._redundant > 0

    def progress(self, open_branches: int, failures: int) -> Progress:
        return Progress(self.runs, self._redundant, self.seconds, open_branches, failures)

    def result(self, target: str, failures: list[Failure]) -> Result:
        message = ""
        if failures:
            verdict = Verdict.FAIL
        elif self.limits:
            verdict = Verdict.INCOMPLETE
        elif self._discarded and not self.runs:
            verdict = Verdict.ERROR
            message = "assume() discarded every run: no input satisfies the test's assumptions"
        else:
            verdict = Verdict.PASS
        return Result(
            target=target,
            verdict=verdict,
            runs=max(self.runs, len(failures)),
            redundant_runs=self._redundant,
            seconds=self.seconds,
            failures=tuple(failures),
            limits=tuple(self.limits),
            trusted=tuple(sorted(self._trusted)),
            message=message,
            explored=self.explored,
            some_run_passed=self._some_run_passed,
            virtual_seconds=self._virtual_seconds,
        )
