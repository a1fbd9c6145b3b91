"""Whatever the tested code does to its process, there is a message, and nothing is left behind."""

import json
import os
import select
import signal
import time

import pytest

from everypath.model.options import Options
from everypath.tasks.explore import explore
from everypath.workers import serial, supervisor

# A loop inside C that never looks at signals.
STUCK = "import collections, itertools; collections.deque(itertools.repeat(0), maxlen=0)"


@pytest.mark.parametrize(
    ("statement", "expected"),
    [
        ("import ctypes; ctypes.string_at(0)", "SIGSEGV.\n  at "),
        ("import ctypes; ctypes.CDLL(None)._exit(0)", "exited with status 0"),
        ("import ctypes; ctypes.CDLL(None)['raise'](9)", "SIGKILL"),
    ],
)
def test_a_crash_costs_only_its_own_test(project, statement, expected):
    project.write("t.py", f"def test_a(): pass\ndef test_b(): {statement}\ndef test_c(): pass")
    before, crashed, after = explore(["t.py"], Options())
    assert (before.verdict, crashed.verdict, after.verdict) == ("pass", "error", "pass")
    assert expected in crashed.message


def test_a_run_stuck_in_c_is_stopped_and_located(project, monkeypatch):
    project.write("t.py", f"def test_a(): pass\ndef test_stuck():\n    {STUCK}")
    results = explore(["t.py"], Options(exhaustive=True))
    assert next(results).verdict == "pass"
    monkeypatch.setattr(supervisor, "UNBUDGETED_RUN", 5.0)
    [stuck] = results
    assert stuck.verdict == "error" and "t.py:3 in test_stuck" in stuck.message


def test_an_import_that_exits_is_an_error_with_its_last_output(project):
    project.write("t.py", "import os\nprint('no config', flush=True)\nos._exit(0)")
    [result] = explore(["t.py"], Options())
    assert result.verdict == "error"
    assert "while importing" in result.message and "no config" in result.message


def test_an_import_that_hangs_is_stopped_and_located(project, monkeypatch):
    monkeypatch.setattr(supervisor, "UNBUDGETED_IMPORT", 5.0)
    project.write("t.py", "import time\ntime.sleep(1000)")
    [result] = explore(["t.py"], Options(exhaustive=True))
    assert result.verdict == "error" and "t.py:2 in <module>" in result.message


def test_threads_left_by_the_import_rule_out_a_proof(project):
    project.write(
        "t.py",
        """
        import threading
        threading.Thread(target=threading.Event().wait, args=[1000]).start()

        def test_x(on: bool): pass
        """,
    )
    [result] = explore(["t.py"], Options())
    assert result.verdict == "incomplete" and "before the test" in result.limits[0].message


@pytest.fixture
def searching(project):
    """A long search under way, and a pipe that ends when the last of its processes has."""
    project.write(
        "t.py",
        """
        import os, pathlib, subprocess, everypath
        subprocess.Popen(["sleep", "1000"], stdout=(held := os.open("held", os.O_WRONLY)))

        def test_first(n: int):
            assert n != 3

        def test_long():
            pathlib.Path("started").touch()
            counter = [0]
            def bump():
                counter[0] += 1
            everypath.together(*[bump] * 12)

        def test_never_reached(): pass
        """,
    )
    os.mkfifo("held")
    held = os.open("held", os.O_RDONLY | os.O_NONBLOCK)
    with project.start("explore", "t.py", "--time", 1000, "--outside", "--json") as process:
        while not os.path.exists("started") and process.poll() is None:
            time.sleep(0.02)
        yield process, held
        process.kill()
    os.close(held)


def has_ended(pipe):
    return bool(select.select([pipe], [], [], 60)[0]) and os.read(pipe, 1) == b""


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_ctrl_c_prints_what_is_known(searching, number):
    process, held = searching
    process.send_signal(number)
    stdout, stderr = process.communicate(timeout=60)
    first, long, never = json.loads(stdout)["results"]
    assert (process.returncode, first["verdict"], stderr) == (1, "fail", "")
    for result in (long, never):
        assert result["verdict"] == "incomplete"
        assert "interrupted" in [limit["kind"] for limit in result["limits"]]
    assert has_ended(held)


def test_no_process_outlives_a_front_end_that_is_killed(searching):
    process, held = searching
    process.kill()
    assert has_ended(held)


def test_long_preparation_for_a_first_run_is_not_taken_for_a_stuck_one(project, monkeypatch):
    monkeypatch.setattr(supervisor, "GRACE", 4.0)
    names = [f"slow_{number}" for number in range(12)]
    for name in names:
        project.write(f"{name}.py", "import time\ntime.sleep(0.5)\n" + "#" * 50_000)
    project.write("t.py", f"def test_it(): import {', '.join(names)}")
    [result] = explore(["t.py"], Options(time=1))
    assert result.verdict == "pass"


def test_a_failure_that_is_being_confirmed_survives_ctrl_c(project, monkeypatch):
    monkeypatch.setattr(serial, "CANCELLED", 100.0)
    project.write(
        "t.py",
        """
        import ctypes, pathlib
        usleep = ctypes.CDLL(None).usleep

        def test_it():
            pathlib.Path("started").touch()
            usleep(600_000)  # so the next run begins with a sign of life
            assert False
        """,
    )
    [result] = explore(["t.py"], Options(outside=True), cancelled=lambda: os.path.exists("started"))
    assert result.verdict == "fail"
