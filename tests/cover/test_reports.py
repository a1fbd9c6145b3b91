"""`everypath cover report` in each format, and other people's readers of them."""

import json
import os
import shutil
import subprocess
from dataclasses import replace
from pathlib import Path
from xml.etree import ElementTree

import click
import pytest

from everypath.cli.main import everypath
from everypath.cover import profiles
from everypath.model.cover.counts import Profile, Searches

STORED = Path(__file__).with_name("stored")
PROGRAM = """\
function unused() {
    # a comment
    return "</code><script>alert(1)</script>"
}
{
    name = "né"; if ($1 > 9) print "big"
    do {
        if ($1 == 0)
            print "zero"
        else {
            n++
        }
    } while (0 && more)
}
/never/
"""


@pytest.fixture
def report(project, capfd):
    def run(*arguments):
        status = everypath.main(["cover", "report", *map(str, arguments)], standalone_mode=False)
        return status, *capfd.readouterr()

    return run


@pytest.fixture
def measured(project, installed):
    project.write("src/a&b é.awk", PROGRAM)
    project.write("in.txt", "1\n2\n")
    flags = ["--awk", installed("mawk"), "-covermode=count", "-coverprofile=c.out"]
    everypath.main(["cover", "awk", *flags, "-f", "src/a&b é.awk", "in.txt"], standalone_mode=False)


def test_the_table_has_the_missed_lines_and_each_branch_in_words(report, measured):
    assert report("c.out") == (
        0,
        """\
File           Statements     Branches   Functions  Missed lines
src/a&b é.awk  5/8  62.5%  5/10  50.0%  0/1   0.0%  3-6, 9

src/a&b é.awk
   1  unused was never called
   6  the condition was never true: $1 > 9
   8  the condition was never true: $1 == 0
  13  the left side of && was never true, so the right side never ran: 0
  13  the loop condition was never true, so the body was never repeated: 0 && more
  15  the pattern was never true: /never/
""",
        "",
    )


def test_a_narrow_terminal_is_not_overrun(report, measured, monkeypatch):
    monkeypatch.setenv("COLUMNS", "48")
    lines = report("c.out")[1].splitlines()
    assert max(map(len, lines)) <= 48
    assert "  missed lines: 3-6, 9" in lines


def test_json(report, measured, project):
    document = json.loads(report("c.out", "c.out.everypath", "--format", "json")[1])
    assert document["statements"] == {"covered": 5, "total": 8}
    [file] = document["files"]
    assert file["path"] == f"{project.path}/src/a&b é.awk"
    assert file["branches"] == document["branches"] == {"covered": 5, "total": 10}
    assert [(miss["line"], miss["what"]) for miss in file["missed"]][:3] == [
        (1, "unused was never called"),
        (3, "the statement never ran"),
        (6, "the condition was never true"),
    ]


