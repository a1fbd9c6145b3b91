"""Programs with known verdicts, explored from the command line and then replayed."""

import ast
import sys
from pathlib import Path

import pytest

from everypath.tasks.replay import replay

PROGRAMS = Path(__file__).parent / "programs"
BENCHMARKS = Path(__file__).parents[1] / "benchmarks" / "programs"
AT_DEFAULT_SETTINGS = ("defaults.py", "timing.py", "limits.py")
# By folder: how many of a file's failures are replayed.
REPLAYS = {"litmus": 6, "model": 4, "native": 1, "defaults": 1}
EVERYDAY = PROGRAMS / "defaults" / "everyday.py"
# These get a bound, which benchmarks/everyday.py checks.
TOO_LARGE = ("test_barrier_phases", "test_read_write_lock")
BUILD = "free-threaded" if "t" in sys.abiflags else f"3.{sys.version_info.minor}"


def verdict_on_this_build(line):
    """From such as `pass; free-threaded: fail assertion`."""
    usual, *others = line.split("; ")
    return dict(each.split(": ") for each in others).get(BUILD, usual)


def is_for_this_release(path):
    """A file such as `since_3_15.py` has syntax that earlier releases refuse."""
    _, since, minor = path.stem.partition("since_3_")
    return not since or int(minor) <= sys.version_info.minor


def expected_verdicts(path):
    return {
        node.name: verdict_on_this_build(ast.get_docstring(node).splitlines()[0])
        for node in ast.parse(path.read_bytes()).body
        if getattr(node, "name", "").startswith("test_")
    }


def verdict(result, expected):
    words = [result["verdict"], *(failure["kind"] for failure in result["failures"])]
    if result["verdict"] == "incomplete":
        words += sorted({limit["kind"] for limit in result["limits"]})
    if " in " in expected:
        words.append(f"in {result['runs']} runs")
    return " ".join(words)


@pytest.mark.parametrize(
    "path",
    sorted(
        path
        for kind in ("litmus", "model", "native", "defaults")
        for path in PROGRAMS.glob(f"{kind}/*.py")
        if is_for_this_release(path) and expected_verdicts(path) and path != EVERYDAY
    ),
    ids=lambda path: path.stem,
)
def test_each_program_gets_its_verdict_and_each_failure_replays(project, path):
    is_default = path.name in AT_DEFAULT_SETTINGS or path.parent.name == "defaults"
    flags = [] if is_default else ["--slack", "inf", "--tasks", "any"]
    expected = expected_verdicts(path)
    flags += ["--strategy", "dpor"] * any(" in " in each for each in expected.values())
    _, results = project.json("explore", "--exhaustive", "--time", 120, *flags, path)
    by_name = {result["target"].rpartition("::")[2]: result for result in results}
    assert {name: verdict(by_name[name], expected[name]) for name in by_name} == expected
    failures = [failure for result in results for failure in result["failures"]]
    # Each has already failed again in a fresh process, and some folders have many that are alike.
    for failure in failures[: REPLAYS[path.parent.name]]:
        assert [again.kind for again in replay(failure["case"]).failures] == [failure["kind"]]


def test_everyday_tests_are_proved(project):
    names = [name for name in expected_verdicts(EVERYDAY) if name not in TOO_LARGE]
    targets = [f"{EVERYDAY}::{name}" for name in names]
    _, results = project.json("explore", "--time", 120, "--max-runs", 1500, *targets)
    assert [result["verdict"] for result in results] == ["pass"] * 14


@pytest.mark.parametrize(
    ("program", "size", "classes"),
    [
        ("indexer", 13, 64),
        ("indexer", 14, 512),
        ("filesystem", 18, 32),
        ("filesystem", 22, 512),
        ("readers", 10, 1024),
        ("lastzero", 5, 64),
        ("lastzero", 10, 3328),
        ("locked", 6, 720),
        ("counter", 4, 576),
        ("parallel_pi", 3, 48),
    ],
)
def test_dpor_makes_one_run_for_each_class(project, program, size, classes):
    path = BENCHMARKS / f"{program}.py"
    flags = "--exhaustive", "--strategy", "dpor"
    _, [result] = project.json("explore", *flags, path, env={"N": str(size)})
    assert (result["verdict"], result["runs"]) == ("pass", classes)
