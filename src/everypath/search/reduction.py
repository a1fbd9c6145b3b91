"""Which threads a race asks the tree to start, and where."""

from collections.abc import Iterator

from everypath.model.runs import preempts
from everypath.search.branches import Path, Request, ThreadBranch
from everypath.search.races import Order, Race


class SourceSets:
    """Source-set DPOR with sleep sets: one complete run for each class of schedules.

    A branch's sleep set holds the siblings that were added before it, finished or not, which is
    why the order in which branches are taken does not matter.
    """

    indirect = False
    cut = False

    def branches(self, path: Path, order: Order, race: Race) -> Iterator[ThreadBranch | Request]:
        node = race.first
        owner = path.owner(node)
        step = owner.steps[node]
        siblings = owner.siblings.get(node, 0)
        covered = step.asleep | siblings | 1 << step.thread
        if race.leads and covered >> race.thread & 1:
            return
        initials, needed = order.initials(race)
        candidates = needed & step.enabled
        if candidates and not initials & covered:
            thread = race.thread if candidates >> race.thread & 1 else candidates.bit_length() - 1
            if owner.shared:
                yield Request(owner, node, thread, initials, covered)
            else:
                owner.siblings[node] = siblings | 1 << thread
                yield ThreadBranch(owner, node, thread, covered)


class BoundedPreemptions:
    """After Coons, Musuvathi and McKinley, "Bounded Partial-Order Reduction" (2013).

    Equivalent schedules differ in their preemptions, so there are no sleep sets, and a race is
    also reversed from the last switch before it, where that costs no more than the run did.
    """

    indirect = True

    def __init__(self, bound: int) -> None:
        self.bound = bound
        self.cut = False

    def branches(self, path: Path, order: Order, race: Race) -> Iterator[ThreadBranch | Request]:
        steps = path.steps
        switch = race.first
        while switch and steps[switch - 1].thread == steps[switch].thread:
            switch -= 1
        for node in dict.fromkeys((race.first, switch)):
            owner = path.owner(node)
            step = owner.steps[node]
            wanted = step.enabled & 1 << race.thread or step.enabled
            wanted &= ~(owner.siblings.get(node, 0) | 1 << step.thread)
            if not wanted:
                continue
            owner.siblings[node] = owner.siblings.get(node, 0) | wanted
            spent = sum(preempts(steps, index, steps[index].thread) for index in range(node))
            for thread in range(wanted.bit_length()):
                if wanted >> thread & 1:
                    if spent + preempts(steps, node, thread) > self.bound:
                        self.cut = True
                    elif owner.shared:
                        yield Request(owner, node, thread, 1 << thread, None)
                    else:
                        yield ThreadBranch(owner, node, thread, 0)
