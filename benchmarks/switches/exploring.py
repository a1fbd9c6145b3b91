"""Explores programs with everypath: without the GIL, with it, and with it and no reduction."""

import os
import pickle
import sys
import traceback
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from everypath.languages.python import suites
from everypath.model.executors import Executor
from everypath.model.gil import WITH_THE_GIL
from everypath.model.options import Options, Strategy
from everypath.model.plans import Plan
from everypath.model.results import Failure
from everypath.model.runs import Ending, FailureKind, Run
from everypath.model.targets import Target
from everypath.model.traces import Trace
from everypath.search.engine import Search
from everypath.search.failures.shrinking import repeating
from everypath.search.gil_labels import with_gil_label
from everypath.search.turns import Turns
from switches.programs import PRELUDE, Program

MAX_SECONDS = 2.0
MAX_STEPS = 2000
# Every run fails, with its outcome as the message.
_TEST = """
CHOSEN = [None]

def live(job, errors):
    try:
        job()
    except Exception as error:
        errors.append(type(error).__name__)

def test_it():
    jobs, outcome = CHOSEN[0]()
    errors = [[] for _ in jobs]
    threads = [threading.Thread(target=live, args=pair) for pair in zip(jobs, errors)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    raise Exception(repr((outcome(), sorted(sum(errors, [])))))
"""


@dataclass(frozen=True, slots=True)
class Explored:
    """A set of outcomes is None if its search had a limit."""

    labels: dict[str, bool | None]  # by outcome of free-threaded Python
    by_tree: set[str] | None
    by_states: set[str] | None
    unreduced: set[str] | None


class _ByOutcome:
    """Makes each outcome a failure of its own. One process serves all the programs."""

    def __init__(self, executor: Executor) -> None:
        self._executor = executor

    def run(self, plan: Plan) -> Run:
        run = self._executor.run(replace(plan, fresh=False))
        run.faults = [
            replace(fault, signature=fault.message.removeprefix("Exception: ").partition(":")[0])
            for fault in run.faults
        ]
        return run

    def isolate(self) -> bool:
        return False

    def close(self) -> None:
        self._executor.close()


class _Collecting(_ByOutcome):
    """Keeps a failure for each outcome, and lets the search go on."""

    def __init__(self, executor: Executor, signature: str | None = None) -> None:
        super().__init__(executor)
        self.failures: dict[str, Failure] = {}
        self.sites: set[str] = set()
        self._signature = signature

    def run(self, plan: Plan) -> Run:
        run = super().run(plan)
        self.sites |= {entry[3] for entry in run.logged} | {step.site for step in run.steps}
        self.sites |= plan.racy
        for fault in run.faults:
            facts = FailureKind.EXCEPTION, "", fault.signature, 0, repeating(plan, run, fault)
            self.failures.setdefault(fault.signature, Failure(*facts, Trace()))
        run.faults = [fault for fault in run.faults if fault.signature == self._signature]
        return run


def _search(executor: Executor, strategy: Strategy, *modes: str) -> tuple[_Collecting, bool]:
    collecting = _Collecting(executor)
    options = Options(exhaustive=True, strategy=strategy, time=MAX_SECONDS)
    result = Search(collecting, options, root=Plan(racy=frozenset(modes))).finish(
        "", lambda _: None
    )
    return collecting, not result.limits


def _by_states(executor: Executor) -> tuple[_Collecting, bool]:
    usual = Turns.is_other_due
    Turns.is_other_due = True
    try:
        return _search(executor, Strategy.AUTO, WITH_THE_GIL)
    finally:
        Turns.is_other_due = usual


def _unreduced(executor: Executor, sites: set[str], most_runs: int) -> set[str] | None:
    """Every access is a step if it can be, and every thread is tried at every step."""
    collecting, prefixes = _Collecting(executor), [[]]
    racy = frozenset(site for site in sites if site)
    for _ in range(most_runs):
        prefix = prefixes.pop()
        run = collecting.run(Plan(prefix, racy=racy))
        if run.ending is not Ending.COMPLETE:
            return None
        taken = [step.thread for step in run.steps]
        for index, step in enumerate(run.steps[len(prefix) :], len(prefix)):
            ready = [n for n in range(len(run.threads)) if step.enabled >> n & 1]
            # The main thread only starts and joins, and a thread's end touches no shared state.
            if step.thread and not step.site.endswith("Thread.end"):
                prefixes += [[*taken[:index], n] for n in ready if n and n != step.thread]
        if not prefixes:
            return set(collecting.failures)
    return None


def _explore(executor: Executor, most_unreduced: int) -> Explored:
    free, _ = _search(executor, Strategy.DPOR)
    labels = {
        outcome: with_gil_label(failure, _Collecting(executor, outcome), Options()).gil
        for outcome, failure in free.failures.items()
    }
    searches = _search(executor, Strategy.DPOR, WITH_THE_GIL), _by_states(executor)
    found = [set(each.failures) if is_whole else None for each, is_whole in searches]
    return Explored(labels, *found, _unreduced(executor, searches[0][0].sites, most_unreduced))


def explore(programs: list[Program], folder: Path, most_unreduced: int) -> list[Explored]:
    """In a fork, since an executor takes its process over."""
    path = folder / "generated.py"
    sources = [PRELUDE, *[program.source for program in programs], _TEST]
    path.write_text("\n".join(sources), encoding="utf-8")
    reader, writer = os.pipe()
    if pid := os.fork():
        os.close(writer)
        with open(reader, "rb") as answers:
            answer = pickle.load(answers)
        os.waitpid(pid, 0)
        if isinstance(answer, str):
            raise RuntimeError(answer)
        return answer
    try:
        with open(writer, "wb") as answers:
            pickle.dump(_explore_all(programs, path, most_unreduced), answers)
    finally:
        os._exit(0)


def _explore_all(programs: list[Program], path: Path, most_unreduced: int) -> Any:
    try:
        suite = suites.open_suite(Target("python", str(path)), None, False)
        names, executor = (
            vars(sys.modules[path.stem]),
            suite.executor("test_it", Options(max_steps=MAX_STEPS)),
        )
        found = []
        for program in programs:
            names["CHOSEN"][0] = names[f"make_{program.seed}"]
            found.append(_explore(executor, most_unreduced))
        executor.close()
    except Exception:
        return traceback.format_exc()
    return found
