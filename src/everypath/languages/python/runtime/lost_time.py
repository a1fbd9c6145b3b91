"""Time that is lost just before a reading of the clock, offered only where it was seen to matter.

`trends.py` works out which delay, or which order of two threads' readings, would turn a comparison
round. Each such *finding* is a text among the run's racy sites, so the search starts again with it
and a saved case keeps it. A run with plain values therefore has the same choices.
"""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import islice
from sys import _getframe
from types import FrameType
from typing import Final

from everypath.languages.python.heap import stacks
from everypath.languages.python.heap.identity import object_number
from everypath.languages.python.runtime import current
from everypath.languages.python.runtime.clock import SECOND, Clock
from everypath.languages.python.runtime.operations import fixed
from everypath.languages.python.runtime.resources import per_run
from everypath.model.accesses import Access, Site, conflict
from everypath.model.states import UNGUIDABLE
from everypath.model.traces import Action

# A threshold is crossed by this many nanoseconds, which is more than rounding can undo.
_MARGIN: Final = 20_000
# With more thresholds than this at one place, the rest of the slack stands for the others.
_MAX_THRESHOLDS: Final = 6
_MAX_OFFERS: Final = 40
_MAX_RECOGNISED: Final = 100
_ENDLESS_SLACK: Final = 3600 * SECOND
_RECORD_TIMES: Final = frozenset(("created", "relativeCreated", "msecs"))
_ONLY_IN_PYTHON: Final = (
    "that a delay between two readings of the clock matters only where Python compares them"
)
_PREFIX: Final = "clock|"
# These read the clock for a timestamp, or for a timeout, which may end early as it is.
_WAITING_OR_LOGGING: Final = frozenset(
    "threading queue concurrent asyncio multiprocessing subprocess logging".split()
)


@dataclass(eq=False, slots=True)
class Reading:
    place: str  # its site, and the calls that led there
    thread: int
    step: int  # the last one that it follows
    time: int
    number: int
    slack: float  # what was left
    is_alone: bool  # so all other threads' readings are before it or after it, on any path


@dataclass(slots=True)
class _Findings:
    # By place: how long after a reading at which other place, or after the run's start.
    thresholds: dict[str, list[tuple[str, int]]] = field(default_factory=dict)
    origins: set[str] = field(default_factory=set)
    # The places that may lose the rest of the slack, and those whose readings are steps.
    unclear: set[str] = field(default_factory=set)
    ordered: set[str] = field(default_factory=set)


_taken: Final[list[Reading]] = per_run([], "none")
_times: Final[dict[str, list[int]]] = per_run({}, "plain")
_offers: Final[Counter[tuple[str, int]]] = per_run(Counter())


@lru_cache(maxsize=4)
def _parse(racy: frozenset[Site]) -> _Findings:
    findings = _Findings()
    for text in sorted(text for text in racy if text.startswith(_PREFIX)):
        _, kind, place, *rest = text.split("|")
        if kind == "late":
            findings.thresholds.setdefault(place, []).append((rest[0], int(rest[1])))
            findings.origins.add(rest[0])
        else:
            (findings.ordered if kind == "order" else findings.unclear).add(place)
    return findings


def _note(finding: str) -> None:
    run = current.run
    if (text := _PREFIX + finding) not in run.plan.racy and not run.over:
        run.record.racy.add(text)


def note_order(reading: Reading) -> None:
    _note(f"order|{reading.place}")


def note_unclear(reading: Reading) -> None:
    """Some delay before the reading may matter."""
    _note(f"unclear|{reading.place}")


