"""An open description: what one or more descriptors stand for, and what each use of it touches.

The model has a descriptor of its own for each. So, as in the kernel, a call that is under way keeps
the description open when its number is closed.
"""

from array import array
from collections.abc import Callable, Sequence
from fcntl import F_DUPFD_CLOEXEC, F_GETFL, fcntl, ioctl
from resource import RLIMIT_NOFILE, getrlimit
from select import POLLERR, POLLHUP, POLLIN, POLLOUT, POLLPRI, poll
from termios import FIONREAD
from typing import Any, Final, Self

from everypath.languages.python.runtime import current
from everypath.languages.python.sandbox.interception import real
from everypath.languages.python.world.network.flows import Flow, Part, hide_state
from everypath.model.accesses import Access
from everypath.model.limits import Limit, LimitKind

READABLE: Final = POLLIN | POLLHUP | POLLERR
WRITABLE: Final = POLLOUT | POLLHUP | POLLERR
_ANY_EVENT: Final = POLLIN | POLLPRI | POLLOUT | 0x3C0 | 0x2000  # the NORM, BAND and RDHUP forms
_FOR_READING: Final = POLLIN | 0x40
_FOR_WRITING: Final = POLLOUT | 0x300
_FIRST_OWN: Final = 512
_FIRST_LIMIT: Final = min(getrlimit(RLIMIT_NOFILE)[0], 2 * _FIRST_OWN)

UNSEEN_USE: Final = "code that is not modelled used a pipe or a socket while threads ran"

# Those that are not yet released, in the order of their making.
still_open: dict["Description", None] = {}
# Each closes a descriptor of the model's that may outlive its description.
at_end_of_run: list[Callable[[], None]] = []


