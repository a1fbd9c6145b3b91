"""The architecture page's example of a new primitive works as one new file."""

import re
import shutil
from pathlib import Path

import everypath

PAGE = Path(__file__).parents[3] / "docs" / "architecture.md"
FLAGS = "--strategy", "dpor", "--pythonpath", "site-packages"
LATCH = """
import threading

class Latch:
    def __init__(self, count):
        self._count, self._changed = count, threading.Condition()

    def count_down(self):
        with self._changed:
            self._count -= 1
            self._changed.notify_all()

    def wait(self, timeout=None):
        with self._changed:
            return self._changed.wait_for(lambda: self._count <= 0, timeout)
"""
TESTS = """
from everypath import together
from latch import Latch

def meet(count):
    latch, arrived = Latch(count), [False, False]

    def arrive(me):
        arrived[me] = True
        latch.count_down()
        latch.wait()
        assert all(arrived)

    together(lambda: arrive(0), lambda: arrive(1))

def test_both(): meet(2)
def test_too_few(): meet(1)
def test_too_many(): meet(3)
"""


def test_the_latch_of_the_page_gives_the_same_verdicts_in_fewer_runs(project):
    def explore(**keywords):
        _, results = project.json("explore", "t.py", *FLAGS, **keywords)
        kinds = [[failure["kind"] for failure in result["failures"]] for result in results]
        return kinds, results[0]["runs"]

    project.write("site-packages/latch.py", LATCH)
    project.write("t.py", TESTS)
    kinds, runs = explore()
    shutil.copytree(Path(everypath.__file__).parent, "site/everypath")
    [example] = re.findall(r"```python\n(.*?)```", PAGE.read_text(), re.S)
    project.write("site/everypath/languages/python/sync/example.py", example)
    assert kinds == [[], ["assertion"], ["deadlock"]] and runs > 2
    assert explore(env={"PYTHONPATH": "site"}) == (kinds, 2)
    project.write(
        "site/everypath/languages/python/sync/example.py", example.replace("._count", "._c")
    )
    _, results = project.json("explore", "t.py", *FLAGS, env={"PYTHONPATH": "site"})
    assert {result["verdict"] for result in results} == {"error"}  # its bug is not the test's
