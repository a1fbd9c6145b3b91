"""A PET program as the temporal debugger sees it: a state is a tuple, and a step is a node."""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from typing import Final, NamedTuple, TypeAlias

from lark import Token

from everypath.languages.pet.expressions import Expressions
from everypath.languages.pet.instructions import Instruction, instructions
from everypath.languages.pet.parsing import error_at, parse
from everypath.languages.pet.processes import spins
from everypath.languages.pet.programs import constant
from everypath.model.debug.machines import Phrase, Picture, Space, State, Stride
from everypath.model.errors import EverypathError
from everypath.model.flow.graphs import NodeKind, Program, Visit
from everypath.model.plans import Plan
from everypath.model.sources import Source, SourceError
from everypath.model.terms import Term
from everypath.solver.computing import compiled, within_limit

_AT: Final = re.compile(r"""["']?([\w.-]+)["']?\s+at\b\s*(.*)""", re.IGNORECASE | re.DOTALL)
_ENDED: Final = -1
_MAX_NUMBERS: Final = 25_000_000  # in all the states of one search, which are kept


class _Core(NamedTuple):
    last: tuple[int, ...]  # for each process, the node that it took last
    upcoming: tuple[int, ...]
    values: tuple[int, ...]
    failure: str = ""


_Test: TypeAlias = Callable[[_Core, Mapping[str, int]], bool]


