"""`select`, `poll` and `epoll`, and so `selectors`. The real calls are made with no timeout."""

import select
from collections.abc import Callable, Sequence
from functools import partial
from math import ceil
from select import POLLERR, POLLHUP, POLLIN, POLLNVAL, POLLOUT, POLLPRI, poll
from typing import Any, Final

from everypath.languages.python import inputs
from everypath.languages.python.heap.flags import live, preexisting
from everypath.languages.python.heap.identity import object_number
from everypath.languages.python.memory.accesses import invoke, observe
from everypath.languages.python.memory.native_calls import OPAQUE, STORING
from everypath.languages.python.memory.registry import declare, models
from everypath.languages.python.runtime import current, readings
from everypath.languages.python.runtime.resources import per_run
from everypath.languages.python.world.network import buffers, descriptors, kinds, waiting
from everypath.languages.python.world.network.descriptions import READABLE, Description, still_open
from everypath.languages.python.world.network.flows import Part
from everypath.languages.python.world.network.waiting import Interest, Patience, Readiness
from everypath.languages.python.world.unmodelled import on_outside_descriptor
from everypath.model.accesses import WHOLE, Access, Site

# What makes a descriptor ready for each of the lists of `select`.
_SETS: Final = (READABLE | POLLNVAL, POLLOUT | POLLERR | POLLNVAL, POLLPRI | POLLNVAL)
_ALWAYS: Final = POLLERR | POLLHUP | POLLNVAL
_EVERY_EVENT: Final = POLLIN | POLLPRI | POLLOUT

# By the number of a poll object: the events for each descriptor. And those that a thread is in.
_registered: dict[int, dict[int, int]] = per_run({})
_in_use: set[int] = per_run(set())


def _leads_outside(descriptor: int) -> bool:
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


def _in_seconds(timeout: Any, unit: int) -> float | None:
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
    if current.run.real_time or any(map(_leads_outside, wanted)):
        return on_outside_descriptor(site, function, *groups, timeout)
    (refuse_if_closed := partial(function, *numbers, 0))()
    found = _wait_for(site, wanted, readings.plain(timeout), refuse_if_closed)
    return tuple(
        [each for each, number in zip(*lists, strict=True) if found.get(number, 0) & events]
        for *lists, events in zip(groups, numbers, _SETS, strict=True)
    )


def _whole(poller: object, writes: bool) -> Sequence[Access]:
    return ((object_number(poller), WHOLE, writes),)


@models("select.poll", "register modify unregister")
def _register(site: Site, method: Any, /, *args: Any) -> None:
    poller = method.__self__
    if not args or id(poller) in preexisting:
        return OPAQUE(site, method, *args)  # type: ignore[no-any-return]
    number, events = descriptors.number_of(site, args[0]), [*map(inputs.plain, args[1:])]
    if live.watching:
        observe(site, partial(_whole, poller, True))
    method(number, *events)
    registered = _registered.setdefault(object_number(poller), {})
    if method.__name__ == "unregister":
        del registered[number]
    else:
        registered[number] = (events[0] if events else _EVERY_EVENT) | _ALWAYS
    return None


@models("select.poll", "poll")
def _poll(site: Site, method: Any, /, timeout: Any = None) -> Any:
    poller = method.__self__
    if timeout is not None and not isinstance(inputs.plain(timeout), int | float):
        return method(timeout)
    if live.watching:
        observe(f"{site} entry", partial(_whole, poller, True))
    if (key := object_number(poller)) in _in_use:
        raise RuntimeError("concurrent poll() invocation")
    wanted = dict(_registered.get(key, {}))
    _in_use.add(key)
    try:
        descriptors.look_up(site, list(wanted))
        if current.run.real_time or id(poller) in preexisting or any(map(_leads_outside, wanted)):
            return on_outside_descriptor(site, method, timeout)
        return list(_wait_for(site, wanted, _in_seconds(timeout, 1)).items())
    finally:
        if live.watching:
            observe(f"{site} exit", partial(_whole, poller, True))
        _in_use.discard(key)


