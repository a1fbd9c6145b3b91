"""The awks that a program can be run on."""

import os
import shlex
import shutil
import subprocess
from dataclasses import dataclass
from functools import cache, cached_property

from everypath.model.errors import TargetError


@dataclass(frozen=True)
class Interpreter:
    name: str  # as it was asked for, which some awks show in ARGV[0]
    path: str
    arguments: tuple[str, ...] = ()  # "awk", after busybox

    @cached_property
    def family(self) -> str:
        """What its file is called once links are followed. Flags and AWKPATH depend on it."""
        real = os.path.basename(os.path.realpath(self.path))
        return next((name for name in ("gawk", "goawk", "mawk") if name in real), "awk")


def find(command: str) -> Interpreter:
    """The command is a name or a path, perhaps with arguments, as in "busybox awk"."""
    try:
        name, *arguments = [command] if shutil.which(command) else shlex.split(command)
    except ValueError:
        raise TargetError(f"{command!r} is not a command that runs an awk.") from None
    path = shutil.which(name)
    if path is None:
        raise TargetError(f"{name} was not found, or cannot be run. Name an awk with --awk.")
    if os.path.basename(name) == "busybox" and not arguments:
        arguments = ["awk"]
    return Interpreter(name, os.path.abspath(path), tuple(arguments))


@cache
def default_search_path(gawk: Interpreter) -> str:
    """Where this gawk looks for source files when AWKPATH is not set."""
    return os.fsdecode(
        subprocess.run(
            [gawk.path, 'BEGIN { printf "%s", ENVIRON["AWKPATH"] }'],
            env={},
            stdin=subprocess.DEVNULL,
            capture_output=True,
        ).stdout
    )
