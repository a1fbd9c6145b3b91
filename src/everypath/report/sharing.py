"""Tells a race between copies of a test on the test's own state from one in the code under test.

Copies share fixtures, mocks and the test module's globals, which no user of the code would. When in
doubt, the race counts as the code's.
"""

import os
import re
import sys
from collections.abc import Sequence
from itertools import groupby
from typing import Literal, NamedTuple

from everypath.model.results import Failure
from everypath.model.traces import Action, Frame, Trace, TraceEvent
from everypath.report.steps import racing_events

_Owner = Literal["test", "mock", "standard library", "code under test"]
_OF_TESTS = re.compile(r"(?:^|/)(?:test_[^/]*|[^/]*_test\.py|conftest\.py|tests/[^/]*)$")


class OwnState(NamedTuple):
    kind: Literal["fixture", "mock", "state"]
    fixture: str = ""

    def __str__(self) -> str:
        if self.kind == "mock":
            return "the test's own mock" + f", from its fixture {self.fixture}" * bool(self.fixture)
        return f"the test's own {self.kind} {self.fixture}".rstrip()


def own_state(failure: Failure) -> OwnState | None:
    """None if the race may be in the code under test, or no copies were running."""
    trace = failure.trace
    if trace.fixtures is None or not (pair := racing_events(failure) or _last_news(trace)):
        return None
    writes = [event for event in pair if event.action is not Action.READ] or pair
    owners = {_owner(event.stack) for event in writes}
    fixture = trace.fixtures.get(writes[0].location or 0, "")
    # The race that decides may only be how the test notices one in the code.
    places = {e.location for e in trace.events if e.action is Action.WRITE and _is_of_code(e)}
    if not owners <= {"test", "mock"}:
        places.add(writes[0].location)
    if _splits_a_call(trace, places):
        return None
    if owners == {"mock"}:
        return OwnState("mock", fixture)
    if fixture:
        return OwnState("fixture", fixture)
    return None if "code under test" in owners else OwnState("state")


def _last_news(trace: Trace) -> tuple[TraceEvent, TraceEvent] | None:
    """Where every order fails: another copy's write to what the failing thread used last."""
    failing = trace.raised.thread if trace.raised else None
    written: dict[int | None, TraceEvent] = {}
    pair = None
    for event in trace.events:
        if event.pending or event.location is None:
            continue
        if event.thread == failing and event.location in written:
            pair = written[event.location], event
        elif event.thread not in (0, failing) and event.action is Action.WRITE:
            written[event.location] = event
    return pair


def _splits_a_call(trace: Trace, locations: set[int | None]) -> bool:
    """Whether a thread used one of these while another, which uses it too, was in mid-call."""
    events = trace.events
    for thread in range(len(trace.threads)):
        own = [index for index, event in enumerate(events) if event.thread == thread]
        for call, indices in groupby(own, lambda index: _call(events[index].stack)):
            inside = list(indices)
            used = locations & {events[index].location for index in inside}
            between = events[inside[0] : inside[-1]] if call else ()
            if any(event.thread != thread and event.location in used for event in between):
                return True
    return False


def _is_of_code(event: TraceEvent) -> bool:
    """By its own line: what it calls in the standard library may write a cache."""
    is_direct = bool(event.stack) and event.stack[-1].package not in sys.stdlib_module_names
    return is_direct and _owner(event.stack) == "code under test"


def _call(stack: Sequence[Frame]) -> tuple[object, ...]:
    """Names the call by which the stack first leaves the test's code. Empty if it does not."""
    frames = [frame for frame in stack if not frame.plumbing]
    for index, frame in enumerate(frames):
        if not _is_of_test(frame):
            return () if _is_mock(frame) else (*frames[:index], frame.path, frame.function)
    return ()


def _owner(stack: Sequence[Frame]) -> _Owner:
    """The standard library works for its caller. The test may be testing it, though."""
    for frame in reversed(stack):
        if _is_mock(frame):
            return "mock"
        if _is_of_test(frame):
            return "test" if frame is stack[-1] else "standard library"
        if frame.package not in sys.stdlib_module_names:
            return "code under test"
    return "code under test"


def _is_mock(frame: Frame) -> bool:
    return frame.package in ("unittest", "mock") and os.path.basename(frame.path) == "mock.py"


def _is_of_test(frame: Frame) -> bool:
    return not frame.plumbing and bool(_OF_TESTS.search(frame.path))
