"""Shares each failing test's one vote among the places where it parts from a reference."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Final

from everypath.locate.divergences import Divergence, find_divergences
from everypath.locate.evidence import Evidence, Witness
from everypath.locate.pairing import Pairing, is_outside, pair, used_names
from everypath.model.locate.recordings import Function, Kind, Place, Program

# How likely a divergence is to be the fault, if none before it was; and what lowers that.
_LIKELY: Final = 0.8
_EFFECT: Final = 0.25
_MASKED: Final = 0.1
_HARMLESS: Final = 0.6  # if every passing test parts there too
_UNCHANGED: Final = 0.05


@dataclass(frozen=True, slots=True)
class Ballot:
    witness: Witness
    reference: Program
    pairing: Pairing
    votes: list[
        tuple[Divergence, float]
    ]  # at most one for each function; they add up to 1, or to 0


def cast(evidence: Evidence, source_diff: bool) -> list[Ballot]:
    program, places = evidence.program, evidence.program.places
    compared = [each for each in evidence.witnesses + evidence.controls if each.theirs]
    references = {id(each.reference): each.reference for each in compared if each.reference}
    pairings = {key: pair(program, reference) for key, reference in references.items()}
    by_chance = _by_chance(compared, places)
    noisy = {seen for _, seen in by_chance if seen is not None}

    def divergences(witness: Witness, imports: bool = False) -> list[Divergence]:
        assert witness.theirs is not None
        partners = pairings[id(witness.reference)].partners
        found = find_divergences(
            witness.recording, witness.theirs, places, partners, noisy, imports
        )
        return [divergence for divergence in found if _key(divergence) not in by_chance]

    controls = [each for each in compared if each.attempt.passed]
    harmless = Counter(key for each in controls for key in {_key(p) for p in divergences(each)})
    one_for_each = {id(each.reference): each for each in compared}
    on_import = {key: divergences(each, imports=True) for key, each in one_for_each.items()}
    ballots = []
    for witness in compared:
        if witness.attempt.passed or witness.reference is None:
            continue
        pairing = pairings[id(witness.reference)]
        changed = changed_functions(pairing, places) if source_diff else None
        shares = [(p, 1.0) for p in _used(on_import[id(witness.reference)], witness, places)]
        shares += [(p, harmless[_key(p)] / (len(controls) + 1)) for p in divergences(witness)]
        chances = [(p, _chance(p, share, changed, places)) for p, share in shares]
        ballots.append(Ballot(witness, witness.reference, pairing, _shared(chances, places)))
    return ballots


def _used(
    divergences: list[Divergence], witness: Witness, places: Mapping[int, Place]
) -> list[Divergence]:
    """Of what differs at import, the definitions that this test uses. A version number is none."""
    stores = [(p, places[p.seen]) for p in divergences if p.seen is not None]
    names = used_names(witness.attempt.reached, places) if stores else set()
    return [
        replace(divergence, is_cause=True)
        for divergence, store in stores
        if is_outside(store.function) and store.text in names
    ]


def changed_functions(pairing: Pairing, places: Mapping[int, Place]) -> set[Function]:
    numbers = (*pairing.edited, *pairing.beside_removed, *pairing.users)
    return {places[number].function for number in numbers}


def _key(divergence: Divergence) -> tuple[int, int | None]:
    return divergence.line, divergence.seen


def _by_chance(
    witnesses: list[Witness], places: Mapping[int, Place]
) -> set[tuple[int, int | None]]:
    """Where two runs of one test on one version part: over times, addresses or a schedule."""
    same = {number: number for number, place in places.items() if place.kind is not Kind.WAY}
    parts = [(each, False) for each in witnesses] + [(each, True) for each in witnesses[:1]]
    return {
        _key(divergence)
        for witness, imports in parts
        if witness.again
        for divergence in find_divergences(
            witness.recording, witness.again, places, same, (), imports
        )
    }


def _chance(
    divergence: Divergence,
    harmless: float,
    changed: set[Function] | None,
    places: Mapping[int, Place],
) -> float:
    chance = _LIKELY * (1 - _HARMLESS * harmless)
    chance *= 1 if divergence.is_cause else _EFFECT
    chance *= _MASKED if divergence.is_masked else 1
    return chance * (
        _UNCHANGED if changed and places[divergence.line].function not in changed else 1
    )


def _shared(
    chances: list[tuple[Divergence, float]], places: Mapping[int, Place]
) -> list[tuple[Divergence, float]]:
    """Each gets its chance of what the earlier ones left."""
    likeliest: dict[Function, tuple[Divergence, float]] = {}
    for divergence, chance in chances:
        function = places[divergence.line].function
        if function not in likeliest or chance > 1.5 * likeliest[function][1]:
            likeliest[function] = (divergence, chance)
    votes, left = [], 1.0
    for divergence, chance in sorted(likeliest.values(), key=lambda each: each[0].index):
        votes.append((divergence, left * chance))
        left *= 1 - chance
    return [(divergence, vote / (1 - left)) for divergence, vote in votes]
