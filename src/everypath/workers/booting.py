"""Where a spawned host starts."""

import os
import pickle
import signal
import sys
from typing import NoReturn

from everypath.system.quick_imports import quick_imports
from everypath.workers.pipes import Pipes


def main() -> NoReturn:
    # The front end blocks it while it loads, and a host that it started then has inherited that.
    signal.pthread_sigmask(signal.SIG_UNBLOCK, [signal.SIGINT])
    with quick_imports():
        from everypath.workers.host import serve
    pipes = Pipes(*map(int, sys.argv[2:]))
    with open(pipes.lifeline, "rb", closefd=False) as pipe:
        if not pipe.peek(1):  # the front end has gone
            os._exit(0)
        job = pickle.load(pipe)
    serve(job, pipes)
