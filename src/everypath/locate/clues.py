"""What a failing run and its neighbours say against the places that the run went through.

A clue starts at a step that matters, and reaches its callers with less weight. The function that a
thread was in the middle of when another got between its two accesses counts as much as a step.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from math import prod

from everypath.model.nearby_runs import Evidence, Ordering, Share, Turn
from everypath.model.results import Failure
from everypath.model.runs import DecisionKind
from everypath.model.subjects import bare, is_inside_call
from everypath.model.traces import HANDLES, Action, Frame, Trace, TraceEvent
from everypath.system.file_names import file_name

_CALLER = 0.6  # the part of a clue's weight that goes on to each caller
_MAX_CALLERS = 3
_OTHER_PACKAGE = 0.5  # a library that the code under test calls is seldom at fault
_TEST_FILE = 0.6
_TEST_ITSELF = 0.3
_COMPREHENSIONS = ("<listcomp>", "<setcomp>", "<dictcomp>", "<genexpr>")
_LIFE_CYCLE = (Action.START, Action.END, Action.JOIN)
_WAKINGS = (Action.WAIT, Action.TIMEOUT)


@dataclass(frozen=True, slots=True)
class Clue:
    frame: Frame
    weight: float  # from 0 to 1
    reason: str


def clues(evidence: Evidence, more: Sequence[Clue] = ()) -> list[Clue]:
    """The heaviest first. The test's own code is held to be less likely than what it tests."""
    trace = evidence.trace
    found = [
        *(clue for each in evidence.orderings for clue in _of_ordering(each, evidence)),
        *(clue for turn in evidence.turns for clue in _of_turn(turn, evidence.runs)),
        *_of_waits(trace),
        *_of_exception(trace),
        *more,
    ]
    test = trace.test_frame
    weighed = [replace(clue, weight=clue.weight * _prior(clue.frame, test)) for clue in found]
    return sorted(weighed, key=lambda clue: -clue.weight)


def top_suspect(failure: Failure) -> Clue | None:
    """From what the search already knows. None if that points only at the test itself."""
    once = Share(1, 0)
    orderings = [Ordering(failure.race, True, once)] if failure.race else []
    reason = "it holds the last branch on an input before the failure"
    branches = [Clue(failure.last_branch, 0.3, reason)] if failure.last_branch else []
    by_function = defaultdict(list)
    for clue in clues(Evidence(failure.trace, once, tuple(orderings)), branches):
        by_function[clue.frame.path, clue.frame.function].append(clue)
    best = max(by_function.values(), key=score, default=None)
    test = failure.trace.test_frame
    if best is None or (not failure.race and test and best[0].frame.function == test.function):
        return None
    return best[0]


def score(found: Sequence[Clue]) -> float:
    """Clues overlap, so each further one counts for half as much."""
    distinct = {(clue.frame.line, clue.reason): clue.weight for clue in reversed(found)}
    weights = sorted(distinct.values(), reverse=True)
    return 1 - prod(1 - 0.9 * weight / 2**rank for rank, weight in enumerate(weights[:8]))


def separation(share: Share, runs: Share) -> float:
    """1 for what every failing run does and no passing run, 0 for what every passing run does."""
    return share.failing / runs.failing * (1 - share.passing / max(runs.passing, 1))


def in_runs(share: Share, runs: Share) -> str:
    return (
        f"in {share.failing} of {runs.failing} failing and {share.passing} of {runs.passing} "
        "passing runs"
    )


def _prior(frame: Frame, test: Frame | None) -> float:
    if test is None or frame.path != test.path:
        return 1.0
    return _TEST_ITSELF if frame.function == test.function else _TEST_FILE


def _of_ordering(ordering: Ordering, evidence: Evidence) -> Iterator[Clue]:
    trace, runs = evidence.trace, evidence.runs
    if not (race := trace.racing(ordering.steps)):
        return
    first, second = race
    apart = separation(ordering.share, runs)
    weight = 0.5 + 0.5 * apart if ordering.cures else 0.25 * apart
    if first.action in _LIFE_CYCLE or second.action in _LIFE_CYCLE:
        weight /= 2
    if ordering.cures:
        note = "the other order does not fail this way"
    else:
        note = f"they race so {in_runs(ordering.share, runs)}"
    if second.action is Action.SIGNAL and second.subject.startswith(HANDLES):
        reason = f"the handler of {second.subject.removeprefix(HANDLES)} interrupts it; {note}"
        yield from _along(second.stack, weight, reason)
        return
    for own, word, other in ((first, "before", second), (second, "after", first)):
        reason = f"its {_deed(own)} comes {word} {_whose(other, trace)}; {note}"
        yield from _along(own.stack, 0.8 * weight, reason)
    for before, between, after in windows(trace.events, first, second):
        if frame := _spanning(before.stack, after.stack):
            reason = f"{_whose(between, trace)} comes between its {_both(before, after)}; {note}"
            yield Clue(frame, weight * _distance_of(frame, before.stack), reason)


