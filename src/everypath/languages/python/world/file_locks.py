"""`fcntl.flock`, which the kernel keeps. Only its waiting is modelled."""

import fcntl
from typing import Any

from everypath.languages.python import inputs
from everypath.languages.python.heap.flags import log
from everypath.languages.python.heap.identity import FILES
from everypath.languages.python.heap.stacks import place
from everypath.languages.python.runtime import current
from everypath.languages.python.runtime.operations import Waitable, fixed
from everypath.languages.python.runtime.resources import per_run
from everypath.languages.python.sandbox.interception import unwrapped
from everypath.model.accesses import WHOLE, Site
from everypath.model.traces import Action

used: set[bool] = per_run(set())  # not empty once a run has used one
_flock = unwrapped(fcntl.flock)


class _Release(Waitable):
    """Ready when another try would succeed. A descriptor that waits holds no lock of its own."""

    watched = (FILES,)

    def __init__(self, descriptor: int, how: int) -> None:
        self.outsider = f"a file lock that no thread releases (at {place()})"
        self._descriptor = descriptor
        self._how = how

    def is_ready(self) -> bool:
        try:
            _flock(self._descriptor, self._how | fcntl.LOCK_NB)
            _flock(self._descriptor, fcntl.LOCK_UN)
        except OSError:
            return False
        return True


def flock(site: Site, function: Any, /, file: Any, how: Any) -> None:
    run, how = current.run, inputs.plain(how)
    action = Action.RELEASE if how & fcntl.LOCK_UN else Action.ACQUIRE
    run.thread.outside_reads += 1
    used.add(True)
    while True:
        run.step(fixed(site, action, (FILES, WHOLE, True)))
        # With other processes about, one of those may be the holder, and it needs no turn.
        if how & fcntl.LOCK_NB or run.real_time:
            function(file, how)
            return
        try:
            function(file, how | fcntl.LOCK_NB)
            return
        except BlockingIOError:
            # Closing the file releases it too, and has to be a step to end the wait.
            run.wake_on_write((FILES, WHOLE, False), len(log))
        release = _Release(file if isinstance(file, int) else file.fileno(), how)
        run.wait(site, Action.WAIT, release, lambda: ((FILES, WHOLE, False),))
