"""The rows and the pages that a result becomes."""

import json
import random
import re
import subprocess
import sys
from dataclasses import replace
from itertools import combinations, pairwise

from everypath.model.nearby_runs import TracedRun
from everypath.model.plans import Plan
from everypath.model.results import Failure, Result, Verdict
from everypath.model.runs import FailureKind
from everypath.model.traces import Action, Frame, Raised, Trace, TraceEvent
from everypath.report.html.alignment import aligned_rows
from everypath.report.html.folding import folded_rows
from everypath.report.html.results import entries_of, results_page
from everypath.report.html.run_views import RunView
from everypath.tasks.examine import examine_saved


def run_view(events):
    return RunView(TracedRun(Plan(), Trace(["a", "b"], list(events)), None))


def event(thread, subject, functions="f", value=""):
    stack = tuple(Frame("gone.py", 1, function, "x = 1") for function in functions)
    return TraceEvent(thread, Action.READ, subject, value, stack, step=0)


def entries_in(page):
    return json.loads(re.search(r'application/json">(.*?)</script>', page)[1])["entries"]


def test_each_event_is_under_the_calls_that_led_to_it():
    chance = random.Random(0)
    for _ in range(200):
        stacks = ["f" + "".join(chance.choices("gh", k=chance.randrange(4))) for _ in range(9)]
        events = [event(chance.random() < 0.2, "x", stack) for stack in stacks]
        rows = folded_rows(run_view(events))
        assert [row["events"][0] for row in rows if "end" not in row] == list(range(9))
        for index, row in enumerate(rows):
            calls = [r for r in rows[:index] if r.get("end", 0) > index]
            assert len(calls) == row["indent"]
            assert all(
                events[c["events"][0]].thread == events[row["events"][0]].thread for c in calls
            )
            if "end" not in row:
                assert ["f", *(n for c in calls for n in c["call"].split()[::2])] == [
                    *stacks[row["events"][0]]
                ]


def test_the_loop_that_runs_a_task_is_not_among_its_calls():
    calls = [
        ("test", ""),
        ("run", "asyncio"),
        ("Handle._run", "asyncio"),
        ("job", ""),
        ("get", "lib"),
    ]
    stack = tuple(Frame("a.py", 1, function, "", package) for function, package in calls)
    rows = folded_rows(run_view([replace(event(0, "x"), stack=stack)]))
    assert [row.get("call") for row in rows] == ["get", None]


def test_two_runs_share_as_many_rows_as_any_alignment_could():
    chance = random.Random(0)
    for _ in range(200):
        runs = [chance.sample("abcdefgh", chance.randrange(8)) for _ in range(2)]
        rows = aligned_rows(*(run_view(event(0, name) for name in run) for run in runs))
        rows = [row for row in rows if "end" not in row]
        for side, run in enumerate(runs):
            own = [row for row in rows if row["events"][side] is not None]
            assert [row["events"][side] for row in own] == list(range(len(run)))
            for row, name in zip(own, run, strict=True):
                mark = "moved" if name in runs[1 - side] else "only"
                assert "marks" not in row or row["marks"][side] == mark
        shared = [runs[1].index(name) for name in runs[0] if name in runs[1]]
        most = max(
            size
            for size in range(len(shared) + 1)
            for some in combinations(shared, size)
            if all(a < b for a, b in pairwise(some))
        )
        assert sum("marks" not in row for row in rows) == most


def test_an_access_that_the_other_trace_may_just_not_list_is_not_called_only_here():
    lock, quiet = event(0, "lock"), replace(event(0, "x"), step=None)
    rows = aligned_rows(run_view([lock, quiet, event(0, "y"), quiet]), run_view([lock]))
    assert [row["marks"][0] for row in rows[1:]] == ["", "only", "only"]


def test_a_long_stretch_that_is_alike_is_folded_and_another_value_is_marked():
    same = [event(0, "x")] * 20
    rows = aligned_rows(*(run_view([*same, event(0, "y", value=value)]) for value in "12"))
    assert (rows[0]["note"], rows[0]["end"]) == ("17 steps alike", 18)
    assert rows[-1] == {"events": (20, 20), "marks": ("value", "value")}


