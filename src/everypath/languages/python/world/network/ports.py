"""Binding, listening and connecting among a run's own sockets."""

import os
from _socket import (
    AF_INET6,
    AF_UNIX,
    IPPROTO_IPV6,
    IPV6_V6ONLY,
    SO_REUSEADDR,
    SO_REUSEPORT,
    SOCK_DGRAM,
    SOCK_STREAM,
    SOL_SOCKET,
    socket,
)
from collections.abc import Hashable, Sequence
from errno import (
    EADDRINUSE,
    ECONNREFUSED,
    EINVAL,
    EISCONN,
    EMSGSIZE,
    ENETUNREACH,
    EPROTOTYPE,
)
from stat import S_IFSOCK, S_ISSOCK
from typing import Any, Final, NamedTuple

from everypath.languages.python import inputs
from everypath.languages.python.runtime import current
from everypath.languages.python.runtime.resources import per_run
from everypath.languages.python.sandbox.disk import decoded, error_of, inode_of
from everypath.languages.python.sandbox.interception import real
from everypath.languages.python.world.network import addresses, buffers, connections, waiting
from everypath.languages.python.world.network.connections import Connection
from everypath.languages.python.world.network.datagrams import Mailbox
from everypath.languages.python.world.network.descriptions import still_open
from everypath.languages.python.world.network.endpoints import Endpoint, Role, own_pair
from everypath.languages.python.world.network.flows import Part
from everypath.languages.python.world.network.listeners import Listener
from everypath.model.accesses import Access, Site
from everypath.model.limits import LimitKind

_LONGEST_DATAGRAM: Final = 65_507


class Outside(Exception):
    """The address may be another program's."""


class Port:
    """A number, or a Unix socket's name, with every socket that has had it."""

    def __init__(self) -> None:
        self.part = Part()
        self.users: list[Endpoint] = []


class Address(NamedTuple):
    key: Hashable
    # A host and a number, or a Unix socket's name.
    name: Any


_ports: dict[Hashable, Port] = per_run({})


def _port(key: Hashable) -> Port:
    return _ports.get(key) or _ports.setdefault(key, Port())


def _inet(endpoint: Endpoint, address: Any, method: str) -> Address:
    place = addresses.parsed(endpoint.family, address, method)
    key = place and (endpoint.kind, place[1])
    if not place or (place[1] and key not in _ports and addresses.is_served(*key)):  # type: ignore[misc]
        raise Outside
    return Address(key, place)


def _unix_name(address: Any, method: str) -> str | bytes:
    addresses.check_form(AF_UNIX, address := inputs.plain(address), method)
    name = os.fsencode(address) if isinstance(address, str) else bytes(address)
    return name if name.startswith(b"\0") else decoded(name)


def target(site: Site, endpoint: Endpoint, address: Any, method: str) -> Address:
    """Where a connection or a datagram is to go."""
    if endpoint.family != AF_UNIX:
        key, (host, number) = _inet(endpoint, address, method)
        return Address(key, (addresses.loopback(host) if _is_any(host) else host, number))
    key = name = _unix_name(address, method)
    is_socket = True
    if isinstance(name, str):
        try:
            status = buffers.call(site, os.stat, name)
        except OSError as error:
            raise error_of(error.errno or EINVAL) from None
        key, is_socket = inode_of(status), S_ISSOCK(status.st_mode)
    if is_socket and key not in _ports:
        raise Outside
    return Address(key, name)


def _is_any(host: str) -> bool:
    return host in addresses.ANY.values()


def _covers(endpoint: Endpoint, host: str) -> bool:
    own = endpoint.name[0]
    if own == "::" and "." in host:
        return not _is_only_v6(endpoint)
    return own == host or (_is_any(own) and ("." in own) == ("." in host))


def _is_only_v6(endpoint: Endpoint) -> bool:
    return bool(endpoint in still_open and endpoint.original.getsockopt(IPPROTO_IPV6, IPV6_V6ONLY))


def _is_listening(endpoint: Endpoint) -> bool:
    return type(endpoint.role) is Listener and endpoint.role.is_listening


