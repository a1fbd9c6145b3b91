"""What the latest tests of a session suggest about the next one."""

from dataclasses import dataclass

# How many tests in a row may be explored in vain, after one whose thread nothing foretold.
_GUESSES = 50
# How many in a row may prove too large for a trial, before the next is not given one.
_TRIALS = 3


@dataclass(slots=True)
class Expectations:
    guesses_left: int = 0
    trials_left: int = _TRIALS

    def note_unforeseen_thread(self) -> None:
        self.guesses_left = _GUESSES

    def note_search(self, *, had_one_run: bool) -> None:
        self.trials_left = _TRIALS if had_one_run else max(self.trials_left - 1, 0)
