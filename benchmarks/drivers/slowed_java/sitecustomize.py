"""With this folder on PYTHONPATH, each Java run is preceded by a real sleep of SLEEP seconds."""

import os
import time

from everypath.languages.java.executor import JavaExecutor

_run = JavaExecutor.run


def _slowed_run(executor, plan):
    time.sleep(float(os.environ["SLEEP"]))
    return _run(executor, plan)


JavaExecutor.run = _slowed_run
