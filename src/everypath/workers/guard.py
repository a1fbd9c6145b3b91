"""A process that ends a host's whole group if the front end goes away without doing so."""

import os
import signal
import sys
from contextlib import suppress
from typing import NoReturn

from everypath.workers.launching import OUR_PARENT
from everypath.workers.scratch import remove_scratch

# A shell does the waiting, since a fork of a large process costs milliseconds.
_WAITING = 'read -r _; exec "$@"'
_ENDING = (
    "import sys; sys.path.append(sys.argv[1]); "
    "from everypath.workers.guard import end_group; end_group(sys.argv[2])"
)


def start_guard(lifeline: int, scratch: str) -> int:
    """Only the front end has the other end of that pipe. Returns the guard's id."""
    ending = [sys.executable, "-P", "-c", _ENDING, OUR_PARENT, scratch]
    with suppress(OSError):
        reading = [(os.POSIX_SPAWN_DUP2, lifeline, 0)]
        command = ["sh", "-c", _WAITING, "sh", *ending]
        return os.posix_spawn("/bin/sh", command, os.environb, file_actions=reading)
    if pid := os.fork():
        return pid
    try:
        os.read(lifeline, 1)
    finally:
        end_group(scratch)


def end_group(scratch: str) -> NoReturn:
    try:
        group = os.getpgrp()
        os.setpgid(0, 0)
        os.killpg(group, signal.SIGKILL)
    finally:
        remove_scratch(scratch)
        os._exit(0)
