"""The evidence that needs no reference: the spectrum, and each failing test's symptoms."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from math import sqrt
from typing import Final

from everypath.locate.evidence import Evidence
from everypath.locate.findings import Finding, once_for_each_function
from everypath.locate.ochiai import reached_by, share, titled
from everypath.locate.pairing import is_outside, names_in
from everypath.locate.spectra import count_reached
from everypath.locate.symptoms import Symptoms, is_named_for, symptoms_of
from everypath.model.locate.recordings import Attempt, Function, Kind

# Each kind of evidence's share of the score.
_SPECTRUM: Final = 0.65
_STACK: Final = 0.2
_DEPARTURE: Final = 0.03
_FRESH: Final = 0.04
_NAME: Final = 0.08
# What is left of a line's spectrum score if it ran only before the test went wrong, or only after.
_EARLY: Final = 0.9
_LATE: Final = 0.4
_WAY: Final = 0.95  # the lines that a way leads to are the likelier place
_ONE_LINE: Final = 0.7  # what is left of a function's score if it has just one such line
_CONSTANT: Final = 0.8  # of the score of the lines that use it
_CALLER: Final = 0.6  # of the suspicion on the frame that it called


class ReferenceFree:
    def __init__(self, evidence: Evidence) -> None:
        self._spectrum, self._places = evidence.spectrum, evidence.program.places
        self._definitions: dict[str, list[int]] = defaultdict(list)
        for place in self._places.values():
            if place.kind is Kind.STORE and place.text.isupper() and is_outside(place.function):
                self._definitions[place.text].append(place.owner)
        self._fails = count_reached(self._spectrum.failing)
        self._witnesses = {witness.attempt.test: witness for witness in evidence.witnesses}
        self._symptoms = {
            test: symptoms_of(witness, self._spectrum, self._places)
            for test, witness in self._witnesses.items()
        }

    def findings(self, failing: Sequence[Attempt]) -> list[Finding]:
        symptoms = [self._symptoms[a.test] for a in failing if a.test in self._symptoms]
        reached = self._reached(failing, symptoms)
        kinds = (
            (reached + self._constants(reached), _SPECTRUM),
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
            score *= (1 - discounts[owner]) * (1 if number == owner else _WAY)
            if self._places[owner].kind is Kind.LINE and score > best.get(owner, (0, 0))[0]:
                best[owner] = (score, number)
        scores: dict[Function, list[float]] = defaultdict(list)
        for owner, (score, _) in best.items():
            scores[self._places[owner].function].append(score)
        factors = {function: _breadth(each) for function, each in scores.items()}
        return [
            self._finding(
                owner,
                score * factors[self._places[owner].function],
                reached_by(self._places[n], self._fails[n], spectrum.passes[n], spectrum),
            )
            for owner, (score, n) in best.items()
        ]

    def _constants(self, reached: list[Finding]) -> list[Finding]:
        """Every test runs a constant's definition or none does, so it is judged by its users."""
        users: dict[str, list[Finding]] = defaultdict(list)
        for finding in reached if self._definitions else ():
            if not is_outside(finding.function):
                for name in self._definitions.keys() & names_in(self._places[finding.place]):
                    users[name].append(finding)
        found = []
        for name, findings in sorted(users.items()):
            user = min(findings, key=lambda finding: finding.weight)  # a fault would show in all
            reason = f"it defines {name} for {user.function.name}, where {user.reason}"
            found += [
                self._finding(n, _CONSTANT * user.weight, reason) for n in self._definitions[name]
            ]
        return found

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
                reasons.setdefault(number, f"{titled(attempt.test)} {what}")
        return [self._finding(number, weights[number], reasons[number]) for number in weights]

    def _departures(self, symptoms: list[Symptoms]) -> list[Finding]:
        found = [each for each in symptoms if each.departure is not None]
        counts = Counter(each.departure for each in found)
        return [
            self._finding(
                number,
                counts[number] / len(symptoms),
                f"on line {self._places[number].line}, {titled(each.test)} first parts from"
                f" {titled(each.nearest)}, the nearest that passes",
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
        return Finding(number, self._places[number].function, weight, reason)


def _breadth(scores: list[float]) -> float:
    """Of two functions with equally suspect lines, the one with more of them is the likelier."""
    top = max(scores)
    return 1 - (1 - _ONE_LINE) / sqrt(sum((score / top) ** 8 for score in scores))
