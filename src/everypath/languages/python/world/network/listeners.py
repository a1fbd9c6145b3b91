"""A socket that listens. It is readable while a connection waits to be accepted."""

from _socket import MSG_DONTWAIT, SHUT_WR, SO_SNDBUF, SOL_SOCKET
from collections import deque
from collections.abc import Sequence
from errno import EAGAIN, EINVAL
from typing import Final

from everypath.languages.python.runtime import current
from everypath.languages.python.sandbox.disk import error_of
from everypath.languages.python.world.network.connections import Connection
from everypath.languages.python.world.network.descriptions import at_end_of_run, still_open
from everypath.languages.python.world.network.endpoints import Endpoint, Role, own_pair
from everypath.model.accesses import Access
from everypath.model.limits import LimitKind

_LONGEST_BACKLOG: Final = 4_096


class Listener(Role):
    def __init__(self, endpoint: Endpoint) -> None:
        super().__init__(endpoint)
        near, self._far = own_pair()
        at_end_of_run.append(self._far.close)
        # With its buffer full it is never writable, as a real one is not.
        near.setsockopt(SOL_SOCKET, SO_SNDBUF, 1)
        near.send(bytes(1 << 16), MSG_DONTWAIT)
        endpoint.swap(near)
        endpoint.is_stream = False
        self._queue: deque[Endpoint] = deque()
        self._backlog = 0
        self.is_listening = True

    def listen(self, backlog: int) -> None:
        self._backlog = min(backlog, _LONGEST_BACKLOG)

    def resize(self) -> None:
        """The size is for those that it accepts."""

    def unread(self) -> int:
        return len(self._queue)

    def add(self, server: Endpoint) -> None:
        if len(self._queue) > self._backlog:
            message = "more connections wait to be accepted than the backlog allows"
            current.run.cut(LimitKind.UNMODELLED, message)
        server.__enter__()
        if self._queue:  # each connection is an edge for epoll
            self.endpoint.socket.recv(1, MSG_DONTWAIT)
        self._far.send(b".")
        self._queue.append(server)
        self.endpoint.settle()

    def accept(self) -> Endpoint:
        """The caller leaves it once it has a number."""
        if not self._queue:
            raise error_of(EAGAIN if self.is_listening else EINVAL)
        if len(self._queue) == 1:
            self.endpoint.socket.recv(1, MSG_DONTWAIT)
        return self._queue.popleft()

    def before_send(self) -> None:
        self.endpoint.original.send(b"", MSG_DONTWAIT)

    def take_error(self) -> int:
        return 0

    def shut_down(self, how: int) -> None:
        if how != SHUT_WR and self.is_listening:
            self.release()
            self.endpoint.socket.shutdown(how)
            self._far.recv(1 << 16, MSG_DONTWAIT)
            self._far.close()
            self.endpoint.inbox.note_end()
        elif not self.is_listening:
            self.endpoint.original.shutdown(how)

    def closing(self) -> Sequence[Access]:
        return [access for server in self._queue for access in server.changing()]

    def release(self) -> None:
        """Those that were never accepted are reset."""
        self.is_listening = False
        while self._queue:
            server = self._queue.popleft()
            if type(server.role) is Connection and server.peer in still_open:
                server.role.other.reset()
                server.role.is_reset = True
            server.__exit__()
