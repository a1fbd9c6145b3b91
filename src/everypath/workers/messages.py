"""What the front end and a host say to each other, and how it crosses a pipe."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from os import write
from pickle import dumps, loads
from typing import TypeAlias

from everypath.model.results import Progress, Result
from everypath.model.targets import Options, Target
from everypath.search.cases import Case


@dataclass(frozen=True, slots=True)
class Job:
    target: Target
    options: Options
    directory: str = "."
    hash_seed: int | None = None
    case: Case | None = None  # replay this instead of searching
    debugger: int | None = None  # with a case: open the debugger, writing to this descriptor
    single: bool = False  # it is an error for the target to name several tests
    done: frozenset[str] = frozenset()  # the tests that an earlier host dealt with
    # The test itself, when the host is to be a fork of the process that holds it.
    function: Callable[..., object] | None = None


@dataclass(frozen=True, slots=True)
class Alive:
    """A sign of life: another module is being imported, or another run begins."""


@dataclass(frozen=True, slots=True)
class Loaded:
    names: tuple[str, ...]


@dataclass(frozen=True, slots=True)
class Started:
    pid: int


@dataclass(frozen=True, slots=True)
class Exited:
    """A worker, or the host, has ended. A negative code is the signal that ended it."""

    code: int


Message: TypeAlias = Alive | Loaded | Started | Progress | Result | Exited

_HEADER = 8


def send(descriptor: int, message: Message) -> None:
    # Built-ins only, bound at import: the tested code may have patched os or pickle by now.
    body = dumps(message)
    data = memoryview(len(body).to_bytes(_HEADER) + body)
    while data:
        data = data[write(descriptor, data) :]


def unpack(buffer: bytearray) -> Iterator[Message]:
    """Take the complete messages off the front of what has been read."""
    while len(buffer) >= (end := _HEADER + int.from_bytes(buffer[:_HEADER])):
        body = buffer[_HEADER:end]
        del buffer[:end]
        yield loads(body)
