"""The top of the tree, which is all that a coordinator keeps: the open branches and what is above.

Invariant: the threads started at a node are decided in one place at a time. That is the worker
that holds every open branch beneath the node's stem, if there is one, and otherwise this class.
No worker can come to be beneath a stem that it was not lent, so that holds until its report.
"""

from collections import Counter
from collections.abc import Iterable, Sequence

from everypath.search.parallel.messages import PackedBranch, PackedPath, Report


class SharedTree:
    def __init__(
        self, paths: Iterable[PackedPath] = (), branches: Iterable[PackedBranch] = ()
    ) -> None:
        self.paths: dict[int, PackedPath] = {}
        self.open: list[PackedBranch] = []  # those that are not lent, oldest first
        # By stem: its child stems, and its shoots, lent or not.
        self._uses: Counter[int] = Counter()
        self._add(paths, branches)

    def above(
        self, branches: Sequence[PackedBranch]
    ) -> tuple[tuple[PackedPath, ...], frozenset[int]]:
        """The stems above these shoots, parents first, and those that have others beneath them."""
        inside = Counter(shoot.stem for shoot in branches)
        names: set[int] = set()
        for first in inside:
            name: int | None = first
            while name is not None and name not in names:
                names.add(name)
                name = self.paths[name].parent
        paths = tuple(self.paths[name] for name in sorted(names))
        shared = set()
        for stem in reversed(paths):
            if inside[stem.name] < self._uses[stem.name]:
                shared.add(stem.name)
            elif stem.parent is not None:
                inside[stem.parent] += 1
        return paths, frozenset(shared)

    def add_run(self, lent: Sequence[PackedBranch], report: Report) -> None:
        """Replace the shoots that a unit took with what became of them."""
        for name, backtrack in report.backtrack.items():
            if name in self.paths:
                self.paths[name] = self.paths[name]._replace(backtrack=backtrack)
        granted = []
        for shoot, enough, sleeps in report.requests:
            assert shoot.thread is not None
            stem = self.paths[shoot.stem]
            started = stem.backtrack.get(shoot.place, 0)
            if not started & enough:
                # A new table, because units that are out hold the old one.
                backtrack = stem.backtrack | {shoot.place: started | 1 << shoot.thread}
                self.paths[stem.name] = stem._replace(backtrack=backtrack)
                granted.append(shoot._replace(asleep=shoot.asleep | started) if sleeps else shoot)
        self._add(report.paths, [*granted, *report.branches])
        for shoot in lent:
            self._release(shoot.stem)

    def _add(self, paths: Iterable[PackedPath], branches: Iterable[PackedBranch]) -> None:
        for stem in paths:
            self.paths[stem.name] = stem
            if stem.parent is not None:
                self._uses[stem.parent] += 1
        for shoot in branches:
            self.open.append(shoot)
            self._uses[shoot.stem] += 1

    def _release(self, name: int | None) -> None:
        while name is not None:
            self._uses[name] -= 1
            if self._uses[name]:
                return
            del self._uses[name]
            name = self.paths.pop(name).parent