class PetMachine:
    is_costly = False

    def __init__(self, program: Program, case: Plan | None) -> None:
        self.program = program
        self.code = [instructions(graph) for graph in program.graphs.values()]
        self.schedule = case.schedule if case else ()
        self._processes = list(program.graphs)
        self._variables = {name.lower(): name for name in program.variables}
        self.max_states = max(1, _MAX_NUMBERS // (3 * len(self.code) + len(program.variables) + 1))
        self._is_case = case is not None
        self.has_choice_of_start = case is None and bool(program.variables)
        self._starts = dict.fromkeys(program.variables, 0)
        inputs = case.inputs if case else {}
        self._starts |= {
            n: v for n, v in inputs.items() if n in self._starts and isinstance(v, int)
        }
        self._starts |= program.starts
        self._strides = [
            [
                Stride(name, str(Visit(name, node.number)), node.label(name), node.wording)
                for node in graph.nodes
            ]
            for name, graph in program.graphs.items()
        ]

    def origin(self) -> State:
        upcoming = tuple(code[0].successor(True) for code in self.code)
        zeros = (0,) * len(upcoming)
        return State(_Core(zeros, upcoming, tuple(self._starts.values())), None, (), zeros)

    def space(self, start: State, atoms: Sequence[Phrase]) -> Space:
        try:
            return _Space(self, start, [self._test(atom) for atom in atoms])
        except OverflowError as error:
            raise EverypathError(f"{error}.") from None

    def next(self, start: State, process: Phrase) -> Sequence[State]:
        name = self._processes[self._process(process, process.text)]
        states = _Space(self, start, []).successors(start)
        return [state for state in states if state.stride and state.stride.process == name]

    def picture(self, state: State) -> Picture:
        core = _core(state)
        values = self.values(core)
        places = []
        for code, strides, number in zip(self.code, self._strides, core.upcoming, strict=True):
            stride = strides[number]
            verb = _hold_up(code, number, values) or "is before"
            doing = "has ended" if number == _ENDED else f"{verb} {stride.label} {stride.text}"
            places.append((stride.process, doing))
        ending = "deadlock" * self._is_deadlock(core, values) or "terminated" * _is_over(core)
        texts = {name: str(value) for name, value in values.items()}
        return Picture(dict(values), texts, tuple(places), core.failure or ending)

    def let(self, name: Phrase, value: Phrase) -> None:
        if self._is_case:
            raise name.error("a case fixes the start values. To change one, debug its .pet files")
        if name.text.lower() not in self._variables:
            raise name.error(self._no_variable(name.text))
        with _reading(value) as source:
            number = constant(source, parse(source, "expression"))
        self._starts[self._variables[name.text.lower()]] = number

    def words(self) -> list[str]:
        return [*self._processes, *self.program.variables]

    def close(self) -> None:
        pass

    def values(self, core: _Core) -> dict[str, int]:
        return dict(zip(self._starts, core.values, strict=True))

    def take(
        self, core: _Core, index: int, values: Mapping[str, int]
    ) -> tuple[_Core, Stride] | None:
        """A step that fails is taken, and nothing follows it."""
        number = core.upcoming[index]
        if number == _ENDED or core.failure or (step := self.code[index][number]).blocks(values):
            return None
        stride, changed, following, failure = self._strides[index][number], core.values, number, ""
        if guard := step.broken_guard(values):
            failure = f"{stride.process} failed: {guard.problem}"
        elif not (holds := step.test(values)) and step.node.kind is NodeKind.ASSERT:
            failure = f"{stride.process} failed: {step.node.text}"
        else:
            following = step.successor(holds)
            if step.target:
                changed = tuple({**values, step.target: within_limit(step.value(values))}.values())
        last, upcoming = _with(core.last, index, number), _with(core.upcoming, index, following)
        return _Core(last, upcoming, changed, failure), stride

    def _is_deadlock(self, core: _Core, values: Mapping[str, int]) -> bool:
        pairs = zip(self.code, core.upcoming, strict=True)
        return not _is_over(core) and all(n == _ENDED or _hold_up(c, n, values) for c, n in pairs)

    def _test(self, atom: Phrase) -> _Test:
        match atom.text.lower():
            case "deadlock":
                return self._is_deadlock
            case "terminated":
                return lambda core, _: _is_over(core)
            case "failed":
                return lambda core, _: bool(core.failure)
        if found := _AT.fullmatch(atom.text):
            index = self._process(atom, found[1])
            last = len(self.code[index]) - 1
            if not (found[2].isdecimal() and len(found[2]) < 10 and int(found[2]) <= last):
                problem = f"expected a node of {self._processes[index]}, from 0 to {last}"
                raise atom.error(problem, found.start(2))
            number = int(found[2])
            return lambda core, _: core.last[index] == number
        if re.match(r"(?i)(x|wx|f|g)\s+(?!mod\b|div\b)[\w(]", atom.text):
            raise atom.error("the temporal operators are capitals: X, WX, F, G, U and V")
        with _reading(atom) as source:

            def variable(name: Token) -> Term:
                if name.lower() not in self._variables:
                    raise error_at(source, name, self._no_variable(name))
                return self.program.variables[self._variables[name.lower()]]

            expressions = Expressions(source, variable)
            holds = compiled(expressions.claim(parse(source, "expression")))
        for guard in expressions.guards:
            if guard.condition is False:
                raise atom.error(f"division by zero: {guard.problem}")
        return lambda _, values: bool(holds(values))

    def _process(self, phrase: Phrase, name: str) -> int:
        if (known := self.program.process_called(name)) is None:
            raise phrase.error(f"there is no such process. They are {', '.join(self._processes)}")
        return self._processes.index(known)

    def _no_variable(self, name: str) -> str:
        return f"there is no variable {name}. They are {', '.join(self._starts) or 'none'}"


class _Space:
    """A state's `inside` counts the steps of each process, which places it in a case's schedule."""

    def __init__(self, machine: PetMachine, start: State, tests: list[_Test]) -> None:
        self.limits: dict[str, None] = {}
        self._machine = machine
        self.is_saved = bool(machine.schedule)
        self._tests = tests
        self.start = self._state(_core(start), start.stride, start.inside)

    def successors(self, state: State) -> Sequence[State]:
        core, found = _core(state), []
        values = self._machine.values(core)
        for index, count in enumerate(state.inside):
            try:
                if taken := self._machine.take(core, index, values):
                    found.append(self._state(*taken, _with(state.inside, index, count + 1)))
            except OverflowError as error:
                self.limits[str(error)] = None
        return found

    def scheduled(self, state: State) -> State | None:
        options = {s.stride.process: s for s in self.successors(state) if s.stride}
        taken = Counter(dict(zip(self._machine.program.graphs, state.inside, strict=True)))
        for name in self._machine.schedule:
            taken[name] -= 1
            if taken[name] < 0 and name in options:
                return options[name]
        return next(iter(options.values()), None)

    def check_atoms(self) -> None:
        pass

    def _state(self, core: _Core, stride: Stride | None, counts: tuple[int, ...]) -> State:
        values = self._machine.values(core)
        return State(core, stride, tuple([test(core, values) for test in self._tests]), counts)


@contextmanager
def _reading(phrase: Phrase) -> Iterator[Source]:
    """Errors in it point into the whole line that was typed."""
    try:
        yield Source("", phrase.text)
    except SourceError as error:
        raise phrase.error(error.problem, error.column - 1) from None


def _core(state: State) -> _Core:
    assert isinstance(state.key, _Core)
    return state.key


def _hold_up(code: list[Instruction], number: int, values: Mapping[str, int]) -> str:
    """How a process waits for the others, in words; empty if it does not."""
    with suppress(OverflowError):
        if code[number].blocks(values):
            return "is blocked at"
        if spins(code, code[number], values):
            return "spins at"
    return ""


def _is_over(core: _Core) -> bool:
    return all(number == _ENDED for number in core.upcoming)


def _with(numbers: tuple[int, ...], index: int, number: int) -> tuple[int, ...]:
    return (*numbers[:index], number, *numbers[index + 1 :])
