"""Picks the conditions that can bear on a new one: those linked to it by shared variables."""

from collections.abc import Sequence
from typing import Final

from everypath.model.terms import VARIABLES, Term, subterms

_REMEMBERED: Final = 50_000


class Slicer:
    def __init__(self) -> None:
        # The variables in each term, as a bit mask.
        self._masks: dict[bytes, int] = {}
        self._variables = 0

    def linked(self, conditions: Sequence[Term], seed: Term) -> list[Term]:
        if len(self._masks) > _REMEMBERED + 8 * len(conditions):
            self._masks, self._variables = {}, 0
        masks = [self._mask(condition) for condition in conditions]
        reached, before = self._mask(seed), 0
        while reached != before:
            before = reached
            for mask in reversed(masks):
                if mask & reached:
                    reached |= mask
        return [c for c, mask in zip(conditions, masks, strict=True) if mask & reached or not mask]

    def _mask(self, root: Term) -> int:
        masks = self._masks
        if root.digest not in masks:
            for term in subterms([root], masks):
                mask = 0
                if term.operator in VARIABLES:
                    mask = 1 << self._variables
                    self._variables += 1
                for operand in term.operands:
                    if isinstance(operand, Term):
                        mask |= masks[operand.digest]
                masks[term.digest] = mask
        return masks[root.digest]
