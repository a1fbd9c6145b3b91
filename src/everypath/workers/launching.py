"""Starts a host's process. The first starts ahead of its job, and loads while the front end does.

This is the first thing that a command imports, so it imports little itself.
"""

import os
import subprocess
import sys
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress

from everypath.workers.pipes import FROM_HOST, Pipes

# Our own folder goes last on the path, for a front end that was not found in the usual places.
_BOOT = (
    "import sys; sys.path.append(sys.argv[1]); from everypath.workers.booting import main; main()"
)
OUR_PARENT = os.path.abspath(__file__).rsplit(os.sep, 3)[0]
_ahead: list["Launch"] = []


class Launch:
    """The descriptors that a host shares with us, and its process unless that is a fork."""

    def __init__(self) -> None:
        self.process: subprocess.Popen[bytes] | None = None
        self.environment: dict[str, str] = {}
        with ExitStack() as held, ExitStack() as passed_on:
            self.recorder = _nameless_file()
            held.callback(os.close, self.recorder)
            ends = []
            for name in Pipes._fields:
                our_end, their_end = os.pipe()[:: 1 if name in FROM_HOST else -1]
                held.callback(os.close, our_end)
                # We keep `cancel` open to read, so that writing to it is safe after the host goes.
                (held if name == "cancel" else passed_on).callback(os.close, their_end)
                ends.append((our_end, their_end))
            self.ours, self.theirs = map(Pipes._make, zip(*ends, strict=True))
            self.held, self.passed_on = held.pop_all(), passed_on.pop_all()


def spawn(hash_seed: str, variables: Mapping[str, str | None], debugger: int | None) -> Launch:
    """A host that waits for its job. `debugger` is the descriptor that one is to write to."""
    wanted = {**os.environ, **variables, "PYTHONHASHSEED": hash_seed}
    environment = {name: value for name, value in wanted.items() if value is not None}
    environment.pop("PYTHONOPTIMIZE", None)  # it would remove the asserts
    debugging = debugger is not None
    if _ahead and _ahead[0].environment == environment and not debugging:
        return _ahead.pop()
    launch = Launch()
    pipes, launch.environment = launch.theirs, environment
    with launch.passed_on, ExitStack() as undone:
        undone.enter_context(launch.held)
        launch.process = subprocess.Popen(
            [sys.executable, "-P", "-c", _BOOT, OUR_PARENT, *map(str, pipes)],
            stdin=None if debugging else subprocess.DEVNULL,
            stdout=debugger if debugging else pipes.output,
            stderr=None if debugging else pipes.output,
            pass_fds=(*pipes, launch.recorder),
            env=environment,
            start_new_session=True,
        )
        undone.pop_all()
    return launch


@contextmanager
def host_ahead() -> Iterator[None]:
    """Have a host ready for the first job that needs nothing unusual. If none does, it is ended."""
    with suppress(OSError):
        for descriptor in range(3):
            os.fstat(descriptor)  # a pipe would take the place of one that is closed
        _ahead.append(spawn(os.environ.get("PYTHONHASHSEED") or "0", {}, None))
    try:
        yield
    finally:
        if _ahead and (process := (unused := _ahead.pop()).process):
            process.kill()
            process.wait()
            unused.held.close()


def _nameless_file() -> int:
    # On a disk that is full, the first write to its mapping would be a SIGBUS.
    if hasattr(os, "memfd_create"):
        return os.memfd_create("everypath")
    from tempfile import TemporaryFile

    with TemporaryFile() as file:
        return os.dup(file.fileno())
