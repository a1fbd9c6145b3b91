"""Reads the run that the probe's Answers.java writes."""

from collections.abc import Sequence
from functools import cache
from itertools import starmap
from pathlib import Path
from typing import Any

from everypath.languages.java.sources import Place, Sources
from everypath.languages.java.tracing import trace_of
from everypath.model.limits import Limit, LimitKind
from everypath.model.races import SourcePlace
from everypath.model.runs import (
    Decision,
    DecisionKind,
    Ending,
    FailureKind,
    Fault,
    Probe,
    Run,
    Step,
    fingerprint,
)
from everypath.model.terms import Operand, Term, negate


def run_of(answer: tuple[Any, ...], sources: Sources) -> Run:
    ending, threads, steps, pending, terms, decisions, logged, segments, racy, places, *rest = (
        answer
    )
    faults, limits, inputs, guided, setup_nanos, virtual_nanos, reached, trace, _ = rest
    conditions = _terms(terms)
    for site, place in places:
        at = sources.frame(place)
        sources.racy_places[site] = SourcePlace(at.path, at.line, at.function, at.plumbing)
    return Run(
        ending=Ending[ending],
        threads=list(threads),
        steps=list(starmap(Step, steps)),
        pending=list(starmap(Step, pending)),
        decisions=[_decision(decision, conditions, sources) for decision in decisions],
        logged=list(logged),
        segments=list(segments),
        racy=set(racy),
        places=sources.racy_places,
        faults=[Fault(FailureKind(kind), *details) for kind, *details in faults],
        limits=[Limit(LimitKind[kind], message) for kind, message in limits],
        inputs=dict(inputs),
        guided=guided,
        setup_seconds=setup_nanos / 1e9,
        virtual_seconds=virtual_nanos / 1e9,
        reached=_probes(reached, sources),
        trace=trace and trace_of(trace, dict(inputs), sources),
    )


def ends_jvm(answer: tuple[Any, ...]) -> bool:
    return bool(answer[-1])


def _terms(rows: Sequence[tuple[str, int, Any, Any]]) -> list[Any]:
    """A row refers to its operands by their rows. A constant's has no operator."""
    made: list[Operand] = []
    for operator, bits, first, second in rows:
        if not operator:
            made.append(first)
        elif operator == "word":
            made.append(Term(operator, (first, bits)))
        elif operator == "not" and isinstance(condition := made[first], Term):
            made.append(negate(condition))
        else:
            operands = (made[first],) if second < 0 else (made[first], made[second])
            made.append(Term(operator, (bits, *operands)))
    return made


def _decision(
    row: tuple[str, int, str, int, int, int, Place | None], conditions: list[Term], sources: Sources
) -> Decision:
    kind, steps, where, taken, options, condition, place = row
    frame = sources.frame(place) if place and place[4] else None
    owner = (frame.path, frame.function) if frame else ("", "")
    term = conditions[condition] if condition >= 0 else None
    return Decision(DecisionKind[kind], steps, where, taken, options, term, owner)


def _probes(reached: Sequence[tuple[str, int]], sources: Sources) -> frozenset[Probe]:
    found = {(path, number) for file, number in reached if (path := sources.path_of(file))}
    return frozenset(found | {(path, _fingerprint(path)) for path in {path for path, _ in found}})


@cache
def _fingerprint(path: str) -> int:
    return fingerprint(Path(path).read_bytes())
