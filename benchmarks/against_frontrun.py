"""The time to try every schedule of counter 4 and locked 6, beside frontrun's.

Both tools run with no bound on preemptions, one after the other. Search is the wall time without
start-up. CPU is for frontrun's search, and for everypath's whole command with its start-up.

The exit status is 3 if everypath's search does not end the target number of times sooner.
"""

from pathlib import Path
from statistics import median

from measuring import (
    DRIVERS,
    MeasurementError,
    add_cache_flag,
    install,
    make_parser,
    print_header,
    print_row,
    prove,
    python,
    run_script,
)

PEER = "frontrun==0.7.0"
TARGET = 25
SEARCHES = (("counter", 4, 576), ("locked", 6, 720))
REPEATS = 3


def compare(program: str, size: int, classes: int, peer: Path, folder: Path) -> list[float]:
    """Their runs; the wall time of their search and of ours; their CPU time and ours."""
    command = "-m", "frontrun.cli", "python", DRIVERS / "with_frontrun.py", program, size
    theirs = python(*command, folder=folder, packages=peer).document()
    if not theirs["holds"]:
        raise MeasurementError(f"frontrun did not prove {program} {size}")
    ours, done = prove(program, size, classes, folder)
    return [theirs["runs"], theirs["wall"], ours["seconds"], theirs["cpu"], done.cpu]


def measure(cache: Path, folder: Path) -> list[str]:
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
    for program, size, classes in SEARCHES:
        prove(program, size, classes, folder)  # warms the disk cache
        samples = [compare(program, size, classes, peer, folder) for _ in range(REPEATS)]
        runs, theirs, ours, their_cpu, our_cpu = map(median, zip(*samples, strict=True))
        print_row(
            f"{program} {size}",
            f"{runs:,}",
            f"{classes:,}",
            f"{theirs:.1f}",
            f"{ours:.2f}",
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
    cache = parser.parse_args().cache
    run_script(lambda folder: measure(cache, folder))