def own_copy(descriptor: int) -> int:
    """It has a high number, so that the test's own get the numbers that they would have."""
    if getrlimit(RLIMIT_NOFILE)[0] < _FIRST_LIMIT:
        current.run.cut(LimitKind.UNMODELLED, "the test has lowered the limit on open files")
    return fcntl(descriptor, F_DUPFD_CLOEXEC, _FIRST_LIMIT // 2)


class Description:
    # Bytes run together. Otherwise each get takes one message, whose size says nothing.
    is_stream = True
    reads = writes = True
    # The most that one step puts. A reader can come between two.
    piece = 1 << 62
    # Another writer cannot, unless the buffer is full. And the thread that is between two.
    keeps_writers_out = False
    writer: object = None
    # The program has had one of its numbers as an integer, and so may keep that too long.
    is_exposed = False

    def __init__(self, descriptor: int, other_end: "Description | None" = None) -> None:
        self.own = self.hold(descriptor)
        self.peer = other_end
        self.inbox: Flow = other_end.outbox if other_end else Flow()
        self.outbox: Flow = other_end.inbox if other_end else Flow()
        if other_end:
            other_end.peer = self
        self.numbers: set[int] = set()
        self.settings = Part()
        # The epoll objects that watch it, each with the order in which it has found events.
        self.pollers: dict[Any, Part] = {}
        self.calls = 0
        self._poller = poll()
        self._poller.register(self.own, _ANY_EVENT)
        still_open[self] = None

    def __repr__(self) -> str:
        """For a state: all that there is to say of one on which no call has been made."""
        ends = [sorted(each.numbers) if each in still_open else None for each in (self, self.peer)]
        return repr((type(self).__name__, ends, self.is_exposed, fcntl(self.own, F_GETFL)))

    def hold(self, descriptor: int) -> int:
        return own_copy(descriptor)

    def __enter__(self) -> Self:
        """A call on it is under way."""
        hide_state()
        self.calls += 1
        return self

    def __exit__(self, *_: object) -> None:
        self.calls -= 1
        self.release_if_unused()

    def release_if_unused(self) -> None:
        if not (self.numbers or self.calls) and self in still_open:
            del still_open[self]
            self.outbox.note_end()
            self.release()
            for poller in list(self.pollers):
                poller.forget(self)

    def release(self) -> None:
        self.discard()

    def discard(self) -> None:
        """Close what the model holds."""
        real.close(self.own)

    def events(self) -> int:
        found = self._poller.poll(0)
        return found[0][1] if found else 0

    def as_shown(self, events: int) -> int:
        """The events of what it stands for, given those of the descriptor."""
        return events

    def has_error(self) -> bool:
        """It is reported once, so even a look takes it away."""
        return bool(self.as_shown(self.events()) & POLLERR)

    def unread(self) -> int:
        if not self.reads:
            return 0
        if not self.is_stream:
            return int(bool(self.events() & POLLIN))
        count = array("i", [0])
        ioctl(self.own, FIONREAD, count)
        return count[0]

    def settle(self) -> None:
        """A call on it has been made."""
        for each in self, self.peer:
            if each in still_open:
                each.inbox.recount(each.unread())

    def is_as_left(self) -> bool:
        return self.unread() == self.inbox.pending

    def check(self) -> None:
        """An extension, say, can use a descriptor with no step. That matters only among threads."""
        if not self.is_as_left():
            if not current.run.alone:
                note_unseen_use()
            self.settle()

    def without_blocking(self, function: Callable[..., Any], *args: Any) -> Any:
        """Call a function of `os` on it."""
        if not real.get_blocking(self.own):
            return function(self.own, *args)
        real.set_blocking(self.own, False)
        try:
            return function(self.own, *args)
        finally:
            real.set_blocking(self.own, True)

    def read(self, size: int) -> bytes:
        data: bytes = self.without_blocking(real.read, size)
        return data

    def write(self, data: memoryview) -> int:
        length: int = self.without_blocking(real.write, data)
        return length

    def getting(self, amount: int, peeks: bool, may_not_wait: bool) -> Sequence[Access]:
        inbox = self.inbox
        if not self.numbers or self.has_error():
            return self.changing()
        if not inbox.pending:
            return inbox.head.read, inbox.tail.read, inbox.end.read
        accesses = [inbox.head.touched(not peeks)]
        if may_not_wait or not self.is_stream or inbox.is_short_of(amount):
            accesses.append(inbox.tail.read)
        if self.peer and inbox.may_fill():
            accesses += self.peer.signals()
        return accesses

    def putting(self, amount: int) -> Sequence[Access]:
        outbox = self.outbox
        if not self.numbers or outbox.is_ended or self.peer not in still_open:
            return self.changing()
        accesses = [outbox.tail.written, outbox.end.read, outbox.reader.read, *self.peer.signals()]
        if outbox.may_fill(amount):
            accesses += [outbox.head.written, outbox.end.written]
        return accesses

    def polling(self, events: int) -> Sequence[Access]:
        inbox, outbox = self.inbox, self.outbox
        if not self.numbers:
            return self.changing()
        accesses = [inbox.end.read, outbox.end.read, outbox.reader.read]
        if events & _FOR_READING:
            accesses += [inbox.head.read, inbox.tail.read]
        if events & _FOR_WRITING and outbox.may_fill():
            accesses += [outbox.head.read, outbox.tail.read]
        return accesses

    def closing(self) -> Sequence[Access]:
        inbox = self.inbox
        own = inbox.head.written, inbox.reader.written, self.outbox.end.written
        return *own, *self.signals(), *(self.peer.signals() if self.peer else ())

    def changing(self) -> Sequence[Access]:
        """It conflicts with every other use of either end."""
        inbox, outbox = self.inbox, self.outbox
        rest = inbox.tail, inbox.end, outbox.head, outbox.tail, outbox.reader
        return *self.closing(), *[part.written for part in rest]

    def signals(self) -> list[Access]:
        """An epoll object lists events in the order in which they came."""
        return [order.written for order in self.pollers.values()]

    def supplier(self, events: int) -> int:
        """The step without which none of these events would be there; or -1."""
        is_input = self.events() & events & ~(_FOR_READING | POLLHUP) == 0
        return self.inbox.supplier() if is_input else -1

    def rivals(self, events: int) -> list[int]:
        """The last steps that may have taken such an event away."""
        is_full = events & _FOR_WRITING and self.outbox.may_fill()
        return [self.inbox.last_get, self.outbox.last_put if is_full else -1]

    def before_wait(self) -> None:
        """A thread is about to wait for it, or to ask whether it is ready."""

    def limit_of_silence(self) -> Limit | None:
        """Why it may really be ready when it is not so in a run."""
        return None


def note_unseen_use() -> None:
    current.run.note(LimitKind.UNMODELLED, UNSEEN_USE)
    current.run.doubt_failures(UNSEEN_USE)
