"""A pytest suite: one run of all its tests, and others of the few that are recorded."""

import marshal
import os
import signal
import subprocess
import sys
import tempfile
import time
from array import array
from collections.abc import Generator, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import IO, Any, Final

from everypath.languages.python.locating.tables import Tables, environment, host
from everypath.model.errors import TargetError
from everypath.model.limits import Limit, LimitKind
from everypath.model.locate.recordings import (
    MAX_OUTPUT,
    OUTSIDE,
    Attempt,
    Ending,
    InterruptedRunError,
    Program,
    Recording,
    Settings,
    Value,
    Version,
    Watch,
)
from everypath.model.locate.timeouts import Timeout
from everypath.system.scratch import GroupNote, check_room, signal_group

_TICK: Final = 0.01
_GRACE: Final = 2.0  # to tear down after an interrupt
_MAX_WARNINGS: Final = 3
_MAX_DEATHS: Final = 5
_COLLECTING: Final = 10  # times the limit for one test
_RAN_TO_THE_END: Final = (0, 1, 5)  # the last if no test was left to run
_SHOWN_LINES: Final = 30
_TEST_FOLDERS: Final = {"test", "tests"}


class PytestSubject:
    def __init__(
        self, version: Version, settings: Settings, folder: Path, timeout: Timeout, watch: Watch
    ) -> None:
        names = [name for name in version.files if not _is_test(name)] or version.files
        self._tables = Tables(version, settings.original, names)
        self._settings, self._folder = settings, folder
        self._timeout, self._watch = timeout, watch
        self._outside: set[int] = set()
        self.size: int | None = None

    @property
    def program(self) -> Program:
        return self._tables.program

    def survey(self) -> Generator[Attempt]:
        has_reached = False
        for attempt in self._run(None):
            has_reached |= bool(attempt.reached)
            yield attempt
        if not has_reached and not self.program.places:
            raise TargetError(
                f"The tests imported no file of {self.program.version.label}. If they import an"
                " installed copy of it, install it with `pip install -e`. If they start it as a"
                " process, list its arguments in a file, and use --tests."
            )

    def record(self, tests: Sequence[str]) -> Generator[Attempt]:
        return self._run(list(tests))

    def _run(self, wanted: list[str] | None) -> Generator[Attempt]:
        """If a test takes pytest down, the rest are run in a new one."""
        done: set[str] = set()
        for _ in range(_MAX_DEATHS):
            with tempfile.TemporaryDirectory(dir=self._folder, ignore_cleanup_errors=True) as name:
                session = _Session(Path(name), self._timeout, wanted is not None, self._watch)
                try:
                    session.start(self._plan(wanted, done), self._settings.pytest_arguments)
                    for attempt in self._attempts(session, wanted is None):
                        done.add(attempt.test)
                        yield attempt
                finally:
                    session.end()
                if session.running is None:
                    return self._check(session, done) if wanted is None else None
            done.add(session.running)
            ending = session.stopped or Ending.CRASHED
            self._note(
                LimitKind.OUTSIDE, f"pytest died in {session.running}, and its trace was lost"
            )
            yield Attempt(session.running, False, (), ending)
        self._note(LimitKind.RUNS, f"pytest died {_MAX_DEATHS} times, so some tests were not run")
        return None

    def _plan(self, wanted: list[str] | None, done: set[str]) -> dict[str, Any]:
        root = self._settings.original.root
        while (root / "__init__.py").exists():
            root = root.parent
        own: dict[str, Any] = {"paths": self._tables.paths, "wanted": wanted, "done": done}
        own["outside"] = self._settings.outside
        return self._tables.plan() | own | {"fallbacks": [str(root), str(root / "src")]}

    def _attempts(self, session: "_Session", is_survey: bool) -> Iterator[Attempt]:
        tables = self._tables
        imports: tuple[list[int], list[Value]] = ([], [])
        for kind, *message in session.messages():
            match kind, message:
                case "table", [index, rows]:
                    added = tables.add(index, rows)
                    self._outside |= {
                        n for n in added if self.program.places[n].function.name == OUTSIDE
                    }
                case "untraced", [index]:
                    self._note(
                        LimitKind.UNMODELLED, f"{tables.names[index]} nests too deeply to trace"
                    )
                case "doubted", [name, why]:
                    text = f"{name} failed, and was left out: {why}. It needs --outside"
                    self._note(LimitKind.OUTSIDE, text)
                case "collected", [size, places, values]:
                    imports = (places, values)
                    self.size = self.size or (size if is_survey else None)
                case "uncollected", [name, crash, frames] if is_survey:
                    if stack := tables.stack(frames):
                        yield Attempt(name, False, stack, Ending.CRASHED, crash, stack)
                    else:
                        self._note(LimitKind.SKIPPED, f"{name} could not be collected: {crash}")
                case "ended", [name, outcome, hits, events, crash, frames] if outcome != "skipped":
                    stack = tables.stack(frames)
                    # Only the first test to import a module runs it, which means nothing.
                    reached = array("Q", set(hits).difference(self._outside).union(stack))
                    ending = Ending.CRASHED if stack else Ending.ENDED
                    if outcome == "stopped":
                        ending, crash = session.stopped or Ending.TIMED_OUT, ""
                    recording = events and _recording(imports, *events)
                    yield Attempt(
                        name, outcome == "passed", reached, ending, crash, stack, recording
                    )

    def _check(self, session: "_Session", done: set[str]) -> None:
        if not done:
            what = "hung before its first test" if session.was_killed else "ran no test"
            raise TargetError(f"pytest {what}. It said:\n{session.last_lines()}")
        if session.status not in _RAN_TO_THE_END:
            self._note(LimitKind.RUNS, f"pytest stopped early, with status {session.status}")

    def _note(self, kind: LimitKind, message: str) -> None:
        self.program.limits.append(Limit(kind, message))


