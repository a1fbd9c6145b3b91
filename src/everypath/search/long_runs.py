"""Samples a stress test before anything else, since its budget has room for few runs or none."""

from dataclasses import replace
from math import inf

from everypath.model.plans import Plan
from everypath.model.runs import Ending, Run

LONG_STEPS = 20_000
ONLY_BEGINNINGS = "a run is too long to finish, so only its first"
# The share of the time that a first run must leave for samples.
_SPARED = 0.4
_BEGINNINGS = 20
_WHOLE_RUNS = 3


class LongRuns:
    def __init__(self) -> None:
        # Whether a planned run is stopped if it turns out to be long. Only the first such one is.
        self.is_watching = False
        self.beginnings = self.beginning_steps = 0
        self._beginnings_left: float = 0
        self._whole_runs_left = 0

    def watched(self, plan: Plan, seconds: float, *, is_first: bool) -> Plan:
        """`seconds` is the whole budget."""
        if not self.is_watching:
            return plan
        spared = _SPARED * seconds if is_first and seconds < inf else 0
        return replace(plan, most_steps=LONG_STEPS, spare_seconds=spared)

    def note(self, run: Run) -> bool:
        """Returns whether that run was stopped for its length."""
        if not (self.is_watching and run.ending is Ending.STOPPED):
            return False
        self.is_watching = False
        self.beginning_steps = len(run.steps) // 10 or 1
        # If it was stopped for its time, no whole run can finish in what is left.
        self._beginnings_left = _BEGINNINGS if len(run.steps) >= LONG_STEPS else inf
        self._whole_runs_left = _WHOLE_RUNS
        return True

    def wants_sample(self, *, has_races: bool) -> bool:
        """With no race on data, whole runs are left to the searches that may prove the test."""
        return bool(self._beginnings_left or (self._whole_runs_left and has_races))

    def shaped(self, sample: Plan) -> Plan:
        if not self._beginnings_left:
            self._whole_runs_left -= 1
            return sample
        self._beginnings_left -= 1
        self.beginnings += 1
        return replace(sample, most_steps=self.beginning_steps)
