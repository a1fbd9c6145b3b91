"""Export the failure of each race in races/, and run the file where everypath is not installed.

A case counts if its file fails every time on the buggy release, with the same first line and the
failure that the case's docstring expects, and passes three times on the fixed release, if there is
one. Addresses, ids and temporary paths in that line may differ. A case that `export` refuses
counts as a miss. One that needs another Python is left out: run the script with that one too.

The files run under pytest, in a virtual environment that has nothing else, with one release on
PYTHONPATH. One session makes all the runs on a release, each of which starts its own process.

The exit status is 3 if fewer than nine in ten cases count, or if a file that was handed over errs.
"""

import os
import re
import subprocess
import sys
import time
from pathlib import Path

from measuring import (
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
from real_races import RACES, Case, path_flags

FILE = "test_exported.py"
GOAL = 0.9
FIXED_RUNS = 3
_VARYING = re.compile(r"0x[0-9a-f]+|[0-9a-f]{32}|/tmp\w{8}")


def bare_python(folder: Path) -> Path:
    if (done := python("-m", "venv", "--without-pip", "bare", folder=folder)).status:
        raise MeasurementError(f"could not make an environment, {done.complaint}")
    return folder / "bare" / "bin" / "python"


def run_file(interpreter: Path, packages: list[Path], runs: int, folder: Path) -> list[str]:
    """For each run, the first line of its failure, or nothing if it passed."""
    variables = os.environ | {"PYTHONPATH": os.pathsep.join(map(str, packages)), "COLUMNS": "999"}
    flags = ["-q", "-rA", "--tb=no", "--keep-duplicates", "-p", "no:cacheprovider"]
    command = [interpreter, "-m", "pytest", *flags, *[FILE] * runs]
    done = subprocess.run(command, cwd=folder, env=variables, capture_output=True, text=True)
    lines = re.findall(
        r"^(?:PASSED \S+|FAILED \S+ - (?:Failed: )?(.+))$", done.stdout, re.MULTILINE
    )
    if len(lines) != runs:
        raise MeasurementError(f"pytest reported {len(lines)} runs of {runs}")
    return [_VARYING.sub("_", line) for line in lines]


def check(case: Case, times: int, interpreter: Path, cache: Path, folder: Path) -> str:
    """Print the case's row, and return what is wrong with its file."""
    result, _ = explore(case.path, *path_flags(case.buggy, cache), folder=folder)
    if not result["failures"]:
        raise MeasurementError(f"no failure in {result['runs']} runs")
    failure = result["failures"][0]
    done = python("-m", "everypath", "export", failure["case"], "-o", FILE, folder=folder)
    if done.status:
        raise MeasurementError(done.complaint)

    def outcomes(pins: list[str], runs: int) -> list[str]:
        packages = [install(each, cache) for each in (pins, ["pytest"]) if each]
        return run_file(interpreter, packages, runs, folder)

    began = time.perf_counter()
    buggy = outcomes(case.buggy, times)
    seconds = (time.perf_counter() - began) / times
    kind = failure["message"].partition(":")[0]
    is_expected = case.expects(failure) and buggy[0].partition(":")[0].split(".")[-1] == kind
    fails = buggy.count(buggy[0]) * is_expected
    fixed = outcomes(case.fixed, min(times, FIXED_RUNS)) if case.fixed else []
    text = (folder / FILE).read_text(encoding="utf-8")
    sizes = text.partition("\n]\n")[0].count('{"thread"'), text.count("\n")
    passes = fixed.count("") if fixed else "no release"
    print_row(case.path.stem, f"{done.wall:.1f}", *sizes, f"{seconds:.1f}", fails, passes)
    if fails < times:
        return f"the buggy release gives {sorted(set(buggy))}"
    return f"the fixed release gives {sorted(set(fixed))}" if any(fixed) else ""


def measure(paths: list[Path], times: int, cache: Path, folder: Path) -> list[str]:
    cases = [case for case in map(Case.read, paths) if case.suits_this_python()]
    interpreter = bare_python(folder)
    columns = "Export (s)", "Turns", "Lines", "Run (s)", "Buggy fails", "Fixed passes"
    print_header("Case", *columns)
    wrong, refused = [], []
    for case in cases:
        (own := folder / case.path.stem).mkdir()
        try:
            if problem := check(case, times, interpreter, cache, own):
                wrong.append(f"{case.path.stem}: {problem}")
        except MeasurementError as error:
            print_row(case.path.stem, *["-"] * len(columns))
            refused.append(f"{case.path.stem}: {error}")
    good = len(cases) - len(wrong) - len(refused)
    print(f"\n{good} of {len(cases)} cases count, with {times} runs on each buggy release.")
    if wrong or not cases or good < GOAL * len(cases):
        return [*wrong, *refused] or ["none of these cases runs on this Python"]
    print(*refused, sep="\n", file=sys.stderr)
    return []


if __name__ == "__main__":
    known = {path.stem: path for path in sorted(RACES.glob("*.py"))}
    parser = make_parser(__doc__)
    parser.add_argument("cases", nargs="*", metavar="CASE", help="names in races/ (default: all)")
    parser.add_argument("--times", type=int, default=20, help="on a buggy release (default: 20)")
    add_cache_flag(parser)
    options = parser.parse_args()
    names = [Path(name).stem for name in options.cases] or list(known)
    if unknown := [name for name in names if name not in known]:
        parser.error(f"no such case: {', '.join(unknown)} (choose from {', '.join(known)})")
    paths = [known[name] for name in names]
    run_script(lambda folder: measure(paths, max(options.times, 1), options.cache, folder))
