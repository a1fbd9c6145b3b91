"""Generated programs must reach the same outcomes when explored as when every way is tried."""

import os
from dataclasses import replace
from random import Random

from everypath.model.options import Options
from everypath.model.runs import Ending
from everypath.search.engine import search

from .brute_force import arithmetic, interpreter, programs

FIRST = int(os.environ.get("EVERYPATH_FIRST_SEED", "0"))
SEEDS = range(FIRST, FIRST + int(os.environ.get("EVERYPATH_SEEDS", "60")))
OPTIONS = Options(exhaustive=True, time=120)


class Observer:
    """Takes each run's fault as its outcome, so that the search goes on to the end."""

    def __init__(self, executor):
        self.executor = executor
        self.isolate = executor.isolate
        self.outcomes = set()

    def run(self, plan):
        run = self.executor.run(replace(plan, fresh=False))
        if run.ending is Ending.COMPLETE:
            [fault] = run.faults
            stuck = tuple(step.thread - 1 for step in run.pending if step.thread)
            self.outcomes.add(stuck or fault.message.partition(": ")[2])
        return replace(run, faults=[])


def explored_outcomes(java, program):
    observer = Observer(java.executor(program, OPTIONS))
    result = search(observer, OPTIONS, "generated")
    assert (result.verdict, result.limits) == ("pass", ())
    return observer.outcomes


def test_threads_reach_the_same_outcomes(java, tmp_path):
    generated = {f"Seed{seed}": programs.generate(Random(seed)) for seed in SEEDS}
    for name, program in generated.items():
        (tmp_path / f"{name}.java").write_text(programs.java_source(name, program))
    (tmp_path / "All.java").write_text(
        f"class All {{ {' '.join(f'{n} a{n};' for n in generated)} }}"
    )
    compiled = java.program(tmp_path / "All.java")
    kinds = set()
    for name, program in generated.items():
        wanted = interpreter.outcomes(program)
        found = explored_outcomes(java, replace(compiled, class_name=name))
        assert found == wanted, f"{name}: {program}"
        kinds |= set(map(type, found))
    assert kinds == {str, tuple}, "some runs should end, and some deadlock"


def test_arithmetic_reaches_the_same_outcomes(java, tmp_path):
    generated = {f"Sum{seed}": arithmetic.generate(Random(seed)) for seed in SEEDS[::2]}
    classes = [
        f"class {name} {{ void main() {{ {body} }} }}" for name, (body, _) in generated.items()
    ]
    (tmp_path / "Sums.java").write_text("\n".join(["import everypath.Input;", *classes]))
    compiled = java.program(tmp_path / "Sums.java")
    for name, (body, wanted) in generated.items():
        assert explored_outcomes(java, replace(compiled, class_name=name)) == wanted, body
