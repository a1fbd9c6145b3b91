"""The cost of an explored run, against a plain run of the same test on real threads.

Plain    the median call of the test function, in a warm process without everypath
Search   the `seconds` of an exhaustive search over its number of classes. That includes race
         analysis, redundant runs, restarts and the forks for audits. It leaves out start-up
         and instrumenting.
Command  the CPU time of the whole command over the number of classes, with nothing left out

All are in milliseconds per run. The two sides take turns, and each figure is a median. The exit
status is 3 if Search is above the target number of times Plain.
"""

from pathlib import Path
from statistics import median

from measuring import (
    DRIVERS,
    PROGRAMS,
    explore,
    make_parser,
    print_header,
    print_row,
    prove,
    python,
    run_script,
)

TARGET = 2
CLASSES = {
    "indexer": {12: 8, 13: 64, 14: 512, 15: 4096},
    "readers": {6: 64, 8: 256, 10: 1024, 12: 4096},
}
PLAIN_RUNS = 300


def costs(program: str, size: int, classes: int, folder: Path) -> list[float]:
    """Plain's wall and CPU time, then Search and Command."""
    test = PROGRAMS / f"{program}.py", f"test_{program}"
    plain = python(DRIVERS / "plain.py", *test, PLAIN_RUNS, folder=folder, env={"N": size})
    result, done = prove(program, size, classes, folder)
    figures = plain.document()
    seconds = figures["wall"], figures["cpu"], result["seconds"] / classes, done.cpu / classes
    return [1000 * figure for figure in seconds]


def measure(programs: list[str], folder: Path) -> list[str]:
    print_header("Program", "Runs", "Plain", "Search", "Ratio", "Plain CPU", "Command CPU", "Ratio")
    missed = []
    for program in programs:
        explore(PROGRAMS / f"{program}.py", "--max-runs", 2, folder=folder)  # warms the disk cache
        for size, classes in CLASSES[program].items():
            samples = [
                costs(program, size, classes, folder) for _ in range(5 if classes < 2000 else 3)
            ]
            plain, plain_cpu, search, command = map(median, zip(*samples, strict=True))
            print_row(
                f"{program} {size}",
                f"{classes:,}",
                *(f"{plain:.2f}", f"{search:.2f}", f"{search / plain:.1f}"),
                *(f"{plain_cpu:.2f}", f"{command:.2f}", f"{command / plain_cpu:.1f}"),
            )
            if search > TARGET * plain:
                missed.append(f"{program} {size}: more than {TARGET} times a plain run")
    return missed


if __name__ == "__main__":
    parser = make_parser(__doc__)
    parser.add_argument("--only", choices=CLASSES, help="measure one program")
    only = parser.parse_args().only
    run_script(lambda folder: measure([only] if only else list(CLASSES), folder))
