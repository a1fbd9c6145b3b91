"""What a coordinator sends to a worker, and what comes back: plain data, the same in any process.

Sites, threads and input variables go by name or by their order in a run. Objects are numbered
anew in each run, so accesses are never sent.
"""

from dataclasses import dataclass, field
from typing import NamedTuple

from everypath.model.accesses import Site
from everypath.model.limits import Limit
from everypath.model.results import Bound, Failure
from everypath.search.parallel.shared_graph import GraphPart
from everypath.search.tally import Counts


@dataclass(frozen=True, slots=True)
class TreeAssumptions:
    """What all the runs of a tree have in common. It only grows, and then a new tree begins."""

    racy: frozenset[Site] = frozenset()
    preloaded_modules: tuple[str, ...] = ()
    isolated: bool = False

    def __or__(self, other: "TreeAssumptions") -> "TreeAssumptions":
        preloaded_modules = tuple(dict.fromkeys(self.preloaded_modules + other.preloaded_modules))
        isolated = self.isolated or other.isolated
        return TreeAssumptions(self.racy | other.racy, preloaded_modules, isolated)

    def covers(self, other: "TreeAssumptions") -> bool:
        return self | other == self


class PackedPath(NamedTuple):
    """A `Path` in the form that crosses a pipe. Its name is larger than its parent's."""

    name: int
    parent: int | None
    body: str  # its steps, decisions and inputs, which only workers read
    backtrack: dict[int, int]


class PackedBranch(NamedTuple):
    """An open branch: another thread at a node of a path, or a decision's next alternative."""

    path_name: int
    place: int  # the index of the node, or of the decision
    thread: int | None
    asleep: int
    tried: str  # for a concretization; only workers read it
    share: float  # the estimated part of the whole tree that lies beneath it


class PackedRequest(NamedTuple):
    """A branch that a race asks for, unless its node's backtrack set has one of `enough`."""

    branch: PackedBranch
    enough: int
    sleeps: bool  # whether the node's backtrack set joins its sleep set


@dataclass(frozen=True, slots=True)
class WorkUnit:
    """Some branches to search for a slice of time. It can be redone any number of times."""

    number: int
    assumptions: TreeAssumptions
    seconds: float
    root: bool = False  # the whole tree, of which no run has been made
    paths: tuple[PackedPath, ...] = ()  # all that lie above the branches, parents first
    shared: frozenset[int] = frozenset()  # those of them that have other branches beneath them
    branches: tuple[PackedBranch, ...] = ()
    graph: GraphPart | None = None  # edges to take, in place of branches
    bounds: bool = False  # in place of either, go on with the worker's own bounded tree
    nature: Counts = field(default_factory=Counts)
    known: frozenset[str] = frozenset()  # the signatures of the faults already dealt with
    seconds_left: float = float("inf")
    max_runs: int | None = None
    audit: bool = False  # the tree is exhausted: repeat the last run in a fresh process


@dataclass(frozen=True, slots=True)
class Report:
    """What became of a unit. If the assumptions have grown, it describes a whole new tree."""

    number: int
    assumptions: TreeAssumptions
    counts: Counts = field(default_factory=Counts)
    root: bool = False  # the root is still to be run
    paths: tuple[PackedPath, ...] = ()  # the new ones above the branches, parents first
    backtrack: dict[int, dict[int, int]] = field(default_factory=dict)  # of unshared old paths
    branches: tuple[PackedBranch, ...] = ()
    requests: tuple[PackedRequest, ...] = ()
    graph: GraphPart | None = None
    bound: Bound | None = None  # the largest that the worker's own tree has finished
    has_more_bounds: bool = True
    limits: tuple[Limit, ...] = ()
    tree_limits: tuple[Limit, ...] = ()
    cut: bool = False
    failures: dict[str, Failure | None] = field(default_factory=dict)  # None: it did not recur
    given_up: bool = False
    seconds: float = 0.0
    setup_seconds: float = 0.0
