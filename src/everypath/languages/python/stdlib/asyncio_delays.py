"""Delays of an event loop that change the order of its timers.

A timer counts from the turn that sets it. If that turn is late, the timer may fall due after one
that another turn has set. Each such pair is a finding of `lost_time.py`, which offers the delay.
"""

from dataclasses import dataclass
from itertools import pairwise
from typing import Any, Final

from everypath.languages.python.runtime import current, lost_time, readings
from everypath.languages.python.runtime.clock import SECOND
from everypath.languages.python.runtime.resources import per_run
from everypath.languages.python.runtime.threads import ThreadState
from everypath.languages.python.sync import timing
from everypath.model.accesses import Site

# Timers of equal length fall due in the order in which they were set, however slow that was.
_SAME_DELAY: Final = 0.0005


@dataclass(eq=False, slots=True)
class Turn:
    start: lost_time.Reading
    number: int
    # The turn whose delay this one would share.
    cause: "Turn | None"

    def is_delayed_by(self, other: "Turn") -> bool:
        turn: Turn | None = self
        while turn and turn.number > other.number:
            turn = turn.cause
        return turn is other


# Earlier turns matter only while one of them has a timer.
_latest: Final[dict[ThreadState, Turn | None]] = per_run({}, "none")
_setters: Final[dict[int, Turn]] = per_run({})  # by the timer's id


def note_idle(waker: Any) -> None:
    """The loop has waited until that timer, or with None until another thread woke it."""
    _latest[current.run.thread] = _setters.get(id(waker))


def forget(timer: Any) -> None:
    _setters.pop(id(timer), None)


def begin_turn(site: Site) -> Turn:
    thread = current.run.thread
    start = lost_time.moment(site, f"{site}<{thread.name}<{thread.callbacks}")
    turn = _latest[thread] = Turn(start, thread.callbacks, _latest.get(thread))
    return turn


def end_turn(turn: Turn, timers: list[Any], older: list[Any]) -> None:
    run = current.run
    if not run.options.slack:
        return
    known = set(map(id, older))
    new = [timer for timer in timers if id(timer) not in known]
    _setters.update(dict.fromkeys(map(id, new), turn))
    times = sorted(readings.plain(timer._when) for timer in new if not timer._cancelled)
    slack = run.options.slack
    if any(_SAME_DELAY < later - first < slack for first, later in pairwise(times)):
        run.rest_on("that timers which one turn of an event loop sets fall due as their delays say")
    if not times:
        return
    distinct = [times[0], *[b for a, b in pairwise(times) if b - a > _SAME_DELAY]]
    for timer in older:
        setter, other = _setters.get(id(timer)), readings.plain(timer._when)
        for when in distinct if not timer._cancelled else ():
            if when <= other:
                _note_pair(turn, setter, other - when, other - _origin(turn))
            elif setter:
                _note_pair(setter, turn, when - other, when - _origin(setter))


def _origin(turn: Turn) -> float:
    return timing.shown("monotonic", turn.start.time) / SECOND


def _note_pair(first: Turn, second: Turn | None, gap: float, distance: float) -> None:
    """Their timers are `gap` seconds apart, and the second's is `distance` from the first turn."""
    # The loop is held up until a near timer is due in any case.
    is_within_reach = gap * SECOND < first.start.slack < distance * SECOND
    if is_within_reach and not (second and second.is_delayed_by(first)):
        lost_time.note_threshold(first.start, None, gap * SECOND, 0)
