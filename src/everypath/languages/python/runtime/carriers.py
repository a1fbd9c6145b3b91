"""What the test's threads run on. Either way, exactly one of them runs at a time."""

import _thread
from collections.abc import Callable
from typing import Any, Final, Protocol

from greenlet import getcurrent, greenlet

from everypath.languages.python.runtime.running_loops import set_aside
from everypath.languages.python.runtime.threads import ThreadState

# The mode of a search in which runs are made on real threads.
REAL_THREADS: Final = "threading:Thread:real threads"

# Runs a thread to its end, and returns the thread that goes next.
Body = Callable[[], ThreadState]


class Carrier(Protocol):
    def adopt(self, main: ThreadState) -> None: ...

    def prepare(self, thread: ThreadState, body: Body) -> None: ...

    def switch(self, current: ThreadState, target: ThreadState) -> None: ...


class Greenlets:
    """For the search, where a hand-off must be cheap. Greenlets are reused from run to run."""

    def __init__(self) -> None:
        self._idle: list[Any] = []
        self._bodies: dict[Any, Body] = {}

    def adopt(self, main: ThreadState) -> None:
        main.handle = getcurrent()

    def prepare(self, thread: ThreadState, body: Body) -> None:
        thread.handle = self._idle.pop() if self._idle else greenlet(self._serve)
        thread.handle.gr_context = None
        self._bodies[thread.handle] = body

    def switch(self, current: ThreadState, target: ThreadState) -> None:
        # Asked each time, because the test may be running greenlets of its own on this thread.
        current.handle = getcurrent()
        put_back = set_aside()
        target.handle.switch()
        if put_back:
            put_back()

    def _serve(self) -> None:
        me = getcurrent()
        while True:
            successor = self._bodies.pop(me)().handle
            self._idle.append(me)
            successor.switch()


class RealThreads:
    """For confirming a failure, and where greenlets differ: real threads, which pass a baton."""

    def adopt(self, main: ThreadState) -> None:
        main.handle = _thread.allocate_lock()
        main.handle.acquire()

    def prepare(self, thread: ThreadState, body: Body) -> None:
        def serve() -> None:
            thread.handle.acquire()
            body().handle.release()

        self.adopt(thread)
        _thread.start_new_thread(serve, ())

    def switch(self, current: ThreadState, target: ThreadState) -> None:
        target.handle.release()
        current.handle.acquire()
