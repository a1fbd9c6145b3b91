"""Groups a trace's moments by source line, and ranks the groups by how much they explain."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import groupby

from everypath.model.results import Failure
from everypath.model.traces import Action, Frame, Moment, Trace
from everypath.report.places import shown, through

ESSENTIAL = 1000.0

_LIFE_CYCLE = frozenset({Action.START, Action.END, Action.JOIN})
_DATA = frozenset({Action.READ, Action.WRITE})


@dataclass(slots=True)
class Entry:
    """What one thread did on one visit to a line."""

    thread: int
    frame: Frame | None
    moments: list[Moment] = field(default_factory=list)  # only those worth a mention
    raises: str = ""
    weight: float = 0.0


def racing_moments(failure: Failure) -> tuple[Moment, Moment] | None:
    """The two sides of the race. Of a step's several moments, those that meet the other's."""
    if failure.race is None:
        return None
    firsts, seconds = (
        [moment for moment in failure.trace.moments if moment.step == step]
        for step in sorted(failure.race)
    )
    pairs = [(first, second) for first in firsts for second in seconds]
    return max(pairs, key=lambda pair: _meet(*pair), default=None)


def entries(failure: Failure) -> list[Entry]:
    """Everything that could be shown, in order. The heavier an entry, the later it is folded."""
    trace = failure.trace
    race = racing_moments(failure) or ()
    found: list[Entry] = []
    for (thread, frame), group in groupby(_relevant(trace, race), _visit):
        moments = list(group)
        weight = max(_weight(moment, trace, race) for moment in moments)
        if weight > 0:
            notable = [moment for moment in moments if _weight(moment, trace, race) > 0]
            found.append(Entry(thread, frame, notable, weight=weight))
    _add_raise(found, failure)
    _favour_turning_points(found)
    return found


def describe(moment: Moment) -> str:
    """The moment in a few words, such as "read self.balance = 100"."""
    subject, value = moment.subject, moment.value
    if moment.action is Action.TIMEOUT:
        text = f"{subject or 'the wait'} {'ends early' if moment.early else 'runs out'}"
    elif moment.action is Action.WAIT:
        text = f"done waiting for {subject}"
    elif moment.action is Action.END:
        text = "ends"
    else:
        text = f"{moment.action} {subject}" + (f" = {value}" if value else "")
    inside = through(moment.stack)
    return f"{text} (in {inside.function})" if inside else text


def _meet(first: Moment, second: Moment) -> tuple[bool, bool]:
    return first.location == second.location, Action.WRITE in (first.action, second.action)


def _visit(moment: Moment) -> tuple[int, Frame | None]:
    return moment.thread, shown(moment.stack)


def _relevant(trace: Trace, race: tuple[Moment, ...]) -> Iterable[Moment]:
    """What other threads do after an exception has been raised did not lead to it."""
    end = len(trace.moments)
    if trace.raised is not None:
        thread = trace.raised.thread
        while end and not (
            trace.moments[end - 1].thread == thread or trace.moments[end - 1] in race
        ):
            end -= 1
    return trace.moments[:end]


def _weight(moment: Moment, trace: Trace, race: tuple[Moment, ...]) -> float:
    if any(moment is racer for racer in race):
        return ESSENTIAL
    if moment.early:
        return 90
    if moment.action in _LIFE_CYCLE:
        return 0
    is_step = moment.step is not None
    frame = shown(moment.stack)
    if frame is None or frame.plumbing:
        return 0
    if moment.action is Action.ACQUIRE and any(
        wait.holder == moment.thread and wait.held_since == moment.stack for wait in trace.waits
    ):
        return 60
    if moment.action is Action.CHOOSE:
        return 50
    if through(moment.stack):
        return 8 if is_step and moment.action is not Action.READ else 0
    if moment.action not in _DATA:
        return 14
    writes = moment.action is Action.WRITE
    rivals = [r for r in race if r.location == moment.location and r.location is not None]
    if any(_last_name(rival.subject) == _last_name(moment.subject) for rival in rivals):
        return 45 if writes else 35
    if is_step:
        return (25 if writes else 18) + (10 if rivals else 0)
    if writes:
        return 20 if rivals else 5
    return 0


def _last_name(subject: str) -> str:
    """So that self.balance and account.balance, on one object, count as the same place."""
    return subject.rpartition(".")[2]


def _add_raise(found: list[Entry], failure: Failure) -> None:
    raised = failure.trace.raised
    if raised is None:
        return
    frame = shown(raised.stack)
    last = max((i for i, entry in enumerate(found) if entry.thread == raised.thread), default=-1)
    if last < 0 or found[last].frame != frame or last < len(found) - 1:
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
