"""A program that is run once for each line of a tests file, and judged by what it prints."""

import codecs
import pickle
import signal
import tempfile
from bisect import bisect_left
from collections.abc import Generator, Sequence, Set
from contextlib import closing, suppress
from dataclasses import dataclass, replace
from pathlib import Path

from everypath.locate.copies import ADVICE, Copy, Originals
from everypath.locate.listings import ListedTest
from everypath.locate.processes import Finished, OutsideError, Slot, in_parallel
from everypath.model.errors import TargetError
from everypath.model.limits import Limit, LimitKind
from everypath.model.locate.recordings import (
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
from everypath.model.locate.timeouts import Timeout

_KEPT_OUTPUT = 200  # bytes from one statement


@dataclass(frozen=True, slots=True)
class Setup:
    """What the program and its references share."""

    tests: dict[str, ListedTest]
    cwd: Path
    scratch: Path
    jobs: int
    timeout: Timeout
    oracle: Build | None  # the reference that says what is right, if no files do
    watch: Watch
    originals: Originals | None = None  # what to copy, if the tests could change files


@dataclass(frozen=True, slots=True)
class _Runner:
    """One version of the program, and the files that it runs on."""

    probe: Probe
    copy: Copy | None = None

    def run(self, slot: Slot, test: ListedTest) -> Finished:
        launch = self.probe.launch(test.arguments)
        if self.copy is None:
            return slot.run(launch, test.stdin)
        launch, stdin = replace(launch, cwd=self.copy.cwd), self.copy.input(test.stdin)
        try:
            with self.copy.temporary_files.in_place() as claim:
                done = slot.run(launch, stdin, claim)
        except OutsideError as error:
            raise TargetError(
                f"Test {test.name} was stopped just before it {error}. Tests may change only a "
                f"copy of their folder, and new temporary files. Pass {ADVICE}"
            ) from None
        return replace(done, output=self.copy.as_if_real(done.output))


class CommandSubject:
    def __init__(self, build: Build, setup: Setup) -> None:
        self._build, self._setup = build, setup
        self._harmless: set[str] = set()  # tests that were seen to change nothing

    @property
    def program(self) -> Program:
        return self._build.program

    @property
    def size(self) -> int:
        return len(self._setup.tests)

    def survey(self) -> Generator[Attempt]:
        return self._run(list(self._setup.tests), records=False)

    def record(self, tests: Sequence[str]) -> Generator[Attempt]:
        if self._setup.originals is None or self._harmless.issuperset(tests):
            yield from self._run(tests, records=True)
            return
        # Each must find the files as it first did, so the tests before it run again too.
        names = list(self._setup.tests)
        names = names[: max(map(names.index, tests)) + 1]
        names = [name for name in names if name in tests or name not in self._harmless]
        with closing(self._run(names, records=True, unwanted={*names} - {*tests})) as attempts:
            # Pickled, since the caller may have room for only some of the recordings.
            made = {attempt.test: pickle.dumps(attempt) for attempt in attempts}
        yield from (pickle.loads(made[name]) for name in tests if name in made)

    def _run(
        self, names: Sequence[str], records: bool, unwanted: Set[str] = frozenset()
    ) -> Generator[Attempt]:
        """On the real files until a test is about to change one, and from that test on, a copy."""
        originals, done = self._setup.originals, 0
        if originals is None or originals.is_guarded:
            answers = self._batch(names, records, unwanted, None)
            with closing(answers), suppress(OutsideError):
                for answer in answers:
                    self._harmless.add(names[done])
                    done += 1
                    if answer:
                        yield answer
        if names[done:]:
            with closing(self._batch(names[done:], records, unwanted, originals)) as answers:
                yield from filter(None, answers)

    def _batch(
        self, names: Sequence[str], records: bool, unwanted: Set[str], copied: Originals | None
    ) -> Generator[Attempt | None]:
        """An answer for each test. The `unwanted` are run only for what they do to the files."""
        setup = self._setup
        jobs = 1 if copied else min(setup.jobs, len(names)) or 1
        is_guarded = setup.originals is not None and setup.originals.is_guarded
        with tempfile.TemporaryDirectory(dir=setup.scratch) as scratch:
            folders = [Path(scratch, str(job)) for job in range(jobs)]
            runners = {each: self._runners(each, records, copied) for each in folders}

            def attempt(slot: Slot, name: str) -> Attempt | None:
                wanted, plain, oracle = runners[slot.folder]
                runner = plain if name in unwanted else wanted
                found = self._attempt(slot, setup.tests[name], runner, oracle)
                return None if name in unwanted else found

            slots = [Slot(each, setup.cwd, setup.timeout, records, is_guarded) for each in folders]
            yield from in_parallel(attempt, names, slots, setup.watch)

    def _runners(
        self, folder: Path, records: bool, copied: Originals | None
    ) -> tuple[_Runner, _Runner, _Runner | None]:
        """For the program; for the program on the same files, unrecorded; and for the oracle."""
        setup = self._setup

        def runner(build: Build, place: Path, records: bool) -> _Runner:
            place.mkdir()
            copy = copied.copy(place) if copied else None
            return _Runner(build.probe(place, records), copy)

        wanted = plain = runner(self._build, folder, records)
        if records and setup.originals:
            (folder / "plain").mkdir()
            plain = _Runner(self._build.probe(folder / "plain", False), wanted.copy)
        oracle = runner(setup.oracle, folder / "oracle", False) if setup.oracle else None
        return wanted, plain, oracle

    def _attempt(
        self, slot: Slot, test: ListedTest, runner: _Runner, oracle: _Runner | None
    ) -> Attempt | None:
        right = None if oracle is None else oracle.run(slot, test)
        if right is not None and right.ending.is_stopped:
            self._note(LimitKind.SKIPPED, "tests on which the reference does not end were left out")
            return None
        done = runner.run(slot, test)
        collected = runner.probe.collect(done.output, done.status)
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
