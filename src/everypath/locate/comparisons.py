"""The calls of a failing run beside those of a passing one, around the place where they part."""

from bisect import bisect_right
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Final

from everypath.locate.networks import side_by_side
from everypath.model.locate.recordings import Kind, Place, Recording, Value
from everypath.model.locate.suspects import Mark, Row

_BEFORE: Final = 12
_AFTER: Final = 80
_LONGEST_VALUE: Final = 40


@dataclass(slots=True)
class _Call:
    index: int
    depth: int
    name: str
    arguments: list[str] = field(default_factory=list)
    result: str = ""

    @property
    def text(self) -> str:
        return f"{self.name}({', '.join(self.arguments)})" + f" = {self.result}" * bool(self.result)


@dataclass(frozen=True, slots=True)
class Side:
    recording: Recording
    places: Mapping[int, Place]
    index: int | None = None  # of the event where it parts from the other


def compare(failing: Side, passing: Side) -> tuple[Row, ...]:
    ours, theirs = _calls(failing), _calls(passing)
    if failing.index is None or passing.index is None:
        pairs = enumerate(zip(ours, theirs, strict=False))
        here = there = next((n for n, (a, b) in pairs if a.name != b.name), 0)
    else:
        here = bisect_right(ours, failing.index, key=lambda call: call.index)
        there = bisect_right(theirs, passing.index, key=lambda call: call.index)
    before = min(_BEFORE, here, there)
    ours, theirs = ours[here - before : here + _AFTER], theirs[there - before : there + _AFTER]
    least = min((call.depth for call in ours + theirs), default=0)
    left, right = iter(ours), iter(theirs)
    rows = [Row("…", Mark.SAME, "…")] * (max(here, there) > before)
    # Lined up by name, so that a call with other values stays beside its counterpart.
    for row in side_by_side(*([f"{c.depth} {c.name}" for c in side] for side in (ours, theirs))):
        a, b = next(left) if row.failing else None, next(right) if row.passing else None
        depth = min(call.depth for call in (a, b) if call) - least
        row = replace(row, failing=a.text if a else "", passing=b.text if b else "", depth=depth)
        is_changed = a and b and row.failing != row.passing
        rows.append(replace(row, mark=Mark.CHANGED) if is_changed else row)
    return tuple(rows)


def shown(value: Value) -> str:
    text = f"{value:.12g}" if isinstance(value, float) else str(value)
    return text if len(text) <= _LONGEST_VALUE else text[: _LONGEST_VALUE - 1] + "…"


def _calls(side: Side) -> list[_Call]:
    recording, calls = side.recording, []
    stack: list[_Call] = []
    start = recording.start if side.index is None or side.index >= recording.start else 0
    for index in range(start, len(recording.places)):
        place, value = side.places[recording.places[index]], recording.values[index]
        if place.kind is Kind.CALL:
            stack.append(_Call(index, len(stack), place.function.name))
            calls.append(stack[-1])
        elif stack and place.kind is Kind.RETURN:
            stack.pop()
        elif stack and place.kind is Kind.ARGUMENT:
            stack[-1].arguments.append(place.text if value == "a pointer" else shown(value))
        elif stack and place.kind is Kind.RESULT:
            stack[-1].result = shown(value)
    return calls
