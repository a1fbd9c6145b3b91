"""What a tracer tells `locate` about a program and its tests, and the seams that it fills.

A tracer numbers the places of a program. Every test gives the places that it reached. A few are
run again and recorded: each place in order, with the value that was seen there.
"""

from collections.abc import Callable, Generator, Mapping, Sequence
from dataclasses import dataclass, field
from enum import Enum, IntEnum, auto
from pathlib import Path
from typing import Final, Protocol, TypeAlias

from everypath.model.limits import Limit

MAX_EVENTS: Final = 300_000  # in one recording
MAX_OUTPUT: Final = 64_000_000  # bytes that one test may print
OUTSIDE: Final = "<module>"  # the name of the code outside any function

Value: TypeAlias = int | float | str | None


class Kind(IntEnum):
    CALL = 0  # a function is entered, or a generator resumed
    RETURN = 1
    LINE = 2  # a statement starts, or a condition is about to be tested
    WAY = 3  # one way through a statement; it is counted, but is in no recording
    ARGUMENT = 4
    STORE = 5
    RESULT = 6
    OUTPUT = 7  # from a tracer, its value is the size of the output so far


@dataclass(frozen=True, slots=True)
class Function:
    name: str
    file: str
    line: int


@dataclass(frozen=True, slots=True)
class Place:
    kind: Kind
    function: Function
    line: int
    # For a call or a line, its code without layout or comments. For an argument or a store, the
    # variable. For a way, what happened: "the condition was false".
    text: str
    owner: int  # the number of the line or call that this is part of; their own, for those two


@dataclass(slots=True)
class Program:
    """A function's places are listed in source order. More may be added as tests load files."""

    version: "Version"
    places: dict[int, Place] = field(default_factory=dict)
    limits: list[Limit] = field(default_factory=list)


@dataclass(frozen=True, slots=True)
class Recording:
    """One thread's events after another's, the main thread's last. Calls may be left open."""

    places: Sequence[int]
    values: Sequence[Value]
    cut: bool = False  # there were more than MAX_EVENTS
    start: int = 0  # the events before this index are imports, which all tests share
    sound: int = 0  # all that was printed or asserted before this index was right
    wrong: int | None = None  # the event that printed the first wrong byte


class Ending(Enum):
    ENDED = auto()
    CRASHED = auto()
    TIMED_OUT = auto()
    FLOODED = auto()  # stopped for printing too much

    @property
    def is_stopped(self) -> bool:
        return self in (Ending.TIMED_OUT, Ending.FLOODED)


@dataclass(frozen=True, slots=True)
class Attempt:
    """One run of one test."""

    test: str
    passed: bool
    reached: Sequence[int]
    ending: Ending = Ending.ENDED
    crash: str = ""  # the signal or exception
    stack: tuple[int, ...] = ()  # the lines that were running at a crash, outermost first
    recording: Recording | None = None


class Subject(Protocol):
    """A version of a program, with its tests."""

    @property
    def program(self) -> Program: ...

    @property
    def size(self) -> int | None:
        """How many tests there are, once that is known."""

    def survey(self) -> Generator[Attempt]:
        """Run every test, and give the attempts in the tests' order."""

    def record(self, tests: Sequence[str]) -> Generator[Attempt]:
        """Run these again, each with a recording. One that cannot be run is left out."""


@dataclass(frozen=True, slots=True)
class Launch:
    executable: str
    arguments: Sequence[str]  # from the program's name on
    environment: Mapping[str, str]  # added to ours
    serves: bool = False  # it can fork itself for each test, as languages/c/serving.c does
    cwd: Path | None = None  # if it is not the tests' own folder


@dataclass(frozen=True, slots=True)
class Collected:
    """What a probe reads back after one process."""

    output: bytes
    reached: Sequence[int]
    recording: Recording | None = None
    crash: str = ""  # an error that the language itself reported
    stack: tuple[int, ...] = ()


class Probe(Protocol):
    """Traces one process after another, through files in a folder of its own."""

    def launch(self, arguments: Sequence[str]) -> Launch: ...

    def collect(self, output: bytes, status: int) -> Collected: ...


@dataclass(frozen=True, slots=True)
class Build:
    """A program that is run once for each test, made ready for tracing."""

    program: Program
    probe: Callable[[Path, bool], Probe]  # given its folder, and whether to record
    # Whether it could change a file or start a process, in a test with these arguments.
    may_write: Callable[[Sequence[str]], bool] = lambda arguments: False
    strings: frozenset[str] = frozenset()  # those in its source, which may name files


@dataclass(frozen=True, slots=True)
class Version:
    """The files of the program, or of a reference."""

    label: str  # as the user named it
    root: Path  # absolute; file names are relative to it
    files: tuple[str, ...]
    main: str | None  # the entry file, if the user's words settle it


@dataclass(frozen=True, slots=True)
class Settings:
    """How every version is built and run."""

    original: Version  # a reference goes by its name and its paths, so both print the same
    cflags: tuple[str, ...] = ()
    awk: str | None = None
    pytest_arguments: tuple[str, ...] = ()
    outside: bool = False  # tests may start processes, reach real peers and change the real files


class InterruptedRunError(Exception):
    """The user asked to stop."""


@dataclass(frozen=True, slots=True)
class Watch:
    """How the front end follows and stops the tests."""

    cancelled: Callable[[], bool] = lambda: False
    # Is told what is being done, to how many tests so far, and of how many if that is known.
    progress: Callable[[str, int, int | None], None] = lambda doing, done, total: None
