"""`everypath explore`: targets, flags, exit statuses and output."""

import json

import pytest

MIXED = """
    import everypath

    def test_fails(n: int):
        print("noise")
        assert n != 7

    def test_passes(on: bool):
        assert on or not on

    def test_unsupported(thing: object):
        pass

    def test_endless(n: int):
        while n > 0:
            n -= 1
"""


def verdicts(results):
    return {result["target"].partition("::")[2]: result["verdict"] for result in results}


@pytest.mark.parametrize(
    ("names", "flags", "expected"),
    [
        ("passes endless", [], 0),
        ("passes endless", ["--exhaustive"], 3),
        ("endless unsupported", ["--exhaustive"], 2),
        ("unsupported fails endless", ["--exhaustive"], 1),
    ],
)
def test_the_worst_outcome_decides_the_exit_status(project, names, flags, expected):
    project.write("t.py", MIXED)
    targets = [f"t.py::test_{name}" for name in names.split()]
    status, results = project.json("explore", *targets, "--max-runs", 5, *flags)
    assert (status, [result["target"] for result in results]) == (expected, targets)


def test_json_has_the_documented_fields(project):
    project.write("t.py", 'print("on import")\n' + MIXED.replace("\n    ", "\n"))
    _, results = project.json("explore", "t.py", "--max-runs", 5)
    fails, passes, unsupported, endless = results
    fields = {"target", "verdict", "runs", "redundant_runs", "seconds", "failures", "limits"}
    assert set(passes) == fields | {"trusted", "explored", "states", "bound", "races"}
    [failure] = fails["failures"]
    assert set(failure) == {
        "kind",
        "message",
        "inputs",
        "case",
        "switches",
        "gil",
        "suspect",
        "explanation",
        "own_state",
    }
    assert (failure["kind"], failure["inputs"], failure["switches"]) == ("assertion", {"n": 7}, 0)
    assert unsupported["verdict"] == "error" and "thing" in unsupported["message"]
    assert endless["verdict"] == "incomplete" and endless["limits"][0]["kind"] == "runs"


@pytest.mark.parametrize(
    "flags",
    [
        "--time 0",
        "--time nan",
        "--time soon",
        "--slack -1",
        "--max-runs 0",
        "--max-steps 0",
        "--max-preemptions -1",
        "--atomic a/b.py",
        "--pythonpath missing",
        "--strategy pct --exhaustive",
        "--no-such-flag",
    ],
)
def test_a_bad_flag_is_named_and_still_gives_one_document(project, flags):
    status, [result] = project.json("explore", "t.py", *flags.split())
    assert (status, result["verdict"]) == (2, "error")
    assert flags.split()[0] in result["message"]


@pytest.mark.parametrize(
    ("source", "target", "expected"),
    [
        ("", "missing.py", ["no such file"]),
        ("", "t.py:test_x", ["two colons"]),
        ("", ".", ["no files called test_*.py"]),
        ("x = 1", "t.py", ["no tests"]),
        ("def test_one(): pass", "t.py::test_on", ["Did you mean test_one?"]),
        ("x = 1\ndef test_x(:\n    pass", "t.py", ['t.py", line 2', "^", "SyntaxError"]),
        ("import not_installed", "t.py", ['t.py", line 1', "No module named 'not_installed'"]),
        ("import sys\nsys.exit(0)", "t.py", ["sys.exit(0)", 't.py", line 2']),
    ],
)
def test_a_target_that_cannot_be_opened_is_explained(project, source, target, expected):
    project.write("t.py", source)
    done = project.run("explore", target)
    assert (done.returncode, done.stderr) == (2, "")
    assert [text for text in expected if text not in done.stdout] == []
    assert done.stdout.count('File "') <= 1


def test_a_generator_is_refused(project):
    project.write("t.py", "def test_generator(): yield")
    status, [result] = project.json("explore", "t.py")
    assert status == 2 and "generator" in result["message"]


