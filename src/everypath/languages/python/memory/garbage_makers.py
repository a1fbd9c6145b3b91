"""Saves looking for garbage before every step, which would take most of a run's time.

Garbage stays garbage unless it is seen weakly. So it is enough to look around the sites after which
some has been seen to appear. If any appears while looks are left out, the run is made again.
"""

from everypath.languages.python.heap.flags import preexisting
from everypath.languages.python.runtime import current
from everypath.languages.python.runtime.threads import ThreadState
from everypath.model.accesses import Site
from everypath.model.plans import Plan

_makers: set[Site] = set()
_thorough_plans: list[Plan] = []


class Looks:
    def __init__(self) -> None:
        plan = current.run.plan
        is_in_a_fork = plan.fresh or plan.traced or not preexisting  # which remembers nothing
        self.is_thorough = is_in_a_fork or any(each is plan for each in _thorough_plans)
        self._last_sites: dict[ThreadState, Site] = {}
        self.is_behind = False

    def is_due(self, site: Site) -> bool:
        """The current thread has come to a place for a look. `note` is to follow."""
        is_near = site in _makers or not _makers.isdisjoint(self._last_sites.values())
        return self.is_thorough or is_near

    def note(self, site: Site, *, is_new: bool | None) -> None:
        """Whether there was new garbage; or None if the look was left out."""
        me, sites = current.run.thread, self._last_sites
        if is_new and self.is_behind:
            self.repeat()
        elif is_new:
            _makers.update([sites[t] for t in sites if t is me or t is me.starter or t.done])
        self._last_sites = {thread: each for thread, each in sites.items() if not thread.done}
        self._last_sites[me], self.is_behind = site, is_new is None

    def repeat(self) -> None:
        _thorough_plans[:] = [current.run.plan]
        current.run.must_repeat = True
