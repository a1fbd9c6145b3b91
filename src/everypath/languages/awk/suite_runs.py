"""Decides what each awk of a test suite runs, and adds up their counts at the end."""

import os
import shlex
import time
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from operator import add
from typing import Final

from everypath.languages.awk import command_lines, loading
from everypath.languages.awk.instrumenting import Instrumented, instrument, is_instrumented
from everypath.languages.awk.interpreters import Interpreter
from everypath.languages.awk.launchers import Start, standard_program, unsent_requests
from everypath.model.cover.counts import FileCoverage
from everypath.model.errors import EverypathError

_GRACE_SECONDS: Final = 2  # for an awk that the suite left running, such as one in `>(...)`


@dataclass(frozen=True, slots=True)
class _Run:
    pid: int
    program: Instrumented
    counts_file: str


@dataclass(frozen=True, slots=True)
class Gathered:
    files: tuple[FileCoverage, ...]  # one for each program that held it, the latest run last
    runs: int
    lost: int  # of those, how many ended without saving their counts
    running: int  # and how many have not ended
    unmeasured: Mapping[str, int]  # reasons, with how many starts each held for


class SuiteRuns:
    def __init__(self, awks: Mapping[str, Interpreter], folder: str) -> None:
        self._awks, self._folder = awks, folder
        self._programs: dict[loading.Loaded, Instrumented] = {}
        self._runs: list[_Run] = []
        self._unmeasured: Counter[str] = Counter()

    def answer(self, start: Start) -> str | None:
        try:
            return self._code(start)
        except Exception as error:  # even a fault of ours must not hang or fail the suite
            self._unmeasured[str(error) if isinstance(error, EverypathError) else repr(error)] += 1
            return None

    def _code(self, start: Start) -> str | None:
        """Sources are read anew at every start, so a copy is never used after they change."""
        awk, arguments = self._awks[start.name], start.arguments
        if start.name == "busybox":
            if arguments[:1] != ("awk",):
                return None
            arguments = arguments[1:]
        line = command_lines.read(arguments, awk.family)
        if line.obstacle:
            self._unmeasured[f"nothing can be measured under {line.obstacle}."] += 1
        if not line.pieces or is_instrumented(arguments):
            return None
        if streams := loading.streamed(line, start.directory):
            return self._copy_and_ask_again(start, line, streams)
        around = loading.Surroundings(awk, start.directory, start.search_path)
        program = self._instrumented(loading.load(line, around))
        counts_file = os.path.join(self._folder, f"{len(self._runs)}.counts")
        self._runs.append(_Run(start.pid, program, counts_file))
        return "exec " + shlex.join([awk.path, *program.arguments(awk, line, counts_file)])

    def gather(self) -> Gathered:
        deadline = time.monotonic() + _GRACE_SECONDS
        totals: dict[int, tuple[Instrumented, list[int]]] = {}
        lost = running = 0
        for run in self._runs:
            while (is_running := _is_running(run)) and time.monotonic() < deadline:
                time.sleep(0.01)
            _, total = totals.pop(id(run.program), (None, [0] * run.program.counters))
            if (counts := run.program.read_counts(run.counts_file)) is not None:
                total = list(map(add, total, counts))
            elif is_running:
                running += 1
            else:
                lost += 1
            totals[id(run.program)] = run.program, total
        if starts := unsent_requests(self._folder):
            self._unmeasured[f"no file could be written in {self._folder}."] = starts
        files = [file for program, total in totals.values() for file in program.coverage(total)]
        return Gathered(tuple(files), len(self._runs), lost, running, self._unmeasured)

    def _instrumented(self, loaded: loading.Loaded) -> Instrumented:
        if (program := self._programs.get(loaded)) is None:
            program = instrument(loaded, os.path.join(self._folder, f"p{len(self._programs)}"))
            program.write()
            self._programs[loaded] = program
        return program

    def _copy_and_ask_again(
        self, start: Start, line: command_lines.CommandLine, streams: list[command_lines.Piece]
    ) -> str:
        copies, code = {}, []
        for piece in streams:
            folder = os.path.join(self._folder, f"{start.pid}.{piece.index}")
            os.makedirs(folder, exist_ok=True)
            copies[piece] = os.path.join(folder, loading.STDIN)
            cat = shlex.join([standard_program("cat"), "--", piece.value])
            code.append(f"{cat} >{shlex.quote(copies[piece])} || exit 2")
        applet = ["awk"] if start.name == "busybox" else []
        return "\n".join([*code, 'exec "$0" ' + shlex.join(applet + line.respelled(copies))])


def _is_running(run: _Run) -> bool:
    try:
        os.kill(run.pid, 0)
    except OSError:
        return False
    return run.program.read_counts(run.counts_file) is None
