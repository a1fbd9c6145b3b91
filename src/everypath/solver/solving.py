"""Decides queries, by the cheapest encoding that can.

Each encoding either admits too much or too little. "Unsatisfiable" is believed only from one that
lost nothing, and a model only once it has been evaluated, so a weak encoding costs time and at
worst gives UNKNOWN.
"""

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Final

from everypath.model.terms import VARIABLES, Term, Value, subterms
from everypath.solver.bit_vectors import wide_enough
from everypath.solver.evaluation import satisfied, value_of
from everypath.solver.integers import BIT_OPERATORS, Integers
from everypath.solver.scripts import conjunction
from everypath.solver.sessions import Session
from everypath.solver.shrinking import SMALL_BOUNDS, magnitude, next_bound, simplify
from everypath.solver.slicing import Slicer
from everypath.solver.solutions import Solution, Status
from everypath.solver.thresholds import nearest_to_zero
from everypath.solver.words import Words, is_of_words

_REACH: Final = 6
# Each is a reach, and whether large classes of characters are only sketched.
_FURTHER: Final = ((_REACH, True), (32, True), (2, False), (128, True))
_BOUNDS: Final = (2**4, 2**8, 2**16, 2**32, 2**64, 2**128)
_ROUNDS: Final = 6
_SHRINKING_QUERIES: Final = 60
_UNKNOWN: Final = Solution(Status.UNKNOWN)


class Solver:
    def __init__(self) -> None:
        self._slicer = Slicer()
        self._words = Words()

    def solve(self, conditions: Sequence[Term], inputs: Mapping[str, Value]) -> Solution:
        """Change `inputs`, which satisfy all conditions but the last, to satisfy that too."""
        linked = self._slicer.linked(conditions, conditions[-1])
        if is_of_words(conditions[-1]):
            found = self._words.solve(linked, inputs)
            return Solution(found.status, {**inputs, **found.inputs})
        if nearest := nearest_to_zero(linked):
            return Solution(nearest.status, {**inputs, **nearest.inputs})
        self._incremental.hold(linked)
        found = _attempt(self._incremental, linked, 0.1)
        if found.status is Status.SAT:
            found = self._smaller(linked, found)
        elif found.status is Status.UNKNOWN:
            found = self._try_harder(linked)
        return Solution(found.status, {**inputs, **found.inputs})

    def smallest(self, conditions: Sequence[Term], inputs: Mapping[str, Value]) -> dict[str, Value]:
        """Simpler inputs that, like the given ones, satisfy all the conditions."""
        best = simplify(conditions, inputs)
        if any(map(is_of_words, conditions)):
            return simplify(conditions, self._words.smallest(conditions, best))
        queries = _SHRINKING_QUERIES
        settled: list[tuple[Term, int]] = []
        for variable in subterms(conditions):
            if variable.operator not in VARIABLES or variable.operator == "bool":
                continue
            linked = self._slicer.linked(conditions, variable)
            if nearest := nearest_to_zero(linked):
                best.update(nearest.inputs)
                continue
            low, high = 0, magnitude(value_of(variable, best))
            while low < high and queries > 0:
                session = self._incremental
                session.hold(linked)
                bound = next_bound(low, high)
                facts = [session.within(size, v) for v, size in [*settled, (variable, bound)]]
                status, model = session.check(
                    0.02, f"(and {session.within_reach()} {' '.join(facts)})"
                )
                queries -= 10 if status is Status.UNKNOWN else 1
                if model is not None and satisfied(linked, model):
                    best.update(model)
                    high = magnitude(value_of(variable, best))
                else:
                    low = bound + 1
            settled.append((variable, high))
        return simplify(conditions, best)

    @cached_property
    def _incremental(self) -> Session:
        """Keeps the conditions of one query for the next."""
        session = Session()
        session.restart(Integers(), _REACH)
        return session

    @cached_property
    def _restarted(self) -> Session:
        """Starts afresh for each harder attempt, with another encoding."""
        return Session()

    def _smaller(self, conditions: list[Term], found: Solution) -> Solution:
        size = max(map(magnitude, found.inputs.values()), default=0)
        for bound in SMALL_BOUNDS:
            if size > 4 * bound:
                _, model = self._incremental.check(0.01, self._incremental.within(bound))
                if model is not None and satisfied(conditions, model):
                    return Solution(Status.SAT, model)
        return found

    def _try_harder(self, conditions: list[Term]) -> Solution:
        ways = [self._as_integers, self._as_bits]
        if any(term.operator in BIT_OPERATORS for term in subterms(conditions)):
            ways.reverse()
        for way in ways:
            found = way(conditions)
            if found.status is not Status.UNKNOWN:
                return found
        return _UNKNOWN

    def _as_integers(self, conditions: list[Term]) -> Solution:
        session = self._restarted
        self._incremental.hold(conditions)
        sketched = bool(self._incremental.encoding.sequences.sketched)
        for reach, sketches in _FURTHER:
            if not sketches and not sketched:
                continue
            session.restart(Integers(), reach, sketches)
            session.hold(conditions)
            sequences = session.encoding.sequences
            sequences.state_at_reads()
            found = _attempt(session, conditions, 0.3 if sequences.rules else 2, "default")
            if found.status is not Status.UNKNOWN or not (sequences.rules or sketched):
                return found
        return _UNKNOWN

    def _as_bits(self, conditions: list[Term]) -> Solution:
        proved = None
        if self._is_bounded(conditions, _BOUNDS[-1]):
            proved = next(b for b in _BOUNDS if b == _BOUNDS[-1] or self._is_bounded(conditions, b))
        # A narrower guess can only find a model, but finds it much sooner.
        guesses = [bound for bound in _BOUNDS[1:5] if not proved or bound * 256 < proved]
        for bound in [*guesses, proved] if proved else guesses:
            numbers = wide_enough(conditions, bound)
            if numbers is None:
                break
            self._restarted.restart(numbers, 16)
            self._restarted.hold(conditions)
            seconds = 2 if bound == proved else min(0.4, 1000 / numbers.width**2)
            found = _attempt(self._restarted, conditions, seconds, "default")
            if bound == proved or found.status is Status.SAT:
                return found
        return _UNKNOWN

    def _is_bounded(self, conditions: list[Term], bound: int) -> bool:
        """Whether the conditions keep every integer and length within the bound."""
        session = self._incremental
        session.hold(conditions)
        return session.check(0.03, f"(not {session.within(bound)})")[0] is Status.UNSAT


def _attempt(
    session: Session, conditions: list[Term], seconds: float, tactic: str = ""
) -> Solution:
    """Ask the query as it is, and then again with facts that rule out a false model."""
    sequences, reached = session.encoding.sequences, session.within_reach()
    restrictions = [f"(and {reached} {sequences.familiar})"] if sequences.sketched else []
    restrictions += [reached] if sequences.rules else []
    learnt: list[str] = []
    extra = "true"
    for _ in range(_ROUNDS):
        status, model = session.check(seconds, conjunction([extra, *learnt]), tactic)
        if status is Status.UNSAT and extra == "true":
            return Solution(status)
        if model is not None and satisfied(conditions, model):
            return Solution(Status.SAT, model)
        facts = sequences.filled_in(
            "".join(v for v in (model or {}).values() if isinstance(v, str))
        )
        facts = [fact for fact in facts if fact not in learnt]
        learnt += facts
        if restrictions:
            extra = restrictions.pop(0)
        elif learnt and (facts or extra != "true"):
            extra = extra if facts else "true"
        else:
            break
    return _UNKNOWN
