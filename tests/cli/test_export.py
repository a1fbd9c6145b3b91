"""`everypath export`, and the files that it writes."""

import os
import subprocess
import sys

import pytest

import everypath
from everypath.languages.python.exporting import forcing
from everypath.model.errors import CaseError
from everypath.tasks import export as task
from everypath.tasks.export import CannotForce, Source, exported_test

COUNTER = """\
import threading

class Counter:
    n = 0

    def add(self):
        self.n += 1

def test_counter():
    counter = Counter()
    threads = [threading.Thread(target=counter.add) for _ in range(2)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert counter.n == 2, "lost"
"""


@pytest.fixture(autouse=True)
def one_confirmation(monkeypatch):
    """Each test runs the file once more itself."""
    monkeypatch.setattr(forcing, "CONFIRMATIONS", 1)


def case_of(file):
    return everypath.explore(file).failures[0].case


def export(project, file):
    text = task.export(case_of(file))
    project.write("test_kept.py", text)
    return text


def run_kept(project, *, under_pytest=False):
    """Where importing everypath fails. The test itself only starts the file as a program."""
    project.write("absent/everypath.py", "raise ModuleNotFoundError('it is not installed')")
    command = [sys.executable, *["-m", "pytest", "-q"] * under_pytest, "test_kept.py"]
    variables = os.environ | {"PYTHONPATH": "absent"}
    done = subprocess.run(command, env=variables, capture_output=True, text=True, timeout=60)
    return done.returncode, done.stdout + done.stderr


def edit(file, old, new):
    assert old in file.read_text()
    file.write_text(file.read_text().replace(old, new))


def test_the_file_fails_until_the_bug_is_fixed(project):
    bank = project.example("test_bank.py")
    edit(bank, "    account = Account(100)", "    account = Account(100)\n    open('log', 'w')")
    case = case_of("test_bank.py")
    done = project.run("export", case, "-o", "test_kept.py")
    assert (done.returncode, done.stdout, done.stderr) == (0, "", "")
    text = (project.path / "test_kept.py").read_text()
    assert not (project.path / "log").exists()
    assert [line.strip() for line in text.splitlines() if line.startswith('    {"thread"')] == [
        '{"thread": "main"},',
        '{"thread": "1", "in": "Account.withdraw", "before": "with self.lock:"},',
        '{"thread": "2"},',
    ]

    # Lines move, and one is slow without the GIL.
    slow = "__import__('hashlib').pbkdf2_hmac('sha256', b'', b'', 300_000)"
    edit(bank, "        if 0 < amount", f"        {slow}\n        if 0 < amount")
    status, output = run_kept(project, under_pytest=True)
    assert status == 1 and "AssertionError: overdrawn" in output and "1 failed" in output

    project.example("test_bank_fixed.py").replace(bank)
    assert run_kept(project) == (0, "")
    with pytest.raises(CaseError, match="the case no longer fails"):
        task.export(case)


def test_a_deadlock_ends_with_each_threads_stack(project):
    file = project.write(
        "test_locks.py",
        """
        import threading
        import everypath

        def test_locks():
            a, b = threading.Lock(), threading.Lock()

            def take(first, second):
                with first:
                    with second:
                        pass

            everypath.together(lambda: take(a, b), lambda: take(b, a))
        """,
    )
    export(project, "test_locks.py")
    status, output = run_kept(project)
    assert status == 1 and output.startswith("deadlock") and output.count("with second:") == 2

    edit(file, "take(b, a)", "take(a, b)")
    assert run_kept(project) == (0, "")


def test_a_sleep_ends_early_but_a_patient_wait_does_not(project):
    file = project.write(
        "test_sleep.py",
        """
        import threading, time

        def test_sleep():
            loaded = threading.Event()
            threading.Thread(target=loaded.set).start()
            time.sleep(0.05)
            assert loaded.is_set(), "too soon"
        """,
    )
    assert '"wakes": 0.05' in export(project, "test_sleep.py")
    edit(file, "time.sleep(0.05)", "loaded.wait(60); time.sleep(3600)")
    assert run_kept(project) == (0, "")


def test_text_stays_text_and_a_secret_stays_out_beside_fixtures(project, monkeypatch):
    project.write(
        "test_text.py",
        r'''
        import os
        import pytest

        @pytest.mark.parametrize("quotes", ['"""'])
        def test_text(tmp_path, quotes, text: str):
            if text == quotes + "\n{{ 1 }} " + os.environ["API_TOKEN"]:
                raise ValueError("\r'" + text)
        ''',
    )
    monkeypatch.setenv("API_TOKEN", "s3cr3t-Zq81xWv")
    text = export(project, "test_text.py")
    assert "s3cr3t" not in text and "os.environ['API_TOKEN']" in text
    status, output = run_kept(project)
    assert status == 1 and "ValueError" in output


def test_a_source_is_included_unless_it_would_pass(project, monkeypatch):
    explored = project.write("explored.py", COUNTER)
    [failure] = everypath.explore("explored.py::test_counter").failures
    explored.unlink()
    text = exported_test(failure, Source(COUNTER, "test_counter"))
    assert COUNTER in text and '"step": "store self.n"' in text

    project.write("test_kept.py", text)
    status, output = run_kept(project, under_pytest=True)
    assert status == 1 and "AssertionError: lost" in output and "1 failed in" in output

    monkeypatch.setattr(forcing, "SEARCH_SECONDS", 0)
    with pytest.raises(CannotForce, match="in its order the test passes"):
        exported_test(failure, Source(COUNTER.replace("== 2", ">= 1"), "test_counter"))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["notes.py"], "notes.py: this is not a case"),
        (["case.json", "-o", "notes.py"], "notes.py exists, and is not a test that everypath"),
    ],
)
def test_bad_input_is_an_error_and_destroys_nothing(project, arguments, message):
    notes = project.write("notes.py", "kept = True\n")
    done = project.run("export", *arguments)
    assert done.returncode == 2 and done.stderr.startswith(f"Error: {message}")
    assert notes.read_text() == "kept = True\n"
