"""The methods of a socket. One that the run did not make, or that leaves it, is outside."""

import _socket
from _socket import (
    AF_INET,
    AF_INET6,
    AF_UNIX,
    MSG_DONTWAIT,
    MSG_OOB,
    MSG_PEEK,
    MSG_WAITALL,
    SHUT_RD,
    SHUT_WR,
    SO_ACCEPTCONN,
    SO_ERROR,
    SO_RCVBUF,
    SO_RCVLOWAT,
    SO_RCVTIMEO,
    SO_SNDBUF,
    SO_SNDTIMEO,
    SOCK_DGRAM,
    SOCK_STREAM,
    SOL_SOCKET,
    socket,
)
from collections.abc import Callable, Sequence
from errno import EBADF, ECONNABORTED, ECONNREFUSED, EINPROGRESS, EINVAL, ENOTCONN
from functools import partial
from operator import index
from typing import Any, Final

from everypath.languages.python import inputs
from everypath.languages.python.heap.flags import live
from everypath.languages.python.heap.identity import object_number
from everypath.languages.python.heap.kinds import traits_of
from everypath.languages.python.memory.accesses import invoke, observe, save_for_undo
from everypath.languages.python.memory.registry import Model, declare, models
from everypath.languages.python.runtime import current, readings
from everypath.languages.python.runtime.operations import Operation
from everypath.languages.python.sandbox.disk import error_of
from everypath.languages.python.sandbox.interception import real
from everypath.languages.python.sandbox.notices import notices
from everypath.languages.python.world.network import (
    addresses,
    buffers,
    descriptors,
    pipes,
    ports,
    waiting,
)
from everypath.languages.python.world.network.connections import Connection
from everypath.languages.python.world.network.datagrams import Mailbox
from everypath.languages.python.world.network.endpoints import Endpoint, Role
from everypath.languages.python.world.network.flows import Part
from everypath.languages.python.world.network.listeners import Listener
from everypath.languages.python.world.unmodelled import on_outside_descriptor
from everypath.model.accesses import Access, Site
from everypath.model.limits import LimitKind
from everypath.model.traces import Action

_FAMILIES: Final = AF_INET, AF_INET6, AF_UNIX
_NOT_MODELLED: Final = {SO_RCVTIMEO: "SO_RCVTIMEO", SO_SNDTIMEO: "SO_SNDTIMEO"} | {
    SO_RCVLOWAT: "SO_RCVLOWAT"
}


def _field(sock: socket, name: str, writes: bool) -> Sequence[Access]:
    """The object has a descriptor and a timeout."""
    return (Part((object_number(sock), name)).touched(writes),)


def _touch(site: Site, sock: socket, name: str, *, writes: bool = False) -> None:
    if writes:
        save_for_undo(sock)
    if live.watching:
        observe(f"{site} {name}", partial(_field, sock, name, writes))


def endpoint_of(site: Site, sock: socket) -> Endpoint | None:
    _touch(site, sock, "descriptor")
    number = socket.fileno(sock)
    if descriptors.was_freed(number) or (descriptors.at(number) or Endpoint).is_exposed:
        descriptors.look_up(site, [number] * (number >= 0))
    found = descriptors.at(number)
    return found if type(found) is Endpoint else None


def patience(site: Site, sock: socket, endpoint: Endpoint, flags: int = 0) -> float | None:
    _touch(site, sock, "timeout")
    if timeout := socket.gettimeout(sock):
        return timeout
    return 0 if flags & MSG_DONTWAIT else pipes.patience(site, endpoint)


def _on_endpoint(model: Callable[..., Any], *, may_leave: bool = True) -> Model:
    """The model gets the site, the method, the description, and then the arguments."""

    def use(site: Site, method: Any, /, *args: Any, **kwargs: Any) -> Any:
        if endpoint := endpoint_of(site, method.__self__):
            try:
                with endpoint:
                    return model(site, method, endpoint, *args, **kwargs)
            except ports.Outside:
                pass
        elif not (may_leave and descriptors.is_open(socket.fileno(method.__self__))):
            return invoke(method, args, kwargs)
        return on_outside_descriptor(site, method, *args, **kwargs)

    return use


