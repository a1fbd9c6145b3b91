"""One end of a TCP connection over loopback, as Linux has it.

The model carries what the socket writes to its peer. So it can hold as much as TCP's buffers do,
and tell a closed peer from a reset, which a Unix pair does not.
"""

from _socket import (
    MSG_DONTWAIT,
    MSG_PEEK,
    SHUT_RD,
    SHUT_RDWR,
    SHUT_WR,
    SO_LINGER,
    SO_RCVBUF,
    SO_SNDBUF,
    SOL_SOCKET,
    socket,
)
from collections.abc import Sequence
from errno import ECONNREFUSED, ECONNRESET, ENOTCONN, EPIPE
from functools import partial
from select import POLLERR
from struct import Struct
from typing import Final

from everypath.languages.python.runtime import current
from everypath.languages.python.sandbox.disk import error_of
from everypath.languages.python.world.network.descriptions import at_end_of_run, still_open
from everypath.languages.python.world.network.endpoints import Endpoint, Role, own_pair
from everypath.model.accesses import Access
from everypath.model.limits import LimitKind

# The mode in which it matters which end finishes first, since a port is bound again.
LINGERING: Final = "socket:bind:a port in TIME_WAIT"
# About what Linux lets a send buffer grow to, unless its size is set; and a receive buffer's size.
_SEND_BUFFER: Final = 2 << 20
_RECEIVE_BUFFER: Final = 1 << 16
_SMALL_CHUNK: Final = 1 << 10
_CHUNK: Final = 1 << 18
_LINGER: Final = Struct("ii")


def _take(end: socket, size: int = _CHUNK, flags: int = 0) -> bytes:
    try:
        return end.recv(size, MSG_DONTWAIT | flags)
    except OSError:
        return b""


class Connection(Role):
    def __init__(self, endpoint: Endpoint) -> None:
        super().__init__(endpoint)
        near, self._far = own_pair()
        at_end_of_run.append(self._far.close)
        endpoint.swap(near)
        self.other = self
        # What it has sent, and its peer has had no room for.
        self._held = bytearray()
        # It sends no more; its peer has been told so; and it is not to be sent anything.
        self._is_finished = self._has_told = self._is_deaf = self._is_half_deaf = False
        self.is_reset = False
        self._error = ECONNRESET
        # It was reset after the end of the stream, an error that only sending reports.
        self._is_broken = False
        # It finished first, so its port is in TIME_WAIT.
        self.lingers = False
        self.resize()

    def refuse(self) -> None:
        self._error = ECONNREFUSED
        self.reset()

    def reset(self) -> None:
        """The kernel has an error for a Unix socket whose peer closes with something unread."""
        if self.is_reset:
            return
        was_open, self.is_reset = self.has_peer(), True
        while not self._is_finished and _take(self._far):
            pass
        if self.other._has_told:
            _take(self._far)
            self._is_broken = was_open
        elif not self._is_finished:
            self.endpoint.socket.send(b".", MSG_DONTWAIT)
        self._held.clear()
        self._far.close()
        self.endpoint.inbox.note_end()
        self.endpoint.outbox.note_end()

    def carry(self) -> None:
        self._send_on(self._capacity)
        self.other._send_on(self.other._capacity)

    def has_cargo(self) -> bool:
        may_send = not (self._is_finished or self.is_reset or self._held)
        return may_send and bool(_take(self._far, 1, MSG_PEEK))

    def resize(self) -> None:
        """Each pair's own buffer stands for one of TCP's. Linux doubles what is asked for."""
        option = partial(self.endpoint.option, SOL_SOCKET)
        if not self.is_reset:
            self._far.setsockopt(SOL_SOCKET, SO_SNDBUF, option(SO_RCVBUF) // 2 or _RECEIVE_BUFFER)
        if sending := option(SO_SNDBUF):
            self.endpoint.socket.setsockopt(SOL_SOCKET, SO_SNDBUF, sending // 2)
        self._capacity = _SMALL_CHUNK if sending else _SEND_BUFFER

    def closing(self) -> Sequence[Access]:
        return [self.endpoint.inbox.end.read] * current.run.is_on(LINGERING)

    def _is_open(self) -> bool:
        return self.endpoint in still_open

    def _send_on(self, capacity: float) -> None:
        other, held, size = self.other, self._held, int(min(capacity, _CHUNK))
        if self.is_reset:
            return
        while not self._is_finished and len(held) < capacity and (data := _take(self._far, size)):
            held += data
        if held and (other._is_deaf or other.is_reset):
            other.reset() if other._is_open() else None
            self.reset()
        elif held and other._is_half_deaf:
            current.run.cut(
                LimitKind.UNMODELLED, "data comes for a socket that is shut for reading"
            )
        elif held:
            try:
                del held[: other._far.send(held, MSG_DONTWAIT)]
            except BlockingIOError:
                current.run.rest_on("that the exact size of TCP's buffers does not matter")
                return
            self._send_on(capacity)
        elif self._is_finished and not self._has_told:
            self._has_told = True
            if not other.is_reset:
                other._far.shutdown(SHUT_WR)

    def _finish(self) -> None:
        if not (self._is_finished or self.is_reset):
            self._send_on(float("inf"))
            self.lingers = not self.other._is_finished
            if not self.is_reset:
                self.endpoint.socket.send(b".", MSG_DONTWAIT)  # for `reset`, and never carried
            self._is_finished = True

    def as_shown(self, events: int) -> int:
        return events | POLLERR * self._is_broken

    def before_send(self) -> None:
        if self.is_reset and (error := self.take_error()):
            raise error_of(error)

    def take_error(self) -> int:
        is_broken, self._is_broken = self._is_broken, False
        return EPIPE if is_broken else super().take_error() and self._error

    def translated(self, error: OSError) -> OSError:
        return error_of(self._error) if error.errno == ECONNRESET else error

    def has_peer(self) -> bool:
        return not (self.is_reset or (self._has_told and self.other._has_told))

    def shut_down(self, how: int) -> None:
        if how in (SHUT_RD, SHUT_WR, SHUT_RDWR) and not self.has_peer():
            raise error_of(ENOTCONN)
        if how in (SHUT_WR, SHUT_RDWR):
            self._finish()
        super().shut_down(how)
        self._is_half_deaf |= how != SHUT_WR
        self._is_deaf |= self._is_half_deaf and self._is_finished

    def release(self) -> None:
        endpoint, other = self.endpoint, self.other
        lingers = (SOL_SOCKET, SO_LINGER) in endpoint.options
        asked = lingers and endpoint.original.getsockopt(SOL_SOCKET, SO_LINGER, _LINGER.size)
        is_abrupt = endpoint.unread() or other._held or asked == _LINGER.pack(1, 0)
        if is_abrupt and self.has_peer():
            self._send_on(0)
            self.is_reset, self.lingers = True, False
            other.reset() if other._is_open() else None
        else:
            self._finish()
        self._is_deaf = True


def connect(client: Endpoint, server: Endpoint) -> None:
    first, second = Connection(client), Connection(server)
    first.other, second.other = second, first
    client.role, server.role = first, second
    current.run.rest_on("that what is sent over loopback arrives at once")
