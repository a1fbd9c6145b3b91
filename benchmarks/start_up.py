"""The wall time of `everypath explore examples/test_bank.py`, beside that of an earlier commit.

The commit is unpacked in a temporary folder with `git archive`, and explores its own copy of the
example. Both have warm caches, and they take turns. Each figure is a median. CPU time is for all
the processes of the command, so it is above the wall time where two of them work at once.

The exit status is 3 if this checkout takes more than the target share of the earlier one's time.
"""

import subprocess
from pathlib import Path
from statistics import median

from measuring import (
    BENCHMARKS,
    MeasurementError,
    make_parser,
    print_header,
    print_row,
    python,
    run_script,
)

EARLIER = "f7fa0e6"
TARGET = 0.5
REPEATS = 15


def unpack(commit: str, folder: Path) -> Path:
    archive = folder / f"{commit}.tar"
    (checkout := folder / commit).mkdir()
    for command in (
        ["git", "-C", BENCHMARKS.parent, "archive", "-o", archive, commit, "src", "examples"],
        ["tar", "-xf", archive, "-C", checkout],
    ):
        done = subprocess.run(command, capture_output=True, encoding="utf-8")
        if done.returncode:
            raise MeasurementError(f"could not unpack commit {commit}: {done.stderr.strip()}")
    return checkout


def times(checkout: Path, folder: Path) -> list[float]:
    """The command's wall and CPU time."""
    command = "-m", "everypath", "explore", checkout / "examples" / "test_bank.py"
    done = python(*command, folder=folder, packages=checkout / "src")
    if done.status != 1 or "overdrawn" not in done.stdout:
        raise MeasurementError(f"{checkout} did not report the bug, {done.complaint}")
    return [done.wall, done.cpu]


def measure(folder: Path) -> list[str]:
    earlier = unpack(EARLIER, folder)
    print_header("Time (s)", EARLIER, "This checkout", "Ratio")
    samples = [
        times(earlier, folder) + times(BENCHMARKS.parent, folder) for _ in range(1 + REPEATS)
    ]
    # The first turn warms the caches.
    old_wall, old_cpu, wall, cpu = map(median, zip(*samples[1:], strict=True))
    for name, old, new in (("Wall", old_wall, wall), ("CPU", old_cpu, cpu)):
        print_row(name, f"{old:.3f}", f"{new:.3f}", f"{new / old:.2f}")
    return [f"more than {TARGET} of the time at {EARLIER}"] if wall > TARGET * old_wall else []


if __name__ == "__main__":
    make_parser(__doc__).parse_args()
    run_script(measure)
