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


def test_an_unchanged_program_takes_one_run(project, case):
    status, [result] = project.json("replay", case)
    assert (status, result["runs"], result["same_failure"]) == (1, 1, True)


def test_full_prints_the_steps_that_a_report_leaves_out(project, case):
    done = project.run("replay", case, "--full")
    assert done.returncode == 1
    assert (done.stdout.count("  start Thread-"), done.stdout.count("  ends\n")) == (2, 2)


def test_a_failure_whose_line_has_moved_is_the_same(project, case):
    edit(project, "import threading\n", "import threading\n\nLIMIT = 5\n")
    done = project.run("replay", case)
    assert done.returncode == 1
    assert "fails in the same way" in done.stdout and "amount = 51" in done.stdout


def test_comments_spacing_and_a_rename_change_no_anchor(project, case):
    edit(project, "def withdraw", "def take")
    edit(project, ".withdraw", ".take")
    edit(project, "self.balance -= amount", "self.balance-=amount  # it's enough")
    edit(project, '>= 0, "overdrawn"', ">=0, 'overdrawn'  # never")
    edit(project, "import threading\n", "import threading\n\n")
    stored = json.loads(case.read_text())
    stored["hint"] |= {"schedule": [], "racy": []}
    case.write_text(json.dumps(stored))
    status, [result] = project.json("replay", case)
    assert (status, result["same_failure"]) == (1, True)
    assert result["runs"] <= 2 * (len(stored["orderings"]) + 1) + 1


def test_another_failure_is_told_from_the_saved_one(project, case):
    edit(project, "assert account.balance >= 0", "assert 1 / max(account.balance + 1, 0)")
    status, [result] = project.json("replay", case)
    assert (status, result["same_failure"]) == (1, False)
    assert "another way" in result["message"]


def test_a_wrong_fix_still_fails_and_the_right_one_passes(project, case):
    project.example("test_bank_fixed.py").replace("test_bank.py")
    done = project.run("replay", case)
    assert done.returncode == 0 and "every path was tried" in done.stdout
    edit(project, "with self.lock:", "with threading.Lock():")
    status, [result] = project.json("replay", case)
    assert (status, result["same_failure"]) == (1, True)


def test_a_search_that_is_cut_short_says_so(project):
    project.write("t.py", "def test_x(n: int):\n    assert n != 3")
    _, [found] = project.json("explore", "t.py", "--max-runs", 5)
    project.write(
        "t.py", "def test_x(n: int):\n    for each in range(99):\n        if n == each: pass"
    )
    status, [result] = project.json("replay", found["failures"][0]["case"])
    assert (status, result["verdict"]) == (0, "incomplete")
    assert f"{result['runs']} runs near the saved one, but not every path" in result["message"]


# Few schedules fail, so only the orderings lead to one in a few runs.
NARROW = {
    "t.py": """
        import threading

        class Shared:
            x = noise = 0
            lock = threading.Lock()

        def count():
            for n in range(1, 30):
                # NOISE
                Shared.x = n

        def test_x():
            thread = threading.Thread(target=count)
            thread.start()
            # NOISE
            seen = Shared.x, Shared.x
            thread.join()
            assert seen != (2, 3)
        """,
    "T.java": """
        public class T {
            static int x, noise;

            public static void main(String[] args) throws Exception {
                Thread thread = new Thread(() -> {
                    for (int n = 1; n < 30; n++) {
                        # NOISE
                        x = n;
                    }
                });
                thread.start();
                # NOISE
                int first = x, second = x;
                thread.join();
                assert first != 2 || second != 3;
            }
        }
        """,
    "t.pet": """
        var x = 0; var noise = 0;
        process a begin
            # NOISE
            x := 1;
            # NOISE
            x := 2;
            # NOISE
            x := 3
        end
        process b begin
            # NOISE
            first := x;
            # NOISE
            second := x;
            assert first + second * 10 != 21
        end
        """,
}
NOISE = {
    "t.py": "with Shared.lock: Shared.noise += 1",
    "T.java": "synchronized (T.class) { noise++; }",
    "t.pet": "noise := noise + 1;",
}


@pytest.mark.parametrize("name", NARROW)
def test_the_orderings_are_followed_past_new_shared_accesses(project, name, request):
    if name.endswith(".java"):
        request.getfixturevalue("jdk")
    project.write(name, NARROW[name].replace("# NOISE", ""))
    _, [found] = project.json("explore", name, "--time", 60)
    case = project.path / found["failures"][0]["case"]
    project.write(name, NARROW[name].replace("# NOISE", NOISE[name]))
    status, [result] = project.json("replay", case)
    assert (status, result["same_failure"]) == (1, True)
    # It follows them twice if the first time shows it a new race.
    assert 1 < result["runs"] <= 2 * (len(json.loads(case.read_text())["orderings"]) + 1) + 1


def test_a_case_whose_test_is_gone_is_an_error(project, case):
    edit(project, "def test_withdraw", "def test_x")
    status, [result] = project.json("replay", case)
    assert status == 2 and "no test" in result["message"]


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
