"""A Python test as the temporal debugger sees it. A state is kept as the moves that lead to it."""

import ast
import linecache
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import takewhile
from typing import Final, NamedTuple, Protocol, TypeVar

from everypath.languages.python.observers.debugger.atoms import Atoms, Vocabulary
from everypath.languages.python.observers.debugger.places import shown
from everypath.model.debug.machines import Phrase, Picture, Refined, Space, State, Stride
from everypath.model.debug.requests import (
    Breakpoints,
    DebugRequest,
    DebugState,
    DebugThread,
    DebugTrace,
    Move,
    Place,
)
from everypath.model.errors import TargetError
from everypath.model.plans import Plan
from everypath.system.file_names import file_name

# Each run goes on for this many steps more than was asked, since they are likely to be asked next.
_AHEAD: Final = 2
_FAR_AHEAD: Final = 100
_SURVEYED: Final = 2_000
_RUN_SECONDS: Final = 10.0
_T = TypeVar("_T")


class Observer(Protocol):
    """Makes watched runs of one test, in another process."""

    path: str
    test: str

    def observe(self, plan: Plan) -> DebugTrace: ...

    def close(self) -> None: ...


class _Point(NamedTuple):
    moves: tuple[Move, ...]
    sight: DebugState


class PythonMachine:
    is_costly = True
    max_states = 10_000

    def __init__(self, observer: Observer, case: Plan | None) -> None:
        self.has_schedule = case is not None
        self._observer = observer
        saved = case or Plan()
        self._plan = Plan((), 0, saved.schedule, saved.choices, saved.inputs, seed=saved.seed)
        self._watch = DebugRequest(observer.path, observer.test, schedule_racy=saved.racy)
        self._racy = saved.racy
        self._vocabulary = Vocabulary()
        self._origin, self._inputs = self._survey()
        self.has_choice_of_start = case is None and bool(self._inputs)

    def origin(self) -> State:
        return self._origin

    def space(self, start: State, atoms: Sequence[Phrase]) -> Space:
        read = Atoms(atoms, self._vocabulary)
        return _settled(lambda: _Space(self, start, read, read.lens(self._racy)))

    def next(self, start: State, process: Phrase) -> Sequence[State]:
        name = self._vocabulary.thread(process, process.text)
        sight: DebugState = start.inside.sight
        threads = [t.name for t in sight.threads if name in t.aliases and t.name in sight.enabled]

        def take() -> list[State]:
            lens = Breakpoints(self._racy, every_line=True)
            space = _Space(self, start, Atoms([], self._vocabulary), lens)
            return [state for thread in threads for state in space.moves(start, thread)]

        return _settled(take)

    def picture(self, state: State) -> Picture:
        watch = replace(self._watch, moves=state.inside.moves, wants_variables=True)
        sight = _settled(
            lambda: self.observe(replace(watch, breakpoints=Breakpoints(self._racy)))
        ).states[0]
        places = tuple((thread.aliases[0], _doing(thread, sight)) for thread in sight.threads)
        values = {name: value for name, (value, _) in sight.variables.items()}
        texts = {name: text for name, (_, text) in sight.variables.items()}
        endings = {"failed": sight.failure, "discarded": "an assumption is false"}
        return Picture(values, texts, places, endings.get(sight.ending, sight.ending))

    def let(self, name: Phrase, value: Phrase) -> None:
        if self.has_schedule:
            raise name.error("a case fixes the inputs. To change one, debug its test")
        if name.text not in self._inputs:
            raise name.error(
                f"there is no such input. They are {', '.join(self._inputs) or 'none'}"
            )
        kind = type(self._inputs[name.text])
        try:
            given = ast.literal_eval(value.text)
        except (SyntaxError, ValueError, TypeError, RecursionError, MemoryError):
            given = None
        if not isinstance(given, int | str | bytes) or type(given) is not kind:
            raise value.error(f"expected a literal of type {kind.__name__}")
        plan = self._plan
        self._plan = replace(plan, inputs={**plan.inputs, name.text: given})
        try:
            origin, inputs = self._survey()
            if inputs.get(name.text) != given:
                raise value.error(f"this is outside the bounds of {name.text}")
        except BaseException:
            self._plan = plan
            raise
        self._origin, self._inputs = origin, inputs

    def words(self) -> list[str]:
        return [*self._vocabulary.threads, *self._vocabulary.variables, *self._inputs]

    def close(self) -> None:
        self._observer.close()

    def look_from(self, moves: tuple[Move, ...], lens: Breakpoints, ahead: int) -> DebugTrace:
        if lens.racy != self._racy:
            raise Refined
        return self.observe(replace(self._watch, moves=moves, breakpoints=lens, ahead=ahead))

    def observe(self, watch: DebugRequest) -> DebugTrace:
        plan = replace(self._plan, racy=self._racy, seconds=_RUN_SECONDS, debug_request=watch)
        sighting = self._observer.observe(plan)
        self._vocabulary.learn(sighting)
        if not sighting.racy <= self._racy:
            self._racy |= sighting.racy
            raise Refined
        if not sighting.states:
            why = sighting.limits[-1] if sighting.limits else "it is not deterministic"
            raise TargetError(f"the test did not repeat its steps: {why}.")
        return sighting

    def _survey(self) -> tuple[State, dict[str, object]]:
        """One whole run shows the inputs, threads and files, and the first races."""
        watch = replace(self._watch, ahead=_SURVEYED)
        sighting = _settled(
            lambda: self.observe(replace(watch, breakpoints=Breakpoints(self._racy)))
        )
        return State(None, None, (), _Point((), sighting.states[0])), sighting.inputs


