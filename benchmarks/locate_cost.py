"""What `locate` costs beside running the same tests plainly, and its memory on a long trace.

Each figure is the CPU time of a whole command with all that it starts: building, every test, the
recorded reruns and the ranking. It is the best of --repeat turns, plain and traced in alternation.
"""

import json
import os
import random
import shutil
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path

from locate_accuracy import PROGRAMS, seed
from measuring import (
    DRIVERS,
    Finished,
    MeasurementError,
    make_parser,
    print_header,
    print_row,
    python,
    run_script,
)

C_TESTS = 5_000
C_FAULT = {"right": "value *= 1000;", "wrong": "value *= 1024;"}
PYTHON_FAULT = {"right": "return (*labels, 1)", "wrong": "return (*labels, 0)"}
ROUNDS = (1_000, 3_000_000)
NO_PLUGINS = {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": 1}

Command = Callable[[], Finished]


def locate(*arguments: object, folder: Path) -> Finished:
    done = python("-m", "everypath", "locate", *arguments, folder=folder, env=NO_PLUGINS)
    if done.status != 0:
        raise MeasurementError(f"locate made no ranking, {done.complaint}")
    return done


def compare(name: str, plain: Command, traced: Command, most: float, repeat: int) -> list[str]:
    turns = [(plain().cpu, traced().cpu) for _ in range(repeat)]
    base, cost = map(min, zip(*turns, strict=True))
    print_row(name, f"{base:.1f}", f"{cost:.1f}", f"{cost / base:.2f}")
    return [f"{name}: {cost / base:.2f} times the plain cost, not {most}"] * (cost > most * base)


def c_costs(folder: Path, repeat: int) -> list[str]:
    """The plain cost is that of building the program and running each test from Python."""
    original = PROGRAMS / "c/main.c"
    source = seed(original, (C_FAULT,), folder)
    inputs, chance = (PROGRAMS / "c/inputs.txt").read_bytes().splitlines(), random.Random(0)
    (folder / "out").mkdir()
    for number in range(1, C_TESTS + 1):
        text = b"\n".join(chance.sample(inputs, 3)).decode("unicode_escape")
        (folder / f"{number}.in").write_text(text + "\n")
    (folder / "tests.txt").write_text("".join(f"< {n}.in\n" for n in range(1, C_TESTS + 1)))

    def plain(*arguments: object) -> Finished:
        return python(DRIVERS / "c_tests.py", *arguments, folder=folder)

    plain(original, C_TESTS, "write")
    problems = []
    for flags in (("--expected", "out"), ("--reference", original)):
        problems += compare(
            f"{C_TESTS:,} C tests, with {flags[0]}",
            lambda: plain(source, C_TESTS, "check"),
            lambda flags=flags: locate(source, "--tests", "tests.txt", *flags, folder=folder),
            3,
            repeat,
        )
    return problems


def pytest_cost(folder: Path, repeat: int) -> list[str]:
    source = seed(PROGRAMS / "python/main.py", (PYTHON_FAULT,), folder)
    shutil.copy(DRIVERS / "versions_suite.py", folder / "test_versions.py")
    return compare(
        "1,001 pytest tests",
        lambda: python("-m", "pytest", "-q", folder=folder, env=NO_PLUGINS),
        lambda: locate(source, "--pytest", "--", "-q", folder=folder),
        2,
        repeat,
    )


def memory(folder: Path) -> list[str]:
    peaks = []
    for rounds in ROUNDS:
        shutil.copy(DRIVERS / "countdown.py", folder)
        (folder / "tests.txt").write_text(f"{rounds}\n0\n")
        for number, text in ((1, "0\n"), (2, "wrong\n")):
            (folder / f"{number}.out").write_text(text)
        flags = ["--tests", "tests.txt", "--expected", ".", "--timeout", "99"]
        command = [sys.executable, "-m", "everypath", "locate", "countdown.py", *flags, "--json"]
        with subprocess.Popen(command, cwd=folder, stdout=subprocess.PIPE) as process:
            if json.load(process.stdout)["tests"]["passed"] != 1:
                raise MeasurementError("the long test did not pass")
            peaks.append(os.wait4(process.pid, 0)[2].ru_maxrss / 1024)
    print(
        "",
        *(f"Peak memory, {r:,} rounds: {p:.0f} MB" for r, p in zip(ROUNDS, peaks, strict=True)),
        sep="\n",
    )
    return ["memory grows with a passing trace"] * (peaks[1] > 1.1 * peaks[0])


def main() -> None:
    parser = make_parser(__doc__)
    parser.add_argument("--repeat", type=int, default=3, metavar="N")
    parser.add_argument("--only", choices=("c", "pytest", "memory"))
    options = parser.parse_args()
    parts = {
        "c": lambda folder: c_costs(folder, options.repeat),
        "pytest": lambda folder: pytest_cost(folder, options.repeat),
        "memory": memory,
    }

    def measure(folder: Path) -> list[str]:
        problems = []
        for name in [options.only] if options.only else parts:
            (folder / name).mkdir()
            problems += parts[name](folder / name)
        return problems

    print_header("Tests", "Plain, CPU s", "locate, CPU s", "Ratio")
    run_script(measure)


if __name__ == "__main__":
    main()
