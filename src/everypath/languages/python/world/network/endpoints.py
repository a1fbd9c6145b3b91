"""A socket as a description.

Once it is put to use, its descriptor is swapped for one end of a Unix pair, so C code such as TLS
works on it. The model has the other end, or gives it to the peer. Options stay on the original.
"""

import _socket
from _socket import (
    AF_UNIX,
    MSG_DONTWAIT,
    SHUT_WR,
    SO_ERROR,
    SO_RCVBUF,
    SO_SNDBUF,
    SOCK_STREAM,
    SOL_SOCKET,
    socket,
    socketpair,
)
from collections.abc import Sequence
from functools import partial
from typing import Any, Final

from everypath.languages.python.sandbox.interception import real
from everypath.languages.python.world.network.descriptions import Description, own_copy
from everypath.languages.python.world.network.flows import Part
from everypath.model.accesses import Access

# About the most that the loopback interface delivers at once.
_SEGMENT: Final = 32_768
_NO_SIGNAL: Final = getattr(_socket, "MSG_NOSIGNAL", 0)


def socket_on(descriptor: int, family: int, kind: int, protocol: int = 0) -> socket:
    """It has no timeout, whatever the default, and the descriptor's mode stays as it is."""
    blocks = real.get_blocking(descriptor)
    made = socket(family, kind, protocol, descriptor)
    made.settimeout(None)
    real.set_blocking(descriptor, blocks)
    return made


def own_pair(kind: int = SOCK_STREAM) -> list[socket]:
    ends = [end.detach() for end in socketpair(AF_UNIX, kind)]
    pair = [socket_on(own_copy(end), AF_UNIX, kind) for end in ends]
    list(map(real.close, ends))
    for end in pair:
        end.setblocking(True)
    return pair


class Role:
    """What a socket has been put to use as. This one adds nothing to what the kernel does."""

    def __init__(self, endpoint: "Endpoint") -> None:
        self.endpoint = endpoint

    def carry(self) -> None:
        """A call has been made on the socket."""

    def resize(self) -> None:
        """The size of a buffer has been set."""
        if size := self.endpoint.option(SOL_SOCKET, SO_SNDBUF):
            self.endpoint.socket.setsockopt(SOL_SOCKET, SO_SNDBUF, size // 2)

    def has_cargo(self) -> bool:
        """Whether the socket has been written to since then."""
        return False

    def unread(self) -> int:
        return Description.unread(self.endpoint)

    def as_shown(self, events: int) -> int:
        return events

    def before_send(self) -> None:
        """It may raise an error that was waiting."""

    def take_error(self) -> int:
        return self.endpoint.socket.getsockopt(SOL_SOCKET, SO_ERROR)

    def has_peer(self) -> bool:
        return self.endpoint.peer_name is not None

    def shut_down(self, how: int) -> None:
        self.endpoint.socket.shutdown(how)

    def closing(self) -> Sequence[Access]:
        """What closing the socket touches, besides its own flows."""
        return ()

    def release(self) -> None:
        """The socket is closed."""


class Endpoint(Description):
    def __init__(self, descriptor: int, facts: Sequence[int], peer: "Endpoint | None" = None):
        """`facts` are its family, type and protocol."""
        super().__init__(descriptor, peer)
        self.facts = self.family, self.kind, _ = tuple(facts)
        self.socket = self.original = socket_on(self.own, *facts)
        self.is_stream = self.kind == SOCK_STREAM
        self.piece = _SEGMENT if self.is_stream else self.piece
        self.keeps_writers_out = self.family != AF_UNIX
        self.role = Role(self)
        self.name: Any = None
        self.peer_name: Any = None
        # The arguments of each `setsockopt`, by level and option.
        self.options: dict[tuple[int, int], tuple[Any, ...]] = {}
        self.names = Part()
        # The port that it is bound to, and the address that its datagrams go to.
        self.binding: Any = None
        self.target: Any = None
        # It did not wait for its connection, and has not been told how that went.
        self.is_connecting = False

    def __repr__(self) -> str:
        return f"{super().__repr__()} {self.facts}"

    def swap(self, end: socket) -> None:
        """From now on it is that end of a pair."""
        action = partial(self._swap, end)
        for poller in self.pollers:
            action = partial(poller.around_swap, self, action)
        action()

    def _swap(self, end: socket) -> None:
        if self.original is self.socket:
            self.original = socket_on(own_copy(self.own), *self.facts)
        real.set_blocking(end.fileno(), real.get_blocking(self.own))
        for number in self.own, *self.numbers:
            real.dup2(end.fileno(), number, real.get_inheritable(number))
        end.close()

    def disconnect(self) -> None:
        self.swap(socket_on(own_copy(self.original.fileno()), *self.facts))
        self.role, self.peer, self.peer_name = Role(self), None, None
        self.settle()

    def set_option(self, *args: Any) -> None:
        self.original.setsockopt(*args)
        self.options[args[0], args[1]] = args[2:]
        if args[:2] == (SOL_SOCKET, SO_SNDBUF):
            self.outbox.use_room()
        if args[0] == SOL_SOCKET and args[1] in (SO_SNDBUF, SO_RCVBUF):
            self.role.resize()
            self.inbox.use_room()

    def option(self, level: int, name: int) -> int:
        return self.original.getsockopt(level, name) if (level, name) in self.options else 0

    def release(self) -> None:
        self.role.release()
        super().release()
        self.role.carry()

    def discard(self) -> None:
        self.socket.close()
        self.original.close()

    def unread(self) -> int:
        return self.role.unread()

    def as_shown(self, events: int) -> int:
        return self.role.as_shown(events)

    def settle(self) -> None:
        self.role.carry()
        super().settle()

    def is_as_left(self) -> bool:
        return super().is_as_left() and not self.role.has_cargo()

    def write(self, data: memoryview, flags: int = 0) -> int:
        self.role.before_send()
        return self.socket.send(data, flags | MSG_DONTWAIT | _NO_SIGNAL)

    def closing(self) -> Sequence[Access]:
        binding = [self.binding.part.written] if self.binding else []
        return *super().closing(), *binding, *self.role.closing()

    def renaming(self) -> Sequence[Access]:
        return *self.changing(), self.names.written

    def shutting(self, how: int) -> Sequence[Access]:
        if how != SHUT_WR or not (self.peer and self.numbers):
            return self.changing()
        return *self.polling(0), self.outbox.end.written, *self.signals(), *self.peer.signals()

    def asking_for_error(self) -> Sequence[Access]:
        return self.changing() if self.has_error() or not self.peer else self.polling(0)
