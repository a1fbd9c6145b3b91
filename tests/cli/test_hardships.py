"""The commands when the system is against them: no room, no reader, no folder, or Ctrl-C."""

import json
import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from everypath import api
from everypath.cli.main import everypath
from everypath.temporal.stacks import TemporalStack
from everypath.workers import launching

PET = "var x = 0; process a begin x := 1 end process b begin assert x = 0 end"


def shell(project, script):
    """In the script, `everypath` is the command."""
    project.write("p.pet", PET)
    # Python itself would leave half a .pyc file under a limit on size.
    prelude = f'everypath() {{ "{sys.executable}" -B -m everypath "$@"; }}\n'
    done = subprocess.run(["sh", "-c", prelude + script], capture_output=True, text=True)
    assert "Traceback" not in done.stdout + done.stderr
    return done


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="there is no /dev/full")
def test_a_full_standard_output_is_an_error_but_a_full_standard_error_is_not(project):
    done = shell(project, "everypath --help > /dev/full")
    assert done.returncode == 2
    assert done.stderr == "Error: the output cannot be written: No space left on device.\n"
    done = shell(project, "everypath debug p.pet -c 'step F failed' --json 2> /dev/full")
    assert (done.returncode, json.loads(done.stdout)["found"]) == (0, True)


def test_a_reader_that_has_gone_is_not_taken_for_a_failure(project):
    reader, writer = os.pipe()
    os.close(reader)
    command = [sys.executable, "-m", "everypath", "--help"]
    done = subprocess.run(command, stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert (done.returncode, done.stderr) == (141, b"")


def test_wrong_usage_gives_a_document_however_json_was_asked_for(project):
    done = shell(project, "everypath paths graph --format json")
    assert (done.returncode, list(json.loads(done.stdout))) == (2, ["error"])


def test_closed_standard_streams_change_no_verdict(project):
    assert shell(project, "everypath explore p.pet <&- >&- 2>&-").returncode == 1


def test_a_script_that_is_not_text_is_refused(project):
    script = r"export PYTHONIOENCODING=utf-8:strict; printf 'step \377' | everypath debug p.pet"
    assert "this is not UTF-8" in shell(project, script).stderr


@pytest.mark.parametrize(
    ("setting", "cause"),
    [
        ("ulimit -n 10", "Too many open files"),
        ("ulimit -f 1", "File too large"),
        ("mkdir gone; cd gone; rmdir ../gone", "the current folder no longer exists"),
    ],
)
def test_what_the_system_refuses_is_named_in_the_document(project, setting, cause):
    done = shell(project, f'here=$PWD; {setting}; everypath explore "$here/p.pet" --json')
    [result] = json.loads(done.stdout)["results"]
    assert (done.returncode, result["verdict"]) == (2, "error")
    assert cause in result["message"]


def test_a_write_that_finds_no_room_leaves_the_old_file_and_no_other(project):
    project.write("f.py", "def f(a):\n    return a")
    shell(project, "everypath paths tests f.py::f --pytest test_f.py")
    old = Path("test_f.py").read_text()
    assert "def test_f" in old
    commands = "explore p.pet --checkpoint saved.json", "paths tests f.py::f --pytest test_f.py"
    for command in commands:
        done = shell(project, f"ulimit -f 0; everypath {command}")
        assert "cannot be written: File too large" in done.stdout + done.stderr
    assert sorted(os.listdir()) == ["f.py", "p.pet", "test_f.py"]
    assert Path("test_f.py").read_text() == old


def test_the_host_that_was_started_ahead_is_ended_if_no_job_comes():
    with launching.host_ahead():
        [launch] = launching._ahead
    assert launch.process.returncode is not None


def test_a_damaged_cache_only_costs_time(project, tmp_path):
    env = {"EVERYPATH_CACHE": str(cache := tmp_path / "cache")}
    project.write("p.pet", PET)
    assert project.run("explore", "p.pet", env=env).returncode == 1
    [saved] = cache.iterdir()
    saved.write_bytes(saved.read_bytes()[:100])
    assert project.run("explore", "p.pet", env=env).returncode == 1


def test_nothing_slow_is_imported_before_ctrl_c_is_held_back():
    code = "import os, sys; old = {*sys.modules}; import everypath.__main__; "
    code += "print(*sorted({*sys.modules} - old))"
    root = Path(api.__file__).parents[1]
    done = subprocess.run([sys.executable, "-S", "-c", code], cwd=root, capture_output=True)
    assert done.stdout.split() == [b"everypath", b"everypath.__main__", b"everypath.calls"]


@pytest.mark.parametrize("module", ["click", "everypath.cli.explore"])
def test_ctrl_c_during_an_import_still_gives_the_document(project, module):
    code = f"""if True:
        import signal, sys
        from everypath.__main__ import main
        signal.signal(signal.SIGINT, signal.default_int_handler)
        class Interrupting:
            def find_spec(name, *_):
                if name == {module!r}:
                    signal.raise_signal(signal.SIGINT)
        sys.meta_path.insert(0, Interrupting)
        main()
    """
    command = [sys.executable, "-c", code, "explore", "--json", project.write("p.pet", PET)]
    done = subprocess.run(command, capture_output=True, text=True)
    [result] = json.loads(done.stdout)["results"]
    assert (done.returncode, done.stderr.strip()) == (130, "")
    assert result["message"] == "it was interrupted."


def test_ctrl_c_is_not_swallowed_by_the_solver():
    code = """if True:
        import os, signal, threading, time
        from everypath.solver.sessions import Session
        signal.signal(signal.SIGINT, signal.default_int_handler)
        session = Session()
        x, y, z = (session.encoding.script.declare() for _ in range(3))
        cubes = f"(= (+ (* {x} {x} {x}) (* {y} {y} {y}) (* {z} {z} {z})) 33)"
        session.check(0.01, cubes)
        threading.Timer(0.03, os.kill, (os.getpid(), signal.SIGINT)).start()
        session.check(0.1, cubes)
        time.sleep(5)
    """
    done = subprocess.run([sys.executable, "-c", code], capture_output=True)
    assert done.returncode == -signal.SIGINT


def test_ctrl_c_ends_a_debugging_script_with_its_document(project, monkeypatch, capsys):
    def interrupted(*arguments, step=TemporalStack.step):
        signal.raise_signal(signal.SIGINT)
        return step(*arguments)

    project.write("p.pet", PET)
    monkeypatch.setattr(TemporalStack, "step", interrupted)
    arguments = ["debug", "p.pet", "--json", "-cstep F x < 0", "-cstep F x = 1"]
    assert everypath.main(arguments, standalone_mode=False) == 130
    document = json.loads(capsys.readouterr().out)
    assert (document["outcome"], document["stack"]) == ("interrupted", [])


def test_an_input_too_long_for_decimal_is_reported_and_replays(project):
    project.write("test_vast.py", "def test_vast(x: int):\n    assert x != 7**6000")
    [failure] = api.explore("test_vast.py").failures
    assert failure.inputs == {"x": hex(7**6000)}
    with pytest.raises(AssertionError):
        api.replay(failure.case)
