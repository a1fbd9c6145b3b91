"""The state that hooks consult. It is global because they run millions of times."""

from collections.abc import Container
from typing import TYPE_CHECKING

from everypath.model.runs import LoggedAccess

if TYPE_CHECKING:
    from everypath.languages.python.memory.callbacks import CallingBack
    from everypath.languages.python.runtime.execution import Execution


class RunAborted(BaseException):
    """Unwinds a thread whose run is over."""


class Live:
    __slots__ = ("on", "run", "slow", "symbolic", "watching")
    run: "Execution"

    def __init__(self) -> None:
        # A run is on, and this is not our own code.
        self.on = False
        # Accesses are recorded. They need not be while the main thread is the only one.
        self.watching = False
        # The run has made a symbolic value.
        self.symbolic = False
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

# This run's quiet accesses.
log: list[LoggedAccess] = []

# Ids of the objects that were there before the run, whose changes must be undone.
old: set[int] = set()

# Names that some run has assigned in a module or class while it had several threads.
# Reads of other globals and class attributes cannot race, and are not recorded.
rebound: set[str] = set()
# Those of them that were assigned in a class, where its instances see them too.
inherited: set[str] = set()

# Holds the C call now under way, which takes a step if it enters Python code.
reentry: "list[CallingBack]" = []
# The C calls under way that are steps, in all threads. Instrumented code tests this as it returns.
open_calls: "list[CallingBack]" = []
