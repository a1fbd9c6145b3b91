"""Runs a program in our place: with our streams, environment, signals and, in the end, status."""

import os
import resource
import signal
import subprocess
from collections.abc import Sequence
from contextlib import suppress
from typing import Final

from everypath.model.errors import TargetError

_PASSED_ON: Final = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGQUIT)


def run(command: Sequence[str], *, executable: str = "", first: str = "") -> int:
    """After Ctrl-C, waits for the program to end, and raises KeyboardInterrupt."""
    environment = given_environment()
    if first:
        environment["PATH"] = first + os.pathsep + environment.get("PATH", os.defpath)
    child: subprocess.Popen[bytes] | None = None
    received: list[int] = []

    def pass_on(number: int, frame: object) -> None:
        received.append(number)
        if number == signal.SIGINT:
            # A terminal has sent it to the program too, and a second could cut its cleaning short.
            signal.alarm(1)
        elif child is not None:
            child.send_signal(signal.SIGINT if number == signal.SIGALRM else number)

    handled = [n for n in (*_PASSED_ON, signal.SIGALRM) if signal.getsignal(n) != signal.SIG_IGN]
    before = {number: signal.signal(number, pass_on) for number in handled}
    try:
        child = subprocess.Popen(
            command, executable=executable or None, env=environment, close_fds=False
        )
        for early in list(received):
            child.send_signal(early)
        status = child.wait()
    except OSError as error:
        raise TargetError(f"{command[0]} cannot be run: {error.strerror}.") from None
    finally:
        if received:
            signal.alarm(0)
        for number, handler in before.items():
            signal.signal(number, handler)
    if signal.SIGINT in received:
        raise KeyboardInterrupt
    return status


def end_like(status: int) -> int:
    """Die of the signal that the program died of, if any. Otherwise, return its status."""
    if status < 0:
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        with suppress(OSError):  # SIGKILL has no handler to reset
            signal.signal(-status, signal.SIG_DFL)
        signal.raise_signal(-status)
    return status if status >= 0 else 128 - status


def given_environment() -> dict[str, str]:
    """In the C locale, Python sets LC_CTYPE to UTF-8. That would change what gawk prints."""
    environment = dict(os.environ)
    if "LC_CTYPE" in environment:
        with suppress(OSError), open("/proc/self/environ", "rb") as file:
            given = dict(
                os.fsdecode(entry).partition("=")[::2] for entry in file.read().split(b"\0")
            )
            del environment["LC_CTYPE"]
            environment |= {name: given[name] for name in given.keys() & {"LC_CTYPE"}}
    return environment
