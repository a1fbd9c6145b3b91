"""The methods of a socket that give it an address, a peer or an option, or ask for one."""

import _socket
from _socket import (
    AF_UNIX,
    SHUT_RD,
    SHUT_WR,
    SO_ACCEPTCONN,
    SO_ERROR,
    SO_RCVBUF,
    SO_SNDBUF,
    SOL_SOCKET,
)
from collections.abc import Callable, Sequence
from errno import ECONNABORTED, ECONNREFUSED, EINPROGRESS, ENOTCONN
from operator import index
from typing import Any

from everypath.languages.python import inputs
from everypath.languages.python.heap.flags import live
from everypath.languages.python.memory.accesses import observe
from everypath.languages.python.memory.registry import declare
from everypath.languages.python.runtime import current
from everypath.languages.python.runtime.operations import Operation
from everypath.languages.python.sandbox.disk import error_of
from everypath.languages.python.world.network import (
    addresses,
    options,
    ports,
    waiting,
)
from everypath.languages.python.world.network.connections import Connection
from everypath.languages.python.world.network.datagrams import Mailbox
from everypath.languages.python.world.network.endpoints import Endpoint, Role
from everypath.languages.python.world.network.listeners import Listener
from everypath.languages.python.world.network.socket_objects import (
    check_addresses,
    on_endpoint,
    patience,
)
from everypath.languages.python.world.unmodelled import on_outside_descriptor
from everypath.model.accesses import Access, Site
from everypath.model.traces import Action


def _bind(site: Site, _method: Any, endpoint: Endpoint, address: Any, /) -> None:
    check_addresses(endpoint)
    ports.bind(site, endpoint, address)


def _listen(site: Site, _method: Any, endpoint: Endpoint, backlog: Any = 128, /) -> None:
    check_addresses(endpoint)
    ports.listen(site, endpoint, max(index(inputs.plain(backlog)), 0))


def _connect(site: Site, method: Any, endpoint: Endpoint, address: Any, /) -> int | None:
    """A TCP socket that does not wait is told only later how it went."""
    check_addresses(endpoint)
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
    options.check_option(args, sets=False)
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
    options.check_option(args, sets=True)
    if name in (SO_SNDBUF, SO_RCVBUF):
        waiting.step(site, lambda: [*endpoint.changing(), endpoint.settings.written])
    else:
        _look(site, lambda: [endpoint.settings.written])
    endpoint.set_option(*args)


declare(
    "_socket.socket",
    {
        "bind": on_endpoint(_bind),
        "listen": on_endpoint(_listen),
        "connect connect_ex": on_endpoint(_connect),
        "shutdown": on_endpoint(_shut_down),
        "getsockname": on_endpoint(_own_name, may_leave=False),
        "getpeername": on_endpoint(_peer_name, may_leave=False),
        "getsockopt": on_endpoint(_get_option, may_leave=False),
        "setsockopt": on_endpoint(_set_option, may_leave=False),
        "sendmsg_afalg": on_outside_descriptor,
    },
)
