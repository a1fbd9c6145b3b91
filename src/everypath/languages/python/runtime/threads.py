"""A thread of the test, as the scheduler sees it."""

from collections.abc import Callable
from typing import Any, NamedTuple

from everypath.languages.python.runtime.operations import Operation, Waitable
from everypath.model.accesses import Access, Site

THREAD_END: Site = "threading:Thread.end"

# The loops of a thread that is alone are first looked at after this many rounds.
FIRST_LOOK = 256


class Timeout(NamedTuple):
    """A sleep, or a wait that ran out."""

    site: Site
    step: int
    duration: int
    locks_held: tuple[object, ...]


class ThreadState:
    # Without slots, CPython is slower on an object with this many attributes.
    __slots__ = """after atomic_depth bit callbacks children context daemon done early_in_a_row
    effects handle handling holds_seen ident inside instance iterations joined joining
    joins_last_step keeps_gil label last_step last_timeout locals locks_held locks_made lone_rounds
    may_spin name naps next_look now number outside_reads pending polls_locks signal_mask skipped
    sleeps slept stall started_from starter stopped stretch_sleep ticks_since_step waited
    worked""".split()

    def __init__(self, number: int, name: str, daemon: bool, now: int = 0) -> None:
        self.number = number
        self.bit = 1 << number
        self.name = name
        self.label = "main"
        self.ident = 0  # the main thread keeps its real one
        self.daemon = daemon
        self.children = self.locks_made = 0
        self.signal_mask = 0  # a bit for each signal that it blocks
        self.instance: Any = None  # its `threading.Thread`, for as long as it runs
        self.handle: Any = None  # its carrier's
        self.pending: Operation | None = None
        self.after: tuple[int, ...] = ()  # its start, until it has taken a step
        self.last_step = -1
        self.done = False
        # It failed, or an assumption of its was false, or a choice holds it back. No time passes.
        self.stopped = False
        # A new thread runs up to its first step at once, and then hands back to its starter.
        self.starter: ThreadState | None = None
        # The files of the calls that led to its start.
        self.started_from: set[str] = set()
        # The threads that it knows to have ended, through joins.
        self.joined = self.bit
        # What the C calls that it is inside go on touching between their callbacks.
        self.inside: list[tuple[Access, ...]] = []
        # Only `switching.py` and `gil.py` set these three.
        self.atomic_depth = 0
        self.joins_last_step = False
        self.keeps_gil = False  # after its pending operation, or its last
        self.now = now
        self.early_in_a_row = 0
        # Counters that tell whether an iteration of a loop did anything.
        self.effects = 0
        self.outside_reads = 0
        self.sleeps = 0
        self.slept = 0  # in nanoseconds
        self.waited = 0  # the same with its timeouts, each at the length that was asked for
        self.worked = 0  # the time that it lost in delays, or in polling without a sleep
        self.last_timeout: Timeout | None = None
        # Its loop is to skip rounds in its next sleep, and the time that such rounds have taken.
        self.stretch_sleep: Callable[[Site, Waitable, float], float] | None = None
        self.skipped = 0
        self.callbacks = 0  # those that its event loops have run
        # The steps, and the entries of the log, in which an event loop did nothing but sleep.
        self.naps: list[tuple[range, range]] = []
        self.locks_held: tuple[object, ...] = ()
        self.holds_seen = 0  # the locks it has released that another thread had found held
        # It has polled a lock in vain, so what it finds held keeps no other loop going.
        self.polls_locks = False
        self.iterations: dict[tuple[str, int], Any] = {}
        # An iteration of one of its loops did nothing but assign.
        self.may_spin = False
        # Its loop's last round only counted, and the next will too until this is ready.
        self.stall: Waitable | None = None
        self.lone_rounds, self.next_look = 0, FIRST_LOOK
        self.ticks_since_step = 0
        # Its own instance of each `threading.local`, by the original's number.
        self.locals: dict[int, Any] = {}
        # In a guided run, while it is stopped: the exception that it handles, and its context.
        self.handling: BaseException | None = None
        self.context: Any = None
        # What its next join may wait for, if that is the first of a loop.
        self.joining: Any = None

    def let_go(self, token: object) -> None:
        """Releasing a lock that another thread took is an effect, as a signal would be."""
        held = self.locks_held
        if held and held[-1] is token:
            self.locks_held = held[:-1]
        elif token in held:
            last = len(held) - 1 - held[::-1].index(token)
            self.locks_held = held[:last] + held[last + 1 :]
        else:
            self.effects += 1
