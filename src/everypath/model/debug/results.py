"""What the temporal debugger finds."""

from dataclasses import dataclass
from enum import StrEnum

from everypath.model.debug.machines import Picture, Stride


@dataclass(frozen=True, slots=True)
class TemporalStep:
    formula: str
    strides: tuple[Stride, ...]
    end: Picture


class Outcome(StrEnum):
    FOUND = "found"
    NONE = "none"  # at any length
    LENGTH = "max"  # the search hit one of its bounds
    STATES = "states"
    LIMITED = "limited"  # some runs could not be followed
    INTERRUPTED = "interrupted"


@dataclass(frozen=True, slots=True)
class Finding:
    outcome: Outcome
    bound: int = 0  # the one that was hit
    limits: tuple[str, ...] = ()
