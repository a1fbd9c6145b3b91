"""What an executor reports of one run."""

from collections.abc import Hashable
from dataclasses import dataclass, field
from enum import Enum, StrEnum, auto
from typing import TYPE_CHECKING, TypeAlias
from zlib import crc32

from everypath.model.accesses import Access, PortableAccess, Site
from everypath.model.limits import Limit
from everypath.model.races import SourcePlace
from everypath.model.scenarios import History
from everypath.model.terms import Term, Value
from everypath.model.traces import Frame, Trace

if TYPE_CHECKING:
    from everypath.model.debug.requests import DebugTrace

# How many objects and locations came before a step, and what the operations joined to it touch.
JoinedFootprint: TypeAlias = tuple[int, int, tuple[PortableAccess, ...]]


class Role(Enum):
    """What a step does for the order of threads. Only a guided run says so."""

    ACQUIRE = auto()  # of a lock that one thread holds at a time, however long that takes
    RELEASE = auto()
    START = auto()
    END = auto()
    ENABLE = auto()  # it writes something that was not ready
    AWAIT = auto()  # a wait that cannot come before the last write to what it touches
    WAIT = auto()  # any other wait that cannot time out now
    TIMED = auto()  # a wait that can


@dataclass(slots=True)
class Step:
    """One thread's operation at a scheduling point. Other steps are named by their index."""

    thread: int
    site: Site
    accesses: tuple[Access, ...]
    # The threads that could have taken this step, and those that the sleep set held back.
    enabled: int = 0
    asleep: int = 0
    # The enabled threads that could only have gone by ending a sleep or timeout early.
    early: int = 0
    # Steps that it follows without conflicting. A thread's first step names its start first.
    after: tuple[int, ...] = ()
    # It had to wait for the last write to what it touches, so it cannot come before that write.
    waits: bool = False
    # Steps before which it would not have had to wait, such as the last acquire of its lock.
    rivals: tuple[int, ...] = ()
    # If later operations could be joined to it, as in an atomic section, and this is known.
    joined: JoinedFootprint | None = None
    role: Role | None = None
    # How many at the end of `after` come first only because time had to pass.
    waited_out: int = 0


def preempts(steps: list[Step], index: int, thread: int) -> bool:
    """Whether giving that step to that thread takes over from one that could have gone on."""
    previous = steps[index - 1].thread if index else 0
    return thread != previous and bool((steps[index].enabled & ~steps[index].early) >> previous & 1)


class DecisionKind(Enum):
    CHOICE = auto()  # one of `options` answers, all possible
    BRANCH = auto()  # a test of the inputs, which might have gone the other way
    CONCRETIZATION = auto()  # an expression was fixed to one value, and might have had others
    ASSUMPTION = auto()  # a fact about the inputs, such as a declared bound


@dataclass(frozen=True, slots=True)
class Decision:
    """A decision other than which thread goes next."""

    kind: DecisionKind
    steps: int  # how many steps came before it
    place: str  # "file.py:12"
    taken: int = 0  # the answer to a choice, or 1 and 0 for the sides of a branch
    options: int = 0
    condition: Term | None = None  # true in this run; None for a choice
    owner: tuple[str, str] = ("", "")  # the path and the function of its place, for `locate`

    @property
    def frame(self) -> Frame | None:
        path, function = self.owner
        return Frame(path, int(self.place.rpartition(":")[2]), function, "") if path else None


class FailureKind(StrEnum):
    ASSERTION = "assertion"
    EXCEPTION = "exception"
    DEADLOCK = "deadlock"
    RACE = "race"
    NONLINEARIZABLE = "nonlinearizable"


@dataclass(frozen=True, slots=True)
class Fault:
    """What went wrong in a run."""

    kind: FailureKind
    message: str
    signature: str  # equal for faults that a person would call the same
    steps: int = 0  # how many steps came before it
    race: tuple[int, int] | None = None  # the two steps, if the fault is that they race


