"""Small `sh` scripts that stand on the PATH in place of the awks, and the thread that answers them.

A launcher knows nothing of AWK. It writes its arguments to a file, sends its process id down one
FIFO that all share, and waits on a FIFO of its own. A start costs `sh`, `mkfifo` and the wait.
"""

import os
import re
import shlex
import shutil
import subprocess
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass

from everypath.model.errors import TargetError


@dataclass(frozen=True, slots=True)
class Start:
    """What one launcher was asked to run."""

    pid: int
    name: str
    directory: str
    search_path: str
    arguments: tuple[str, ...]


@contextmanager
def standing_in(
    commands: Mapping[str, Sequence[str]], folder: str, answer: Callable[[Start], str | None]
) -> Iterator[str]:
    """Gives a folder for the PATH, with a launcher for each name.

    A launcher runs the shell code that `answer` returns, or its own command if that is None.
    """
    launchers, inbox = os.path.join(folder, "bin"), os.path.join(folder, "inbox")
    os.mkdir(launchers)
    os.mkdir(inbox)
    requests = os.path.join(inbox, "requests")
    for name, command in commands.items():
        _write_launcher(os.path.join(launchers, name), command, folder, requests)
    os.mkfifo(requests)
    reader = os.open(requests, os.O_RDONLY | os.O_NONBLOCK)
    writer = os.open(requests, os.O_WRONLY)  # so that the reader sees no end between launchers
    os.set_blocking(reader, True)
    thread = threading.Thread(target=_serve, args=(reader, folder, answer), daemon=True)
    keeper = _start_keeper(folder, reader)
    thread.start()
    try:
        yield launchers
    finally:
        # Launchers that have opened the FIFO get an answer. Later ones run the real awk.
        with suppress(OSError):
            os.rename(inbox, f"{inbox}.closed")
        os.close(writer)
        thread.join()
        with keeper:
            keeper.kill()


def unsent_requests(folder: str) -> int:
    """How many launchers could not write their request, as on a full disk."""
    return sum(name.endswith(".wait") for name in os.listdir(folder))


def _start_keeper(folder: str, reader: int) -> subprocess.Popen[bytes]:
    script = os.path.join(os.path.dirname(os.path.abspath(__file__)), "keeper.sh")
    return subprocess.Popen(
        ["/bin/sh", script, standard_program("mv")],
        cwd=folder,
        stdin=subprocess.PIPE,
        stdout=reader,
        start_new_session=True,
    )


def standard_program(name: str) -> str:
    """By its full path, because the suite may change the PATH."""
    path = shutil.which(name, path=os.defpath) or shutil.which(name)
    if path is None:
        raise TargetError(f"{name} was not found, and `cover run` needs it.")
    return path


def _write_launcher(path: str, command: Sequence[str], folder: str, requests: str) -> None:
    words = {
        "PID": [str(os.getpid())],
        "MKFIFO": [standard_program("mkfifo")],
        "FOLDER": [folder],
        "REQUESTS": [requests],
        "NAME": [os.path.basename(path)],
        "AWK": command,
    }
    with open(os.path.join(os.path.dirname(__file__), "launcher.sh"), encoding="ascii") as file:
        script = re.sub(r"@([A-Z]+)@", lambda found: shlex.join(words[found[1]]), file.read())
    with open(path, "wb") as launcher:
        launcher.write(os.fsencode(script))
    os.chmod(path, 0o700)


def _serve(reader: int, folder: str, answer: Callable[[Start], str | None]) -> None:
    with open(reader, "rb") as requests:
        for pid in map(int, requests):
            files, has_code = os.path.join(folder, str(pid)), False
            with suppress(OSError):  # a full disk must not leave the launcher waiting
                has_code = _reply(f"{files}.ask", pid, answer)
            _wake(f"{files}.wait", b"yes\n" if has_code else b"no\n")


def _reply(path: str, pid: int, answer: Callable[[Start], str | None]) -> bool:
    with open(path, "r+b") as file:
        name, directory, search_path, *arguments, _ = os.fsdecode(file.read()).split("\0")
        code = answer(Start(pid, name, directory, search_path, tuple(arguments)))
        if code is not None:
            file.seek(0)
            file.write(os.fsencode(code))
            file.truncate()
    return code is not None


def _wake(path: str, reply: bytes) -> None:
    """The name is freed first, as the launcher may ask again. The keeper knows the new one too."""
    waking = os.path.join(os.path.dirname(path), "waking")
    with suppress(OSError):  # it was killed while it waited
        os.replace(path, waking)
        with open(os.open(waking, os.O_WRONLY | os.O_NONBLOCK), "wb") as fifo:
            fifo.write(reply)
