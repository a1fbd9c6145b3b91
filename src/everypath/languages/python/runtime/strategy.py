"""Picks the thread for each step, and the answer to each choice, as a plan says."""

from _random import Random
from collections.abc import Callable
from sys import maxsize

from everypath.languages.python.runtime.threads import ThreadState
from everypath.model.accesses import conflict
from everypath.model.plans import Plan, Policy, Redraw
from everypath.model.runs import Step

# A thread that has taken this many steps in a row may be spinning, so another gets a turn.
LONGEST_TURN = 2_000

# In place of a thread: the run is to end here.
STOP = -1


class SchedulingStrategy:
    def __init__(self, plan: Plan, threads: list[ThreadState], steps: list[Step]) -> None:
        self.guided = True
        self._states = threads
        self._steps = steps
        self._schedule = list(reversed(plan.schedule))
        self._choices = list(reversed(plan.choices))
        self._priorities = _Priorities(plan.policy, threads, steps) if plan.policy else None
        self._turn = 0
        self._most_steps = plan.most_steps or maxsize
        # Tells when the run is to stop, and leave the rest of its time to others.
        self.is_late: Callable[[], bool] | None = None

    @property
    def schedule_is_used_up(self) -> bool:
        return not self._schedule

    def pick(self, ready: int, early: int) -> int:
        """A thread from the two masks, of which one is not empty. An early one ends its timer."""
        while self._schedule:
            name = self._schedule.pop()
            for thread in self._states:
                if thread.name == name and (ready | early) & thread.bit:
                    return thread.number
            self.guided = False
        if len(self._steps) >= self._most_steps or (self.is_late and self.is_late()):
            return STOP
        last = self._steps[-1].thread if self._steps else 0
        self._turn += 1
        overdue = self._turn > LONGEST_TURN
        if self._priorities:
            chosen = self._priorities.pick(ready | early, last, overdue)
        elif ready >> last & 1 and not overdue:
            return last
        else:
            candidates = ready or early
            candidates = candidates >> last + 1 << last + 1 or candidates
            chosen = (candidates & -candidates).bit_length() - 1
        if chosen != last or overdue:
            self._turn = 0
        return chosen

    def pass_over(self, thread: ThreadState) -> None:
        """What was that thread's next step in the schedule has been joined to its last."""
        for index in range(len(self._schedule) - 1, -1, -1):
            if self._schedule[index] == thread.name:
                del self._schedule[index]
                return

    def enter(self) -> None:
        """A thread begins. Only the debugger's strategy needs to know."""

    def close(self) -> None:
        """The run is over, and its threads have yet to be unwound."""

    def end_turn(self) -> None:
        self._turn = LONGEST_TURN

    def choose(self, options: int, *, is_sampled: bool = True) -> int:
        if self._choices:
            choice = self._choices.pop()
            self.guided &= choice < options
            return min(choice, options - 1)
        return int(self._priorities.draw() * options) if self._priorities and is_sampled else 0


class _Priorities:
    def __init__(self, policy: Policy, threads: list[ThreadState], steps: list[Step]) -> None:
        self.draw: Callable[[], float] = Random(policy.seed).random
        self._policy = policy
        self._states = threads
        self._steps = steps
        self._priorities: list[float] = []
        self._lowest = 0.0
        self._held = 0

    def pick(self, enabled: int, last: int, overdue: bool) -> int:
        policy, priorities = self._policy, self._priorities
        priorities += [self.draw() for _ in self._states[len(priorities) :]]
        candidates = [thread for thread in self._states if enabled & thread.bit]
        if overdue or len(self._steps) in policy.demote_at:
            self._demote(last)
        for thread in candidates:
            if self._must_redraw(thread, last):
                priorities[thread.number] = self.draw()
            if (
                thread.pending
                and thread.pending.site == policy.hold
                and not self._held & thread.bit
            ):
                self._held |= thread.bit
                self._demote(thread.number)
        return max([thread.number for thread in candidates], key=priorities.__getitem__)

    def _must_redraw(self, thread: ThreadState, last: int) -> bool:
        if self._policy.redraw is not Redraw.ON_CONFLICT:
            return self._policy.redraw is Redraw.ALWAYS
        if thread.number == last or not thread.pending:
            return True
        return conflict(thread.pending.accesses(), self._steps[-1].accesses)

    def _demote(self, thread: int) -> None:
        self._lowest -= 1
        self._priorities[thread] = self._lowest
