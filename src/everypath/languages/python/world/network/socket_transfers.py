"""The methods of a socket that send, receive or accept."""

import _socket
from _socket import (
    AF_UNIX,
    MSG_DONTWAIT,
    MSG_PEEK,
    MSG_WAITALL,
    SOCK_DGRAM,
    socket,
)
from collections.abc import Callable, Sequence
from errno import EBADF, EINVAL
from functools import partial
from operator import index
from typing import Any

from everypath.languages.python import inputs
from everypath.languages.python.memory.registry import declare
from everypath.languages.python.runtime import current
from everypath.languages.python.sandbox.disk import error_of
from everypath.languages.python.sandbox.interception import real
from everypath.languages.python.world.network import (
    addresses,
    buffers,
    descriptors,
    options,
    ports,
    waiting,
)
from everypath.languages.python.world.network.connections import Connection
from everypath.languages.python.world.network.datagrams import Mailbox
from everypath.languages.python.world.network.endpoints import Endpoint
from everypath.languages.python.world.network.listeners import Listener
from everypath.languages.python.world.network.socket_objects import (
    check_addresses,
    field,
    on_endpoint,
    patience,
)
from everypath.model.accesses import Access, Site
from everypath.model.limits import LimitKind


def _wait_for(
    site: Site,
    sock: socket,
    endpoint: Endpoint,
    size: int,
    flags: int,
    call: Callable[[], Any],
    *,
    is_begun: bool = False,
) -> Any:
    """With a timeout, CPython polls and then reads the object's descriptor again."""
    seconds = patience(site, sock, endpoint, flags)

    def getting(may_not_wait: bool) -> Sequence[Access]:
        again = field(sock, "descriptor", False) if seconds else ()
        opens = descriptors.opening() if type(endpoint.role) is Listener else ()
        return *endpoint.getting(size, bool(flags & MSG_PEEK), may_not_wait), *again, *opens

    def checked(result: Any) -> Any:
        if seconds and socket.fileno(sock) < 0:
            raise error_of(EBADF) from None
        return result()

    try:
        return waiting.get(
            site, endpoint, getting, seconds, partial(checked, call), is_begun=is_begun
        )
    except TimeoutError:
        checked(tuple)
        raise


def _accept(site: Site, method: Any, endpoint: Endpoint, /) -> Any:
    def accept() -> Any:
        if type(endpoint.role) is not Listener:
            raise error_of(EINVAL)
        server = endpoint.role.accept()
        descriptors.enter(number := real.dup(server.own), server)
        server.__exit__()
        return number, addresses.shown(server.family, server.peer_name)

    if type(endpoint.role) is not Listener and not endpoint.is_stream:
        return endpoint.original._accept()  # type: ignore[attr-defined]
    if type(endpoint.role) is not Listener:
        waiting.step(site, endpoint.changing)
        if type(endpoint.role) is not Listener:
            raise error_of(EINVAL)
    return _wait_for(site, method.__self__, endpoint, 1, 0, accept)


def _receive(
    site: Site,
    sock: socket,
    endpoint: Endpoint,
    size: int,
    flags: Any,
    room: int = 0,
    *,
    is_begun: bool = False,
) -> tuple[bytes, list[Any], int, Any]:
    """As `recvmsg` gives it."""
    options.check_flags(flags := index(inputs.plain(flags)))

    def receive(size: int) -> Any:
        role, sender = endpoint.role, endpoint.peer_name if endpoint.family == AF_UNIX else None
        if type(role) is Mailbox:
            role.before_send()
        own = endpoint.original if type(role) is Listener else endpoint.socket
        try:
            data, *rest, _ = own.recvmsg(size, room, flags & ~MSG_WAITALL | MSG_DONTWAIT)
        except ConnectionResetError as error:
            raise role.translated(error) if type(role) is Connection else error from None
        if type(role) is Mailbox:
            sender = role.sender(peeks=bool(flags & MSG_PEEK))
        waiting.show("receives", data)
        return data, *rest, (sender and addresses.shown(endpoint.family, sender)) or None

    if type(endpoint.role) is Listener or (not size and endpoint.is_stream):
        return receive(size)  # type: ignore[no-any-return]
    data, *rest = _wait_for(
        site, sock, endpoint, size, flags, partial(receive, size), is_begun=is_begun
    )
    is_whole = flags & (MSG_WAITALL | MSG_PEEK) == MSG_WAITALL and endpoint.is_stream
    if is_whole and 0 < len(data) < size and patience(site, sock, endpoint, flags) is None:
        try:  # noqa: SIM105 - `suppress` would be observed
            data += _receive(site, sock, endpoint, size - len(data), flags, is_begun=True)[0]
        except waiting.CutShort:
            pass
    return data, *rest


