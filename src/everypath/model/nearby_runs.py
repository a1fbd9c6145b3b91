"""What the runs near a failure show: plain data, for the page and for `locate CASE`."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from everypath.model.limits import Limit
from everypath.model.plans import Plan
from everypath.model.runs import DecisionKind, Fault, Pair, Probe, Visit
from everypath.model.traces import Frame, Trace


class Branch(NamedTuple):
    """A branch on an input."""

    steps: int  # how many steps came before it
    frame: Frame
    condition: str  # what it found to be true of the inputs; empty if that cannot be written


@dataclass(frozen=True, slots=True)
class TracedRun:
    """One run with plain values, told in full."""

    plan: Plan  # repeats it
    trace: Trace
    fault: Fault | None
    switches: int = 0
    races: tuple[Pair, ...] = ()  # conflicting steps of two threads that nothing else orders
    limits: tuple[Limit, ...] = ()
    is_whole: bool = True  # False if a limit or an assumption stopped it: then it did not pass
    visits: tuple[Visit, ...] = ()  # its steps, and then its pending ones
    branches: tuple[Branch, ...] = ()  # the last ones, if the run has only one thread


@dataclass(frozen=True, slots=True)
class Comparison:
    failing: TracedRun
    passing: TracedRun | None  # the nearest that was found
    runs: int = 0  # how many were tried
    race: Pair | None = None  # the steps of the failing run that the passing one reverses, if any


@dataclass(frozen=True, slots=True)
class Swapped:
    traced_run: TracedRun
    is_swapped: bool  # False if the later step could not go first, as when it waits for the other


class Share(NamedTuple):
    """A number of runs that fail in the same way, and of runs that pass."""

    failing: int
    passing: int


@dataclass(frozen=True, slots=True)
class Ordering:
    """Two conflicting steps of the failing run."""

    steps: Pair
    cures: bool  # in the other order, the run does not fail this way
    share: Share  # the runs with a race between the same two sites, in the same order


@dataclass(frozen=True, slots=True)
class Turn:
    """A branch on an input, or a choice, that the failing run made."""

    frame: Frame
    kind: DecisionKind
    cures: bool  # the other way, the run does not fail this way
    share: Share  # the runs that went the same way there


@dataclass(frozen=True, slots=True)
class Evidence:
    trace: Trace
    runs: Share
    orderings: tuple[Ordering, ...] = ()
    turns: tuple[Turn, ...] = ()
    reached: Mapping[Probe, Share] = field(default_factory=dict)  # all that the failing run did
    limits: tuple[str, ...] = ()  # why some neighbours were not tried


@dataclass(frozen=True, slots=True)
class Examination:
    """All that a page shows of a failure, beyond the failure itself."""

    comparison: Comparison
    directory: str  # where the test ran, to which its frames' paths may be relative
    problem: str = ""  # why there is only the failure's own trace, with no variables