def _enter(made: socket, peer: Endpoint | None = None) -> Endpoint | None:
    number, facts = socket.fileno(made), [vars(socket)[n].__get__(made) for n in _FACTS]
    endpoint = descriptors.at(number)
    is_known = facts[0] in _FAMILIES and (peer or facts[1] in (SOCK_STREAM, SOCK_DGRAM))
    if type(endpoint) is not Endpoint:
        if current.run.real_time or not (is_known or facts[0] == AF_UNIX):
            return None
        endpoint = descriptors.enter(number, Endpoint(number, facts, peer))
    is_weak = traits_of(made).weak
    descriptors.own(number, made, socket.close, is_weak=is_weak, dies=is_weak)
    return endpoint


_FACTS: Final = "family", "type", "proto"


def _arguments(family: int = -1, type: int = -1, proto: int = -1, fileno: Any = None) -> list[Any]:
    given = list(map(inputs.plain, (family, type, proto)))
    if isinstance(endpoint := descriptors.at(fileno), Endpoint):
        given = [
            own if each == -1 else each for each, own in zip(given, endpoint.facts, strict=True)
        ]
    return [*given, fileno]


@models("_socket", "socket")
@models("_socket.socket", "__init__")
def _make(site: Site, function: Any, /, *args: Any, **kwargs: Any) -> Any:
    *facts, fileno = _arguments(*args, **kwargs)
    if fileno is None:
        descriptors.before_opening(site)
    result = function(*facts, fileno)
    if fileno is None or descriptors.at(fileno):
        _enter(result or function.__self__)
    return result


@models("_socket", "socketpair")
def _make_pair(site: Site, function: Any, /, *args: Any) -> Any:
    descriptors.before_opening(site)
    pair = function(*map(inputs.plain, args))
    if first := _enter(pair[0]):
        for end in filter(None, [first, _enter(pair[1], first)]):
            end.peer_name = ""
    return pair


@models("_socket.socket", "close")
def _close(site: Site, method: Any, /) -> None:
    sock = method.__self__

    def closing() -> Sequence[Access]:
        if (number := socket.fileno(sock)) < 0:
            return _field(sock, "descriptor", False)
        return *_field(sock, "descriptor", True), *descriptors.closing(number)

    save_for_undo(sock)
    waiting.step(site, closing)
    descriptors.close(socket.fileno(sock), method)


@models("_socket.socket", "detach")
def _detach(site: Site, method: Any, /) -> int:
    _touch(site, method.__self__, "descriptor", writes=True)
    descriptors.disown(number := method())
    return int(number)


@models("_socket.socket", "fileno")
def _number(site: Site, method: Any, /) -> int:
    _touch(site, method.__self__, "descriptor")
    descriptors.hand_out(number := method())
    return int(number)


@models("_socket.socket", "gettimeout getblocking")
def _get_timeout(site: Site, method: Any, /) -> Any:
    _touch(site, method.__self__, "timeout")
    return method()


@models("_socket.socket", "settimeout setblocking")
def _set_timeout(site: Site, method: Any, /, *args: Any) -> None:
    sock, args = method.__self__, tuple(map(inputs.plain, args))
    endpoint = endpoint_of(site, sock)
    if len(args) == 1 and readings.trend_of(args[0]) and not args[0] >= 0:
        method(*args)  # a delay can make it negative
    save_for_undo(sock)
    if live.watching:
        observe(site, partial(_setting_timeout, method, endpoint, args))
    method(*args)


def _setting_timeout(
    method: Any, endpoint: Endpoint | None, args: tuple[Any, ...]
) -> Sequence[Access]:
    """Clients set the timeout before each use, which mostly changes nothing."""
    sock, value = method.__self__, readings.plain(args[0]) if args else None
    value = value if method.__name__ == "settimeout" else None if value else 0
    is_open = endpoint is not None and socket.fileno(sock) >= 0
    flips = endpoint and is_open and real.get_blocking(endpoint.own) != (value is None)
    mode = [endpoint.settings.touched(flips)] if endpoint else []
    changes = socket.gettimeout(sock) != value
    return *_field(sock, "timeout", changes), *_field(sock, "descriptor", False), *mode


