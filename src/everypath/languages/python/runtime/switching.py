"""Where a thread may be switched. Another thread can run only before an operation starts a step."""

from everypath.languages.python.runtime.threads import ThreadState
from everypath.model.accesses import Site


class Switching:
    """Free-threaded Python: before each operation, except inside an atomic section."""

    def __init__(self, racy: frozenset[Site]) -> None:
        # Accesses anywhere else are only logged, until the search sees one race.
        self.racy = racy

    def may_preempt(self, thread: ThreadState) -> bool:
        """Whether it is in no atomic section."""
        return not thread.atomic_depth

    def may_overlap(self, thread: ThreadState) -> bool:
        """Whether another thread may run in the middle of the C code that this one is in."""
        return not thread.atomic_depth

    def arrive(self, thread: ThreadState) -> None:
        """It has come to an operation. Only a run with the GIL needs to know."""

    def at_safepoint(self, thread: ThreadState) -> None:
        """Likewise."""

    def begin_step(self, thread: ThreadState) -> None:
        """The operations that follow join this step. One that must wait never does."""
        thread.joins_last_step = True

    def split_sites(self) -> set[Site]:
        """Where a run that logged accesses was switched though it could not have been."""
        return set()

    def enter_atomic(self, thread: ThreadState) -> None:
        thread.atomic_depth += 1

    def leave_atomic(self, thread: ThreadState) -> None:
        thread.atomic_depth -= 1
        thread.joins_last_step &= thread.atomic_depth > 0
