"""Waits until a description is ready, and the gets and puts that are built on that."""

from _signal import SIG_IGN, SIGPIPE  # type: ignore[import-not-found]
from collections.abc import Callable, Collection, Sequence
from errno import EBADF
from functools import partial
from operator import lt
from typing import Final, TypeVar

from everypath.languages.python.heap.identity import FILES, NETWORK
from everypath.languages.python.runtime import current
from everypath.languages.python.runtime.clock import SECOND
from everypath.languages.python.runtime.operations import Footprint, Operation, Waitable, fixed
from everypath.languages.python.sandbox.disk import error_of
from everypath.languages.python.world.network import owners
from everypath.languages.python.world.network.descriptions import (
    READABLE,
    UNSEEN_USE,
    WRITABLE,
    Description,
    still_open,
)
from everypath.languages.python.world.signal_delivery import signals
from everypath.model.accesses import WHOLE, Access, Site
from everypath.model.limits import Limit, LimitKind
from everypath.model.traces import Action

Got = TypeVar("Got")
# A description, and the events that are wanted of it.
Interest = tuple[Description, int]

_SWEEP_CREDIT: Final = 2_000
# The most bytes of a step that a trace shows.
_SHOWN: Final = 40


class Patience:
    """The timeout of a call that may wait several times."""

    def __init__(self, seconds: float | None) -> None:
        self.seconds, self._began = seconds, current.run.clock.time_of(current.run.thread)

    @property
    def left(self) -> float | None:
        waited = (current.run.clock.time_of(current.run.thread) - self._began) / SECOND
        return self.seconds and max(self.seconds - waited, 0)


class CutShort(Exception):
    """A signal's handler has run while a call was partly done, so that call returns."""


class Readiness(Waitable):
    """Ready when any of its interests is."""

    watched = (NETWORK, FILES)
    follows_last_write = False

    def __init__(
        self, interests: Sequence[Interest], footprint: Footprint, *, is_begun: bool = False
    ) -> None:
        self._is_begun = is_begun
        self._interests, self._footprint = interests, footprint
        self._names = [len(each.numbers) for each, _ in interests]

    def is_ready(self) -> bool:
        return any(each not in still_open or each.events() & at for each, at in self._interests)

    def causes(self) -> Sequence[Interest]:
        return self._interests

    def accesses(self) -> Sequence[Access]:
        """The scheduler asks for these first, and then for the rivals."""
        steps = [step for each, events in self.causes() for step in each.rivals(events)]
        self.races_with = tuple({step for step in steps if step >= 0})
        return self._footprint()

    def enabled_by(self) -> tuple[int, ...]:
        ready = [each.supplier(events) for each, events in self.causes() if each.events() & events]
        return (ready[0],) if len(ready) == 1 and ready[0] >= 0 else ()

    def restart(self, site: Site) -> None:
        """The new call finds a descriptor closed, though the old one would have waited on."""
        if self._is_begun:
            raise CutShort
        look_up_again(site)
        names = [len(each.numbers) for each, _ in self._interests]
        if not all(names):
            raise error_of(EBADF)
        if any(map(lt, names, self._names)):
            current.run.cut(LimitKind.UNMODELLED, "a descriptor's copy is closed during a signal")

    def limit_among(self, waiting: Collection[Waitable]) -> Limit | None:
        if owners.exist():  # we may be keeping a dropped socket from being closed
            current.run.need_exact_deaths()
        if self.is_ready() or not all(each.is_as_left() for each in still_open):
            return Limit(LimitKind.UNMODELLED, UNSEEN_USE)
        limits = [each.limit_of_silence() for each, _ in self.causes()]
        return next(filter(None, limits), None)

    def wait(self, site: Site, seconds: float | None) -> bool:
        """Returns False if it timed out."""
        run = current.run
        run.sweep_if_due(_SWEEP_CREDIT)  # a socket in a dropped list is closed by now
        for each, _ in self.causes():
            each.before_wait()
        if seconds is not None and seconds <= 0:
            run.step(Operation(site, self._footprint, (), Action.READ))
        else:
            run.wait(site, Action.WAIT, self, self.accesses, seconds)
        for each, _ in self.causes():
            each.check()
        if is_ready := self.is_ready():
            return is_ready
        run.sweep_if_due(_SWEEP_CREDIT)
        for each, _ in self.causes():
            if limit := each.limit_of_silence():
                run.note(limit.kind, limit.message)
                run.doubt_failures(limit.message)
        return False


