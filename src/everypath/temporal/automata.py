"""What is left of a formula after each state of a finite sequence.

`f U g` is `g or (f and X (f U g))`, and `f V g` is `g and (f or WX (f V g))`. Unfolding these in
one state leaves alternatives: each a set of formulas for the next state, which `X` says must exist.
"""

from itertools import product
from typing import Final, NamedTuple, TypeAlias

from everypath.model.errors import EverypathError
from everypath.temporal.formulas import Formula

MAX_ALTERNATIVES: Final = 2_000

# The sequence from here on must satisfy all the formulas of any one of these.
Remainder: TypeAlias = frozenset[frozenset[Formula]]


class _Alternative(NamedTuple):
    later: frozenset[Formula]
    needs_more: bool


_DONE: Final = _Alternative(frozenset(), False)


class Automaton:
    """With `repeats`, each way of matching the formula is followed apart from the others."""

    def __init__(self, formula: Formula, *, repeats: bool) -> None:
        self.whole: Remainder = frozenset({frozenset({formula})})
        self._repeats = repeats
        self._moves: dict[tuple[Remainder, tuple[bool, ...]], list[tuple[bool, Remainder]]] = {}

    def advance(
        self, remainder: Remainder, truths: tuple[bool, ...]
    ) -> list[tuple[bool, Remainder]]:
        """Whether the sequence may end in this state, and what is left if it goes on."""
        if (remainder, truths) not in self._moves:
            found = [each for formulas in remainder for each in _all(list(formulas), truths)]
            if self._repeats:
                moves = [(not each.needs_more, frozenset({each.later})) for each in found]
            else:
                left = {each.later for each in found}
                _check_size(len(left))
                weakest = frozenset(a for a in left if not any(b < a for b in left))
                moves = [(not all(each.needs_more for each in found), weakest)] if found else []
            self._moves[remainder, truths] = moves
        return self._moves[remainder, truths]


def _unfold(formula: Formula, truths: tuple[bool, ...]) -> list[_Alternative]:
    operator, parts = formula.operator, formula.parts
    match operator:
        case "true" | "false":
            return [_DONE] * (operator == "true")
        case "is" | "is not":
            return [_DONE] * (truths[formula.atom] == (operator == "is"))
        case "X" | "WX":
            return [_Alternative(frozenset(parts), operator == "X")]
    left, right = _unfold(parts[0], truths), _unfold(parts[1], truths)
    again = [_Alternative(frozenset({formula}), operator == "U")]
    match operator:
        case "and":
            return _both(left, right)
        case "or":
            return left + right
        case "U":
            return right + _both(left, again)
    return _both(right, left + again)


def _all(formulas: list[Formula], truths: tuple[bool, ...]) -> list[_Alternative]:
    found = [_DONE]
    for formula in formulas:
        found = _both(found, _unfold(formula, truths))
    return found


def _both(firsts: list[_Alternative], seconds: list[_Alternative]) -> list[_Alternative]:
    _check_size(len(firsts) * len(seconds))
    pairs = product(firsts, seconds)
    joined = (_Alternative(a.later | b.later, a.needs_more or b.needs_more) for a, b in pairs)
    return list(dict.fromkeys(joined))


def _check_size(count: int) -> None:
    if count > MAX_ALTERNATIVES:
        raise EverypathError(
            f"the formula can be matched in more than {MAX_ALTERNATIVES:,} ways at once, which is "
            "the limit. Take it in several steps."
        )
