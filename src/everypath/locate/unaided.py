"""The evidence that needs no reference: the spectrum, and each failing test's symptoms."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import Final

from everypath.locate.evidence import Evidence
from everypath.locate.findings import Finding, once_for_each_function
from everypath.locate.ochiai import reached_by, share
from everypath.locate.spectra import count_reached
from everypath.locate.symptoms import Symptoms, is_named_for, symptoms_of
from everypath.model.recordings import Attempt, Function, Kind

# Each kind of evidence's share of the score.
_SPECTRUM: Final = 0.65
_STACK: Final = 0.2
_DEPARTURE: Final = 0.05
_FRESH: Final = 0.05
_NAME: Final = 0.05
# What is left of a line's spectrum score if it ran only before the test went wrong, or only after.
_EARLY: Final = 0.8
_LATE: Final = 0.4
_CALLER: Final = 0.6  # of the suspicion on the frame that it called


class Unaided:
    def __init__(self, evidence: Evidence) -> None:
        self._spectrum, self._places = evidence.spectrum, evidence.program.places
        self._fails = count_reached(self._spectrum.failing)
        self._witnesses = {witness.attempt.test: witness for witness in evidence.witnesses}
        self._symptoms = {
            test: symptoms_of(witness, self._spectrum, self._places)
            for test, witness in self._witnesses.items()
        }

    def findings(self, failing: Sequence[Attempt]) -> list[Finding]:
        symptoms = [self._symptoms[a.test] for a in failing if a.test in self._symptoms]
        kinds = (
            (self._reached(failing, symptoms), _SPECTRUM),
            (self._stacks(failing), _STACK),
            (self._departures(symptoms), _DEPARTURE),
            (self._fresh(symptoms), _FRESH),
            (self._names(failing), _NAME),
        )
        return [f.scaled(weight) for found, weight in kinds for f in once_for_each_function(found)]

    def _reached(self, failing: Sequence[Attempt], symptoms: list[Symptoms]) -> list[Finding]:
        spectrum = self._spectrum
        discounts: dict[int, float] = defaultdict(float)
        for each in symptoms:
            for numbers, left in ((each.early - each.near, _EARLY), (each.late, _LATE)):
                for number in numbers:
                    discounts[number] += (1 - left) / len(symptoms)
        best: dict[int, tuple[float, int]] = {}
        for number, score in spectrum.ochiai(failing).items():
            owner = self._places[number].owner
            score *= 1 - discounts[owner]
            if self._places[owner].kind is Kind.LINE and score > best.get(owner, (0, 0))[0]:
                best[owner] = (score, number)
        return [
            self._finding(
                owner,
                score,
                reached_by(self._places[n], self._fails[n], spectrum.passes[n], spectrum),
            )
            for owner, (score, n) in best.items()
        ]

    def _stacks(self, failing: Sequence[Attempt]) -> list[Finding]:
        weights: dict[int, float] = defaultdict(float)
        reasons: dict[int, str] = {}
        recorded = [self._witnesses[a.test].attempt for a in failing if a.test in self._witnesses]
        for attempt in recorded or failing:
            loop = self._symptoms[attempt.test].loop if recorded else None
            stack = [loop] if loop is not None else list(dict.fromkeys(reversed(attempt.stack)))
            for depth, number in enumerate(stack):
                weights[number] += _CALLER**depth / len(recorded or failing)
                where = f"{'under' if depth else 'on'} line {self._places[number].line}"
                what = (
                    f"ends {where}: {attempt.crash}"
                    if attempt.crash
                    else f"never gets past line {self._places[number].line}"
                )
                reasons.setdefault(number, f"test {attempt.test} {what}")
        return [self._finding(number, weights[number], reasons[number]) for number in weights]

    def _departures(self, symptoms: list[Symptoms]) -> list[Finding]:
        found = [each for each in symptoms if each.departure is not None]
        counts = Counter(each.departure for each in found)
        return [
            self._finding(
                number,
                counts[number] / len(symptoms),
                f"on line {self._places[number].line}, test {each.test} first parts from"
                f" {each.nearest}, the nearest test that passes",
            )
            for number, each in {each.departure: each for each in reversed(found)}.items()
            if number is not None
        ]

    def _fresh(self, symptoms: list[Symptoms]) -> list[Finding]:
        counts = Counter(n for each in symptoms if each.early for n in each.near - each.early)
        return [
            self._finding(
                number,
                count / len(symptoms),
                f"line {self._places[number].line} first runs just before the result goes wrong",
            )
            for number, count in counts.items()
            if self._places[number].kind is Kind.LINE
        ]

    def _names(self, failing: Sequence[Attempt]) -> list[Finding]:
        counts = Counter(
            number
            for attempt in failing
            if "::" in attempt.test
            for number in attempt.reached
            if self._places[number].kind is Kind.CALL
            and is_named_for(attempt.test, self._places[number].function)
        )
        return [
            self._finding(
                number,
                count / len(failing),
                f"its name is in that of {share(count, len(failing), 'failing')}",
            )
            for number, count in counts.items()
        ]

    def _finding(self, number: int, weight: float, reason: str) -> Finding:
        function: Function = self._places[number].function
        return Finding(number, function, weight, reason)
