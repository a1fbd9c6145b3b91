"""The parts of the execution tree: runs that were made, and branches still to be taken.

A run owns the nodes past the point where it left its parent. Only branches and later runs refer
to it, so it is freed once nothing beneath it is open.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field

from everypath.model.runs import Decision, JoinedFootprint, Step
from everypath.model.terms import Term, Value


@dataclass(slots=True, eq=False)
class Path:
    """What the tree keeps of a run."""

    parent: "Path | None"
    first_node: int
    steps: list[Step]
    decisions: list[Decision]
    inputs: dict[str, Value]
    # By node: its backtrack set, which is the threads tried there besides this run's own.
    backtrack: dict[int, int] = field(default_factory=dict)
    # Other workers also search beneath it, so only the coordinator may add to its backtrack sets.
    shared: bool = False
    # `Step.joined` by thread: of its plan's sleep set, and by node, of the backtrack set so far.
    sleep_footprints: Mapping[int, JoinedFootprint] = field(default_factory=dict)
    backtrack_footprints: dict[int, dict[int, JoinedFootprint]] = field(default_factory=dict)

    def footprints_at(self, node: int) -> dict[int, JoinedFootprint]:
        """Those that are known of the threads that a branch at this node puts to sleep."""
        step = self.steps[node]
        known = {t: each for t, each in self.sleep_footprints.items() if step.asleep >> t & 1}
        if step.joined:
            known[step.thread] = step.joined
        return known | self.backtrack_footprints.get(node, {})

    def owner(self, node: int) -> "Path":
        """The run that first came to that node."""
        path = self
        while path.parent and node < path.first_node:
            path = path.parent
        return path


@dataclass(frozen=True, slots=True)
class ThreadBranch:
    """Repeat a path up to a node, and let another thread take that step."""

    path: Path
    node: int
    thread: int
    asleep: int


@dataclass(frozen=True, slots=True)
class DecisionBranch:
    """Repeat a path up to one of its decisions, and take the next alternative there."""

    path: Path
    decision: int
    # For a concretization: the conditions of the values that were tried before this path's.
    tried: tuple[Term, ...] = ()


@dataclass(frozen=True, slots=True)
class BacktrackRequest:
    """Asks to add a thread to a shared node's backtrack set, unless one of `enough` is in it."""

    path: Path
    node: int
    thread: int
    enough: int
    # Its sleep set, before the node's backtrack set is added. None if sleep sets are not in use.
    asleep: int | None


Branch = ThreadBranch | DecisionBranch
