"""How much of the tree is done, as if the children of each node were all the same size.

After Knuth, "Estimating the Efficiency of Backtrack Programs" (1975). A node's later children are
not known until races ask for them, so the estimate runs ahead of the truth.
"""

from collections.abc import Iterable
from itertools import islice, takewhile

from everypath.model.runs import Decision, DecisionKind
from everypath.search.dpor.frontier import Frontier
from everypath.search.dpor.nodes import BacktrackRequest, Branch, DecisionBranch, Path

# Beyond this, the estimate would cost a noticeable part of the search.
MAX_BRANCHES = 500
_NEGLIGIBLE = 1e-9


def share_done(frontier: Frontier, *, at_any_cost: bool = False) -> float | None:
    if len(frontier) > MAX_BRANCHES * (10 if at_any_cost else 1):
        return None
    return max(0.0, 1 - sum(map(share_beneath, frontier)))


def share_beneath(branch: Branch | BacktrackRequest) -> float:
    if isinstance(branch, DecisionBranch):
        decisions: Iterable[Decision] = islice(branch.path.decisions, branch.decision + 1)
        last_node = branch.path.decisions[branch.decision].steps - 1
    else:
        last_node = branch.node
        decisions = takewhile(lambda decision: decision.steps <= branch.node, branch.path.decisions)
    share = 0.5 if isinstance(branch, BacktrackRequest) else 1.0
    for decision in decisions:
        if decision.kind is not DecisionKind.ASSUMPTION:
            share /= decision.options or 2
        if share < _NEGLIGIBLE:
            return 0.0
    path: Path | None = branch.path
    while path:
        for node, backtrack in path.backtrack.items():
            if node <= last_node:
                share /= 1 + backtrack.bit_count()
            if share < _NEGLIGIBLE:
                return 0.0
        last_node, path = path.first_node - 1, path.parent
    return share
