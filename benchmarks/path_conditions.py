"""The time to get a path's condition, as a page does on each click, against the path's length.

Each figure is the median CPU time, in milliseconds and in a warm process, of all that one click
needs: read the path, build and simplify its condition, decide it, find a witness or the step that
cannot run, and write it as text and as SMT-LIB. Nothing is kept from one click to the next.

The exit status is 3 if 200 steps take 100 ms, or if 2,000 take over twice as long per step.
"""

from collections.abc import Callable
from pathlib import Path
from random import Random
from statistics import median
from time import process_time

from measuring import make_parser, print_header, print_row, run_script

from everypath.languages.pet.programs import program_of
from everypath.model.flow.graphs import Program
from everypath.model.sources import Source
from everypath.report.path_documents import condition_document
from everypath.tasks import paths

LENGTHS = (200, 500, 1000, 2000)
TARGET_MS = 100
MAX_GROWTH = 2

DOUBLING = "x := x + x; y := x * y + 1"
LOOP = "begin while {} do begin {}; if {} then a := a + 1 else b := b + 1 end end"
# Each is a program, and whether the branch is taken in a given round.
CASES: dict[str, tuple[str, Callable[[int], bool]]] = {
    "doubling, y > 0 each round": (LOOP.format("true", DOUBLING, "y > 0"), lambda _: True),
    "doubling, y > 0 in turn": (LOOP.format("true", DOUBLING, "y > 0"), lambda n: n % 4 < 2),
    "doubling, y > x at random": (
        LOOP.format("true", DOUBLING, "y > x"),
        lambda n: Random(n).random() < 0.5,
    ),
    "doubling, x > 1000 from round 5": (
        LOOP.format("y <> 7", DOUBLING, "x > 1000"),
        lambda n: n > 4,
    ),
    "doubling, y mod 3 = 0 never": (LOOP.format("x < n", DOUBLING, "y mod 3 = 0"), lambda _: False),
    "Fibonacci, y > 100 from round 5": (
        LOOP.format("x < n", "x := x + y; y := x - y", "y > 100"),
        lambda n: n > 4,
    ),
}


def click(program: Program, text: str) -> tuple[float, dict[str, object]]:
    began = process_time()
    document = condition_document(program, paths.condition(paths.Path.parse(program, text)))
    return 1000 * (process_time() - began), document


def measure(_: Path) -> list[str]:
    parser = make_parser(__doc__)
    parser.add_argument("--repeats", type=int, default=5)
    repeats = parser.parse_args().repeats
    steps = (f"{length:,} steps" for length in LENGTHS)
    print_header("Loop", *steps, "Growth per step", "Satisfiable", "Characters", text=(0, 6))
    problems = []
    for name, (source, is_taken) in CASES.items():
        program, times = program_of([Source("p.pet", source)]), []
        for length in LENGTHS:
            rounds = (f"p:6 p:1 p:2 p:5 p:{3 if is_taken(n) else 4}" for n in range(length // 5))
            text = " ".join(rounds)
            _, document = click(program, text)
            times.append(median(click(program, text)[0] for _ in range(repeats)))
        growth = times[-1] / LENGTHS[-1] / (times[0] / LENGTHS[0])
        verdict = {True: "yes", False: "no", None: "undecided"}[document["satisfiable"]]
        size = len(document["condition"])
        print_row(name, *(f"{time:.0f}" for time in times), f"{growth:.1f}", verdict, f"{size:,}")
        if times[0] >= TARGET_MS or growth > MAX_GROWTH:
            problems.append(f"{name}: {times[0]:.0f} ms, and {growth:.1f} times as much per step")
    return problems


if __name__ == "__main__":
    run_script(measure)