def test_lcov_counts_only_lines_with_code_and_genhtml_accepts_it(report, measured, installed):
    assert report("c.out", "c.out", "-o", "c.info") == (0, "", "")
    lines = Path("c.info").read_text().splitlines()
    counted = " ".join(line[3:] for line in lines if line.startswith("DA:"))
    assert counted == "1,0 3,0 6,4 7,4 8,4 9,0 11,4 13,4 15,4"
    assert {"FNDA:0,unused", "BRDA:6,0,0,0", "BRDA:6,0,1,4", "BRDA:13,1,1,4"} < set(lines)
    command = [installed("genhtml"), "--branch-coverage", "-o", "html", "c.info"]
    done = subprocess.run(command, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")
    assert "(5 of 10 branches)" in done.stdout


def test_go_tool_cover_accepts_the_profile(measured, installed):
    subprocess.run([installed("go"), "tool", "cover", "-html=c.out", "-o", "go.html"], check=True)
    assert '<span class="cov0" title="0">print "big"</span>' in Path("go.html").read_text()


def test_cobertura(report, measured):
    root = ElementTree.fromstring(report("c.out", "--format=cobertura")[1])
    totals = [root.get(f"{a}-{b}") for a in ("lines", "branches") for b in ("covered", "valid")]
    assert totals == ["6", "9", "5", "10"]
    [file] = root.iter("class")
    assert Path(root.findtext("sources/source"), file.get("filename")).read_text() == PROGRAM
    assert file.find("lines/line[@number='13']").get("condition-coverage") == "50% (2/4)"
    assert file.find("methods/method").get("line-rate") == "0"


def test_the_page_colours_to_the_column_and_steps_through_the_misses(report, measured, installed):
    playwright = pytest.importorskip("playwright.sync_api")
    report("c.out", "--format=html", "-o", "c.html")
    with playwright.sync_playwright() as driver:
        page = driver.chromium.launch(executable_path=installed("chromium")).new_page()
        complaints = []
        page.on("console", complaints.append)
        page.on("pageerror", complaints.append)
        page.goto(Path("c.html").resolve().as_uri())
        assert page.locator("#f0-6 mark.bad").all_inner_texts() == ['print "big"']
        assert page.locator("#f0-6 mark.doubtful").all_inner_texts() == ["$1 > 9"]
        assert page.get_attribute("#f0-6 mark.doubtful", "title") == "true: never, false: 2 times"
        assert page.inner_text("#f0-6 .note") == "$1 > 9 — the condition was never true"
        assert page.inner_text("#f0-6 .gutter").strip() == "2\N{MULTIPLICATION SIGN}"
        assert page.inner_text("#f0-3 code") == PROGRAM.split("\n")[2]
        for key in "nnnp":
            page.keyboard.press(key)
        assert (page.locator(":target").get_attribute("id"), complaints) == ("f0-3", [])


@pytest.mark.parametrize(
    ("flags", "status"),
    [
        ("--fail-under 62.5", 0),
        ("--fail-under 62.51", 1),
        ("--fail-under 10% --fail-under-branches 51", 1),
        ("--fail-under 1 --omit src/*", 1),
        ("--fail-under 1 --include *.awk", 0),
        ("--include *.py", 2),
    ],
)
def test_fail_under(report, measured, flags, status):
    found, _, stderr = report("c.out", *flags.split())
    assert (found, bool(stderr)) == (status, bool(status))


@pytest.mark.parametrize("flags", ["--fail-under=nan", "--fail-under=101", "-o./c.out"])
def test_wrong_usage(report, measured, flags):
    with pytest.raises(click.UsageError):
        report("c.out", flags)


def test_a_changed_source_is_named_and_the_measured_one_shown(report, measured, project):
    project.write("src/a&b é.awk", "BEGIN { }")
    assert "é.awk has changed since the profile was made." in report("c.out")[1]
    assert "unused" in report("c.out", "--format=html")[1]


def test_only_a_complete_search_calls_the_rest_unreachable(report, measured):
    profile = profiles.read("c.out")
    names = frozenset(["t.py::test"])
    for path, searches in ("whole", Searches(names)), ("cut", Searches(incomplete=names)):
        files = (replace(profile.files[0], searches=searches),)
        profiles.write(path, Profile(profile.mode, files))
    for form in "text", "html", "json":
        assert "what is left is unreachable" in report("whole", "c.out", "--format", form)[1]
        merged = report("whole", "cut", "--format", form)[1]
        assert ("unreachable" in merged, "was incomplete" in merged) == (False, True)


def test_nothing_is_said_to_be_left_when_all_was_reached(project):
    project.write("test_a.py", "def test_a(n: int):\n    assert n != 1 or n")
    printed = project.run("explore", "test_a.py", "--cover", "c.out").stdout
    assert printed.endswith("Every path of test_a.py::test_a was tried.\n")


def test_a_malformed_profile_is_an_error_with_its_line(report, project):
    project.write("bad.out", "mode: set\nx.awk:1.1,1.2 1 1\nx.awk 3\n")
    status, stdout, stderr = report("bad.out", "--json")
    assert (status, stderr.startswith("Error: bad.out:3: ")) == (2, True)
    assert json.loads(stdout)["error"].startswith("bad.out:3: ")


def test_a_profile_that_go_wrote_finds_its_source_through_go_mod(report, project):
    shutil.copytree(STORED / "go", project.path / "module")
    assert report("module/go.cov")[1].splitlines()[1] == "module/signs.go  4/5  80.0%  9"
    assert "négatif" in report("module/go.cov", "--format=html")[1]
    os.remove("module/signs.go")
    assert "signs.go  4/5  80.0%  7-10" in report("module/go.cov")[1]
    assert "was not found" in report("module/go.cov", "--format=html")[1]


def test_a_profile_that_goawk_appended_to_merges_with_ours(report):
    document = json.loads(report(STORED / "goawk.cov", STORED / "v1.cov", "--json")[1])
    assert document["statements"] == {"covered": 12, "total": 16}
    assert "counted only statements" in document["notes"][0]


def test_a_profile_of_the_first_release_still_opens(report):
    """Never write these files again: they stand for the profiles that people have kept."""
    [file] = json.loads(report(STORED / "v1.cov", "--json")[1])["files"]
    assert file["branches"] == {"covered": 10, "total": 14}
    assert file["functions"] == {"covered": 1, "total": 2}
    assert "expected a name and a score" in report(STORED / "v1.cov", "--format=html")[1]
