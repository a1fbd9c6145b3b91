"""Shares each failing test's one vote among the places where it parts from a reference."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Final

from everypath.locate.evidence import Evidence, Witness
from everypath.locate.pairing import Pairing, is_outside, pair, used_names
from everypath.locate.partings import Parting, find_partings
from everypath.model.locate.recordings import Function, Kind, Place, Program

# How likely a parting is to be the fault, if none before it was; and what makes that less likely.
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
    votes: list[tuple[Parting, float]]  # at most one for each function; they add up to 1, or to 0


def cast(evidence: Evidence, source_diff: bool) -> list[Ballot]:
    program, places = evidence.program, evidence.program.places
    compared = [each for each in evidence.witnesses + evidence.controls if each.theirs]
    references = {id(each.reference): each.reference for each in compared if each.reference}
    pairings = {key: pair(program, reference) for key, reference in references.items()}
    by_chance = _by_chance(compared, places)
    noisy = {seen for _, seen in by_chance if seen is not None}

    def partings(witness: Witness, imports: bool = False) -> list[Parting]:
        assert witness.theirs is not None
        partners = pairings[id(witness.reference)].partners
        found = find_partings(witness.recording, witness.theirs, places, partners, noisy, imports)
        return [parting for parting in found if _key(parting) not in by_chance]

    controls = [each for each in compared if each.attempt.passed]
    harmless = Counter(key for each in controls for key in {_key(p) for p in partings(each)})
    one_for_each = {id(each.reference): each for each in compared}
    on_import = {key: partings(each, imports=True) for key, each in one_for_each.items()}
    ballots = []
    for witness in compared:
        if witness.attempt.passed or witness.reference is None:
            continue
        pairing = pairings[id(witness.reference)]
        changed = changed_functions(pairing, places) if source_diff else None
        shares = [(p, 1.0) for p in _used(on_import[id(witness.reference)], witness, places)]
        shares += [(p, harmless[_key(p)] / (len(controls) + 1)) for p in partings(witness)]
        chances = [(p, _chance(p, share, changed, places)) for p, share in shares]
        ballots.append(Ballot(witness, witness.reference, pairing, _shared(chances, places)))
    return ballots


def _used(partings: list[Parting], witness: Witness, places: Mapping[int, Place]) -> list[Parting]:
    """Of what differs at import, the definitions that this test uses. A version number is none."""
    stores = [(p, places[p.seen]) for p in partings if p.seen is not None]
    names = used_names(witness.attempt.reached, places) if stores else set()
    return [
        replace(parting, is_cause=True)
        for parting, store in stores
        if is_outside(store.function) and store.text in names
    ]


def changed_functions(pairing: Pairing, places: Mapping[int, Place]) -> set[Function]:
    numbers = (*pairing.edited, *pairing.beside_removed, *pairing.users)
    return {places[number].function for number in numbers}


def _key(parting: Parting) -> tuple[int, int | None]:
    return parting.line, parting.seen


def _by_chance(
    witnesses: list[Witness], places: Mapping[int, Place]
) -> set[tuple[int, int | None]]:
    """Where two runs of one test on one version part: over times, addresses or a schedule."""
    same = {number: number for number, place in places.items() if place.kind is not Kind.WAY}
    parts = [(each, False) for each in witnesses] + [(each, True) for each in witnesses[:1]]
    return {
        _key(parting)
        for witness, imports in parts
        if witness.again
        for parting in find_partings(witness.recording, witness.again, places, same, (), imports)
    }


def _chance(
    parting: Parting, harmless: float, changed: set[Function] | None, places: Mapping[int, Place]
) -> float:
    chance = _LIKELY * (1 - _HARMLESS * harmless)
    chance *= 1 if parting.is_cause else _EFFECT
    chance *= _MASKED if parting.is_masked else 1
    return chance * (_UNCHANGED if changed and places[parting.line].function not in changed else 1)


def _shared(
    chances: list[tuple[Parting, float]], places: Mapping[int, Place]
) -> list[tuple[Parting, float]]:
    """Each gets its chance of what the earlier ones left."""
    likeliest: dict[Function, tuple[Parting, float]] = {}
    for parting, chance in chances:
        function = places[parting.line].function
        if function not in likeliest or chance > 1.5 * likeliest[function][1]:
            likeliest[function] = (parting, chance)
    votes, left = [], 1.0
    for parting, chance in sorted(likeliest.values(), key=lambda each: each[0].index):
        votes.append((parting, left * chance))
        left *= 1 - chance
    return [(parting, vote / (1 - left)) for parting, vote in votes]
