"""Tests that change files run in order, on a copy."""

import os
import socket
import subprocess
import tempfile
from pathlib import Path

import pytest

from everypath.languages.awk import tracer as awk
from everypath.languages.c import tracer as c
from everypath.locate import copies
from everypath.locate.guards import can_guard
from everypath.model.locate.recordings import Settings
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
    "tally.py": """
        import sys
        def worth(n):
            return WORTH if n == 7 else n
        with open(sys.argv[1], "a+") as file:
            print(worth(int(sys.argv[2])), file=file)
            file.seek(0)
            print(sum(map(int, file)))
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


@pytest.fixture
def guarded():
    if not can_guard():
        pytest.skip("needs seccomp's listeners")


@pytest.fixture
def shell(project, locate, expect, guarded):
    """Locates a program whose tests are commands that it reads, so no path is seen beforehand."""

    def run(*tests):
        project.write("p.awk", "{ system($0) }")
        for number, (command, _) in enumerate(tests):
            project.write(f"{number}.in", command)
        return locate("p.awk", *expect(*((f"< {n}.in", out) for n, (_, out) in enumerate(tests))))

    return run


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
    assert found["tests"] == {"passed": 3, "failed": 1}
    assert "flaky" not in found.limits and "no reference passes" not in found.limits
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


def test_a_folder_too_large_to_copy_needs_outside(project, locate, expect, monkeypatch):
    name, log, flags = tally(project), project.path / "log", expect(("log 7", "107\n"))
    monkeypatch.setattr(copies, "MAX_FILES", 3)
    assert "a folder of their own, or pass --outside" in locate(name, *flags).text
    assert log.read_text() == "100\n"
    assert "ran on the real files" in locate(name, *flags, "--outside").limits
    assert log.read_text().startswith("100\n8\n")


def test_tests_that_change_nothing_need_no_copy(shell, monkeypatch):
    monkeypatch.setattr(copies, "MAX_FILES", 3)
    harmless = "rm -f none; mkdir -p .; id -un >/dev/null; sleep 9 & kill $!; echo b | sort"
    assert shell((f"{harmless} >>/dev/stdout", "b\n"), ("echo", ""))["failing"] == ["2"]


@pytest.mark.parametrize(
    "command",
    [
        "echo > {}",
        "rm {}",
        "mv {} .",
        "touch {}",
        "chmod 600 {}",
        "ln {} hard && echo > hard",
        "ln -s {} soft && echo > soft",
        "sed -i s/k/x/ {}",
        "mkdir {}.d",
        "echo > ../real/file",
        "cd ../real && find . -type f -delete",
    ],
)
def test_a_test_is_stopped_before_it_changes_a_file_beyond_the_copy(project, shell, command):
    (real := project.path.parent / "real").mkdir()
    (file := real / "file").write_text("kept")
    before = file.stat().st_ctime_ns
    found = shell(("echo", "\n"), (command.format(file), "other"))
    assert found.status == 2
    assert f"Test 2 was stopped just before it changed {real}/" in found.text
    assert (os.listdir(real), file.read_text(), file.stat().st_ctime_ns) == (
        ["file"],
        "kept",
        before,
    )


def test_a_test_is_stopped_before_it_signals_a_stranger(shell):
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE) as other:
        assert "just before it signalled a process" in shell((f"kill {other.pid}", "")).text
    assert other.returncode == 0


def test_a_test_is_stopped_before_it_reaches_a_peer(project, locate, expect, guarded):
    project.write(
        "p.c",
        """
        #include <arpa/inet.h>
        #include <stdlib.h>
        int main(int count, char **words) {
            struct sockaddr_in to = {.sin_family = AF_INET, .sin_port = htons(atoi(words[1]))};
            to.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
            return connect(socket(AF_INET, SOCK_STREAM, 0), (void *) &to, sizeof to);
        }
        """,
    )
    with socket.create_server(("127.0.0.1", 0)) as peer:
        peer.setblocking(False)
        assert "used the network" in locate("p.c", *expect((peer.getsockname()[1], "x"))).text
        with pytest.raises(BlockingIOError):
            peer.accept()


def test_a_copy_can_read_what_lies_around_it(project, shell):
    (beside := project.path.parent / "beside").write_text("seen")
    reading = f"touch new; cat ../beside {beside}"
    assert shell((reading, "seenseen"), ("echo", ""))["failing"] == ["2"]


def test_each_version_has_its_own_temporary_files(project, locate, expect, guarded, monkeypatch):
    (folder := project.path.parent / "temporary").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(folder))
    name = tally(project, "tally.c")
    expect(*((f"{folder}/log {n}", "") for n in (1, 2, 7)))
    assert locate(name, "--tests", "tests.txt", "--reference", f"old/{name}")["failing"] == ["3"]
    assert not os.listdir(folder)


def test_with_no_guard_a_path_that_leaves_the_copy_is_refused(project, locate, expect, monkeypatch):
    monkeypatch.setattr(copies, "can_guard", lambda: False)
    name, log = tally(project), project.path / "log"
    assert f"a test names {log}, which leads out" in locate(name, *expect((f"{log} 7", ""))).text
    project.write("home.awk", 'BEGIN { if (0) print > (ENVIRON["HOME"] "/x") }')
    assert "the source names HOME" in locate("home.awk", *expect(("a", "b"))).text
    assert "cannot stop one that leaves" in locate(name, *expect(("log 7", "107\n"))).limits
    assert log.read_text() == "100\n"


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
