"""What one failing test says about its own places, with no reference to compare it with."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache
from typing import Final

from everypath.locate.evidence import Witness
from everypath.locate.spectra import Spectrum
from everypath.model.locate.recordings import Attempt, Function, Kind, Place

_LOOP_TAIL: Final = 0.5  # the share of an endless run that is taken to be its loop


@dataclass(frozen=True, slots=True)
class Symptoms:
    """Each is about calls and lines, by their places."""

    test: str
    early: frozenset[int]  # these ran while all that the test printed or asserted was right
    near: frozenset[int]  # these ran after that, up to the first thing that was wrong
    late: frozenset[int]  # these ran only when it was too late to matter
    departure: int | None  # where it first does what the nearest passing test never does
    nearest: str
    loop: int | None  # the outermost line that an endless run keeps coming back to


def symptoms_of(witness: Witness, spectrum: Spectrum, places: Mapping[int, Place]) -> Symptoms:
    recording, attempt = witness.recording, witness.attempt
    events, wrong = recording.places, recording.wrong
    end = len(events) if wrong is None else wrong + 1
    sound = 0 if recording.cut and wrong is None else min(recording.sound, end)
    early = frozenset(events[recording.start : sound])
    near = frozenset(events[max(sound, recording.start) : end])
    nearest = spectrum.nearest_passing(attempt)
    return Symptoms(
        attempt.test,
        early,
        near,
        frozenset(events[end:]) - early - near,
        _departure(witness, nearest, places) if nearest else None,
        nearest.test if nearest else "",
        _loop(witness, places) if attempt.ending.is_stopped else None,
    )


def is_named_for(test: str, function: Function) -> bool:
    """Whether a pytest test is named after this function, as test_parse_empty is after parse."""
    title = _words(test.partition("[")[0].partition("::")[2])
    subject = _words(function.name.rpartition(".")[2])
    return len(subject) > len(" ab ") and subject in title


@lru_cache(maxsize=4096)
def _words(name: str) -> str:
    return f" {' '.join(re.findall(r'[A-Z]+(?![a-z])|[A-Z]?[a-z]+|[0-9]+', name))} ".lower()


def _departure(witness: Witness, nearest: Attempt, places: Mapping[int, Place]) -> int | None:
    new = set(witness.attempt.reached).difference(nearest.reached)
    entered = {places[number].function for number in new if places[number].kind is Kind.LINE}
    # A condition is to blame only where its new way leads to no new line.
    lines = new | {places[n].owner for n in new if places[n].function not in entered}
    events = witness.recording.places[witness.recording.start :]
    return next((n for n in events if n in lines and places[n].kind is Kind.LINE), None)


def _loop(witness: Witness, places: Mapping[int, Place]) -> int | None:
    events = witness.recording.places
    depth, found = 0, []
    for number in events[int(len(events) * (1 - _LOOP_TAIL)) :]:
        kind = places[number].kind
        depth += (kind is Kind.CALL) - (kind is Kind.RETURN)
        if kind is Kind.LINE:
            found.append((depth, places[number].line, number))
    return min(found)[2] if found else None
