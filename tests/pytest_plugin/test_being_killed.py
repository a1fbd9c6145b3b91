"""A session that is killed in mid-search leaves no folder and no process."""

import os
import subprocess
import sys
import time
from contextlib import contextmanager
from glob import glob

import pytest

SEARCHING = """
    import everypath, pytest

    @pytest.mark.everypath
    def test_long(tmp_path):
        cell = [0]
        def bump():
            cell[0] += 1
        everypath.together(*[bump] * 12)
"""
# Each schedule deadlocks, so a plain run is tried too.
HANGING = """
    import os, sys, threading
    held = os.open("held", os.O_WRONLY)

    def test_hangs():
        thread = threading.Thread(target=int)
        thread.start()
        if "multiprocessing" in sys.modules and sys.modules["multiprocessing"].parent_process():
            os.write(held, b"!")
        threading.Event().wait()
"""
PYTEST = ["pytest", "-p", "everypath", "--everypath", "--everypath-time", "1000"]


@contextmanager
def killed_at_the_end(command, **variables):
    with subprocess.Popen([sys.executable, "-m", *command], env=os.environ | variables) as process:
        try:
            yield
        finally:
            process.kill()


def wait_until(condition):
    deadline = time.monotonic() + 100
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


@pytest.mark.parametrize("command", [PYTEST, ["everypath", "explore", "--time", "1000", "."]])
def test_the_folder_of_the_runs_is_removed(project, tmp_path, command):
    project.write("test_it.py", SEARCHING)
    with killed_at_the_end(command, TMPDIR=str(tmp_path)):
        wait_until(lambda: glob(f"{tmp_path}/everypath-*/*/*/*/*/test_long*"))
    wait_until(lambda: not glob(f"{tmp_path}/everypath-*"))


def test_a_plain_run_that_hangs_ends_by_itself(project):
    project.write("test_it.py", HANGING)
    os.mkfifo("held")
    with open(os.open("held", os.O_RDONLY | os.O_NONBLOCK), "rb", buffering=0) as held:
        with killed_at_the_end([*PYTEST, "--everypath-outside"]):
            wait_until(lambda: held.read(1) == b"!")
        wait_until(lambda: held.read(1) == b"")
