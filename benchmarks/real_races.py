"""Time everypath on thread-safety bugs that were reported against published packages.

Each file in races/ is an ordinary test. Its docstring names the release that has the bug, the
release that fixed it, and the failure to expect. This script installs both, and checks that
everypath at default settings finds that failure, replays it, and finds none after the fix.

The table goes to standard output. The exit status is 1 if anything is off.
"""

from __future__ import annotations

import argparse
import ast
import json
import platform
import re
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

RACES = Path(__file__).resolve().parent / "races"
HEADER_KEYS = ("buggy", "fixed", "report", "python", "expect", "message", "culprits")
COLUMNS = (
    "Case",
    "Runs to the bug",
    "Search (s)",
    "Wall (s)",
    "Report lines",
    "Replays",
    "Fixed release",
)
# Far above the default search budget, so only a hang reaches it.
TIMEOUT_SECONDS = 180


class CaseError(Exception):
    """A step of one case went wrong. The other cases still run."""


@dataclass(frozen=True)
class Case:
    path: Path
    buggy: list[str]  # empty for the standard library
    fixed: list[str]  # empty when no release has the fix
    python: str
    kinds: list[str]
    message: str

    @classmethod
    def read(cls, path: Path) -> Case:
        # Parsed, not imported: the test's packages are not installed here.
        docstring = ast.get_docstring(ast.parse(path.read_text(encoding="utf-8"))) or ""
        header = dict(re.findall(r"^(\w+): (.+)$", docstring, re.MULTILINE))
        if missing := [key for key in HEADER_KEYS if key not in header]:
            raise CaseError(f"the docstring lacks {', '.join(missing)}")
        return cls(
            path=path,
            buggy=[] if header["buggy"] == "stdlib" else header["buggy"].split(),
            fixed=[] if header["fixed"] == "none" else header["fixed"].split(),
            python=header["python"],
            kinds=header["expect"].split(),
            message=header["message"],
        )

    def suits_this_python(self) -> bool:
        wanted = tuple(self.python.split("."))
        return platform.python_version_tuple()[: len(wanted)] == wanted

    def expects(self, failure: dict[str, Any]) -> bool:
        return failure["kind"] in self.kinds and bool(re.search(self.message, failure["message"]))


@dataclass
class Row:
    name: str
    runs: str = "-"
    search: str = "-"
    wall: str = "-"
    lines: str = "-"
    replays: str = "-"
    fixed: str = "-"
    problems: list[str] = field(default_factory=list)

    def cells(self) -> tuple[str, ...]:
        return self.name, self.runs, self.search, self.wall, self.lines, self.replays, self.fixed


def run_module(*arguments: str | Path, folder: Path) -> subprocess.CompletedProcess[str]:
    try:
        return subprocess.run(
            [sys.executable, "-m", *map(str, arguments)],
            cwd=folder,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=TIMEOUT_SECONDS,
            check=False,
        )
    except subprocess.TimeoutExpired:
        raise CaseError(f"{arguments[0]} {arguments[1]} hung for {TIMEOUT_SECONDS} s") from None


def last_line(text: str) -> str:
    return text.strip().rpartition("\n")[2]


def install(pins: list[str], cache: Path) -> Path | None:
    """Return a folder that holds these releases and their dependencies, or None without any."""
    if not pins:
        return None
    target = cache / sys.implementation.cache_tag / "+".join(pins).replace("==", "-")
    if target.is_dir():
        return target
    target.parent.mkdir(parents=True, exist_ok=True)
    # Renamed into place, so that an interrupted install is never taken for a finished one.
    with tempfile.TemporaryDirectory(dir=target.parent) as scratch:
        staged = Path(scratch, "packages")
        done = run_module("pip", "install", "--target", staged, *pins, folder=cache)
        if done.returncode != 0:
            raise CaseError(f"could not install {' '.join(pins)}: {last_line(done.stderr)}")
        try:
            staged.rename(target)
        except OSError:
            if not target.is_dir():  # otherwise another run of this script got there first
                raise
    return target


