"""Happens-before and the races of one run.

After Abdulla, Aronis, Jonsson and Sagonas, "Optimal Dynamic Partial Order Reduction" (2014).
Two conflicting steps race when no third step lies between them in happens-before.
"""

from bisect import bisect_right
from collections.abc import Hashable
from typing import NamedTuple, TypeAlias

from everypath.model.accesses import WHOLE
from everypath.model.runs import Run, Step

# For each other thread, its latest step that happens before this one, or -1.
Clock: TypeAlias = list[int]

# For each part of an object: its last write, and each thread's last read since.
_History: TypeAlias = dict[Hashable, tuple[int, dict[int, int]]]


class Race(NamedTuple):
    first: int
    second: int  # pending steps are numbered on from the last step
    thread: int  # the second step's
    is_initial: bool  # whether the second step needs nothing that came after the first
    needs: Clock  # what must still come before the second step once the race is reversed


class HappensBefore:
    """The partial order of a run's steps, and the races whose second step is `new_from` or later.

    With `indirect`, a step races with all that it conflicts with and that its own thread had not
    yet seen, which a search with bounded preemptions needs.
    """

    def __init__(self, run: Run, new_from: int = 0, *, indirect: bool = False) -> None:
        self.steps = run.steps
        self.clocks: list[Clock] = []
        self.by_thread: list[list[int]] = [[] for _ in run.threads]
        self.races: list[Race] = []
        self._latest_cause: list[int] = []
        self._origin = [-1] * len(run.threads)
        self._histories: dict[int, _History] = {}
        self._indirect = indirect
        for index, step in enumerate(run.steps):
            self._place(index, step, index >= new_from)
            self._record(index, step)
        for index, step in enumerate(run.pending, len(run.steps)):
            self._place(index, step, True)

    def precedes(self, first: int, second: int) -> bool:
        """Whether the first step is, or happens before, the second."""
        thread = self.steps[first].thread
        if thread == self.steps[second].thread:
            return first <= second
        return self.clocks[second][thread] >= first

    def latest_before(self, index: int) -> Clock:
        """For each thread, its latest step that is this one or happens before it."""
        if index < 0:
            return self._origin
        clock = self.clocks[index].copy()
        clock[self.steps[index].thread] = index
        return clock

    def initials(self, race: Race) -> tuple[int, int]:
        """The threads that could go first in the reversed race, and those that lead to its end."""
        first = race.first
        end = min(race.second, len(self.steps))
        initials = needed = race.is_initial << race.thread
        for thread, own in enumerate(self.by_thread):
            if own and own[-1] > first:
                following = own[bisect_right(own, first)]
                if following < end and self._latest_cause[following] < first:
                    initials |= 1 << thread
                    if thread == race.thread or race.needs[thread] >= following:
                        needed |= 1 << thread
        return initials, needed

    def _place(self, index: int, step: Step, new: bool) -> None:
        """Give the step its clock. Clocks are shared until one of them has to change."""
        thread = step.thread
        own = self.by_thread[thread]
        if own:
            previous = own[-1]
            clock = self.clocks[previous]
        elif step.after:
            previous = step.after[0]
            clock = self._join(self._origin, previous)
        else:
            previous = -1
            clock = self._origin
        seen = clock
        steps = self.steps
        if new:
            for rival in step.rivals:
                other = steps[rival].thread
                if other != thread and seen[other] < rival:
                    self.races.append(Race(rival, index, thread, previous < rival, seen))
        latest = previous
        for cause in step.after:
            latest = max(latest, cause)
            if steps[cause].thread != thread and clock[steps[cause].thread] < cause:
                clock = self._join(clock, cause)
        for cause, was_write in self._conflicts(step):
            other = steps[cause].thread
            if other != thread and seen[other] < cause:
                direct = clock[other] < cause
                if new and (self._indirect or (direct and not (step.waits and was_write))):
                    self.races.append(Race(cause, index, thread, latest < cause, clock))
                if direct:
                    clock = self._join(clock, cause)
            if cause > latest:
                latest = cause
        self.clocks.append(clock)
        self._latest_cause.append(latest)

    def _join(self, clock: Clock, cause: int) -> Clock:
        joined = self.latest_before(cause)
        if clock is not self._origin:
            for thread, step in enumerate(clock):
                if step > joined[thread]:
                    joined[thread] = step
        return joined

    def _conflicts(self, step: Step) -> list[tuple[int, bool]]:
        """The latest earlier steps that it conflicts with, last first, and whether each wrote."""
        found = []
        for owner, part, writes in step.accesses:
            history = self._histories.get(owner)
            if history is None:
                continue
            for name in history if part is WHOLE else (part, WHOLE):
                if name in history:
                    write, reads = history[name]
                    if write >= 0:
                        found.append((write, True))
                    if writes and reads:
                        found += [(read, False) for read in reads.values()]
        if len(found) > 1:
            found.sort(reverse=True)
        return found

    def _record(self, index: int, step: Step) -> None:
        self.by_thread[step.thread].append(index)
        for owner, part, writes in step.accesses:
            history = self._histories.get(owner)
            if history is None or (writes and part is WHOLE):
                history = self._histories[owner] = {}
            if writes:
                history[part] = (index, {})
            elif part in history:
                history[part][1][step.thread] = index
            else:
                history[part] = (-1, {step.thread: index})