def _recv(site: Site, method: Any, endpoint: Endpoint, size: Any, flags: Any = 0, /) -> Any:
    name, size = method.__name__, index(inputs.plain(size))
    if size < 0 or (not size and name == "recv"):
        return method(size)
    data, _, _, sender = _receive(site, method.__self__, endpoint, size, flags)
    return data if name == "recv" else (data, sender)


def _recv_into(
    site: Site, method: Any, endpoint: Endpoint, /, buffer: Any, nbytes: Any = 0, flags: Any = 0
) -> Any:
    views, size = buffers.writable([buffer]), index(inputs.plain(nbytes))
    if not 0 <= size <= len(views[0]) or not views[0]:
        return getattr(endpoint.socket, method.__name__)(buffer, size, MSG_DONTWAIT)
    data, _, _, sender = _receive(site, method.__self__, endpoint, size or len(views[0]), flags)
    length = buffers.fill(site, views, data)
    return length if method.__name__ == "recv_into" else (length, sender)


def _recvmsg(
    site: Site, method: Any, endpoint: Endpoint, into: Any, room: Any = 0, flags: Any = 0, /
) -> Any:
    views = buffers.writable(into) if method.__name__ == "recvmsg_into" else None
    size = index(inputs.plain(into)) if views is None else sum(map(len, views))
    if size < 0:
        return method(size)
    data, *rest = _receive(site, method.__self__, endpoint, size, flags, inputs.plain(room))
    return data if views is None else buffers.fill(site, views, data), *rest


def _transmit(
    site: Site, method: Any, endpoint: Endpoint, parts: Any, flags: Any, address: Any = None
) -> int:
    data, sock = buffers.contents(site, parts), method.__self__
    options.check_flags(flags := index(inputs.plain(flags)))
    if endpoint.kind == SOCK_DGRAM and (address is not None or endpoint.target):
        check_addresses(endpoint)
        is_given = address is not None
        target = ports.target(site, endpoint, address, "sendto") if is_given else endpoint.target
        return ports.send(site, endpoint, data, target)
    if address is not None and not endpoint.peer:  # TCP would connect
        raise ports.Outside
    seconds, is_all = patience(site, sock, endpoint, flags), method.__name__ == "sendall"
    send = partial(endpoint.write, flags=flags)
    signals = not flags & getattr(_socket, "MSG_NOSIGNAL", 0)
    return waiting.put(site, endpoint, data, seconds, send, is_all=is_all, may_signal=signals)


def _send(site: Site, method: Any, endpoint: Endpoint, data: Any, flags: Any = 0, /) -> int | None:
    length = _transmit(site, method, endpoint, [data], flags)
    return length if method.__name__ == "send" else None


def _sendto(site: Site, method: Any, endpoint: Endpoint, /, *args: Any) -> Any:
    if len(args) not in (2, 3) or args[-1] is None:
        return socket.sendto(addresses.closed(endpoint.family), *args)
    return _transmit(site, method, endpoint, args[:1], args[1] if len(args) > 2 else 0, args[-1])


def _sendmsg(
    site: Site,
    method: Any,
    endpoint: Endpoint,
    parts: Any,
    extras: Any = (),
    flags: Any = 0,
    address: Any = None,
    /,
) -> int:
    if list(extras):
        current.run.cut(LimitKind.UNMODELLED, "the test sends ancillary data")
    return _transmit(site, method, endpoint, buffers.call(site, list, parts), flags, address)


declare(
    "_socket.socket",
    {
        "_accept": on_endpoint(_accept),
        "recv recvfrom": on_endpoint(_recv),
        "recv_into recvfrom_into": on_endpoint(_recv_into),
        "recvmsg recvmsg_into": on_endpoint(_recvmsg),
        "send sendall": on_endpoint(_send),
        "sendto": on_endpoint(_sendto),
        "sendmsg": on_endpoint(_sendmsg),
    },
)
