"""`everypath cover run`, on suites that know nothing of it."""

import os
import signal
import subprocess
import time
from pathlib import Path

import pytest

from everypath.cli.main import everypath
from everypath.cover import profiles


@pytest.fixture
def suite(project, installed, capfd, tmp_path, monkeypatch):
    """Runs a shell script. Our own files go where every kind of quoting is needed."""
    for name in ("gawk", "mawk", "original-awk", "busybox"):
        installed(name)
    (temporary := tmp_path / 'it\'s a \\ "é" $dir').mkdir()
    monkeypatch.setattr("tempfile.tempdir", str(temporary))
    project.write("p.awk", "{ if ($1) print $1 x }\n")

    def run(script, *flags):
        command = ["cover", "run", "--mode=count", "--profile=c.out", *flags, "sh", "-c", script]
        return everypath.main(command, standalone_mode=False), *capfd.readouterr()

    run.temporary = temporary
    return run


def blocks():
    return {Path(file.map.path).name: file.blocks for file in profiles.read("c.out").files}


def test_every_awk_on_the_path_is_measured_and_the_status_passed_on(suite):
    script = """
        for awk in awk gawk mawk original-awk 'busybox awk'; do
            echo a | $awk -v "x='$?" -f p.awk
        done
        mkdir sub; cd sub; echo 0 | env -i PATH="$PATH" mawk -f../p.awk; busybox echo b; exit 7
    """
    assert suite(script) == (7, "a'0\n" * 5 + "b\n", "")
    assert blocks() == {"p.awk": (5, 6)}
    assert os.listdir(suite.temporary) == []


def test_parallel_and_nested_awks_lose_nothing(suite):
    script = """
        for i in $(seq 100); do echo 1 | mawk -f p.awk >/dev/null & done; wait
        mawk 'BEGIN { system("echo 0 | mawk -f p.awk") }'
    """
    assert suite(script) == (0, "", "")
    assert blocks()["p.awk"] == (100, 101)


def test_the_name_awk_can_be_given_to_another(suite):
    _, stdout, _ = suite("awk -W version 2>&1; echo 1 | awk -f p.awk", "--awk", "mawk")
    assert (stdout.startswith("mawk"), blocks()) == (True, {"p.awk": (1, 1)})


def test_argv0_and_the_input_are_as_without_us(suite):
    script = "echo kept | { original-awk 'BEGIN { print ARGV[0], ARGC }'; cat; }"
    assert suite(script) == (0, "original-awk 1\nkept\n", "")


def test_inline_and_piped_programs_each_get_a_file(suite):
    script = """
        mawk 'BEGIN { x++ }'; cd ..; mawk 'BEGIN { x++ }'
        echo 'BEGIN { print 1 }' | mawk -f -
    """
    assert suite(script) == (0, "1\n", "")
    counts = {Path(f.map.path).read_text(): f.blocks for f in profiles.read("c.out").files}
    assert counts == {"BEGIN { x++ }": (2,), "BEGIN { print 1 }\n": (1,)}


def test_a_copy_is_not_used_after_its_source_changes(suite):
    script = """
        for n in 1 2 2; do
            echo "BEGIN { print $n }" >q.awk; touch -r p.awk q.awk; mawk -f q.awk
        done
    """
    status, stdout, stderr = suite(script)
    assert (status, stdout, blocks()) == (0, "1\n2\n2\n", {"q.awk": (2,)})
    assert "q.awk changed between runs" in stderr


def test_a_wrapper_script_is_not_counted_twice(suite, project, monkeypatch):
    project.write("bin/awk", '#!/bin/sh\nexec mawk "$@"\n').chmod(0o755)
    monkeypatch.setenv("PATH", str(project.path / "bin"), prepend=os.pathsep)
    assert suite("echo 1 | awk -f p.awk") == (0, "1\n", "")
    assert blocks() == {"p.awk": (1, 1)}


def test_appending_adds_up_and_another_mode_is_refused_before_the_run(suite):
    for _ in range(2):
        suite("echo 1 | mawk -f p.awk", "--append")
    status, stdout, stderr = suite("echo ran", "--append", "--mode=set")
    assert (status, stdout, "is in mode count" in stderr) == (2, "", True)
    assert blocks() == {"p.awk": (2, 2)}


