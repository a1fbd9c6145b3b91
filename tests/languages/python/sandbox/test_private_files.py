"""Every run sees the same files, and the real ones never change."""

import os
import shutil
import signal
import socket
import sqlite3
import subprocess
import sys
import time
from contextlib import closing
from pathlib import Path

import pytest
import trustme

PROGRAMS = Path(__file__).parents[3] / "programs" / "files"
# These hide /proc and Landlock from everypath's processes, as on macOS.
POORER_SYSTEM = """
from everypath.languages.python.sandbox import interception, landlock

def hiding(call):
    def hidden(path, *args, **kwargs):
        if str(path).startswith(("/proc", "/dev/fd")):
            raise FileNotFoundError(2, "No such file or directory", path)
        return call(path, *args, **kwargs)
    # As one of everypath's own functions, it is not instrumented.
    hidden.__code__ = hidden.__code__.replace(co_filename=landlock.__file__)
    return hidden

for name in ("open", "readlink", "listdir"):
    setattr(interception.real, name, hiding(getattr(interception.real, name)))
landlock.restrict = lambda writable: False
"""
SWAPPING = """
    import os, pathlib, shutil, threading

    def test_swap_and_restore():
        shutil.move("config.ini", "config.bak")
        try:
            pathlib.Path("config.ini").write_text("for the test")
            lock, order = threading.Lock(), []
            def work():
                for _ in range(8):
                    with lock: order.append(1)
            threads = [threading.Thread(target=work) for _ in range(3)]
            for thread in threads: thread.start()
            for thread in threads: thread.join()
        finally:
            shutil.move("config.bak", "config.ini")
"""


def snapshot(folder):
    return {
        str(path.relative_to(folder)): path.is_file() and path.read_bytes()
        for path in folder.rglob("*")
        if not {".everypath", ".pytest_cache", "__pycache__"} & {*path.parts}
    }


def verdicts(results):
    """What each test came to, beside what its name says."""
    found, named = {}, {}
    for result in results:
        name = result["target"].partition("::")[2]
        kinds = {limit["kind"] for limit in result["limits"]}
        is_limited = result["verdict"] == "incomplete"
        found[name] = " ".join(sorted(kinds)) if is_limited else result["verdict"]
        named[name] = name.partition("[")[0].rpartition("_")[2]
    return found, named


@pytest.fixture
def files(project):
    project.write("config.ini", "settings")
    project.write("app.log", "old\n")
    project.write("removed by C", "")
    project.write("inbox/1", "")
    project.write("inbox/2", "")
    project.write("modules/spawning.py", "import os\nos.system('touch spawned')")
    with closing(sqlite3.connect("rows.db")) as connection:
        connection.execute("create table t(n)")
    return project.path


@pytest.fixture(params=["this system", "no /proc or Landlock"])
def system(request, tmp_path):
    """The environment that brings it about."""
    if request.param == "this system":
        return {}
    (tmp_path / "sitecustomize.py").write_text(POORER_SYSTEM)
    return {"PYTHONPATH": os.pathsep.join([str(tmp_path), os.environ.get("PYTHONPATH", "")])}


def test_random_calls_do_on_the_view_what_they_do_on_real_files(tmp_path):
    script = Path(__file__).with_name("random_file_calls.py")
    done = subprocess.run([sys.executable, script, tmp_path, "48"], capture_output=True, text=True)
    assert (done.stdout, done.stderr, done.returncode) == ("", "", 0)


def test_each_way_of_changing_a_file_is_private_or_is_stopped(project, files, system):
    trustme.CA().cert_pem.write_to_path(files / "authority.pem")
    before = snapshot(files)
    with socket.create_server(("127.0.0.1", 0)) as peer:
        variables = system | {"PORT": str(peer.getsockname()[1])}
        _, results = project.json("explore", PROGRAMS / "changing.py", env=variables)
        peer.setblocking(False)
        with pytest.raises(BlockingIOError):
            peer.accept()
    found, named = verdicts(results)
    if system:
        named["test_c_code_uses_a_temporary_file_pass"] = "outside"  # its reads cannot be counted
        del before["removed by C"]  # nothing could refuse that, but it is reported
    assert found == named
    assert snapshot(files) == before


def test_files_that_wider_fixtures_hold_are_private(project, files, system):
    before = snapshot(files)
    _, results = project.json("explore", PROGRAMS / "holding.py", env=system)
    found, named = verdicts(results)
    if system:  # it cannot list what is mapped
        named |= {name: "outside" for name in named if "mapped" in name or "wal" in name}
    assert found == named and snapshot(files) == before


def test_the_plugin_leaves_what_one_plain_session_leaves(project, files, tmp_path):
    shutil.copy(PROGRAMS / "holding.py", files / "test_holding.py")
    plain = shutil.copytree(files, tmp_path / "plain")
    command = [sys.executable, "-m", "pytest", "-p", "everypath"]
    subprocess.run(command, cwd=plain, check=True)
    done = subprocess.run([*command, "--everypath"], capture_output=True, text=True)
    assert done.returncode == 0 and "6 proved, 1 not explored" in done.stdout, done.stdout
    assert snapshot(files) == snapshot(plain)


@pytest.mark.parametrize(("number", "jobs"), [(signal.SIGINT, 1), (signal.SIGKILL, 2)])
def test_a_search_that_is_ended_leaves_nothing_behind(project, files, tmp_path, number, jobs):
    project.write("test_it.py", SWAPPING)
    (temporary := tmp_path / "temporary").mkdir()
    before, variables = snapshot(files), {"TMPDIR": str(temporary)}
    with project.start(
        "explore", "--exhaustive", "-j", jobs, "test_it.py", env=variables
    ) as process:
        while not any("config.bak" in names for _, _, names in os.walk(temporary)):
            assert process.poll() is None and snapshot(files) == before
        process.send_signal(number)
    deadline = time.monotonic() + 20
    while os.listdir(temporary) and time.monotonic() < deadline:
        time.sleep(0.05)
    assert not os.listdir(temporary) and snapshot(files) == before


def test_outside_lets_each_run_act_for_real_and_rules_out_a_proof(project):
    project.write(
        "test_it.py",
        """
        import subprocess

        def test_file():
            with open("ledger", "a") as file: file.write("x")

        def test_process():
            subprocess.run(["touch", "spawned"], check=True)

        def test_neither(): pass
        """,
    )
    _, results = project.json("explore", "--outside", "test_it.py")
    assert list(verdicts(results)[0].values()) == ["outside", "outside", "pass"]
    assert set(snapshot(project.path)) == {"test_it.py", "ledger", "spawned"}


def test_a_wider_fixture_is_stopped_before_it_forks(project):
    config = project.write("config.ini", "mine")
    source = """
        import multiprocessing, pathlib, pytest

        @pytest.fixture(scope="module")
        def swapped():
            file = pathlib.Path("config.ini")
            writer = multiprocessing.get_context("fork").Process(target=file.write_text, args="x")
            writer.start()
            writer.join()
            yield
            file.write_text("mine")

        def test_it(swapped): pass
    """
    _, [result] = project.json("explore", project.write("test_it.py", source))
    assert config.read_text() == "mine"
    assert [limit["kind"] for limit in result["limits"]] == ["outside"]
