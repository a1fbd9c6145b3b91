"""Whether it can matter how many workers a pool has started.

The real pool starts one unless it counts one as idle, and workers can be slow to be counted. So it
may start one for every job until it is full. Such a pool can do all that a smaller one does, as
long as no job is held up while another waits for a worker. So a job may take steps only on data and
on locks, and so may any thread while it holds a lock. Once a run shows another step there, the
search starts again and counts idle workers.

The check comes before each step that is allowed, so a search over states merges no path past one.
"""

from typing import Final

from everypath.languages.python.runtime import current
from everypath.languages.python.runtime.threads import ThreadState
from everypath.languages.python.sync.claims import Code
from everypath.languages.python.sync.locks import Lock

COUNTING: Final = Code("concurrent.futures.thread:idle workers:they are counted", {})


class SizeWatch:
    """For one pool that starts its workers without counting."""

    def __init__(self) -> None:
        self._began: int | None = None
        self._in_job: set[ThreadState] = set()
        # By thread: how many steps the run had at its last check, and how many it may take since.
        self._allowed: dict[ThreadState, tuple[int, int]] = {}

    def before_starting_worker(self) -> None:
        """No worker is so slow that time passes before it is counted."""
        if self._began not in (None, now := current.run.clock.idle_time):
            COUNTING.give_up()
        self._began = now

    def begin_job(self) -> None:
        self._in_job.add(current.run.thread)
        self._allow(0)

    def before_result(self) -> None:
        """Setting it is one step. The future's callbacks count as part of the job."""
        self.before_step(None, False)

    def end_job(self) -> None:
        self._check()
        self._in_job.remove(current.run.thread)

    def before_step(self, lock: Lock | None, is_release: bool) -> None:
        me = current.run.thread
        if current.run.over:
            return
        if lock and (lock.most != 1 or (is_release and lock.owner is not me)):
            COUNTING.give_up()
        if me.locks_held or me in self._in_job:
            self._check()
        self._allow(0 if me.joins_last_step else 1)

    def _allow(self, steps: int) -> None:
        self._allowed[current.run.thread] = len(current.run.record.steps), steps

    def _check(self) -> None:
        run = current.run
        since, allowed = self._allowed.get(run.thread, (0, 0))
        taken = [step for step in run.record.steps[since:] if step.thread == run.thread.number]
        if len(taken) > allowed:
            COUNTING.give_up()
