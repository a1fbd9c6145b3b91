"""What is found out about paths on flow graphs."""

from dataclasses import dataclass, field
from enum import StrEnum
from typing import TypeAlias

from everypath.model.flow.graphs import Visit
from everypath.model.sources import Span
from everypath.model.terms import Operand, Value

Steps: TypeAlias = tuple[Visit, ...]


@dataclass(frozen=True, slots=True)
class Condition:
    """What the variables must be at a path's start for it to run."""

    term: Operand
    satisfiable: bool | None  # None if the solver could not decide
    witness: dict[str, Value] | None = None
    # Where it cannot run: the index of the first step that is known to be too much, and why.
    infeasible_at: int | None = None
    reason: str = ""


class Relation(StrEnum):
    PREFIX = "prefix"
    INTERLEAVING = "interleaving"


@dataclass(frozen=True, slots=True)
class Neighbour:
    steps: Steps
    relation: Relation
    condition: Condition


@dataclass(frozen=True, slots=True)
class Neighbourhood:
    neighbours: tuple[Neighbour, ...]  # of each kind, the nearest first
    omitted: int


class ProofVerdict(StrEnum):
    PROVED = "proved"
    REFUTED = "refuted"
    UNKNOWN = "unknown"


@dataclass(frozen=True, slots=True)
class Obligation:
    steps: Steps
    assumption: str  # the annotation that the path starts from; empty at the process's begin
    claim: str
    span: Span  # of the claim
    verdict: ProofVerdict
    counterexample: dict[str, Value] | None = None  # the variables at the path's start
    outcome: dict[str, Value] = field(default_factory=dict)  # those of the claim, at its end


@dataclass(frozen=True, slots=True)
class Proof:
    obligations: tuple[Obligation, ...]

    @property
    def verdict(self) -> ProofVerdict:
        verdicts = {obligation.verdict for obligation in self.obligations}
        worst = (ProofVerdict.REFUTED, ProofVerdict.UNKNOWN)
        return next((verdict for verdict in worst if verdict in verdicts), ProofVerdict.PROVED)


class Criterion(StrEnum):
    BRANCH = "branch"
    CONDITION = "condition"
    PATH = "path"


@dataclass(frozen=True, slots=True)
class PathTest:
    inputs: dict[str, Value]
    steps: Steps
    covers: tuple[str, ...] = ()  # what no earlier test does
    ends: bool = True  # False if the path is only the start of a run
    error: str = ""  # the type of exception that its last step raises
    result: object = None  # what a Python function returns; `...` if that is too large to compute


@dataclass(frozen=True, slots=True)
class Gap:
    """Something that no test covers, and a path to it."""

    what: str
    steps: Steps


@dataclass(frozen=True, slots=True)
class PathTests:
    tests: tuple[PathTest, ...]
    infeasible: tuple[Gap, ...]
    unknown: tuple[Gap, ...]
    beyond_bound: int = 0  # paths that were left where a loop went round once too often
