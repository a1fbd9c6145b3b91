"""`--accept`: which limits become assumptions that the verdict lists.

A limit that cut a run short never does, whatever its kind: the rest of that run was not seen.
"""

from collections import Counter
from collections.abc import Collection, Iterable
from dataclasses import replace

from everypath.model.limits import Limit, LimitKind
from everypath.model.options import ACCEPTABLE
from everypath.model.runs import Ending, Run

# Kept of each kind, so that accepted ones cannot crowd out one that rules out a pass.
MAX_LIMITS = 50
_MAY_END_A_RUN = (LimitKind.UNMODELLED, LimitKind.OUTSIDE, LimitKind.TIMEOUTS)


def limits_of(run: Run) -> list[Limit]:
    """With those marked that may be what stopped it."""
    limits = run.limits
    if run.ending is not Ending.TRUNCATED or any(each.kind not in ACCEPTABLE for each in limits):
        return limits
    causes = [each for each in limits if each.kind in _MAY_END_A_RUN] or limits
    return [replace(each, cuts_short=True) if each in causes else each for each in limits]


def has_room(limit: Limit, known: Iterable[Limit]) -> bool:
    alike = sum((each.kind, each.cuts_short) == (limit.kind, limit.cuts_short) for each in known)
    return alike < MAX_LIMITS


def apart(limits: Iterable[Limit], accepted: Collection[str]) -> tuple[list[Limit], list[str]]:
    """The limits that stand, and the assumptions that the others become."""
    limits = list(limits)
    cutting = {(each.kind, each.message) for each in limits if each.cuts_short}
    standing, assumed = [], []
    for kind, message in dict.fromkeys((each.kind, each.message) for each in limits):
        if kind not in accepted:
            standing.append(Limit(kind, message))
        elif (kind, message) in cutting:
            standing.append(Limit(kind, f"{message}. It is not accepted, as a run was cut short"))
        else:
            assumed.append(f"that this {kind} limit hides no failure: {message}")
    for kind, count in Counter(each.kind for each in limits if each.kind in accepted).items():
        if count >= MAX_LIMITS:
            assumed.append(f"that no {kind} limit hides a failure: there are too many to list")
    return standing, assumed
