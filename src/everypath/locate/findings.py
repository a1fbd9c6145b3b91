"""Pieces of evidence against a line, and those that come from a reference."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Final

from everypath.locate.comparisons import shown
from everypath.locate.divergences import Divergence
from everypath.locate.ochiai import titled
from everypath.locate.pairing import is_outside
from everypath.locate.votes import Ballot
from everypath.model.locate.recordings import Function, Kind, Place

# How much a kind of change counts, beside an edited line that the test ran.
_INDIRECT: Final = 0.8
_NOT_RUN: Final = 0.5
_CONTEXT: Final = 12  # characters of two long values, before they differ


@dataclass(frozen=True, slots=True)
class Finding:
    place: int  # a line, or a call
    function: Function
    weight: float
    reason: str = ""
    # A function counts each kind of evidence once, though several of its lines may share in it.
    is_for_function: bool = True

    def scaled(self, factor: float) -> "Finding":
        return replace(self, weight=self.weight * factor)


def once_for_each_function(findings: list[Finding]) -> list[Finding]:
    seen: set[Function] = set()
    kept = []
    for finding in sorted(findings, key=lambda finding: -finding.weight):
        is_first = finding.function not in seen
        kept.append(finding if is_first else replace(finding, is_for_function=False))
        seen.add(finding.function)
    return kept


def from_votes(
    ballots: list[Ballot], places: Mapping[int, Place], source_diff: bool
) -> list[Finding]:
    cast: dict[Function, list[tuple[Ballot, Divergence, float]]] = defaultdict(list)
    for ballot in ballots:
        for divergence, vote in ballot.votes:
            cast[places[divergence.line].function].append((ballot, divergence, vote / len(ballots)))
    findings = []
    for function, votes in cast.items():
        by_line: dict[int, float] = defaultdict(float)
        for ballot, divergence, vote in votes:
            by_line[_blamed(ballot, divergence, places) if source_diff else divergence.line] += vote
        line, *others = sorted(by_line, key=lambda number: -by_line[number])
        findings.append(
            Finding(
                line, function, sum(by_line.values()), _vote_reason(votes, len(ballots), places)
            )
        )
        findings += [Finding(other, function, by_line[other], "", False) for other in others]
    return findings


def from_changes(ballots: list[Ballot], places: Mapping[int, Place]) -> list[Finding]:
    weights: dict[int, float] = defaultdict(float)
    reasons: dict[int, str] = {}
    for ballot in ballots:
        pairing, since = ballot.pairing, f"since {ballot.reference.version.label}"
        reached = set(ballot.witness.attempt.reached)
        entered = {places[number].function for number in reached}
        used = {name for number, name in pairing.users.items() if number in reached}
        defining = {
            place.owner
            for place in (places.values() if used else ())
            if place.kind is Kind.STORE and place.text in used and is_outside(place.function)
        }
        changes = {
            n: (_INDIRECT, f"uses {name}, which changed") for n, name in pairing.users.items()
        }
        changes |= dict.fromkeys(pairing.beside_removed, (1.0, "is followed by code removed"))
        changes |= dict.fromkeys(pairing.edited, (1.0, "changed"))
        for number, (weight, what) in changes.items():
            if number in reached or number in defining or places[number].function in entered:
                weight *= 1 if number in reached or number in defining else _NOT_RUN
                weights[number] += weight / len(ballots)
                reasons[number] = f"line {places[number].line} {what} {since}"
    found = [Finding(n, places[n].function, weight, reasons[n]) for n, weight in weights.items()]
    return once_for_each_function(found)


def _blamed(ballot: Ballot, divergence: Divergence, places: Mapping[int, Place]) -> int:
    """The last changed line that its function ran before the divergence showed."""
    function, events = places[divergence.line].function, ballot.witness.recording.places
    changed = {n for n in ballot.pairing.edited if places[n].function == function}
    if not changed or divergence.line in changed:
        return divergence.line
    return next((n for n in reversed(events[: divergence.index]) if n in changed), divergence.line)


def _vote_reason(
    votes: list[tuple[Ballot, Divergence, float]], total: int, places: Mapping[int, Place]
) -> str:
    ballot, divergence, _ = max(votes, key=lambda each: each[2])
    firsts = sum(divergence is ballot.votes[0][0] for ballot, divergence, _ in votes)
    label, test = ballot.reference.version.label, ballot.witness.attempt.test
    count = firsts or len(votes)
    tests = f" in {count} of {total} failing tests compared" if total > 1 else ""
    when = "the run first differs" if firsts else "the run later differs"
    where = f"on line {places[divergence.line].line}" + f" in {titled(test)}" * (total > 1)
    return f"{when} from {label} here{tests}: {where}, {_difference(divergence, places)}"


def _difference(divergence: Divergence, places: Mapping[int, Place]) -> str:
    if divergence.seen is None:
        return "it goes another way"
    place, (ours, theirs) = places[divergence.seen], divergence.values
    if place.kind is Kind.OUTPUT:
        ours, theirs = repr(ours), repr(theirs)
    if shown(ours) == shown(theirs):
        ours, theirs = (f"{v!r}" if isinstance(v, float) else str(v) for v in (ours, theirs))
        same = next((n for n, (a, b) in enumerate(zip(ours, theirs, strict=False)) if a != b), 0)
        if same > 2 * _CONTEXT:
            ours, theirs = (f"…{text[same - _CONTEXT :]}" for text in (ours, theirs))
    subject = {
        Kind.ARGUMENT: f"{place.function.name} is given {place.text} =",
        Kind.STORE: f"{place.text} is",
        Kind.RESULT: "it returns",
        Kind.OUTPUT: "it prints",
    }[place.kind]
    return f"{subject} {shown(ours)}, not {shown(theirs)}"
