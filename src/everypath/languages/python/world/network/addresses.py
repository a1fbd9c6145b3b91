"""The addresses of a run's own sockets. They exist only in the run, so no program can meet one."""

from _socket import AF_INET, AF_INET6, AF_UNIX, SOCK_STREAM, getaddrinfo, socket
from errno import EBADF
from functools import cache
from os import O_CLOEXEC, O_RDONLY
from typing import Any, Final

from everypath.languages.python import inputs
from everypath.languages.python.heap.flags import Unobserved
from everypath.languages.python.runtime import current
from everypath.languages.python.runtime.resources import per_run
from everypath.languages.python.sandbox.disk import decoded
from everypath.languages.python.sandbox.interception import real
from everypath.languages.python.sandbox.leaving import needs_a_name_server

# A host in its numeric form, and a port. An IPv4 host is written so on an IPv6 socket too.
Place = tuple[str, int]

ANY: Final = {AF_INET: "0.0.0.0", AF_INET6: "::"}
_MAPPED: Final = "::ffff:"
_FIRST_PORT, _PORTS, _PORTS_PER_THREAD = 32_768, 28_000, 499
_LISTENING: Final = "0A"

# By thread: how many ports it has been given.
_given: dict[int, int] = per_run({})


def parsed(family: int, address: Any, method: str) -> Place | None:
    """None if it is not on the loopback interface."""
    address = tuple(map(inputs.plain, address)) if type(address) is tuple else address
    host = address[0] if isinstance(address, tuple) and address else None
    name = decoded(bytes(host) if type(host) is bytearray else host or "")
    if isinstance(name, str) and (name == "<broadcast>" or needs_a_name_server(name)):
        return None
    check_form(family, address, method)
    numeric = _numeric(family, name).removeprefix(_MAPPED) if name else ANY[family]
    is_local = numeric.startswith("127.") or numeric in ("::1", *ANY.values())
    return (numeric, int(address[1])) if is_local else None


def check_form(family: int, address: Any, method: str) -> None:
    """A closed socket raises what any would about its argument, and can reach nothing."""
    try:
        with Unobserved():
            getattr(closed(family), method)(*[b""] * (method == "sendto"), address)
    except OSError as error:
        if error.errno != EBADF:
            raise


@cache
def closed(family: int) -> socket:
    made = socket(family)
    made.settimeout(None)
    made.close()
    return made


@cache
def _numeric(family: int, host: str) -> str:
    with Unobserved():
        return str(getaddrinfo(host.encode(), None, family)[0][4][0])


def shown(family: int, place: Any) -> Any:
    """As a socket of that family gives it."""
    if family == AF_UNIX:
        return place or ""
    host, port = place or (ANY[family], 0)
    return (host, port) if family == AF_INET else (_MAPPED * ("." in host) + host, port, 0, 0)


def loopback(host: str) -> str:
    """The host that a packet for this one comes from."""
    return "127.0.0.1" if "." in host else "::1"


def fresh_port() -> int:
    """It does not depend on how threads interleave."""
    thread = current.run.thread
    count = _given[thread.number] = _given.get(thread.number, 0) + 1
    return _FIRST_PORT + (thread.number * _PORTS_PER_THREAD + count) % _PORTS


@cache
def is_served(kind: int, port: int) -> bool:
    """Whether another program may have that port. The system's tables say, with nothing sent."""
    name = "tcp" if kind == SOCK_STREAM else "udp"
    tables = _table(name), _table(f"{name}6")
    rows = [line.split() for table in tables for line in table[1:]]
    used = [row[1] for row in rows if row[3] == _LISTENING or kind != SOCK_STREAM]
    return not tables[0] or any(each.endswith(f":{port:04X}") for each in used)


def _table(name: str) -> list[str]:
    try:
        listing = real.open(f"/proc/net/{name}", O_RDONLY | O_CLOEXEC)
    except OSError:
        return []
    text = b"".join(iter(lambda: real.read(listing, 1 << 16), b""))
    real.close(listing)
    return decoded(text).splitlines()
