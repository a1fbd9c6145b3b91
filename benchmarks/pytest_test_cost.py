"""The CPU time of exploring one test that does nothing, under pytest, over all processes.

It is the difference between a session with many such tests and one with a few, for each test
more. So it leaves out what a session pays once. The large heap is that of a big suite: thousands
of collected tests, many imported modules, and an audit hook.
"""

from itertools import product
from pathlib import Path

from measuring import MeasurementError, make_parser, print_header, print_row, python, run_script

MAX_MILLISECONDS = 30
FEW = 10
TEST = """
@pytest.mark.everypath
def test_nothing_{number}():
    {body}
"""
BODIES = {
    "`pass`": "pass",
    "an empty thread": "thread = threading.Thread(); thread.start(); thread.join()",
}
LARGE = """
import asyncio, decimal, email.message, http.server, sqlite3, sys, unittest.mock, xml.dom.minidom
import jinja2, networkx, rich.console

sys.addaudithook(lambda event, arguments: None)

@pytest.mark.parametrize("number", range(5000))
def test_other(number):
    pass
"""
CONFTEST = """
import gc

def pytest_terminal_summary(terminalreporter):
    terminalreporter.line(f"objects: {len(gc.get_objects()) + gc.get_freeze_count()}")
"""


def session(folder: Path, count: int, body: str, more: str) -> tuple[float, int]:
    """Its CPU time, and how many objects the collector tracks in it."""
    tests = "".join(TEST.format(number=number, body=body) for number in range(count))
    (folder / "test_suite.py").write_text(f"import threading, pytest\n{tests}{more}")
    flags = "-q", "-p", "everypath", "--everypath", "-k", "test_nothing"
    done = python("-m", "pytest", *flags, folder=folder, env={"PYTEST_DISABLE_PLUGIN_AUTOLOAD": 1})
    if done.status != 0 or f"({count} runs" not in done.stdout:
        raise MeasurementError(f"not every test was explored:\n{done.stdout}{done.stderr}")
    return done.cpu, int(done.stdout.partition("objects: ")[2].split()[0])


def measure(folder: Path, tests: int, rounds: int) -> list[str]:
    (folder / "conftest.py").write_text(CONFTEST)
    print_header("Heap", "Test", "Objects", "CPU for each test", text=(0, 1))
    missed = []
    for (heap, more), (test, body) in product(
        {"small": "", "large": LARGE}.items(), BODIES.items()
    ):
        few, _ = min(session(folder, FEW, body, more) for _ in range(rounds))
        many, objects = min(session(folder, FEW + tests, body, more) for _ in range(rounds))
        milliseconds = 1000 * (many - few) / tests
        print_row(heap, test, f"{objects:,}", f"{milliseconds:.0f} ms")
        if milliseconds > MAX_MILLISECONDS:
            missed.append(f"{test} costs too much with a {heap} heap")
    return missed


if __name__ == "__main__":
    parser = make_parser(__doc__)
    parser.add_argument("--tests", type=int, default=200, metavar="N")
    parser.add_argument("--rounds", type=int, default=3, metavar="N")
    arguments = parser.parse_args()
    run_script(lambda folder: measure(folder, arguments.tests, arguments.rounds))
