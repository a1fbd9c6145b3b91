"""The architecture page's example of a new primitive works as one new file."""

import re
import shutil
from pathlib import Path

import everypath

PAGE = Path(__file__).parents[3] / "docs" / "architecture.md"
TESTS = """
import threading
from everypath import together

def count(permits):
    semaphore, total = threading.BoundedSemaphore(permits), [0]

    def add():
        with semaphore:
            total[0] += 1

    together(add, add, add)
    assert total == [3]

def test_one_permit(): count(1)
def test_two_permits(): count(2)
def test_no_permit(): count(0)
"""


def test_the_semaphore_of_the_page_gives_the_same_verdicts_in_fewer_runs(project):
    def explore(**keywords):
        _, results = project.json("explore", "t.py", "--exhaustive", **keywords)
        kinds = [[failure["kind"] for failure in result["failures"]] for result in results]
        return kinds, results[0]["runs"]

    project.write("t.py", TESTS)
    kinds, runs = explore()
    shutil.copytree(Path(everypath.__file__).parent, "site/everypath")
    [example] = re.findall(r"```python\n(.*?)```", PAGE.read_text(), re.S)
    project.write("site/everypath/languages/python/sync/example.py", example)
    assert kinds == [[], ["assertion"], ["deadlock"]] and runs > 6
    assert explore(env={"PYTHONPATH": "site"}) == (kinds, 6)
    project.write(
        "site/everypath/languages/python/sync/example.py", example.replace("_value", "_v")
    )
    _, results = project.json("explore", "t.py", env={"PYTHONPATH": "site"})
    assert {result["verdict"] for result in results} == {"error"}  # its bug is not the test's
