"""A program that is run once for each line of a tests file, and judged by what it prints."""

import codecs
import signal
import tempfile
from bisect import bisect_left
from collections.abc import Generator, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from pathlib import Path

from everypath.locate.listings import ListedTest
from everypath.locate.processes import Finished, Slot, in_parallel
from everypath.model.errors import TargetError
from everypath.model.limits import Limit, LimitKind
from everypath.model.patience import Patience
from everypath.model.recordings import (
    Attempt,
    Build,
    Collected,
    Ending,
    Kind,
    Probe,
    Program,
    Recording,
    Watch,
)

_KEPT_OUTPUT = 200  # bytes from one statement


@dataclass(frozen=True, slots=True)
class Setup:
    """What the program and its references share."""

    tests: dict[str, ListedTest]
    cwd: Path
    scratch: Path
    jobs: int
    patience: Patience
    oracle: Build | None  # the reference that says what is right, if no files do
    watch: Watch


class CommandSubject:
    def __init__(self, build: Build, setup: Setup) -> None:
        self._build, self._setup = build, setup

    @property
    def program(self) -> Program:
        return self._build.program

    @property
    def size(self) -> int:
        return len(self._setup.tests)

    def survey(self) -> Generator[Attempt]:
        return self._run(list(self._setup.tests), records=False)

    def record(self, tests: Sequence[str]) -> Generator[Attempt]:
        return self._run(tests, records=True)

    def _run(self, names: Sequence[str], records: bool) -> Generator[Attempt]:
        setup = self._setup
        with tempfile.TemporaryDirectory(dir=setup.scratch) as scratch:
            folders = [Path(scratch, str(job)) for job in range(min(setup.jobs, len(names)) or 1)]
            probes = {}
            for folder in folders:
                (folder / "oracle").mkdir(parents=True)
                oracle = setup.oracle.probe(folder / "oracle", False) if setup.oracle else None
                probes[folder] = (self._build.probe(folder, records), oracle)
            attempts = in_parallel(
                lambda slot, name: self._attempt(slot, setup.tests[name], *probes[slot.folder]),
                names,
                [Slot(folder, setup.cwd, setup.patience, records) for folder in folders],
                setup.watch,
            )
            with closing(attempts):
                yield from filter(None, attempts)

    def _attempt(
        self, slot: Slot, test: ListedTest, probe: Probe, oracle: Probe | None
    ) -> Attempt | None:
        right = None if oracle is None else slot.run(oracle.launch(test.arguments), test.stdin)
        if right is not None and right.ending.is_stopped:
            self._note(LimitKind.SKIPPED, "tests on which the reference does not end were left out")
            return None
        done = slot.run(probe.launch(test.arguments), test.stdin)
        collected = probe.collect(done.output, done.status)
        expected = self._expected(test, collected.output) if right is None else right.output
        passed = collected.output == expected and not done.ending.is_stopped
        passed &= right is None or right.status == done.status
        recording, stack, crash = collected.recording, collected.stack, _crash(done, collected)
        if recording is not None:
            recording = self._with_output(recording, collected.output, expected)
            if crash and not stack and not recording.cut:
                stack = self._open_lines(recording)
        ending = Ending.CRASHED if crash else done.ending
        return Attempt(test.name, passed, collected.reached, ending, crash, stack, recording)

    def _expected(self, test: ListedTest, output: bytes) -> bytes:
        assert test.expected is not None
        try:
            with open(test.expected, "rb") as file:
                expected = file.read()
        except OSError as error:
            raise TargetError(f"{test.expected} cannot be read: {error.strerror}.") from None
        if expected == output or b"\r\n" in output or output.startswith(codecs.BOM_UTF8):
            return expected
        plain = expected.removeprefix(codecs.BOM_UTF8).replace(b"\r\n", b"\n")
        if plain != expected:
            message = "some expected outputs have CRLF line ends or a BOM, which were ignored"
            self._note(LimitKind.INPUT, message)
        return plain

    def _with_output(self, recording: Recording, output: bytes, expected: bytes) -> Recording:
        """Puts what was printed in place of each offset, and finds the first wrong byte."""
        places, values = self.program.places, list(recording.values)
        printing = {
            number for number in set(recording.places) if places[number].kind is Kind.OUTPUT
        }
        sizes = range(1, min(len(output), len(expected)) + 1)
        right = bisect_left(sizes, True, key=lambda size: output[:size] != expected[:size])
        # A line is judged as a whole: its first words may be right by chance.
        sound_bytes = output.rfind(b"\n", 0, right) + 1
        offset, sound, wrong = 0, 0, None
        for index, number in enumerate(recording.places):
            if number in printing and isinstance(end := values[index], int):
                end = max(end, offset)
                values[index] = output[offset : min(end, offset + _KEPT_OUTPUT)].decode(
                    errors="replace"
                )
                if offset < end <= sound_bytes:
                    sound = index + 1
                if wrong is None and end > right and output != expected:
                    wrong = index
                offset = end
        return replace(recording, values=values, sound=sound, wrong=wrong)

    def _open_lines(self, recording: Recording) -> tuple[int, ...]:
        stack: list[int] = []
        for number in recording.places:
            kind = self.program.places[number].kind
            if kind is Kind.CALL:
                stack.append(number)
            elif stack and kind is Kind.RETURN:
                stack.pop()
            elif stack and kind is Kind.LINE:
                stack[-1] = number
        return tuple(stack)

    def _note(self, kind: LimitKind, message: str) -> None:
        if Limit(kind, message) not in self.program.limits:
            self.program.limits.append(Limit(kind, message))


def _crash(done: Finished, collected: Collected) -> str:
    if done.ending is Ending.CRASHED:
        return signal.strsignal(-done.status) or f"signal {-done.status}"
    return collected.crash if done.ending is Ending.ENDED else ""
