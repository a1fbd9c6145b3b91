"""The top of the tree, which is all that a coordinator keeps: the open branches and what is above.

Invariant: only one process at a time adds to a node's backtrack set. If one worker has every open
branch beneath the node's path, that worker does. Otherwise the path is *shared*: workers send
requests, and this class decides. A worker searches only beneath the branches of its work unit, so
no second worker can reach an unshared path before the first has reported.
"""

from collections import Counter
from collections.abc import Iterable, Sequence

from everypath.search.parallel.messages import PackedBranch, PackedPath, Report


class SharedTree:
    def __init__(
        self, paths: Iterable[PackedPath] = (), branches: Iterable[PackedBranch] = ()
    ) -> None:
        self.paths: dict[int, PackedPath] = {}
        self.open: list[PackedBranch] = []  # those that no worker has, oldest first
        # By path: how many child paths and open branches it has, including those that workers have.
        self._uses: Counter[int] = Counter()
        self._add(paths, branches)

    def above(
        self, branches: Sequence[PackedBranch]
    ) -> tuple[tuple[PackedPath, ...], frozenset[int]]:
        """The paths above these branches, parents first, and the names of the shared ones."""
        inside = Counter(branch.path_name for branch in branches)
        names: set[int] = set()
        for first in inside:
            name: int | None = first
            while name is not None and name not in names:
                names.add(name)
                name = self.paths[name].parent
        paths = tuple(self.paths[name] for name in sorted(names))
        shared = set()
        for path in reversed(paths):
            if inside[path.name] < self._uses[path.name]:
                shared.add(path.name)
            elif path.parent is not None:
                inside[path.parent] += 1
        return paths, frozenset(shared)

    def add_report(self, assigned: Sequence[PackedBranch], report: Report) -> None:
        """Replace a unit's branches with those that its worker left open."""
        for name, backtrack in report.backtrack.items():
            if name in self.paths:
                self.paths[name] = self.paths[name]._replace(backtrack=backtrack)
        granted = []
        for branch, enough, sleeps in report.requests:
            assert branch.thread is not None
            path = self.paths[branch.path_name]
            started = path.backtrack.get(branch.place, 0)
            if not started & enough:
                # A new table, because units under way refer to the old one.
                backtrack = path.backtrack | {branch.place: started | 1 << branch.thread}
                self.paths[path.name] = path._replace(backtrack=backtrack)
                granted.append(branch._replace(asleep=branch.asleep | (started if sleeps else 0)))
        self._add(report.paths, [*granted, *report.branches])
        for branch in assigned:
            self._release(branch.path_name)

    def _add(self, paths: Iterable[PackedPath], branches: Iterable[PackedBranch]) -> None:
        for path in paths:
            self.paths[path.name] = path
            if path.parent is not None:
                self._uses[path.parent] += 1
        for branch in branches:
            self.open.append(branch)
            self._uses[branch.path_name] += 1

    def _release(self, name: int | None) -> None:
        while name is not None:
            self._uses[name] -= 1
            if self._uses[name]:
                return
            del self._uses[name]
            name = self.paths.pop(name).parent
