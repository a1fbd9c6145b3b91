"""The program named by PROGRAM, with a real sleep of SLEEP seconds before each of its runs."""

import importlib
import os
import time

from everypath.languages.python.executor.executor import PythonExecutor

_SLEEP = float(os.environ["SLEEP"])
_run = PythonExecutor.run


def _slowed_run(executor, plan):
    time.sleep(_SLEEP)
    return _run(executor, plan)


if _SLEEP:
    PythonExecutor.run = _slowed_run

_name = os.environ["PROGRAM"]
test_program = getattr(importlib.import_module(_name), f"test_{_name}")
