"""Tests as people write them, under the plugin and under `everypath explore`."""

import pytest

# A test is meant to fail if and only if its name has "racy" in it.
SUITE = """
    import logging, os, sys, unittest, warnings
    from unittest import mock
    import pytest
    import counting
    from counting import *

    @pytest.fixture(scope="module")
    def registry():
        log("module-up")
        yield {}
        log("module-down")

    @pytest.fixture
    def fresh(registry):
        assert not registry
        registry["in use"] = True
        yield []
        registry.clear()

    def test_fixtures_are_new(fresh, tmp_path, capsys, caplog, monkeypatch):
        assert not fresh and not list(tmp_path.iterdir()) and "MODE" not in os.environ
        assert not hasattr(counting, "patched") and not caplog.records
        assert len(list(tmp_path.parent.iterdir())) < 4
        monkeypatch.setenv("MODE", "on")
        monkeypatch.setattr(counting, "patched", True, raising=False)
        (tmp_path / "file").touch()
        twice(lambda: (fresh.append(1), print("x", end=""), logging.warning("w")))
        assert capsys.readouterr().out == "xx" and caplog.messages == ["w", "w"]

    def test_racy_file(tmp_path):
        path = tmp_path / "count"
        path.write_text("0")
        twice(lambda: path.write_text(str(int(path.read_text() or 0) + 1)))
        assert path.read_text() == "2"

    @pytest.fixture
    def checked():
        counter = Counter(locked=False)
        yield counter
        assert counter.value == 2

    def test_racy_in_teardown(checked): twice(checked.add)

    @pytest.mark.parametrize("locked", [True, False], ids=["locked", "racy"])
    def test_parametrized(locked): assert count_to_two(locked) == 2

    def test_raises_and_warns():
        with pytest.raises(ZeroDivisionError): 1 / (count_to_two(True) - 2)
        with pytest.warns(UserWarning): twice(lambda: warnings.warn("careful"))

    def test_racy_raises():
        with pytest.raises(ZeroDivisionError): 1 / (count_to_two(False) - 2)

    @mock.patch("os.getlogin", return_value="nobody")
    def test_patch(getlogin):
        assert count_to_two(True) == 2 and os.getlogin() == "nobody"
        getlogin.assert_called_once()

    class TestClass:
        def setup_method(self):
            assert not vars(self)
            self.counter = Counter(locked=True)

        def test_method(self):
            twice(self.counter.add)
            assert self.counter.value == 2

    class Case(unittest.TestCase):
        open = []

        def setUp(self):
            assert not self.open and not hasattr(self, "used")
            self.used = self.open.extend(["tearDown", "cleanup"])
            self.addCleanup(self.open.remove, "cleanup")

        def tearDown(self): self.open.remove("tearDown")
        def test_case(self): self.assertEqual(count_to_two(True), 2)
        def test_racy_case(self): self.assertEqual(count_to_two(False), 2)

        def test_racy_subtest(self):
            for locked in (True, False):
                with self.subTest(locked=locked):
                    self.assertEqual(count_to_two(locked), 2)
"""
NOT_RUN = """
    import pytest, unittest
    from counting import *

    @pytest.mark.skip(reason="not today")
    def test_skip(): assert False

    def test_skips_itself():
        count_to_two(False)
        pytest.skip("no database")

    @pytest.mark.xfail(strict=True, raises=AssertionError)
    def test_known_race(): assert count_to_two(False) == 2

    class Case(unittest.TestCase):
        @unittest.expectedFailure
        def test_expected(self): self.assertEqual(count_to_two(True), 3)
"""


def test_the_plugin_gives_each_its_verdict(project, run_pytest, logged):
    project.write("test_it.py", SUITE)
    session = run_pytest("--everypath")
    assert len(session.outcomes) == 12
    for name, outcome in session.outcomes.items():
        assert outcome == ("failure" if "racy" in name else "passed"), name
    assert "6 failed, 6 proved" in session.summary
    assert logged() == ["module-up", "module-down"]
    assert "unittest/case.py" not in session.text


def test_the_command_gives_each_its_verdict(project, run_pytest, logged):
    project.write("test_it.py", SUITE)
    status, results = project.json("explore", "test_it.py")
    assert status == 1 and len(results) == 12
    for result in results:
        assert result["verdict"] == ("fail" if "racy" in result["target"] else "pass"), result
    assert not (project.path / "log").exists()
    [case] = [r["failures"][0]["case"] for r in results if r["target"].endswith("[racy]")]
    assert project.run("replay", case).returncode == 1


def test_skips_and_expected_failures_stay_so_in_the_plugin(project, run_pytest):
    project.write("test_it.py", NOT_RUN)
    session = run_pytest("--everypath")
    assert session.status == 0 and "2 skipped, 2 xfailed" in session.text


def test_the_command_neither_fails_nor_passes_them(project, run_pytest):
    project.write("test_it.py", NOT_RUN)
    status, results = project.json("explore", "test_it.py")
    assert status == 2 and len(results) == 4
    for result in results:
        assert (result["verdict"], result["limits"][0]["kind"]) == ("incomplete", "skipped")
    assert project.run("explore", "test_it.py::test_known_race").returncode == 1


def test_the_command_reads_conftest_and_the_projects_settings(project):
    project.write("pytest.ini", "[pytest]\npythonpath = src")
    project.write("src/shop.py", "PRICE = 3")
    project.write("tests/conftest.py", "import pytest\n@pytest.fixture\ndef count(): return 4")
    project.write(
        "tests/test_it.py",
        "import shop\ndef test_total(count, paid: int): assert paid != count * shop.PRICE",
    )
    _, [result] = project.json("explore", "tests")
    assert result["failures"][0]["inputs"] == {"paid": 12}


def test_the_command_checks_a_marker(project):
    project.write("t.py", "import pytest\n@pytest.mark.everypath(slack='x')\ndef test_it(): pass")
    status, [result] = project.json("explore", "t.py")
    assert status == 2 and result["message"].startswith("pytest.mark.everypath: slack must be")


@pytest.mark.parametrize(
    ("conftest", "message"),
    [
        ("import missing_module  # autouse", "missing_module"),
        (
            "import pytest\n@pytest.fixture(scope='session', autouse=True)\ndef db(): 1 / 0",
            "ZeroDivisionError",
        ),
    ],
)
def test_the_command_explains_a_broken_conftest(project, conftest, message):
    project.write("conftest.py", conftest)
    project.write("test_it.py", "def test_nothing(): pass")
    done = project.run("explore", "test_it.py")
    assert done.returncode == 2 and message in done.stdout and "everypath/" not in done.stdout


def test_a_pool_from_a_fixture_is_modelled(project):
    project.write(
        "test_it.py",
        """
        from concurrent.futures import ThreadPoolExecutor
        import pytest

        @pytest.fixture
        def pool():
            with ThreadPoolExecutor(1) as pool:
                yield pool

        def test_map(pool):
            assert list(pool.map(abs, [-1, -2, -3])) == [1, 2, 3]
        """,
    )
    _, [result] = project.json("explore", "test_it.py")
    assert (result["verdict"], result["runs"]) == ("pass", 1)
