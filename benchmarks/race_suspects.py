"""Where `everypath locate CASE` ranks the functions at fault in the races of races/.

Rank     that of the first function that the docstring lists under `culprits`; a tie takes its worst
Report   whether the suspect that `explore` itself names is one of them

The exit status is 3 if fewer than 80% are in the top three.
"""

from pathlib import Path

from measuring import (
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


def rank(case: Case, cache: Path, folder: Path) -> tuple[int | None, bool]:
    result, _ = explore(case.path, *path_flags(case.buggy, cache), folder=folder)
    if not result["failures"]:
        raise MeasurementError(f"{case.path.stem}: no failure in {result['runs']} runs")
    failure = result["failures"][0]
    done = python("-m", "everypath", "locate", failure["case"], "--json", folder=folder)
    functions = done.document()["functions"]
    best = next((each["score"] for each in functions if each["name"] in case.culprits), None)
    place = None if best is None else sum(each["score"] >= best for each in functions)
    is_named = bool(failure["suspect"]) and failure["suspect"]["name"] in case.culprits
    cells = place or "-", len(functions), "yes" if is_named else "no", f"{done.wall:.1f}"
    print_row(case.path.stem, *cells)
    return place, is_named


def measure(cache: Path, folder: Path) -> list[str]:
    cases = [
        case for case in map(Case.read, sorted(RACES.glob("*.py"))) if case.suits_this_python()
    ]
    if not cases:
        raise MeasurementError("none of the cases runs on this Python")
    print_header("Case", "Rank", "Of", "Report", "Seconds")
    places, named = zip(*(rank(case, cache, folder) for case in cases), strict=True)
    first, near = (sum(0 < (place or 0) <= most for place in places) for most in (1, 3))
    print(f"\nOf {len(cases)}: {first} first, {near} in the top three, {sum(named)} in the report")
    return [] if near >= TARGET * len(cases) else [f"under {TARGET:.0%} are in the top three"]


if __name__ == "__main__":
    parser = make_parser(__doc__)
    add_cache_flag(parser)
    cache = parser.parse_args().cache
    run_script(lambda folder: measure(cache, folder))
