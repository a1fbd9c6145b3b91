"""The states that serial calls bring the object to, and each call's footprint in each of them."""

from collections.abc import Callable, Hashable, Sequence, Set
from itertools import product
from typing import NamedTuple

from everypath.model.accesses import Site
from everypath.model.runs import Ending, Run
from everypath.model.scenarios import WATCHING, History, Move
from everypath.search.linearizability.choosing import Choice
from everypath.search.linearizability.movers import Movers
from everypath.search.linearizability.values import raised_by

# A state goes by the calls that first led to it.
State = tuple[str, ...]


class Stale(Exception):
    """Footprints that have been used are out of date, as when a call first assigns a global."""


class _Edge(NamedTuple):
    footprint: int
    target: State | None  # None if the call does not return
    watched: int


class SerialStates:
    def __init__(
        self,
        watch: Callable[[State, frozenset[Site]], Run],
        choice: Choice,
        movers: Movers,
        racy: frozenset[Site],
    ) -> None:
        """`watch` makes those calls, with steps at those sites."""
        self._watch, self._choice, self._movers = watch, choice, movers
        self.calls = choice.calls
        self.last_calls = [*choice.only_last, *choice.calls]
        self._racy = racy | {WATCHING}
        self._edges: dict[tuple[State, str], _Edge] = {}
        self._by_key: dict[bytes, State] = {}
        self._layers: list[dict[State, State]] = [{(): ()}]
        self._written: set[tuple[Hashable, Hashable]] = set()
        # By call: what it has raised, until it has once done anything else.
        self.always_raises: dict[str, str] = {}
        if (history := watch((), self._racy).history) and history.state:
            self._by_key[history.state] = ()

    def __len__(self) -> int:
        return len(self._by_key)

    def layer(self, depth: int) -> dict[State, State]:
        """The states that take this many calls and no fewer, each with such calls."""
        while len(self._layers) <= depth:
            found: dict[State, State] = {}
            calls = [*self.calls, *self._choice.only_first]
            for (state, way), call in product(self._layers[-1].items(), calls):
                if call in self._choice.only_first and call in way:
                    continue
                target = self._edge(state, call).target
                if target is not None and not any(target in each for each in self._layers):
                    found.setdefault(target, (*way, call))
            self._layers.append(found)
        return self._layers[depth]

    def by_call(self, calls_in_all: int) -> dict[str, set[int]]:
        """Each call's footprints, in any serial order of up to that many."""
        states = [state for depth in range(calls_in_all) for state in self.layer(depth)]
        return {call: {self._edge(s, call).footprint for s in states} for call in self.calls}

    def by_thread(self, state: State, threads: Sequence[Sequence[str]]) -> list[set[int]]:
        """The footprints of each thread's calls, in any serial order from that state."""
        footprints: list[set[int]] = [set() for _ in threads]
        pending = [(state, (0,) * len(threads))]
        for here, made in pending:
            for at, calls in enumerate(threads):
                if made[at] < len(calls):
                    edge = self._edge(here, calls[made[at]])
                    footprints[at].add(edge.footprint)
                    if not edge.footprint:
                        return footprints
                    onward = (*made[:at], made[at] + 1, *made[at + 1 :])
                    if edge.target is not None and (edge.target, onward) not in pending:
                        pending.append((edge.target, onward))
        return footprints

    def reading_calls(self) -> list[str]:
        """Those that have changed no state so far."""
        changing = {call for (state, call), edge in self._edges.items() if edge.target != state}
        return [call for call in self.last_calls if call not in changing]

    def waiting_calls(self) -> set[str]:
        return {call for (_, call), edge in self._edges.items() if edge.target is None}

    def telling_calls(self) -> list[str]:
        """The others, with those that may wait at the end, and then the reading ones."""
        waiting, reading = self.waiting_calls(), self.reading_calls()
        writing = [call for call in self.calls if call not in reading]
        return [*sorted(writing, key=waiting.__contains__), *reading]

    def take_steps_at(self, racy: Set[Site]) -> bool:
        """Returns whether any is new. Footprints are comparable only under the same modes."""
        if is_new := not racy <= self._racy:
            self._racy |= racy
            self._edges.clear()
        return is_new

    def _edge(self, state: State, call: str) -> _Edge:
        if (state, call) in self._edges:
            return self._edges[state, call]
        run = self._watch((*state, call), self._racy)
        if self.take_steps_at(run.racy):
            raise Stale
        history = run.history or History()
        outcome = history.outcomes.get(len(state))
        target: State | None = None
        events = history.footprint
        changes = [e.touches for e in events or () if e.move in (Move.STEP, Move.LOGGED)]
        written = {(name, part) for touches in changes for name, part, writes in touches if writes}
        if run.ending is Ending.COMPLETE and outcome and outcome.ended:
            target = (*state, call)
            if history.state and not run.decisions:
                target = self._by_key.setdefault(history.state, target)
            elif events is not None and not written:
                target = state
            if self.always_raises.get(call, True):
                self.always_raises[call] = raised_by(outcome.value)
        edge = _Edge(self._movers.number(events), target, history.watched)
        self._edges[state, call] = edge
        if not written <= self._written:
            self._written |= written
            if older := [key for key, each in self._edges.items() if each.watched < edge.watched]:
                for key in older:
                    del self._edges[key]
                raise Stale
        return edge