def windows(
    events: Sequence[TraceEvent], *race: TraceEvent
) -> Iterator[tuple[TraceEvent, TraceEvent, TraceEvent]]:
    """Either thread's two accesses to the object of the race, with the other's access between."""
    first, second = (index for index, m in enumerate(events) if m is race[0] or m is race[1])
    for own, other in ((first, second), (second, first)):
        same = [
            index
            for index, event in enumerate(events)
            if (event.thread, event.location) == (events[own].thread, events[own].location)
        ]
        earlier = [index for index in same if index < other]
        later = [index for index in same if index > other]
        if earlier and later:
            before, after = min(own, earlier[-1]), max(own, later[0])
            # A read of what was written inside the window stands for that write.
            saw = events[other].saw
            between = saw if saw is not None and before < saw and saw not in same else other
            # Another's read cannot spoil a read, and sees nothing half done after one.
            is_harmless = events[before].action is events[between].action is Action.READ
            taken = [index for index in same if index <= before]
            if not (is_harmless or _locks_anew(events, taken, after)):
                yield events[before], events[between], events[after]


def _locks_anew(events: Sequence[TraceEvent], earlier: Sequence[int], index: int) -> bool:
    """Taking a lock where it was last taken starts another call or round, unless a wait ends."""
    own = events[index]
    taken = [events[each].stack for each in earlier if events[each].action is Action.ACQUIRE]
    if own.action is not Action.ACQUIRE or taken[-1:] != [own.stack]:
        return False
    return not any(
        (each.thread, each.stack) == (own.thread, own.stack) and each.action in _WAKINGS
        for each in events[earlier[-1] : index]
    )


def _spanning(one: Sequence[Frame], other: Sequence[Frame]) -> Frame | None:
    """The innermost function that both stacks are in, at the line where the first is."""
    found = None
    for ours, theirs in zip(_frames(one), _frames(other), strict=False):
        if (ours.path, ours.function) == (theirs.path, theirs.function):
            found = ours
        if ours != theirs:
            break
    return found


def _of_turn(turn: Turn, runs: Share) -> Iterator[Clue]:
    if turn.cures:
        what = "choice" if turn.kind is DecisionKind.CHOICE else "branch on an input"
        weight = 0.2 + 0.5 * separation(turn.share, runs)
        yield Clue(turn.frame, weight, f"with this {what} the other way, the failure goes")


def _of_waits(trace: Trace) -> Iterator[Clue]:
    for wait in trace.waits:
        is_join = wait.holder is not None and not wait.held_since
        who = _name(trace, wait.thread)
        reason = f"{who} waits here for ever, for {wait.subject}"
        yield from _along(wait.stack, 0.15 if is_join else 0.6, reason)
        # A condition waits on a lock that the same call has just made and taken.
        is_signal = wait.holder == wait.thread and _frames(wait.held_since) == _frames(wait.stack)
        if wait.holder is not None and wait.held_since and not is_signal:
            holder = _name(trace, wait.holder)
            reason = f"{holder} takes {wait.subject} here, and {who} then waits for it for ever"
            yield from _along(wait.held_since, 0.5, reason)
            stuck = (other.stack for other in trace.waits if other.thread == wait.holder)
            if frame := _spanning(next(stuck, ()), wait.held_since):
                reason = f"in it, {holder} takes a lock that {who} needs, and then waits for ever"
                yield Clue(frame, _distance_of(frame, wait.held_since), reason)


def _of_exception(trace: Trace) -> Iterator[Clue]:
    if trace.raised:
        yield from _along(trace.raised.stack, 0.4, "the exception is raised here")


def _along(stack: Sequence[Frame], weight: float, reason: str) -> Iterator[Clue]:
    frames = _frames(stack)[::-1]
    depth = 0
    for frame in frames[: _MAX_CALLERS + 2]:
        nearness = _distance_of(frame, stack)
        text = reason if frame is frames[0] else f"it calls {frames[0].function}, where {reason}"
        yield Clue(frame, weight * nearness * _CALLER**depth, text)
        depth += nearness == 1  # a call into another package is like one step of the caller's


def _distance_of(frame: Frame, stack: Sequence[Frame]) -> float:
    """The outermost package on a stack is taken to be the one under test."""
    tested = next((each.package for each in _frames(stack) if each.package), "")
    return _OTHER_PACKAGE if frame.package not in ("", tested) else 1.0


def _frames(stack: Sequence[Frame]) -> list[Frame]:
    return [f for f in stack if not f.plumbing and f.function not in _COMPREHENSIONS]


def _deed(event: TraceEvent) -> str:
    if event.action is Action.SIGNAL:
        return event.subject.partition(" ")[2]
    return f"{_kind(event)} of {bare(event.subject)}"


def _kind(event: TraceEvent) -> str:
    """What a step does inside a queue, a future or the like would mean nothing to its caller."""
    return "call" if is_inside_call(event) else event.action


def _both(first: TraceEvent, second: TraceEvent) -> str:
    if first.subject != second.subject:
        return f"{_deed(first)} and its {_deed(second)}"
    if _kind(first) == _kind(second):
        return f"two {_kind(first)}s of {first.subject}"
    return f"{_kind(first)} and {_deed(second)}"


def _whose(event: TraceEvent, trace: Trace) -> str:
    frames = _frames(event.stack)
    where = f" at {file_name(frames[-1].path)}:{frames[-1].line}" if frames else ""
    return f"{_name(trace, event.thread)}'s {_kind(event)}{where}"


def _name(trace: Trace, thread: int) -> str:
    return trace.threads[thread].partition(" (")[0]
