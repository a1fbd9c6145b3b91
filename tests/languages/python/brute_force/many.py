"""A script that compares the search over states with `--strategy dpor` on many generated programs.

    python -m brute_force.many FIRST_SEED LAST_SEED

Even seeds are programs with like threads, and odd ones are those of the brute-force interpreter.
A hundred share one process. It prints each disagreement, and then how many could be compared.
"""

import os
import sys
import tempfile
import time
from collections import Counter
from dataclasses import replace
from pathlib import Path

from everypath.languages.python import suites
from everypath.languages.python.instrument.functions import instrumenter
from everypath.model.options import Options, Strategy
from everypath.model.plans import Plan
from everypath.model.targets import Target
from everypath.search.engine import Search

from . import crowds, exploring, programs
from .comparing import differences, is_unexpected
from .rendering import render

DRIVER = """
from everypath.languages.python.runtime import current
{imports}
MODULES = {{{modules}}}

def test_program():
    MODULES[current.run.plan.seed].test_program()
"""
BATCH = 100
MOST_RUNS = 200


def source_of(seed):
    if seed % 2 == 0:
        return crowds.generate(seed).source
    return render(programs.generate(seed, timers=seed % 4 == 1))


class Results(list):
    """Those of whichever program is being run."""

    def __iter__(self):
        return iter(self[0].RESULTS or ([], [], {}, []))


class Outcomes(set):
    """As text, since 1 and 1.0 are equal."""

    def add(self, outcome):
        super().add((outcome[0], repr(outcome[1:])))


def compare(seeds, folder, output):
    # With inputs there is no search over states.
    sources = {seed: text for seed in seeds if "def test_program():" in (text := source_of(seed))}
    for seed, text in sources.items():
        (folder / f"program_{seed}.py").write_text(text, encoding="utf-8")
    imports = "\n".join(f"import program_{seed}" for seed in sources)
    modules = ", ".join(f"{seed}: program_{seed}" for seed in sources)
    (path := folder / "driver.py").write_text(DRIVER.format(imports=imports, modules=modules))
    instrumenter.left_alone.update([__file__, exploring.__file__])
    options = Options(exhaustive=True, keep_going=True, max_runs=20 * MOST_RUNS)
    suite = suites.open_suite(Target("python", str(path)), None, False)
    exploring.attach_results(results := Results([None]))
    executor = suite.executor("test_program", options)
    exploring.prefer_states()
    Search._audit = lambda *_, **__: None  # a fork would not know which program is meant

    def outcomes(seed, options):
        collector = exploring.Collector(executor)
        collector.outcomes = Outcomes()
        result = Search(collector, options, root=Plan(seed=seed)).finish("", lambda _: None)
        limits = list(filter(is_unexpected, [limit.message for limit in result.limits]))
        return collector.outcomes, limits, result.states

    for seed in sources:
        results[0] = sys.modules[f"program_{seed}"]
        exploring.keep_time(seed % 4 == 1 and "daemon=True" in sources[seed])
        expected, limits, _ = outcomes(
            seed, replace(options, strategy=Strategy.DPOR, max_runs=MOST_RUNS)
        )
        actual, new_limits, states = (set(), [], 0) if limits else outcomes(seed, options)
        problems = differences(expected, actual) + new_limits
        # The tree would have finished these, had it been given its turns.
        if any("--max-runs" in each for each in new_limits):
            limits = [] if any("invented" in each for each in problems) else new_limits
        word = "too big" if limits else "disagree" if problems else "agree"
        print(
            word + " with states" * bool(states),
            seed,
            *problems[:2] * (not limits),
            sep="\t",
            file=output,
        )
    executor.close()


def main(first, last):
    totals, began = Counter(), time.monotonic()
    for start in range(first, last, BATCH):
        with tempfile.TemporaryDirectory() as folder, tempfile.TemporaryFile("w+") as output:
            if (pid := os.fork()) == 0:
                compare(range(start, min(start + BATCH, last)), Path(folder), output)
                output.flush()
                os._exit(0)
            if os.waitpid(pid, 0)[1]:
                print(f"the process ended in the programs from {start}", flush=True)
            output.seek(0)
            for line in output:
                totals[line.partition("\t")[0]] += 1
                if line.startswith("disagree"):
                    print(line, end="", flush=True)
        print(f"to {start + BATCH}: {dict(totals)}, {time.monotonic() - began:.0f} s", flush=True)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
