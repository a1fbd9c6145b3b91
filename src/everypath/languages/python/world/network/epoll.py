"""`epoll`. The kernel keeps what is registered, and the model a copy, for the footprints."""

import select
from collections.abc import Callable, Sequence
from functools import partial
from select import POLLIN, POLLOUT
from typing import Any, Final

from everypath.languages.python import inputs
from everypath.languages.python.heap.flags import live, preexisting
from everypath.languages.python.memory.accesses import invoke, observe
from everypath.languages.python.memory.native_calls import OPAQUE, STORING
from everypath.languages.python.memory.registry import declare, models
from everypath.languages.python.runtime import current
from everypath.languages.python.world.network import (
    descriptors,
    kinds,
    owners,
    polling,
    waiting,
)
from everypath.languages.python.world.network.descriptions import Description, still_open
from everypath.languages.python.world.network.flows import Part
from everypath.languages.python.world.network.waiting import Interest, Readiness
from everypath.languages.python.world.unmodelled import on_outside_descriptor
from everypath.model.accesses import Access, Site
from everypath.model.limits import LimitKind

_EDGES_OF_ROOM: Final = 1 << 31 | POLLOUT  # EPOLLET


class Epoll(Description):
    is_stream = writes = False

    def __init__(self, descriptor: int) -> None:
        super().__init__(descriptor)
        self.poller = select.epoll.fromfd(self.own)
        self.members: dict[tuple[int, Description], int] = {}
        self._order = Part()

    def __repr__(self) -> str:
        members = [(number, repr(each), events) for (number, each), events in self.members.items()]
        # The order of its events is hidden.
        return f"{super().__repr__()} {members} {self.events() and self._order.read}"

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
            self.members[number, member] = events | polling.ALWAYS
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
        polled = member.polling(polling.EVERY_EVENT) if member else ()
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
        owners.add(poller, function.close)
    return poller


def _epoll_of(site: Site, poller: Any) -> Epoll | None:
    if live.watching:
        observe(f"{site} descriptor", partial(polling.whole, poller, False))
    found = descriptors.at(poller.fileno())  # which refuses one that is closed
    return found if type(found) is Epoll else None


@models("select.epoll", "register modify unregister")
def _control(site: Site, method: Any, /, fd: Any, *args: Any, **kwargs: Any) -> Any:
    number, epoll = descriptors.number_of(site, fd), _epoll_of(site, method.__self__)
    if epoll is None and not descriptors.at(number):
        return OPAQUE(site, method, number, *args, **kwargs)
    if epoll is None or polling.leads_outside(number):
        return on_outside_descriptor(site, method, number, *args, **kwargs)
    waiting.step(site, epoll.controlling, number)
    if epoll in still_open:
        epoll.note_use()
    invoke(getattr(epoll.poller, method.__name__), (number, *args), kwargs)
    events = inputs.plain([*args, *kwargs.values(), polling.EVERY_EVENT][0])
    if member := kinds.find(number, is_held=False):
        member.release_if_unused()
        if member.keeps_writers_out and events & _EDGES_OF_ROOM == _EDGES_OF_ROOM:
            reason = "an edge-triggered wait to write to TCP has the edges of a Unix socket here"
            current.run.cut(LimitKind.UNMODELLED, reason)
        epoll.note(number, member, None if method.__name__ == "unregister" else events)
    return None


@models("select.epoll", "poll")
def _wait(site: Site, method: Any, /, timeout: Any = None, maxevents: Any = -1) -> Any:
    if not (epoll := _epoll_of(site, method.__self__)):
        return on_outside_descriptor(site, method, timeout, maxevents)
    maxevents = inputs.plain(maxevents)
    if maxevents < 1 and maxevents != -1:
        return method(0, maxevents)
    seconds = polling.in_seconds(timeout, 1000)
    with epoll:
        if Readiness([(epoll, POLLIN)], partial(epoll.getting, 0, False, True)).wait(site, seconds):
            epoll.note_use()
        return polling.as_shown(epoll.poller.poll(0, maxevents))


@models("select.epoll", "close __exit__")
def _close(site: Site, method: Any, /, *_details: object) -> None:
    poller = method.__self__

    def closing() -> Sequence[Access]:
        return *polling.whole(poller, True), *(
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
