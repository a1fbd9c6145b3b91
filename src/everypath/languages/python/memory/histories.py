"""The accesses of a run so far, kept to find those that a finaliser could have come before."""

from collections.abc import Sequence

from everypath.languages.python.heap.garbage import Records
from everypath.languages.python.memory.deaths import UNCLOSED, WEAKLY_SEEN
from everypath.languages.python.runtime import current
from everypath.languages.python.runtime.threads import THREAD_END
from everypath.model.accesses import Access, Site, conflict


class History:
    def __init__(self) -> None:
        # The main thread's last site before its end, and whether it was alone there.
        self.last: tuple[Site, bool] | None = None
        # The same for each thread so far, and for the places just before an object's death.
        self._previous: dict[int, tuple[Site, bool]] = {}
        self.before_deaths: set[tuple[Site, bool]] = set()
        # Each operation's site and accesses, and its thread unless that was alone.
        self._operations = Records()

    def add(self, site: Site, accesses: Sequence[Access]) -> None:
        run = current.run
        if site in (WEAKLY_SEEN, UNCLOSED):
            self.note_death()
        elif site != THREAD_END:
            self._previous[run.thread.number] = site, run.alone
            self.last = self._previous.get(0)
        self._operations.append((site, accesses, None if run.alone else run.thread.number))

    def note_death(self) -> None:
        """Something has died since the current thread's last access."""
        self.before_deaths.update(filter(None, [self._previous.get(current.run.thread.number)]))

    def conflicts(self, finalising: dict[int, set[Access]]) -> set[tuple[Site, bool]]:
        """The sites that conflict with what each object's finaliser touched, and which were alone.

        An object outlives all that precedes its uses.
        """
        uses: dict[int, list[tuple[int, Access, Site, int | None, int]]] = {}
        for dying, touched in finalising.items():
            uses |= {number: [] for number in (dying, *[access[0] for access in touched])}
        last_alone = 0
        for time, (site, accesses, thread) in enumerate(self._operations, 1):
            last_alone = time if thread is None else last_alone
            for access in accesses:
                if access[0] in uses:
                    uses[access[0]].append((time, access, site, thread, last_alone))
        found = set()
        for dying, touched in finalising.items():
            used_at = {thread: time for time, _, _, thread, _ in uses[dying]}
            alone_at = uses[dying][-1][-1] if uses[dying] else 0
            for theirs in touched:
                for time, access, site, thread, _last in uses[theirs[0]]:
                    precedes = time <= max(used_at.get(thread, 0), alone_at)
                    if not precedes and conflict([access], [theirs]):
                        found.add((site, thread is None))
        return found
