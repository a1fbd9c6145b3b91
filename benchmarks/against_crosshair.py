"""The time to each bug in the test programs inputs.py and rich_inputs.py, beside CrossHair's.

Each tool gets 10 seconds for each test, in a process of its own. Search is the wall time without
start-up; everypath's includes loading z3, shrinking the failure and confirming it. CPU is for the
whole command, start-up included.

The exit status is 3 if everypath misses a bug.
"""

import ast
import shutil
from pathlib import Path
from statistics import median

from measuring import (
    BENCHMARKS,
    DRIVERS,
    add_cache_flag,
    explore,
    install,
    make_parser,
    print_header,
    print_row,
    python,
    run_script,
)

PEER = "crosshair-tool==0.0.117"
LITMUS = BENCHMARKS.parent / "tests" / "programs" / "litmus"
FILES = ("inputs.py", "rich_inputs.py")
SECONDS = 10
REPEATS = 3

# Whether the bug was found, the wall time of the search, and the CPU time of the process.
Sample = tuple[bool, float, float]


def failing_tests(path: Path) -> list[str]:
    tests = [node for node in ast.parse(path.read_bytes()).body if type(node) is ast.FunctionDef]
    return [test.name for test in tests if (ast.get_docstring(test) or "").startswith("fail")]


def everypath(path: Path, name: str, folder: Path) -> Sample:
    result, done = explore(f"{path}::{name}", "--time", SECONDS, folder=folder)
    return result["verdict"] == "fail", result["seconds"], done.cpu


def crosshair(path: Path, name: str, peer: Path, folder: Path) -> Sample:
    done = python(DRIVERS / "with_crosshair.py", path, name, SECONDS, folder=folder, packages=peer)
    result = done.document()
    return result["found"], result["seconds"], done.cpu


def cells(samples: list[Sample]) -> tuple[str, str]:
    found, seconds, cpu = zip(*samples, strict=True)
    return f"{median(seconds):.2f}" if any(found) else "missed", f"{median(cpu):.2f}"


def measure(cache: Path, folder: Path) -> list[str]:
    peer = install([PEER], cache)
    print_header("Bug", "Search (s): CrossHair", "everypath", "CPU (s): CrossHair", "everypath")
    missed = []
    # Copies, or everypath would start pytest for the sake of tests/conftest.py.
    for path in [Path(shutil.copy(LITMUS / name, folder)) for name in FILES]:
        for name in failing_tests(path):
            theirs: list[Sample] = []
            ours: list[Sample] = []
            for _ in range(REPEATS):
                if not theirs or theirs[0][0]:  # a miss takes the whole budget
                    theirs.append(crosshair(path, name, peer, folder))
                ours.append(everypath(path, name, folder))
            (their_search, their_cpu), (our_search, our_cpu) = cells(theirs), cells(ours)
            print_row(name.removeprefix("test_"), their_search, our_search, their_cpu, our_cpu)
            if not all(found for found, _, _ in ours):
                missed.append(f"{name}: everypath did not find the bug")
    return missed


if __name__ == "__main__":
    parser = make_parser(__doc__)
    add_cache_flag(parser)
    cache = parser.parse_args().cache
    run_script(lambda folder: measure(cache, folder))
