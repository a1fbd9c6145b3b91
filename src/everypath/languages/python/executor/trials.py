"""An executor for a test that has only one run, which needs nothing undone and no second process.

So it never goes through the heap. It refuses anything more, and the search is then made again with
the ordinary executor.
"""

import gc
import sys
from collections.abc import Callable
from dataclasses import replace
from typing import NoReturn

from everypath.languages.python.executor.executor import take_over_process
from everypath.languages.python.executor.preparation import Preparation
from everypath.languages.python.executor.runner import Runner
from everypath.languages.python.heap import identity
from everypath.languages.python.inputs import Parameters
from everypath.languages.python.instrument.entry_monitor import entry_monitor
from everypath.languages.python.instrument.functions import instrumenter
from everypath.languages.python.memory.registry import models
from everypath.languages.python.runtime.watchdog import watchdog
from everypath.model.accesses import Site
from everypath.model.errors import TargetError
from everypath.model.options import Options
from everypath.model.plans import Plan
from everypath.model.runs import Ending, Run


class TrialExecutor:
    def __init__(
        self, test: Callable[..., object], parameters: Parameters, options: Options
    ) -> None:
        take_over_process()
        self._runner = Runner(test, parameters, options)
        Preparation(options.atomic)
        gc.freeze()
        self._first: Plan | None = None
        watchdog.start()

    def run(self, plan: Plan) -> Run:
        """A repeat starts from what the first run left. It only has to agree with that run."""
        bare = replace(plan, seconds=0, most_steps=None, spare_seconds=0)
        self._first = self._first or bare
        if bare != self._first:
            self.isolate()
        identity.forget_all()
        with entry_monitor.without_wires():
            run = self._runner.run(plan)
        record = run.record
        is_whole = not (run.must_repeat or run.needs.imports or instrumenter.sourceless)
        if record.faults or record.ending is Ending.RESTART or not is_whole:
            self.isolate()
        return record

    def isolate(self) -> NoReturn:
        raise TargetError("it needs more than one run")

    def close(self) -> None:
        watchdog.stop()


@models("sys", "gettrace")
def _trace_function(_site: Site, _function: object, /) -> object:
    found = sys.gettrace()
    return None if getattr(found, "__self__", None) is entry_monitor else found
