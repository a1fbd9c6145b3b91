"""What the debugger asks of a run, and what it is told of each state."""

from dataclasses import dataclass, field
from typing import NamedTuple

from everypath.model.accesses import Site


@dataclass(frozen=True, slots=True)
class Breakpoints:
    """What makes a step, besides synchronisation and a thread's first line."""

    racy: frozenset[Site] = frozenset()
    lines: frozenset[tuple[str, int]] = frozenset()  # the end of a path, or "" for the user's files
    functions: frozenset[str] = frozenset()
    expressions: tuple[str, ...] = ()  # a change in what one of these reads
    every_line: bool = False


class Move(NamedTuple):
    thread: str
    choices: tuple[int, ...]  # the answers to the first choices in this step
    breakpoints: Breakpoints


@dataclass(frozen=True, slots=True)
class DebugRequest:
    """The run makes these moves, and then `ahead` more: by the plan's schedule, if it has one."""

    path: str
    test: str
    moves: tuple[Move, ...] = ()
    breakpoints: Breakpoints = Breakpoints()
    ahead: int = 0
    schedule_racy: frozenset[Site] = frozenset()  # the racy sites of the plan's schedule
    wants_variables: bool = False


class Place(NamedTuple):
    path: str
    line: int
    function: str  # qualified, as in "Account.withdraw"
    is_own: bool  # in the user's code, and not a library's


class DebugThread(NamedTuple):
    name: str
    aliases: tuple[str, ...]  # its label first
    last: tuple[Place, ...]  # the stack of its last step, innermost first
    deed: str  # what that step began with, as in "read self.balance"; empty for a line's start
    upcoming: Place | None
    is_done: bool
    lines: int  # how many it has come to


@dataclass(slots=True)
class DebugState:
    """One state, from the plan's last move on."""

    steps: int
    threads: tuple[DebugThread, ...]
    mover: str  # the thread whose step led here
    choices: tuple[tuple[int, int], ...]  # in that step: each answer, and how many there were
    enabled: tuple[str, ...]  # the one that the run goes on with comes first
    truths: tuple[bool | str, ...]  # of the breakpoints' expressions; or an error's text
    variables: dict[str, tuple[object, str]] = field(default_factory=dict)  # as JSON, and as text
    key: bytes = b""  # equal for states that differ only in the order of independent steps
    failure: str = ""
    ending: str = ""  # deadlock, failed, terminated or discarded, in the last state of a whole run


@dataclass(slots=True)
class DebugTrace:
    states: list[DebugState] = field(default_factory=list)
    files: set[str] = field(default_factory=set)  # those of the user's that it ran
    inputs: dict[str, object] = field(default_factory=dict)
    racy: set[Site] = field(default_factory=set)  # sites that were not steps, and must be
    limits: list[str] = field(default_factory=list)
    was_stopped: bool = False  # because it had gone as far as it was asked to
