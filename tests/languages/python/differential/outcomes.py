"""A script that runs the cases of a module in one mode, and prints what each of them did.

    outcomes.py MODULE plain|eager|lazy MODE [PATTERN]

MODULE is a file of forms, or a module of unit tests. `plain` never imports everypath; `eager`
instruments the module as it is imported, and `lazy` swaps the code of its functions afterwards.
"""

import json
import os
import re
import sys
import threading
import traceback
import unittest
from contextlib import nullcontext
from functools import partial
from importlib import import_module
from pathlib import Path

FORMS = Path(__file__).parents[3] / "programs" / "forms"
SECONDS_FOR_A_CASE = 120  # only against a hang: a busy machine must not fail a case


def cases_of(module):
    """For each name: the function to call, and what describes its result."""
    if Path(module.__file__).parent == FORMS:
        forms = {name: form for name, form in vars(module).items() if name.startswith("form_")}
        return {name: (form, repr) for name, form in forms.items()}
    tests = flattened(unittest.defaultTestLoader.loadTestsFromModule(module))
    return {test.id(): (partial(run_unit_test, test), describe_unit_test) for test in tests}


def flattened(suite):
    for test in suite:
        yield from flattened(test) if isinstance(test, unittest.TestSuite) else [test]


def run_unit_test(test):
    return unittest.TestSuite([test]).run(unittest.TestResult())


def describe_unit_test(result):
    problems = [text for _, text in result.errors + result.failures]
    return f"failed: {problems[0]}" if problems else "skipped" if result.skipped else "passed"


def describe_error(error):
    """Its message, where each frame of the form stood, and the errors that led to it."""
    frames = [
        (frame.name, frame.lineno)
        for frame in traceback.extract_tb(error.__traceback__)
        if Path(frame.filename).parent == FORMS
    ]
    links = [link and describe_error(link) for link in (error.__cause__, error.__context__)]
    return f"{error!r} at {frames}, after {links}"


def record(output, name, function, describe, unobserved=nullcontext):
    try:
        result = function()
    except Exception as error:
        result, describe = error, describe_error
    with unobserved():
        os.write(output, json.dumps([name, describe(result)]).encode() + b"\n")


class EverySite(frozenset):
    def __contains__(self, site):
        # A search for garbage at each access is too slow. The others add a frame to `__init__`.
        return not site.startswith(("signal:", "gil:", "gc:", "object:drop:references"))


def record_in_runs(output, cases, mode):
    from everypath import integer
    from everypath.languages.python.executor.executor import PythonExecutor
    from everypath.languages.python.heap.flags import Unobserved
    from everypath.languages.python.inputs import parameters
    from everypath.languages.python.instrument.functions import instrumenter
    from everypath.languages.python.runtime import current
    from everypath.languages.python.sandbox.notices import notices
    from everypath.languages.python.world.signal_delivery import ASYNCHRONOUS
    from everypath.model.gil import WITH_THE_GIL
    from everypath.model.options import Options
    from everypath.model.plans import Plan
    from everypath.model.runs import Ending

    def test():
        if mode != "alone":
            threading.Thread(target=int).start()
        if mode == "symbolic":
            integer("unused")
        # The seed reaches a run in a fork too.
        name, (function, describe) = cases[current.run.plan.seed]
        record(output, name, function, describe, Unobserved)

    notices.allows_outside = True  # some of CPython's tests start a process
    instrumenter.left_alone.add(__file__)
    executor = PythonExecutor(test, parameters(test, None), Options())
    with_safepoints = frozenset([ASYNCHRONOUS, WITH_THE_GIL])
    racy = {"stepping": EverySite(), "signalled": with_safepoints}.get(mode, frozenset())
    for number, (name, _) in enumerate(cases):
        plan = Plan(seed=number, racy=racy, traced=mode == "traced", seconds=SECONDS_FOR_A_CASE)
        run = executor.run(plan)
        if run.faults or run.ending is not Ending.COMPLETE:
            problems = [problem.message for problem in run.faults + run.limits]
            os.write(output, json.dumps([name, f"{run.ending}: {problems}"]).encode() + b"\n")
    executor.close()


def main(name, loading, mode, pattern=""):
    output = os.dup(1)
    os.dup2(2, 1)
    sys.path.append(str(FORMS))
    if loading != "plain":
        from everypath.languages.python.executor.import_hook import instrument_imports
        from everypath.languages.python.hooks.table import install_hooks
        from everypath.languages.python.instrument.functions import instrumenter

        (instrument_imports if loading == "eager" else install_hooks)()
    module = import_module(name)
    cases = [case for case in cases_of(module).items() if re.search(pattern, case[0])]
    if loading != "plain":
        assert (module.__file__ in instrumenter.done) == (loading == "eager")
    if mode != "outside":
        record_in_runs(output, cases, mode)
    else:
        if loading == "lazy":
            instrumenter.instrument(module.__file__)
        for case_name, (function, describe) in cases:
            record(output, case_name, function, describe)
    assert loading == "plain" or module.__file__ in instrumenter.done


if __name__ == "__main__":
    main(*sys.argv[1:])