def _check_sharing(endpoint: Endpoint, port: Port, *, listens: bool) -> None:
    for other in port.users:
        lingers = type(other.role) is Connection and other.role.lingers
        if type(other.role) is Connection and not all(
            _has(e, SO_REUSEADDR) for e in (endpoint, other)
        ):
            current.run.turn_on(connections.LINGERING)
        if other is endpoint or not (other in still_open or lingers):
            continue
        if not (_covers(other, endpoint.name[0]) or _covers(endpoint, other.name[0])):
            continue
        reuse = [all(_has(each, name) for each in (endpoint, other)) for name in _REUSE]
        if not (reuse[1] or (reuse[0] and not _is_listening(other))):
            raise error_of(EADDRINUSE)
        if type(other.role) is Mailbox or (listens and _is_listening(other)):
            current.run.cut(LimitKind.UNMODELLED, "two sockets share what comes to one port")


_REUSE: Final = SO_REUSEADDR, SO_REUSEPORT


def _has(endpoint: Endpoint, option: int) -> bool:
    value = endpoint.options.get((SOL_SOCKET, option), (0,))[0]
    return any(value) if isinstance(value, bytes) else bool(value)


def _taking(endpoint: Endpoint, port: Port) -> Sequence[Access]:
    ends = [access for other in port.users for access in other.polling(0) if other in still_open]
    return *endpoint.renaming(), port.part.written, *ends


def _take(endpoint: Endpoint, port: Port, name: Any) -> None:
    endpoint.name, endpoint.binding = name, port
    port.users.append(endpoint)
    if endpoint.kind == SOCK_DGRAM:
        _open_mailbox(endpoint)


def _fresh(endpoint: Endpoint, host: str) -> Address:
    if any(port.users and still_open.keys().isdisjoint(port.users) for port in _ports.values()):
        current.run.rest_on("that it does not matter if the system gives out a closed port again")
    while (endpoint.kind, number := addresses.fresh_port()) in _ports:
        pass
    return Address((endpoint.kind, number), (host, number))


def _name_if_unnamed(endpoint: Endpoint, host: str) -> None:
    if endpoint.name is None and endpoint.family != AF_UNIX:
        key, name = _fresh(endpoint, host)
        _take(endpoint, _port(key), name)


def bind(site: Site, endpoint: Endpoint, address: Any) -> None:
    if endpoint.family == AF_UNIX:
        key, name = _make_name(site, endpoint, address)
    else:
        key, name = _inet(endpoint, address, "bind")
        key, name = (key, name) if name[1] else _fresh(endpoint, name[0])
    waiting.step(site, _taking, endpoint, port := _port(key))
    if endpoint.name is not None:
        raise error_of(EINVAL)
    if endpoint.family == AF_UNIX:
        if any(each in still_open for each in port.users) and type(name) is bytes:
            raise error_of(EADDRINUSE)
        port.users.clear()  # a new file may have the inode of one that was removed
    else:
        endpoint.name = name
        try:
            _check_sharing(endpoint, port, listens=False)
        finally:
            endpoint.name = None
    _take(endpoint, port, name)


def _make_name(site: Site, endpoint: Endpoint, address: Any) -> Address:
    name = _unix_name(address, "bind") or b"\0%05x" % addresses.fresh_port()
    if isinstance(name, bytes) or endpoint.name is not None:
        return Address(name, name)
    try:
        buffers.call(site, os.mknod, name, S_IFSOCK | 0o777)
    except OSError as error:
        raise error_of(EADDRINUSE if type(error) is FileExistsError else error.errno or 0) from None
    # At once, so that no other thread finds the file and takes it for another program's.
    _port(key := inode_of(os.stat(name)))
    return Address(key, name)


def listen(site: Site, endpoint: Endpoint, backlog: int) -> None:
    waiting.step(site, endpoint.renaming)
    if not _is_listening(endpoint):
        is_unnamed = endpoint.family == AF_UNIX and endpoint.name is None
        if endpoint.kind != SOCK_STREAM or is_unnamed:
            endpoint.original.listen(backlog)  # which refuses
        if endpoint.peer_name is not None:
            raise error_of(EINVAL)
        _name_if_unnamed(endpoint, addresses.ANY.get(endpoint.family, ""))
        if endpoint.family != AF_UNIX:
            _check_sharing(endpoint, endpoint.binding, listens=True)
        endpoint.role = Listener(endpoint)
    assert type(endpoint.role) is Listener
    endpoint.role.listen(backlog)


