"""TLS on a run's own sockets. OpenSSL uses the descriptor itself, and is never left to wait."""

import sys
from _socket import socket
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, Final

from everypath.languages.python import inputs
from everypath.languages.python.heap.identity import object_number
from everypath.languages.python.memory import granularity
from everypath.languages.python.memory.footprints import LOOKS_AT, STORES
from everypath.languages.python.memory.native_calls import OPAQUE, Uses
from everypath.languages.python.memory.registry import declare, models
from everypath.languages.python.runtime import current
from everypath.languages.python.runtime.operations import Operation
from everypath.languages.python.runtime.resources import per_run
from everypath.languages.python.world.network import buffers, descriptors, socket_objects, waiting
from everypath.languages.python.world.network.descriptions import READABLE, WRITABLE
from everypath.languages.python.world.network.endpoints import Endpoint
from everypath.languages.python.world.network.waiting import Patience, Readiness
from everypath.languages.python.world.unmodelled import on_outside_descriptor
from everypath.model.accesses import WHOLE, Access, Site
from everypath.model.traces import Action

_SUBJECTS: Final = {"do_handshake": "handshake", "write": "write"}
# About what one side sends in a handshake.
_HANDSHAKE: Final = 8_192

# The numbers of the sessions that have been shut down, or have failed. Their calls may not wait.
_ended: set[int] = per_run(set())


@models("_ssl._SSLSocket", "do_handshake read write shutdown")
def _use(site: Site, method: Any, /, *args: Any) -> Any:
    sock, name = method.__self__.owner, method.__name__
    if not isinstance(sock, socket):  # it works on memory
        return OPAQUE(site, method, *args)
    if not (endpoint := socket_objects.endpoint_of(site, sock)):
        is_open = descriptors.is_open(socket.fileno(sock))
        return (on_outside_descriptor if is_open else OPAQUE)(site, method, *args)
    args = tuple(map(inputs.plain, args))
    with endpoint:
        if name == "read" and len(args) == 2:
            views = buffers.writable(args[1:])
            size = args[0] if 0 < args[0] <= len(views[0]) else len(views[0])
            return buffers.fill(site, views, _until_done(site, sock, endpoint, method, size))
        if name == "write" and len(args) == 1:
            args = (buffers.contents(site, args),)
        return _until_done(site, sock, endpoint, method, *args)


# OpenSSL lets any number of threads make sessions from one context.
declare("_ssl._SSLContext", {"_wrap_socket _wrap_bio": Uses(LOOKS_AT, STORES, STORES)})


def _until_done(site: Site, sock: socket, endpoint: Endpoint, method: Any, *args: Any) -> Any:
    errors, run, session = sys.modules["_ssl"], current.run, method.__self__
    own = ((number := object_number(session), WHOLE, True),)
    patience = Patience(socket_objects.patience(site, sock, endpoint))
    # After the handshake, a write only sends, and a read needs a record unless it has one.
    name = method.__name__ if session.version() and number not in _ended else ""
    size = len(args[0]) if name == "write" else 0 if name else _HANDSHAKE

    def footprint() -> Sequence[Access]:
        if name not in ("read", "write"):
            return *own, *endpoint.changing()
        getting = endpoint.getting(sys.maxsize, False, patience.seconds is not None)
        return *own, *(getting if name == "read" else endpoint.putting(size))

    events = READABLE if name == "read" and not session.pending() and patience.seconds != 0 else 0
    if not events:
        run.step(Operation(site, footprint, (), Action.WRITE))
        endpoint.check()
    endpoint.outbox.use_room(size)
    while not events or Readiness([(endpoint, events)], footprint).wait(site, patience.left):
        granularity.doubt(site, own, session)
        _ended.add(number)
        try:
            result = _without_blocking(sock, endpoint, partial(method, *args))
        except (errors.SSLWantReadError, errors.SSLWantWriteError) as error:
            _ended.discard(number)
            if patience.seconds == 0:
                raise
            events = READABLE if type(error) is errors.SSLWantReadError else WRITABLE
            name = name if (name, events) == ("read", READABLE) else ""
            continue
        if result != b"" and method.__name__ != "shutdown":
            _ended.discard(number)
        run.thread.effects += 1
        if args:
            waiting.show(*(("receives", result) if type(result) is bytes else ("sends", *args)))
        return result
    raise TimeoutError(f"The {_SUBJECTS.get(method.__name__, 'read')} operation timed out")


def _without_blocking(sock: socket, endpoint: Endpoint, call: Callable[[], Any]) -> Any:
    if socket.fileno(sock) < 0:
        return call()  # which refuses
    timeout = socket.gettimeout(sock)
    socket.settimeout(sock, 0)
    try:
        return call()
    finally:
        socket.settimeout(sock, timeout)
        endpoint.settle()
