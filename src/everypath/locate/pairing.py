"""Matches the places of a program with those of a reference, and finds what changed.

An edited statement is matched with the one that it replaced, so that two runs are compared on
what they do. One that was added or removed has no partner, and the comparison does not see it.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from difflib import SequenceMatcher
from typing import Final

from everypath.model.locate.recordings import OUTSIDE, Function, Kind, Place, Program

_NAME: Final = re.compile(r"[A-Za-z_]\w*")
_ROUNDS: Final = 5
_ALIKE: Final = 0.5
_MAX_TRIED: Final = 2_500  # pairs of statements in one edit


@dataclass(slots=True)
class Pairing:
    partners: dict[int, int] = field(default_factory=dict)  # from the reference's places to ours
    edited: set[int] = field(default_factory=set)  # our calls and lines that are new or differ
    beside_removed: set[int] = field(default_factory=set)
    # Our lines that use a name whose definition, outside any function, was edited; and the name.
    users: dict[int, str] = field(default_factory=dict)


@dataclass(frozen=True, slots=True)
class _Statement:
    text: str
    numbers: list[int]  # its own place, then its parts


def pair(program: Program, reference: Program) -> Pairing:
    pairing = Pairing()
    ours, theirs = _statements(program.places), _statements(reference.places)
    unloaded = set(reference.version.files) - {function.file for function in theirs}
    matched = dict(_functions(ours, theirs))
    for function, statements in ours.items():
        if function in matched:
            others = theirs[matched[function]]
            _pair_statements(pairing, statements, others, program.places, reference.places)
        elif function.file not in unloaded:
            pairing.edited.update(statement.numbers[0] for statement in statements)
    names = {
        place.text
        for place in program.places.values()
        if place.kind is Kind.STORE and place.owner in pairing.edited and is_outside(place.function)
    }
    for number, place in program.places.items() if names else ():
        if place.kind is Kind.LINE and not is_outside(place.function):
            for name in sorted(names.intersection(names_in(place)))[:1]:
                pairing.users[number] = name
    return pairing


def is_outside(function: Function) -> bool:
    return function.name in (OUTSIDE, "BEGIN")


def used_names(reached: Iterable[int], places: Mapping[int, Place]) -> set[str]:
    lines = (places[number] for number in reached if places[number].kind is Kind.LINE)
    return {name for line in lines for name in names_in(line)}


def names_in(place: Place) -> list[str]:
    return _NAME.findall(place.text)


def _statements(places: Mapping[int, Place]) -> dict[Function, list[_Statement]]:
    parts: dict[int, list[int]] = defaultdict(list)
    for number, place in places.items():
        parts[place.owner].append(number)
    found: dict[Function, list[_Statement]] = defaultdict(list)
    for owner, numbers in parts.items():
        found[places[owner].function].append(_Statement(places[owner].text, numbers))
    return found


def _functions(
    ours: Mapping[Function, list[_Statement]], theirs: Mapping[Function, list[_Statement]]
) -> Iterator[tuple[Function, Function]]:
    """By file and name; then by name alone, for those that moved; then by code, for the renamed."""
    left, right = dict(ours), dict(theirs)

    for round_ in range(_ROUNDS):
        waiting = defaultdict(list)
        for function, statements in right.items():
            waiting[_likenesses(function, statements)[round_]].append(function)
        for function, statements in list(left.items()):
            if others := waiting.get(_likenesses(function, statements)[round_]):
                del left[function], right[others[0]]
                yield function, others.pop(0)


def _likenesses(function: Function, statements: list[_Statement]) -> tuple[object, ...]:
    title = function.name.partition(":")[0]  # a rule is named for its line, which may shift
    header, *body = (statement.text for statement in statements)
    return (
        (function.file, title, header, *body),
        (function.file, title, header),
        (function.file, title),
        title,
        (function.file, *body) if body else object(),
    )


def _pair_statements(
    pairing: Pairing,
    ours: Sequence[_Statement],
    theirs: Sequence[_Statement],
    our_places: Mapping[int, Place],
    their_places: Mapping[int, Place],
) -> None:
    unmatched = set(range(len(ours)))
    last = (-1, -1)
    for mine, other in [*_aligned(ours, theirs), (len(ours), len(theirs))]:
        if other - last[1] > 1 and mine - last[0] == 1:
            pairing.beside_removed.add(ours[max(last[0], 0)].numbers[0])
        last = (mine, other)
        if mine < len(ours):
            if ours[mine].text == theirs[other].text:
                unmatched.discard(mine)
            parts = _keyed(ours[mine].numbers, our_places)
            for key, number in _keyed(theirs[other].numbers, their_places).items():
                if key in parts:
                    pairing.partners[number] = parts[key]
    pairing.edited.update(ours[index].numbers[0] for index in unmatched)


def _keyed(numbers: Iterable[int], places: Mapping[int, Place]) -> dict[tuple[Kind, object], int]:
    keyed: dict[tuple[Kind, object], int] = {}
    seen: dict[Kind, int] = defaultdict(int)
    for number in numbers:
        place = places[number]
        seen[place.kind] += 1
        keyed[place.kind, place.text if place.kind is Kind.ARGUMENT else seen[place.kind]] = number
    return keyed


def _aligned(ours: Sequence[_Statement], theirs: Sequence[_Statement]) -> Iterator[tuple[int, int]]:
    left, right = [each.text for each in ours], [each.text for each in theirs]
    if left == right:
        yield from ((index, index) for index in range(len(left)))
        return
    for _, start, end, first, last in SequenceMatcher(None, left, right).get_opcodes():
        if end - start == last - first:
            yield from zip(range(start, end), range(first, last), strict=True)
        elif (end - start) * (last - first) <= _MAX_TRIED:
            yield from _alike(left, right, range(start, end), range(first, last))


def _alike(left: list[str], right: list[str], ours: range, theirs: range) -> list[tuple[int, int]]:
    """The most alike pairs that do not cross."""
    ratios = {
        (mine, other): SequenceMatcher(None, left[mine][:200], right[other][:200]).ratio()
        for mine in ours
        for other in theirs
    }
    chosen: list[tuple[int, int]] = []
    for mine, other in sorted(ratios, key=ratios.__getitem__, reverse=True):
        if ratios[mine, other] >= _ALIKE and all((mine - a) * (other - b) > 0 for a, b in chosen):
            chosen.append((mine, other))
    return sorted(chosen)