def _receiver(endpoint: Endpoint, address: Address) -> Endpoint | None:
    """The socket that is there for a connection or a datagram."""
    for each in _port(address.key).users:
        is_there = each in still_open and (_is_listening(each) or type(each.role) is Mailbox)
        if is_there and (endpoint.family == AF_UNIX or _covers(each, address.name[0])):
            return each
    return None


def reaching(endpoint: Endpoint, address: Address) -> Sequence[Access]:
    port = _port(address.key)
    if receiver := _receiver(endpoint, address):
        own = [endpoint.outbox.end.read, endpoint.inbox.end.read, receiver.inbox.end.read]
        changes = endpoint.renaming() if endpoint.name is None or endpoint.inbox.pending else own
        return *changes, port.part.read, receiver.inbox.tail.written, *receiver.signals()
    return *endpoint.renaming(), port.part.read


def connect(site: Site, endpoint: Endpoint, given: Any) -> int:
    """Returns the error that it ends in, or 0."""
    address = target(site, endpoint, given, "connect")
    waiting.step(site, lambda: [*endpoint.renaming(), *reaching(endpoint, address)])
    if endpoint.kind == SOCK_STREAM and (endpoint.peer or _is_listening(endpoint)):
        return EISCONN
    receiver = _receiver(endpoint, address)
    if endpoint.family == AF_UNIX and (not receiver or receiver.kind != endpoint.kind):
        return EPROTOTYPE if receiver else ECONNREFUSED
    if endpoint.family == AF_INET6 and "." in address.name[0] and _is_only_v6(endpoint):
        return ENETUNREACH
    if endpoint.kind == SOCK_STREAM and not receiver:
        return ECONNREFUSED
    if endpoint.family != AF_UNIX:
        _name_if_unnamed(endpoint, host := addresses.loopback(address.name[0]))
        endpoint.name = (host, endpoint.name[1]) if _is_any(endpoint.name[0]) else endpoint.name
    endpoint.peer_name = receiver.name if receiver and endpoint.family == AF_UNIX else address.name
    if receiver and endpoint.kind == SOCK_STREAM:
        _queue(endpoint, receiver)
    else:
        endpoint.target = address
        _open_mailbox(endpoint)
    return 0


def _open_mailbox(endpoint: Endpoint) -> Mailbox:
    if type(endpoint.role) is not Mailbox:
        endpoint.role = Mailbox(endpoint)
    return endpoint.role


def _queue(client: Endpoint, listener: Endpoint) -> None:
    number = socket(*listener.facts).detach()
    real.set_blocking(number, True)
    server = Endpoint(number, listener.facts, client)
    real.close(number)
    server.name, server.peer_name = client.peer_name, client.name or ""
    for option, values in listener.options.items():
        server.set_option(*option, *values)
    if client.family == AF_UNIX:
        list(map(Endpoint.swap, (client, server), own_pair()))
        client.role = Role(client)
        client.role.resize()
        server.role.resize()
    else:
        connections.connect(client, server)
        listener.binding.users.append(server)
    assert type(listener.role) is Listener
    listener.role.add(server)


def send(site: Site, endpoint: Endpoint, data: bytes, address: Address) -> int:
    """One datagram."""
    waiting.step(site, reaching, endpoint, address)
    is_unix = endpoint.family == AF_UNIX
    if not is_unix and (len(data) > _LONGEST_DATAGRAM or not address.name[1]):
        raise error_of(EMSGSIZE if address.name[1] else EINVAL)
    _name_if_unnamed(endpoint, addresses.ANY.get(endpoint.family, ""))
    mailbox, sender = _open_mailbox(endpoint), endpoint.name
    try:
        mailbox.before_send()
    finally:
        endpoint.settle()
    if not is_unix and _is_any(sender[0]):
        sender = addresses.loopback(address.name[0]), sender[1]
    receiver = _receiver(endpoint, address)
    if receiver and type(receiver.role) is Mailbox and receiver.peer_name in (None, sender):
        receiver.role.deliver(data, sender)
    elif is_unix:
        raise error_of(ECONNREFUSED)
    elif endpoint.peer_name == address.name:
        mailbox.refuse()
    waiting.show("sends", data)
    return len(data)
