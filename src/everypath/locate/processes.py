"""Runs tests as processes, several at once, and stops those that loop or print without end."""

import os
import signal
import subprocess
import threading
from collections import deque
from collections.abc import Callable, Generator, Iterable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from queue import SimpleQueue
from time import monotonic
from typing import Final, TypeVar

from everypath.locate.guards import Guard
from everypath.locate.servers import Server
from everypath.model.errors import TargetError
from everypath.model.locate.recordings import MAX_OUTPUT, Ending, InterruptedRunError, Launch, Watch
from everypath.model.locate.timeouts import Timeout
from everypath.system.scratch import GroupNote, check_room, signal_group

_TICK: Final = 0.02
_GRACE: Final = 1.0  # to write out a trace, between SIGTERM and SIGKILL

Item = TypeVar("Item")
Answer = TypeVar("Answer")


class OutsideError(TargetError):
    """A test was stopped by its guard. The message says what it was about to do."""


@dataclass(frozen=True, slots=True)
class Finished:
    output: bytes
    status: int  # negative for a signal
    ending: Ending


@dataclass(slots=True)
class _Running:
    pid: int
    began: float
    stopped: Ending | None = None
    stopped_at: float = 0.0


class Slot:
    """Runs one process at a time."""

    def __init__(
        self, folder: Path, cwd: Path, timeout: Timeout, records: bool, is_guarded: bool
    ) -> None:
        self.folder = folder
        self._guard = Guard() if is_guarded else None
        self._cwd, self._timeout, self._records = str(cwd), timeout, records
        self._inherited = dict(os.environb)
        self._output = os.open(folder / "output", os.O_RDWR | os.O_CREAT | os.O_APPEND)
        self._note = GroupNote(folder)
        self._running: _Running | None = None
        self._servers: dict[tuple[str, ...], Server] = {}
        self._is_cancelled = False

    def run(
        self, launch: Launch, stdin: str, claim: Callable[[Path], bool] = lambda path: False
    ) -> Finished:
        """A guarded process may change what is in this slot's folder, and what it can claim."""
        if self._is_cancelled:
            raise InterruptedRunError
        if self._guard:
            self._guard.may_change = lambda path: path.is_relative_to(self.folder) or claim(path)
            self._guard.refused = ""
        os.ftruncate(self._output, 0)
        os.lseek(self._output, 0, os.SEEK_SET)
        process = self._fork(launch, stdin) if launch.serves else self._start(launch, stdin)
        self._running = running = _Running(process.pid, monotonic())
        try:
            self._note.write(process.pid)
            status = process.wait()
        finally:
            self._running = None
            signal_group(running.pid, signal.SIGKILL)  # whatever it left behind
            self._note.write(0)
        if self._is_cancelled:
            raise InterruptedRunError
        if self._guard and self._guard.refused:
            raise OutsideError(self._guard.refused)
        check_room(self.folder)
        size = os.fstat(self._output).st_size
        ending = running.stopped or (Ending.CRASHED if status < 0 else Ending.ENDED)
        ending = Ending.FLOODED if size > MAX_OUTPUT else ending
        if not self._records:
            self._timeout.learn(ending, monotonic() - running.began)
        return Finished(os.pread(self._output, min(size, MAX_OUTPUT), 0), status, ending)

    def _fork(self, launch: Launch, stdin: str) -> Server:
        key = (launch.executable, *launch.environment.values())
        if key not in self._servers:
            self._servers[key] = Server(
                launch, lambda each, fds: self._start(each, os.devnull, fds)
            )
        self._servers[key].fork(launch.arguments, stdin)
        return self._servers[key]

    def _start(
        self, launch: Launch, stdin: str, fds: tuple[int, ...] = ()
    ) -> subprocess.Popen[bytes]:
        added = {os.fsencode(key): os.fsencode(text) for key, text in launch.environment.items()}

        def start() -> subprocess.Popen[bytes]:
            with open(stdin, "rb", buffering=0) as file:
                return subprocess.Popen(
                    launch.arguments,
                    executable=launch.executable,
                    stdin=file,
                    stdout=self._output,
                    stderr=subprocess.DEVNULL,
                    cwd=launch.cwd or self._cwd,
                    env=self._inherited | added,
                    process_group=0,
                    pass_fds=fds,
                )

        try:
            return self._guard.start(start) if self._guard else start()
        except OSError as error:
            raise TargetError(f"A test could not be started: {error}.") from None

    def check(self, is_cancelled: bool) -> None:
        """Called from another thread, now and then."""
        self._is_cancelled |= is_cancelled
        if (running := self._running) is None:
            return
        now = monotonic()
        is_refused = self._guard is not None and bool(self._guard.refused)
        if is_cancelled or is_refused or (running.stopped and now > running.stopped_at + _GRACE):
            signal_group(running.pid, signal.SIGKILL)
        elif not running.stopped:
            is_flooded = os.fstat(self._output).st_size > MAX_OUTPUT
            if is_flooded or now > running.began + self._timeout.seconds(self._records):
                running.stopped = Ending.FLOODED if is_flooded else Ending.TIMED_OUT
                running.stopped_at = now
                signal_group(running.pid, signal.SIGTERM)

    def close(self) -> None:
        for server in self._servers.values():
            server.close()
        if self._guard:
            self._guard.close()
        self._note.close()
        os.close(self._output)


def in_parallel(
    work: Callable[[Slot, Item], Answer], items: Iterable[Item], slots: list[Slot], watch: Watch
) -> Generator[Answer]:
    """Gives the answers in order. However it ends, no process is left and the slots are closed."""
    free: SimpleQueue[Slot] = SimpleQueue()
    is_over, is_quiet = threading.Event(), threading.Event()

    def on_a_free_slot(item: Item) -> Answer:
        slot = free.get()
        try:
            return work(slot, item)
        finally:
            free.put(slot)

    def check() -> None:
        while not is_quiet.wait(_TICK):
            for slot in slots:
                slot.check(is_over.is_set() or watch.cancelled())

    with ExitStack() as ending:
        for slot in slots:
            free.put(slot)
            ending.callback(slot.close)
        checker = threading.Thread(target=check, daemon=True)
        checker.start()
        pool = ThreadPoolExecutor(len(slots))
        ending.callback(checker.join)
        ending.callback(is_quiet.set)
        ending.callback(pool.shutdown, cancel_futures=True)
        ending.callback(is_over.set)
        if len(slots) == 1:
            yield from (work(slots[0], item) for item in items)
            return
        ahead: deque[Future[Answer]] = deque()
        for item in items:
            ahead.append(pool.submit(on_a_free_slot, item))
            if len(ahead) > 2 * len(slots):
                yield ahead.popleft().result()
        while ahead:
            yield ahead.popleft().result()