def note_threshold(reading: Reading, anchor: Reading | None, delay: float, error: int) -> None:
    """That much time, lost just before the reading, would matter. It may be up to `error` more."""
    run = current.run
    origin, offset = (anchor.place, -anchor.time) if anchor else ("", 0)
    offset += reading.time + round(delay)
    known = _parse(run.plan.racy).thresholds.get(reading.place, [])
    tolerance = 2 * error + _MARGIN + abs(offset) // 100
    if any(at == origin and -_MARGIN // 2 <= old - offset <= tolerance for at, old in known):
        return
    stem = f"{_PREFIX}late|{reading.place}|"
    if len(known) + sum(text.startswith(stem) for text in run.record.racy) < _MAX_THRESHOLDS:
        _note(f"late|{reading.place}|{origin}|{round(offset + error, -4)}")
    elif len(known) == _MAX_THRESHOLDS:
        note_unclear(reading)


def note_bypass() -> None:
    """C code holds one of the clock's own functions, and so reads the real time."""
    run = current.run
    run.clock.bypassed_at = run.clock.bypassed_at or stacks.place(stacks.caller_of_packages())
    run.rest_on("that the times which C code reads from the real clock do not matter")


def count() -> int:
    """How often the program has looked at the clock."""
    return len(_taken)


def reading_at(time: float) -> Reading | None:
    """One of the latest that a value of that time, to the microsecond, could have come from."""
    recent = _taken[-_MAX_RECOGNISED:]
    nearest = min(recent, key=lambda each: abs(each.time - time), default=None)
    return nearest if nearest and abs(nearest.time - time) < 1_000 else None


def note_distinct() -> None:
    """It matters that two readings differ, which a real clock may be too coarse to show."""
    if len(_taken) > 1:
        current.run.rest_on("that no two readings of the clock are equal")


def read(site: Site) -> Reading | None:
    """A reading, unless the code that asks has no need of one that is followed."""
    callers = list(islice(_callers(), 3))
    if not callers or (_package(callers[0]) in _WAITING_OR_LOGGING and not _is_used(callers[0])):
        return None
    run = current.run
    thread, clock, findings = run.thread, run.clock, _parse(run.plan.racy)
    place = "<".join([site, *[frame.f_code.co_name for frame in callers]])
    if not run.alone and (place in findings.thresholds or place in findings.unclear):
        run.teach(UNGUIDABLE)  # its delays depend on other threads' readings, with no access
    if place in findings.ordered and not run.alone:
        run.step(fixed(site, Action.READ, (object_number(Clock), "now", True)))
    reading = moment(site, place)
    reading.time = clock.read(thread)
    # C code can read a number without asking it, so no run can tell that none has.
    if _taken and (clock.slack or _taken[-1].thread != thread.number):
        run.rest_on(_ONLY_IN_PYTHON)
    _taken.append(reading)
    clock.is_read = True
    if place in findings.origins:
        _times.setdefault(place, []).append(reading.time)
    return reading


def _is_used(caller: FrameType) -> bool:
    """A log record's time is followed if the code that logs may look at it."""
    if caller.f_code.co_qualname != "LogRecord.__init__":
        return False
    if callers_mention(_RECORD_TIMES):
        return True
    if current.run.clock.slack:
        current.run.rest_on("that the times of log records do not matter")
    return False


def callers_mention(attributes: frozenset[str]) -> bool:
    """Whether the code that led here may use an attribute whose reads no hook tells us of."""
    files = stacks.calling_files() | current.run.thread.started_from
    return any(stacks.mentions(file, attributes) for file in files)


def read_unseen(site: Site, is_ordered: bool = False) -> None:
    """A reading that C code keeps, so that any delay may matter, and perhaps its order."""
    if reading := read(site):
        note_unclear(reading)
        if is_ordered and not current.run.alone:
            note_order(reading)


def moment(site: Site, place: str) -> Reading:
    """A point before which time may be lost."""
    run = current.run
    thread, clock, findings = run.thread, run.clock, _parse(run.plan.racy)
    if place in findings.thresholds or place in findings.unclear:
        effects = thread.effects
        _lose_time(site, place, findings)
        thread.effects = effects  # a loop that only polls the clock is still a wait
    step = max(thread.last_step, *thread.after, -1)
    now = clock.now(thread)
    return Reading(place, thread.number, step, now, len(_taken), clock.left, run.alone)


def _callers() -> Iterator[FrameType]:
    """`loop.time()` reads the clock for its own caller."""
    for frame in stacks.frames_of_test(_getframe()):
        if frame.f_code.co_name != "time" or _package(frame) != "asyncio":
            yield frame


def _package(frame: FrameType) -> str:
    return stacks.package_in_run(frame.f_code.co_filename)


def _lose_time(site: Site, place: str, findings: _Findings) -> None:
    run = current.run
    now, left = run.clock.now(run.thread), run.clock.left
    moments = {
        time + offset + _MARGIN
        for origin, offset in findings.thresholds.get(place, ())
        for time in (_times.get(origin, ()) if origin else [0])
        if -_MARGIN // 2 <= time + offset - now <= left - _MARGIN
    }
    # Each with the moment that it reaches. Of those that are close together, the last will do.
    delays = [(-1, int(min(left, _ENDLESS_SLACK)) - 1)] * (place in findings.unclear)
    for end in sorted(moments, reverse=True):
        if not delays or delays[-1][1] - (end - now) > _MARGIN:
            delays.append((end, end - now))
    for end, delay in reversed(delays):
        _offers[place, end] += 1
        if _offers[place, end] > _MAX_OFFERS:
            run.rest_on(f"that a deadline need be missed only at its first {_MAX_OFFERS} checks")
        elif delay > 0:
            subject = f"a delay of {delay / SECOND:.3g} s before reading the clock"
            if run.may_be_late(site, delay / SECOND, subject):
                return


def happens_before(first: Reading, second: Reading) -> bool:
    if first.thread == second.thread:
        return True
    run, threads = current.run, {first.thread}
    reached: set[int] = set()
    touched: set[Access] = set()
    for index in range(first.step + 1, second.step + 1):
        step = run.record.steps[index]
        follows = step.thread in threads or not reached.isdisjoint(step.after)
        if follows or conflict(list(touched), step.accesses):
            threads.add(step.thread)
            reached.add(index)
            touched.update(step.accesses)
    # A search over states forgets the path, so it needs steps that keep the two in order.
    if second.step in reached and run.plan.guide and not (first.is_alone or second.is_alone):
        note_order(first)
        note_order(second)
    return second.step in reached
