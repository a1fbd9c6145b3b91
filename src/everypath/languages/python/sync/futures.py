"""concurrent.futures.Future.

It has three locations, each written once: it is *started*, it is *done*, and those who wait for
several futures are *told*. A cancelled one is done at once, and tells them only at its turn to run.
"""

from collections import deque
from collections.abc import Sequence
from sys import modules
from typing import Any, Final

from everypath.languages.python.heap.kinds import traits_of
from everypath.languages.python.memory.accesses import hooked
from everypath.languages.python.memory.exceptions import raising
from everypath.languages.python.memory.registry import declare
from everypath.languages.python.runtime import current
from everypath.languages.python.runtime.operations import Operation, fixed
from everypath.languages.python.sync import conditions
from everypath.languages.python.sync.channels import Channel
from everypath.languages.python.sync.claims import (
    UNTIL_WOKEN,
    Claim,
    Code,
    claiming,
    describe_result,
    is_timeout,
    name_call,
)
from everypath.model.accesses import Access, Site
from everypath.model.traces import Action

MODULE: Final = "concurrent.futures._base"
_PENDING, _RUNNING, _FINISHED = "PENDING", "RUNNING", "FINISHED"
_CANCELLED, _CANCELLED_AND_TOLD = "CANCELLED", "CANCELLED_AND_NOTIFIED"
_PARTS = """Future as_completed wait _yield_finished_futures _create_and_install_waiters
    _AcquireFutures _Waiter _AsCompletedWaiter _FirstCompletedWaiter _AllCompletedWaiter"""


class Completions(Channel):
    """The futures that have ended since `as_completed` began, in that order."""

    def __init__(self) -> None:
        super().__init__(self)
        self.futures: deque[Any] = deque()

    def add_result(self, future: Any) -> None:
        """The real code calls this too, once the main thread is alone."""
        self.futures.append(future)
        self.add()

    add_exception = add_cancelled = add_result


