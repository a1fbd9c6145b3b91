"""A UDP socket, or a Unix one with a name, that datagrams are sent to."""

from _socket import MSG_DONTWAIT, SO_RCVBUF, SOCK_DGRAM, SOL_SOCKET
from collections import deque
from errno import ECONNREFUSED
from select import POLLERR, POLLIN
from typing import Any, Final

from everypath.languages.python.runtime import current
from everypath.languages.python.sandbox.disk import error_of
from everypath.languages.python.world.network.descriptions import at_end_of_run
from everypath.languages.python.world.network.endpoints import Endpoint, Role, own_pair
from everypath.model.limits import LimitKind

# In place of a sender: an empty datagram that only makes the socket readable, for an error.
_ERROR: Final = object()
_USUAL_ROOM: Final = 212_992


class Mailbox(Role):
    def __init__(self, endpoint: Endpoint) -> None:
        super().__init__(endpoint)
        near, self._far = own_pair(SOCK_DGRAM)
        at_end_of_run.append(self._far.close)
        endpoint.swap(near)
        self._senders: deque[Any] = deque()
        self._error = 0
        current.run.rest_on("that what is sent over loopback arrives at once")

    def unread(self) -> int:
        return len(self._senders)

    def has_cargo(self) -> bool:
        """Only C code writes to the descriptor itself."""
        try:
            self._far.recv(1, MSG_DONTWAIT)
        except OSError:
            return False
        return True

    def deliver(self, data: bytes, sender: object) -> None:
        try:
            if self._senders and 0 < self.endpoint.option(SOL_SOCKET, SO_RCVBUF) < _USUAL_ROOM:
                raise BlockingIOError
            self._far.send(data, MSG_DONTWAIT)
        except BlockingIOError:
            current.run.cut(
                LimitKind.UNMODELLED, "more datagrams wait than a socket may have room for"
            )
        except BrokenPipeError:  # it is shut for reading
            return
        self._senders.append(sender)
        self.endpoint.settle()

    def refuse(self) -> None:
        """What it sent found nobody there."""
        self._error = ECONNREFUSED
        self.deliver(b"", _ERROR)

    def sender(self, *, peeks: bool) -> Any:
        """That of the datagram which has just been received."""
        if not self._senders:
            return None
        return self._senders[0] if peeks else self._senders.popleft()

    def as_shown(self, events: int) -> int:
        has_data = any(sender is not _ERROR for sender in self._senders)
        return events & ~(POLLIN * (not has_data)) | POLLERR if self._error else events

    def before_send(self) -> None:
        if error := self.take_error():
            raise error_of(error)

    def take_error(self) -> int:
        error, self._error = self._error, 0
        self.carry()
        return error

    def carry(self) -> None:
        while self._senders and self._senders[0] is _ERROR and not self._error:
            self.endpoint.socket.recv(1, MSG_DONTWAIT)
            self._senders.popleft()