def look_up_again(site: Site) -> None:
    current.run.hidden_step(
        fixed(site, Action.READ, (NETWORK, WHOLE, False), (FILES, WHOLE, False))
    )


def step(site: Site, footprint: Footprint, *arguments: object) -> None:
    """One that never waits, and changes something."""
    current.run.step(Operation(site, footprint, arguments, Action.WRITE))
    current.run.thread.effects += 1


def get(
    site: Site,
    description: Description,
    footprint: Callable[..., Sequence[Access]],
    seconds: float | None,
    call: Callable[[], Got],
    *,
    is_begun: bool = False,
) -> Got:
    """`call` must not block. With `seconds` of 0 it is made even if there is nothing to get."""
    run = current.run
    with description:
        getting = partial(footprint, seconds is not None)
        readiness = Readiness([(description, READABLE)], getting, is_begun=is_begun)
        is_ready = readiness.wait(site, seconds)
        if not is_ready and seconds != 0:
            raise TimeoutError("timed out")
        if is_ready and description.inbox.pending:
            description.inbox.last_get = run.thread.last_step
            run.thread.effects += 1
        try:
            return call()
        finally:
            description.settle()


def put(
    site: Site,
    description: Description,
    data: bytes,
    seconds: float | None,
    call: Callable[[memoryview], int],
    *,
    is_all: bool,
    may_signal: bool = True,
) -> int:
    """Returns how much was sent. Unless `is_all`, only a call that may wait for ever sends all."""
    rest, patience, has_waited = memoryview(data), Patience(seconds), False
    with description:
        while True:
            piece, is_begun = rest[: description.piece], len(rest) < len(data) and not is_all
            _take_turn(site, description, len(piece), has_waited=has_waited)
            try:
                # With a timeout, CPython polls before it sends.
                if seconds and not is_begun and not _is_writable(description):
                    raise BlockingIOError
                rest, has_waited = rest[_put_once(description, piece, call) :], False
                if not rest:
                    return len(data)
                description.writer = current.run.thread if description.keeps_writers_out else None
                continue
            except OSError as error:
                may_go_on = type(error) is BlockingIOError and seconds != 0
                if is_begun and not (may_go_on and seconds is None):
                    return len(data) - len(rest)
                if type(error) is BrokenPipeError and may_signal:
                    _signal_broken_pipe(site)
                if not may_go_on:
                    raise
            room = Readiness([(description, WRITABLE)], description.changing, is_begun=is_begun)
            try:
                if not (has_waited := room.wait(site, patience.left)):
                    raise TimeoutError("timed out")
            except CutShort:
                return len(data) - len(rest)


class _Turn(Waitable):
    """Ready when no other thread is in the middle of a send that has room."""

    watched = (NETWORK,)
    follows_last_write = False

    def __init__(self, description: Description) -> None:
        self._description = description

    def is_ready(self) -> bool:
        return self._description.writer is None


def _take_turn(site: Site, description: Description, size: int, *, has_waited: bool) -> None:
    run = current.run
    if not has_waited:
        run.step(Operation(site, description.putting, (size,), Action.WRITE))
    if description.writer not in (None, run.thread):
        run.wait(site, Action.WAIT, _Turn(description), partial(description.putting, size))
    description.writer = None
    description.check()


def _signal_broken_pipe(site: Site) -> None:
    if signals().handler(SIGPIPE) != SIG_IGN:
        signals().send(site, SIGPIPE, current.run.thread)


def _is_writable(description: Description) -> bool:
    return bool(description.events() & WRITABLE)


def _put_once(
    description: Description, piece: memoryview, call: Callable[[memoryview], int]
) -> int:
    try:
        length = call(piece)
    finally:
        description.settle()
    description.outbox.use_room(length)
    current.run.thread.effects += 1
    show("sends", piece[:length])
    return length


def show(verb: str, data: bytes | memoryview) -> None:
    if current.run.observer:
        text = repr(bytes(data[:_SHOWN])) + " ..." * (len(data) > _SHOWN)
        current.run.describe(value=f"{verb} {text}")
