"""Describes a failure by places in the source, so that the description outlives edits."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

from everypath.model.plans import Plan
from everypath.model.results import Failure
from everypath.model.runs import Pair
from everypath.model.traces import Frame, Trace

# In a signature: a line number, or the number of a site within its function.
_POSITION = re.compile(r"(?<=[:# ])\d+\b")
_CODE = r"""(?:"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'|(?!{}).)*"""  # up to a comment with this mark


class Anchor(NamedTuple):
    """Names a step without a line number, and without counting the steps at other lines."""

    thread: str
    function: str
    source: str
    action: str
    occurrence: int  # 1 for the first time that the thread did this at this line


def anchored_steps(schedule: Sequence[str], trace: Trace) -> dict[Anchor, int]:
    """The index of each step in the schedule that the trace shows, in order."""
    seen: Counter[tuple[str, str, str, str]] = Counter()
    steps = {}
    for event in trace.events:
        if event.step is not None and event.step < len(schedule):
            key = (schedule[event.step], *_place(event.stack), str(event.action))
            seen[key] += 1
            steps[Anchor(*key, seen[key])] = event.step
    return steps


def step_of(anchor: Anchor, steps: dict[Anchor, int]) -> int:
    """-1 if there is none. The line may have been reformatted, or its function renamed."""
    text = _bare(anchor.source)
    alike = {
        other.function: step
        for other, step in steps.items()
        if other.occurrence == anchor.occurrence
        and (other.thread, other.action) == (anchor.thread, anchor.action)
        and _bare(other.source) == text
    }
    if any(other.function == anchor.function for other in steps):
        return alike.get(anchor.function, -1)
    return next(iter(alike.values()), -1)


@dataclass(frozen=True, slots=True)
class SavedFailure:
    """All that is kept of a failure. A crash, or a file of version 1, has no anchors or origin."""

    plan: Plan  # its schedule and racy sites are a hint, which is exact until something changes
    signature: str = ""
    message: str = ""
    race: Pair | None = None  # two steps of that schedule
    # The last step of each thread before another took over, in the order that they must come.
    anchors: tuple[Anchor, ...] = ()
    # The kind of error, and the function and source text where it was raised or threads wait.
    origin: tuple[str, ...] = ()

    @classmethod
    def of(cls, failure: Failure) -> Self:
        anchors: list[Anchor] = []
        for anchor in anchored_steps(failure.plan.schedule, failure.trace):
            if anchors and anchors[-1].thread == anchor.thread:
                anchors.pop()
            anchors.append(anchor)
        facts = failure.plan, failure.signature, failure.message, failure.race
        return cls(*facts, tuple(anchors), _origin(failure))

    def is_same(self, failure: Failure) -> bool:
        """Whether that is this failure, though its line may have moved."""
        same_signature = failure.signature == self.signature
        same_message = self.message in ("", failure.message)  # a token has no message
        if self.origin:
            return self._has_origin_of(failure) or (same_signature and same_message)
        may_have_moved = _POSITION.sub("", failure.signature) == _POSITION.sub("", self.signature)
        return same_signature or (may_have_moved and same_message)

    def _has_origin_of(self, failure: Failure) -> bool:
        """A function that the failing run never shows may have been renamed."""
        shown = {frame.function for event in failure.trace.events for frame in event.stack}
        ours, theirs = (
            [each.partition(": ") for each in o] for o in (self.origin, _origin(failure))
        )
        kept = {function for function, _, _ in ours} & (shown | {each[0] for each in theirs})
        ours_bare, theirs_bare = (
            {(name if name in kept or not text else "", _bare(text)) for name, _, text in places}
            for places in (ours, theirs)
        )
        return ours_bare == theirs_bare


def _origin(failure: Failure) -> tuple[str, ...]:
    trace = failure.trace
    stacks = [trace.raised.stack] if trace.raised else [wait.stack for wait in trace.waits]
    return failure.message.partition(":")[0], *sorted({": ".join(_place(s)) for s in stacks})


def _place(stack: Sequence[Frame]) -> tuple[str, str]:
    frame = next((frame for frame in reversed(stack) if not frame.plumbing), None)
    if frame is None:
        return "", ""
    code = re.match(_CODE.format("//" if frame.path.endswith(".java") else "#"), frame.source)
    return frame.function, code[0].rstrip() if code else ""


def _bare(source: str) -> str:
    """Without what a formatter changes."""
    return "".join(source.split()).replace("'", '"')
