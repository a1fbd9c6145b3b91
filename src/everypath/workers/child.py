"""The front end's handle on a host: start it, hear from it, and end its whole process group."""

import os
import pickle
import selectors
import signal
import sys
import time
import warnings
from collections import deque
from contextlib import ExitStack, closing, suppress
from dataclasses import replace
from tempfile import mkdtemp
from typing import Self
from weakref import WeakSet

from everypath.model.errors import TargetError
from everypath.workers.launching import Launch, spawn
from everypath.workers.messages import Exited, Job, Message, Order, pack, unpack
from everypath.workers.pipes import FROM_HOST, STACK_SIGNAL, Pipes
from everypath.workers.recorder import Recorder
from everypath.workers.scratch import remove_scratch

_KEPT_BYTES = 4000
_descriptors_of_hosts: WeakSet[ExitStack] = WeakSet()


class Child:
    def __init__(self, job: Job) -> None:
        try:
            self._start(job)
        except OSError as error:
            raise TargetError(f"a process cannot be started for it: {error.strerror}.") from None

    def _start(self, job: Job) -> None:
        with ExitStack() as ours, ExitStack() as undone:
            self._selector = ours.enter_context(selectors.DefaultSelector())
            self._scratch = mkdtemp(prefix="everypath-") if job.target.language == "python" else ""
            undone.callback(remove_scratch, self._scratch)
            if job.function is None:
                launch = spawn(str(job.hash_seed or 0), job.variables, job.debugger)
            else:
                launch = Launch()
            ours.enter_context(launch.held)
            with launch.passed_on:
                self.recorder = ours.enter_context(closing(Recorder(launch.recorder)))
                job = replace(job, recorder=launch.recorder, scratch=self._scratch)
                self._pipes, self._process = launch.ours, launch.process
                process = launch.process
                self.pid = process.pid if process else _fork(job, launch.theirs, launch.ours)
            self._held = ours.pop_all()
            undone.pop_all()
        _descriptors_of_hosts.add(self._held)
        self._buffers = {getattr(self._pipes, name): bytearray() for name in FROM_HOST}
        for descriptor in self._buffers:
            self._selector.register(descriptor, selectors.EVENT_READ)
        self._inbox: deque[Message] = deque()
        self._outbox = bytearray()
        os.set_blocking(self._pipes.orders, False)
        self._code: int | None = None
        if self._process:
            with suppress(BrokenPipeError), open(self._pipes.lifeline, "wb", closefd=False) as pipe:
                pickle.dump(job, pipe)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(self.pid, signal.SIGKILL)
        if self._code is None:
            # A fork may not have made its group yet.
            with suppress(ProcessLookupError, ChildProcessError):
                os.kill(self.pid, signal.SIGKILL)
                os.waitpid(self.pid, 0)
        if self._process:
            self._process.poll()  # tells it that the process is gone
        self._held.close()
        _descriptors_of_hosts.discard(self._held)
        remove_scratch(self._scratch)

    def receive(self, seconds: float) -> "Message | None":
        """The next message, or None if none comes in time. After the host's last come `Exited`s."""
        if not self._inbox:
            # Asked first, so that all it wrote before it ended is read below.
            heard = self._read(0 if self._ended() else seconds)
            if self._code is not None and not heard:
                return Exited(self._code)
        return self._inbox.popleft() if self._inbox else None

    def fileno(self) -> int:
        """Readable when `receive` has something to do, unless that is only to notice an exit."""
        descriptor: int = self._selector.fileno()  # type: ignore[attr-defined,unused-ignore]
        return descriptor

    def send(self, order: Order) -> None:
        """Never blocks: what does not fit in the pipe is written by later calls of `receive`."""
        self._outbox += pack(order)
        self._write()

    def cancel(self) -> None:
        os.write(self._pipes.cancel, b"!")

    def finish(self) -> None:
        """Give a host that has done its job a moment to end by itself, and reap its own forks."""
        deadline = time.monotonic() + 1
        while not self._ended() and time.monotonic() < deadline:
            self._read(0.002)

    def ask_for_stack(self, pid: int, wait: float = 0.2) -> None:
        with suppress(ProcessLookupError):
            os.kill(pid, STACK_SIGNAL)
        deadline = time.monotonic() + wait
        while (left := deadline - time.monotonic()) > 0:
            self._read(left)

    def last_words(self) -> tuple[str, str]:
        """The stack dump and the output since the last call."""
        self._read(0)
        stacks, output = self._buffers[self._pipes.stacks], self._buffers[self._pipes.output]
        words = stacks.decode(errors="replace"), output.decode(errors="replace")
        stacks.clear()
        output.clear()
        return words

    def _ended(self) -> bool:
        if self._code is None:
            try:
                pid, status = os.waitpid(self.pid, os.WNOHANG)
            except ChildProcessError:  # the caller ignores SIGCHLD, so the status is lost
                pid, status = self.pid, 0
            if pid:
                self._code = os.waitstatus_to_exitcode(status)
        return self._code is not None

    def _write(self) -> None:
        orders = self._pipes.orders
        try:
            del self._outbox[: os.write(orders, self._outbox)]
        except BlockingIOError:
            pass
        except BrokenPipeError:
            self._outbox.clear()
        is_watched = orders in self._selector.get_map()
        if self._outbox and not is_watched:
            self._selector.register(orders, selectors.EVENT_WRITE)
        elif is_watched and not self._outbox:
            self._selector.unregister(orders)

    def _read(self, seconds: float) -> bool:
        """Read what is waiting in each pipe. True if that included any part of a message."""
        heard = False
        for key, _ in self._selector.select(seconds):
            if key.fd == self._pipes.orders:
                self._write()
            elif data := os.read(key.fd, 1 << 16):
                self._buffers[key.fd] += data
                heard |= key.fd == self._pipes.messages
            else:
                self._selector.unregister(key.fd)
        del self._buffers[self._pipes.output][:-_KEPT_BYTES]
        self._inbox.extend(unpack(self._buffers[self._pipes.messages]))
        return heard


def _has_children() -> bool:
    try:
        os.waitid(os.P_ALL, 0, os.WEXITED | os.WNOHANG | os.WNOWAIT)
    except ChildProcessError:
        return False
    except AttributeError:  # macOS has it only since Python 3.13
        pass
    return True


def _fork(job: Job, pipes: Pipes, callers: Pipes) -> int:
    from everypath.languages.python.runtime.lost_threads import watch_for_threads
    from everypath.languages.python.sandbox.notices import notices
    from everypath.workers.host import serve  # here, so that the next fork has it already

    watch_for_threads()
    if not _descriptors_of_hosts:  # or else our own hosts would count
        notices.may_have_children = _has_children()
    # The fork would otherwise take the unwritten text along, as if the test had printed it.
    for stream in filter(None, (sys.__stdout__, sys.__stderr__)):
        with suppress(OSError, ValueError):
            stream.flush()
    with warnings.catch_warnings():
        # The caller's other threads do not come along, and the test starts its own.
        warnings.simplefilter("ignore", DeprecationWarning)
        if pid := os.fork():
            return pid
    try:
        os.setsid()
        for descriptor in callers:
            os.close(descriptor)
        for descriptors in _descriptors_of_hosts:
            descriptors.close()
        os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
        os.dup2(pipes.output, 1)
        os.dup2(pipes.output, 2)
        # The caller's streams may be a notebook's or pytest's, which write somewhere else.
        sys.stdout, sys.stderr = sys.__stdout__, sys.__stderr__
        signal.set_wakeup_fd(-1)
        serve(job, pipes)
    finally:
        os._exit(1)
