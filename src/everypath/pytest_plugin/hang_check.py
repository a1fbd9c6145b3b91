"""Tells whether a test that deadlocks in every schedule also hangs when it runs plainly."""

import multiprocessing
import os
import signal
import warnings

import pytest

from everypath.languages.python.harness.pytest.muting import mute
from everypath.languages.python.harness.pytest.runs import use_private_tmp_path
from everypath.languages.python.heap.unpatched import resume_patches
from everypath.languages.python.sandbox.phases import sandbox
from everypath.system.scratch import swept_folder


def finishes_plainly(item: pytest.Function, seconds: float, *, outside: bool) -> bool:
    """Whether a plain run comes to an end, passing or not. It is made in a sandboxed fork."""
    with swept_folder() as scratch:
        arguments = item, seconds, str(scratch), outside
        process = multiprocessing.get_context("fork").Process(target=_run_plainly, args=arguments)
        with warnings.catch_warnings(action="ignore"):
            process.start()
        try:
            process.join(seconds)
            return process.exitcode not in (None, -signal.SIGALRM)
        finally:
            process.kill()
            process.join()


def _run_plainly(item: pytest.Function, seconds: float, scratch: str, outside: bool) -> None:
    try:
        # Nothing else would end it if pytest were killed meanwhile.
        signal.signal(signal.SIGALRM, signal.SIG_DFL)
        signal.setitimer(signal.ITIMER_REAL, seconds + 1)
        mute(item)
        silence = os.open(os.devnull, os.O_WRONLY)
        os.dup2(silence, 1)
        os.dup2(silence, 2)
        sandbox.open(scratch, outside=outside)
        sandbox.seal()
        sandbox.begin_run()
        use_private_tmp_path(item.config)
        resume_patches()
        try:
            type(item).setup(item)
            type(item).runtest(item)
        finally:
            item.session._setupstate.teardown_exact(item.parent)  # type: ignore[arg-type]
    finally:
        os._exit(0)
