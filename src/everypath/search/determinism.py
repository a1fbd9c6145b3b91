"""Checks that runs do start from the same state, by making one twice.

State that leaks from run to run need not make a run diverge from its plan, because all later runs
may agree with each other. Only the first run, or one in a fresh process, shows it.
"""

from everypath.model.runs import Ending, Run

FIRST_FRESH_AUDIT = 128


def is_due(executions: int) -> bool:
    """Whether to repeat this run in a fresh process: ever more rarely, as a fork is slow."""
    return executions >= FIRST_FRESH_AUDIT and executions.bit_count() == 1


def difference(first: Run, second: Run) -> str | None:
    """The first thing in which two runs of one plan differ."""
    if (
        Ending.TRUNCATED in (first.ending, second.ending)
        or first.preloaded_modules != second.preloaded_modules
    ):
        return None
    for index, (one, other) in enumerate(zip(first.steps, second.steps, strict=False)):
        if (one.thread, one.site) != (other.thread, other.site):
            return f"step {index + 1} was {one.site} in one run and {other.site} in another"
    if len(first.steps) != len(second.steps):
        shorter, longer = sorted((first.steps, second.steps), key=len)
        return f"step {len(shorter) + 1}, {longer[len(shorter)].site}, was not taken in every run"
    for access, other_access in zip(first.logged, second.logged, strict=False):
        if access[3] != other_access[3]:
            return f"one run came to {access[3]} where another came to {other_access[3]}"
    if [(f.place, f.taken) for f in first.decisions] != [
        (f.place, f.taken) for f in second.decisions
    ]:
        return "two runs made different decisions on the same inputs"
    if [f.signature for f in first.faults] != [f.signature for f in second.faults]:
        return f"only one of two equal runs ended in {(first.faults or second.faults)[0].message}"
    return None
