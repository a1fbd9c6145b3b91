"""A script that explores rendered programs with the real executor, and prints every outcome.

It reads a list of jobs as JSON. An executor takes its process over, so each job gets a fork.
"""

import json
import os
import sys
import traceback
from functools import partial
from math import inf
from random import Random
from types import SimpleNamespace

from everypath.languages.python import suites
from everypath.languages.python.executor.executor import PythonExecutor
from everypath.languages.python.instrument.functions import instrumenter
from everypath.languages.python.memory import footprints
from everypath.languages.python.memory.folds import Fold
from everypath.languages.python.runtime.clock import Clock
from everypath.languages.python.runtime.execution import Execution
from everypath.languages.python.runtime.lessons import TIME_MATTERS
from everypath.languages.python.states.unordered import Unordered
from everypath.languages.python.sync import events, locks, queues, threads
from everypath.model.options import Options, Strategy
from everypath.model.runs import Ending
from everypath.model.targets import Target
from everypath.search import engine
from everypath.search.dpor import happens_before
from everypath.search.dpor.frontier import Frontier
from everypath.search.engine import Search
from everypath.search.parallel import coordinator
from everypath.search.parallel.coordinator import Coordinator
from everypath.search.states.checks import Checks
from everypath.search.states.lessons import LockOrder
from everypath.search.states.search import StateSearch
from everypath.search.turns import Turns
from everypath.tasks.explore import explore_function
from everypath.workers.local import LocalPool
from everypath.workers.placement import Placement

# Ways to break the dependency relation: (owner, attribute, replacement).
SABOTAGE = {
    "locked() reads nothing": (locks.Lock, "reading", lambda _: ()),
    "acquires do not race": (locks.Lock, "note_write", lambda _: None),
    "is_set() reads nothing": (events.Flag, "reading", lambda _: ()),
    "gets do not race": (queues._Items, "note_write", lambda _: None),
    "a thread's life is only read": (threads.Life, "writing", lambda life: life.reading()),
    "a new key leaves the size alone": (footprints, "_has", lambda *_: True),
    "the whole overlaps no part": (happens_before, "WHOLE", object()),
    "quiet accesses never race": (engine, "unordered_sites", lambda *_: set()),
    "tails conflict with nothing": (Checks, "_check", lambda *_: None),
    "waits hold no locks": (Checks, "_note_wait", lambda *_: None),
    "locks nest in any order": (LockOrder, "add", lambda *_: True),
    "no use shows an order": (Unordered, "_shows_order", lambda *_: False),
    "no time passes": (Clock, "note_passing", lambda *_: None),
    "C code keeps nothing": (Fold, "take", lambda _, item: item),
}
ORDERS = {"depth": lambda size: size - 1, "breadth": lambda _: 0, "random": Random(0).randrange}

# Follows the faults of a run that ended more timers early than the slack allows.
STRETCHED = "stretched"


class Reordered(Frontier):
    def __init__(self, order):
        self._branches = []
        self._pick = ORDERS[order]

    def __len__(self):
        return len(self._branches)

    def __iter__(self):
        return iter(self._branches)

    def add(self, branch, kind=None):
        self._branches.append(branch)

    def take(self):
        return self._branches.pop(self._pick(len(self._branches)))


def prefer_states():
    Turns.is_other_due = Turns.has_head_start_ended = True
    Search._wants_a_bound = lambda _: False  # or the bounds would get every turn in its place


def keep_time(is_kept):
    """Without it a daemon's last sleep always ends, which only our outcomes could show."""
    first = {TIME_MATTERS} if is_kept else set()
    engine.StateSearch = lambda lessons=(): StateSearch({*lessons, *first})


def attach_results(results):
    """The results are undone after a run, which may be in a fork, so they travel with it."""
    close_record = Execution.close_record

    def close_with_results(execution):
        close_record(execution)
        logs, items, table, members = results or ([], [], {}, [])
        seen = tuple(map(tuple, (map(tuple, logs), items, table.items(), sorted(members))))
        execution.record.trusted.add(seen)
        if execution.clock.is_stretched:
            execution.record.trusted.add(STRETCHED)

    Execution.close_record = close_with_results
    # A program that hands over its own containers, a set among them, lets us see their order,
    # unobserved.
    grows = Unordered.grows
    Unordered.grows = lambda *given: set not in map(type, results) and grows(*given)


