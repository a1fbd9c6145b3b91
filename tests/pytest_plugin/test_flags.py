"""Asking for an exploration: the marker, the flags, the settings, budgets and copies."""

import pytest

SUITE = """
    import time, threading
    import pytest
    from counting import *

    def test_racy(): assert count_to_two(locked=False) == 2
    def test_locked(): assert count_to_two(locked=True) == 2
    def test_alone(): log("alone")
"""
ENDLESS = """
    def churn(counter):
        for _ in range(30): counter.add()

    def test_large():
        counter = Counter(locked=True)
        twice(lambda: churn(counter))
"""


def test_nothing_changes_and_nothing_is_loaded_unless_it_is_asked_for(project, run_pytest):
    project.write(
        "test_it.py",
        """
        import sys

        def test_idle():
            ours = {name for name in sys.modules if name.startswith(("everypath.", "z3"))}
            short = {name.removeprefix("everypath.") for name in ours}
            assert short == {"calls", "pytest_plugin", "model", "model.options"}
        """,
    )
    session = run_pytest()
    assert session.status == 0 and "= everypath =" not in session.text


def test_the_flag_finds_the_race_and_counts_the_rest(project, run_pytest, logged):
    project.write("test_it.py", SUITE)
    session = run_pytest("--everypath")
    assert session.outcomes == {
        "test_racy": "failure",
        "test_locked": "passed",
        "test_alone": "passed",
    }
    assert "1 failed, 1 proved, 1 had nothing to explore" in session.summary
    assert logged() == ["alone"]
    report = session.text.partition("FAILURES")[2].partition("= everypath =")[0]
    assert "read self.value = 0" in report and "The race" in report
    assert "_pytest" not in report and "pluggy" not in report
    assert "FAILED test_it.py::test_racy - AssertionError" in session.text


def test_the_marker_explores_its_test_alone_and_gives_it_inputs(project, run_pytest):
    project.write(
        "test_it.py",
        SUITE
        + """
    @pytest.fixture
    def limit(): return 50

    @pytest.mark.everypath(time=5)
    def test_input(limit: int, amount: int): assert amount != limit + 1

    @pytest.mark.everypath
    def test_skips_some_inputs(flag: bool):
        if flag: pytest.skip()

    @pytest.mark.everypath(skip="it is too slow")
    def test_opted_out(): assert count_to_two(locked=True) == 2

    @pytest.mark.everypath(tiem=5)
    def test_misspelt(): pass

    @pytest.mark.everypath
    def test_unsupported(ratio: float): pass
    """,
    )
    session = run_pytest("--deselect", "test_it.py::test_racy")
    assert "amount = 51" in session.text
    assert session.outcomes["test_skips_some_inputs"] == "passed"
    assert "Not explored: it is too slow\n  test_it.py::test_opted_out" in session.summary
    assert "there is no flag 'tiem'" in session.text
    assert session.outcomes["test_unsupported"] == "failure"
    assert "parameter 'ratio' of test_unsupported cannot be an input" in session.text
    assert "1 failed, 1 proved, 2 not explored" in session.summary


def test_sleeps_order_the_threads_of_unmarked_tests_only(project, run_pytest):
    project.write(
        "test_it.py",
        """
        import threading, time, pytest

        def body(seconds):
            done = []
            threading.Thread(target=done.append, args=[1]).start()
            time.sleep(seconds)
            assert done

        def test_unmarked(): body(0.1)

        @pytest.mark.everypath
        def test_sleeps_cost_nothing(): body(3600)

        @pytest.mark.everypath
        def test_marked(): body(0.1)
        """,
    )
    assert list(run_pytest("--everypath").outcomes.values()) == ["passed", "passed", "failure"]
    project.write("pyproject.toml", "[tool.everypath]\nslack = 0.2\nmax-runs = 50")
    assert run_pytest("--everypath", "-k", "unmarked").status == 1
    assert run_pytest("--everypath", "-k", "unmarked", "--everypath-slack", "0").status == 0


