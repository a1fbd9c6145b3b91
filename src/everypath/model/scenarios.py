"""What `check` runs on an object, and what each run shows of it."""

from collections.abc import Hashable
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import Final, NamedTuple, TypeAlias

from everypath.model.accesses import Site
from everypath.model.traces import Raised

# The modes of a scenario's run. In the first, calls conflict with returns.
REAL_TIME: Final[Site] = "check:mode:calls conflict with returns"
# The run lists the object's operations.
LISTING: Final[Site] = "check:mode:list the operations"
# It gives the footprint of its last call.
WATCHING: Final[Site] = "check:mode:watch the last call"
# It has another clock, thread and heap, to show which results depend on those.
VARIED: Final[Site] = "check:mode:vary the surroundings"

# The name of the file that the calls seem to be in.
SCENARIO_FILE: Final = "<scenario>"

# A result by value: a text, or a label followed by parts. A part that is an int numbers an object.
Value: TypeAlias = "str | int | tuple[Value, ...]"
# The labels of an exception, and of an object that is equal only to itself.
RAISES: Final = "raises"
OBJECT: Final = "object"
# In place of a part that is not compared.
UNCOMPARED: Final = "..."


@dataclass(frozen=True, slots=True)
class Scenario:
    """Each call is the text that follows the object and a dot, such as "add(2)" or "size"."""

    first: tuple[str, ...] = ()
    threads: tuple[tuple[str, ...], ...] = ()
    last: tuple[str, ...] = ()

    @property
    def calls(self) -> tuple[str, ...]:
        """A call's *position* is its index here."""
        return sum(self.threads, self.first) + self.last

    @property
    def positions(self) -> list[range]:
        """Those of each thread's calls."""
        ranges, start = [], len(self.first)
        for calls in self.threads:
            ranges.append(range(start, start := start + len(calls)))
        return ranges


class Request(NamedTuple):
    """Which scenarios to try."""

    methods: tuple[str, ...] = ()  # with none, all that are public
    threads: int = 2
    calls: int = 2  # for each thread


class Arguments(NamedTuple):
    """One way to call an operation: a kind of value for each parameter, and calls with those."""

    kinds: tuple[str, ...]
    calls: tuple[str, ...]


class Operation(NamedTuple):
    """A method, a property, or a part of a container's protocol."""

    name: str
    required: tuple[Arguments, ...] = ()  # the ways to try, the likeliest first
    optional: tuple[Arguments, ...] = ()  # the same, with an argument that may be left out
    parameter: str = ""  # the name of the first
    is_field: bool = False  # so it is only read, once the threads have ended
    problem: str = ""  # why it cannot be called


@dataclass(slots=True)
class Outcome:
    """Of one call. Its beginning and its end are each given as (a count of such events, a step)."""

    began: tuple[int, int]
    ended: tuple[int, int] | None = None  # None if it never returned
    value: Value = ""
    early: Value = ""  # as it was returned, if another call was still making it
    is_context: bool = False  # its result does its work only in a `with` statement
    reader: str = ""  # the function that took the items of its result
    error: str = ""  # if it raised, in a traced run or as the only call: with its text and place
    raised: Raised | None = None  # in a traced run


class Move(Enum):
    ACQUIRE = auto()
    RELEASE = auto()
    STEP = auto()
    LOGGED = auto()  # any number of accesses that are not steps


# (object, part, is it a write), with a name for the object that means the same in every run.
Touch: TypeAlias = tuple[Hashable, Hashable, bool]
# The name of every object that a call has made.
LATER: Final = "later"


class Event(NamedTuple):
    move: Move
    touches: frozenset[Touch]
    locks: tuple[Hashable, ...]  # those held; for an acquire or a release, with its own last


# What a call did when it ran alone. None if it may do anything else among other threads, as one
# does that waits under a lock, or asks which thread it is in.
CallFootprint: TypeAlias = tuple[Event, ...] | None


@dataclass(slots=True)
class History:
    """What a scenario's calls did in one run."""

    outcomes: dict[int, Outcome] = field(default_factory=dict)  # by position
    state: bytes | None = None  # equal for objects that can go on in the same ways
    # In a traced run: the source that makes the object, and the imports that it and the calls need.
    making: str = ""
    imports: tuple[str, ...] = ()
    has_own_threads: bool = False  # the object has started some
    asks_for_thread: bool = False  # even if only for a log record
    knows_its_thread: bool = False  # some call depends on which thread makes it
    operations: tuple[Operation, ...] = ()
    names: tuple[str, ...] = ()  # with those: all the attributes that it has
    classes: tuple[tuple[str, str], ...] = ()  # and the file and name of its class and bases
    reads_clock: bool = False
    is_random: bool = False  # it drew values that depend on the seed, and on the thread
    footprint: CallFootprint = None
    # Footprints are comparable only while this stays the same: how many globals are watched.
    watched: int = 0
    # Set by the judge: no later call could tell this run from a serial one. If not, the second
    # is equal for runs that later calls cannot tell from each other, or None.
    is_settled: bool = True
    likeness: Hashable = None
