"""Programs with known counts, and ways to reach the processes that search them."""

import os
import shutil
import time
from pathlib import Path

from everypath.model.options import Options, Strategy
from everypath.tasks.explore import explore
from everypath.workers.placement import Placement

BENCHMARKS = Path(__file__).parents[2] / "benchmarks" / "programs"
# By program: a size, and the number of classes that its source gives for that size.
CLASSES = {
    "counter": (3, 36),
    "filesystem": (18, 32),
    "indexer": (13, 64),
    "lastzero": (5, 64),
    "locked": (5, 120),
    "parallel_pi": (3, 48),
    "readers": (7, 128),
}

# Six threads take a lock in each of 720 orders. `statement` runs at the end of each run.
ORDERS = """
import os, threading, everypath

def test_orders():
    lock, order = threading.Lock(), []
    def enter(number):
        with lock:
            order.append(number)
    everypath.together(*[lambda number=number: enter(number) for number in range({threads})])
    {statement}
"""
ORDERS_RUNS = 720
LATE = "order == [3, 5, 1, 0, 4, 2]"


def write_orders(project, statement="pass", prelude="", threads=6):
    project.write("t.py", prelude + ORDERS.format(statement=statement, threads=threads))


def write_benchmarks(project):
    """One file with the tests of the programs whose counts are known. Returns their counts."""
    lines = ["import os"]
    for name, (size, _) in CLASSES.items():
        shutil.copy(BENCHMARKS / f"{name}.py", project.path)
        lines += [f"os.environ['N'] = '{size}'", f"from {name} import test_{name}"]
    project.write("t.py", "\n".join(lines))
    return [classes for _, classes in CLASSES.values()]


def prove(progress=lambda target, news: None, options=None, **placement):
    options = Options(
        **{"exhaustive": True, "strategy": Strategy.DPOR, "time": 300, **(options or {})}
    )
    return list(explore(["t.py"], options, placement=Placement(**placement), progress=progress))


def descendants(pid, *, directly=False):
    """The living processes beneath one, parents first."""
    children = {}
    for stat in Path("/proc").glob("[0-9]*/stat"):
        try:
            state, parent = stat.read_text().rpartition(")")[2].split()[:2]
        except OSError:
            continue
        if state != "Z":
            children.setdefault(int(parent), []).append(int(stat.parent.name))
    found = sorted(children.get(pid, []))
    for each in () if directly else found:
        found += sorted(children.get(each, []))
    return found


def working_in(folder):
    """The living processes whose current folder is in this one, but for ours."""
    found = []
    for link in Path("/proc").glob("[0-9]*/cwd"):
        try:
            if link.readlink().is_relative_to(folder) and int(link.parent.name) != os.getpid():
                found.append(int(link.parent.name))
        except OSError:
            continue
    return found


def wait_until(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.02)
    return value


def at_runs(moments, act):
    """A progress callback that acts once as the count of runs passes each of these."""
    moments = sorted(moments)

    def progress(target, news):
        if moments and news.runs >= moments[0]:
            moments.pop(0)
            act()

    return progress
