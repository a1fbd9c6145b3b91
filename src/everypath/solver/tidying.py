"""Simplifies a condition until a person would write it so.

After Dillig, Dillig and Aiken, "Small Formulas for Large Programs" (2010): each part that the rest
implies, or rules out, is replaced by a constant. z3 sees only a linear sketch of a large term, so
it answers at once, and every change keeps the condition equivalent.
"""

from collections.abc import Iterable
from contextlib import suppress
from itertools import compress
from typing import Final

from everypath.model.terms import DIVISIONS, Operand, Term, subterms, variables_in
from everypath.solver.algebra import Algebra, conjuncts
from everypath.solver.deciding import Decider
from everypath.solver.sessions import Session

# The work is quadratic in the comparisons that share variables, so larger groups are only merged.
_MAX_COMPARISONS: Final = 64
_EXACT_UP_TO: Final = 24  # subterms of a nonlinear condition that z3 is shown as it is
_SECONDS: Final = 0.01
_ROUNDS: Final = 3


def tidy(conditions: Iterable[Operand], decider: Decider) -> Operand:
    """Their conjunction."""
    tidier = _Tidier(decider)
    condition = propagate(decider.algebra.conjoin(conditions), decider.algebra)
    with suppress(TimeoutError):
        for _ in range(_ROUNDS):
            before = condition
            condition = propagate(tidier.prune_groups(condition), decider.algebra)
            if condition == before:
                break
    return condition


def propagate(condition: Operand, algebra: Algebra) -> Operand:
    """Put each `x = 5` into its siblings."""
    done: dict[str, Operand] = {}
    while True:
        parts = conjuncts(condition)
        fixing = {part: fixed for part in parts if (fixed := _fixed_by(part, algebra))}
        values = {name: value for name, value in fixing.values() if name not in done}
        if not values:
            return condition
        done |= values
        changed = iter(algebra.substitute_all([p for p in parts if p not in fixing], values))
        condition = algebra.conjoin([p if p in fixing else next(changed) for p in parts])


def _fixed_by(part: Term, algebra: Algebra) -> tuple[str, Operand] | None:
    if bound := algebra.bounds.get(part):
        is_fixed = bound.relation == "=" and bound.subject.operator == "int"
        return (str(bound.subject.operands[0]), bound.limit) if is_fixed else None
    inner = part.operands[0] if part.operator == "not" else part
    if isinstance(inner, Term) and inner.operator == "bool":
        return str(inner.operands[0]), inner is part
    return None


class _Tidier:
    def __init__(self, decider: Decider) -> None:
        self._decider = decider
        self._algebra = decider.algebra
        self._exact = False
        self._settled: set[tuple[Term, ...]] = set()

    def prune_groups(self, condition: Operand) -> Operand:
        parts = conjuncts(condition)
        if not parts:
            return condition
        self._exact = len(subterms(parts)) <= _EXACT_UP_TO
        pruned: dict[Term, Operand] = {}
        for group in self._groups(parts):
            if tuple(group) in self._settled or not self._is_worth_asking(group):
                continue
            self._settled.add(tuple(group))
            pinned = self._pinned(group)
            results: list[Operand] = [*group]
            if not pinned:
                with self._decider.scope() as session:
                    results = self._prune_each(results, [], session)
            results[0] = self._algebra.conjoin([*pinned, results[0]])
            pruned |= zip(group, results, strict=True)
        return self._algebra.conjoin([pruned.get(part, part) for part in parts])

    def _shown(self, term: Term) -> Term:
        return term if self._exact else self._decider.linearity.sketch(term)

    def _groups(self, parts: list[Term]) -> list[list[Term]]:
        """The parts that are linked by their variables."""
        leaders: dict[bytes, bytes] = {}

        def leader(digest: bytes) -> bytes:
            while leaders[digest] != digest:
                leaders[digest] = leaders[leaders[digest]]
                digest = leaders[digest]
            return digest

        shown = [self._shown(part) for part in parts]
        for term in subterms(shown):
            leaders[term.digest] = term.digest
            for operand in term.operands:
                if isinstance(operand, Term):
                    leaders[leader(operand.digest)] = term.digest
        groups: dict[bytes, list[Term]] = {}
        for part, term in zip(parts, shown, strict=True):
            groups.setdefault(leader(term.digest), []).append(part)
        return list(groups.values())

    def _is_worth_asking(self, group: list[Term]) -> bool:
        leaves = _leaves(group)
        is_sketched = self._shown(group[0]) != group[0]
        if leaves > _MAX_COMPARISONS or (leaves == 1 and is_sketched):
            return False
        subjects = {bound.subject if (bound := self._algebra.bounds.get(p)) else p for p in group}
        # Bounds on one linear sum of variables have been merged already.
        return len(subjects) > 1 or any(
            term.operator in (*DIVISIONS, "any", "all", "if")
            or self._decider.linearity.degree(term) > 1
            for term in subterms([self._shown(subjects.pop())])
        )

    def _pinned(self, group: list[Term]) -> list[Operand]:
        """`x = 2`, for each variable that the group leaves one value."""
        if any(self._decider.linearity.degree(part) > 1 for part in group):
            return []
        whole = self._algebra.conjoin(group)
        model = self._decider.solve(whole).inputs
        claims = [
            self._algebra.compare("=", variable, model[name])
            for name, variable in variables_in(group).items()
            if variable.operator == "int" and name in model
        ]
        claims = [claim for claim in claims if claim not in group]
        with self._decider.scope() as session:
            fact = self._name(whole, session)
            queries = [[fact, f"(not {self._name(claim, session)})"] for claim in claims]
            return list(compress(claims, session.refutes(queries, _SECONDS)))

    def _prune_each(
        self, parts: list[Operand], facts: list[str], session: Session
    ) -> list[Operand]:
        """Conjuncts, each in the light of the others as they then are."""
        names = [self._name(part, session) for part in parts]
        # If they can all hold, then so can each: one query answers that for all.
        if session.refutes([[*facts, *names]], _SECONDS)[0]:
            return [False for _ in parts]
        for index in range(len(parts)):
            others = [*facts, *names[:index], *names[index + 1 :]]
            parts[index] = self._prune(parts[index], others, session)
            if parts[index] is False:
                break
            names[index] = self._name(parts[index], session)
        return parts

    def _prune(self, condition: Operand, facts: list[str], session: Session) -> Operand:
        if not isinstance(condition, Term):
            return condition
        name, algebra = self._name(condition, session), self._algebra
        if session.refutes([[*facts, f"(not {name})"]], _SECONDS)[0]:
            return True
        if condition.operator == "all":
            parts = self._prune_each(list(condition.operands), facts, session)
            return propagate(algebra.conjoin(parts), algebra)
        if condition.operator == "any":
            parts = self._prune_each(list(map(algebra.negate, condition.operands)), facts, session)
            return algebra.negate(algebra.conjoin(parts))
        return condition

    def _name(self, condition: Operand, session: Session) -> str:
        if isinstance(condition, Term):
            return session.encoding.name(self._shown(condition))
        return "true" if condition else "false"


def _leaves(parts: list[Term]) -> int:
    """How many comparisons they have when written out, counted no further than the limit."""
    count, stack = 0, list(parts)
    while stack and count + len(stack) <= _MAX_COMPARISONS:
        part = stack.pop()
        if part.operator in ("all", "any"):
            stack += [operand for operand in part.operands if isinstance(operand, Term)]
        else:
            count += 1
    return count + len(stack)
