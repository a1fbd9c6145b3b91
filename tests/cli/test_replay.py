"""`everypath replay`."""

import json
import shutil

import pytest


@pytest.fixture
def case(project):
    project.example("test_bank.py")
    _, [result] = project.json("explore", "test_bank.py")
    return project.path / result["failures"][0]["case"]


def edit(project, old, new):
    file = project.path / "test_bank.py"
    assert old in file.read_text()
    file.write_text(file.read_text().replace(old, new))


def test_a_case_replays_from_elsewhere_after_its_project_has_moved(project, case, tmp_path):
    moved = shutil.move(project.path, tmp_path / "moved")
    done = project.run("replay", moved / case.relative_to(project.path), cwd=tmp_path)
    assert done.returncode == 1
    assert "amount = 51" in done.stdout and "The race" in done.stdout


def test_a_failure_recurs_after_an_edit_elsewhere(project, case):
    edit(project, "import threading\n", "import threading\n\nLIMIT = 5\n")
    status, [result] = project.json("replay", case)
    assert (status, result["failures"][0]["inputs"]) == (1, {"amount": 51})


def test_a_run_that_now_passes_claims_nothing_more(project, case):
    edit(project, "account.balance >= 0", "account.balance >= -100")
    done = project.run("replay", case)
    assert done.returncode == 0
    assert "no longer fails" in done.stdout and "every path" not in done.stdout


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [("range(2)", "range(1)", "no longer fits"), ("def test_withdraw", "def test_x", "no test")],
)
def test_a_case_that_no_longer_fits_is_an_error(project, case, old, new, message):
    edit(project, old, new)
    status, [result] = project.json("replay", case)
    assert status == 2 and message in result["message"]


def test_a_missing_case_or_test_file_is_an_error(project, case):
    (project.path / "test_bank.py").unlink()
    for path, message in ((case, "cannot be found"), ("missing.json", "cannot be read")):
        status, [result] = project.json("replay", path)
        assert status == 2 and message in result["message"]


def test_a_case_remembers_the_path_arguments_and_hash_seed(project):
    project.write("vendor/limits.py", "BAD = 9")
    project.write(
        "t.py",
        """
        import os, sys, limits

        def test_x(n: int):
            assert n != limits.BAD, (sys.argv[1], os.environ["PYTHONHASHSEED"])
        """,
    )
    arguments = ["t.py", "--pythonpath", "vendor", "--", "fast"]
    _, [found] = project.json("explore", *arguments, env={"PYTHONHASHSEED": "5"})
    _, [again] = project.json("replay", found["failures"][0]["case"])
    assert again["failures"] == found["failures"]
    assert "('fast', '5')" in again["failures"][0]["message"]


def test_pdb_opens_at_the_failure_and_keeps_out_of_the_json(project, case):
    commands = "p account.balance * 1000\nq\n"
    done = project.run("replay", case, "--pdb", input=commands)
    assert done.returncode == 1
    assert done.stdout.index("FAIL") < done.stdout.index("-2000")
    done = project.run("replay", case, "--pdb", "--json", input=commands)
    assert json.loads(done.stdout)["results"][0]["verdict"] == "fail" and "-2000" in done.stderr
