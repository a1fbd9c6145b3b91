"""Samples a stress test before anything else, since its budget has room for few runs or none."""

from dataclasses import replace

from everypath.model.plans import Plan

LONG_STEPS = 20_000
_BEGINNINGS = 20
_WHOLE_RUNS = 3


class LongRuns:
    def __init__(self) -> None:
        # Where a planned run is stopped, if it is the first to get that far.
        self.most_steps: int | None = None
        self.beginnings, self.beginning_steps = 0, LONG_STEPS // 10
        self._beginnings_left = self._whole_runs_left = 0

    def look_out(self) -> None:
        self.most_steps = LONG_STEPS

    def note_one(self) -> None:
        self.most_steps = None
        self._beginnings_left, self._whole_runs_left = _BEGINNINGS, _WHOLE_RUNS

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
