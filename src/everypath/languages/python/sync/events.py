"""threading.Event."""

from typing import Any

from everypath.languages.python import inputs
from everypath.languages.python.heap.flags import preexisting
from everypath.languages.python.memory.declining import DECLINED
from everypath.languages.python.memory.registry import models
from everypath.languages.python.runtime import current
from everypath.languages.python.runtime.interrupts import INSIDE_MODELS
from everypath.languages.python.runtime.operations import Waitable
from everypath.languages.python.runtime.resources import Resource
from everypath.languages.python.sync.claims import is_in_handler
from everypath.model.accesses import Site
from everypath.model.traces import Action

_EVENT = "threading.Event"
# While no event is ever cleared, a wait is one step that needs the flag set. Otherwise it is two,
# since a waiter is woken by a flag that was set only for a moment. It is two if this site is racy.
CLEARED: Site = "threading:Event.clear"
_REENTERED: Site = "threading:Event:its own code"


class Flag(Resource):
    bookkeeping = ("times_set",)

    def __init__(self, event: Any) -> None:
        super().__init__(event)
        self.is_set = bool(event._flag)
        self.times_set = 0

    def is_ready(self) -> bool:
        return self.is_set


class _NextSet(Waitable):
    bookkeeping = ("_times_set",)
    follows_last_write = False

    def __init__(self, flag: Flag) -> None:
        self.watched, self._flag, self._times_set = flag.watched, flag, flag.times_set

    def is_ready(self) -> bool:
        return self._flag.times_set > self._times_set


def _runs_its_own_code(event: Any) -> bool:
    """A signal's handler can find the event's lock held by the code that it interrupted."""
    run = current.run
    if not run.interrupts or "_cond" not in vars(event):
        return False
    return run.is_on(INSIDE_MODELS) or run.is_on(_REENTERED)


def _note_locking() -> None:
    if is_in_handler():
        current.run.turn_on(_REENTERED)


@models(_EVENT, "set clear")
def _change(site: Site, _function: Any, /, event: Any) -> Any:
    if _runs_its_own_code(event):
        return DECLINED
    _note_locking()
    run, flag, value = current.run, Flag.of(event), site != CLEARED
    if flag.change(site, when=lambda: flag.is_set != value):
        flag.times_set += value
        if not (value or run.alone or CLEARED in run.plan.racy):
            run.record.racy.add(CLEARED)
    if id(event) in preexisting:
        run.undo.save_attribute(event, "_flag")
    flag.is_set = event._flag = value
    return None


@models(_EVENT, "is_set")
def _is_set(site: Site, _function: Any, /, event: Any) -> Any:
    if _runs_its_own_code(event):
        return DECLINED
    flag = Flag.of(event)
    flag.read(site)
    current.run.describe(value=str(flag.is_set))
    return flag.is_set


@models(_EVENT, "wait")
def _wait(site: Site, function: Any, /, event: Any, timeout: Any) -> Any:
    if _runs_its_own_code(event):
        return DECLINED
    _note_locking()
    flag, timeout = Flag.of(event), inputs.plain(timeout)
    only_looks = timeout is not None and timeout <= 0
    if not (only_looks or CLEARED in current.run.plan.racy):
        return flag.wait(site, seconds=timeout)
    if _is_set("threading:Event.is_set", function, event) or only_looks:
        return flag.is_set
    return current.run.wait(site, Action.WAIT, _NextSet(flag), flag.reading, timeout)