def test_a_method_gets_a_new_instance_in_each_run(project):
    project.write(
        "t.py",
        """
        class TestBox:
            def test_fresh(self, on: bool):
                assert not vars(self)
                self.used = 1 if on else 2

            @staticmethod
            def test_static(n: int):
                assert n != 3
        """,
    )
    _, results = project.json("explore", "t.py::TestBox")
    assert verdicts(results) == {"TestBox::test_fresh": "pass", "TestBox::test_static": "fail"}
    assert results[0]["runs"] == 2


RACY = """
import everypath

def test_lost():
    counter = [0]
    def bump():
        counter[0] += 1
    everypath.together(bump, bump)
    assert counter[0] == 2
"""


def test_a_folder_may_hold_packages_and_files_of_the_same_name(project):
    project.write("a/test_same.py", "import near\ndef test_a(): assert near.X")
    project.write("a/near.py", "X = 1")
    project.write("b/__init__.py", "X = 1")
    project.write("b/test_same.py", "from . import X\ndef test_b(): assert X")
    project.write("c/more_test.py", "def test_c(): pass")
    project.write(".hidden/test_no.py", "raise RuntimeError")
    status, results = project.json("explore", ".")
    assert (status, list(verdicts(results))) == (0, ["test_a", "test_b", "test_c"])
    assert not any(result["explored"] for result in results)


@pytest.mark.parametrize(
    "name", ["threading.py", "time.py", "click.py", "everypath.py", "two.dots.py", "dé jà/表 t.py"]
)
def test_a_file_may_have_any_name_a_bom_and_crlf(project, name):
    project.write(name, "").write_bytes(b"\xef\xbb\xbf" + RACY.replace("\n", "\r\n").encode())
    # From another folder, or `python -m` itself would find a file called everypath.py.
    done = project.run("explore", project.path / name, cwd=project.path.parent)
    assert done.returncode == 1 and "counter[0] += 1" in done.stdout


def test_the_test_gets_its_own_path_arguments_and_asserts(project):
    project.write("vendor/rich.py", "OURS = False")
    project.write("vendor/click.py", "OURS = False")
    project.write(
        "t.py",
        """
        import sys, click, rich

        def test_sees():
            assert not rich.OURS and not click.OURS
            assert sys.argv[1:] == ["--json", "x"]

        def test_asserts():
            assert False
        """,
    )
    arguments = ["t.py", "--pythonpath", "vendor", "--", "--json", "x"]
    _, results = project.json("explore", *arguments, env={"PYTHONOPTIMIZE": "1"})
    assert verdicts(results) == {"test_sees": "pass", "test_asserts": "fail"}


def test_a_failure_is_shown_when_its_case_cannot_be_saved(project):
    project.write("t.py", RACY)
    project.write(".everypath", "a file is in the way")
    done = project.run("explore", "t.py")
    assert done.returncode == 1
    assert "AssertionError" in done.stdout and "No case was saved" in done.stdout


def test_colour_and_symbols_follow_the_environment(project):
    project.write("t.py", RACY)

    def report(**env):
        return project.run("explore", "t.py", env=env).stdout

    assert "\x1b[" in report(FORCE_COLOR="1")
    assert "\x1b[" not in report(FORCE_COLOR="1", NO_COLOR="1")
    ascii_only = report(PYTHONIOENCODING="ascii")
    assert ascii_only.isascii() and "1>" in ascii_only and "\x1b[" not in ascii_only


def test_keep_going_saves_a_case_for_each_distinct_failure(project):
    project.write("t.py", "def test_x(n: int):\n    assert n != 1\n    1 // (n - 2)")
    _, [result] = project.json("explore", "t.py", "--keep-going")
    saved = [json.loads((project.path / f["case"]).read_text()) for f in result["failures"]]
    assert sorted(case["inputs"]["n"] for case in saved) == [1, 2]
