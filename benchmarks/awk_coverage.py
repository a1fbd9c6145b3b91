"""What AWK coverage costs: the counters, a start under `cover run`, and parsing.

Each figure is against the same awk uninstrumented, best of several interleaved rounds.

    python benchmarks/awk_coverage.py
"""

import json
import os
import resource
import shutil
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path

from measuring import (
    BENCHMARKS,
    DRIVERS,
    MeasurementError,
    make_parser,
    print_header,
    print_row,
    run_script,
)

from everypath.languages.awk import interpreters
from everypath.languages.awk.parsing import parse
from everypath.languages.awk.texts import Text
from everypath.tasks.cover_awk import instrumented_text

# Each with the size at which a program takes it a few tenths of a second.
AWKS = {"gawk": 50_000, "mawk": 100_000, "original-awk": 30_000, "busybox": 15_000}
PROGRAMS = sorted((BENCHMARKS / "awk").glob("*.awk"))
# The target is for statement counters. conditions.awk shows the worst that branch counters add.
LOOP_HEAVY = ("collatz", "sieve", "sum")
MAX_SLOWDOWN = 1.6
MAX_MILLISECONDS = 10
MAX_PARSING_RATIO = 12
STARTS = 200
FUNCTION = """function f{n}(text, parts,    i, size) {{
    size = split(text, parts, /[ ,]+/)
    for (i = 1; i <= size; i++) {{
        if (parts[i] ~ /^[0-9]+$/ && i > 1) total[i % 3] += parts[i] / 2
        else if (parts[i] == "") continue
        else printf "%s: %d\\n", parts[i], length(parts[i]) > "/dev/stderr"
    }}
    return size > 1 ? size : 0
}}
/^{n}:/ {{ f{n}($0, words) }}
"""


def timed(command: list[str], folder: Path) -> tuple[float, bytes]:
    """CPU seconds and output."""
    environment = {k: v for k, v in os.environ.items() if k != "PYTHONDONTWRITEBYTECODE"}
    cpu = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    done = subprocess.run(
        command, cwd=folder, env=environment, stdin=subprocess.DEVNULL, capture_output=True
    )
    if done.returncode or done.stderr:
        raise MeasurementError(f"{' '.join(command)}: status {done.returncode}, {done.stderr!r}")
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - cpu, done.stdout


def best_of(rounds: int, *measures: Callable[[], float]) -> list[float]:
    return [
        min(column)
        for column in zip(*([m() for m in measures] for _ in range(rounds)), strict=True)
    ]


def generated(lines: int) -> str:
    return "".join(FUNCTION.format(n=n) for n in range(lines // FUNCTION.count("\n")))


def slowdown(name: str, program: Path, rounds: int, folder: Path) -> float:
    awk = interpreters.find(name)
    copy = folder / program.name
    copy.write_bytes(instrumented_text(awk, ["-f", str(program)]))
    outputs = set()

    def cpu(path: Path) -> float:
        command = [awk.path, *awk.arguments, "-v", f"N={AWKS[name]}", "-f", str(path)]
        seconds, output = timed(command, folder)
        outputs.add(output)
        return seconds

    plain, counting = best_of(rounds, lambda: cpu(program), lambda: cpu(copy))
    if len(outputs) > 1:
        raise MeasurementError(f"the counters changed what {program.name} prints on {name}")
    return counting / plain


def added_milliseconds(name: str, lines: int, folder: Path) -> tuple[float, float]:
    """The wait that a start gains, and its share of all the CPU time that `cover run` adds."""
    (folder / "started.awk").write_text(generated(lines))
    awk = interpreters.find(name)
    arguments = [*awk.arguments, "-f", "started.awk"]
    cover = [sys.executable, "-m", "everypath", "cover", "run", "--profile", "cover.out", "--"]
    driver = [sys.executable, str(DRIVERS / "awk_starts.py"), str(STARTS), awk.path, *arguments]
    plain, _ = timed(driver, folder)
    measured, output = timed(cover + driver, folder)
    best = json.loads(output)
    return (best["measured"] - best["plain"]) * 1000, (measured - plain) * 1000 / STARTS


def parsing_seconds(lines: int) -> Callable[[], float]:
    text = Text("generated.awk", generated(lines).encode())

    def seconds() -> float:
        began = time.process_time()
        parse(text)
        return time.process_time() - began

    return seconds


def measure(rounds: int, folder: Path) -> list[str]:
    problems = []
    awks = [name for name in AWKS if shutil.which(name)]
    print("CPU time with statement and branch counters, as a multiple of the time without\n")
    print_header("awk", *(program.stem for program in PROGRAMS))
    for name in awks:
        ratios = {program.stem: slowdown(name, program, rounds, folder) for program in PROGRAMS}
        print_row(name, *(f"{ratio:.2f}" for ratio in ratios.values()))
        if (worst := max(ratios[program] for program in LOOP_HEAVY)) > MAX_SLOWDOWN:
            problems.append(f"{name} is {worst:.2f} times slower, over {MAX_SLOWDOWN}")

    print(f"\nMilliseconds that `cover run` adds to each of {STARTS} starts\n")
    print_header("awk", "10 lines, wait", "10 lines, CPU", "1,000 lines, wait", "1,000 lines, CPU")
    for name in awks:
        added = [each for lines in (10, 1000) for each in added_milliseconds(name, lines, folder)]
        print_row(name, *(f"{milliseconds:.1f}" for milliseconds in added))
        if max(added) > MAX_MILLISECONDS:
            problems.append(f"a start of {name} costs {max(added):.1f} ms more")

    short, long = best_of(rounds, parsing_seconds(1000), parsing_seconds(10_000))
    print(
        f"\nParsing: 1,000 lines in {short * 1000:.0f} ms, 10,000 in {long * 1000:.0f} ms,", end=""
    )
    print(f" a ratio of {long / short:.1f}")
    if long / short > MAX_PARSING_RATIO:
        problems.append(f"ten times the lines take {long / short:.1f} times as long to parse")
    return problems


if __name__ == "__main__":
    parser = make_parser(__doc__)
    parser.add_argument("--rounds", type=int, default=5, help="default: %(default)s")
    rounds = parser.parse_args().rounds
    run_script(lambda folder: measure(rounds, folder))
