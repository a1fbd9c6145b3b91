"""What the benchmark scripts share: timed processes, pinned releases and Markdown tables."""

import argparse
import json
import os
import platform
import re
import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NoReturn

BENCHMARKS = Path(__file__).resolve().parent
DRIVERS = BENCHMARKS / "drivers"
PROGRAMS = BENCHMARKS / "programs"
# Far above what any one process here takes, so only a hang reaches it.
TIMEOUT_SECONDS = 1200
# Not 1 or 2, which Python and argparse give when there are no figures.
MISSED_A_TARGET = 3


class MeasurementError(Exception):
    """A process did not do what it was to be timed on, so there is no figure."""


@dataclass(frozen=True, slots=True)
class Finished:
    status: int
    stdout: str
    stderr: str
    wall: float
    cpu: float  # of the process, and of all that it waited for

    @property
    def complaint(self) -> str:
        return f"exit status {self.status}: {last_line(self.stderr)}"

    def document(self) -> Any:
        try:
            return json.loads(self.stdout)
        except ValueError:
            raise MeasurementError(f"no JSON was printed, {self.complaint}") from None


def last_line(text: str) -> str:
    return text.strip().rpartition("\n")[2]


def python(
    *arguments: object,
    folder: Path,
    packages: Path | None = None,
    env: Mapping[str, object] | None = None,
    timeout: float = TIMEOUT_SECONDS,
) -> Finished:
    """Run this Python in `folder`, with `packages` first on its import path."""
    environment = os.environ | {name: str(value) for name, value in (env or {}).items()}
    # Or every process would compile its modules again, and be timed on that.
    environment.pop("PYTHONDONTWRITEBYTECODE", None)
    if packages:
        paths = [str(packages), environment.get("PYTHONPATH")]
        environment["PYTHONPATH"] = os.pathsep.join(filter(None, paths))
    command = [sys.executable, *map(str, arguments)]
    cpu, began = _cpu_of_children(), time.perf_counter()
    try:
        done = subprocess.run(
            command,
            cwd=folder,
            env=environment,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            timeout=timeout,
        )
    except subprocess.TimeoutExpired:
        raise MeasurementError(f"{' '.join(command)} hung for {timeout} s") from None
    wall = time.perf_counter() - began
    return Finished(done.returncode, done.stdout, done.stderr, wall, _cpu_of_children() - cpu)


def _cpu_of_children() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def explore(
    target: object, *flags: object, folder: Path, env: Mapping[str, object] | None = None
) -> tuple[dict[str, Any], Finished]:
    """`everypath explore` on one test: its result, and what the whole command took."""
    done = python("-m", "everypath", "explore", target, *flags, "--json", folder=folder, env=env)
    results = done.document()["results"]
    if len(results) != 1:
        raise MeasurementError(f"{target} gave {len(results)} results, {done.complaint}")
    if results[0]["verdict"] == "error":
        raise MeasurementError(f"{target} could not be run: {last_line(results[0]['message'])}")
    return results[0], done


def prove(
    program: str, size: int, classes: int, folder: Path, *flags: object
) -> tuple[dict[str, Any], Finished]:
    """An exhaustive search of a file in programs/, which must make one run for each class."""
    path = PROGRAMS / f"{program}.py"
    result, done = explore(
        path, "--exhaustive", "--strategy", "dpor", *flags, folder=folder, env={"N": size}
    )
    return proved(f"{program} {size}", classes, result), done


def proved(name: str, classes: int, result: dict[str, Any]) -> dict[str, Any]:
    """The result, once it is seen to be a pass with one run for each class."""
    if (result["verdict"], result["runs"]) != ("pass", classes):
        found = f"{result['verdict']} in {result['runs']} runs"
        raise MeasurementError(f"{name}: {found}, not pass in {classes}")
    return result


def add_cache_flag(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--cache",
        type=lambda text: Path(text).resolve(),
        default=Path(tempfile.gettempdir(), f"everypath-benchmarks-{os.getuid()}"),
        metavar="DIR",
        help="where releases from PyPI are installed and kept (default: %(default)s)",
    )


def install(pins: list[str], cache: Path) -> Path:
    """Return a folder that holds these releases and their dependencies."""
    python_kind = f"{sys.implementation.cache_tag}{sys.abiflags}"
    target = cache / python_kind / "+".join(pins).replace("==", "-")[:200]
    if target.is_dir():
        return target
    target.parent.mkdir(parents=True, exist_ok=True)
    # Renamed into place, so that an interrupted install is never taken for a finished one.
    with tempfile.TemporaryDirectory(dir=target.parent) as scratch:
        staged = Path(scratch, "packages")
        done = python("-m", "pip", "install", "--target", staged, *pins, folder=cache)
        if done.status != 0:
            raise MeasurementError(f"could not install {' '.join(pins)}, {done.complaint}")
        try:
            staged.rename(target)
        except OSError:
            if not target.is_dir():  # otherwise another script got there first
                raise
    return target


def make_parser(description: str | None) -> argparse.ArgumentParser:
    formatter = argparse.RawDescriptionHelpFormatter
    return argparse.ArgumentParser(description=description, formatter_class=formatter)


def print_header(*columns: str, text: tuple[int, ...] = (0,)) -> None:
    """Start a table. The columns whose indexes are in `text` go left, and the figures right."""
    load = os.getloadavg()[0]
    build = f"{platform.python_version()}{sys.abiflags}"
    print(f"Python {build}, {_processor()}, {os.cpu_count()} cores, load {load:.1f}\n")
    print_row(*columns)
    print_row(*("---" if index in text else "---:" for index in range(len(columns))))


def print_row(*cells: object) -> None:
    print(f"| {' | '.join(map(str, cells))} |", flush=True)


def _processor() -> str:
    try:
        found = re.search(r"model name\s*: (.+)", Path("/proc/cpuinfo").read_text())
    except OSError:
        found = None
    return found[1] if found else platform.machine()


def run_script(measure: Callable[[Path], list[str]]) -> NoReturn:
    """Call `measure` with a scratch folder. It returns the targets that were missed."""
    # everypath saves its cases in the current folder; this keeps them out of the checkout.
    with tempfile.TemporaryDirectory() as folder:
        try:
            missed = measure(Path(folder))
        except MeasurementError as error:
            sys.exit(f"\n{error}")
    if missed:
        print("", *missed, sep="\n", file=sys.stderr)
    sys.exit(MISSED_A_TARGET if missed else 0)


def run_parts(
    description: str | None, *parts: Callable[[Path, float], list[str]], sleep: float
) -> NoReturn:
    """A script of several tables, where runs may be slowed by a sleep to stand in for cores."""
    parser = make_parser(description)
    parser.add_argument("--only", choices=[part.__name__ for part in parts], help="one part")
    parser.add_argument(
        "--sleep",
        type=float,
        default=sleep,
        metavar="SECONDS",
        help="added to each slowed run (default: %(default)s)",
    )
    given = parser.parse_args()

    def measure(folder: Path) -> list[str]:
        missed = []
        for part in parts:
            if given.only in (None, part.__name__):
                missed += part(folder, given.sleep)
                print()
        return missed

    run_script(measure)
