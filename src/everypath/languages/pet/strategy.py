"""Picks the process for each step that a plan's schedule leaves open."""

from collections.abc import Sequence
from random import Random
from typing import Final

from everypath.languages.pet.processes import Process
from everypath.model.accesses import conflict
from everypath.model.plans import Plan, Redraw
from everypath.model.runs import Run

# After this many steps on end another process gets a turn, in case this one never stops.
_LONGEST_TURN: Final = 1_000


class SchedulingStrategy:
    def __init__(self, plan: Plan, run: Run) -> None:
        self.schedule = list(reversed(plan.schedule))
        self._policy = plan.policy
        self._run = run
        self._draw = Random(plan.policy.seed if plan.policy else 0).random
        self._priorities: dict[int, float] = {}
        self._held: set[int] = set()
        self._turn = 0

    def guided(self, candidates: Sequence[Process]) -> Process | None:
        while self.schedule:
            name = self.schedule.pop()
            for process in candidates:
                if process.graph.name == name:
                    return process
            self._run.guided = False
        return None

    def pick(self, candidates: Sequence[Process]) -> Process:
        steps = self._run.steps
        last = steps[-1].thread if steps else 0
        self._turn += 1
        overdue = self._turn > _LONGEST_TURN
        if self._policy:
            chosen = max(candidates, key=lambda process: self._priority(process, last, overdue))
        else:
            chosen = next((p for p in candidates if p.number >= last + overdue), candidates[0])
        if overdue or chosen.number != last:
            self._turn = 0
        return chosen

    def _priority(self, process: Process, last: int, overdue: bool) -> float:
        policy, steps, number = self._policy, self._run.steps, process.number
        assert policy
        is_affected = number == last or conflict(process.next.accesses, steps[-1].accesses)
        if (
            number not in self._priorities
            or policy.redraw is Redraw.ALWAYS
            or (policy.redraw is Redraw.ON_CONFLICT and is_affected)
        ):
            self._priorities[number] = self._draw()
        is_held = process.next.site == policy.hold and number not in self._held
        if is_held:
            self._held.add(number)
        if is_held or (number == last and (overdue or len(steps) in policy.demote_at)):
            self._priorities[number] = -len(steps)
        return self._priorities[number]
