"""The state that hooks consult. It is global because they run millions of times."""

from collections.abc import Callable, Container

from everypath.model.runs import LoggedAccess


class RunAborted(BaseException):
    """Unwinds a thread whose run is over."""


class Live:
    __slots__ = ("gil", "guided", "on", "slow", "symbolic", "timed", "watching")

    def __init__(self) -> None:
        # A run is on, and this is not our own code.
        self.on = False
        # Accesses are recorded. They need not be while the main thread is the only one.
        self.watching = False
        # The run has made a symbolic value.
        self.symbolic = False
        # The run has read the clock, and follows what becomes of that.
        self.timed = False
        # A search over states steers the run.
        self.guided = False
        # Threads are switched only where they can be with the GIL.
        self.gil = False
        # The sites whose accesses need more than an entry in the log.
        self.slow: Container[str] = frozenset()


class Everywhere:
    def __contains__(self, _site: object) -> bool:
        return True


class Unobserved:
    """Turns the hooks off, so that our own code can use the standard library in mid-run."""

    __slots__ = ("_saved",)

    def __enter__(self) -> None:
        self._saved = live.on, live.watching, live.symbolic
        live.on = live.watching = live.symbolic = False

    def __exit__(self, *_: object) -> None:
        live.on, live.watching, live.symbolic = self._saved


live = Live()

# This run's accesses that were not steps.
log: list[LoggedAccess] = []

# Ids of the objects that were there before the run, whose changes must be undone.
preexisting: set[int] = set()

# Names that some run has assigned in a module or class while it had several threads.
# Reads of other globals and class attributes cannot race, and are not recorded.
rebound: set[str] = set()
# Those of them that were assigned in a class, where its instances see them too.
inherited: set[str] = set()

# Takes a step for the C call now under way, if that enters Python code. It holds one at most.
reentry: list[Callable[[], None]] = []
