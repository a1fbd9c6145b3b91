"""Chooses the calls that scenarios are made of, by trying invented arguments."""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from difflib import get_close_matches
from itertools import groupby
from typing import NamedTuple

from everypath.model.call_texts import SLEEP, TIMES_CALLED, operation_of
from everypath.model.checks import Skipped
from everypath.model.errors import TargetError
from everypath.model.limits import Limit, LimitKind
from everypath.model.runs import Ending, FailureKind, Run
from everypath.model.scenarios import LISTING, Arguments, History, Operation
from everypath.search.linearizability.budget import Budget
from everypath.search.linearizability.values import raised_by

# With these, a function says that it was given the wrong kind of value.
_REFUSALS = ("TypeError", "AttributeError")
# And with these, that it has no such entry yet.
_MISSES = ("KeyError", "IndexError", "LookupError")
# A call is taken not to end if it needs longer.
_ENDLESS_SECONDS = 0.5
# The parameters that say which entry a call is about.
_KEYS = re.compile(r"^k?$|key|name|id|topic|event|label|item|tag|word")
_ENDLESS = (LimitKind.TIME, LimitKind.STEPS)


class _Unusable(Exception):
    """No arguments would make the operation fit for a scenario."""


class Choice(NamedTuple):
    calls: list[str]  # for the threads, and so for the first and last calls too
    only_first: list[str]
    only_last: list[str]
    skipped: list[Skipped]
    classes: tuple[tuple[str, str], ...]


def choose_calls(budget: Budget, wanted: Sequence[str]) -> Choice:
    listing = _listed(budget, wanted)

    def attempt(call: str) -> Run:
        run = budget.attempt((call,), budget.root.racy, _ENDLESS_SECONDS)
        listing.reads_clock |= bool(run.history and run.history.reads_clock)
        return run

    chosen: dict[Operation, list[Arguments]] = {}
    skipped = []
    for operation in [each for each in listing.operations if not each.is_field]:
        try:
            if operation.problem:
                raise _Unusable(operation.problem)
            chosen[operation] = [_best(operation.required, attempt)]
        except _Unusable as reason:
            skipped.append(Skipped(operation.name, str(reason)))
    _align(chosen, attempt)
    for operation, ways in chosen.items():
        with suppress(_Unusable):
            ways.append(_best(operation.optional, attempt, must_return=True))
    calls = list(
        dict.fromkeys(call for ways in chosen.values() for way in ways for call in way.calls)
    )
    last = [each.name for each in listing.operations if each.is_field]
    kinds = {kind for ways in chosen.values() for way in ways for kind in way.kinds}
    last += [TIMES_CALLED] * ("callback" in kinds and "function" not in kinds)
    return Choice(calls, [SLEEP] * listing.reads_clock, last, skipped, listing.classes)


def _align(chosen: dict[Operation, list[Arguments]], attempt: Callable[[str], Run]) -> None:
    """If one method needs texts, one that takes anything must get them too, or they never meet."""
    firsts = {operation: ways[0].kinds[0] for operation, ways in chosen.items() if ways[0].kinds}
    needed = {op: kind for op, kind in firsts.items() if kind != "int" and " " not in kind}
    keys = Counter(kind for op, kind in needed.items() if _KEYS.search(op.parameter))
    by_name = {
        operation.parameter: kind for operation, kind in needed.items() if operation.parameter
    }
    common = next(iter(keys.most_common(1)), ("", 0))[0]
    for operation in [each for each in firsts if firsts[each] == "int"]:
        kind = by_name.get(operation.parameter, common)
        with suppress(_Unusable):
            way = _best([each for each in operation.required if each.kinds[:1] == (kind,)], attempt)
            chosen[operation][0 if operation.parameter in by_name else 1 :] = [way]


def never_returning(calls: Sequence[str], raised: Mapping[str, str]) -> Iterator[Skipped]:
    """The operations whose invented arguments may have kept them from doing their work."""
    for name, group in groupby(calls, operation_of):
        own = list(group)
        if name not in own and f"{name}()" not in own and all(map(raised.get, own)):
            yield Skipped(name, f"each call of it raised, as {own[0]} does {raised[own[0]]}")


def _listed(budget: Budget, wanted: Sequence[str]) -> History:
    run = budget.attempt((), frozenset([LISTING]))
    if run.faults:
        message = run.faults[0].message.rstrip(".")
        advice = (
            ' Give its arguments, as in "cachetools.LRUCache(2)", or name a function that makes it.'
        )
        needs_arguments = message.startswith("TypeError") and "argument" in message
        raise TargetError(f"making the object failed with {message}.{advice * needs_arguments}")
    if not (run.history and run.ending is Ending.COMPLETE):
        budget.check()
        reason = _why(run.limits[-1]) if run.limits else "it was stopped"
        raise TargetError(f"the object could not be made: {reason}.")
    operations = list(run.history.operations)
    if missing := [name for name in wanted if all(each.name != name for each in operations)]:
        close = get_close_matches(missing[0], run.history.names, n=1)
        hint = f" Did you mean {close[0]}?" if close else ""
        raise TargetError(f"the object has no method or property {missing[0]}.{hint}")
    if all(each.is_field for each in operations):
        raise TargetError("the object has no public method or property. Name one with --method.")
    return run.history


def _why(limit: Limit) -> str:
    return limit.message.replace(", which needs --outside", "")  # which `check` does not have


def _best(
    ways: Sequence[Arguments], attempt: Callable[[str], Run], *, must_return: bool = False
) -> Arguments:
    """The first with which it returns, waits or misses; or else the first that it accepts."""
    second_best, refusal = None, ""
    for way in ways:
        if second_best and any(kind.startswith("unhinted") for kind in way.kinds):
            break  # what its annotations ask for will do
        for call in way.calls:
            raised, error = _outcome(call, attempt(call))
            if raised in _REFUSALS and (way.kinds or len(ways) > 1):
                refusal = refusal or f"{call} raises {error}"
                break
            if not raised and _outcome(call, attempt(call))[0]:
                raise _Unusable(f"{call} changes something outside the object, for good")
            if not raised or raised in _MISSES:
                return way
            second_best = None if must_return else second_best or way
    if second_best is None:
        others = f", and it refuses {len(ways) - 1} other kinds of argument" * (len(ways) > 2)
        raise _Unusable(refusal + others)
    return second_best


def _outcome(call: str, run: Run) -> tuple[str, str]:
    """The name and the text of what it raised. An error in a thread of its own is a refusal."""
    if run.ending is not Ending.COMPLETE and run.limits:
        limit = run.limits[-1]
        end = "does not end" if limit.kind in _ENDLESS else f"was stopped: {_why(limit)}"
        raise _Unusable(f"{call} {end}")
    if stray := next((each for each in run.faults if each.kind is not FailureKind.DEADLOCK), None):
        return _REFUSALS[0], stray.message
    outcome = run.history.outcomes.get(0) if run.history else None
    if outcome and outcome.is_context:
        raise _Unusable("it is for a `with` statement. Check a subclass whose method has one")
    return (raised_by(outcome.value), outcome.error) if outcome else ("", "")