def _is_named_by_us(endpoint: Endpoint) -> None:
    """With `--outside`, an address is a real one, which other programs may be meant to reach."""
    if notices.allows_outside or endpoint.kind not in (SOCK_STREAM, SOCK_DGRAM):
        raise ports.Outside


def _bind(site: Site, _method: Any, endpoint: Endpoint, address: Any, /) -> None:
    _is_named_by_us(endpoint)
    ports.bind(site, endpoint, address)


def _listen(site: Site, _method: Any, endpoint: Endpoint, backlog: Any = 128, /) -> None:
    _is_named_by_us(endpoint)
    ports.listen(site, endpoint, max(index(inputs.plain(backlog)), 0))


def _connect(site: Site, method: Any, endpoint: Endpoint, address: Any, /) -> int | None:
    """A TCP socket that does not wait is told only later how it went."""
    _is_named_by_us(endpoint)
    is_tcp = endpoint.is_stream and endpoint.family != AF_UNIX
    is_deferred = is_tcp and patience(site, method.__self__, endpoint) == 0
    try:
        if endpoint.is_connecting:
            waiting.step(site, endpoint.renaming)
            error = _end_connecting(endpoint)
        elif (error := ports.connect(site, endpoint, address)) in (0, ECONNREFUSED) and is_deferred:
            if error:
                refused = endpoint.role = Connection(endpoint)
                refused.refuse()
            endpoint.is_connecting, error = True, EINPROGRESS
    except OSError as raised:
        if type(raised) is _socket.gaierror or not (error := raised.errno or 0):
            raise
    if method.__name__ == "connect_ex":
        return error
    if error:
        raise error_of(error)
    return None


def _end_connecting(endpoint: Endpoint) -> int:
    endpoint.is_connecting = False
    if endpoint.role.has_peer():
        return 0
    error = endpoint.role.take_error() or ECONNABORTED
    endpoint.disconnect()
    return error


def _wait_for(
    site: Site, sock: socket, endpoint: Endpoint, size: int, flags: int, call: Callable[[], Any]
) -> Any:
    """With a timeout, CPython polls and then reads the object's descriptor again."""
    seconds = patience(site, sock, endpoint, flags)

    def getting(may_not_wait: bool) -> Sequence[Access]:
        again = _field(sock, "descriptor", False) if seconds else ()
        opens = descriptors.opening() if type(endpoint.role) is Listener else ()
        return *endpoint.getting(size, bool(flags & MSG_PEEK), may_not_wait), *again, *opens

    def checked(result: Any) -> Any:
        if seconds and socket.fileno(sock) < 0:
            raise error_of(EBADF) from None
        return result()

    try:
        return waiting.get(site, endpoint, getting, seconds, partial(checked, call))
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
    site: Site, sock: socket, endpoint: Endpoint, size: int, flags: Any, room: int = 0
) -> tuple[bytes, list[Any], int, Any]:
    """As `recvmsg` gives it."""
    if (flags := index(inputs.plain(flags))) & MSG_OOB:
        current.run.cut(LimitKind.UNMODELLED, "the test uses urgent data")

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
    data, *rest = _wait_for(site, sock, endpoint, size, flags, partial(receive, size))
    is_whole = flags & (MSG_WAITALL | MSG_PEEK) == MSG_WAITALL and endpoint.is_stream
    if is_whole and 0 < len(data) < size and patience(site, sock, endpoint, flags) is None:
        data += _receive(site, sock, endpoint, size - len(data), flags)[0]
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
    if (flags := index(inputs.plain(flags))) & MSG_OOB:
        current.run.cut(LimitKind.UNMODELLED, "the test uses urgent data")
    if endpoint.kind == SOCK_DGRAM and (address is not None or endpoint.target):
        _is_named_by_us(endpoint)
        is_given = address is not None
        target = ports.target(site, endpoint, address, "sendto") if is_given else endpoint.target
        return ports.send(site, endpoint, data, target)
    if address is not None and not endpoint.peer:  # TCP would connect
        raise ports.Outside
    seconds, is_all = patience(site, sock, endpoint, flags), method.__name__ == "sendall"
    send = partial(endpoint.write, flags=flags)
    return waiting.put(site, endpoint, data, seconds, send, is_all=is_all)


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


