"""What a search found."""

from dataclasses import dataclass, field
from enum import StrEnum
from typing import Literal, NamedTuple

from everypath.model.checks import Matrix, Skipped, judgement_of
from everypath.model.limits import Limit
from everypath.model.plans import Plan
from everypath.model.races import DataRace
from everypath.model.runs import FailureKind, Probe
from everypath.model.scenarios import Scenario
from everypath.model.traces import Frame, Trace


class Verdict(StrEnum):
    PASS = "pass"
    FAIL = "fail"
    INCOMPLETE = "incomplete"
    ERROR = "error"


@dataclass(frozen=True, slots=True)
class Failure:
    """A failure that was shrunk, and then seen again in a fresh process."""

    kind: FailureKind
    message: str
    signature: str
    switches: int
    plan: Plan  # its guide, choices, inputs, racy sites and seed repeat the failure
    trace: Trace
    race: tuple[int, int] | None = None  # two steps whose other order does not fail this way
    case: str = ""  # the path of the saved case
    unsaved: str = ""  # why there is none, if it could not be written
    last_branch: Frame | None = None  # the last test of an input, outside the test's own function
    gil: bool | None = None  # whether it can happen on this release with the GIL, if that is known

    @property
    def inputs(self) -> dict[str, object]:
        return self.trace.inputs

    @property
    def scenario(self) -> Scenario | None:
        """The calls that fail, if `check` found it."""
        judgement = judgement_of(self.trace)
        return judgement and judgement.scenario


class Bound(NamedTuple):
    """No schedule fails that has up to this many preemptions, between steps or locked blocks."""

    preemptions: int
    between: Literal["steps", "locked blocks"]


class Estimate(NamedTuple):
    """How long the rest of a search would take."""

    seconds: float
    is_least: bool = False


@dataclass(frozen=True, slots=True)
class Result:
    target: str
    verdict: Verdict
    runs: int = 0
    redundant_runs: int = 0
    seconds: float = 0.0
    failures: tuple[Failure, ...] = ()
    limits: tuple[Limit, ...] = ()
    races: tuple[DataRace, ...] = ()  # those that the search met
    states: int = 0  # distinct ones, if the search went by states
    # For a search that was stopped: what it had finished, and what it had left.
    bound: Bound | None = None
    rest: Estimate | None = None
    # The parts that ran as one step, and other assumptions, each of which starts with "that".
    trusted: tuple[str, ...] = ()
    message: str = ""  # why, when the verdict is an error; for a replay, what it found or tried
    same_failure: bool | None = None  # for a replay that fails: whether it is the saved failure
    # False when the test started no thread and had no input: its one run proves nothing more.
    explored: bool = True
    # Whether any run, counted or not, went to its end without a fault.
    some_run_passed: bool = False
    # The longest that such a run would have slept on a real clock.
    virtual_seconds: float = 0.0
    # With an error: the run that took its process down, and the path of its saved case.
    fatal_plan: Plan | None = None
    fatal_case: str = ""
    # From `check`: the scenarios that were decided, the methods left out, and what fails with what.
    scenarios: int | None = None
    skipped: tuple[Skipped, ...] = ()
    matrix: Matrix | None = None
    reached: frozenset[Probe] = field(default=frozenset(), repr=False)  # with `Options.covers`

    @property
    def completed_a_run(self) -> bool:
        return bool(self.runs or self.some_run_passed)


@dataclass(frozen=True, slots=True)
class Progress:
    runs: int
    redundant_runs: int
    seconds: float
    open_branches: int
    failures: int
    share_done: float | None = None  # a rough estimate, from 0 to 1
    workers: int | None = None  # None for a search in one process
    resumed_runs: int = 0  # those of the runs, and of the seconds, that came from a checkpoint
    resumed_seconds: float = 0.0
    notices: tuple[str, ...] = ()  # all that has gone wrong with workers so far
