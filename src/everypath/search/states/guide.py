"""Guides one run along an edge, and on through new states until it comes to a known one.

Most steps are taken at once. The search branches only before those that `checks.py` has shown to
need it, and there it tries every thread but for twins.
"""

from collections.abc import Iterator
from dataclasses import replace

from everypath.model.accesses import Site
from everypath.model.plans import Plan
from everypath.model.runs import Role, Run
from everypath.model.states import Scene
from everypath.search.states.checks import Checks
from everypath.search.states.graph import Edge, Graph, TailSet, Trail
from everypath.search.states.lessons import FOLLOWED, NO_NESTING, Facts, Lessons
from everypath.search.states.tails import entries

# A thread whose turn is over gets this many more steps to finish a locked block.
_GRACE = 100


class RunGuide:
    def __init__(
        self, graph: Graph, lessons: Lessons, facts: Facts, edge: Edge, *, is_shared: bool
    ) -> None:
        self.is_shared = is_shared
        self._graph, self._lessons, self._facts, self.edge = graph, lessons, facts, edge
        self._prefix = list(edge.trail.threads[: edge.steps])
        self._branched = {index for index in edge.trail.branched if index < edge.steps}
        self._choices = list(edge.trail.choices[: edge.choices])
        if edge.thread is not None:
            self._prefix.append(edge.thread)
            self._branched.add(edge.steps)
        if edge.answer is not None:
            self._choices.append(edge.answer)
        # The thread that the search last branched for. To switch from it is a preemption.
        self._last = self._prefix[max(self._branched)] if self._branched else 0
        self._trail = Trail()
        self._own_states: set[bytes] = set()
        self.attempts = 0
        self._racy: set[Site] = set()
        self._grace = _GRACE
        self._followed = lessons.on(FOLLOWED)
        # The run has come back to a state of its own, so it must show that it can end.
        self._is_circling = False

    @property
    def has_doubts(self) -> bool:
        """Whether the run has shown that the graph was built on too few steps, or on old state."""
        return self.attempts != 1 or bool(self._racy)

    @property
    def racy(self) -> set[Site]:
        return self._racy if self.attempts == 1 else set()

    def plan(self, root: Plan) -> Plan:
        return replace(root, prefix=self._prefix, choices=self._choices, guide=self)

    def knows(self, lesson: str) -> bool:
        return lesson in self._lessons.known

    def lessons_on(self, topic: str) -> set[str]:
        return self._lessons.on(topic)

    def learn(self, lesson: str) -> None:
        self._lessons.learn(lesson)

    def begin(self, scene: Scene) -> None:
        self.attempts += 1
        self._scene = scene
        self._branched = {index for index in self._branched if index < len(self._prefix)}
        self._checks = Checks(scene, self._lessons, self._facts, self._prefix, self._branched)
        self._own_steps = len(self._prefix)

    def pick(self, ready: int, early: int, *, overdue: bool) -> int | None:
        steps = self._scene.run.steps
        current = steps[-1].thread if steps else 0
        if self._is_circling:
            return _in_turn(ready or early, current, overdue=overdue)
        self._checks.catch_up()
        if (thread := self._at_once(ready, early, current, overdue=overdue)) is None:
            self._checks.check_blocked()
        if self._lessons.new or self._checks.racy or self.attempts > 1:
            return None
        if thread is None:
            thread = self._branch(ready, early, overdue=overdue)
            if thread is not None:
                self._branched.add(len(steps))
                self._last = thread
        return thread

    def end(self) -> None:
        # A run that was stopped for a lesson may be in the middle of anything.
        if not (self._is_circling or self._lessons.new or self._checks.racy):
            self._checks.catch_up()
            self._checks.check_end()
            for thread in range(len(self._checks.threads)):
                self._close_blocks(thread)
        # The executor keeps its guide, so this would make garbage that only the collector finds.
        self._racy = self._checks.racy
        del self._scene, self._checks

    def diverged(self, run: Run) -> str:
        """Where the run failed to repeat an earlier one, if it did."""
        edge, steps = self.edge, run.steps
        if len(steps) < len(self._prefix):
            return f"step {len(steps) + 1} was taken in one run, and could not be in another"
        if edge.site and (site := steps[edge.steps].site) != edge.site:
            return f"step {edge.steps + 1} was {edge.site} in one run and {site} in another"
        return ""

    def add_run(self, run: Run) -> None:
        """Complete the trail that its edges share, and open the choices that it made."""
        trail = self._trail
        threads = [step.thread for step in run.steps]
        trail.threads = bytes(threads) if len(run.threads) <= 256 else threads
        trail.branched, trail.choices = tuple(self._branched), tuple(run.choices)
        for index, decision in enumerate(run.decisions):
            is_checked = not self._is_circling or decision.steps <= self._own_steps
            if index >= len(self._choices) and is_checked:
                for answer in range(1, decision.options):
                    cost = self._graph.preemptions
                    self._graph.add(Edge(trail, decision.steps, index, cost, answer=answer))

    def rest(self, run: Run) -> Edge:
        """An edge for what is left of a run that time ran out in. Add the run first."""
        last = max(self._branched, default=0)
        if not len(self._prefix) <= last < len(run.steps):
            return self.edge
        choices = sum(decision.steps <= last for decision in run.decisions)
        thread = run.steps[last].thread
        return Edge(self._trail, last, choices, self._graph.preemptions, thread, must_end=True)

    def _at_once(self, ready: int, early: int, current: int, *, overdue: bool) -> int | None:
        """A thread whose next step needs no branch."""
        threads = self._checks.threads
        if overdue and self._grace and any(site for _, site in threads[current].held):
            self._grace, overdue = self._grace - 1, False
        elif overdue:
            self._grace = _GRACE
        if ready >> current & 1 and not overdue and self._is_quiet(current):
            return current
        self._close_blocks(current)
        others = ready & ~(1 << current)
        for thread in _threads(others, after=current):
            if self._is_quiet(thread):
                return thread
        return (
            current
            if overdue and ready and not (others or early) and self._is_quiet(current)
            else None
        )

    def _close_blocks(self, number: int) -> None:
        """The thread stops here. A block whose lock it took at once had to end at once."""
        thread = self._checks.threads[number]
        thread.is_growing = False
        for _, site in thread.held:
            if site:
                self._lessons.learn(site)

    def _is_quiet(self, number: int) -> bool:
        site, role = self._scene.intent(number)
        known, thread = self._lessons.known, self._checks.threads[number]
        if role is Role.ACQUIRE and thread.held:
            return NO_NESTING not in known and (thread.is_growing or site not in known)
        return site not in known and role is not Role.TIMED

    def _branch(self, ready: int, early: int, *, overdue: bool) -> int | None:
        graph, enabled = self._graph, ready | early
        if not enabled & enabled - 1:
            return enabled.bit_length() - 1
        first = _in_turn(ready or early, self._last, overdue=overdue)
        is_free = overdue or not ready >> self._last & 1
        state = self._scene.state()
        if self._lessons.new:
            return None
        if state is None:
            graph.unseen += 1
            for thread in _threads(enabled & ~(1 << first)):
                graph.add(self._edge_for(thread, is_free=is_free))
            return first
        key, kinds = state.key, state.kinds
        tails = graph.numbered(entries(self._checks.threads, state, self._followed))
        one_of_each = {kinds[thread]: thread for thread in _threads(enabled)} | {
            kinds[first]: first
        }
        if key in graph.states:
            graph.lower(key, None if is_free else kinds[first], graph.preemptions)
        else:
            self._own_states.add(key)
        if not graph.reach(key, tails):
            return self._go_on_from_known(key, tails, one_of_each, first)
        for kind, thread in one_of_each.items():
            if thread != first:
                edge = self._edge_for(thread, is_free=is_free)
                edge.key, edge.tails, edge.kind = key, tails, kind
                graph.add(edge)
        return first

    def _go_on_from_known(
        self, key: bytes, tails: TailSet, by_kind: dict[int, int], first: int
    ) -> int | None:
        if key in self._own_states or self.edge.must_end:
            self._is_circling, self._own_steps = True, len(self._scene.run.steps)
            return first
        # An edge that is due saves a run if it is taken from here. But locks are named by who made
        # them, so a cycle in their order is sure to be seen only from one way into the state.
        for edge in self._graph.leaving(key) if not self._facts.order.inner else ():
            if edge.preemptions == self._graph.preemptions and edge.tails <= tails:
                self._graph.close(edge)
                return by_kind[edge.kind]
        return None

    def _edge_for(self, thread: int, *, is_free: bool) -> Edge:
        run, cost = self._scene.run, self._graph.preemptions + (not is_free)
        site = self._scene.intent(thread).site
        return Edge(self._trail, len(run.steps), len(run.decisions), cost, thread, None, site)


def _threads(mask: int, after: int = -1) -> Iterator[int]:
    """Its members, in a circle that starts beyond that thread."""
    for part in (later := mask >> after + 1 << after + 1, mask ^ later):
        while part:
            lowest = part & -part
            yield lowest.bit_length() - 1
            part ^= lowest


def _in_turn(mask: int, last: int, *, overdue: bool) -> int:
    return last if mask >> last & 1 and not overdue else next(_threads(mask, after=last))
