"""Tells whether a test that deadlocks in every schedule also hangs when it runs plainly."""

import multiprocessing
import os
import signal
import warnings

import pytest

from everypath.languages.python.freshness.originals import resume_patches
from everypath.languages.python.hosting.muting import mute


def finishes_plainly(item: pytest.Function, seconds: float) -> bool:
    """Whether a plain run comes to an end, passing or not. It is made in a fork, as it may not."""
    process = multiprocessing.get_context("fork").Process(target=_run_plainly, args=(item, seconds))
    with warnings.catch_warnings(action="ignore"):
        process.start()
    try:
        process.join(seconds)
        return process.exitcode not in (None, -signal.SIGALRM)
    finally:
        process.kill()
        process.join()


def _run_plainly(item: pytest.Function, seconds: float) -> None:
    try:
        # Nothing else would end it if pytest were killed meanwhile.
        signal.signal(signal.SIGALRM, signal.SIG_DFL)
        signal.setitimer(signal.ITIMER_REAL, seconds + 1)
        mute(item)
        silence = os.open(os.devnull, os.O_WRONLY)
        os.dup2(silence, 1)
        os.dup2(silence, 2)
        resume_patches()
        try:
            type(item).setup(item)
            type(item).runtest(item)
        finally:
            item.session._setupstate.teardown_exact(item.parent)  # type: ignore[arg-type]
    finally:
        os._exit(0)
