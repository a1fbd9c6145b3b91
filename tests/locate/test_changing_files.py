"""Tests that change files run in order, on a copy."""

import os
from pathlib import Path

import pytest

from everypath.languages.awk import tracer as awk
from everypath.languages.c import tracer as c
from everypath.locate import copies
from everypath.model.recordings import Settings
from everypath.tasks.locate_versions import open_program

# Each appends its second argument to the file that its first names, and prints the file's total.
TALLY = {
    "tally.awk": """
        function worth(n) { return n == 7 ? WORTH : n }
        BEGIN {
            print worth(ARGV[2]) >> ARGV[1]
            close(ARGV[1])
            while ((getline n < ARGV[1]) > 0) total += n
            print total
        }
    """,
    "tally.c": """
        #include <stdio.h>
        #include <stdlib.h>
        int worth(int n) {
            if (n == 7)
                return WORTH;
            return n;
        }
        int main(int count, char **words) {
            int n, total = 0;
            FILE *file = fopen(words[1], "a+");
            fprintf(file, "%d\\n", worth(atoi(words[2])));
            rewind(file);
            while (fscanf(file, "%d", &n) == 1) total += n;
            printf("%d\\n", total);
        }
    """,
}


@pytest.fixture(autouse=True)
def tools(installed):
    installed("awk"), installed("cc")


def tally(project, name="tally.awk"):
    project.write(f"old/{name}", TALLY[name].replace("WORTH", "7"))
    project.write(name, TALLY[name].replace("WORTH", "8"))
    project.write("log", "100\n")
    return name


def files():
    return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}


@pytest.mark.parametrize("name", TALLY)
@pytest.mark.parametrize("flags", [(), ("--expected", "out"), ("--method", "drc")])
def test_every_run_of_a_test_finds_the_same_files(project, locate, expect, name, flags):
    expect(("log 1", "101\n"), ("log 2", "103\n"), ("new 3", "3\n"), ("log 7", "110\n"))
    tally(project, name)
    before = files()
    found = locate(name, "--tests", "tests.txt", "--reference", f"old/{name}", "-j", 4, *flags)
    assert (found["tests"], found.limits) == ({"passed": 3, "failed": 1}, "")
    assert "drc" in flags or found.names[0] == "worth"
    assert files() == before


def test_links_and_parent_folders_are_copied_too(project, locate):
    name = tally(project)
    project.write("t/tests.txt", "../log 1\nlink 2\n../new 3\nfolder/log 7\n")
    project.write("data/log", "")
    os.symlink(project.path / "log", "t/link")
    os.symlink("../data", "t/folder")
    for number, total in enumerate((101, 103, 3, 7), 1):
        project.write(f"out/{number}.out", f"{total}\n")
    before = files()
    assert locate(name, "--tests", "t/tests.txt", "--expected", "out")["failing"] == ["4"]
    assert files() == before


def test_a_program_that_prints_its_folder_does_not_show_the_copy(project, locate, expect):
    project.write("p.awk", 'BEGIN { system("pwd -P") }')
    flags = expect(("a", f"{project.path.resolve()}\n"), ("b", ""))
    assert locate("p.awk", *flags)["failing"] == ["2"]


def test_what_no_copy_can_hold_needs_outside(project, locate, expect, monkeypatch):
    name, log = tally(project), project.path / "log"
    flags = expect((f"{log} 7", "107\n"))
    assert f"a test names {log}, which leads out of any copy" in locate(name, *flags).text
    project.write("home.awk", 'BEGIN { if (0) print > (ENVIRON["HOME"] "/x") }')
    assert "its source names HOME" in locate("home.awk", *expect(("a", "b"))).text
    monkeypatch.setattr(copies, "MOST_FILES", 3)
    flags = expect(("log 7", "107\n"))
    assert "a folder of their own, or pass --outside" in locate(name, *flags).text
    assert log.read_text() == "100\n"
    assert locate(name, *flags, "--outside").status == 0
    assert log.read_text().startswith("100\n8\n")


@pytest.mark.parametrize(
    ("name", "code", "arguments", "may_write"),
    [
        ("p.awk", '$1 > 2 || /a|b/ { print ($1 > 3) > "/dev/stderr"; getline < "f" }', "-v", False),
        ("p.awk", "{ print > $1 }", "", True),
        ("p.awk", '{ "rm f" | getline }', "", True),
        ("p.awk", "{ print }", "-i", True),
        ("p.c", 'fopen(v[1], "r"); puts("");', "", False),
        ("p.c", "fopen(v[1], v[2]);", "", True),
        ("p.c", "int (*act)(const char *) = remove;", "", True),
        ("p.c", "unlink(v[1]);", "", True),
    ],
)
def test_only_a_program_that_could_write_pays_for_it(project, name, code, arguments, may_write):
    is_c = name.endswith(".c")
    source = f"#include <stdio.h>\nint main(int n, char **v) {{ {code} }}" if is_c else code
    version = open_program(project.write(name, source), name[2:], None)
    (folder := project.path / "build").mkdir()
    build = (c if is_c else awk).build(version, Settings(version), folder)
    assert build.may_write([arguments]) is may_write
