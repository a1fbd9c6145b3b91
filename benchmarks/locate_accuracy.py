"""How often `locate` ranks a seeded fault near the top, in C, Python and AWK.

Each folder of locate_programs/ holds a program, its tests' inputs and its faults. Every fault is
seeded alone, and some in pairs. The tests are traced once for each, and then ranked with the
original as a reference (with and without the source diff) and with no reference. A tie takes its
worst rank.
"""

import csv
import random
import subprocess
import sys
from collections import defaultdict
from dataclasses import replace
from itertools import combinations
from pathlib import Path

from measuring import BENCHMARKS, MeasurementError, make_parser, print_header, print_row, run_script

from everypath.locate import combined, ochiai
from everypath.locate.evidence import Evidence, Witness, gather
from everypath.model.locate.recordings import Watch
from everypath.model.locate.suspects import Ranking
from everypath.tasks.locate import Request, opened

PROGRAMS = BENCHMARKS / "locate_programs"
LANGUAGES = ("c", "python", "awk")
PAIRS = 10
# The least share, in percent, of single faults that must be in the top three.
TARGETS = {"reference": 85, "reference, no diff": 85, "no reference": 70}


def plain_command(original: Path, folder: Path) -> list[str | Path]:
    if original.suffix == ".c":
        subprocess.run(["cc", original, "-o", folder / "plain"], check=True)
        return [folder / "plain"]
    return [sys.executable, original] if original.suffix == ".py" else ["awk", "-f", original]


def write_tests(original: Path, folder: Path) -> Path:
    """Each line of inputs.txt is one test's standard input, with Python's escapes."""
    inputs = original.with_name("inputs.txt").read_bytes().splitlines()
    command = plain_command(original, folder)
    for number, line in enumerate(inputs, 1):
        text = (line.decode("unicode_escape") + "\n").encode()
        (folder / f"{number}.in").write_bytes(text)
        (folder / f"{number}.out").write_bytes(subprocess.check_output(command, input=text))
    tests = folder / "tests.txt"
    tests.write_text("".join(f"< {number}.in\n" for number in range(1, len(inputs) + 1)))
    return tests


def seed(original: Path, faults: tuple[dict[str, str], ...], folder: Path) -> Path:
    text = original.read_text()
    for fault in faults:
        if text.count(fault["right"]) != 1:
            raise MeasurementError(f"{fault['right']!r} is not in {original} exactly once")
        text = text.replace(fault["right"], fault["wrong"])
    (folder / original.name).write_text(text)
    return folder / original.name


def rankings(evidence: Evidence) -> dict[str, Ranking]:
    alone = [Witness(each.attempt, each.recording) for each in evidence.witnesses]
    return {
        "reference": combined.rank(evidence, source_diff=True),
        "reference, no diff": combined.rank(evidence, source_diff=False),
        "no reference": combined.rank(
            replace(evidence, witnesses=alone, controls=[]), source_diff=False
        ),
        "ochiai": ochiai.rank(evidence),
    }


def worst_rank(ranking: Ranking, name: str) -> float:
    scores = {function.name: round(function.score, 4) for function in ranking.functions}
    return (
        sum(score >= scores[name] for score in scores.values()) if name in scores else float("inf")
    )


def measure_language(language: str, folder: Path) -> list[str]:
    program = PROGRAMS / language
    (original,) = program.glob("main.*")
    tests = write_tests(original, folder)
    with open(program / "faults.tsv", newline="") as file:
        faults = list(csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE))
    apart = [pair for pair in combinations(faults, 2) if pair[0]["function"] != pair[1]["function"]]
    ranks: dict[tuple[str, int], list[float]] = defaultdict(list)
    executed = set()
    for chosen in [(fault,) for fault in faults] + random.Random(0).sample(apart, PAIRS):
        request = Request(seed(original, chosen, folder), tests, folder, (str(original),))
        with opened(request, Watch()) as (subject, reference):
            evidence = gather(subject, [reference], Watch())
        executed |= {evidence.program.places[n].function.name for n in evidence.spectrum.passes}
        for mode, ranking in rankings(evidence).items():
            ranks[mode, len(chosen)].append(max(worst_rank(ranking, f["function"]) for f in chosen))
    problems = []
    for mode in (*TARGETS, "ochiai"):
        first, three = (
            100 * sum(rank <= n for rank in ranks[mode, 1]) / len(faults) for n in (1, 3)
        )
        both = sum(rank <= 5 for rank in ranks[mode, 2])
        name = f"{language}: {len(executed)} functions, {len(faults)} faults"
        print_row(name, mode, f"{first:.0f}%", f"{three:.0f}%", f"{both} of {PAIRS}")
        if three < TARGETS.get(mode, 0):
            problems.append(
                f"{language}, {mode}: {three:.0f}% in the top three, not {TARGETS[mode]}%"
            )
        if mode in TARGETS and both < PAIRS:
            problems.append(
                f"{language}, {mode}: {PAIRS - both} pairs are not both in the top five"
            )
    return problems


def main() -> None:
    parser = make_parser(__doc__)
    parser.add_argument("--only", choices=LANGUAGES, help="measure one language")
    only = parser.parse_args().only
    print_header(
        "Program", "Ranked with", "First", "Top three", "Two faults in the top five", text=(0, 1)
    )
    languages = [only] if only else LANGUAGES
    run_script(lambda folder: [p for each in languages for p in measure_language(each, folder)])


if __name__ == "__main__":
    main()