class Outcome(Claim):
    code = Code(
        f"{MODULE}:Future:its own code",
        {MODULE: _PARTS, "threading": conditions.PARTS, "time": "monotonic"},
    )
    classes = MODULE, "Future"
    private = frozenset("_condition _state _result _exception _waiters _done_callbacks".split())

    def __init__(self, future: Any) -> None:
        super().__init__(future, "done")

    @classmethod
    def fits(cls, subject: Any) -> bool:
        return (
            super().fits(subject)
            and subject._state in (_PENDING, _RUNNING, _FINISHED, _CANCELLED, _CANCELLED_AND_TOLD)
            and (subject._exception is None or _is_ordinary(subject._exception))
            and type(subject._waiters) is type(subject._done_callbacks) is list
            and all(type(each) is Completions for each in subject._waiters)
            and conditions.is_unused(subject._condition)
        )

    @classmethod
    def inside(cls, subject: Any) -> list[Any]:
        lists = subject._waiters, subject._done_callbacks
        return [vars(subject), *lists, *conditions.parts_of(subject._condition)]

    def is_ready(self) -> bool:
        return self.subject._state not in (_PENDING, _RUNNING)

    def has_told(self) -> bool:
        return self.subject._state in (_FINISHED, _CANCELLED_AND_TOLD)

    def has_failed(self) -> bool:
        return self.subject._state == _FINISHED and self.subject._exception is not None

    def done(self, site: Site) -> bool:
        return self._look(site, (_FINISHED, _CANCELLED, _CANCELLED_AND_TOLD))

    def cancelled(self, site: Site) -> bool:
        return self._look(site, (_CANCELLED, _CANCELLED_AND_TOLD))

    def running(self, site: Site) -> bool:
        return self._look(site, (_RUNNING,), (self.number, "started", False))

    def snapshot(self, site: Site) -> tuple[bool, bool, Any, Any]:
        """From 3.15, how asyncio takes over an outcome."""
        future = self.subject
        if self.done(site) and future._state == _FINISHED:
            return True, False, future._result, future._exception
        return self.is_ready(), self.is_ready(), None, None

    def exception(self, _site: Site, timeout: Any) -> Any:
        if not is_timeout(timeout):
            self.code.give_up()
        if not self.wait(UNTIL_WOKEN, seconds=timeout):
            raise TimeoutError
        if self.subject._state != _FINISHED:
            raise modules[MODULE].CancelledError
        return self.subject._exception

    def result(self, site: Site, timeout: Any) -> Any:
        if self.exception(site, timeout) is not None:
            raise raising(self.subject._exception, False, f"{site}:raise")
        describe_result(self.subject._result)
        return self.subject._result

    def cancel(self, site: Site) -> bool:
        current.run.step(Operation(site, self._cancelling, (), Action.WRITE))
        state = self.subject._state
        describe_result(is_cancelled := state not in (_RUNNING, _FINISHED))
        if state == _PENDING:
            self._become(_CANCELLED)
            self._call_back(site, self.subject._done_callbacks)
        return is_cancelled

    def start(self, site: Site) -> bool:
        current.run.step(Operation(site, self._starting, (), Action.WRITE))
        name_call("future.set_running_or_notify_cancel()")
        state = self.subject._state
        if state not in (_PENDING, _CANCELLED):
            self.code.give_up()
        current.run.thread.effects += 1
        self.subject._state = _RUNNING if state == _PENDING else _CANCELLED_AND_TOLD
        if state == _CANCELLED:
            self._tell()
        return bool(state == _PENDING)

    def set_result(self, site: Site, result: Any) -> None:
        self._finish(site, "_result", result)

    def set_exception(self, site: Site, error: Any) -> None:
        if not _is_ordinary(error):
            self.code.give_up()
        self._finish(site, "_exception", error)

    def add_callback(self, site: Site, callback: Any) -> None:
        current.run.step(Operation(site, self._adding_callback, (), Action.WRITE))
        if self.is_ready():
            self._call_back(site, [callback])
        else:
            current.run.thread.effects += 1
            self.subject._done_callbacks.append(callback)

    def _look(self, site: Site, states: tuple[str, ...], *more: Access) -> bool:
        current.run.step(fixed(site, Action.READ, *self.reading(), *more))
        describe_result(answer := self.subject._state in states)
        return answer

    def _finish(self, site: Site, name: str, value: Any) -> None:
        current.run.step(Operation(site, self._finishing, (), Action.WRITE))
        name_call(f"future.set{name}()")
        if self.is_ready():
            self.code.give_up()
        vars(self.subject)[name] = value
        self._become(_FINISHED)
        self._tell()
        self._call_back(site, self.subject._done_callbacks)

    def _become(self, state: str) -> None:
        self.note_write()
        self.subject._state = state

    def _tell(self) -> None:
        if waiters := self.subject._waiters:
            waiters.pop().add_result(self.subject)

    def _call_back(self, site: Site, callbacks: list[Any]) -> None:
        future = self.subject  # a callback may end the claim
        for callback in callbacks:
            try:
                hooked(callback, f"{site}:callback()")(future)
            except Exception:
                self.code.give_up()

    def _cancelling(self) -> Sequence[Access]:
        is_pending = self.subject._state == _PENDING
        return (self.number, "done", is_pending), (self.number, "started", False)

    def _starting(self) -> Sequence[Access]:
        telling = self._telling() if self.subject._state == _CANCELLED else ()
        return (self.number, "started", True), *self.reading(), *telling

    def _finishing(self) -> Sequence[Access]:
        return *self.writing(), *self._telling()

    def _telling(self) -> Sequence[Access]:
        order = [(each.number, "tail", True) for each in self.subject._waiters]
        return (self.number, "told", True), *order

    def _adding_callback(self) -> Sequence[Access]:
        return *self.reading(), (self.number, "callbacks", not self.is_ready())


def _is_ordinary(error: Any) -> bool:
    """Some releases take an exception that is false for none."""
    member = traits_of(error).member
    return issubclass(type(error), BaseException) and not (member("__bool__") or member("__len__"))


declare(
    f"{MODULE}.Future",
    {
        "__init__": Outcome.initialise,
        "done": claiming(Outcome, Outcome.done),
        "cancelled": claiming(Outcome, Outcome.cancelled),
        "running": claiming(Outcome, Outcome.running),
        "_get_snapshot": claiming(Outcome, Outcome.snapshot),
        "result": claiming(Outcome, Outcome.result),
        "exception": claiming(Outcome, Outcome.exception),
        "cancel": claiming(Outcome, Outcome.cancel),
        "set_running_or_notify_cancel": claiming(Outcome, Outcome.start),
        "set_result": claiming(Outcome, Outcome.set_result),
        "set_exception": claiming(Outcome, Outcome.set_exception),
        "add_done_callback": claiming(Outcome, Outcome.add_callback),
    },
)
