"""A worker's side of a shared search: the ordinary search, beneath the branches of one unit."""

from collections.abc import Callable
from dataclasses import replace
from time import monotonic

from everypath.model.executors import Executor
from everypath.model.targets import Options
from everypath.search.branches import Branch, ForkBranch, Path, Request, ThreadBranch
from everypath.search.estimates import share_beneath
from everypath.search.explore import Search
from everypath.search.packing import pack_path, pack_terms, unpack_path, unpack_terms
from everypath.search.tally import Tally
from everypath.search.tree import Errand
from everypath.search.units import Basis, Report, Shoot, Stem, Unit, Wish

# A new tree tends to be followed by another at once, so a worker keeps it for this long. But the
# others' work is in vain until they hear of it.
NEW_TREE_SECONDS = 0.05
# A stem's name is its unit's number, and then this many bits to tell it from the unit's others.
_NAME_BITS = 24


class SlicedSearch(Search):
    """Nothing that decides a count or a verdict outlives a unit, since its report may be lost."""

    def __init__(self, executor: Executor, options: Options) -> None:
        super().__init__(executor, options)
        # The stems of the last unit and report, which the next unit mostly has too.
        self._names: dict[Path, int] = {}
        self._deadline = 0.0
        self._inherited = self._renewed = False

    def work(self, unit: Unit, recalled: Callable[[], bool] = lambda: False) -> Report:
        began = monotonic()
        self._borrow(unit)
        if unit.audit:
            self._audit_latest()
        else:
            while self._has_work() and not self._stopped() and not self._tally.spent:
                self._take_turn()
                if not self._put_off and (self._is_due() or (recalled() and not unit.root)):
                    break
        self._report_put_off(due=float("inf"))
        return self._give_back(unit, monotonic() - began)

    def _is_due(self) -> bool:
        return monotonic() - self._tally.setup_seconds >= self._deadline

    def _handle_straying(self, errand: Errand, where: str) -> None:
        if self._inherited:  # the steps may be others now, which is not the test's doing
            self._renewed = True
            self._restart()
        else:
            super()._handle_straying(errand, where)

    def _restart(self) -> None:
        super()._restart()
        self._inherited = False
        soon = monotonic() - self._tally.setup_seconds + NEW_TREE_SECONDS
        self._deadline = min(self._deadline, soon)

    def _basis(self) -> Basis:
        return Basis(self._root.racy, self._root.epoch, self._isolated, self._renewed)

    def _borrow(self, unit: Unit) -> None:
        budget = replace(self._options, time=unit.seconds_left, max_runs=unit.most_runs)
        self._tally = Tally(budget, unit.nature.nature())
        self._failures = dict.fromkeys(unit.known)
        self._given_up = False
        self._sampler.reseed(f"{self._options.seed} {unit.number}")
        if unit.basis != self._basis():
            if unit.basis.isolated:
                self._isolate()
                self._isolated = True
            self._root = replace(self._root, racy=unit.basis.racy, epoch=unit.basis.epoch)
            self._tree, self._latest = self._new_tree(), None
        self._inherited, self._renewed = unit.inherited, unit.basis.renewed
        self._deadline = monotonic() + unit.seconds
        kept = {name: path for path, name in self._names.items()}
        paths: dict[int, Path] = {}
        for stem in unit.stems:
            parent = None if stem.parent is None else paths[stem.parent]
            path = paths[stem.name] = kept.get(stem.name) or unpack_path(stem.body, parent)
            path.parent, path.siblings = parent, dict(stem.siblings)
            path.shared = stem.name in unit.shared
        self._names = {path: name for name, path in paths.items()}
        self._tree.begun = not unit.root
        for shoot in unit.shoots:
            self._tree.frontier.add(_branch(shoot, paths[shoot.stem]))

    def _give_back(self, unit: Unit, seconds: float) -> Report:
        tree, names = self._tree, self._names
        siblings = {name: path.siblings for path, name in names.items() if not path.shared}
        stems: list[Stem] = []
        for branch in tree.frontier:
            new: list[Path] = []
            above: Path | None = branch.path
            while above and above not in names:
                new.append(above)
                above = above.parent
            for path in reversed(new):
                name = names[path] = unit.number << _NAME_BITS | len(stems)
                parent = names[path.parent] if path.parent else None
                stems.append(Stem(name, parent, pack_path(path), dict(path.siblings)))
        report = Report(
            unit.number,
            self._basis(),
            self._tally.counts,
            root=not tree.begun,
            stems=tuple(stems),
            siblings=siblings,
            shoots=tuple(_shoot(branch, names[branch.path]) for branch in tree.frontier),
            wishes=tuple(
                Wish(_shoot(wanted, names[wanted.path]), wanted.enough, wanted.asleep is not None)
                for wanted in tree.requests
            ),
            limits=tuple(self._tally.limits),
            tree_limits=tuple(tree.limits),
            cut=tree.reduction.cut,
            failures={key: seen for key, seen in self._failures.items() if key not in unit.known},
            given_up=self._given_up,
            seconds=seconds,
            setup_seconds=self._tally.setup_seconds,
        )
        tree.frontier.clear()
        tree.requests.clear()
        return report


def _branch(shoot: Shoot, path: Path) -> Branch:
    if shoot.thread is None:
        return ForkBranch(path, shoot.place, unpack_terms(shoot.tried))
    return ThreadBranch(path, shoot.place, shoot.thread, shoot.asleep)


def _shoot(branch: Branch | Request, stem: int) -> Shoot:
    share = share_beneath(branch)
    if isinstance(branch, ForkBranch):
        return Shoot(stem, branch.fork, None, 0, pack_terms(branch.tried), share)
    return Shoot(stem, branch.node, branch.thread, branch.asleep or 0, "", share)
