"""A search's counts, failures, limits and budgets, and the verdict that follows from them."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from math import inf
from time import monotonic
from typing import NamedTuple

from everypath.model.accesses import Site
from everypath.model.limits import Limit, LimitKind
from everypath.model.options import Options, Strategy
from everypath.model.races import SitePair, SourcePlace, placed
from everypath.model.results import Bound, Estimate, Failure, Progress, Result, Verdict
from everypath.model.runs import Ending, Probe, Run
from everypath.search import accepting
from everypath.search.long_runs import ONLY_BEGINNINGS
from everypath.search.states.search import StateSearch
from everypath.search.turns import work_of

# A run that never ends opens branches without end, so even a search with no budget gives up.
MAX_ENDLESS_STEPS = 2_000_000
MAX_BLOCKED_RUNS = 2
# If this many runs stop before leaving the process, and none passes, the rest would stop too.
MAX_STOPPED_RUNS = 20
# A tree that is still open after this many runs may never be finished.
BOUND_FROM = 100
_ON_LENGTH = (LimitKind.TIME, LimitKind.STEPS)
_ON_EFFORT = (LimitKind.TIME, LimitKind.RUNS, LimitKind.INTERRUPTED, LimitKind.PREEMPTIONS)


class Shown(NamedTuple):
    """How far a search has got."""

    states: int = 0
    bound: Bound | None = None
    rest: Estimate | None = None


def strategy_of(options: Options) -> Strategy:
    systematic = options.exhaustive or options.max_preemptions is not None
    return Strategy.DPOR if systematic else options.strategy


def samples_only(options: Options) -> bool:
    return strategy_of(options) not in (Strategy.AUTO, Strategy.DPOR)


def wants_bounds(options: Options, runs: int, counts: "Counts") -> bool:
    """With no search over states, a search that may be stopped gives bounds a tree of their own."""
    has_budget = options.seconds < inf or options.max_runs is not None
    return has_budget and runs > BOUND_FROM and counts.threaded


def reduces_all(options: Options) -> bool:
    """Whether other searches may go on beside the tree."""
    return options.strategy is Strategy.AUTO and options.max_preemptions is None


@dataclass(slots=True)
class Counts:
    """Totals over some runs. Those of several workers can be added together."""

    tree_runs: int = 0
    samples: int = 0
    redundant: int = 0
    discarded: int = 0
    cut: int = 0
    endless_steps: int = 0
    blocked: int = 0
    threaded: bool = False
    has_inputs: bool = False
    has_choices: bool = False
    guidable: bool = False
    work: int = 0
    some_run_passed: bool = False
    virtual_seconds: float = 0.0
    trusted: set[str] = field(default_factory=set)
    reached: set[Probe] = field(default_factory=set)
    races: set[SitePair] = field(default_factory=set)
    places: dict[Site, SourcePlace] = field(default_factory=dict)
    accept: Sequence[str] | None = None  # the test's own, in place of `Options.accept`

    @property
    def runs(self) -> int:
        return self.tree_runs + self.samples

    @property
    def varies(self) -> bool:
        """Whether two runs with the same inputs can differ."""
        return self.threaded or self.has_choices

    @property
    def explored(self) -> bool:
        return self.varies or self.has_inputs

    @property
    def has_states(self) -> bool:
        """Whether the test can be searched by states. A state holds no path condition."""
        return self.guidable and self.threaded and not self.has_inputs

    def nature(self) -> "Counts":
        """What is known of the test itself, without the numbers."""
        return Counts(
            threaded=self.threaded, has_inputs=self.has_inputs, has_choices=self.has_choices
        )

    def add(self, other: "Counts") -> None:
        self.tree_runs += other.tree_runs
        self.samples += other.samples
        self.redundant += other.redundant
        self.discarded += other.discarded
        self.cut += other.cut
        self.endless_steps += other.endless_steps
        self.blocked += other.blocked
        self.threaded |= other.threaded
        self.has_inputs |= other.has_inputs
        self.has_choices |= other.has_choices
        self.guidable |= other.guidable
        self.work += other.work
        self.some_run_passed |= other.some_run_passed
        self.virtual_seconds = max(self.virtual_seconds, other.virtual_seconds)
        self.trusted |= other.trusted
        self.accept = self.accept if other.accept is None else other.accept
        self.reached |= other.reached
        self.races |= other.races
        self.places = other.places | self.places

    def forget_tree(self) -> None:
        self.redundant += self.tree_runs
        self.tree_runs = 0


class Tally:
    def __init__(self, options: Options, counts: Counts | None = None) -> None:
        self.counts = counts or Counts()
        self.limits: dict[Limit, None] = {}
        self.failures: dict[str, Failure | None] = {}  # by signature; None if it did not recur
        self.given_up = False  # the test is not deterministic
        self.setup_seconds = 0.0
        self._options = options
        self._began = monotonic()
        # Runs that were made before do not count against this search's budget.
        self._free_runs = self.counts.runs + self.counts.cut

    @property
    def confirmed(self) -> list[Failure]:
        return [failure for failure in self.failures.values() if failure]

    @property
    def is_decided(self) -> bool:
        """Whether more runs would add nothing to the result."""
        return self.given_up or bool(self.confirmed and not self._options.keep_going)

    @property
    def seconds(self) -> float:
        return monotonic() - self._began - self.setup_seconds

    @property
    def seconds_left(self) -> float:
        return self._options.seconds - self.seconds

    @property
    def runs_left(self) -> int | None:
        most = self._options.max_runs
        return None if most is None else most + self._free_runs - self.counts.runs - self.counts.cut

    @property
    def spent(self) -> bool:
        """Whether a budget has run out."""
        return (
            self._is_out_of_runs()
            or self.seconds_left <= 0
            or self.counts.blocked >= MAX_BLOCKED_RUNS
            or self.counts.endless_steps >= MAX_ENDLESS_STEPS
        )

    def restart_clock(self) -> None:
        self._began = monotonic()

    def limit(self, kind: LimitKind, message: str) -> None:
        self.limits[Limit(kind, message)] = None

    def note_limits(self, limits: Iterable[Limit]) -> None:
        for limit in limits:
            # Many workers may run out of time at once.
            is_repeat = limit in self.limits or (
                limit.kind is LimitKind.TIME and any(k.kind is LimitKind.TIME for k in self.limits)
            )
            if not is_repeat and accepting.has_room(limit, self.limits):
                self.limits[limit] = None

    def note(self, run: Run) -> None:
        counts = self.counts
        counts.threaded |= len(run.threads) > 1
        counts.has_inputs |= bool(run.inputs)
        counts.has_choices |= bool(run.choices)
        counts.guidable |= run.guidable
        counts.work += work_of(run)
        counts.trusted |= run.trusted
        counts.accept = run.accept
        if run.places and not run.places.keys() <= counts.places.keys():
            counts.places = run.places | counts.places
        counts.reached |= run.reached  # even if it was abandoned: it may be the only way there
        if run.ending is Ending.COMPLETE and not run.faults:
            counts.some_run_passed = True
            counts.virtual_seconds = max(counts.virtual_seconds, run.virtual_seconds)
        self.note_limits(accepting.limits_of(run))
        for limit in run.limits:
            if limit.kind is LimitKind.BLOCKED:
                counts.blocked += 1
            elif limit.kind is LimitKind.OUTSIDE and run.ending is Ending.TRUNCATED:
                if counts.cut + 1 >= MAX_STOPPED_RUNS and not counts.some_run_passed:
                    counts.blocked = MAX_BLOCKED_RUNS
            elif limit.kind is LimitKind.STEPS:
                counts.endless_steps += self._options.max_steps

    def count(self, run: Run, *, in_tree: bool, repeated: bool) -> None:
        """A `repeated` run's class is, or will be, counted by another run."""
        counts = self.counts
        if run.ending is Ending.TRUNCATED:
            counts.cut += 1
        elif repeated or run.ending not in (Ending.COMPLETE, Ending.STOPPED):
            counts.redundant += 1
            counts.discarded += run.ending is Ending.DISCARDED
        elif in_tree:
            counts.tree_runs += 1
        else:
            counts.samples += 1

    def note_beginnings(self, count: int, steps: int) -> None:
        """They count as runs only where there is no other."""
        counts = self.counts
        cause = next((each.kind for each in self.limits if each.kind in _ON_LENGTH), None)
        if count and cause and not (counts.some_run_passed or self.confirmed):
            counts.samples += count
            counts.redundant = max(counts.redundant - count, 0)
            message = f"{ONLY_BEGINNINGS} {steps:,} steps were sampled"
            self.limits = {Limit(cause, message): None} | self.limits

    def note_interruption(self) -> None:
        self.limit(LimitKind.INTERRUPTED, "the search was interrupted")

    def note_spent(self) -> None:
        """Record the budget that has run out. Blocked and endless runs have said so themselves."""
        if self._is_out_of_runs():
            self.limit(
                LimitKind.RUNS, f"stopped after {self._options.max_runs:,} runs (--max-runs)"
            )
        elif self.seconds_left <= 0:
            self.limits = {limit: None for limit in self.limits if not self._is_minor(limit)}
            self.limit(LimitKind.TIME, f"stopped after {self._options.seconds:g} s (--time)")

    def rest(self, share_done: float | None, states: StateSearch) -> Estimate | None:
        """By whichever search would finish first. The tree's share done runs ahead of the truth."""
        counts = self.counts
        if not counts.runs or samples_only(self._options):
            return None
        per_run = self.seconds / (counts.runs + counts.redundant)
        if states.graph.states and states.sees_states and states.can_go_on:
            runs = states.runs_left()
            return Estimate(per_run * (runs or states.graph.open_count), is_least=not runs)
        if share_done is None or not counts.tree_runs:
            return None
        runs = counts.tree_runs * (1 - share_done) / max(share_done, 1e-15)
        return Estimate(per_run * runs, is_least=True)

    def progress(self, open_branches: int, share_done: float | None) -> Progress:
        counts, failures = self.counts, len(self.confirmed)
        share = None if samples_only(self._options) else share_done
        return Progress(counts.runs, counts.redundant, self.seconds, open_branches, failures, share)

    def result(
        self, target: str, tree_limits: Iterable[Limit], shown: Shown, *, exhausted: bool, cut: bool
    ) -> Result:
        """`cut` says that the bound on preemptions kept some branch out of the tree."""
        counts, options, failures = self.counts, self._options, self.confirmed
        accepted = options.accept if counts.accept is None else counts.accept
        if not (failures or exhausted or accepting.apart(self.limits, accepted)[0]):
            self.limit(LimitKind.UNCONFIRMED, "a run failed, but not when it was repeated")
        self.limits.update(dict.fromkeys(tree_limits))
        if samples_only(options) and counts.explored:
            message = f"--strategy {options.strategy} samples schedules, so it cannot try them all"
            self.limit(LimitKind.SAMPLED, message)
        if cut and exhausted and not failures:
            bound = options.max_preemptions
            message = f"no failure with up to {bound} preemption{'s' * (bound != 1)}"
            self.limit(LimitKind.PREEMPTIONS, f"{message}; schedules with more were not tried")
            shown = Shown(bound=Bound(bound or 0, "steps"))
        limits, assumed = accepting.apart(self.limits, accepted)
        # Any other limit is on the runs that were made, and so on what they show.
        if failures or not limits or any(each.kind not in _ON_EFFORT for each in limits):
            shown = Shown(shown.states)
        message = ""
        if failures:
            verdict = Verdict.FAIL
        elif limits:
            verdict = Verdict.INCOMPLETE
        elif counts.discarded and not counts.runs:
            verdict = Verdict.ERROR
            message = "assume() discarded every run: no input satisfies the test's assumptions"
        else:
            verdict = Verdict.PASS
        return Result(
            target=target,
            verdict=verdict,
            runs=max(counts.runs, len(failures)),
            redundant_runs=counts.redundant,
            seconds=self.seconds,
            failures=tuple(failures),
            limits=tuple(limits),
            races=tuple(
                sorted({race for each in counts.races if (race := placed(each, counts.places))})
            ),
            states=shown.states,
            bound=shown.bound,
            rest=shown.rest,
            trusted=(*sorted(counts.trusted), *sorted(assumed)),
            message=message,
            explored=counts.explored,
            some_run_passed=counts.some_run_passed,
            virtual_seconds=counts.virtual_seconds,
            reached=frozenset(counts.reached),
        )

    def _is_out_of_runs(self) -> bool:
        left = self.runs_left
        return left is not None and left <= 0

    def _is_minor(self, limit: Limit) -> bool:
        """Where the last run was when time ran out matters only if no run ever finished."""
        return limit.kind is LimitKind.TIME and self.counts.runs + self.counts.redundant > 0
