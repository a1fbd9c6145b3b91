"""The order in which open branches are taken. Any order is correct; this one finds bugs early."""

from collections import deque
from collections.abc import Callable, Hashable, Iterator
from itertools import chain

from everypath.search.dpor.nodes import Branch

OLDEST_EVERY = 8
# Taking old branches widens the tree that is held in memory, so a long proof stops doing it.
WIDEST = 200
# Other searches take old branches ever more rarely, so memory grows with the log of their length.
THINNING = 256


class Frontier:
    """Depth first, except that a kind of branch never seen goes next, and old ones get turns."""

    def __init__(self, *, keep_narrow: bool) -> None:
        self._keep_narrow = keep_narrow
        self._novel: deque[Branch] = deque()
        self._rest: deque[Branch] = deque()
        self._kinds: set[Hashable] = set()
        self._taken = 0

    def __len__(self) -> int:
        return len(self._novel) + len(self._rest)

    def __iter__(self) -> Iterator[Branch]:
        """Those that would wait longest come first."""
        return chain(self._rest, reversed(self._novel))

    def clear(self) -> None:
        """Drop the branches, but remember their kinds."""
        self._novel.clear()
        self._rest.clear()

    def add(self, branch: Branch, kind: Hashable = None) -> None:
        if kind is None or kind in self._kinds:
            self._rest.append(branch)
        else:
            self._kinds.add(kind)
            self._novel.append(branch)

    def exchange(self, taken: Branch, is_wanted: Callable[[Branch], bool]) -> Branch:
        """Give a branch back for the oldest that is wanted, if there is one."""
        for branches in (self._novel, self._rest):
            for index, branch in enumerate(branches):
                if is_wanted(branch):
                    branches[index] = taken
                    return branch
        return taken

    def take(self) -> Branch:
        if self._novel:
            return self._novel.popleft()
        self._taken += 1
        is_wide = len(self._rest) > WIDEST
        every = max(OLDEST_EVERY, self._taken // THINNING) if is_wide else OLDEST_EVERY
        if self._taken % every or (is_wide and self._keep_narrow):
            return self._rest.pop()
        return self._rest.popleft()
