"""With this folder on PYTHONPATH, each Java run is preceded by a real sleep of SLEEP seconds.

Each JVM also makes a few runs before it says that it is ready, so that loading is not timed.
"""

import os
import time

from everypath.languages.java.executor import JavaExecutor
from everypath.model.plans import Plan

_begin, _run = JavaExecutor.__init__, JavaExecutor.run


def _warm_begin(executor, *arguments):
    _begin(executor, *arguments)
    for _ in range(10):
        _run(executor, Plan())


def _slowed_run(executor, plan):
    time.sleep(float(os.environ["SLEEP"]))
    return _run(executor, plan)


JavaExecutor.__init__, JavaExecutor.run = _warm_begin, _slowed_run
