"""The time to a verdict on every schedule of counter 4 and locked 6, beside frontrun's.

Both tools run with no bound on preemptions, one after the other, and everypath with `--exhaustive`,
which uses every reduction. Search is the wall time without start-up. CPU is for frontrun's search,
and for everypath's whole command with its start-up.

The exit status is 3 if everypath's search does not end the target number of times sooner.
"""

from pathlib import Path
from statistics import median

from measuring import (
    DRIVERS,
    PROGRAMS,
    MeasurementError,
    add_cache_flag,
    explore,
    install,
    make_parser,
    print_header,
    print_row,
    python,
    run_script,
)

PEER = "frontrun==0.8.0"
TARGET = 200
SEARCHES = (("counter", 4), ("locked", 6))


def our_figures(program: str, size: int, folder: Path) -> list[float]:
    path = PROGRAMS / f"{program}.py"
    result, done = explore(path, "--exhaustive", folder=folder, env={"N": size})
    if result["verdict"] != "pass":
        raise MeasurementError(f"everypath did not prove {program} {size}")
    return [result["runs"], result["seconds"], done.cpu]


def their_figures(program: str, size: int, peer: Path, folder: Path) -> list[float]:
    command = "-m", "frontrun.cli", "python", DRIVERS / "with_frontrun.py", program, size
    theirs = python(*command, folder=folder, packages=peer).document()
    if not theirs["holds"]:
        raise MeasurementError(f"frontrun did not prove {program} {size}")
    return [theirs["runs"], theirs["wall"], theirs["cpu"]]


def measure(cache: Path, repeats: int, folder: Path) -> list[str]:
    peer = install([PEER], cache)
    print_header(
        "Program",
        "Runs: frontrun",
        "everypath",
        "Search (s): frontrun",
        "everypath",
        "Times sooner",
        "CPU (s): frontrun",
        "everypath",
    )
    missed = []
    for program, size in SEARCHES:
        our_figures(program, size, folder)  # warms the disk cache
        samples = [
            their_figures(program, size, peer, folder) + our_figures(program, size, folder)
            for _ in range(repeats)
        ]
        runs, theirs, their_cpu, our_runs, ours, our_cpu = map(median, zip(*samples, strict=True))
        print_row(
            f"{program} {size}",
            f"{runs:,}",
            f"{our_runs:,}",
            f"{theirs:.1f}",
            f"{ours:.3f}",
            f"{theirs / ours:.0f}",
            f"{their_cpu:.1f}",
            f"{our_cpu:.2f}",
        )
        if theirs < TARGET * ours:
            missed.append(f"{program} {size}: less than {TARGET} times sooner")
    return missed


if __name__ == "__main__":
    parser = make_parser(__doc__)
    add_cache_flag(parser)
    parser.add_argument("--repeats", type=int, default=3, help="of each search (default: 3)")
    given = parser.parse_args()
    run_script(lambda folder: measure(given.cache, given.repeats, folder))
