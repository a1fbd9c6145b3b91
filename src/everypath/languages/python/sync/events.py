"""threading.Event."""

from collections.abc import Sequence
from typing import Any

from everypath.languages.python import inputs
from everypath.languages.python.heap.flags import live, old
from everypath.languages.python.heap.identity import object_number
from everypath.languages.python.runtime.clock import Timer
from everypath.languages.python.runtime.operations import Blocking, Operation
from everypath.languages.python.sync.timing import timer
from everypath.model.accesses import Access, Site
from everypath.model.traces import Action

# While no event is ever cleared, a wait is one step that needs the flag set. Otherwise it is two,
# since a waiter is woken by a flag that was set only for a moment. This site says which.
CLEARED: Site = "threading:Event.clear"


class _Flag:
    def __init__(self, event: Any) -> None:
        self.number = object_number(event)
        self.is_set = bool(event._flag)
        self.times_set = 0

    def changing(self, value: bool) -> Sequence[Access]:
        return ((self.number, "flag", self.is_set != value),)

    def reading(self) -> Sequence[Access]:
        return ((self.number, "flag", False),)


class _Wait(Blocking):
    def __init__(self, flag: _Flag, timeout: Timer | None, two_steps: bool) -> None:
        super().__init__("threading:Event.wait", Action.WAIT, timeout)
        self.watched = (flag.number,)
        self.waits = not two_steps
        self._flag = flag
        self._times_set = flag.times_set

    def ready(self) -> bool:
        return self._flag.is_set or self._flag.times_set > self._times_set

    def accesses(self) -> Sequence[Access]:
        return self._flag.reading()


def _flag(event: Any) -> _Flag:
    return live.run.state(("event", object_number(event)), _Flag, event)


def _change(event: Any, site: Site, value: bool) -> None:
    run, flag = live.run, _flag(event)
    run.step(Operation(site, flag.changing, (value,), Action.WRITE))
    if flag.is_set and not value and not run.scheduler.alone and CLEARED not in run.plan.racy:
        run.record.racy.add(CLEARED)
    if id(event) in old:
        run.undo.save_attribute(event, "_flag")
    flag.times_set += value and not flag.is_set
    flag.is_set = event._flag = value


def _is_set(event: Any) -> bool:
    flag = _flag(event)
    live.run.step(Operation("threading:Event.is_set", flag.reading, (), Action.READ))
    live.run.describe(value=str(flag.is_set))
    return flag.is_set


def _wait(event: Any, timeout: Any) -> bool:
    timeout = inputs.plain(timeout)
    if timeout is not None and timeout <= 0:
        return _is_set(event)
    two_steps = CLEARED in live.run.plan.racy
    if two_steps and _is_set(event):
        return True
    wait = _Wait(_flag(event), timer(timeout), two_steps)
    live.run.step(wait)
    return wait.ready()


MODELS: dict[str, Any] = {
    "threading:Event.set": lambda event: _change(event, "threading:Event.set", True),
    "threading:Event.clear": lambda event: _change(event, CLEARED, False),
    "threading:Event.is_set": _is_set,
    "threading:Event.wait": _wait,
}
