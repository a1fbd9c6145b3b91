"""Which threads a race adds to the backtrack sets, and at which nodes."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from typing import TypeAlias

from everypath.model.runs import preempts
from everypath.search.dpor.happens_before import HappensBefore, Race
from everypath.search.dpor.nodes import BacktrackRequest, Path, ThreadBranch

Opened: TypeAlias = tuple[Race, ThreadBranch | BacktrackRequest]


class SourceSets:
    """Source-set DPOR with sleep sets: one complete run for each class of schedules.

    A branch's sleep set holds the threads that joined its node's backtrack set before it, whether
    or not their subtrees are finished. So branches may be taken in any order.
    """

    indirect = False
    cut = False

    def branches(self, path: Path, order: HappensBefore) -> Iterator[Opened]:
        for race in order.races:
            node = race.first
            owner = path.owner(node)
            step = owner.steps[node]
            backtrack = owner.backtrack.get(node, 0)
            covered = step.asleep | backtrack | 1 << step.thread
            if race.is_initial and covered >> race.thread & 1:
                continue
            initials, needed = order.initials(race)
            candidates = needed & step.enabled
            if not candidates or initials & covered:
                continue
            thread = race.thread if candidates >> race.thread & 1 else candidates.bit_length() - 1
            if owner.shared:
                yield race, BacktrackRequest(owner, node, thread, initials, covered)
            else:
                owner.backtrack[node] = backtrack | 1 << thread
                yield race, ThreadBranch(owner, node, thread, covered)


class BoundedPreemptions:
    """After Coons, Musuvathi and McKinley, "Bounded Partial-Order Reduction" (2013).

    Equivalent schedules differ in their preemptions, so there are no sleep sets, and a race is
    also reversed from the last switch before it, where that costs no more than the run did.
    """

    indirect = True

    def __init__(self, bound: int) -> None:
        self.bound = bound
        self.cut = False

    def branches(self, path: Path, order: HappensBefore) -> Iterator[Opened]:
        steps = path.steps
        switches = [
            i for i, step in enumerate(steps) if not i or steps[i - 1].thread != step.thread
        ]
        preemptions = [i for i in switches if preempts(steps, i, steps[i].thread)]
        for race in order.races:
            switch = switches[bisect_right(switches, race.first) - 1]
            for node in dict.fromkeys((race.first, switch)):
                for branch in self._start(path, node, race, bisect_left(preemptions, node)):
                    yield race, branch

    def _start(
        self, path: Path, node: int, race: Race, spent: int
    ) -> Iterator[ThreadBranch | BacktrackRequest]:
        """`spent` counts the preemptions above the node."""
        owner = path.owner(node)
        step = owner.steps[node]
        wanted = step.enabled & 1 << race.thread or step.enabled
        wanted &= ~(owner.backtrack.get(node, 0) | 1 << step.thread)
        if wanted:
            owner.backtrack[node] = owner.backtrack.get(node, 0) | wanted
        for thread in range(wanted.bit_length()):
            if wanted >> thread & 1:
                if spent + preempts(path.steps, node, thread) > self.bound:
                    self.cut = True
                elif owner.shared:
                    yield BacktrackRequest(owner, node, thread, 1 << thread, None)
                else:
                    yield ThreadBranch(owner, node, thread, 0)
