"""Signs of life, by which the front end tells a slow host from a stuck one."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from time import monotonic

from everypath.model.executors import Executor
from everypath.model.plans import Plan
from everypath.model.runs import Run
from everypath.workers.messages import Alive, send
from everypath.workers.recorder import Recorder

_EVERY = 0.5


class AnnouncingExecutor:
    """Covers the runs that shrink and confirm a failure, between which there is no progress."""

    def __init__(self, executor: Executor, descriptor: int, recorder: Recorder) -> None:
        self._executor = executor
        self._recorder = recorder
        self._descriptor = descriptor
        self._due = monotonic() + _EVERY

    def run(self, plan: Plan) -> Run:
        if (now := monotonic()) >= self._due:
            self._due = now + _EVERY
            send(self._descriptor, Alive())
        self._recorder.record(plan)
        run = self._executor.run(plan)
        self._recorder.erase()
        return run

    def isolate(self) -> bool:
        return self._executor.isolate()

    def close(self) -> None:
        self._executor.close()


@contextmanager
def announcing_imports(descriptor: int) -> Iterator[None]:
    """Each module counts once, so that a loop which retries an import is still seen as stuck."""
    seen: set[str] = set()

    class Announcer:
        def find_spec(self, name: str, path: object, target: object = None) -> None:
            if name not in seen:
                seen.add(name)
                send(descriptor, Alive())

    announcer = Announcer()
    sys.meta_path.insert(0, announcer)
    try:
        yield
    finally:
        with suppress(ValueError):
            sys.meta_path.remove(announcer)
