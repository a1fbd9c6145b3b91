"""Searches pairs of a state and what is left of a formula, for sequences that satisfy it.

After Gunter and Peled, "Tracing the Executions of Concurrent Programs" (2002). Each search is a
generator, so that it can be resumed. It gives None for a pair that is not an answer, which lets its
caller count them and stop it.
"""

from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from typing import Final, TypeAlias

from everypath.model.debug.machines import Space, State
from everypath.temporal.automata import Automaton, Remainder
from everypath.temporal.formulas import Formula
from everypath.temporal.options import Settings

_SHORTEST_FIRST: Final = 500

# The start, and then the state after each step.
Answer: TypeAlias = list[State]
Answers: TypeAlias = Iterator[Answer | None]


@dataclass(slots=True, eq=False)
class _Pair:
    state: State
    remainder: Remainder
    length: int
    is_answer: bool
    parent: "_Pair | None"

    def answer(self) -> Answer | None:
        states: Answer = []
        pair = self if self.is_answer else None
        while pair:
            states.append(pair.state)
            pair = pair.parent
        return states[::-1] or None


class Search:
    def __init__(self, space: Space, formula: Formula, settings: Settings) -> None:
        self.is_cut = False  # by the bound on length
        self._space = space
        self._settings = settings
        self._automaton = Automaton(formula, repeats=settings.repeats)

    def passes(self, *, is_costly: bool) -> list[Answers]:
        """A later pass may give an earlier one's answers again."""
        match self._settings.search:
            case "dfs":
                rest = [self._depth_first()]
            case "stateless":
                rest = [self._deepening()]
            case "all" if self._settings.same_end:
                # An answer with a step added is often an answer too, and the least telling one.
                rest = [self._every_path(extends=False), self._every_path(extends=True)]
            case _:
                # With one answer for each end, every path gives what every state does.
                rest = [self._breadth_first(extensions_last=is_costly)]
                if is_costly and not self._space.is_saved:
                    # A large test's later lines are out of reach level by level, but not by a run.
                    return [islice(rest[0], _SHORTEST_FIRST), self._along_the_schedule(), *rest]
        return [self._along_the_schedule()] * self._space.is_saved + rest

    def _along_the_schedule(self) -> Answers:
        pairs = self._arrive(self._space.start, None)
        while pairs and pairs[0].length <= self._settings.max:
            yield from (pair.answer() for pair in pairs)
            state = self._space.scheduled(pairs[0].state)
            if state is None or any(pair.is_answer for pair in pairs):
                return
            pairs = list({c.remainder: c for p in pairs for c in self._arrive(state, p)}.values())

    def _arrive(self, state: State, parent: _Pair | None) -> list[_Pair]:
        remainder, length = (
            (parent.remainder, parent.length + 1) if parent else (self._automaton.whole, 0)
        )
        return [
            _Pair(state, left, length, may_end and length >= self._settings.min, parent)
            for may_end, left in self._automaton.advance(remainder, state.truths)
        ]

    def _children(self, pair: _Pair) -> list[_Pair]:
        states = self._space.successors(pair.state)
        return [child for state in states for child in self._arrive(state, pair)]

    def _identity(self, pair: _Pair) -> object:
        return pair.state.key, pair.remainder, min(pair.length, self._settings.min)

    def _breadth_first(self, *, extensions_last: bool) -> Answers:
        seen: set[object] = set()
        queue: deque[_Pair] = deque()
        extended: deque[_Pair] = deque()
        arrivals = self._arrive(self._space.start, None)
        while True:
            for pair in arrivals:
                is_new = self._identity(pair) not in seen
                if pair.length > self._settings.max:
                    self.is_cut |= is_new or pair.is_answer
                    continue
                if is_new:
                    seen.add(self._identity(pair))
                    (extended if extensions_last and pair.is_answer else queue).append(pair)
                yield pair.answer()
            if not (queue or extended):
                return
            arrivals = self._children((queue or extended).popleft())

    def _depth_first(self) -> Answers:
        lengths: dict[object, int] = {}
        stack = self._arrive(self._space.start, None)[::-1]
        while stack:
            pair = stack.pop()
            before = lengths.get(self._identity(pair))
            if pair.length > self._settings.max:
                self.is_cut |= before is None or pair.is_answer
                continue
            yield pair.answer()
            # Once the bound has cut something off, a shorter way to a pair may get further.
            if before is None or (self.is_cut and pair.length < before):
                lengths[self._identity(pair)] = pair.length
                stack += reversed(self._children(pair))

    def _every_path(self, *, extends: bool) -> Answers:
        """Each layer keeps a pair once, with all the ways into it, and paths are read backwards."""
        twins: dict[_Pair, list[_Pair]] = {}
        arrivals = self._arrive(self._space.start, None)
        while arrivals and arrivals[0].length <= self._settings.max:
            layer: dict[object, list[_Pair]] = {}
            for pair in arrivals:
                if extends or not pair.is_answer:
                    layer.setdefault(self._identity(pair), []).append(pair)
                yield None
            # The ends take turns, so that one with many ways to it does not hide the others.
            ends = deque(_paths_to(pair, twins) for pair in arrivals if pair.is_answer)
            while ends:
                if answer := next(paths := ends.popleft(), None):
                    ends.append(paths)
                    yield answer
            twins |= {ways_in[0]: ways_in for ways_in in layer.values()}
            arrivals = [child for ways_in in layer.values() for child in self._children(ways_in[0])]
        self.is_cut = bool(arrivals)

    def _deepening(self) -> Answers:
        """Keeps nothing but the sequence that it is on."""
        for length in range(self._settings.max + 2):
            is_reached = False
            trail: list[object] = []
            stack = self._arrive(self._space.start, None)[::-1]
            while stack:
                pair = stack.pop()
                del trail[pair.length :]
                is_loop = not self._settings.same_end and self._identity(pair) in trail
                if is_loop and not pair.is_answer:
                    continue
                is_reached |= pair.length == length
                if is_reached and length > self._settings.max:
                    self.is_cut = True
                    return
                yield pair.answer() if pair.length == length else None
                if pair.length < length and not is_loop:
                    trail.append(self._identity(pair))
                    stack += reversed(self._children(pair))
            if not is_reached:
                return


def _paths_to(end: _Pair, twins: dict[_Pair, list[_Pair]]) -> Answers:
    backwards: Answer = []
    stack = [end]
    while stack:
        pair = stack.pop()
        del backwards[end.length - pair.length :]
        backwards.append(pair.state)
        if pair.parent:
            stack += reversed(twins[pair.parent])
        else:
            yield backwards[::-1]
