"""Tells the executor what a run has learnt about its inputs, each fact once."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from typing import NoReturn, Protocol, TypeAlias

from everypath.model.limits import LimitKind
from everypath.model.runs import DecisionKind
from everypath.model.terms import Operand, Term, negate


class Host(Protocol):
    """The run, as inputs see it."""

    def decision(self, kind: DecisionKind, condition: Term, taken: int = 1) -> None:
        """Record a condition that is true in this run."""

    def choose(self, options: int) -> int:
        """A number below `options`. The search comes back for the others."""

    def limit(self, kind: LimitKind, message: str) -> None:
        """Record that something will be left untried."""

    def discard(self) -> NoReturn:
        """End the run, as a false assumption does."""

    def unobserved(self) -> AbstractContextManager[None]:
        """A block in which instrumented code takes no steps."""


Fact: TypeAlias = tuple[DecisionKind, Term, bool]


class Decisions:
    def __init__(self, host: Host) -> None:
        self.host = host
        self.open = True
        # Where facts wait while they are about the items of a list that may never be looked at.
        self.held: list[Fact] | None = None
        # By id: a list or tuple that only `len` has seen, its length, and how to fix that length.
        self.unsettled: dict[int, tuple[object, int, Callable[[], None]]] = {}
        # Streams that the test cannot read back, so writing to them pins nothing.
        self.sinks: tuple[object, ...] = ()
        self._known: set[bytes] = set()

    def record(self, kind: DecisionKind, condition: Term, truth: bool) -> None:
        if self.held is not None:
            self.held.append((kind, condition, truth))
            return
        fact = condition if truth else negate(condition)
        if self.open and fact.digest not in self._known:
            self._known.add(fact.digest)
            self.host.decision(kind, fact, int(truth))


_current: Decisions


def begin(host: Host) -> Decisions:
    global _current
    _current = Decisions(host)
    return _current


def current() -> Decisions:
    return _current


def branch(condition: Operand, truth: bool) -> bool:
    """Go the way of `truth`, which is the condition's value in this run."""
    if isinstance(condition, Term):
        _current.record(DecisionKind.BRANCH, condition, truth)
    return truth


def pin(equation: Operand) -> None:
    if isinstance(equation, Term):
        _current.record(DecisionKind.CONCRETIZATION, equation, True)


def given(condition: Operand) -> None:
    if isinstance(condition, Term):
        _current.record(DecisionKind.ASSUMPTION, condition, True)


def give_up(message: str) -> NoReturn:
    """Leave the inputs on this path untried, and say so."""
    _current.host.limit(LimitKind.INPUT, message)
    _current.host.discard()
