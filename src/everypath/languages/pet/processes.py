"""A process in mid-run, and whether it can get anywhere."""

from collections.abc import Callable, Mapping
from enum import Enum, auto
from os.path import basename
from typing import TypeAlias

from everypath.languages.pet.instructions import Instruction
from everypath.languages.pet.memory import Memory
from everypath.model.flow.graphs import Graph, NodeKind
from everypath.model.traces import Frame

_Question: TypeAlias = Callable[[Instruction], bool]


class Halt(Enum):
    ENDED = auto()
    FAILED = auto()
    STALLED = auto()  # its wait was false, or a round of its loop changed nothing
    PARKED = auto()  # it was stopped in a loop that would go on


class Process:
    def __init__(self, number: int, graph: Graph, code: list[Instruction]) -> None:
        self.number = number
        self.graph = graph
        self.halt: Halt | None = None
        self.has_moved = False
        self.rounds = 0  # of endless loops
        # The loops that it has come to since it last changed a variable.
        self.idle_since: set[int] = set()
        self._code = code
        self.next = code[0]
        self.advance(True)

    @property
    def place(self) -> str:
        return f"{basename(self.graph.source.path)}:{self.next.node.span.line}"

    @property
    def frame(self) -> Frame:
        node, source = self.next.node, self.graph.source
        return Frame(source.path, node.span.line, self.graph.name, node.text)

    def advance(self, holds: bool) -> None:
        self.next = self._code[self.next.successor(holds)]
        if self.next.node.kind is NodeKind.END:
            self.halt = Halt.ENDED

    def wake(self) -> None:
        """A variable has changed."""
        self.idle_since.clear()
        if self.halt is Halt.STALLED:
            self.halt = None

    def seems_stalled(self, values: Mapping[str, int]) -> bool:
        """For these inputs. It decides only which thread to try first."""
        return bool(self._stall(*_on_values(values)))

    def stall(self, memory: Memory) -> list[Instruction]:
        """The wait or round that holds it up, for all inputs that come this way; empty if none."""
        return self._stall(
            lambda step: bool(memory.broken_guard(step)) or memory.would_change(step), memory.holds
        )

    def _stall(self, acts: _Question, holds: _Question) -> list[Instruction]:
        first = self.next
        if first.node.kind is NodeKind.WAIT:
            return [] if acts(first) or holds(first) else [first]
        return [] if first.node.body is None else _idle_round(self._code, first, acts, holds)


def spins(code: list[Instruction], first: Instruction, values: Mapping[str, int]) -> bool:
    """Whether a process here goes round for as long as no other changes a variable."""
    steps = _idle_round(code, first, *_on_values(values))
    return bool(steps) and is_waiting(steps)


def _on_values(values: Mapping[str, int]) -> tuple[_Question, _Question]:
    def acts(step: Instruction) -> bool:
        return bool(
            step.broken_guard(values) or (step.target and step.value(values) != values[step.target])
        )

    return acts, lambda step: step.test(values)


def _idle_round(
    code: list[Instruction], first: Instruction, acts: _Question, holds: _Question
) -> list[Instruction]:
    """The steps that lead back to the first with nothing changed; empty if none do."""
    step = first
    visited: dict[int, Instruction] = {}
    while step.node.number not in visited:
        visited[step.node.number] = step
        if step.node.kind is NodeKind.END or acts(step):
            break
        if not (outcome := holds(step)) and step.node.kind is not NodeKind.CONDITION:
            break
        if (step := code[step.successor(outcome)]) is first:
            return list(visited.values())
    return []


def is_waiting(stall: list[Instruction]) -> bool:
    """A round of `while true` that changes nothing is idle: it waits for nothing, and can move."""
    # Of the loops in a round, the one that it goes round is numbered last. It leaves the others.
    last = max(stall, key=lambda step: step.node.number)
    return last.node.kind is NodeKind.WAIT or bool(last.reads)
