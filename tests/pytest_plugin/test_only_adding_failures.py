"""Exploring may turn a green test red, and never the other way round."""

import pytest

NO_RACES = """
    import time
    from counting import *

    state = {}

    def test_leaves_state():
        twice(lambda: (time.sleep(0.11), state.update(ready=True)))
        log("ran")

    def test_counts_on_that_state(): assert state["ready"]

    def test_red_too_slow():
        began = time.monotonic()
        twice(lambda: (time.sleep(0.1), sum(range(3_000_000))))
        assert time.monotonic() - began < 0.101

    async def test_red_with_no_plugin_to_run_it(): twice(int)

    def test_red_with_a_missing_fixture(port: int):
        import subprocess
        subprocess.run(["true"])
"""
HEARING = """
    import pytest
    from counting import log

    def pytest_runtest_setup(item): log("setup")
    def pytest_runtest_call(item): log("call")
    def pytest_runtest_teardown(item): log("teardown")

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_makereport(call):
        report = yield
        if call.when == "call": log(report.outcome)
        return report
"""
RACES = """
    import counting, functools

    def test_foreseen(): assert counting.count_to_two(False) == 2

    @functools.cache
    def only_once(): getattr(counting, "twice")(int)

    def test_unforeseen():
        only_once()
        assert getattr(counting, "count_to_two")(False) == 2

    def test_locked(): assert counting.count_to_two(True) == 2
"""


def test_tests_with_no_race_end_as_they_do_without_the_plugin(project, run_pytest, logged):
    project.write("test_it.py", NO_RACES)
    session = run_pytest("--everypath")
    assert list(session.outcomes.values()) == ["passed"] * 2 + ["failure"] * 3
    assert logged() == ["ran"] and "1 proved" in session.summary


def test_other_plugins_hear_once_of_each_test_and_of_what_exploring_found(
    project, run_pytest, logged
):
    project.write("conftest.py", HEARING)
    project.write("test_it.py", RACES)
    assert "2 failed, 1 proved" in run_pytest("--everypath").summary
    outcomes = "failed", "failed", "passed"
    assert logged() == [word for each in outcomes for word in ("setup", "call", each, "teardown")]


def test_a_rerun_does_not_hide_a_failure(project, run_pytest):
    project.write("test_it.py", RACES)
    session = run_pytest("--everypath", "--reruns", "2", plugins=["rerunfailures"])
    assert "2 failed, 1 passed, 4 rerun" in session.text and session.text.count("Replay  ") == 2


@pytest.mark.parametrize("silence", [["--no-summary"], ["-p", "no:terminal"]])
def test_files_are_written_with_no_summary(project, run_pytest, silence):
    project.write("test_it.py", RACES)
    files = "--everypath-cover", "cover.out", "--everypath-html", "page.html"
    assert run_pytest("--everypath", "test_it.py::test_locked", *silence, *files).status == 0
    assert "counting.py" in (project.path / "cover.out").read_text()
    assert "test_locked" in (project.path / "page.html").read_text()
