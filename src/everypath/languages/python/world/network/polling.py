"""`select` and `poll`. The real calls are made with no timeout."""

from collections.abc import Callable, Iterable, Sequence
from functools import partial
from math import ceil
from select import POLLERR, POLLHUP, POLLIN, POLLNVAL, POLLOUT, POLLPRI, poll
from typing import Any, Final

from everypath.languages.python import inputs
from everypath.languages.python.heap.flags import live, preexisting
from everypath.languages.python.heap.identity import object_number
from everypath.languages.python.memory.accesses import observe
from everypath.languages.python.memory.native_calls import OPAQUE
from everypath.languages.python.memory.registry import models
from everypath.languages.python.runtime import current, readings
from everypath.languages.python.runtime.resources import per_run
from everypath.languages.python.world.network import buffers, descriptors, kinds, waiting
from everypath.languages.python.world.network.descriptions import READABLE
from everypath.languages.python.world.network.waiting import Patience, Readiness
from everypath.languages.python.world.unmodelled import on_outside_descriptor
from everypath.model.accesses import WHOLE, Access, Site

# What makes a descriptor ready for each of the lists of `select`.
_SETS: Final = (READABLE | POLLNVAL, POLLOUT | POLLERR | POLLNVAL, POLLPRI | POLLNVAL)
ALWAYS: Final = POLLERR | POLLHUP | POLLNVAL
EVERY_EVENT: Final = POLLIN | POLLPRI | POLLOUT

# By the number of a poll object: the events for each descriptor. And those that a thread is in.
_registered: dict[int, dict[int, int]] = per_run({})
_in_use: set[int] = per_run(set())


def leads_outside(descriptor: int) -> bool:
    is_known = kinds.may_wait(descriptor) or kinds.is_file(descriptor)
    return not is_known and descriptors.is_open(descriptor)


def _scan(wanted: dict[int, int]) -> dict[int, int]:
    poller = poll()
    for descriptor, events in wanted.items():
        poller.register(descriptor, events)
    found = [(each, events & wanted[each]) for each, events in poller.poll(0)]
    return {each: events for each, events in found if events}


class _Scan(Readiness):
    """The kernel waits on what the numbers stood for, and then looks the numbers up again."""

    def __init__(self, wanted: dict[int, int], check: Callable[[], object]) -> None:
        found = {each: kinds.find(each) for each in wanted}
        super().__init__([(it, wanted[each]) for each, it in found.items() if it], self._reading)
        self._wanted, self._check = wanted, check
        # A file is always ready, and a number that is closed says so.
        self._is_decided = bool(_scan({each: wanted[each] for each in wanted if not found[each]}))

    def is_ready(self) -> bool:
        return self._is_decided or super().is_ready()

    def enabled_by(self) -> tuple[int, ...]:
        return () if self._is_decided else super().enabled_by()

    def restart(self, site: Site) -> None:
        waiting.look_up_again(site)
        self._check()
        self._is_decided = True  # so that a new scan takes over

    def _reading(self) -> Sequence[Access]:
        table = descriptors.table
        now = [(table[each], events) for each, events in self._wanted.items() if each in table]
        polled = {access: None for it, at in (*self.causes(), *now) for access in it.polling(at)}
        return *polled, *descriptors.naming(self._wanted)

    def result(self, site: Site, seconds: float | None) -> dict[int, int] | None:
        """None if it was woken for nothing."""
        for description, _ in self.causes():
            description.__enter__()
        try:
            is_ready = self.wait(site, seconds)
            return _scan(self._wanted) or (None if is_ready and seconds != 0 else {})
        finally:
            for description, _ in self.causes():
                description.__exit__()


def _wait_for(
    site: Site, wanted: dict[int, int], seconds: float | None, check: Callable[[], object] = tuple
) -> dict[int, int]:
    """`check` is what the call does first, if a signal makes it start again."""
    patience = Patience(seconds)
    while (found := _Scan(wanted, check).result(site, patience.left)) is None:
        pass
    return found


def as_shown(found: Iterable[tuple[int, int]]) -> list[tuple[int, int]]:
    table = descriptors.table
    return [(n, table[n].as_shown(events) if n in table else events) for n, events in found]


def in_seconds(timeout: Any, unit: int) -> float | None:
    """As `poll` takes it: for ever if it is negative, and else rounded up to a millisecond."""
    if (timeout := inputs.plain(timeout)) is None or timeout < 0:
        return None
    return ceil(float(readings.plain(timeout)) * unit - 1e-6) / 1000


@models("select", "select")
def _select(site: Site, function: Any, /, *args: Any) -> Any:
    if len(args) not in (3, 4):
        return function(*args)
    timeout = inputs.plain(args[3]) if len(args) > 3 else None
    if timeout is not None and not (isinstance(timeout, int | float) and timeout >= 0):
        function([], [], [], timeout)
    groups = [buffers.call(site, list, group) for group in args[:3]]
    numbers = [[descriptors.number_of(site, each) for each in group] for group in groups]
    wanted: dict[int, int] = {}
    for group, events in zip(numbers, _SETS, strict=True):
        wanted |= {each: wanted.get(each, 0) | events for each in group}
    descriptors.look_up(site, list(wanted))
    if current.run.real_time or any(map(leads_outside, wanted)):
        return on_outside_descriptor(site, function, *groups, timeout)
    (refuse_if_closed := partial(function, *numbers, 0))()
    found = _wait_for(site, wanted, readings.plain(timeout), refuse_if_closed)
    return tuple(
        [each for each, number in zip(*lists, strict=True) if found.get(number, 0) & events]
        for *lists, events in zip(groups, numbers, _SETS, strict=True)
    )


def whole(poller: object, writes: bool) -> Sequence[Access]:
    return ((object_number(poller), WHOLE, writes),)


@models("select.poll", "register modify unregister")
def _register(site: Site, method: Any, /, *args: Any) -> None:
    poller = method.__self__
    if not args or id(poller) in preexisting:
        return OPAQUE(site, method, *args)  # type: ignore[no-any-return]
    number, events = descriptors.number_of(site, args[0]), [*map(inputs.plain, args[1:])]
    if live.watching:
        observe(site, partial(whole, poller, True))
    method(number, *events)
    registered = _registered.setdefault(object_number(poller), {})
    if method.__name__ == "unregister":
        del registered[number]
    else:
        registered[number] = (events[0] if events else EVERY_EVENT) | ALWAYS
    return None


@models("select.poll", "poll")
def _poll(site: Site, method: Any, /, timeout: Any = None) -> Any:
    poller = method.__self__
    if timeout is not None and not isinstance(inputs.plain(timeout), int | float):
        return method(timeout)
    if live.watching:
        observe(f"{site} entry", partial(whole, poller, True))
    if (key := object_number(poller)) in _in_use:
        raise RuntimeError("concurrent poll() invocation")
    wanted = dict(_registered.get(key, {}))
    _in_use.add(key)
    try:
        descriptors.look_up(site, list(wanted))
        if current.run.real_time or id(poller) in preexisting or any(map(leads_outside, wanted)):
            return on_outside_descriptor(site, method, timeout)
        return as_shown(_wait_for(site, wanted, in_seconds(timeout, 1)).items())
    finally:
        if live.watching:
            observe(f"{site} exit", partial(whole, poller, True))
        _in_use.discard(key)
