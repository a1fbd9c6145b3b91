"""What the front end and a host say to each other, and how it crosses a pipe."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from os import read, write
from pickle import dumps, loads
from typing import TYPE_CHECKING, TypeAlias

from everypath.model.errors import CaseError
from everypath.model.options import Options
from everypath.model.plans import Plan
from everypath.model.results import Progress, Result
from everypath.model.targets import Target
from everypath.system.secrets.known import Variable, known
from everypath.workers.wants import Want

if TYPE_CHECKING:
    from everypath.languages.python.executor.warming import Needs
    from everypath.model.debug.requests import DebugTrace
    from everypath.search.failures.queries import Answer, Inquiry
    from everypath.search.parallel.coordinator import Recall
    from everypath.search.parallel.messages import Report, WorkUnit
    from everypath.search.replay import Replay, Replayed
    from everypath.workers.manifest import Manifest


@dataclass(frozen=True, slots=True)
class Job:
    target: Target
    options: Options
    directory: str = "."
    hash_seed: int | None = None
    replay: "Replay | None" = None  # do this instead of searching
    debugger: int | None = None  # with a replay: open the debugger, writing to this descriptor
    single: bool = False  # it is an error for the target to name several tests
    done: frozenset[str] = frozenset()  # the tests that an earlier host dealt with
    # The test itself, when the host is to be a fork of the process that holds it.
    function: Callable[..., object] | None = None
    serves: bool = False  # take orders from a coordinator instead of searching alone
    variables: Mapping[str, str | None] = field(default_factory=dict)  # to set, or unset
    # On a cluster: the files that were not sent, each by its path there and at home.
    withheld: dict[str, str] | None = None
    recorder: int = 0  # the descriptor of the file that holds the plan being run
    scratch: str = ""  # an empty folder, which goes when the host does


@dataclass(frozen=True, slots=True)
class Alive:
    """A sign of life: another module is being imported, or another run begins."""


@dataclass(frozen=True, slots=True)
class Loaded:
    names: tuple[str, ...]
    secrets: tuple[Variable, ...]  # those that the import set, to be masked in a crash's output


@dataclass(frozen=True, slots=True)
class Started:
    pid: int


@dataclass(frozen=True, slots=True)
class Needed:
    needs: "Needs"


@dataclass(frozen=True, slots=True)
class Exited:
    """A worker, or the host, has ended. A negative code is the signal that ended it."""

    code: int


@dataclass(frozen=True, slots=True)
class Begin:
    """Fork a worker for this test. Its manifest is to include these modules."""

    name: str
    preloaded_modules: tuple[str, ...]


@dataclass(frozen=True, slots=True)
class Ready:
    """The worker has set its test up."""

    manifest: "Manifest"


@dataclass(frozen=True, slots=True)
class End:
    """The worker is to tear its test down and exit. Given to a host, it ends that."""


@dataclass(frozen=True, slots=True)
class Seen:
    """The answer to a plan, which only the debugger sends."""

    debug_trace: "DebugTrace"


@dataclass(frozen=True, slots=True)
class Refused:
    """An inquiry has no answer, though the worker is well."""

    error: CaseError


Message: TypeAlias = (
    "Alive | Loaded | Needed | Started | Progress | Result | Exited | Ready | _Reply"
)
_Reply: TypeAlias = "Report | Seen | Answer | Replayed | Refused | Want"
Order: TypeAlias = "Begin | WorkUnit | Recall | Plan | Inquiry | Replay | End"

_HEADER = 8


def pack(message: "Message | Order") -> bytes:
    # Built-ins only, bound at import: the tested code may have patched os or pickle by now.
    body = dumps(message)
    return len(body).to_bytes(_HEADER) + body


def send(descriptor: int, message: Message) -> None:
    data = memoryview(pack(message))
    while data:
        data = data[write(descriptor, data) :]


def next_order(descriptor: int) -> Order:
    """Reads no further than its end, since a host and its worker take turns with the pipe."""
    order: Order = loads(_exactly(descriptor, int.from_bytes(_exactly(descriptor, _HEADER))))
    return order


def _exactly(descriptor: int, size: int) -> bytearray:
    data = bytearray()
    while len(data) < size:
        if not (piece := read(descriptor, size - len(data))):
            raise EOFError
        data += piece
    return data


def unpack(buffer: bytearray) -> Iterator[Message]:
    """Take the complete messages off the front of what has been read."""
    while len(buffer) >= (end := _HEADER + int.from_bytes(buffer[:_HEADER])):
        body = buffer[_HEADER:end]
        del buffer[:end]
        message = loads(body)
        if isinstance(message, Loaded):
            known.add(message.secrets)
        yield message