@pytest.mark.parametrize(
    ("script", "status", "warning"),
    [
        ("PATH=/usr/bin:/bin awk 'BEGIN { }'", 0, "no awk was measured"),
        ("mawk '{ x = }'", 2, "1 awk ran unmeasured: <cmdline>:1:7: expected an expression"),
        ("gawk -S 'BEGIN { }'", 0, "1 awk ran unmeasured: nothing can be measured under -S"),
        ("gawk 'BEGIN { print 1 / x }'", 2, "1 awk ended by an error or a signal"),
    ],
)
def test_whatever_was_not_counted_is_said(suite, script, status, warning):
    found, _, stderr = suite(script)
    assert (found, f"everypath: {warning}" in stderr) == (status, True), stderr


def test_an_awk_that_outlives_the_command_is_not_broken(suite, monkeypatch):
    monkeypatch.setattr("everypath.languages.awk.suite_runs._GRACE_SECONDS", 0)
    os.mkfifo("started"), os.mkfifo("go"), os.mkfifo("done")
    script = """
        {
            mawk 'BEGIN { system("echo >started; cat go") }'
            echo $? $(mawk 'BEGIN { print 5 }') >done
        } &
        read line <started
    """
    assert "1 awk outlived the command" in suite(script)[2]
    Path("go").write_text("")
    assert Path("done").read_text() == "0 5\n"


def test_a_missing_command_is_refused(project):
    done = project.run("cover", "run", "--profile", "c.out", "--", "./nothing")
    assert (done.returncode, os.listdir()) == (2, [])
    assert "./nothing cannot be run" in done.stderr


def test_ctrl_c_writes_no_profile(project, tmp_path):
    (temporary := tmp_path / "temporary").mkdir()
    command = ["awk", 'BEGIN { printf "" >"started"; close("started") } { n++ }']
    arguments = ["cover", "run", "--profile=c.out", "--", *command]
    with project.start(*arguments, env={"TMPDIR": str(temporary)}) as process:
        while not Path("started").exists() and process.poll() is None:
            time.sleep(0.02)
        process.send_signal(signal.SIGINT)
        assert process.wait(60) == 130
    assert (os.listdir(temporary), os.listdir()) == ([], ["started"])


@pytest.mark.parametrize("awk", ["gawk", "mawk", "original-awk", "busybox awk"])
@pytest.mark.parametrize(
    "program",
    [
        'BEGIN { print "b\\na" | "sort"; print "total" }',
        'BEGIN { print "a" | "sort"; print "b"; exit } END { print "c" }',
        "BEGIN { exit 3 } END { exit unset }",
        "BEGIN { x = 59; " + " else ".join(f"if (x == {n}) print {n};" for n in range(60)) + " }",
    ],
    ids=["open pipe", "open pipe and exit", "unset status", "long else-if"],
)
def test_the_order_of_output_and_the_status_are_the_awks_own(suite, awk, program):
    script = f"{awk} '{program}'"
    plain = subprocess.run(script, shell=True, capture_output=True, text=True)
    assert suite(script) == (plain.returncode, plain.stdout, "")


def test_mawk_with_no_standard_output_ends_as_it_does_unmeasured(suite):
    script = "mawk 'BEGIN { print 1 }' >&- 2>&-"
    assert suite(script)[0] == subprocess.run(script, shell=True).returncode


def test_an_awk_that_may_write_no_file_runs_unmeasured(suite):
    status, stdout, stderr = suite("(ulimit -f 0; mawk 'BEGIN { print 7 }') | cat")
    assert (status, stdout) == (0, "7\n")
    assert "1 awk ran unmeasured: no file could be written" in stderr


def test_the_suite_goes_on_if_we_are_killed(project, installed, tmp_path):
    installed("mawk")
    script = """
        kill -STOP $PPID; mawk 'BEGIN { print 1 }' &
        until [ -s "$TMPDIR"/everypath-awk-*/$!.ask ]; do sleep 0.02; done
        kill -KILL $PPID; wait; mawk 'BEGIN { print 2 }'
    """
    arguments = ["cover", "run", "--profile=c.out", "--", "sh", "-c", script]
    with project.start(*arguments, env={"TMPDIR": str(tmp_path)}) as process:
        assert process.communicate(timeout=20)[0] == "1\n2\n"
