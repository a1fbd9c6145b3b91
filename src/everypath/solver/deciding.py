"""Decides conditions on integers: always where they are linear, and otherwise where it can.

z3 can spend seconds on a polynomial for which 1 is an answer, so small values are tried first, and
it is never shown a polynomial of high degree.
"""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cached_property
from itertools import combinations, islice, product
from typing import Final

from everypath.model.terms import Operand, Term, Value, subterms, variables_in
from everypath.solver.algebra import Algebra, conjuncts
from everypath.solver.computing import LARGEST, Valuation
from everypath.solver.evaluation import value_of
from everypath.solver.linearity import Linearity
from everypath.solver.sessions import Session
from everypath.solver.solutions import Solution, Status
from everypath.solver.solving import Solver

_SMALL: Final = (1, 2, -1, 0, 3, -2)
_GUESSES: Final = 100
_LOW_DEGREE: Final = 4
_HIGHEST_DEGREE: Final = 16
_MAX_TO_SHRINK: Final = 150
_UNSAT: Final = Solution(Status.UNSAT)
_UNKNOWN: Final = Solution(Status.UNKNOWN)


class Decider:
    """Conditions must come from its `algebra`. A patient one gives seconds to a nonlinear query."""

    def __init__(self, *, patient: bool = False) -> None:
        self.algebra = Algebra()
        self.linearity = Linearity()
        self.patient = patient

    def solve(self, condition: Operand) -> Solution:
        if not isinstance(condition, Term):
            return Solution(Status.SAT if condition else Status.UNSAT)
        parts = sorted(conjuncts(condition), key=self.linearity.degree)
        if self.linearity.degree(condition) == 1:
            return self._linear(parts)
        if found := _guess(parts, {}):
            return found
        sketched = self._linear([self.linearity.sketch(part) for part in parts])
        if sketched.status is Status.UNSAT:
            return _UNSAT
        near = sketched.inputs
        return (_guess(parts, near) if any(near.values()) else None) or self._nonlinear(parts)

    def witness(self, condition: Operand) -> Solution:
        """As `solve`, with values as small as can be found quickly."""
        parts = conjuncts(condition)
        if parts and self.linearity.degree(Term("all", tuple(parts))) == 1:
            found = _guess(parts, {}) or self.solve(condition)
        else:
            found = self.solve(condition)
        if (
            any(abs(int(value)) > max(_SMALL) for value in found.inputs.values())
            and len(subterms(parts)) <= _MAX_TO_SHRINK
            and max(map(self.linearity.degree, parts)) <= _LOW_DEGREE
        ):
            return Solution(Status.SAT, self._solver.smallest(parts, found.inputs))
        return found

    @contextmanager
    def scope(self) -> Iterator[Session]:
        """A session that holds nothing, and forgets what is defined in it afterwards."""
        self._session.hold([])
        encoding = self._session.encoding
        encoding.push()
        try:
            yield self._session
        finally:
            encoding.pop()

    @cached_property
    def _session(self) -> Session:
        return Session()

    @cached_property
    def _solver(self) -> Solver:
        return Solver()

    def _linear(self, parts: list[Term]) -> Solution:
        found = self._ask(parts, 0.2)
        return found if found is not _UNKNOWN else self._ask(parts, 20, "default")

    def _nonlinear(self, parts: list[Term]) -> Solution:
        """Some of the conditions are enough to show that there is no answer."""
        asked = 0
        for degree in (_LOW_DEGREE, _HIGHEST_DEGREE):
            some = [part for part in parts if self.linearity.degree(part) <= degree]
            is_all = len(some) == len(parts)
            if len(some) == asked or not (is_all or self.patient or degree == _LOW_DEGREE):
                continue
            asked = len(some)
            found = self._ask(some, 0.1 if self.patient else 0.01)
            if found is _UNKNOWN and self.patient and is_all:
                found = self._solver.solve([Term("all", tuple(some))], {})
            if found.status is Status.UNSAT:
                return found
            if found.status is Status.SAT and (confirmed := _checked(parts, found.inputs)):
                return confirmed
        return _UNKNOWN

    def _ask(self, parts: list[Term], seconds: float, tactic: str = "") -> Solution:
        self._session.hold(parts)
        status, model = self._session.check(seconds, tactic=tactic)
        if status is Status.UNSAT:
            return _UNSAT
        return (None if model is None else _checked(parts, model)) or _UNKNOWN


def _checked(parts: Sequence[Term], inputs: dict[str, Value]) -> Solution | None:
    if all(abs(int(value)) <= LARGEST for value in inputs.values()):
        return Solution(Status.SAT, inputs) if Valuation(inputs).satisfies(parts) else None
    return None


def _guess(parts: list[Term], near: Mapping[str, Value]) -> Solution | None:
    tries = islice(_around(variables_in(parts), near), _GUESSES)
    return next(filter(None, (_checked(parts, inputs) for inputs in tries)), None)


def _around(variables: dict[str, Term], near: Mapping[str, Value]) -> Iterator[dict[str, Value]]:
    """These values; then with one changed to something small, with two, and so on."""
    start = {name: value_of(variable, near) for name, variable in variables.items()}
    others = {
        name: [not value] if isinstance(value, bool) else [n for n in _SMALL if n != value]
        for name, value in start.items()
    }
    for count in range(len(start) + 1):
        if count == 2:
            yield {name: values[0] for name, values in others.items()}
        for names in combinations(start, count):
            for values in product(*(others[name] for name in names)):
                yield start | dict(zip(names, values, strict=True))
