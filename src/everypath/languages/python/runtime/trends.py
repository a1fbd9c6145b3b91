"""How a number depends on readings of the clock, and what could turn a comparison of it round."""

import math
from collections.abc import Callable
from operator import attrgetter
from typing import Any, Final, NamedTuple

from everypath.languages.python.runtime import current, lost_time
from everypath.languages.python.runtime.clock import SECOND
from everypath.languages.python.runtime.lost_time import Reading

_MAX_TERMS: Final = 16
# A time of day, as a float or a datetime, may be off by this many nanoseconds.
_ROUNDING: Final = 2_000
# A time of day that is rounded to no more than this still counts as moving steadily.
_SHORT_PERIOD: Final = SECOND // 100
_number: Final = attrgetter("number")


class Trend(NamedTuple):
    # How much the number grows for each nanosecond by which a reading is later.
    slopes: dict[Reading, float]
    # It was rounded, so it moves once in this many nanoseconds, and next after `wait`.
    period: int = 0
    wait: int = 0
    # What was rounded was a time of day, to a long period.
    is_aligned: bool = False
    # It depends on the readings in a way that the slopes do not describe.
    is_curved: bool = False

    def scaled(self, factor: float) -> "Trend":
        return Trend({reading: s * factor for reading, s in self.slopes.items()}, *self[1:])

    def curved(self) -> "Trend":
        return Trend(self.slopes, is_curved=True)

    @property
    def latest(self) -> Reading:
        return max(self.slopes, key=_number)

    @property
    def is_interval(self) -> bool:
        return abs(sum(self.slopes.values())) < 1e-6 * max(map(abs, self.slopes.values()))

    def rounded(self, fraction: float) -> "Trend":
        """The number is rounded down, and loses that fraction of 1."""
        slope = self.slopes[self.latest]
        if self.is_curved or not abs(slope) > 1e-18:
            return self.curved()
        period = max(round(1 / abs(slope)), 1, self.period)
        is_aligned = not self.is_interval
        if is_aligned and period <= _SHORT_PERIOD:
            return Trend(self.slopes, period, period)
        wait = round(period * (1 - fraction if slope > 0 else fraction))
        return Trend(self.slopes, period, wait, is_aligned)


def total(a: Trend | None, b: Trend | None, sign: int = 1) -> Trend | None:
    """That of `a + sign * b`. None stands for a constant."""
    if a is None or b is None:
        return a or (b if b is None or sign > 0 else b.scaled(-1))
    is_curved = a.is_curved or b.is_curved
    slopes = dict(a.slopes)
    for reading, slope in b.slopes.items():
        slopes[reading] = slopes.get(reading, 0) + sign * slope
        if abs(slopes[reading]) <= 1e-9 * abs(slope) and not is_curved:
            del slopes[reading]
    if len(slopes) > _MAX_TERMS:
        slopes = {each: slopes[each] for each in sorted(slopes, key=_number)[-_MAX_TERMS:]}
    if not slopes:
        return None
    later = a if a.latest.number >= b.latest.number else b
    return Trend(slopes, later.period, later.wait, later.is_aligned, is_curved)


def compared(trend: Trend, difference: float, holds: Callable[[Any, Any], Any]) -> None:
    """The program has asked for `holds(difference, 0)`, and the difference has that trend."""
    if not math.isfinite(difference):
        return
    reach = (current.run.clock.slack + trend.period + _SHORT_PERIOD) * sum(
        map(abs, trend.slopes.values())
    )
    if abs(difference) > reach and not trend.is_curved:
        return
    if len(trend.slopes) == 1 and not trend.is_aligned:
        if not difference:
            return  # it has met a copy of itself, such as one that was read back from a file
        trend = _with_copied_reading(trend, difference)
    readings = sorted(trend.slopes, key=_number)
    if holds(0, 0) != holds(difference, 0) and _is_between_twins(trend, difference):
        lost_time.note_distinct()
    for index, reading in enumerate(readings):
        if trend.is_curved:
            if reading.slack > 0 and index:
                lost_time.note_unclear(reading)
            continue
        # Time that is lost before a reading is in the later ones too.
        later = readings[index:]
        if (delay := _crossing(trend, later, difference, holds)) is not None:
            _note_delay(trend, reading, readings[index - 1] if index else None, delay)
        # Unless another thread can make those while this one is held up.
        own = [each for each in later if each.thread == reading.thread]
        delay = None if own == later else _crossing(trend, own, difference, holds)
        if delay is not None and not all(lost_time.happens_before(reading, r) for r in later):
            _note_race(trend, reading, difference, delay)


def _with_copied_reading(trend: Trend, difference: float) -> Trend:
    """The plain side may be another reading, which has been through text or a database."""
    [(reading, slope)] = trend.slopes.items()
    is_plain = slope and not (trend.period or trend.is_curved)
    other = is_plain and lost_time.reading_at(reading.time - difference / slope)
    return Trend({reading: slope, other: -slope}) if other and other is not reading else trend


def _is_between_twins(trend: Trend, difference: float) -> bool:
    """Whether it only tells apart readings with next to no time between them."""
    times = [reading.time for reading in trend.slopes]
    is_brief = 0 < max(times) - min(times) < _SHORT_PERIOD
    return is_brief and _vanishes_if_equal(trend, trend.latest, difference)


def _vanishes_if_equal(trend: Trend, reading: Reading, difference: float) -> bool:
    latest = trend.latest.time
    if_equal = difference - sum(s * (each.time - latest) for each, s in trend.slopes.items())
    return abs(if_equal) < _ROUNDING * abs(trend.slopes[reading]) and not trend.period


def _crossing(
    trend: Trend, delayed: list[Reading], difference: float, holds: Callable[[Any, Any], Any]
) -> float | None:
    """The least delay of those readings that could turn the comparison, if the slack allows it."""
    slope, truth = sum(map(trend.slopes.__getitem__, delayed)), holds(difference, 0)
    if abs(slope) <= 1e-6 * abs(trend.slopes[delayed[0]]) or (delay := -difference / slope) < 0:
        return None
    moves = delay / trend.period if trend.period else 0.5
    if abs(moves - round(moves)) < 1e-6 and holds(0, 0) != truth:
        moves -= 1
    elif holds(slope, 0) == truth:
        return None
    if trend.period:
        delay = math.floor(moves + 1e-6) * trend.period + (0 if trend.is_aligned else trend.wait)
    return delay if delay < max(delayed[0].slack, _SHORT_PERIOD) else None


def _note_delay(trend: Trend, reading: Reading, anchor: Reading | None, delay: float) -> None:
    if trend.is_aligned:  # whether it moves depends on when the search began
        current.run.rest_on("that no delay takes a rounded time of day on to its next value")
    elif delay < reading.slack:
        error = trend.period if trend.period <= _SHORT_PERIOD else 0
        lost_time.note_threshold(reading, anchor, delay, error)


def _note_race(trend: Trend, reading: Reading, difference: float, delay: float) -> None:
    """Timestamps that are compared as they are need only come in the other order."""
    if _vanishes_if_equal(trend, reading, difference):
        for each in trend.slopes:
            lost_time.note_order(each)
    else:
        _note_delay(trend, reading, None, delay)
