"""Where a thread may be switched with the GIL: at a safepoint, in a wait, or where C lets go of it.

An operation starts a step only if its thread has passed such a place since its last step began.
Any other is joined to that step. `world/eval_breaker.py` has the hooks that report safepoints.
"""

import os
import sys
from dataclasses import dataclass
from sys import _getframe
from types import FrameType
from typing import Final

from everypath.languages.python.heap.flags import log
from everypath.languages.python.instrument.code_objects import observed
from everypath.languages.python.instrument.selection import OUR_FOLDER
from everypath.languages.python.runtime.switching import Switching
from everypath.languages.python.runtime.threads import ThreadState
from everypath.model.accesses import Site, conflict
from everypath.model.gil import ONLY_WITH_THE_GIL
from everypath.model.runs import Run

# The models of the import system stand for Python code, and no call of the program's leads there.
_IMPORTING: Final = os.path.join(OUR_FOLDER, "languages", "python", "importing", "")


@dataclass(slots=True)
class _Gap:
    """A thread has stopped before a step, with logged accesses since its last safepoint."""

    accesses: range  # their entries in the log
    first_step: int
    # How long the log and the steps were when it went on.
    log_end: int | None = None
    steps_end: int | None = None


class GilSwitching(Switching):
    def __init__(self, racy: frozenset[Site], record: Run) -> None:
        super().__init__(racy)
        self._record = record
        # By thread: the length of the log at its last safepoint, if it has taken no step since.
        self._passed_at: dict[ThreadState, int] = {}
        self._gaps: list[_Gap] = []
        self._open_gaps: dict[ThreadState, _Gap] = {}
        record.trusted.add("{} {}.{}".format(ONLY_WITH_THE_GIL, *sys.version_info))

    def at_safepoint(self, thread: ThreadState) -> None:
        # While its operation is pending, only the scheduler runs code in it, such as a key's hash.
        if not (thread.atomic_depth or thread.pending):
            thread.joins_last_step = False
            self._passed_at[thread] = len(log)

    def arrive(self, thread: ThreadState) -> None:
        thread.keeps_gil = _keeps_gil(_getframe(1))
        if not thread.keeps_gil:
            self.at_safepoint(thread)
        if (first := self._passed_at.pop(thread, len(log))) < len(log):
            gap = self._open_gaps[thread] = _Gap(range(first, len(log)), len(self._record.steps))
            self._gaps.append(gap)

    def may_overlap(self, thread: ThreadState) -> bool:
        return not (thread.atomic_depth or _keeps_gil(_getframe(1)))

    def begin_step(self, thread: ThreadState) -> None:
        if gap := self._open_gaps.pop(thread, None):
            gap.log_end, gap.steps_end = len(log), len(self._record.steps) - 1
        super().begin_step(thread)

    def enter_atomic(self, thread: ThreadState) -> None:
        self.at_safepoint(thread)
        super().enter_atomic(thread)

    def leave_atomic(self, thread: ThreadState) -> None:
        super().leave_atomic(thread)
        self.at_safepoint(thread)

    def split_sites(self) -> set[Site]:
        found: set[Site] = set()
        for gap in self._gaps:
            steps = self._record.steps[gap.first_step : gap.steps_end]
            between = {access for step in steps for access in step.accesses}
            between.update([entry[:3] for entry in log[gap.accesses.stop : gap.log_end]])
            others = list(between)
            entries = {log[index] for index in gap.accesses} if others else ()
            found.update([entry[3] for entry in entries if conflict([entry[:3]], others)])
        return found - self.racy - {""}


def _keeps_gil(frame: FrameType | None) -> bool:
    """Whether an operation is made for observed code, or for a C call that keeps the GIL."""
    while frame:
        code = frame.f_code
        if not code.co_filename.startswith(OUR_FOLDER):
            return id(code) in observed
        if code.co_name == "keeping_gil":
            return True
        if code.co_name == "releasing_gil" or code.co_filename.startswith(_IMPORTING):
            return False
        frame = frame.f_back
    return False
