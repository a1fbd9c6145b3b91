"""Tells the executor what a run has learnt about its inputs, each fact once."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from functools import lru_cache
from typing import NoReturn, Protocol, TypeAlias

from everypath.languages.python.inputs.magnitudes import Magnitudes
from everypath.model.limits import LimitKind
from everypath.model.runs import DecisionKind
from everypath.model.terms import Operand, Term, negate, subterms


class Host(Protocol):
    """The run, as inputs see it."""

    def decision(self, kind: DecisionKind, condition: Term, taken: int = 1) -> None:
        """Record a condition that is true in this run."""

    def choose(self, options: int) -> int:
        """A number below `options`. The search comes back for the others."""

    def limit(self, kind: LimitKind, message: str) -> None:
        """Record that something will be left untried."""

    def rest_on(self, assumption: str) -> None:
        """Record something that the verdict takes to be true."""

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
        self.has_text = False
        self._known: set[bytes] = set()
        self._facts: list[Term] = []
        self.magnitudes = Magnitudes(self._facts)
        self._searched: set[bytes] = set()

    def record(self, kind: DecisionKind, condition: Term, truth: bool) -> None:
        if self.held is not None:
            self.held.append((kind, condition, truth))
            return
        fact = condition if truth else negate(condition)
        if self.open and fact.digest not in self._known:
            self._known.add(fact.digest)
            self._facts.append(fact)
            self.host.decision(kind, fact, int(truth))
            if self.has_text:
                self._look_for_surrogates(fact)

    def _look_for_surrogates(self, fact: Term) -> None:
        """No input has one. That matters only if a condition tells them from other characters."""
        for term in subterms([fact], self._searched):
            self._searched.add(term.digest)
            if term.operator != "str" and any(map(_has_surrogate, term.operands)):
                self.host.rest_on("that no str input has a lone surrogate")


def _has_surrogate(constant: Operand) -> bool:
    if type(constant) is str:
        return not constant.isascii() and _holds_surrogate(constant)
    return type(constant) is int and 0xD800 <= constant <= 0xDFFF


@lru_cache(maxsize=256)  # the ranges of a class of characters are long
def _holds_surrogate(text: str) -> bool:
    return any("\ud800" <= letter <= "\udfff" for letter in text)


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


def note_pickling() -> None:
    if _current.open:
        _current.host.rest_on("that only what a pickled input loads as matters, and not its bytes")


def give_up(message: str) -> NoReturn:
    """Leave the inputs on this path untried, and say so."""
    _current.host.limit(LimitKind.INPUT, message)
    _current.host.discard()
