"""`everypath cover awk`, as a test suite uses it."""

import os
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from everypath.cli.main import everypath
from everypath.cover import profiles
from everypath.languages.awk import interpreters
from everypath.model.cover.counts import Mode
from everypath.tasks.cover_awk import Destination, measure

PROGRAM = "{ if ($1 > 1) big++ }\nEND { print big, label; exit 3 }\n"


@pytest.fixture(autouse=True)
def files(project, installed):
    installed("mawk"), installed("gawk")
    project.write("é p.awk", PROGRAM)
    project.write("in.txt", "1:a\n2:b\n3:c\n")


@pytest.fixture
def cover(capfd):
    def run(*arguments):
        command = ["cover", "awk", "--awk", "mawk", *arguments]
        return everypath.main(command, standalone_mode=False), *capfd.readouterr()

    return run


@pytest.mark.parametrize(
    "flags",
    [
        ["-coverprofile", "c.out", "-covermode", "count", "-F", ":", "-v", "label=x"],
        ["-F:", "-covermode=count", "-vlabel=x", "-coverappend", "-coverprofile=c.out"],
    ],
)
def test_it_takes_goawks_flags_in_both_spellings(cover, project, flags):
    assert cover(*flags, "-f", "é p.awk", "--", "in.txt") == (3, "2 x\n", "")
    blocks = ["1.15,1.21 1 2", "1.3,1.15 1 3", "2.7,2.32 2 1"]
    lines = [f"{project.path}/é p.awk:{block}" for block in blocks]
    assert Path("c.out").read_text().splitlines() == ["mode: count", *lines]


def test_an_inline_program_is_in_set_mode_by_default_and_its_operands_are_its_own(cover, project):
    done = cover("-coverprofile", "c.out", "BEGIN { print ARGV[1], ARGV[2] }", "-covermode", "-h")
    assert done == (0, "-covermode -h\n", "")
    assert Path("c.out").read_text() == f"mode: set\n{project.path}/<cmdline>:1.9,1.32 1 1\n"


def test_without_a_profile_nothing_is_written(cover):
    assert cover("-covermode=count", "-coverappend", "BEGIN { print 1 }") == (0, "1\n", "")
    assert sorted(os.listdir()) == ["in.txt", "é p.awk"]


def test_the_printed_program_keeps_its_lines_and_runs(cover):
    status, text, _ = cover("--print", "-f", "é p.awk")
    assert (status, "big++" in text.split("\n")[0], "exit" in text.split("\n")[1]) == (
        0,
        True,
        True,
    )
    assert cover("-F:", text, "in.txt") == (3, "2 \n", "")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["-f", "nowhere.awk"], "Error: nowhere.awk cannot be read"),
        (["BEGIN { print 1 +\n}"], "<cmdline>:1:18: expected an expression"),
        (["-coverprofile=no/c.out", "BEGIN { print 1 }"], "no/c.out cannot be written"),
        (["--awk=nothing", "1"], "nothing was not found"),
        (["--awk=gawk", "--sandbox", "1"], "nothing can be measured under --sandbox"),
    ],
)
def test_what_cannot_be_measured_is_not_run(cover, arguments, message):
    status, stdout, stderr = cover("-coverprofile=c.out", *arguments)
    assert (status, stdout, message in stderr) == (2, "", True), stderr
    assert not Path("c.out").exists()


def test_a_wrong_mode_is_wrong_usage(project):
    done = project.run("cover", "awk", "-covermode", "atomic", "1")
    assert (done.returncode, "can only be one of: set, count" in done.stderr) == (2, True)


def test_appending_in_another_mode_or_after_a_change_is_refused(cover, project):
    appending = ["-coverappend", "-coverprofile=c.out", "-f", "é p.awk", "in.txt"]
    cover(*appending)
    before = [path.read_bytes() for path in sorted(project.path.glob("c.out*"))]
    status, stdout, stderr = cover("-covermode=count", *appending)
    assert (status, stdout, "is in mode set" in stderr) == (2, "", True)
    project.write("é p.awk", PROGRAM.replace("> 1", "> 2"))
    status, stdout, stderr = cover(*appending)
    assert (status, stdout, "p.awk has changed" in stderr) == (2, "", True)
    assert [path.read_bytes() for path in sorted(project.path.glob("c.out*"))] == before


def test_200_parallel_runs_give_200_times_the_counts():
    def run(command, executable):
        return subprocess.run(command, capture_output=True).returncode

    def append(_):
        to = Destination("c.out", Mode.COUNT, append=True)
        return measure(
            interpreters.find("mawk"), ["-F:", "-f", "é p.awk", "in.txt"], to, run
        ).status

    with ThreadPoolExecutor(200) as pool:
        assert set(pool.map(append, range(200))) == {3}
    [file] = profiles.read("c.out").files
    assert (file.blocks, file.branches) == ((400, 600, 200), ((400, 200),))


def test_a_program_may_come_on_standard_input(project):
    done = project.run("cover", "awk", "-coverprofile=c.out", "-f", "-", "in.txt", input="END{x++}")
    assert (done.returncode, done.stderr) == (0, "")
    assert Path("c.out").read_text() == f"mode: set\n{project.path}/<stdin>:1.5,1.8 1 1\n"


def test_the_awk_gets_our_locale_and_not_pythons(project, monkeypatch):
    monkeypatch.delenv("LC_ALL", raising=False)
    monkeypatch.delenv("LC_CTYPE", raising=False)
    program = 'BEGIN { print length("é") }'
    done = project.run("cover", "awk", "--awk=gawk", "-coverprofile=c", program, env={"LANG": "C"})
    assert done.stdout == "2\n"


@pytest.mark.parametrize(("sent", "status"), [(signal.SIGINT, 130), (signal.SIGTERM, -15)])
def test_a_signal_ends_the_awk_and_leaves_nothing(project, tmp_path, sent, status):
    (temporary := tmp_path / "temporary").mkdir()
    program = 'BEGIN { print PROCINFO["pid"]; fflush() } { n++ }'
    arguments = ["cover", "awk", "--awk=gawk", "-coverprofile=c.out", program]
    with project.start(*arguments, env={"TMPDIR": str(temporary)}) as process:
        pid = int(process.stdout.readline())
        process.send_signal(sent)
        assert process.wait(60) == status
    with pytest.raises(ProcessLookupError):
        os.kill(pid, 0)
    assert (os.listdir(temporary), Path("c.out").exists()) == ([], False)


def test_it_loads_nothing_slow():
    command = [sys.executable, "-Ximporttime", "-m", "everypath", "cover", "awk"]
    done = subprocess.run([*command, "-coverprofile=c", "BEGIN{}"], capture_output=True, text=True)
    loaded = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "everypath.cover.profiles" in loaded
    assert not loaded & {"z3", "rich", "jinja2", "greenlet", "everypath.model.results"}