def explore(case: Case, packages: Path | None, folder: Path) -> dict[str, Any]:
    flags = ["--pythonpath", str(packages)] if packages else []
    done = run_module("everypath", "explore", case.path, *flags, "--json", folder=folder)
    try:
        (result,) = json.loads(done.stdout)["results"]
    except (ValueError, KeyError):
        raise CaseError(
            f"explore exited {done.returncode} without exactly one result: {last_line(done.stderr)}"
        ) from None
    if result["verdict"] == "error":
        raise CaseError(f"explore could not run the test: {last_line(result['message'])}")
    if done.returncode != (1 if result["verdict"] == "fail" else 0):
        raise CaseError(f"explore exited {done.returncode} with verdict {result['verdict']}")
    return dict(result)


def describe(failure: dict[str, Any]) -> str:
    first_line = failure["message"].partition("\n")[0]
    return f"{failure['kind']} ({first_line})"


def check_buggy(case: Case, row: Row, cache: Path, folder: Path) -> None:
    packages = install(case.buggy, cache)
    explore(case, packages, folder)  # warms the instrumentation cache
    start = time.perf_counter()
    result = explore(case, packages, folder)
    row.wall = f"{time.perf_counter() - start:.2f}"
    row.search = f"{result['seconds']:.2f}"
    if not result["failures"]:
        row.runs = "missed"
        raise CaseError(f"no failure in {result['runs']} runs (verdict {result['verdict']})")

    failure = result["failures"][0]
    row.runs = str(result["runs"])
    if not case.expects(failure):
        row.runs += " (wrong failure)"
        row.problems.append(
            f"expected {' or '.join(case.kinds)} matching {case.message}, got {describe(failure)}"
        )

    replay = run_module("everypath", "replay", failure["case"], folder=folder)
    row.lines = str(len(replay.stdout.splitlines()))
    # A crash also exits 1, but prints no report.
    if replay.returncode != 1 or not replay.stdout.strip():
        row.replays = "no"
        raise CaseError(f"replay exited {replay.returncode}: {last_line(replay.stderr)}")
    row.replays = "yes"


def check_fixed(case: Case, row: Row, cache: Path, folder: Path) -> None:
    row.fixed = "error"  # stays if a step below raises
    result = explore(case, install(case.fixed, cache), folder)
    row.fixed = f"{result['verdict']}, {result['runs']:,} runs"
    if result["failures"]:
        raise CaseError(f"the fixed release fails with {describe(result['failures'][0])}")


def measure(path: Path, cache: Path, skip_fixed: bool) -> Row:
    row = Row(path.stem)
    try:
        case = Case.read(path)
    except CaseError as error:
        row.problems.append(str(error))
        return row
    if not case.suits_this_python():
        row.runs = f"skipped: needs Python {case.python}"
        return row

    checks = [check_buggy]
    if not case.fixed:
        row.fixed = "none"
    elif skip_fixed:
        row.fixed = "skipped"
    else:
        checks.append(check_fixed)
    # everypath saves its cases in the current folder; keep them out of the checkout.
    with tempfile.TemporaryDirectory() as folder:
        for check in checks:
            try:
                check(case, row, cache, Path(folder))
            except CaseError as error:
                row.problems.append(str(error))
    return row


def print_row(cells: tuple[str, ...]) -> None:
    print(f"| {' | '.join(cells)} |", flush=True)


def main() -> int:
    known = {path.stem: path for path in sorted(RACES.glob("*.py"))}
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("cases", nargs="*", metavar="CASE", help="names in races/ (default: all)")
    parser.add_argument(
        "--cache",
        type=Path,
        default=Path(tempfile.gettempdir(), "everypath-real-races"),
        metavar="DIR",
        help="where the pinned releases are installed and kept (default: %(default)s)",
    )
    parser.add_argument("--skip-fixed", action="store_true", help="explore only the buggy releases")
    options = parser.parse_args()

    names = [Path(name).stem for name in options.cases] or list(known)
    if unknown := [name for name in names if name not in known]:
        parser.error(f"no such case: {', '.join(unknown)} (choose from {', '.join(known)})")

    print_row(COLUMNS)
    print_row(("---", "---:", "---:", "---:", "---:", "---", "---"))
    rows = []
    for name in names:
        rows.append(measure(known[name], options.cache.resolve(), options.skip_fixed))
        print_row(rows[-1].cells())

    problems = [f"{row.name}: {problem}" for row in rows for problem in row.problems]
    if all(row.runs.startswith("skipped") for row in rows):
        problems.append(f"none of these cases runs on Python {platform.python_version()}")
    if problems:
        print("", *problems, sep="\n", file=sys.stderr)
    return 1 if problems else 0


if __name__ == "__main__":
    sys.exit(main())
