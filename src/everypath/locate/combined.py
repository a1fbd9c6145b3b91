"""The default method: where failing runs diverge from passing ones, combined with the spectrum.

Each test that could be compared with a reference votes for where it first diverges from it. The
votes are added to a score that needs no reference, and to what changed in the source. The failing
tests are then grouped by the suspect that explains them, and each group's suspect is moved up.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Final

from everypath.locate.comparisons import Side, compare
from everypath.locate.evidence import Evidence
from everypath.locate.findings import Finding, from_changes, from_votes
from everypath.locate.networks import edges_among, network_of
from everypath.locate.reference_free import ReferenceFree
from everypath.locate.votes import Ballot, cast
from everypath.model.locate.recordings import Attempt, Function, Kind, Place
from everypath.model.locate.suspects import (
    Comparison,
    Group,
    Method,
    Ranking,
    SuspectFunction,
    SuspectLine,
)

_VOTES: Final = 0.7  # their share of the score
_CHANGES: Final = 0.4
_EXPLAINED: Final = 0.1  # a vote of this much for a function
_SAMPLES: Final = 4
_PROMOTED: Final = 0.95  # a group's own score, as a share of the score of the group before it


@dataclass(frozen=True, slots=True)
class _Scores:
    functions: dict[Function, float]
    lines: dict[int, float]
    findings: list[Finding]  # the weightiest first

    def best(self) -> Function | None:
        return min(self.functions, key=self.order, default=None)

    def order(self, function: Function) -> tuple[float, str, int]:
        return -self.functions[function], function.file, function.line


def rank(evidence: Evidence, source_diff: bool) -> Ranking:
    spectrum, places = evidence.spectrum, evidence.program.places
    ballots, reference_free = cast(evidence, source_diff), ReferenceFree(evidence)

    def score(failing: Sequence[Attempt]) -> _Scores:
        names = {attempt.test for attempt in failing}
        own = [ballot for ballot in ballots if ballot.witness.attempt.test in names]
        return _score(reference_free.findings(failing), own, source_diff, places)

    scores = score(spectrum.failing)
    clusters = _by_votes(ballots, spectrum.failing, places) if ballots else spectrum.clusters()
    groups = _promote(scores, [(each, score(each)) for each in clusters] if clusters[1:] else [])
    order = sorted(scores.functions, key=scores.order)
    functions = _functions(order, scores)
    return Ranking(
        evidence.program.version.label,
        Method.BEST,
        len(spectrum.passing),
        len(spectrum.failing),
        functions,
        _lines(scores, places),
        tuple(evidence.limits),
        failing=tuple(attempt.test for attempt in spectrum.failing),
        groups=tuple(Group(tuple(tests), order.index(each)) for each, tests in groups.items()),
        network=edges_among(
            (network_of(w.recording, places) for w in evidence.witnesses), functions
        ),
        comparison=_comparison(evidence, ballots, order[0]) if order else None,
    )


def _score(
    reference_free: list[Finding],
    ballots: list[Ballot],
    source_diff: bool,
    places: Mapping[int, Place],
) -> _Scores:
    votes = from_votes(ballots, places, source_diff)
    changes = from_changes(ballots, places) if source_diff else []
    weights = [
        (votes, _VOTES * bool(votes)),
        (changes, _CHANGES * bool(changes)),
        (reference_free, 1 - _VOTES),
    ]
    total = sum(weight for _, weight in weights)
    findings = [each.scaled(weight / total) for found, weight in weights for each in found]
    findings.sort(key=lambda finding: -finding.weight)
    functions: dict[Function, float] = defaultdict(float)
    lines: dict[int, float] = defaultdict(float)
    for finding in findings:
        functions[places[finding.place].function] += finding.weight * finding.is_for_function
        lines[finding.place] += finding.weight
    return _Scores(functions, lines, findings)


def _by_votes(
    ballots: list[Ballot], failing: Sequence[Attempt], places: Mapping[int, Place]
) -> list[list[Attempt]]:
    """The function with the most votes takes the tests that it explains, and so on."""
    clusters: list[list[Attempt]] = []
    rest = {
        ballot.witness.attempt.test: {places[p.line].function: vote for p, vote in ballot.votes}
        for ballot in ballots
    }
    while votes := [vote for each in rest.values() for vote in each.items()]:
        totals: dict[Function, float] = defaultdict(float)
        for function, vote in votes:
            totals[function] += vote
        top = max(totals, key=totals.__getitem__)
        least = min(_EXPLAINED, max(vote for function, vote in votes if function == top))
        explained = {test for test, each in rest.items() if top in each and each[top] >= least}
        clusters.append([attempt for attempt in failing if attempt.test in explained])
        rest = {test: each for test, each in rest.items() if test not in explained}
    compared = {ballot.witness.attempt.test for ballot in ballots}
    samples = [(set(each.reached), cluster) for cluster in clusters for each in cluster[:_SAMPLES]]
    for attempt in failing if clusters[1:] else ():
        if attempt.test not in compared:  # it joins the one that reached the most similar places
            _, nearest = min(samples, key=lambda each: len(each[0] ^ set(attempt.reached)))
            nearest.append(attempt)
    return clusters


def _promote(
    scores: _Scores, clusters: list[tuple[list[Attempt], _Scores]]
) -> dict[Function, list[str]]:
    """Lets each cluster's own scores count. Returns each suspect's tests, if there are two."""
    groups: dict[Function, list[str]] = defaultdict(list)
    ceiling = max(scores.functions.values(), default=0.0)
    blamed: set[int] = set()
    for cluster, own in sorted(clusters, key=lambda each: -len(each[0])):
        if (suspect := own.best()) is None or suspect not in scores.functions:
            continue
        groups[suspect] += [attempt.test for attempt in cluster]
        ceiling *= _PROMOTED
        # Tests that never reach an earlier suspect's line need a fault of their own.
        is_apart = all(blamed.isdisjoint(attempt.reached) for attempt in cluster)
        promoted = ceiling if is_apart and blamed else min(own.functions[suspect], ceiling)
        findings = [each for each in own.findings if each.function == suspect]
        blamed.add(findings[0].place)
        if promoted > scores.functions[suspect]:
            scores.functions[suspect] = promoted
            for each in findings:
                line = own.lines[each.place] * promoted / own.functions[suspect]
                scores.lines[each.place] = max(scores.lines[each.place], line)
            scores.findings[:] = [f for f in scores.findings if f.function != suspect] + findings
    return groups if len(groups) > 1 else {}


def _functions(order: list[Function], scores: _Scores) -> tuple[SuspectFunction, ...]:
    reasons: dict[Function, dict[str, None]] = defaultdict(dict)
    for finding in scores.findings:
        if finding.is_for_function and finding.reason:
            reasons[finding.function][finding.reason] = None
    return tuple(
        SuspectFunction(
            each.name, each.file, each.line, scores.functions[each], tuple(reasons[each])
        )
        for each in order
    )


def _lines(scores: _Scores, places: Mapping[int, Place]) -> tuple[SuspectLine, ...]:
    lines: dict[tuple[str, int], SuspectLine] = {}
    for number in sorted(scores.lines, key=lambda number: (-scores.lines[number], number)):
        place = places[number]
        if place.kind in (Kind.LINE, Kind.CALL):
            file, name = place.function.file, place.function.name
            lines.setdefault(
                (file, place.line), SuspectLine(file, place.line, scores.lines[number], name)
            )
    return tuple(lines.values())


def _comparison(evidence: Evidence, ballots: list[Ballot], top: Function) -> Comparison | None:
    places, label = evidence.program.places, evidence.program.version.label
    votes = [(b, p, vote) for b in ballots for p, vote in b.votes if places[p.line].function == top]
    if votes:
        ballot, divergence, _ = max(votes, key=lambda each: each[2])
        witness, reference = ballot.witness, ballot.reference
        assert witness.theirs is not None
        rows = compare(
            Side(witness.recording, places, divergence.index),
            Side(witness.theirs, reference.places, divergence.their_index),
        )
        test = f"test {witness.attempt.test}"
        return Comparison(f"{test} on {label}", f"{test} on {reference.version.label}", rows)
    if evidence.witnesses and evidence.controls:
        witness, control = evidence.witnesses[0], evidence.controls[0]
        rows = compare(Side(witness.recording, places), Side(control.recording, places))
        return Comparison(f"test {witness.attempt.test}", f"test {control.attempt.test}", rows)
    return None