def test_a_failure_with_no_case_and_no_source_is_still_shown():
    read = event(0, "x", value="\udc80\x1b")
    trace = Trace(["main"], [read], raised=Raised(0, read.stack, "KeyError"))
    failure = Failure(FailureKind.EXCEPTION, "KeyError: 1", "", 0, Plan(), trace)
    for each, why in (
        (failure, "no case was saved"),
        (replace(failure, case="a"), "cannot be read"),
    ):
        result = Result("t", Verdict.FAIL, failures=(each,))
        page = results_page(list(entries_of(result, [examine_saved(each)], replayed=True)))
        [entry] = entries_in(page)
        events = entry["stories"]["failing"]["events"]
        assert [e["verb"] + e["words"] + e.get("value", "") for e in events] == [
            "read x = \\udc80\\x1b",
            "raises KeyError",
        ]
        assert why in entry["unmatched"]
        assert "x = " in json.loads(re.search(r'json">(.*?)</script>', page)[1])["sources"][0]


def test_html_leaves_the_json_alone_and_never_overwrites_a_test(project):
    file = project.write(
        "race.pet", "process p begin x := 1; assert x = 1 end process q begin x := 2 end"
    )
    status, [result] = project.json("explore", "race.pet", "--html", "out/é.html")
    [entry] = entries_in((project.path / "out/é.html").read_text(encoding="utf-8"))
    assert (status, entry["stories"]["passing"]["word"]) == (1, "PASS")

    assert project.run("replay", result["failures"][0]["case"], "--html", "r.html").returncode == 1
    assert entries_in((project.path / "r.html").read_text("utf-8"))[0]["rows"] == entry["rows"]

    done = project.run("explore", "--html", "race.pet", "race.pet")
    assert (done.returncode, "race.pet exists, and is not a page" in done.stderr) == (2, True)
    assert file.read_text().startswith("process p")

    done = project.run("explore", "race.pet", "--html", "race.pet/r.html")
    assert (done.returncode, done.stdout) == (2, ""), "it is refused before the search"


def test_a_failure_that_needs_only_an_input_shows_the_branches_that_led_to_it(project):
    source = """
        def test_it(n: int, s: str):
            if n > 5:
                if s == "a":
                    assert n != 7
    """
    project.write("test_it.py", source)
    assert project.run("explore", "test_it.py", "--html", "r.html").returncode == 1
    [entry] = entries_in((project.path / "r.html").read_text("utf-8"))
    traced_run = entry["stories"]["failing"]
    *branches, last = (traced_run["events"][row["events"][0]] for row in entry["rows"])
    lines = [event["words"].strip() for event in branches]
    assert list(dict.fromkeys(lines)) == ["if n > 5:", 'if s == "a":', "assert n != 7"]
    facts = " and ".join(filter(None, (event["value"] for event in branches)))
    assert [n for n in range(20) if eval(facts, {"n": n, "s": "a"})] == [7]
    assert last["kind"] == "raise"
    assert entry["stories"]["passing"]["events"][0]["kind"] == "branch"


def test_the_pytest_plugin_writes_the_same_page(project):
    project.example("test_philosophers.py")
    project.write("test_plain.py", "def test_plain(): pass")
    flags = ["-p", "everypath", "--everypath", "--everypath-html", "r.html"]
    done = subprocess.run([sys.executable, "-m", "pytest", *flags], capture_output=True, text=True)
    assert (done.returncode, "Report  r.html" in done.stdout) == (1, True)
    failed, passed = entries_in((project.path / "r.html").read_text(encoding="utf-8"))
    assert (failed["target"], passed["word"]) == (
        "test_philosophers.py::test_left_fork_first",
        "PASS",
    )
    assert failed["command"].startswith("everypath replay .everypath/cases/")
    assert failed["stories"]["passing"]["word"] == "PASS"