class Collector:
    """An executor that notes each run's outcome, and keeps its faults from the search."""

    def __init__(self, executor):
        self.outcomes = set()
        self.isolate, self.close, self._run = executor.isolate, executor.close, executor.run

    def run(self, plan):
        run = self._run(plan)
        [seen] = [each for each in run.trusted if type(each) is tuple]
        is_stretched = STRETCHED in run.trusted
        run.trusted.clear()
        if run.ending in (Ending.COMPLETE, Ending.DISCARDED):
            faults = sorted(fault.message.partition(":")[0] for fault in run.faults)
            faults += ["discarded"] * (run.ending is Ending.DISCARDED)
            faults += [STRETCHED] * is_stretched
            self.outcomes.add((tuple(faults), *seen))
        run.faults.clear()
        return run


def explore_on_workers(test, target, options):
    """Three real workers take a run or two at a time. Outcomes come back as what was trusted."""
    run_plainly, orders, begin = PythonExecutor.run, Coordinator.orders, LocalPool.begin

    def run(executor, plan):
        plain = SimpleNamespace(run=partial(run_plainly, executor), isolate=None, close=None)
        collector = Collector(plain)
        made = collector.run(plan)
        made.trusted = set(map(repr, collector.outcomes))
        return made

    PythonExecutor.run = run
    coordinator.LONGEST_SLICE, coordinator.MAX_SLICES_A_SECOND = 0, inf
    LocalPool.begin = lambda pool, order: (begin(pool, order), pool.grow())[0]
    Coordinator.orders = lambda self: orders(self) if self.workers == 3 else ()
    result = explore_function(test, target, options, Placement(jobs=3))
    limits = [limit.message for limit in result.limits]
    limits += [result.message] if result.message and "assume()" not in result.message else []
    return {"outcomes": f"[{', '.join(result.trusted)}]", "limits": limits, "runs": result.runs}


def explore_job(path, order, slack, sabotage, most_runs):
    if sabotage:
        setattr(*SABOTAGE[sabotage])
    instrumenter.left_alone.add(__file__)  # parts of this file are called in mid-run
    strategy = Strategy.AUTO if "states" in order else Strategy.DPOR
    options = Options(
        exhaustive=True, strategy=strategy, keep_going=True, slack=slack, max_runs=most_runs
    )
    suite = suites.open_suite(Target("python", path), None, False)
    attach_results(sys.modules[os.path.basename(path).removesuffix(".py")].RESULTS)

    if "states" in order:  # and nothing else, for as long as that can go on
        prefer_states()
    if "time" in order:
        keep_time(True)
    if "workers" in order:
        test = suite.tests["test_program"].function
        return explore_on_workers(test, Target("python", path, "test_program"), options)

    class Search(engine.Search):
        def new_frontier(self):
            return Reordered(order) if order in ORDERS else super().new_frontier()

    collector = Collector(suite.executor("test_program", options))
    try:
        result = Search(collector, options).finish(path, lambda _: None)
    finally:
        collector.close()
    limits = [limit.message for limit in result.limits]
    outcomes = repr(list(collector.outcomes))
    return {"outcomes": outcomes, "limits": limits, "runs": result.runs, "states": result.states}


def main():
    import z3  # noqa: F401  (once, and not in each fork)

    for job in json.load(sys.stdin):
        if pid := os.fork():
            if os.waitpid(pid, 0)[1]:
                sys.exit(f"exploring ended its process: {job}")
            continue
        with open(os.dup(1), "w", encoding="utf-8") as output:
            try:
                answer = explore_job(**job)
            except Exception:
                answer = {"outcomes": "[]", "limits": [traceback.format_exc()], "runs": 0}
            print(json.dumps(answer), file=output)
        os._exit(0)


if __name__ == "__main__":
    main()
