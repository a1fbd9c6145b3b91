"""Each failure says whether it can happen with the GIL, and --gil explores only what can."""

import ast
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[3]
LABELS = ROOT / "tests" / "programs" / "gil" / "labels.py"
RELEASE = f"3.{sys.version_info.minor}"
COUNTERS = """
    from everypath import together

    def count(read):
        box = [0]

        def bump():
            box[0] = (read(box) if read else box[0]) + 1

        together(bump, bump)
        assert box[0] == 2

    def test_plain(): count(None)
    def test_through_a_call(): count(max)
"""
# With the GIL, the run that loses an update fails before it gets to the last assertion.
HIDDEN = """
    from everypath import together

    def test_it():
        box = [0, 0]

        def bump():
            box[0] += 1
            box[1] = abs(box[1]) + 1

        together(bump, bump)
        assert box[0] == 2
        assert box[1] == 2
"""


def expected_label(node):
    usual, *others = ast.get_docstring(node).split("; ")
    return dict(each.split(": ") for each in others).get(RELEASE, usual) == "yes"


def labels(results):
    return [failure["gil"] for result in results for failure in result["failures"]]


@pytest.fixture
def counters(project):
    return project.write("test_it.py", COUNTERS)


def test_each_failure_gets_its_label(project):
    nodes = ast.parse(LABELS.read_bytes()).body
    tests = [node for node in nodes if getattr(node, "name", "").startswith("test_")]
    expected = {node.name: expected_label(node) for node in tests}
    _, results = project.json("explore", LABELS)
    assert dict(zip(expected, labels(results), strict=True)) == expected


def test_a_pass_holds_only_with_the_gil_and_a_failure_replays(project, counters):
    _, [passed, failed] = project.json("explore", "--gil", counters)
    assert (passed["verdict"], passed["runs"]) == ("pass", 2)
    assert passed["trusted"] == [
        f"that it runs with the GIL, on the default build of Python {RELEASE}"
    ]
    status, [again] = project.json("replay", failed["failures"][0]["case"])
    assert (status, again["runs"], labels([again])) == (1, 1, [True])


def test_a_test_may_be_the_first_to_import_an_extension(project):
    """--gil changes our own hooks, which is no change that the import could have seen."""
    source = COUNTERS.replace("box = [0]", "import asyncio; box = [0]")
    _, results = project.json("explore", "--gil", project.write("test_it.py", source))
    assert [result["verdict"] for result in results] == ["pass", "fail"]


def test_workers_and_the_page_give_the_label(project, counters):
    _, results = project.json("explore", "-j", 2, "--html", "page.html", f"{counters}::test_plain")
    assert labels(results) == [False]
    page = Path("page.html").read_text(encoding="utf-8")
    assert "needs 1 preemption; needs free-threading" in page


def test_samples_keep_to_the_gil(project, counters):
    flags = "--gil", "--strategy=random", "--max-runs=60"
    _, [result] = project.json("explore", *flags, f"{counters}::test_plain")
    assert (result["verdict"], result["runs"]) == ("incomplete", 60)


def test_there_is_no_label_if_another_failure_may_hide_this_one(project):
    _, [result] = project.json("explore", "--keep-going", project.write("t.py", HIDDEN))
    found = {failure["message"]: failure["gil"] for failure in result["failures"]}
    assert found == {
        "AssertionError: assert box[0] == 2": None,
        "AssertionError: assert box[1] == 2": True,
    }


def test_another_language_has_no_label(project):
    _, results = project.json("explore", ROOT / "examples" / "pet" / "mutex0.pet")
    assert labels(results) == [None]


def test_the_labels_are_those_of_cpython_itself(project):
    """Up to seed 98 each program tries one construct. The rest are random."""
    budgets = "--schedules=100", "--unreduced=20", "--seconds=0.001"
    flags = "--programs=34", "--every=3", "--unseen", *budgets
    command = [sys.executable, ROOT / "benchmarks" / "gil_oracle.py", *flags]
    done = subprocess.run(command, capture_output=True, encoding="utf-8")
    assert done.returncode == 0, done.stdout + done.stderr
    _, _, _, only_free, _, possible, *_ = done.stdout.splitlines()[-1].strip("| ").split(" | ")
    assert int(only_free) > 0 and int(possible) > 0