class _Session:
    """One pytest process."""

    def __init__(self, folder: Path, timeout: Timeout, records: bool, watch: Watch) -> None:
        self._folder, self._timeout, self._records, self._watch = folder, timeout, records, watch
        self._process: subprocess.Popen[bytes] | None = None
        self._since, self._warnings = time.monotonic(), 0
        self._printed_before = 0
        self._note = GroupNote(folder)
        self.running: str | None = None
        self.stopped: Ending | None = None  # why the latest test was asked to stop
        self.was_killed = False
        self.status: int | None = None

    def start(self, plan: dict[str, Any], arguments: Sequence[str]) -> None:
        folder = self._folder
        (folder / "channel").touch()
        plan |= {"channel": str(folder / "channel"), "temporary": str(folder / "tmp")}
        (folder / "view").mkdir()
        plan |= {"folder": str(folder), "view": str(folder / "view")}
        (folder / "plan").write_bytes(marshal.dumps(plan))
        # A rewritten assertion would call __repr__ methods, in failing tests only.
        flags = ["--assert=plain", "--continue-on-collection-errors", "--maxfail=0", "--tb=line"]
        flags += ["-o", f"cache_dir={folder / 'cache'}"]
        elsewhere = {
            "HYPOTHESIS_STORAGE_DIRECTORY": str(folder / "hypothesis"),
            "COVERAGE_FILE": str(folder / "coverage"),
        }
        with open(folder / "output", "wb") as output:
            self._process = subprocess.Popen(
                [sys.executable, host("pytest_host.py"), folder / "plan", *flags, *arguments],
                env=os.environ | environment() | elsewhere,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                start_new_session=True,
            )
        self._note.write(self._process.pid)

    def messages(self) -> Iterator[tuple[Any, ...]]:
        assert self._process is not None
        with open(self._folder / "channel", "rb") as channel:
            while True:
                self.status = self._process.poll()
                check_room(self._folder)
                while message := _read(channel):
                    self._follow(message)
                    yield message
                if self.status is not None:
                    return
                self._guard()
                time.sleep(_TICK)

    def end(self) -> None:
        if self._process is not None:
            signal_group(self._process.pid, signal.SIGINT)
            with suppress(subprocess.TimeoutExpired):
                self._process.wait(_GRACE)
            signal_group(self._process.pid, signal.SIGKILL)
            self._process.wait()
        self._note.close()

    def last_lines(self) -> str:
        output = (self._folder / "output").read_text(errors="replace")
        return "\n".join(output.strip().split("\n")[-_SHOWN_LINES:])

    def _follow(self, message: tuple[Any, ...]) -> None:
        if message[0] == "ended" and not self._records:
            self._timeout.learn(self.stopped or Ending.ENDED, time.monotonic() - self._since)
        if message[0] == "started":
            self.stopped, self._printed_before = None, self._printed()
        if message[0] in ("started", "ended"):
            self.running = message[1] if message[0] == "started" else None
            self._since, self._warnings = time.monotonic(), 0

    def _guard(self) -> None:
        """Asks a test to stop, again after each grace, and in the end kills pytest."""
        if self._watch.cancelled():
            raise InterruptedRunError
        seconds = self._timeout.seconds(self._records)
        seconds = seconds if self.running else _COLLECTING * max(self._timeout.max_seconds, _GRACE)
        is_flooded = self._printed() > self._printed_before + MAX_OUTPUT
        is_late = time.monotonic() > self._since + (_GRACE if self._warnings else seconds)
        if is_late or (is_flooded and self.running and not self._warnings):
            assert self._process is not None
            self.stopped = self.stopped or (Ending.TIMED_OUT if is_late else Ending.FLOODED)
            self._since, self._warnings = time.monotonic(), self._warnings + 1
            self.was_killed = self._warnings > _MAX_WARNINGS or not self.running
            self._process.send_signal(signal.SIGKILL if self.was_killed else signal.SIGXCPU)

    def _printed(self) -> int:
        """The size of the files that pytest captures output in, where the system shows them."""
        assert self._process is not None
        try:
            return max(os.stat(f"/proc/{self._process.pid}/fd/{n}").st_size for n in (1, 2))
        except OSError:
            return 0


def _read(channel: IO[bytes]) -> tuple[Any, ...] | None:
    """None until a whole message is there."""
    start = channel.tell()
    header = channel.read(8)
    if len(header) == 8 and len(data := channel.read(size := int.from_bytes(header))) == size:
        return tuple(marshal.loads(data))
    channel.seek(start)
    return None


def _recording(
    imports: tuple[list[int], list[Value]],
    places: list[int],
    values: list[Value],
    cut: bool,
    sound: int,
    wrong: int | None,
) -> Recording:
    start = len(imports[0])
    wrong = None if wrong is None else start + wrong
    return Recording(imports[0] + places, imports[1] + values, cut, start, start + sound, wrong)


def _is_test(name: str) -> bool:
    *folders, file = name.split(os.sep)
    is_named = file.startswith("test_") or file.endswith("_test.py")
    return is_named or file in ("conftest.py", "tests.py") or bool(_TEST_FOLDERS & {*folders})