def _settled(attempt: Callable[[], _T]) -> _T:
    """Try again for as long as runs show new races."""
    while True:
        with suppress(Refined):
            return attempt()


class _Space:
    def __init__(
        self, machine: PythonMachine, start: State, atoms: Atoms, lens: Breakpoints
    ) -> None:
        self.limits: dict[str, None] = {}
        self._machine = machine
        self.is_saved = machine.has_schedule
        self._atoms = atoms
        self._lens = lens
        self._base: tuple[Move, ...] = start.inside.moves
        self._known: dict[tuple[tuple[str, tuple[int, ...]], ...], State] = {}
        self._problems: dict[int, str | None] = {}  # None once that expression has had a value
        self.start = self._reach(self._base, _AHEAD)

    def successors(self, state: State) -> Sequence[State]:
        return [
            after
            for name in sorted(state.inside.sight.enabled)
            for after in self.moves(state, name)
        ]

    def scheduled(self, state: State) -> State | None:
        enabled = state.inside.sight.enabled
        return self._after(state, enabled[0], (), _FAR_AHEAD) if enabled else None

    def moves(self, state: State, thread: str) -> Iterator[State]:
        """One step of a thread, with each way of answering the choices in it."""
        forced: list[tuple[int, ...]] = [()]
        for answers in forced:
            after = self._after(state, thread, answers, _AHEAD)
            yield after
            made = after.inside.sight.choices
            for index, (taken, options) in list(enumerate(made))[len(answers) :]:
                earlier = [answer for answer, _ in made[:index]]
                forced += [(*earlier, other) for other in range(options) if other != taken]

    def check_atoms(self) -> None:
        for index, phrase in enumerate(self._atoms.expressions.values()):
            if problem := self._problems.get(index):
                raise phrase.error(f"this had a value in no state ({problem})")

    def _after(self, state: State, thread: str, answers: tuple[int, ...], ahead: int) -> State:
        return self._reach((*state.inside.moves, Move(thread, answers, self._lens)), ahead)

    def _reach(self, moves: tuple[Move, ...], ahead: int) -> State:
        key = tuple(move[:2] for move in moves[len(self._base) :])
        if key not in self._known:
            sighting = self._machine.look_from(moves, self._lens, ahead)
            self.limits |= dict.fromkeys(sighting.limits)
            later, later_key = moves, key
            for sight in sighting.states:
                self._known.setdefault(later_key, self._state(later, sight))
                for name in sight.enabled[:1]:
                    later, later_key = (
                        (*later, Move(name, (), self._lens)),
                        (*later_key, (name, ())),
                    )
        return self._known[key]

    def _state(self, moves: tuple[Move, ...], sight: DebugState) -> State:
        for index, truth in enumerate(sight.truths):
            problem = self._problems.get(index, "NameError")
            if problem is not None and (isinstance(truth, bool) or problem.startswith("NameError")):
                self._problems[index] = None if isinstance(truth, bool) else truth
        truths = tuple(test(sight) for test in self._atoms.tests)
        mover = next((thread for thread in sight.threads if thread.name == sight.mover), None)
        return State((sight.key, truths), mover and _stride(mover), truths, _Point(moves, sight))


def _stride(thread: DebugThread) -> Stride:
    label = thread.aliases[0]
    if (place := shown(thread.last)) is None:
        return Stride(label, f"{label}:end", f"({label}: end)", "")
    text = _source(place)
    if thread.deed and thread.last[0].is_own:
        text += f"  ({thread.deed})"
    elif not thread.last[0].is_own:
        called = list(takewhile(lambda inner: not inner.is_own, thread.last))[-1]
        text += f"  (in {called.function})"
    return Stride(
        label, f"{label}:{place.line}", f"[{label}: {place.line}]", text, place.path, place.line
    )


def _doing(thread: DebugThread, sight: DebugState) -> str:
    if thread.is_done:
        return "has ended"
    if (place := thread.upcoming) is None:
        return "has stopped" if sight.ending else "is about to end"
    can_move = thread.name in sight.enabled or sight.ending not in ("", "deadlock")
    where = f"{file_name(place.path)}:{place.line}"
    return f"is {'on' if can_move else 'blocked on'} {where}  {_source(place)}"


def _source(place: Place) -> str:
    return linecache.getline(place.path, place.line).strip()
