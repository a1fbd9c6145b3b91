"""Groups a trace's events by source line, and ranks the groups by how much they explain."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import partial
from itertools import groupby, islice, takewhile

from everypath.locate.clues import windows
from everypath.model.results import Failure
from everypath.model.subjects import last_name
from everypath.model.traces import Action, Frame, Trace, TraceEvent
from everypath.report.places import shown, through
from everypath.report.wording import has_result

ESSENTIAL = 1000.0
_TELLING = 100.0
# Past the first few, lighter entries are folded even if they would fit.
IMPORTANT = 48.0
_NEAR_STEPS = 3

_LIFE_CYCLE = frozenset({Action.START, Action.END, Action.JOIN})
_DATA = frozenset({Action.READ, Action.WRITE})


@dataclass(slots=True)
class Entry:
    """What one thread did on one visit to a line."""

    thread: int
    frame: Frame | None
    events: list[TraceEvent] = field(default_factory=list)  # only those worth a mention
    raises: str = ""
    weight: float = 0.0


def racing_events(failure: Failure) -> tuple[TraceEvent, TraceEvent] | None:
    return failure.race and failure.trace.racing(failure.race)


def entries(failure: Failure) -> list[Entry]:
    """Everything that could be shown, in order. The heavier an entry, the later it is folded."""
    trace = failure.trace
    race = racing_events(failure) or ()
    end = before_exception(trace)
    # Until a thread is started there is no schedule to explain, only choices and sleeps.
    alone = next((i for i, m in enumerate(trace.events[:end]) if m.action is Action.START), 0)
    prologue = [
        m
        for m in trace.events[:alone]
        if m.action in (Action.CHOOSE, Action.SIGNAL) or m.early or m in race
    ]
    found = _grouped([*prologue, *trace.events[alone:end]], trace, race)
    _add_raise(found, failure)
    # What came after the exception did not lead to it, but may be the other side of the race.
    found += _grouped([event for event in trace.events[end:] if event in race], trace, race)
    telling = set(map(id, _telling(trace, race)))
    for entry in found:
        if any(id(event) in telling for event in entry.events):
            entry.weight += _TELLING
    _favour_turning_points(found)
    return found


def _telling(trace: Trace, race: tuple[TraceEvent, ...]) -> Iterator[TraceEvent]:
    """What the race cannot be understood without."""
    events = trace.events
    failed = trace.raised.stack[-1:] if trace.raised else ()
    last = events[: before_exception(trace)][-1:]
    for read in (*race, *(event for event in last if event.stack[-1:] == failed)):
        if read.saw is not None and read.thread != events[read.saw].thread:
            yield events[read.saw]
    if not race:
        return
    for window in windows(events, *race):
        yield from window
    # Each side is seldom all that its function does with shared data.
    for side in race:
        at = next(index for index, event in enumerate(events) if event is side)
        for onwards in (reversed(events[:at]), events[at + 1 :]):
            own = (event for event in onwards if event.thread == side.thread)
            call = takewhile(partial(_is_in_call_of, side), own)
            yield from islice((event for event in call if event.step is not None), _NEAR_STEPS)


def _is_in_call_of(side: TraceEvent, event: TraceEvent) -> bool:
    frame = shown(side.stack)
    if frame is None:
        return False
    depth = side.stack.index(frame)
    functions = [each.function for each in event.stack[depth : depth + 1]]
    return event.stack[:depth] == side.stack[:depth] and functions == [frame.function]


def all_entries(failure: Failure) -> list[Entry]:
    """Every event that happened, and what a thread had yet to do if that is part of the failure."""
    trace = failure.trace
    race = racing_events(failure) or ()

    def visits(events: list[TraceEvent]) -> list[Entry]:
        told = (event for event in events if not event.pending or trace.waits or event in race)
        return [Entry(*visit, list(group)) for visit, group in groupby(told, _visit)]

    end = before_exception(trace)
    found = visits(trace.events[:end])
    _add_raise(found, failure)
    return found + visits(trace.events[end:])


def _grouped(events: list[TraceEvent], trace: Trace, race: tuple[TraceEvent, ...]) -> list[Entry]:
    found = []
    for (thread, frame), group in groupby(events, _visit):
        weighed = [(event, w) for event in group if (w := _weight(event, trace, race)) > 0]
        if weighed:
            notable, weights = zip(*weighed, strict=True)
            found.append(Entry(thread, frame, list(notable), weight=max(weights)))
    return found


def _visit(event: TraceEvent) -> tuple[int, Frame | None]:
    return event.thread, shown(event.stack)


def before_exception(trace: Trace) -> int:
    """How many of the events came before the exception."""
    if trace.raised is None:
        return len(trace.events)
    own = (
        count
        for count, event in enumerate(trace.events, 1)
        if event.thread == trace.raised.thread
        and not event.pending
        and event.action is not Action.END
    )
    return max(own, default=0)


def _weight(event: TraceEvent, trace: Trace, race: tuple[TraceEvent, ...]) -> float:
    if any(event is racer for racer in race):
        return ESSENTIAL
    if event.early:
        return 90
    if event.action in _LIFE_CYCLE:
        return 0
    if event.pending:
        return 30 if trace.waits else 0
    if event.action is Action.SIGNAL:
        return 80
    is_step = event.step is not None
    frame = shown(event.stack)
    if frame is None or frame.plumbing:
        return 0
    if event.action is Action.ACQUIRE and any(
        wait.holder == event.thread and wait.held_since == event.stack for wait in trace.waits
    ):
        return 60
    if event.action is Action.RELEASE and frame.source.startswith("with "):
        return 0  # it would show the `with` line a second time, as if it ran again
    if event.action is Action.CHOOSE:
        return 50
    if through(event.stack):
        return 8 if is_step and (event.action is not Action.READ or has_result(event)) else 0
    if event.action not in _DATA:
        return 5 if trace.waits else 14
    writes = event.action is Action.WRITE
    rivals = [r for r in race if r.location == event.location and r.location is not None]
    if any(last_name(rival.subject) == last_name(event.subject) for rival in rivals):
        return 45 if writes else 35
    if is_step:
        return (32 if writes else 18) + (10 if rivals else 0)
    if writes:
        return 20 if rivals else 5
    return 0


def _add_raise(found: list[Entry], failure: Failure) -> None:
    raised = failure.trace.raised
    if raised is None:
        return
    frame = shown(raised.stack)
    if not found or (found[-1].thread, found[-1].frame) != (raised.thread, frame):
        found.append(Entry(raised.thread, frame))
    found[-1].raises = failure.message.partition(":")[0]
    found[-1].weight = max(found[-1].weight, ESSENTIAL / 2)


def _favour_turning_points(found: list[Entry]) -> None:
    """Add weight next to a switch, and with nearness to the race and to the end."""
    anchors = [i for i, entry in enumerate(found) if entry.weight >= ESSENTIAL] + [len(found) - 1]
    for index, entry in enumerate(found):
        neighbours = found[max(index - 1, 0) : index + 2]
        if any(neighbour.thread != entry.thread for neighbour in neighbours):
            entry.weight += 12
        entry.weight += 30 / (1 + min(abs(index - anchor) for anchor in anchors) / 3)
