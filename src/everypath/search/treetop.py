"""The top of the tree, which is all that a coordinator keeps: the open branches and what is above.

Invariant: the threads started at a node are decided in one place at a time. That is the worker
that holds every open branch beneath the node's stem, if there is one, and otherwise this class.
No worker can come to be beneath a stem that it was not lent, so that holds until its report.
"""

from collections import Counter
from collections.abc import Iterable, Sequence

from everypath.search.units import Report, Shoot, Stem


class Treetop:
    def __init__(self, stems: Iterable[Stem] = (), shoots: Iterable[Shoot] = ()) -> None:
        self.stems: dict[int, Stem] = {}
        self.open: list[Shoot] = []  # those that are not lent, oldest first
        # By stem: its child stems, and its shoots, lent or not.
        self._uses: Counter[int] = Counter()
        self._add(stems, shoots)

    def above(self, shoots: Sequence[Shoot]) -> tuple[tuple[Stem, ...], frozenset[int]]:
        """The stems above these shoots, parents first, and those that have others beneath them."""
        inside = Counter(shoot.stem for shoot in shoots)
        names: set[int] = set()
        for first in inside:
            name: int | None = first
            while name is not None and name not in names:
                names.add(name)
                name = self.stems[name].parent
        stems = tuple(self.stems[name] for name in sorted(names))
        shared = set()
        for stem in reversed(stems):
            if inside[stem.name] < self._uses[stem.name]:
                shared.add(stem.name)
            elif stem.parent is not None:
                inside[stem.parent] += 1
        return stems, frozenset(shared)

    def graft(self, lent: Sequence[Shoot], report: Report) -> None:
        """Replace the shoots that a unit took with what became of them."""
        for name, siblings in report.siblings.items():
            if name in self.stems:
                self.stems[name] = self.stems[name]._replace(siblings=siblings)
        granted = []
        for shoot, enough, sleeps in report.wishes:
            assert shoot.thread is not None
            stem = self.stems[shoot.stem]
            started = stem.siblings.get(shoot.place, 0)
            if not started & enough:
                # A new table, because units that are out hold the old one.
                siblings = stem.siblings | {shoot.place: started | 1 << shoot.thread}
                self.stems[stem.name] = stem._replace(siblings=siblings)
                granted.append(shoot._replace(asleep=shoot.asleep | started) if sleeps else shoot)
        self._add(report.stems, [*granted, *report.shoots])
        for shoot in lent:
            self._release(shoot.stem)

    def _add(self, stems: Iterable[Stem], shoots: Iterable[Shoot]) -> None:
        for stem in stems:
            self.stems[stem.name] = stem
            if stem.parent is not None:
                self._uses[stem.parent] += 1
        for shoot in shoots:
            self.open.append(shoot)
            self._uses[shoot.stem] += 1

    def _release(self, name: int | None) -> None:
        while name is not None:
            self._uses[name] -= 1
            if self._uses[name]:
                return
            del self._uses[name]
            name = self.stems.pop(name).parent
