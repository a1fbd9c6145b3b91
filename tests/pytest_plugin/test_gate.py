"""What a script in CI reads: `--everypath-json`, JUnit's properties, and accepted limits."""

import json
from xml.etree import ElementTree

TOKEN = "k3Jq9ZxWv71LmPa0"
SUITE = """
    import os, random, unittest, pytest
    from counting import count_to_two

    @pytest.fixture
    def broken(): raise OSError("no database")

    def test_racy(): assert count_to_two(locked=False) == 2
    def test_alone(): pass
    def test_fails_alone(): assert os.environ["API_TOKEN"] == ""
    def test_set_up(broken): pass

    @pytest.mark.skip(reason=os.environ["API_TOKEN"])
    def test_skipped(): pass

    @pytest.mark.xfail
    def test_known(): assert count_to_two(locked=False) == 2

    @pytest.mark.everypath
    def test_draws(): assert count_to_two(locked=True) + random.getrandbits(64)

    @pytest.mark.everypath(accept="random")
    def test_accepts(): assert count_to_two(locked=True) + random.getrandbits(64)

    @pytest.mark.parametrize("word", [os.environ["API_TOKEN"]])
    def test_named(word): pass

    class Case(unittest.TestCase):
        def test_part(self):
            with self.subTest(): self.fail()
"""
# The verdict, whether it was explored, and pytest's own outcome.
EXPECTED = {
    "test_racy": ("fail", True, "failed"),
    "test_alone": ("pass", False, "passed"),
    "test_fails_alone": ("fail", False, "failed"),
    "test_set_up": ("error", False, "error"),
    "test_skipped": ("incomplete", False, "skipped"),
    "test_known": ("fail", True, "xfailed"),
    "test_draws": ("incomplete", True, "passed"),
    "test_accepts": ("pass", True, "passed"),
    "test_named[<$API_TOKEN>]": ("pass", False, "passed"),
    "Case::test_part": ("fail", False, "failed"),
}


def results_in(path):
    return {
        each["target"].partition("::")[2]: each for each in json.loads(path.read_text())["results"]
    }


def test_each_test_has_one_result_and_junit_agrees(project, run_pytest, tmp_path):
    project.write("test_it.py", SUITE)
    earlier = project.write("out/results.json", '{"results": []}')
    flags = "--everypath", "--everypath-json", "out/results.json", "-v", "-n", "1"
    session = run_pytest(*flags, plugins=["xdist"], env={"API_TOKEN": TOKEN})
    results = results_in(earlier)
    found = [(name, (r["verdict"], r["explored"], r["outcome"])) for name, r in results.items()]
    assert found == list(EXPECTED.items())
    assert TOKEN not in earlier.read_text()
    assert (project.path / results["test_racy"]["failures"][0]["case"]).is_file()
    assert [limit["kind"] for limit in results["test_draws"]["limits"]] == ["random"]
    assert "this random limit" in results["test_accepts"]["trusted"][0]
    cases = ElementTree.parse(tmp_path / "results.xml").iter("testcase")
    verdicts = [case.find("properties/property[@name='everypath']").get("value") for case in cases]
    assert verdicts == [verdict for verdict, _, _ in EXPECTED.values()]
    runs = results["test_accepts"]["runs"]
    assert f"PASS test_it.py::test_accepts: every path was tried ({runs} runs" in session.summary
    assert "INCOMPLETE test_it.py::test_draws: no failure in" in session.summary


def test_tests_that_were_never_reached_do_not_pass(project, run_pytest):
    project.write("test_it.py", "def test_first(): assert False\ndef test_second(): pass")
    project.write("test_broken.py", "import absent")
    run_pytest(
        "--everypath", "--everypath-json=r.json", "--maxfail=2", "--continue-on-collection-errors"
    )
    verdicts = {name: each["verdict"] for name, each in results_in(project.path / "r.json").items()}
    assert verdicts == {"test_first": "fail", "test_second": "incomplete", "": "error"}


def test_the_results_replace_no_other_file(project, run_pytest):
    file = project.write("data.json", '{"results": [{"name": "mine"}]}')
    session = run_pytest("--everypath", "--everypath-json", "data.json")
    assert session.status == 4 and "Name another file" in session.text
    assert "mine" in file.read_text()
