"""Runs one AWK program with counters, and writes its profile."""

import os
import sys
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

from everypath.cover import profiles
from everypath.languages.awk import command_lines, loading
from everypath.languages.awk.command_lines import CommandLine
from everypath.languages.awk.instrumenting import Instrumented, instrument
from everypath.languages.awk.interpreters import Interpreter
from everypath.model.cover.counts import Mode, Profile
from everypath.model.errors import TargetError
from everypath.model.sources import MAX_BYTES, read_bytes


class Runner(Protocol):
    def __call__(self, command: Sequence[str], *, executable: str = "", first: str = "") -> int:
        """Run it with our streams, and with the folder `first` at the front of its PATH."""


@dataclass(frozen=True, slots=True)
class Destination:
    path: str
    mode: Mode = Mode.SET
    append: bool = False


@dataclass(frozen=True, slots=True)
class Measured:
    status: int  # minus the number of the signal, if one ended it
    warnings: tuple[str, ...] = ()


def measure(
    awk: Interpreter, arguments: Sequence[str], to: Destination | None, run: Runner
) -> Measured:
    line = command_lines.read(arguments, awk.family)
    if to is None or not (line.pieces or line.obstacle):
        return Measured(run([awk.name, *awk.arguments, *arguments], executable=awk.path))
    with tempfile.TemporaryDirectory(prefix="everypath-awk-") as folder:
        line, program = _prepare(awk, line, folder)
        profiles.check(to.path, Profile(to.mode, tuple(program.coverage())), append=to.append)
        program.write()
        counts_file = os.path.join(folder, "counts")
        status = run([awk.name, *program.arguments(awk, line, counts_file)], executable=awk.path)
        counts = program.read_counts(counts_file)
    if counts is None:
        warning = f"{awk.name} ended before it saved its counts, so {to.path} was not written."
        return Measured(status, (warning,))
    profiles.write(to.path, Profile(to.mode, tuple(program.coverage(counts))), append=to.append)
    return Measured(status)


def instrumented_text(awk: Interpreter, arguments: Sequence[str]) -> bytes:
    """Each file of the program in turn. Run on its own, it saves no counts."""
    with tempfile.TemporaryDirectory(prefix="everypath-awk-") as folder:
        _, program = _prepare(awk, command_lines.read(arguments, awk.family), folder)
    return b"".join(data.removesuffix(b"\n") + b"\n" for _, data in program.copies)


def _prepare(awk: Interpreter, line: CommandLine, folder: str) -> tuple[CommandLine, Instrumented]:
    if line.obstacle:
        raise TargetError(f"nothing can be measured under {line.obstacle}.")
    if not line.pieces:
        raise TargetError("there is no program: give its text, or -f FILE.")
    directory = _current_directory()
    copies = {piece: _copy(piece, folder) for piece in loading.streamed(line, directory)}
    line = command_lines.read(line.respelled(copies), awk.family)
    around = loading.Surroundings(awk, directory, os.environ.get("AWKPATH", ""))
    return line, instrument(loading.load(line, around), folder)


def _copy(stream: command_lines.Piece, folder: str) -> str:
    is_stdin = stream.value == "-"
    data = sys.stdin.buffer.read(MAX_BYTES + 1) if is_stdin else read_bytes(stream.value)
    path = os.path.join(tempfile.mkdtemp(dir=folder), loading.STDIN)
    with open(path, "wb") as file:
        file.write(data)
    return path


def _current_directory() -> str:
    """As the shell and GoAWK name it, with links unresolved."""
    named = os.environ.get("PWD", "")
    is_right = os.path.isabs(named) and os.path.exists(named) and os.path.samefile(named, ".")
    return named if is_right else os.getcwd()
