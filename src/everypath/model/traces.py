"""A run told for people: who did what, where, and with which values."""

from dataclasses import dataclass, field
from enum import StrEnum
from operator import attrgetter


@dataclass(frozen=True, slots=True)
class Frame:
    path: str
    line: int
    function: str
    source: str  # the text of that line, stripped
    package: str = ""  # the installed package or standard module; empty for the user's own code
    plumbing: bool = False  # inside threading, queue or the like: show its caller instead


class Action(StrEnum):
    READ = "read"
    WRITE = "write"
    ACQUIRE = "acquire"
    RELEASE = "release"
    START = "start"
    END = "end"
    JOIN = "join"
    WAIT = "wait"  # a wait ended because what it waited for happened
    TIMEOUT = "timeout"  # a sleep or a timeout ended
    CHOOSE = "choose"
    SIGNAL = "signal"  # one is sent or handled, as the subject tells
    BRANCH = "branch"  # on an input; only the page shows these


# How the subject of a signal's event begins, before the signal's name.
SENDS, HANDLES = "sends ", "handles "
# The value of a wait that a signal broke into.
INTERRUPTED = "(interrupted)"


@dataclass(frozen=True, slots=True)
class TraceEvent:
    """A step, or a logged access to something that several threads use."""

    thread: int
    action: Action
    subject: str  # as the source spells it: "self.balance", "jobs.popleft()"; or a thread's label
    value: str  # what was read, or what a write left; may be empty
    stack: tuple[Frame, ...]  # outermost first; empty for a thread's end
    step: int | None = None  # its index among the run's steps, then its pending steps
    location: int | None = None  # equal for events that touch the same object
    early: bool = False  # a sleep or timeout that ended while other threads could run
    pending: bool = False  # the thread was about to do this when the run ended
    saw: int | None = None  # for a read: the event that wrote its value, if the trace has that
    variables: tuple[tuple[str, str], ...] = ()  # names and values in scope, if the plan asked

    def __reduce__(self) -> tuple[object, tuple[object, ...]]:
        """Much quicker than a dataclass's own. A trace is pickled twice, and may be long."""
        return TraceEvent, _FIELDS(self)


_FIELDS = attrgetter(*TraceEvent.__match_args__)


@dataclass(frozen=True, slots=True)
class Wait:
    """One thread's part in a deadlock."""

    thread: int
    subject: str  # "lock self.mutex", "Thread-1 (work) to end", "a change to self.ready"
    stack: tuple[Frame, ...]
    holder: int | None = None  # the thread that holds the lock, or whose end is awaited
    held_since: tuple[Frame, ...] = ()  # where the holder took the lock


@dataclass(frozen=True, slots=True)
class Raised:
    """An exception that nothing caught."""

    thread: int
    stack: tuple[Frame, ...]  # outermost first, without our frames
    text: str  # as Python prints it, with causes, without our frames
    values: tuple[tuple[str, str], ...] = ()  # the variables on the failing line
    pickled: bytes = b""  # for `everypath.replay` to raise; never saved
    explanation: tuple[str, ...] = ()  # of an assert: "assert [1] == [2]", and where they differ


class Moment(StrEnum):
    """Which of the instructions at a place in the source is meant."""

    EVALUATE = "evaluate"
    WRITE = "write"
    ITERATE = "iterate"
    ENTER = "enter"  # a `with` block
    EXIT = "exit"
    BEGIN = "begin"  # the function's first, or its first that mentions `Spot.source`


@dataclass(frozen=True, slots=True)
class Spot:
    """An instruction that a thread comes to, in terms that hold for code that has no hooks."""

    function: str  # its qualified name
    moment: Moment
    source: str = ""  # the text of its line, stripped
    line: int = 0  # counted from the function's first
    columns: tuple[int, int] = (0, 0)
    visit: int = 1  # counted from when the test starts its first thread
    is_after: bool = False  # the next instruction is meant


@dataclass(frozen=True, slots=True)
class Turn:
    """What a thread does between two switches."""

    thread: str  # "0" is the main thread, and "0.2" the second thread that it started
    label: str
    # Ways to say where it stops, the best first. None is where it waits or ends.
    stops: tuple[Spot | None, ...] = (None,)
    wakes: float = 0.0  # it begins by ending a sleep or a timeout of this many seconds
    delay: float = 0.0  # or by losing this many, just before it reads the clock
    collects: bool = False  # or with a run of the garbage collector


@dataclass(frozen=True, slots=True)
class Script:
    """What it takes to repeat a Python run without everypath."""

    # The turns as the steps alone give them, and then as all the shared accesses do.
    orders: tuple[tuple[Turn, ...], ...]
    has_timers: bool
    under_pytest: bool
    parameters: tuple[str, ...]  # the inputs that the test is called with


@dataclass(slots=True)
class Trace:
    threads: list[str] = field(default_factory=list)  # labels: "main", "Thread-1 (withdraw)"
    events: list[TraceEvent] = field(default_factory=list)
    # The test's inputs by name: JSON values where there is one, and as Python source.
    inputs: dict[str, object] = field(default_factory=dict)
    input_texts: dict[str, str] = field(default_factory=dict)
    raised: Raised | None = None
    waits: list[Wait] = field(default_factory=list)
    output: str = ""  # what the run printed
    # If it ended amid copies of the test: by an event's location, the fixture that leads there.
    fixtures: dict[int, str] | None = None
    script: Script | None = None

    @property
    def test_frame(self) -> Frame | None:
        """The test's own function, if the trace shows it."""
        if self.threads[:1] != ["main"]:
            return None  # its threads are all alike, as in PET
        stacks = [event.stack for event in self.events if event.thread == 0]
        stacks += [self.raised.stack] if self.raised and self.raised.thread == 0 else []
        frames = (frame for stack in stacks for frame in stack)
        return next((frame for frame in frames if not (frame.package or frame.plumbing)), None)

    def racing(self, steps: tuple[int, int]) -> tuple[TraceEvent, TraceEvent] | None:
        """The two sides of a race between these steps."""
        firsts, seconds = ([m for m in self.events if m.step == step] for step in sorted(steps))
        return meeting(firsts, seconds)


def meeting(
    firsts: list[TraceEvent], seconds: list[TraceEvent]
) -> tuple[TraceEvent, TraceEvent] | None:
    """A step may have several events. Pick one of each step, so that the two conflict."""

    def meet(pair: tuple[TraceEvent, TraceEvent]) -> tuple[bool, bool]:
        first, second = pair
        return first.location == second.location, Action.WRITE in (first.action, second.action)

    return max(((a, b) for a in firsts for b in seconds), key=meet, default=None)


def shown_name(qualified: str) -> str:
    """As in `Frame.function`: without the functions that it is nested in."""
    return qualified.rpartition("<locals>.")[2]