class Ending(Enum):
    COMPLETE = auto()
    SLEEP_BLOCKED = auto()  # every enabled thread was asleep
    STOPPED = auto()  # its guide had seen enough
    DISCARDED = auto()  # an assumption was false
    TRUNCATED = auto()  # a limit stopped it
    DIVERGED = auto()  # it could not follow its plan's prefix
    RESTART = auto()  # it must be made again, with the sites in `Run.racy` as steps


# (object, part, is it a write, site)
LoggedAccess: TypeAlias = tuple[int, Hashable, bool, Site]

# One thread's consecutive logged accesses: (index of the first, thread, step before them or -1)
Segment: TypeAlias = tuple[int, int, int]

# Two steps of a run, the earlier first. Pending steps are numbered on from the last step.
Pair: TypeAlias = tuple[int, int]

# A step as (thread name, site), which means the same in any run.
Visit: TypeAlias = tuple[str, Site]

# (source file, number): a block or a branch's outcome, as its language's coverage map numbers them.
Probe: TypeAlias = tuple[str, int]


def fingerprint(source: bytes) -> int:
    """A probe that each loaded file reaches. It tells which text the others were numbered in."""
    return ~(crc32(source) >> 1)  # negative, and within the 32 bits that xdist can send


@dataclass(slots=True)
class Run:
    ending: Ending = Ending.COMPLETE
    # By thread number: "0" is the main thread, and "0.2" the second thread that it started.
    threads: list[str] = field(default_factory=list)
    steps: list[Step] = field(default_factory=list)
    # What the unfinished threads were about to do.
    pending: list[Step] = field(default_factory=list)
    decisions: list[Decision] = field(default_factory=list)
    # The accesses that were not steps, in order, and which thread made them.
    logged: list[LoggedAccess] = field(default_factory=list)
    segments: list[Segment] = field(default_factory=list)
    # Sites of logged accesses that the executor itself found must be steps.
    racy: set[Site] = field(default_factory=set)
    # Of the racy sites that runs have come to so far. None if the language has no data races.
    places: dict[Site, SourcePlace] | None = None
    faults: list[Fault] = field(default_factory=list)
    limits: list[Limit] = field(default_factory=list)
    accept: tuple[str, ...] | None = None  # the kinds of limit that the test's own marker accepts
    # The modules that ran as one step because the user asked for that, and what else it assumed.
    trusted: set[str] = field(default_factory=set)
    inputs: dict[str, Value] = field(default_factory=dict)
    # Whether every entry of the plan's schedule was followed.
    guided: bool = True
    # Whether a next run could be made in the search's own process, and follow `Plan.guide`.
    guidable: bool = False
    # Names each one-off change so far to the state that runs start from, such as a lazy import.
    preloaded_modules: tuple[str, ...] = ()
    # Time that went into one-off preparation, and is not charged to the budget.
    setup_seconds: float = 0.0
    # How long its sleeps and timeouts would have taken on a real clock.
    virtual_seconds: float = 0.0
    # With `Options.covers`: all that ran before it ended.
    reached: frozenset[Probe] = frozenset()
    # The environment variables that it set, as names and values.
    assigned: list[tuple[bytes, bytes]] = field(default_factory=list)
    # With a trace: the plan's inputs, with references in place of any secrets in them.
    inputs_to_save: dict[str, Value] = field(default_factory=dict)
    history: History | None = None  # of a scenario
    trace: Trace | None = None
    debug_trace: "DebugTrace | None" = None

    def fault(self, signature: str) -> Fault | None:
        return next((fault for fault in self.faults if fault.signature == signature), None)

    @property
    def choices(self) -> list[int]:
        return [
            decision.taken for decision in self.decisions if decision.kind is DecisionKind.CHOICE
        ]

    @property
    def schedule(self) -> list[str]:
        """The schedule, by thread name."""
        return [self.threads[step.thread] for step in self.steps]

    @property
    def visits(self) -> list[Visit]:
        return [(self.threads[step.thread], step.site) for step in self.steps]

    @property
    def preemptions(self) -> int:
        return sum(preempts(self.steps, i, step.thread) for i, step in enumerate(self.steps))

    @property
    def early_endings(self) -> int:
        return sum(step.early >> step.thread & 1 for step in self.steps)
