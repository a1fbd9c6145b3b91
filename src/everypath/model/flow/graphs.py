"""Flow graphs: one for each process, with terms on the nodes."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Final, NamedTuple

from everypath.model.sources import Source, Span
from everypath.model.terms import Operand, Term, variables_in


class NodeKind(StrEnum):
    BEGIN = "begin"
    END = "end"
    CONDITION = "condition"
    WAIT = "wait"
    ASSIGN = "assign"
    ASSERT = "assert"
    NO_OP = "no-op"


_BRACKETS: Final = {"begin": "()", "end": "()", "condition": "<>", "wait": "<>"}


@dataclass(frozen=True, slots=True)
class Guard:
    """What must hold for a node to be evaluated at all, such as that a divisor is not zero."""

    condition: Operand
    error: str  # the type of exception if it does not
    claim: str  # in words, when it holds
    problem: str  # and when it does not


@dataclass(frozen=True, slots=True)
class Annotation:
    condition: Operand
    text: str
    span: Span
    given: Operand = True  # what the language itself guarantees there


@dataclass(frozen=True, slots=True)
class Edge:
    target: int
    annotations: tuple[Annotation, ...] = ()


@dataclass(frozen=True, slots=True)
class Node:
    """One atomic step: its guards, then its test, then all of its assignments at once."""

    kind: NodeKind
    text: str
    span: Span
    test: Operand = True
    guards: tuple[Guard, ...] = ()
    assignments: tuple[tuple[str, Operand], ...] = ()
    result: Operand | tuple[Operand, ...] | None = None  # what a Python function returns here
    number: int = 0
    exits: tuple[Edge, ...] = ()  # a condition has two, the true one first
    body: range | None = None  # the nodes of the loop whose condition this is

    @property
    def reads(self) -> list[str]:
        results = self.result if isinstance(self.result, tuple) else (self.result or 0,)
        guards = [guard.condition for guard in self.guards]
        values = [value for _, value in self.assignments]
        return list(variables_in([self.test, *values, *results, *guards]))

    @property
    def wording(self) -> str:
        return f"(* {self.text} *)" if self.kind is NodeKind.NO_OP else self.text

    def label(self, process: str) -> str:
        brackets = _BRACKETS.get(self.kind, "[]")
        return f"{brackets[0]}{process}: {self.number}{brackets[1]}"


@dataclass(frozen=True, slots=True)
class Graph:
    name: str
    source: Source
    nodes: tuple[Node, ...]


class Visit(NamedTuple):
    """A step of a path: a process takes one of its nodes."""

    process: str
    node: int

    def __str__(self) -> str:
        return f"{self.process}:{self.node}"


@dataclass(frozen=True, slots=True)
class Program:
    language: str
    graphs: Mapping[str, Graph]
    variables: Mapping[str, Term]
    starts: Mapping[str, int] = field(default_factory=dict)
    # A Python function's parameters, and how many of them cannot be passed by keyword.
    parameters: tuple[str, ...] = ()
    positional: int = 0

    def node(self, visit: Visit) -> Node:
        return self.graphs[visit.process].nodes[visit.node]

    def label(self, visit: Visit) -> str:
        return self.node(visit).label(visit.process)

    def process_called(self, name: str) -> str | None:
        return next((known for known in self.graphs if known.lower() == name.lower()), None)
