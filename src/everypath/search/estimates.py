"""How much of the tree is done, as if the children of each node were all the same size.

After Knuth, "Estimating the Efficiency of Backtrack Programs" (1975). A node's later children are
not known until races ask for them, so the estimate runs ahead of the truth.
"""

from collections.abc import Iterable
from itertools import islice, takewhile

from everypath.model.runs import Fork, ForkKind
from everypath.search.branches import Branch, ForkBranch, Path, Request
from everypath.search.frontier import Frontier

# Beyond this, the estimate would cost a noticeable part of the search.
MOST_BRANCHES = 500
_NEGLIGIBLE = 1e-9


def share_done(frontier: Frontier) -> float | None:
    if len(frontier) > MOST_BRANCHES:
        return None
    return max(0.0, 1 - sum(map(share_beneath, frontier)))


def share_beneath(branch: Branch | Request) -> float:
    if isinstance(branch, ForkBranch):
        forks: Iterable[Fork] = islice(branch.path.forks, branch.fork + 1)
        last_node = branch.path.forks[branch.fork].steps - 1
    else:
        last_node = branch.node
        forks = takewhile(lambda fork: fork.steps <= branch.node, branch.path.forks)
    share = 0.5 if isinstance(branch, Request) else 1.0
    for fork in forks:
        if fork.kind is not ForkKind.GIVEN:
            share /= fork.options or 2
        if share < _NEGLIGIBLE:
            return 0.0
    path: Path | None = branch.path
    while path:
        for node, siblings in path.siblings.items():
            if node <= last_node:
                share /= 1 + siblings.bit_count()
            if share < _NEGLIGIBLE:
                return 0.0
        last_node, path = path.first_node - 1, path.parent
    return share
