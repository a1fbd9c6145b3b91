"""Where a thread may be switched. Another thread can run only before an operation starts a step."""

from everypath.languages.python.runtime.threads import ThreadState
from everypath.model.accesses import Site


class Switching:
    """Free-threaded Python: before each operation, except inside an atomic section."""

    def __init__(self, racy: frozenset[Site]) -> None:
        # Accesses anywhere else are only logged, until the search sees one race.
        self.racy = racy

    def may_preempt(self, thread: ThreadState) -> bool:
        """If not, later operations may be joined to its next step, and add to its footprint."""
        return not thread.atomic_depth

    def begin_step(self, thread: ThreadState) -> bool:
        """Whether the operations that follow join this step. One that must wait never does."""
        joins = thread.joins_last_step = thread.atomic_depth > 0
        return joins

    def enter_atomic(self, thread: ThreadState) -> None:
        thread.atomic_depth += 1

    def leave_atomic(self, thread: ThreadState) -> None:
        thread.atomic_depth -= 1
        thread.joins_last_step &= thread.atomic_depth > 0
