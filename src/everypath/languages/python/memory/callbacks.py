"""Lets a thread be switched where a C call enters Python code, and where that code returns to it.

`shared.extend(generator)` changes the list after each `yield`, so it is a step there too. Those
steps have a site of their own, which like any other is only logged until the search sees it race.
"""

import sys
from inspect import CO_GENERATOR
from types import FrameType
from typing import Any, TypeVar

from everypath.languages.python.heap.flags import live, log, reentry
from everypath.languages.python.instrument.code_objects import observed
from everypath.languages.python.runtime import current
from everypath.languages.python.runtime.operations import Operation
from everypath.languages.python.runtime.threads import ThreadState
from everypath.model.accesses import Site
from everypath.model.limits import LimitKind


class OpenCall:
    """A C call under way that has something to do when Python code hands back to it."""

    __slots__ = ()
    thread: ThreadState

    def is_next_after(self, frame: FrameType) -> bool:
        raise NotImplementedError

    def go_on(self) -> None:
        raise NotImplementedError


Call = TypeVar("Call", bound=OpenCall)

# Those of all threads. Instrumented code tests this as it returns.
open_calls: list[OpenCall] = []


def innermost(cls: type[Call]) -> Call | None:
    thread = current.run.thread
    for call in open_calls[::-1]:
        if call.thread is thread and isinstance(call, cls):
            return call
    return None


def going_on(site: Site) -> Site:
    """The site of what C code does after the first step of a call."""
    return site + "+"


class CallingBack(OpenCall):
    """Is entered around a C call that is a step."""

    bookkeeping = ("_operation", "frame", "_entered_at", "_logged_at")

    def __init__(self, thread: ThreadState, operation: Operation) -> None:
        self.thread = thread
        self._operation = operation
        self.frame = sys._getframe(1)
        # The step on entering a callback does for its return too, if there was no other since.
        self._entered_at: int | None = None
        self._logged_at: int | None = None

    def __enter__(self) -> None:
        self.thread.inside.append(self._operation.accesses())
        open_calls.append(self)
        reentry[:] = [self.call_back]

    def __exit__(self, *_: object) -> None:
        self.thread.inside.pop()
        open_calls[:] = [call for call in open_calls if call is not self]
        reentry.clear()

    def is_next_after(self, frame: FrameType) -> bool:
        """Whether no hook lies between. With `yield from`, a generator in between does not run."""
        passed_on = frame.f_code.co_flags & CO_GENERATOR
        caller = frame.f_back
        while caller and caller is not self.frame:
            code = caller.f_code
            if id(code) in observed and not code.co_flags & passed_on:
                return False
            caller = caller.f_back
        return caller is not None

    def call_back(self) -> None:
        self._step(self._operation)
        self._entered_at = self.thread.last_step

    def go_on(self) -> None:
        thread, first = self.thread, self._operation
        entered_at, self._entered_at = self._entered_at, None
        # With the GIL, a safepoint since then lies before what the call goes on to do.
        if entered_at == thread.last_step and (thread.joins_last_step or not thread.keeps_gil):
            return
        site = going_on(first.site)
        if current.run.is_step(site):
            self._step(Operation(site, first.footprint, first.arguments))
        elif self._logged_at != thread.last_step:
            self._logged_at = thread.last_step
            log.extend([(*access, site) for access in thread.inside[-1]])

    def _step(self, operation: Operation) -> None:
        """A trace shows it at the call, and not in the callback."""
        current.run.step(operation, current.run.place_for_trace(self.frame))


def enter() -> None:
    """C code has called back into Python."""
    if live.on:
        reentry.pop()()


def resumed(value: Any) -> Any:
    if reentry:
        enter()
    return value


def leave(depth: int = 1) -> None:
    """A function returns, or a generator yields, perhaps to C code."""
    if not live.watching or current.run.over:
        return
    # A generator is closed when it is dropped, which is at no fixed point of a run.
    if type(sys.exception()) is GeneratorExit:
        return
    thread = current.run.thread
    # The innermost of each sort, and the inner of those first.
    calls = {type(call): call for call in open_calls if call.thread is thread}
    for call in reversed(calls.values()):
        if call.is_next_after(sys._getframe(depth)):
            call.go_on()


def too_deep_to_leave() -> None:
    """A function begins whose blocks are nested so deeply that it has no room for `EXITS`."""
    frame = sys._getframe(1)
    is_generator = frame.f_code.co_flags & CO_GENERATOR
    if live.on and (is_generator or any(call.is_next_after(frame) for call in open_calls)):
        message = f"{frame.f_code.co_name}() nests too many blocks for its return to C to be seen"
        current.run.limit(LimitKind.UNMODELLED, message)


class _Free:
    """Does nothing, and runs no Python code for that."""

    __enter__ = tuple
    __exit__ = "".format


class _Leaving:
    __enter__ = tuple

    def __exit__(self, *_: object) -> None:
        if open_calls:
            leave(2)


# A function's body runs inside one of these: the second if no C call can have called it.
EXITS = _Leaving(), _Free()