class Epoll(Description):
    is_stream = writes = False

    def __init__(self, descriptor: int) -> None:
        super().__init__(descriptor)
        self.poller = select.epoll.fromfd(self.own)
        self.members: dict[tuple[int, Description], int] = {}
        self._order = Part()

    def discard(self) -> None:
        self.poller.close()
        for _, member in self.members:
            member.pollers.pop(self, None)

    def unread(self) -> int:
        return 0

    def forget(self, member: Description) -> None:
        self.members = {key: at for key, at in self.members.items() if key[1] is not member}
        member.pollers.pop(self, None)

    def note(self, number: int, member: Description, events: int | None) -> None:
        """It has been registered for these events; or, with None, unregistered."""
        if type(member) is kinds.Other:  # each look at such a descriptor makes a new description
            member = next((it for at, it in self.members if at == number), member)
        self.members.pop((number, member), None)
        member.pollers.pop(self, None)
        if events is not None:
            self.members[number, member] = events | _ALWAYS
        if any(each is member for _, each in self.members):
            member.pollers[self] = self._order

    def around_swap(self, member: Description, swap: Callable[[], None]) -> None:
        """The kernel watches the file that a number stood for."""
        own = {number: events for (number, it), events in self.members.items() if it is member}
        list(map(self.poller.unregister, own))
        swap()
        list(map(self.poller.register, own, own.values()))

    def interests(self) -> list[Interest]:
        return [(member, events) for (_, member), events in self.members.items()]

    def polling(self, events: int) -> Sequence[Access]:
        polled = {access: None for it, at in self.interests() for access in it.polling(at)}
        return *polled, *super().polling(events), self._order.read

    def getting(self, amount: int, peeks: bool, may_not_wait: bool) -> Sequence[Access]:
        """Some events are reported only once."""
        return *self.polling(POLLIN), self.inbox.head.touched(self.events() & POLLIN)

    def controlling(self, number: int) -> Sequence[Access]:
        member = descriptors.at(number)
        polled = member.polling(_EVERY_EVENT) if member else ()
        own = self.inbox.head.written, self._order.written
        named = descriptors.naming([number]) if not member or member.is_exposed else ()
        return *own, *polled, *named

    def supplier(self, events: int) -> int:
        ready = [it.supplier(at) for it, at in self.interests() if it.events() & at]
        return ready[0] if len(ready) == 1 else -1

    def rivals(self, events: int) -> list[int]:
        return [self.inbox.last_get, *[s for it, at in self.interests() for s in it.rivals(at)]]

    def before_wait(self) -> None:
        for member, _ in self.interests():
            member.before_wait()

    def check(self) -> None:
        for member, _ in self.interests():
            if member in still_open:
                member.check()

    def limit_of_silence(self) -> Any:
        return next(filter(None, [it.limit_of_silence() for it, _ in self.interests()]), None)

    def note_use(self) -> None:
        """A wait that comes later could have come instead, if there is an event."""
        if self.events() & POLLIN:
            self.inbox.last_get = current.run.thread.last_step


@models("select", "epoll")
def _make_epoll(site: Site, function: Any, /, *args: Any, **kwargs: Any) -> Any:
    descriptors.before_opening(site)
    poller = invoke(function, args, kwargs)
    if not current.run.real_time:
        descriptors.enter(poller.fileno(), Epoll(poller.fileno()))
        descriptors.own(poller.fileno(), poller, function.close, is_weak=False, dies=False)
    return poller


def _epoll_of(site: Site, poller: Any) -> Epoll | None:
    if live.watching:
        observe(f"{site} descriptor", partial(_whole, poller, False))
    found = descriptors.at(poller.fileno())  # which refuses one that is closed
    return found if type(found) is Epoll else None


@models("select.epoll", "register modify unregister")
def _control(site: Site, method: Any, /, fd: Any, *args: Any, **kwargs: Any) -> Any:
    number, epoll = descriptors.number_of(site, fd), _epoll_of(site, method.__self__)
    if epoll is None and not descriptors.at(number):
        return OPAQUE(site, method, number, *args, **kwargs)
    if epoll is None or _leads_outside(number):
        return on_outside_descriptor(site, method, number, *args, **kwargs)
    with epoll:
        waiting.step(site, epoll.controlling, number)
        epoll.note_use()
        invoke(getattr(epoll.poller, method.__name__), (number, *args), kwargs)
        events = inputs.plain([*args, *kwargs.values(), _EVERY_EVENT][0])
        if member := kinds.find(number, is_held=False):
            member.release_if_unused()
            epoll.note(number, member, None if method.__name__ == "unregister" else events)
    return None


@models("select.epoll", "poll")
def _wait(site: Site, method: Any, /, timeout: Any = None, maxevents: Any = -1) -> Any:
    if not (epoll := _epoll_of(site, method.__self__)):
        return on_outside_descriptor(site, method, timeout, maxevents)
    maxevents = inputs.plain(maxevents)
    if maxevents < 1 and maxevents != -1:
        return method(0, maxevents)
    seconds = _in_seconds(timeout, 1000)
    with epoll:
        if Readiness([(epoll, POLLIN)], partial(epoll.getting, 0, False, True)).wait(site, seconds):
            epoll.note_use()
        return epoll.poller.poll(0, maxevents)


@models("select.epoll", "close __exit__")
def _close(site: Site, method: Any, /, *_details: object) -> None:
    poller = method.__self__

    def closing() -> Sequence[Access]:
        return *_whole(poller, True), *(
            () if poller.closed else descriptors.closing(poller.fileno())
        )

    if id(poller) in preexisting:
        OPAQUE(site, poller.close)
    else:
        waiting.step(site, closing)
        descriptors.close(-1 if poller.closed else poller.fileno(), poller.close)


@models("select.epoll", "fileno")
def _number(site: Site, method: Any, /) -> int:
    _epoll_of(site, method.__self__)
    descriptors.expose([number := int(method())])
    return number


def _control_queue(site: Site, method: Any, /, changes: Any, most: Any, *timeout: Any) -> Any:
    """`kqueue` has no model, but asyncio's loop only registers with it unless it has sockets."""
    return (on_outside_descriptor if most else OPAQUE)(site, method, changes, most, *timeout)


declare("select.epoll", {"__enter__": STORING})
declare("select.kqueue", {"control": _control_queue})
