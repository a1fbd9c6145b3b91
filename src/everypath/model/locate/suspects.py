"""Where to look for a fault, and why: what `locate` answers."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum

from everypath.model.limits import Limit
from everypath.model.sources import Source


class Method(StrEnum):
    BEST = "best"
    DRC = "drc"
    OCHIAI = "ochiai"


class Centrality(StrEnum):
    OUT_DEGREE = "out-degree"
    DEGREE = "degree"
    CLOSENESS = "closeness"
    BETWEENNESS = "betweenness"


class Stage(StrEnum):
    """Which of DRC's two stages named a function."""

    RISK_TRACE = "risk-trace"
    NETWORK = "network"


@dataclass(frozen=True, slots=True)
class SuspectFunction:
    name: str
    file: str
    line: int  # where it is defined
    score: float  # from 0 to 1
    reasons: tuple[str, ...] = ()  # plain phrases with no full stop, the strongest first
    # With DRC only.
    stage: Stage | None = None
    out_degree: int = 0
    centrality: float = 0.0


@dataclass(frozen=True, slots=True)
class SuspectLine:
    file: str
    line: int
    score: float
    function: str = ""  # reports show a function's first line in this list beside it
    reasons: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True)
class Group:
    """Failing tests that go wrong in the same place, and so may share a fault."""

    tests: tuple[str, ...]
    suspect: int  # an index into the ranking's functions


@dataclass(frozen=True, slots=True)
class Edge:
    caller: int  # indexes into the ranking's functions
    callee: int
    calls: int


class Mark(StrEnum):
    """As in the gutter of `diff -y`."""

    SAME = " "
    CHANGED = "|"
    FAILING_ONLY = "<"
    PASSING_ONLY = ">"


@dataclass(frozen=True, slots=True)
class Row:
    failing: str
    mark: Mark
    passing: str
    depth: int = 0  # how far to indent both


@dataclass(frozen=True, slots=True)
class Comparison:
    """What a failing run did, beside what a passing one did."""

    failing: str  # a heading for each side
    passing: str
    rows: tuple[Row, ...]


@dataclass(frozen=True, slots=True)
class RiskTrace:
    """What DRC's first stage found. The ranking's comparison holds the two call sequences."""

    test: str  # a line number of the tests file, or a pytest node id
    reference: str
    functions: tuple[str, ...]
    tests_run: int
    centrality: Centrality = Centrality.OUT_DEGREE


@dataclass(frozen=True, slots=True)
class Ranking:
    """Both lists are in the order to inspect them."""

    target: str
    method: Method
    passed: int
    failed: int
    functions: tuple[SuspectFunction, ...]
    lines: tuple[SuspectLine, ...]
    limits: tuple[Limit, ...] = ()
    unit: str = "test"  # what was counted: "test" or "run"
    sources: Mapping[str, Source] = field(default_factory=dict)  # by the suspects' file names
    failing: tuple[str, ...] = ()  # the names of the failing tests
    groups: tuple[Group, ...] = ()  # empty unless there are several
    network: tuple[Edge, ...] = ()  # the calls that failing tests made
    comparison: Comparison | None = None
    risk_trace: RiskTrace | None = None