def _shut_down(site: Site, _method: Any, endpoint: Endpoint, how: Any, /) -> None:
    how = index(inputs.plain(how))
    waiting.step(site, endpoint.shutting, how)
    endpoint.check()
    if type(endpoint.role) is Mailbox and endpoint.family != AF_UNIX and not endpoint.target:
        # Linux refuses, but shuts it all the same.
        endpoint.role.shut_down(how)
        raise error_of(ENOTCONN)
    endpoint.role.shut_down(how)
    if how != SHUT_RD:
        endpoint.outbox.note_end()
    if how != SHUT_WR:
        endpoint.inbox.note_end()
    endpoint.settle()


def _look(site: Site, footprint: Callable[[], Sequence[Access]]) -> None:
    if live.watching:
        observe(site, footprint)


def _own_name(site: Site, _method: Any, endpoint: Endpoint, /) -> Any:
    _look(site, lambda: [endpoint.names.read])
    return addresses.shown(endpoint.family, endpoint.name)


def _peer_name(site: Site, _method: Any, endpoint: Endpoint, /) -> Any:
    _look(site, lambda: [endpoint.names.read, *endpoint.polling(0)])
    if not endpoint.role.has_peer():
        raise error_of(ENOTCONN)
    return addresses.shown(endpoint.family, endpoint.peer_name)


def _get_option(site: Site, _method: Any, endpoint: Endpoint, /, *args: Any) -> Any:
    args = tuple(map(inputs.plain, args))
    if args == (SOL_SOCKET, SO_ERROR):
        current.run.step(Operation(site, endpoint.asking_for_error, (), Action.READ))
        error = endpoint.role.take_error()
        endpoint.settle()
        return error
    _look(site, lambda: [endpoint.settings.read, endpoint.names.read])
    if args == (SOL_SOCKET, SO_ACCEPTCONN):
        return int(type(endpoint.role) is Listener and endpoint.role.is_listening)
    is_unix = endpoint.family == AF_UNIX and type(endpoint.role) is Role
    return (endpoint.socket if is_unix else endpoint.original).getsockopt(*args)


def _set_option(site: Site, _method: Any, endpoint: Endpoint, /, *args: Any) -> None:
    args = tuple([bytes(v) if type(v) is bytearray else inputs.plain(v) for v in args])
    name = args[1] if len(args) > 2 and args[0] == SOL_SOCKET else None
    if name in _NOT_MODELLED:
        current.run.cut(LimitKind.UNMODELLED, f"the test sets {_NOT_MODELLED[name]} on a socket")
    if name in (SO_SNDBUF, SO_RCVBUF):
        waiting.step(site, lambda: [*endpoint.changing(), endpoint.settings.written])
    else:
        _look(site, lambda: [endpoint.settings.written])
    endpoint.set_option(*args)


def _duplicate(site: Site, function: Any, /, number: Any) -> Any:
    if endpoint := descriptors.at(number):
        descriptors.look_up(site, [number])
    descriptors.before_opening(site)
    copy = function(number)
    if endpoint := descriptors.at(number):
        descriptors.enter(copy, endpoint)
    return copy


declare(
    "_socket.socket",
    {
        "bind": _on_endpoint(_bind),
        "listen": _on_endpoint(_listen),
        "connect connect_ex": _on_endpoint(_connect),
        "_accept": _on_endpoint(_accept),
        "recv recvfrom": _on_endpoint(_recv),
        "recv_into recvfrom_into": _on_endpoint(_recv_into),
        "recvmsg recvmsg_into": _on_endpoint(_recvmsg),
        "send sendall": _on_endpoint(_send),
        "sendto": _on_endpoint(_sendto),
        "sendmsg": _on_endpoint(_sendmsg),
        "shutdown": _on_endpoint(_shut_down),
        "getsockname": _on_endpoint(_own_name, may_leave=False),
        "getpeername": _on_endpoint(_peer_name, may_leave=False),
        "getsockopt": _on_endpoint(_get_option, may_leave=False),
        "setsockopt": _on_endpoint(_set_option, may_leave=False),
        "sendmsg_afalg": on_outside_descriptor,
    },
)
declare("_socket", {"dup": _duplicate})
