"""Peak memory of the searching process after 100,000 runs, against that after 10,000.

Each figure comes from a command of its own, stopped by --max-runs. The searching process is the
one under that command that used the most CPU time, and its peak is the kernel's high-water mark of
its resident memory. That is read from /proc, so this script needs Linux.

The exit status is 3 if a peak grows by more than the target.
"""

import os
import sys
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import suppress
from pathlib import Path

from measuring import (
    PROGRAMS,
    Finished,
    MeasurementError,
    explore,
    make_parser,
    print_header,
    print_row,
    run_script,
)

TARGET = 0.2
FEW, MANY = 10_000, 100_000
# Each has more classes than MANY.
SEARCHES = (
    ("counter", 6, "--strategy=dpor"),
    ("locked", 9, "--strategy=dpor"),
    ("counter", 6, "--time inf"),
)
POLL_SECONDS = 0.02


def descendants(pid: int) -> Iterator[int]:
    with suppress(OSError):  # it has just ended
        for listing in Path(f"/proc/{pid}/task").glob("*/children"):
            for child in map(int, listing.read_text().split()):
                yield child
                yield from descendants(child)


def usage(pid: int) -> tuple[int, int]:
    """Its own CPU time in ticks, and its peak resident memory in bytes."""
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    peak = Path(f"/proc/{pid}/status").read_text().partition("VmHWM:")[2].split()[0]
    return int(fields[11]) + int(fields[12]), int(peak) * 1024


def peak_after(runs: int, search: tuple[str, int, str], folder: Path) -> tuple[int, Finished]:
    program, size, flags = search
    arguments = PROGRAMS / f"{program}.py", *flags.split(), "--max-runs", runs
    seen = {}
    with ThreadPoolExecutor(1) as pool:
        command = pool.submit(explore, *arguments, folder=folder, env={"N": size})
        while wait([command], POLL_SECONDS).not_done:
            for pid in descendants(os.getpid()):
                with suppress(OSError, IndexError):  # it has just ended
                    seen[pid] = usage(pid)
    result, done = command.result()
    if result["runs"] != runs:
        raise MeasurementError(f"{program} {size} stopped after {result['runs']} runs, not {runs}")
    return max(seen.values())[1], done


def measure(folder: Path) -> list[str]:
    print_header(
        "Program",
        "Flags",
        f"{FEW:,} runs (MB)",
        f"{MANY:,} runs (MB)",
        "Growth",
        "Wall (s)",
        "CPU (s)",
        text=(0, 1),
    )
    missed = []
    for search in SEARCHES:
        program, size, flags = search
        # Instrumenting takes memory too, so both searches get a warm disk cache.
        explore(PROGRAMS / f"{program}.py", "--max-runs", 2, folder=folder)
        few, _ = peak_after(FEW, search, folder)
        many, done = peak_after(MANY, search, folder)
        growth = many / few - 1
        print_row(
            f"{program} {size}",
            f"`{flags}`",
            f"{few / 1e6:.1f}",
            f"{many / 1e6:.1f}",
            f"{growth:+.0%}",
            f"{done.wall:.0f}",
            f"{done.cpu:.0f}",
        )
        if growth > TARGET:
            missed.append(f"{program} {size} {flags}: grows by more than {TARGET:.0%}")
    return missed


if __name__ == "__main__":
    make_parser(__doc__).parse_args()
    if not Path(f"/proc/self/task/{os.getpid()}/children").exists():
        sys.exit("This script needs Linux, with /proc/PID/task/TID/children.")
    run_script(measure)
