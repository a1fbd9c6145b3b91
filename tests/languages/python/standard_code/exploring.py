"""A script that explores each program of a module with the models and without, and compares them.

Its arguments are the module, the slack, the most runs of a search, and the classes to leave to
their own code the second time. It prints a line of JSON for each program.
"""

import json
import os
import sys
from dataclasses import replace

from everypath.languages.python import suites
from everypath.languages.python.instrument.functions import instrumenter
from everypath.languages.python.runtime.execution import Execution
from everypath.languages.python.sync.claims import Claim
from everypath.languages.python.sync.pool_sizes import COUNTING
from everypath.model.options import Options, Strategy
from everypath.model.plans import Plan
from everypath.model.runs import Ending
from everypath.model.targets import Target
from everypath.search.engine import Search


def attach_logs(logs):
    """They are undone after a run, so they travel with it."""
    close_record = Execution.close_record

    def close_with_logs(execution):
        close_record(execution)
        execution.record.trusted = {repr(logs)}

    Execution.close_record = close_with_logs


class Collector:
    """An executor that notes each run's outcome, and keeps its faults from the search."""

    def __init__(self, executor):
        self.outcomes, self.racy = set(), frozenset()
        self.isolate, self._run = executor.isolate, executor.run

    def run(self, plan):
        run = self._run(replace(plan, fresh=False))
        self.racy |= plan.racy
        if run.ending is Ending.COMPLETE:
            self.outcomes.add(" ".join([*run.trusted, *sorted(f.message for f in run.faults)]))
        run.faults.clear()
        return run


def main(path, slack, most_runs, *classes):
    output = os.fdopen(os.dup(1), "w")
    instrumenter.left_alone.add(__file__)  # parts of this file are called in mid-run
    options = Options(
        strategy=Strategy.DPOR,
        keep_going=True,
        slack=float(slack),
        max_runs=int(most_runs),
        time=600,
    )
    suite = suites.open_suite(Target("python", path), None, False)
    module = sys.modules[os.path.basename(path).removesuffix(".py")]
    attach_logs(module.LOGS)
    executor = suite.executor("test_program", options)
    all_modes = {claim.code.mode for claim in Claim.__subclasses__()}
    modes = frozenset(mode for mode in [*all_modes, COUNTING.mode] if mode.split(":")[1] in classes)

    def explore(index, racy):
        collector = Collector(executor)
        search = Search(collector, options, root=Plan(seed=index, racy=racy))
        result = search.finish(path, lambda _: None)
        return {
            "outcomes": sorted(collector.outcomes),
            "limits": sorted({limit.kind for limit in result.limits}),
            "runs": result.runs,
            "gave_up": bool(collector.racy & all_modes),
        }

    for index in range(len(module.PROGRAMS)):
        modelled = explore(index, frozenset())
        print(json.dumps([modelled, explore(index, modes)]), file=output, flush=True)
    executor.close()


if __name__ == "__main__":
    main(*sys.argv[1:])
