"""The rankings, on AWK programs, as those are the quickest to start."""

import math
import random
import subprocess

import pytest

from everypath.locate.networks import side_by_side

PROGRAM = """
    function leaf(n) { return n }
    function other(n) { if (n < 0) n = -n; n = n + 1; return n }
    function square(n) { return leaf(n) * leaf(n) }
    function sum(n,    i, total) {
        for (i = 1; i <= n; i++) total += leaf(i)
        return total
    }
    function pick(n) {
        if (n > 8) return other(n)
        return n % 2 ? square(n) : sum(n)
    }
    function main(n) { print pick(n) }
    BEGIN { main(ARGV[1]) }
"""
SHORT_SUM = ("i <= n", "i < n")
WRONG_OTHER = ("n + 1", "n + 2")


@pytest.fixture
def versions(project, expect, installed):
    """Writes a version for each keyword, with those edits. Gives the flags for ten tests."""

    def write(**edits):
        for name, pairs in edits.items():
            text = PROGRAM
            for right, wrong in pairs:
                assert right in text
                text = text.replace(right, wrong)
            project.write(f"{name}.awk", text)
        right = (1, 3, 9, 10, 25, 21, 49, 36, 10, 11)
        tests = [(str(n), f"{answer}\n") for n, answer in enumerate(right, 1)]
        return *expect(*tests), "--awk", installed("mawk")

    return write


def test_drc_stops_at_the_first_test_that_some_reference_passes(locate, versions):
    flags = versions(new=[SHORT_SUM], same=[SHORT_SUM], faulty=[WRONG_OTHER])
    references = ("--reference", "same.awk", "--reference", "faulty.awk")
    answer = locate("new.awk", *flags, *references, "--method", "drc")
    assert (answer["test"], answer["tests_run"], answer["reference"]) == (2, 2, "faulty.awk")
    assert answer["risk_trace"] == ["sum"]
    assert [(f["name"], f["stage"], f["out_degree"]) for f in answer["functions"]] == [
        ("sum", "risk-trace", 1),
        ("leaf", "network", 0),
        ("BEGIN", "network", 1),
        ("pick", "network", 1),
    ]
    refused = locate("new.awk", *flags, *references[:2], "--method", "drc")
    assert refused.status == 2 and "not true of tests 2, 4, 6, 8" in refused.text


def test_drc_blames_both_ends_of_the_call_before_a_missing_one(locate, versions):
    flags = versions(new=[("leaf(n) * leaf(n)", "n")], old=[])
    answer = locate("new.awk", *flags, "--reference", "old.awk", "--method", "drc")
    assert (answer["test"], answer["risk_trace"]) == (3, ["pick", "square"])


@pytest.mark.parametrize(
    ("centrality", "order"),
    [
        ("out-degree", ["other", "BEGIN", "pick"]),
        ("degree", ["BEGIN", "other", "pick"]),
        ("closeness", ["other", "pick", "BEGIN"]),
        ("betweenness", ["BEGIN", "other", "pick"]),
    ],
)
def test_drc_falls_back_on_the_network_when_the_calls_are_equal(
    locate, versions, centrality, order
):
    flags = (*versions(new=[WRONG_OTHER], old=[]), "--reference", "old.awk")
    answer = locate("new.awk", *flags, "--method", "drc", "--centrality", centrality)
    assert (answer["risk_trace"], answer.names) == ([], order)


def test_lists_are_laid_side_by_side_as_diff_does_it(tmp_path, installed):
    chance = random.Random(1)
    for _ in range(30):
        left = [f"f{n}" for n in range(12) if chance.random() < 0.8]
        right = [
            f"f{n}" + "x" * (chance.random() < 0.2) for n in range(12) if chance.random() < 0.8
        ]
        for name, lines in (("left", left), ("right", right)):
            (tmp_path / name).write_text("".join(f"{line}\n" for line in lines))
        command = [installed("diff"), "-y", "left", "right"]
        theirs = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True).stdout
        ours = [f"{row.failing} {row.mark} {row.passing}" for row in side_by_side(left, right)]
        assert [row.split() for row in ours] == [row.split() for row in theirs.splitlines()]


def test_ochiai_scores_are_the_formulas(locate, versions):
    answer = locate("new.awk", *versions(new=[SHORT_SUM]), "--method", "ochiai")
    scores = {function["name"]: function["score"] for function in answer["functions"]}
    passing = {"sum": 0, "leaf": 4, "pick": 4, "main": 6, "BEGIN": 6}
    assert scores == {name: round(4 / math.sqrt(4 * (4 + n)), 4) for name, n in passing.items()}


def test_best_sees_a_wrong_value_that_changes_no_call(locate, versions):
    flags = versions(new=[("{ return n }", "{ return n == 7 ? 0 : n }")], old=[])
    answer = locate("new.awk", *flags, "--reference", "old.awk", "--no-source-diff")
    assert answer.names[0] == "leaf" and "it returns 0, not 7" in answer.reasons
    assert "changed" not in answer.text and answer["groups"] == []


def test_a_harmless_change_that_runs_first_does_not_take_the_blame(locate, versions):
    harmless = ("{ print pick(n) }", "{ unused = n + %d; print pick(n) }")
    edits = {
        "new": [(harmless[0], harmless[1] % 1), SHORT_SUM],
        "old": [(harmless[0], harmless[1] % 2)],
    }
    for flag in ([], ["--no-source-diff"]):
        assert (
            locate("new.awk", *versions(**edits), "--reference", "old.awk", *flag).names[0] == "sum"
        )


@pytest.mark.parametrize("reference", [[], ["--reference", "old.awk", "--no-source-diff"]])
def test_two_faults_get_a_group_each(locate, versions, reference):
    answer = locate("new.awk", *versions(new=[SHORT_SUM, WRONG_OTHER], old=[]), *reference)
    assert answer.names[0] == "sum" and "other" in answer.names[:3]
    groups = {group["function"]: sorted(map(int, group["tests"])) for group in answer["groups"]}
    assert groups == {"sum": [2, 4, 6, 8], "other": [9, 10]}
