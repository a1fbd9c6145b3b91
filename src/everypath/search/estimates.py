"""How much of the tree is done, as if the children of each node were all the same size.

After Knuth, "Estimating the Efficiency of Backtrack Programs" (1975). A node's later children are
not known until races ask for them, so the estimate runs ahead of the truth.
"""

from everypath.model.runs import ForkKind
from everypath.search.branches import Branch, ForkBranch, Path, Request
from everypath.search.frontier import Frontier

# Beyond this, the estimate would cost a noticeable part of the search.
MOST_BRANCHES = 500


def share_done(frontier: Frontier) -> float | None:
    if len(frontier) > MOST_BRANCHES:
        return None
    return max(0.0, 1 - sum(map(share_beneath, frontier)))


def share_beneath(branch: Branch | Request) -> float:
    if isinstance(branch, ForkBranch):
        forks = branch.path.forks[: branch.fork + 1]
        last_node = forks[-1].steps - 1
    else:
        last_node = branch.node
        forks = [fork for fork in branch.path.forks if fork.steps <= last_node]
    share = 0.5 if isinstance(branch, Request) else 1.0
    for fork in forks:
        if fork.kind is not ForkKind.GIVEN:
            share /= fork.options or 2
    path: Path | None = branch.path
    while path:
        for node, siblings in path.siblings.items():
            if node <= last_node:
                share /= 1 + siblings.bit_count()
        last_node, path = path.first_node - 1, path.parent
    return share
