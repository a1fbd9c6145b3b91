"""DRC, from "Defect location based on risk trace and complex network" (2020).

The suspects are those that the call sequences of one test point at, on the program and on a
reference. The other functions follow from the least central in the failing run's call network.
"""

from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import dataclass
from itertools import groupby
from typing import Final

import networkx

from everypath.locate.evidence import (
    NothingToLocateError,
    cut_limit,
    endless_limits,
    named,
    no_failure,
)
from everypath.locate.networks import Network, edges_among, network_of, side_by_side
from everypath.model.limits import Limit, LimitKind
from everypath.model.locate.recordings import (
    OUTSIDE,
    Attempt,
    Function,
    Kind,
    Program,
    Subject,
    Watch,
)
from everypath.model.locate.suspects import (
    Centrality,
    Comparison,
    Mark,
    Method,
    Ranking,
    RiskTrace,
    Row,
    Stage,
    SuspectFunction,
    SuspectLine,
)

_MAINS: Final = ("main", OUTSIDE)
_MEASURES: Final[
    dict[Centrality, Callable[["networkx.DiGraph[Function]"], dict[Function, float]]]
] = {
    Centrality.OUT_DEGREE: lambda graph: dict(graph.out_degree),
    Centrality.DEGREE: lambda graph: dict(graph.degree),
    # networkx measures the distances to a node, and we want those from it, as with out-degree.
    Centrality.CLOSENESS: lambda graph: networkx.closeness_centrality(graph.reverse()),
    Centrality.BETWEENNESS: networkx.betweenness_centrality,
}


@dataclass(frozen=True, slots=True)
class Usable:
    """A test that fails on the program and passes on a reference, recorded on both."""

    ours: Attempt
    theirs: Attempt
    reference: Program


def rank(
    subject: Subject, references: Sequence[Subject], centrality: Centrality, watch: Watch
) -> Ranking:
    passing: list[Attempt] = []
    failing: list[Attempt] = []
    flaky: list[str] = []
    with closing(subject.survey()) as attempts:
        for attempt in attempts:
            watch.progress("running", len(passing) + len(failing) + 1, subject.size)
            if attempt.passed:
                passing.append(attempt)
                continue
            failing.append(attempt)
            again = list(subject.record([attempt.test]))
            if not again or again[0].passed:
                flaky.append(attempt.test)
            elif usable := _usable(again[0], references):
                limits = _limits(flaky, failing)
                return _explain(subject.program, usable, centrality, len(passing), failing, limits)
    if not failing:
        raise no_failure(passing, subject.program)
    notes = "".join(f"\n  {limit.message}" for limit in _limits(flaky, failing))
    raise NothingToLocateError(
        f"DRC needs a test that fails here and passes on a reference. That is not true of "
        f"{named([attempt.test for attempt in failing])}. Try --method best.{notes}"
    )


def _explain(
    program: Program,
    usable: Usable,
    centrality: Centrality,
    passed: int,
    failing: Sequence[Attempt],
    limits: list[Limit],
) -> Ranking:
    ours, theirs = usable.ours.recording, usable.theirs.recording
    assert ours is not None and theirs is not None
    test, label = usable.ours.test, usable.reference.version.label
    network = network_of(ours, program.places)
    listed = _sequence(network)
    rows = side_by_side(list(listed), list(_sequence(network_of(theirs, usable.reference.places))))
    risky = _risk_trace(rows, listed)
    functions = _ranked(network, risky, centrality)
    if ours.cut or theirs.cut:
        limits.append(cut_limit([test]))
    return Ranking(
        program.version.label,
        Method.DRC,
        passed,
        len(failing),
        functions,
        _lines(functions, usable.ours, program),
        (*program.limits, *usable.reference.limits, *limits),
        failing=tuple(attempt.test for attempt in failing),
        network=edges_among([network], functions),
        comparison=Comparison(
            f"test {test} on {program.version.label}", f"test {test} on {label}", tuple(rows)
        ),
        risk_trace=RiskTrace(
            test, label, tuple(each.name for each in risky), passed + len(failing), centrality
        ),
    )


def _usable(ours: Attempt, references: Sequence[Subject]) -> Usable | None:
    for reference in references:
        for theirs in list(reference.record([ours.test])):
            if theirs.passed and theirs.recording and ours.recording:
                return Usable(ours, theirs, reference.program)
    return None


def _limits(flaky: list[str], failing: Sequence[Attempt]) -> list[Limit]:
    message = f"{named(flaky)} failed, and not when run again (flaky): passed over"
    return [Limit(LimitKind.NONDETERMINISTIC, message)] * bool(flaky) + endless_limits(failing)


def _sequence(network: Network) -> dict[str, tuple[Function, Function]]:
    order = {function: index for index, function in enumerate(network.functions)}
    edges = sorted(network.calls, key=lambda edge: (order[edge[0]], order[edge[1]]))
    return {f"{a.name} -> {b.name} [{network.calls[a, b]}]": (a, b) for a, b in edges}


def _risk_trace(
    rows: list[Row], listed: dict[str, tuple[Function, Function]]
) -> dict[Function, str]:
    """The suspects in order, each with its reason."""
    rows = [row for row in rows if (row.failing or row.passing).partition(" ")[0] not in _MAINS]
    risky: dict[Function, str] = {}
    for row in rows:
        if row.mark is Mark.CHANGED:
            reason = f"its calls differ: {row.failing}, where the reference has {row.passing}"
            risky.setdefault(listed[row.failing][0], reason)
    if risky:
        return risky
    before = None
    for is_same, run in groupby(rows, key=lambda row: row.mark is Mark.SAME):
        first, *rest = run
        if is_same:
            before = [first, *rest][-1].failing
        elif before is not None:
            what = (
                f"{first.failing}, which is new"
                if first.failing
                else f"{first.passing}, now missing"
            )
            for function in listed[before]:
                risky.setdefault(function, f"{before} is the call before {what}")
    return risky


def _ranked(
    network: Network, risky: dict[Function, str], centrality: Centrality
) -> tuple[SuspectFunction, ...]:
    graph: networkx.DiGraph[Function] = networkx.DiGraph(list(network.calls))
    graph.add_nodes_from(network.functions)
    measure = _MEASURES[centrality](graph)
    rest = [each for each in network.functions if each not in risky and each.name not in _MAINS]
    order = [*risky, *sorted(rest, key=lambda each: round(measure[each], 9))]
    return tuple(
        SuspectFunction(
            function.name,
            function.file,
            function.line,
            1 - index / len(order),
            (
                risky.get(
                    function, f"its {centrality} in the call network is {measure[function]:.3g}"
                ),
            ),
            Stage.RISK_TRACE if function in risky else Stage.NETWORK,
            graph.out_degree[function],
            measure[function],
        )
        for index, function in enumerate(order)
    )


def _lines(
    functions: Sequence[SuspectFunction], attempt: Attempt, program: Program
) -> tuple[SuspectLine, ...]:
    """DRC ranks only functions, so these are the lines that each of them ran."""
    ran: dict[Function, set[int]] = {}
    for place in map(program.places.__getitem__, attempt.reached):
        if place.kind is Kind.LINE:
            ran.setdefault(place.function, set()).add(place.line)
    return tuple(
        SuspectLine(each.file, line, each.score, each.name)
        for each in functions
        for line in sorted(ran.get(Function(each.name, each.file, each.line), ()))
    )
