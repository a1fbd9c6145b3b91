"""Where a test's run diverges from its run on a reference.

The two recordings are walked in step. Where they take different ways, the walk goes on from the
nearest place that both reach in the same call. A divergence is a *cause* if nothing that its call
was given or got back had differed before, nor any table or field that its statement names.
"""

import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Final

from everypath.locate.pairing import names_in
from everypath.model.locate.recordings import Kind, Place, Recording, Value

_LOOK_AHEAD: Final = 60
_MAX_DIVERGENCES: Final = 200
_SHARED: Final = re.compile(r"(\w+)\[|(?:\.|->)(\w+)$")
_CALL, _RETURN, _LINE = Kind.CALL, Kind.RETURN, Kind.LINE


@dataclass(slots=True)
class Divergence:
    line: int  # the place of the statement that is to blame
    index: int  # in the program's recording
    their_index: int
    seen: int | None  # the place whose value differs; None where control flow diverges
    values: tuple[Value, Value]  # ours, and the reference's
    is_cause: bool
    is_masked: bool = False  # its call returned the same value all the same


@dataclass(slots=True)
class _Frame:
    line: int
    is_tainted: bool
    first: int  # the unmasked divergences from this one on happened during the call


@dataclass(frozen=True, slots=True)
class _Side:
    """The events that both versions have places for, in the program's numbers."""

    places: list[int]
    values: list[Value]
    indexes: list[int]  # in the recording
    ends: dict[int, int]  # from each call to the event after its return


def find_divergences(
    ours: Recording,
    theirs: Recording,
    places: Mapping[int, Place],
    partners: Mapping[int, int],
    noisy: Collection[int] = (),
    imports: bool = False,
) -> list[Divergence]:
    """The first of each kind at each statement, in order. Values at noisy places are ignored.

    It compares either the imports that come before the test, or the test itself.
    """
    kinds = {number: places[number].kind for number in partners.values()}
    left = _side(ours, {number: number for number in kinds}, kinds, imports)
    right = _side(theirs, partners, kinds, imports)
    if left.places == right.places and left.values == right.values:
        return []
    found: dict[tuple[int, int | None], Divergence] = {}
    unmasked: list[Divergence] = []
    spoiled: set[str] = set()  # the tables and fields that were given other values
    stack = [_Frame(-1, False, 0)]
    i = j = 0

    def part(frame: _Frame, line: int, seen: int | None) -> None:
        if known := found.get((line, seen)):
            unmasked.extend([known] * known.is_masked)
            known.is_masked = False
        elif line >= 0:
            values = (None, None) if seen is None else (left.values[i], right.values[j])
            is_cause = not frame.is_tainted and spoiled.isdisjoint(names_in(places[line]))
            found[line, seen] = Divergence(
                line, left.indexes[i], right.indexes[j], seen, values, is_cause
            )
            unmasked.append(found[line, seen])
            if seen is not None and (shared := _SHARED.search(places[seen].text)):
                spoiled.add(shared[1] or shared[2])
        frame.is_tainted = True

    while i < len(left.places) and j < len(right.places) and len(found) < _MAX_DIVERGENCES:
        number, frame = left.places[i], stack[-1]
        if number != right.places[j]:
            part(frame, frame.line, None)
            i, j = _rejoin(left, right, i, j, kinds)
            continue
        kind = kinds[number]
        if kind is _LINE:
            frame.line = number
        elif kind is _CALL:
            stack.append(_Frame(number, False, len(unmasked)))
        elif kind is _RETURN:
            if len(stack) > 1:
                stack.pop()
                stack[-1].is_tainted |= frame.is_tainted and len(stack) > 1
        elif left.values[i] != right.values[j] and number not in noisy:
            if kind is Kind.ARGUMENT and len(stack) > 1:
                part(stack[-2], stack[-2].line, number)
                frame.is_tainted = True
            else:
                part(frame, places[number].owner, number)
        elif kind is Kind.RESULT and frame.is_tainted and left.values[i] != "None":
            while len(unmasked) > frame.first:
                unmasked.pop().is_masked = True
        i, j = i + 1, j + 1
    has_ended_alone = (i < len(left.places) and not theirs.cut) or (
        j < len(right.places) and not ours.cut
    )
    if has_ended_alone and not imports and len(found) < _MAX_DIVERGENCES:
        part(stack[-1], stack[-1].line, None)
    return list(found.values())


def _side(
    recording: Recording, numbers: Mapping[int, int], kinds: Mapping[int, Kind], imports: bool
) -> _Side:
    start, end = (0, recording.start) if imports else (recording.start, len(recording.places))
    indexes = [
        i for i, number in enumerate(recording.places[start:end], start) if number in numbers
    ]
    places = [numbers[recording.places[index]] for index in indexes]
    values = [recording.values[index] for index in indexes]
    return _Side(places, values, [*indexes, end], _call_ends(places, kinds))


def _call_ends(places: list[int], kinds: Mapping[int, Kind]) -> dict[int, int]:
    ends, calls = {}, []
    for index, number in enumerate(places):
        kind = kinds[number]
        if kind is _CALL:
            calls.append(index)
        elif kind is _RETURN and calls:
            ends[calls.pop()] = index + 1
    return ends


def _rejoin(
    left: _Side, right: _Side, i: int, j: int, kinds: Mapping[int, Kind]
) -> tuple[int, int]:
    ours, our_end = _ahead(left, i, kinds, _LOOK_AHEAD)
    theirs, their_end = _ahead(right, j, kinds, _LOOK_AHEAD)
    if shared := ours.keys() & theirs.keys():
        nearest = min(shared, key=lambda number: (ours[number][0] + theirs[number][0], number))
        return ours[nearest][1], theirs[nearest][1]
    our_end = _ahead(left, our_end, kinds, len(left.places))[1]
    their_end = _ahead(right, their_end, kinds, len(right.places))[1]
    return (our_end, their_end) if (our_end, their_end) != (i, j) else (i + 1, j + 1)


def _ahead(
    side: _Side, index: int, kinds: Mapping[int, Kind], most: int
) -> tuple[dict[int, tuple[int, int]], int]:
    """The next places of this call, each with how far off and where it is; and where we stopped."""
    found: dict[int, tuple[int, int]] = {}
    for distance in range(most):
        if index >= len(side.places):
            break
        number = side.places[index]
        found.setdefault(number, (distance, index))
        if kinds[number] is _RETURN:
            break
        index = side.ends.get(index, len(side.places)) if kinds[number] is _CALL else index + 1
    return found, index
