"""The temporal stack: each step starts where the one below it ends, and can be found again."""

from collections import Counter
from collections.abc import Callable, Hashable, Iterator
from dataclasses import dataclass, replace

from everypath.model.debug.machines import Machine, Phrase, Picture, Refined, State
from everypath.model.debug.results import Finding, Outcome, TemporalStep
from everypath.model.errors import EverypathError
from everypath.temporal.formulas import parse
from everypath.temporal.options import Settings
from everypath.temporal.searches import Answer, Answers, Search


class _Query:
    """The search for one formula from one state, and the answers that it has given."""

    def __init__(self, machine: Machine, start: State, phrase: Phrase) -> None:
        self._machine = machine
        self._start = start
        self._phrase = phrase
        self._formula, self._atoms = parse(phrase)
        self._space = machine.space(start, self._atoms)
        self._given = Counter[Hashable]()
        self._ends: set[Hashable] = set()
        self._under_way: tuple[Settings, Search, Answers] | None = None

    def resume(self, settings: Settings, cancelled: Callable[[], bool]) -> Answer | Finding:
        """If the options have changed it starts again, and skips the answers that it gave."""
        if settings.min > settings.max:
            raise EverypathError(f"min is {settings.min}, which is above max, {settings.max}.")
        found = self._next(settings, cancelled)
        if isinstance(found, list) or self._given or found.outcome is Outcome.INTERRUPTED:
            return found
        if found.outcome is not Outcome.NONE and settings.search != "bfs":
            # Only a search of each state once can show that there is no answer at any length.
            breadth_first = _Query(self._machine, self._start, self._phrase)
            sure = breadth_first._next(replace(settings, search="bfs"), cancelled)
            found = sure if isinstance(sure, Finding) and sure.outcome is Outcome.NONE else found
        self._space.check_atoms()
        return found

    def _next(self, settings: Settings, cancelled: Callable[[], bool]) -> Answer | Finding:
        visited, search_options = 0, replace(settings, states=0)
        while True:
            if self._under_way is None or self._under_way[0] != search_options:
                search = Search(self._space, self._formula, settings)
                self._under_way = search_options, search, self._fresh_answers(search, settings)
            _, search, answers = self._under_way
            try:
                for answer in answers:
                    visited += 1
                    if answer:
                        return answer
                    if cancelled():
                        return Finding(Outcome.INTERRUPTED)
                    if visited >= settings.states:
                        return Finding(Outcome.STATES, settings.states)
            except Refined:
                self._space, self._under_way = self._machine.space(self._start, self._atoms), None
                continue
            except BaseException:
                self._under_way = None  # a generator that has raised would look exhausted
                raise
            limits = tuple(self._space.limits)
            if search.is_cut:
                return Finding(Outcome.LENGTH, settings.max, limits)
            return Finding(Outcome.LIMITED if limits else Outcome.NONE, limits=limits)

    def _fresh_answers(self, search: Search, settings: Settings) -> Answers:
        for answers in search.passes(is_costly=self._machine.is_costly):
            met = Counter[Hashable]()
            for answer in answers:
                if answer is None or (answer[-1].key in self._ends and not settings.same_end):
                    yield None
                    continue
                steps = tuple((state.stride, state.key) for state in answer[1:])
                met[steps] += 1
                is_fresh = self._given[steps] < (met[steps] if settings.repeats else 1)
                if is_fresh:
                    self._given[steps] += 1
                    self._ends.add(answer[-1].key)
                yield answer if is_fresh else None


@dataclass(frozen=True, slots=True, eq=False)
class _Entry:
    shown: TemporalStep
    states: list[State]  # after each of its steps
    end: State
    others: _Query | Iterator[State]


class TemporalStack:
    def __init__(self, machine: Machine) -> None:
        self.machine = machine
        self.settings = Settings(states=min(machine.max_states, Settings().states))
        self._entries: list[_Entry] = []

    @property
    def steps(self) -> list[TemporalStep]:
        return [entry.shown for entry in self._entries]

    @property
    def picture(self) -> Picture:
        return self._entries[-1].shown.end if self._entries else self.machine.picture(self._here)

    @property
    def states(self) -> list[State]:
        """The start, and the state after each program step on the stack."""
        return [self.machine.origin(), *(s for e in self._entries for s in e.states if s.stride)]

    def step(self, formula: Phrase, cancelled: Callable[[], bool] = lambda: False) -> Finding:
        query = _Query(self.machine, self._here, formula)
        found = query.resume(self.settings, cancelled)
        if isinstance(found, Finding):
            return found
        self._entries.append(self._entry(formula.text, found[1:], found[-1], query))
        return Finding(Outcome.FOUND)

    def next(self, process: Phrase) -> Finding:
        states = iter(self.machine.next(self._here, process))
        if (state := next(states, None)) is None:
            return Finding(Outcome.NONE)
        self._entries.append(self._entry(f"next {process.text}", [state], state, states))
        return Finding(Outcome.FOUND)

    def other(self, cancelled: Callable[[], bool] = lambda: False) -> Finding:
        """With no other way, the step is popped. A search that was only stopped keeps it."""
        top = self._top()
        found: Answer | Finding
        if isinstance(top.others, _Query):
            found = top.others.resume(self.settings, cancelled)
        else:
            found = [top.end, state] if (state := next(top.others, None)) else Finding(Outcome.NONE)
        if isinstance(found, list):
            self._entries[-1] = self._entry(top.shown.formula, found[1:], found[-1], top.others)
            return Finding(Outcome.FOUND)
        if found.outcome not in (Outcome.STATES, Outcome.INTERRUPTED):
            self.pop()
        return found

    def pop(self) -> None:
        self._entries.remove(self._top())

    def let(self, name: Phrase, value: Phrase) -> None:
        """Every step started from the old value, so the stack is emptied."""
        self.machine.let(name, value)
        self._entries.clear()

    @property
    def _here(self) -> State:
        return self._entries[-1].end if self._entries else self.machine.origin()

    def _top(self) -> _Entry:
        if not self._entries:
            raise EverypathError("the stack is empty. Take a step first, as in `step F deadlock`.")
        return self._entries[-1]

    def _entry(
        self, formula: str, states: list[State], end: State, others: _Query | Iterator[State]
    ) -> _Entry:
        strides = tuple(state.stride for state in states if state.stride)
        return _Entry(
            TemporalStep(formula, strides, self.machine.picture(end)), states, end, others
        )
