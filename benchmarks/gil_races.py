"""Say of each race in races/ whether it can happen with the GIL, and time that label.

The times are those of the second search alone, which follows the confirmed failure.
"""

from collections import Counter
from pathlib import Path
from statistics import median
from tempfile import mkdtemp

from measuring import (
    BENCHMARKS,
    add_cache_flag,
    install,
    make_parser,
    print_header,
    print_row,
    python,
    run_script,
)
from real_races import RACES, Case

WORDS = {True: "can happen", False: "needs free-threading", None: "not known"}


def measure(cases: list[Case], cache: Path, folder: Path) -> list[str]:
    print_header("Case", "With the GIL", "Label (s)", "CPU (s)", text=(0, 1))
    answers, problems = [], []
    for case in filter(Case.suits_this_python, cases):
        driver = BENCHMARKS / "drivers" / "gil_label.py"
        packages = install(case.buggy, cache) if case.buggy else None
        done = python(driver, case.path, mkdtemp(dir=folder), folder=folder, packages=packages)
        if not (answer := done.document()):
            problems.append(f"{case.path.stem}: no failure")
            continue
        answers.append(answer)
        times = [f"{answer[name]:.3f}" for name in ("wall", "cpu")]
        print_row(case.path.stem, WORDS[answer["gil"]], *times)
    counts = Counter(WORDS[answer["gil"]] for answer in answers)
    walls = [answer["wall"] for answer in answers] or [0]
    print("\n" + ", ".join(f"{counts[word]} {word}" for word in WORDS.values()))
    print(f"The label took {median(walls):.3f} s in the median, and at most {max(walls):.3f} s")
    return problems


if __name__ == "__main__":
    parser = make_parser(__doc__)
    parser.add_argument("cases", nargs="*", metavar="CASE", help="names in races/ (default: all)")
    add_cache_flag(parser)
    options = parser.parse_args()
    paths = [RACES / f"{Path(name).stem}.py" for name in options.cases] or RACES.glob("*.py")
    run_script(lambda folder: measure([*map(Case.read, sorted(paths))], options.cache, folder))
