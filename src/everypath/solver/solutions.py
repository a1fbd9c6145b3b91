"""What a query comes back with."""

from dataclasses import dataclass, field
from enum import Enum, auto

from everypath.model.terms import Value


class Status(Enum):
    SAT = auto()
    UNSAT = auto()
    UNKNOWN = auto()


@dataclass(frozen=True, slots=True)
class Solution:
    status: Status
    inputs: dict[str, Value] = field(default_factory=dict)
