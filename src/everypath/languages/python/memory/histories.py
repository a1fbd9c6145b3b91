"""The accesses of a run so far, kept to find those that a finaliser could have come before."""

from collections.abc import Iterable, Iterator

from everypath.languages.python.memory.deaths import UNCLOSED, WEAKLY_SEEN
from everypath.languages.python.runtime import current
from everypath.languages.python.runtime.threads import THREAD_END
from everypath.model.accesses import Access, Site, conflict


class History:
    def __init__(self) -> None:
        self._time = self._last_alone = 0
        # The main thread's last site before its end, and whether it was alone there.
        self.last: tuple[Site, bool] | None = None
        # The same for each thread so far, and for the places just before an object's death.
        self._previous: dict[int, tuple[Site, bool]] = {}
        self.before_deaths: set[tuple[Site, bool]] = set()
        # By object: when each access was last made at each site, by each thread or by one alone.
        self._latest: dict[int, dict[tuple[Access, Site, int | None], int]] = {}
        # By object: the time and thread of its last access, and the last time alone before that.
        self._last_use: dict[int, tuple[int, int | None, int]] = {}

    def add(self, site: Site, accesses: Iterable[Access]) -> None:
        run = current.run
        thread = None if run.alone else run.thread.number
        self._time += 1
        if run.alone:
            self._last_alone = self._time
        if site in (WEAKLY_SEEN, UNCLOSED):
            self.note_death()
        elif site != THREAD_END:
            self._previous[run.thread.number] = site, run.alone
            self.last = self._previous.get(0)
        for access in accesses:
            self._latest.setdefault(access[0], {})[access, site, thread] = self._time
            self._last_use[access[0]] = self._time, thread, self._last_alone

    def note_death(self) -> None:
        """Something has died since the current thread's last access."""
        self.before_deaths.update(filter(None, [self._previous.get(current.run.thread.number)]))

    def conflicts(self, touched: Iterable[Access], dying: int) -> Iterator[tuple[Site, bool]]:
        """Each with whether its thread was alone. An object outlives all that precedes its uses."""
        used_at, user, alone_at = self._last_use.get(dying, (0, None, 0))
        for theirs in touched:
            for (access, site, thread), time in self._latest.get(theirs[0], {}).items():
                precedes = time <= (used_at if thread == user else alone_at)
                if not precedes and conflict([access], [theirs]):
                    yield site, thread is None
