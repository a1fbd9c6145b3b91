import subprocess

import pytest

SHOP = """
    import threading
    from shop import rates

    def taxed(price):
        return price + price * rates.percent() // 100

    class Cart:
        def __init__(self, *prices):
            self.prices = prices

        def lines(self):
            for price in self.prices:
                yield taxed(price)

        def total(self):
            found = []
            thread = threading.Thread(target=lambda: found.extend(self.lines()))
            thread.start()
            thread.join()
            return sum(found)
"""
TESTS = """
    import pytest
    from shop.cart import Cart

    def test_empty():
        assert Cart().total() == 0

    def test_round():
        assert Cart(100, 200).total() == 330

    def test_odd():
        assert Cart(19).total() == 20

    @pytest.mark.skip
    def test_skipped():
        assert False

    @pytest.mark.xfail
    def test_known():
        assert False
"""


def snapshot(path):
    return {file: file.read_bytes() if file.is_file() else None for file in path.rglob("*")}


def test_a_regression_is_found_against_a_git_revision_and_nothing_is_written(
    project, locate, installed, monkeypatch
):
    project.write("src/shop/__init__.py", "")
    project.write("src/shop/cart.py", SHOP.replace("import rates", "import old_rates as rates"))
    project.write("src/shop/old_rates.py", "def percent():\n    return 10")
    project.write("tests/test_cart.py", TESTS)
    project.write("pytest.ini", "[pytest]\naddopts = -x -n 2 --cov=shop --junitxml=report.xml")
    git = [installed("git"), "-c", "user.name=a", "-c", "user.email=a@example.com"]
    for step in (["init", "-q"], ["add", "."], ["commit", "-qm", "First"]):
        subprocess.run([*git, *step], check=True)
    (project.path / "src/shop/old_rates.py").rename(project.path / "src/shop/rates.py")
    fault = SHOP.replace("price * rates.percent() // 100", "round(price * rates.percent() / 100)")
    project.write("src/shop/cart.py", fault.replace("sum(found)", "sum(found[::-1])"))
    monkeypatch.setenv("PYTEST_PLUGINS", "xdist.plugin,pytest_cov.plugin")
    before = snapshot(project.path)
    answer = locate("src", "--pytest", "--reference", "git:HEAD")
    assert answer["tests"] == {"passed": 2, "failed": 1}
    assert (answer.names[0], answer["functions"][0]["file"]) == ("taxed", "shop/cart.py")
    assert "it returns 21, not 20" in answer.reasons
    assert "Cart.lines" in answer.names and answer["limits"] == []
    assert snapshot(project.path) == before
    assert "no such revision" in locate("src", "--pytest", "--reference", "git:nope").text


def test_flaky_endless_and_deadly_tests_are_each_told(project, locate, tmp_path):
    project.write("work.py", "def spin(n):\n    while n:\n        n += 1\ndef one():\n    return 1")
    tests = f"""
        import os, work

        def test_flaky():
            work.one()
            marker = {str(tmp_path / "ran")!r}
            assert os.path.exists(marker) or os.system(f"mkdir {{marker}}")

        def test_endless():
            work.spin(1)

        def test_deadly():
            os._exit(3)

        def test_after():
            work.spin(0)
    """
    project.write("test_work.py", tests)
    project.write("test_broken.py", "import not_installed")
    answer = locate(".", "--pytest", "--timeout", 1)
    assert answer["tests"] == {"passed": 1, "failed": 2}
    assert answer.names == ["spin"]
    for told in ("test_flaky failed, then passed", "test_endless did not end", "died in test_work"):
        assert told in answer.limits
    assert "test_broken.py could not be collected: ModuleNotFoundError" in answer.limits


def test_what_earlier_assertions_checked_is_less_suspect(project, locate):
    project.write("m.py", "def a():\n    return 1\ndef b():\n    return 2\ndef c():\n    return 0")
    checks = "    assert m.a() == 1\n    two = m.b()\n    assert two == 2\n    assert m.c() == 3"
    project.write("test_m.py", f"import m\ndef test_all():\n{checks}")
    answer = locate("m.py", "--pytest", "--", "-p", "no:cacheprovider", "--strict-config")
    assert answer.names[0] == "c" and "no test passes" in answer.limits
    assert answer["functions"][0]["score"] > answer["functions"][1]["score"]


@pytest.mark.parametrize(
    ("source", "arguments", "told"),
    [
        ("m.py", ["--no-such-flag"], "unrecognized arguments: --no-such-flag"),
        ("unused.py", [], "imported no file of unused.py"),
    ],
)
def test_a_suite_that_tells_nothing_is_refused(project, locate, source, arguments, told):
    project.write("m.py", "")
    project.write("unused.py", "")
    project.write("test_m.py", "import m\ndef test_m():\n    assert False")
    answer = locate(source, "--pytest", "--", *arguments)
    assert answer.status == 2 and told in answer.text


def test_a_test_that_prints_without_end_is_stopped_before_it_fills_the_disk(project, locate):
    project.write("m.py", "def shout(n):\n    while n:\n        print('a' * 100_000)")
    project.write("test_m.py", "import m\ndef test_a(): m.shout(1)\ndef test_b(): m.shout(0)")
    answer = locate("m.py", "--pytest")
    assert answer["tests"] == {"passed": 1, "failed": 1} and answer.names == ["shout"]
    assert "test_m.py::test_a printed more than the limit of 64 MB" in answer.limits


def test_each_session_finds_the_same_files_and_changes_none(project, locate):
    project.write("work.py", "def worth(n):\n    return n + (n == 7)")
    project.write("log", "")
    tests = """
        import os, pathlib, pytest, work

        @pytest.mark.parametrize(("n", "total"), [(1, "1"), (7, "17")])
        def test_adds(n, total):
            with open("log", "a") as log: log.write(str(work.worth(n)))
            assert pathlib.Path("log").read_text() == total

        def test_shows_a_process(): assert os.system("test -s log") == 0
    """
    project.write("test_work.py", tests)
    before = snapshot(project.path)
    answer = locate(".", "--pytest")
    assert answer["tests"] == {"passed": 1, "failed": 1} and snapshot(project.path) == before
    assert "test_shows_a_process failed, and was left out" in answer.limits
