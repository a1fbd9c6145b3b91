"""Time everypath on races in published packages.

Each file in races/ is an ordinary test. Its docstring names the release that has the bug, the
release that fixed it, the failure to expect and the functions at fault. This script installs both
releases. At default settings everypath must find that failure in time, report it briefly with the
package and a function at fault, replay it, and find none after the fix.

A case with a `report:` line was reported upstream. One without it was found with everypath.

Search is the wall time from the first run to the confirmed failure. Command and CPU are for the
whole command, with its start-up and the test's imports. The disk cache is warm.

The exit status is 3 if anything is off.
"""

import ast
import platform
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from measuring import (
    BENCHMARKS,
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

RACES = BENCHMARKS / "races"
HEADER_KEYS = ("buggy", "fixed", "python", "expect", "message", "culprits")
MAX_SECONDS = 2
MAX_LINES = 50
OWNER_HEADING = r"^(?:The race|A cycle of waits|Waits that nothing can end) in ([^:\n]+)"


@dataclass(frozen=True, slots=True)
class Case:
    path: Path
    buggy: list[str]  # empty for the standard library
    fixed: list[str]  # empty when no release has the fix
    is_reported: bool
    python: str
    kinds: list[str]
    message: str
    culprits: list[str]
    imports: set[str]

    @classmethod
    def read(cls, path: Path) -> Self:
        # Parsed, not imported: the test's packages are not installed here.
        source = path.read_text(encoding="utf-8")
        docstring = ast.get_docstring(ast.parse(source)) or ""
        header = dict(re.findall(r"^(\w+): (.+)$", docstring, re.MULTILINE))
        if missing := [key for key in HEADER_KEYS if key not in header]:
            raise MeasurementError(f"the docstring of {path.name} lacks {', '.join(missing)}")
        return cls(
            path=path,
            buggy=[] if header["buggy"] == "stdlib" else header["buggy"].split(),
            fixed=[] if header["fixed"] == "none" else header["fixed"].split(),
            is_reported="report" in header,
            python=header["python"],
            kinds=header["expect"].split(),
            message=header["message"],
            culprits=header["culprits"].split(", "),
            imports=set(re.findall(r"^(?:from|import) (\w+)", source, re.MULTILINE)),
        )

    def suits_this_python(self) -> bool:
        wanted = tuple(self.python.split("."))
        return platform.python_version_tuple()[: len(wanted)] == wanted

    def expects(self, failure: dict[str, Any]) -> bool:
        return failure["kind"] in self.kinds and bool(re.search(self.message, failure["message"]))


def path_flags(pins: list[str], cache: Path) -> tuple[object, ...]:
    return ("--pythonpath", install(pins, cache)) if pins else ()


def describe(failure: dict[str, Any]) -> str:
    first_line = failure["message"].partition("\n")[0]
    return f"{failure['kind']} ({first_line})"


def report_problems(case: Case, report: str) -> list[str]:
    problems = []
    if len(report.splitlines()) > MAX_LINES:
        problems.append(f"the report has more than {MAX_LINES} lines")
    headings = re.findall(OWNER_HEADING, report, re.MULTILINE)
    # A report shows a call of `concurrent.futures` at its caller, and so lays nothing at it.
    is_shown = case.buggy or "concurrent" not in case.imports
    if is_shown and case.imports.isdisjoint(" ".join(headings).split()):
        problems.append("the report does not name the package")
    if not any(re.search(rf"\b{re.escape(name)}\b", report) for name in case.culprits):
        problems.append("the report names none of the functions at fault")
    return problems


def check_buggy(case: Case, cache: Path, folder: Path) -> tuple[list[object], list[str]]:
    """The cells of its row, and what is off."""
    flags = path_flags(case.buggy, cache)
    explore(case.path, *flags, folder=folder)  # warms the disk cache
    result, done = explore(case.path, *flags, folder=folder)
    if not result["failures"]:
        raise MeasurementError(f"no failure in {result['runs']} runs ({result['verdict']})")
    failure = result["failures"][0]
    replay = python(
        "-m", "everypath", "replay", failure["case"], folder=folder, env={"COLUMNS": 100}
    )
    # A crash also exits with 1, but prints no report.
    if replay.status != 1 or not replay.stdout.strip():
        raise MeasurementError(f"the failure did not replay, {replay.complaint}")
    problems = report_problems(case, replay.stdout)
    if not case.expects(failure):
        expected = f"{' or '.join(case.kinds)} matching {case.message}"
        problems.append(f"expected {expected}, got {describe(failure)}")
    if done.wall > MAX_SECONDS:
        problems.append(f"the command took more than {MAX_SECONDS} s")
    times = [f"{seconds:.2f}" for seconds in (result["seconds"], done.wall, done.cpu)]
    return [result["runs"], *times, len(replay.stdout.splitlines())], problems


def check_fixed(case: Case, cache: Path, folder: Path) -> str:
    result, _ = explore(case.path, *path_flags(case.fixed, cache), folder=folder)
    if result["failures"]:
        raise MeasurementError(f"the fixed release fails with {describe(result['failures'][0])}")
    kinds = ", ".join(sorted({limit["kind"] for limit in result["limits"]}))
    return f"{result['verdict']}{f' ({kinds})' if kinds else ''}, {result['runs']:,} runs"


def check(case: Case, skip_fixed: bool, cache: Path, folder: Path) -> list[str]:
    """Print the case's row. Whatever goes wrong, the other cases still run."""
    try:
        cells, problems = check_buggy(case, cache, folder)
    except MeasurementError as error:
        cells, problems = ["-"] * 5, [str(error)]
    fixed = "skipped" if case.fixed else "none"
    if case.fixed and not skip_fixed:
        try:
            fixed = check_fixed(case, cache, folder)
        except MeasurementError as error:
            fixed = "-"
            problems.append(str(error))
    print_row(case.path.stem, *cells, fixed)
    return [f"{case.path.stem}: {problem}" for problem in problems]


def measure(paths: list[Path], skip_fixed: bool, cache: Path, folder: Path) -> list[str]:
    cases = [Case.read(path) for path in paths]
    columns = "Runs", "Search (s)", "Command (s)", "CPU (s)", "Report lines"
    problems = []
    reported = [case for case in cases if case.is_reported]
    others = [case for case in cases if not case.is_reported]
    for title, group in (("Case", reported), ("Case with no report", others)):
        if group:
            print_header(title, *columns, "Fixed release", text=(0, 6))
        for case in group:
            if case.suits_this_python():
                problems += check(case, skip_fixed, cache, folder)
            else:
                print_row(case.path.stem, *["-"] * len(columns), f"needs Python {case.python}")
        print()
    if not any(case.suits_this_python() for case in cases):
        problems.append(f"none of these cases runs on Python {platform.python_version()}")
    return problems


if __name__ == "__main__":
    known = {path.stem: path for path in sorted(RACES.glob("*.py"))}
    parser = make_parser(__doc__)
    parser.add_argument("cases", nargs="*", metavar="CASE", help="names in races/ (default: all)")
    parser.add_argument("--skip-fixed", action="store_true", help="explore only the buggy releases")
    add_cache_flag(parser)
    options = parser.parse_args()
    names = [Path(name).stem for name in options.cases] or list(known)
    if unknown := [name for name in names if name not in known]:
        parser.error(f"no such case: {', '.join(unknown)} (choose from {', '.join(known)})")
    paths = [known[name] for name in names]
    run_script(lambda folder: measure(paths, options.skip_fixed, options.cache, folder))
