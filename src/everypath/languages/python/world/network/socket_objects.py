"""A socket object: its making and closing, and the descriptor and timeout that it holds."""

from _socket import (
    AF_INET,
    AF_INET6,
    AF_UNIX,
    MSG_DONTWAIT,
    SOCK_DGRAM,
    SOCK_STREAM,
    socket,
)
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, Final

from everypath.languages.python import inputs
from everypath.languages.python.heap.flags import live
from everypath.languages.python.heap.identity import object_number
from everypath.languages.python.memory.accesses import invoke, observe, save_for_undo
from everypath.languages.python.memory.registry import Model, declare, models
from everypath.languages.python.runtime import current, readings
from everypath.languages.python.sandbox.interception import real
from everypath.languages.python.sandbox.notices import notices
from everypath.languages.python.world.network import (
    descriptors,
    owners,
    pipes,
    ports,
    waiting,
)
from everypath.languages.python.world.network.endpoints import Endpoint
from everypath.languages.python.world.network.flows import Part
from everypath.languages.python.world.unmodelled import on_outside_descriptor
from everypath.model.accesses import Access, Site

_FAMILIES: Final = AF_INET, AF_INET6, AF_UNIX
_FACTS: Final = "family", "type", "proto"


def check_addresses(endpoint: Endpoint) -> None:
    """With `--outside`, an address is a real one, which other programs may be meant to reach."""
    if notices.allows_outside or endpoint.kind not in (SOCK_STREAM, SOCK_DGRAM):
        raise ports.Outside


def field(sock: socket, name: str, writes: bool) -> Sequence[Access]:
    """The object has a descriptor and a timeout."""
    return (Part((object_number(sock), name)).touched(writes),)


def _touch(site: Site, sock: socket, name: str, *, writes: bool = False) -> None:
    if writes:
        save_for_undo(sock)
    if live.watching:
        observe(f"{site} {name}", partial(field, sock, name, writes))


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


def on_endpoint(model: Callable[..., Any], *, may_leave: bool = True) -> Model:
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
    owners.add(made, socket.detach, unseen=number)
    return endpoint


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
            return field(sock, "descriptor", False)
        return *field(sock, "descriptor", True), *descriptors.closing(number)

    save_for_undo(sock)
    waiting.step(site, closing)
    owners.remove(sock)
    descriptors.close(socket.fileno(sock), method)


@models("_socket.socket", "detach")
def _detach(site: Site, method: Any, /) -> int:
    _touch(site, method.__self__, "descriptor", writes=True)
    owners.remove(method.__self__)
    return int(method())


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
    return *field(sock, "timeout", changes), *field(sock, "descriptor", False), *mode


def _duplicate(site: Site, function: Any, /, number: Any) -> Any:
    if endpoint := descriptors.at(number):
        descriptors.look_up(site, [number])
    descriptors.before_opening(site)
    copy = function(number)
    if endpoint := descriptors.at(number):
        descriptors.enter(copy, endpoint)
    return copy


declare("_socket", {"dup": _duplicate})
