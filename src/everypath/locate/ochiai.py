"""The spectrum alone: lines by Ochiai's measure, and each function as its best line."""

from everypath.locate.evidence import Evidence
from everypath.locate.networks import edges_among, network_of
from everypath.locate.spectra import Spectrum, count_reached
from everypath.model.locate.recordings import Function, Kind, Place
from everypath.model.locate.suspects import Method, Ranking, SuspectFunction, SuspectLine


def rank(evidence: Evidence) -> Ranking:
    spectrum, places = evidence.spectrum, evidence.program.places
    scores, fails = spectrum.ochiai(spectrum.failing), count_reached(spectrum.failing)
    statements = [number for number in scores if places[number].kind is Kind.LINE]
    statements.sort(key=lambda n: (-scores[n], places[n].function.file, places[n].line))
    functions: dict[Function, SuspectFunction] = {}
    lines: dict[tuple[str, int], SuspectLine] = {}
    for number in statements:
        place, score = places[number], scores[number]
        function = place.function
        reasons = (reached_by(place, fails[number], spectrum.passes[number], spectrum),)
        line = SuspectLine(function.file, place.line, score, function.name, reasons)
        lines.setdefault((function.file, place.line), line)
        found = SuspectFunction(function.name, function.file, function.line, score, reasons)
        functions.setdefault(function, found)
    ranked = tuple(functions.values())
    networks = [network_of(witness.recording, places) for witness in evidence.witnesses]
    return Ranking(
        evidence.program.version.label,
        Method.OCHIAI,
        len(spectrum.passing),
        len(spectrum.failing),
        ranked,
        tuple(lines.values()),
        tuple(evidence.limits),
        failing=tuple(attempt.test for attempt in spectrum.failing),
        network=edges_among(networks, ranked),
    )


def reached_by(place: Place, fails: int, passes: int, spectrum: Spectrum) -> str:
    what = (
        f"on line {place.line}, {place.text}"
        if place.kind is Kind.WAY
        else f"line {place.line} ran"
    )
    failing = share(fails, len(spectrum.failing), "failing")
    if not spectrum.passing:
        return f"{what} in {failing}"
    return f"{what} in {failing} and {share(passes, len(spectrum.passing), 'passing')}"


def share(some: int, total: int, which: str) -> str:
    if some == 0:
        return f"no {which} test"
    if some == total == 2:
        return f"both {which} tests"
    if some == total:
        return f"the one {which} test" if total == 1 else f"all {total:,} {which} tests"
    return f"{some:,} of {total:,} {which} tests"


def titled(test: str) -> str:
    """As in "test 12". A pytest test needs no more than its own name."""
    return f"test {test}" if test.isdecimal() else test.partition("::")[2] or test
