"""The reasons why a search may have left something untried."""

from dataclasses import dataclass
from enum import StrEnum


class LimitKind(StrEnum):
    TIME = "time"
    RUNS = "runs"
    STEPS = "steps"
    PREEMPTIONS = "preemptions"
    INTERRUPTED = "interrupted"
    SAMPLED = "sampled"
    SOLVER = "solver"
    INPUT = "input"
    RANDOM = "random"
    TIMEOUTS = "timeouts"
    BLOCKED = "blocked"
    UNMODELLED = "unmodelled"
    OUTSIDE = "outside"
    NONDETERMINISTIC = "nondeterministic"
    UNCONFIRMED = "unconfirmed"
    SKIPPED = "skipped"
    WARM = "warm"


@dataclass(frozen=True, slots=True)
class Limit:
    """One such reason. The message names the source line, where there is one."""

    kind: LimitKind
    message: str
    cuts_short: bool = False  # some of a run was left out, so `--accept` does not cover it