@pytest.mark.parametrize(
    ("arguments", "settings", "message"),
    [
        (["--everypath-time", "soon"], "", "--everypath-time must be a number of seconds"),
        (["--everypath-total", "0"], "", "--everypath-total must be a number of seconds"),
        (["--everypath-replay", "eNrtWE1v"], "", "this token is damaged or cut short"),
        (["--everypath"], "tasks = 'lifo'", "tasks in [tool.everypath] must be fifo or any"),
        (["--everypath"], "tiem = 3", "has no key 'tiem'"),
    ],
)
def test_a_wrong_flag_is_a_usage_error(project, run_pytest, arguments, settings, message):
    project.write("pyproject.toml", f"[tool.everypath]\n{settings}")
    session = run_pytest(*arguments)
    assert session.status == 4 and message in session.text and "Traceback" not in session.text


def test_an_incomplete_search_fails_only_if_it_was_to_be_exhaustive(project, run_pytest):
    project.write("test_it.py", SUITE + ENDLESS)
    flags = ["-k", "large", "--everypath", "--everypath-max-runs", "5"]
    session = run_pytest(*flags)
    assert session.status == 0 and "1 incomplete" in session.summary
    session = run_pytest(*flags, "--everypath-exhaustive")
    assert session.status == 1 and "is incomplete: stopped after 5 runs" in session.text
    session = run_pytest("-k", "large", "--everypath", "--everypath-max-preemptions", "0")
    assert session.status == 0 and "1 incomplete" in session.summary


def test_a_spent_total_leaves_the_rest_to_plain_runs_and_says_so(project, run_pytest):
    many = ENDLESS.replace("def test_large()", '@pytest.mark.parametrize("n", range(40))\n    X')
    project.write("test_it.py", SUITE + many.replace("X", "def test_large(n)"))
    session = run_pytest("-k", "large", "--everypath", "--everypath-total", "0.5")
    assert session.status == 0 and len(session.outcomes) == 40
    assert "Not explored: --everypath-total is too short" in session.summary
    flags = ["--everypath-total", "0.01", "--everypath-exhaustive"]
    assert set(run_pytest("-k", "large", "--everypath", *flags).outcomes.values()) == {"failure"}
    assert "everypath explored no test" in run_pytest("-k", "alone", *flags).text


def test_jobs_spread_one_search(project, run_pytest):
    project.write("test_it.py", SUITE)
    session = run_pytest("--everypath", "--everypath-jobs", "2")
    assert "1 failed, 1 proved" in session.summary


def test_copies_find_the_race_in_sqlparse(project, run_pytest):
    project.write(
        "test_it.py",
        """
        import sqlparse

        def test_type():
            assert sqlparse.parse("select 1")[0].get_type() == "SELECT"
        """,
    )
    session = run_pytest("--everypath-threads", "2")
    assert session.status == 1 and "lexer.py" in session.text and "2 copies" in session.text


def test_tests_that_cannot_be_shared_are_not_copied(project, run_pytest):
    project.write(
        "test_it.py",
        """
        import pytest, unittest.mock
        calls = []

        def test_own_folder(tmp_path):
            (tmp_path / "file").touch(exist_ok=False)

        @pytest.mark.thread_unsafe
        def test_marked():
            calls.append(1)
            assert calls == [1]

        def test_output(capsys):
            print("x")
            assert capsys.readouterr().out == "x\\n"

        def patched():
            with unittest.mock.patch("os.getlogin"): pass

        def test_helper(): patched()
        """,
    )
    session = run_pytest("--everypath-threads", "2")
    assert list(session.outcomes.values()) == ["passed"] * 4
    assert "it is marked thread_unsafe" in session.summary
    assert "copies of it cannot share capsys" in session.summary


def test_wrong_guesses_leave_the_total_to_the_test_with_threads(project, run_pytest):
    project.write(
        "test_it.py",
        """
        import pytest, threading
        from counting import *

        def test_racy(): assert count_to_two(locked=False) == 2

        @pytest.mark.parametrize("n", range(300))
        def test_alone(n):
            if n < 0: threading.Thread().start()
        """,
    )
    session = run_pytest("--everypath", "--everypath-total", "60")
    assert "1 failed, 300 had nothing to explore" in session.summary
