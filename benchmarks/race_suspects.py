"""Whether reports and `everypath locate CASE` point at the functions at fault in a race.

The cases are those of races/, and then those of planted/, whose causes lie among harmless races.

Rank     that of the first function that the docstring lists under `culprits`; a tie takes its worst
Race     whether a step of the race that the report marks is in one of them
Suspect  whether the suspect that the report names is one of them

The exit status is 3 if fewer than 80% of races/ are in the top three.
"""

import ast
import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from measuring import (
    BENCHMARKS,
    MeasurementError,
    add_cache_flag,
    explore,
    make_parser,
    print_header,
    print_row,
    python,
    run_script,
)
from real_races import RACES, Case, path_flags

TARGET = 0.8
PLANTED = BENCHMARKS / "planted"


class Race(NamedTuple):
    name: str
    arguments: tuple[object, ...]
    culprits: list[str]


def real(cache: Path) -> Iterator[Race]:
    for case in map(Case.read, sorted(RACES.glob("*.py"))):
        if case.suits_this_python():
            yield Race(case.path.stem, (case.path, *path_flags(case.buggy, cache)), case.culprits)


def planted(path: Path) -> Iterator[Race]:
    for node in ast.parse(path.read_text(encoding="utf-8")).body:
        if isinstance(node, ast.FunctionDef):
            culprits = (ast.get_docstring(node) or "").removeprefix("culprits: ").split(", ")
            yield Race(node.name.removeprefix("test_"), (f"{path}::{node.name}",), culprits)


def marked_functions(case: str, folder: Path) -> list[str]:
    report = python("-m", "everypath", "replay", case, folder=folder, env={"COLUMNS": 120}).stdout
    section = report.partition("\nThe race")[2].partition("\n\n")[0]
    return re.findall(r"(?::\d+|\n +) in ([\w.<>]+)", section)


def rank(race: Race, folder: Path) -> tuple[int | None, bool, bool]:
    result, _ = explore(*race.arguments, folder=folder)
    if not result["failures"]:
        raise MeasurementError(f"{race.name}: no failure in {result['runs']} runs")
    failure = result["failures"][0]
    done = python("-m", "everypath", "locate", failure["case"], "--json", folder=folder)
    functions = done.document()["functions"]
    best = next((each["score"] for each in functions if each["name"] in race.culprits), None)
    place = None if best is None else sum(each["score"] >= best for each in functions)
    is_marked = not set(marked_functions(failure["case"], folder)).isdisjoint(race.culprits)
    is_named = bool(failure["suspect"]) and failure["suspect"]["name"] in race.culprits
    answers = ("yes" if answer else "no" for answer in (is_marked, is_named))
    print_row(race.name, place or "-", len(functions), *answers, f"{done.wall:.1f}")
    return place, is_marked, is_named


def table(title: str, races: list[Race], folder: Path) -> float:
    """Returns the share that is in the top three."""
    if not races:
        raise MeasurementError("none of the cases runs on this Python")
    print_header(title, "Rank", "Of", "Race", "Suspect", "Seconds")
    places, marked, named = zip(*(rank(race, folder) for race in races), strict=True)
    first, near = (sum(0 < (place or 0) <= most for place in places) for most in (1, 3))
    print(f"\nOf {len(races)}: {first} first, {near} in the top three, ", end="")
    print(f"{sum(marked)} in the marked race, {sum(named)} named as the suspect\n")
    return near / len(races)


def measure(cache: Path, folder: Path) -> list[str]:
    share = table("Case", list(real(cache)), folder)
    for path in sorted(PLANTED.glob("*.py")):
        table(f"Case in planted/{path.name}", list(planted(path)), folder)
    return [] if share >= TARGET else [f"under {TARGET:.0%} are in the top three"]


if __name__ == "__main__":
    parser = make_parser(__doc__)
    add_cache_flag(parser)
    cache = parser.parse_args().cache
    run_script(lambda folder: measure(cache, folder))
