"""`fcntl.flock`, which the kernel keeps. Only its waiting is modelled."""

import fcntl
from collections.abc import Sequence
from typing import Any

from everypath.languages.python import inputs
from everypath.languages.python.heap.flags import live, log
from everypath.languages.python.heap.identity import FILES
from everypath.languages.python.heap.stacks import place
from everypath.languages.python.runtime.operations import Blocking, fixed
from everypath.languages.python.sandbox.interception import unwrapped
from everypath.model.accesses import WHOLE, Access, Site
from everypath.model.traces import Action

_USED = "file locks"
_flock = unwrapped(fcntl.flock)


class _Wait(Blocking):
    """Ends when another try would succeed. A descriptor that waits holds no lock of its own."""

    watched = (FILES,)

    def __init__(self, site: Site, descriptor: int, how: int) -> None:
        super().__init__(site, Action.WAIT)
        self.outsider = f"a file lock that no thread releases (at {place()})"
        self._descriptor = descriptor
        self._how = how

    def ready(self) -> bool:
        try:
            _flock(self._descriptor, self._how | fcntl.LOCK_NB)
            _flock(self._descriptor, fcntl.LOCK_UN)
        except OSError:
            return False
        return True

    def accesses(self) -> Sequence[Access]:
        return ((FILES, WHOLE, False),)


def are_used() -> bool:
    return _USED in live.run.states


def flock(site: Site, function: Any, /, file: Any, how: Any) -> None:
    run, how = live.run, inputs.plain(how)
    action = Action.RELEASE if how & fcntl.LOCK_UN else Action.ACQUIRE
    run.scheduler.current.outside_reads += 1
    run.states[_USED] = True
    while True:
        run.step(fixed(site, action, (FILES, WHOLE, True)))
        # With other processes about, one of those may be the holder, and it needs no turn.
        if how & fcntl.LOCK_NB or run.scheduler.real_time:
            function(file, how)
            return
        try:
            function(file, how | fcntl.LOCK_NB)
            return
        except BlockingIOError:
            # Closing the file releases it too, and has to be a step to end the wait.
            run.awaited.setdefault(FILES, {}).setdefault(WHOLE, len(log))
        run.step(_Wait(site, file if isinstance(file, int) else file.fileno(), how))
