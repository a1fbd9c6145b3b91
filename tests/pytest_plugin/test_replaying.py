"""The line that a failure prints, and the cases that it saves."""

import re
import shlex
import shutil
import zlib
from base64 import urlsafe_b64encode
from pathlib import Path

from everypath.pytest_plugin import tokens

RACY = """
    import pytest
    from counting import *

    @pytest.mark.parametrize("label", ["a b"])
    def test_count(label): assert count_to_two(locked=False) == 2

    def test_other(): pass
"""


def saved(project):
    return list(project.path.glob(".everypath/cases/*.json"))


def test_the_printed_line_works_in_another_checkout(project, run_pytest, tmp_path):
    project.write("test_it.py", RACY)
    elsewhere = shutil.copytree(project.path, tmp_path / "elsewhere")
    line = re.search(r"^Replay  pytest (.*)", run_pytest("--everypath").text, re.MULTILINE)[1]
    shutil.rmtree(project.path)
    for arguments in (shlex.split(line), shlex.split(line)[1:]):
        session = run_pytest(*arguments, cwd=elsewhere)
        assert session.outcomes == {"test_count[a b]": "failure"}
        assert "replayed, and fails in the same way" in session.text
    (elsewhere / "test_it.py").write_text(
        (elsewhere / "test_it.py").read_text().replace("False", "True ")
    )
    assert run_pytest(*shlex.split(line), cwd=elsewhere).status == 0


def test_a_saved_case_is_tried_first_and_dropped_once_it_is_stale(project, run_pytest):
    project.write("test_it.py", RACY)
    assert "replayed, and fails in the same way" not in run_pytest("--everypath").text
    [case] = saved(project)
    assert project.run("replay", case).returncode == 1
    assert "replayed, and fails in the same way" in run_pytest("--everypath").text
    assert saved(project) == [case]
    project.write("test_it.py", RACY.replace("False", "True"))
    assert run_pytest("--everypath").status == 0 and not saved(project)


def test_a_token_of_version_1_is_read():
    path = Path(__file__).parents[1] / "tasks/version_1/case.json"
    token = urlsafe_b64encode(zlib.compress(path.read_bytes())).decode().rstrip("=")
    assert tokens.decode(token).failure.plan.inputs == {"amount": 51}


def test_a_saved_case_is_replaced_when_an_edit_changes_its_run(project, run_pytest):
    project.write("test_it.py", RACY)
    run_pytest("--everypath")
    [case] = saved(project)
    edited = RACY.replace("assert count", "assert count_to_two(locked=True) and count")
    project.write("test_it.py", edited)
    assert run_pytest("--everypath").outcomes["test_count[a b]"] == "failure"
    assert len(saved(project)) == 1 and not case.exists()


def test_a_damaged_case_fails_no_test(project, run_pytest):
    project.write("test_it.py", RACY.replace("False", "True"))
    project.write(".everypath/cases/test_count-a-b-00000000.json", '{"format": "everypath case"')
    assert run_pytest("--everypath").status == 0


def test_a_case_that_still_crashes_is_kept(project, run_pytest):
    project.write(
        "test_it.py",
        """
        import ctypes, pytest

        @pytest.mark.everypath
        def test_crash(on: bool):
            if on:
                ctypes.string_at(0)
        """,
    )
    _, [result] = project.json("explore", "test_it.py")
    assert run_pytest().outcomes == {"test_crash": "failure"}
    assert (project.path / result["case"]).exists()
