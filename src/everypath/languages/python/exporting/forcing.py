"""Finds a short order that forces a failure on real threads, by trying drafts of the file.

The trace only suggests an order. A draft is kept because a trial of it failed in the same way,
and the file that is handed over has done so several times, exactly as it is written.
"""

import os
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from time import monotonic

from everypath.languages.python.exporting.drafts import TURN_LIMIT, CannotForce, Draft
from everypath.languages.python.exporting.outcomes import Line, Outcome
from everypath.languages.python.exporting.writing import thread_name
from everypath.model.traces import Frame, Moment, Turn

# Of the trials' processor time, so that a loaded machine gives the same file.
SEARCH_SECONDS = 15.0
SHORTENING_SECONDS = 6.0
MAX_LOAD = 6
CONFIRMATIONS = 3
LONG_TURN = 10_000_000
OTHER_SEEDS = 8

Trying = Callable[[Draft], Outcome]


def forced(draft: Draft, trying: Trying) -> Draft:
    first, outcome = _find(draft, trying)
    for found, seen in _shorten(first, outcome, trying), (first, outcome):
        limit = found.turn_limit if seen.is_cut else 10 ** len(str(5 * seen.longest_turn))
        limit = max(limit, TURN_LIMIT)
        named = replace(found, places=seen.places, is_contended=seen.contended > 0)
        named = _at_line_starts(replace(named, turn_limit=limit * 5**named.is_contended), trying)
        # A choice may be the order of a set, which the file cannot force if addresses decide it.
        times = CONFIRMATIONS * (4 if draft.failure.plan.choices else 1)
        if all(_is_same(named, trying(named)) for _ in range(times)):
            return named
    raise CannotForce("its order makes the test fail only some of the time.")


def _timer(seconds: float) -> Callable[[], bool]:
    def spent() -> float:
        times = os.times()
        return times.children_user + times.children_system

    most, deadline = spent() + seconds, monotonic() + MAX_LOAD * seconds
    return lambda: spent() > most or monotonic() > deadline


def _find(draft: Draft, trying: Trying) -> tuple[Draft, Outcome]:
    script = draft.failure.trace.script
    if not (script and script.orders):
        raise CannotForce("its run has too many switches.")
    is_late = _timer(SEARCH_SECONDS)
    draft, outcome = _with_needs(replace(draft, turns=script.orders[0]), trying)
    first = outcome
    if _is_followed(draft, outcome):
        return draft, outcome
    for each in _variants(draft):
        seen = trying(each)
        if _is_followed(each, seen):
            return each, seen
        if _reached(each, seen) > _reached(draft, outcome):
            draft, outcome = each, seen
        if is_late():
            break
    # Keep each repair that takes the run further, and start again from it.
    repairs = _repairs(draft, outcome)
    while not is_late() and (repaired := next(repairs, None)):
        seen = trying(repaired)
        if _is_followed(repaired, seen):
            return repaired, seen
        if _reached(repaired, seen) > _reached(draft, outcome):
            draft, outcome, repairs = repaired, seen, _repairs(repaired, seen)
    raise CannotForce(_why_not(first))


def _with_needs(draft: Draft, trying: Trying) -> tuple[Draft, Outcome]:
    """Adds the parts that a trial shows the file to need."""
    while not _is_followed(draft, outcome := trying(draft)):
        if "No module named 'everypath'" in outcome.message and not draft.uses_everypath:
            draft = replace(draft, uses_everypath=True)
        elif outcome.is_in_set_up:
            raise CannotForce(f"the test cannot be started: {outcome.message}")
        elif outcome.doubt:
            raise CannotForce(f"a trial in the sandbox cannot tell, since {outcome.doubt}.")
        elif outcome.is_cut:
            # If the longer turns are cut too, it is a thread that spins.
            seen = trying(longer := replace(draft, turn_limit=LONG_TURN))
            return (draft, outcome) if seen.is_cut or seen.doubt else (longer, seen)
        else:
            break
    return draft, outcome


def _variants(draft: Draft) -> Iterator[Draft]:
    """The run's other order; and its choices, taken for random draws or for the order of sets."""
    script, choices = draft.failure.trace.script, tuple(draft.failure.plan.choices)
    assert script
    yield from (replace(draft, turns=turns) for turns in script.orders[1:])
    if choices or draft.seed is not None:
        yield replace(draft, draws=choices, seed=0)
        for seed in range(1, OTHER_SEEDS + 1):
            yield replace(draft, hash_seed=seed, seed=seed)


def _repairs(draft: Draft, outcome: Outcome) -> Iterator[Draft]:
    """Other ways to say each stop. The first that was missed is the likeliest to be wrong."""
    missed = _reached(draft, outcome)[1]
    for index in range(min(missed, len(draft.turns) - 1), -1, -1):
        turn = draft.turns[index]
        spot, *others = turn.stops
        if spot:
            # A trace may count one visit as several, or miss one.
            fewer = [replace(spot, visit=n) for n in (spot.visit - 1, 1) if 0 < n < spot.visit]
            others = [*fewer, *others, replace(spot, visit=spot.visit + 1)]
            if spot.source.startswith("with "):  # a block's start and end have one position
                others.append(replace(spot, moment=Moment.EXIT))
        for stop in dict.fromkeys(other for other in others if other != spot):
            yield _with_turn(draft, index, replace(turn, stops=(stop, *turn.stops[1:])))


def _shorten(draft: Draft, outcome: Outcome, trying: Trying) -> tuple[Draft, Outcome]:
    is_late = _timer(SHORTENING_SECONDS)
    tried = {draft.turns}
    while True:
        for turns in _shorter(draft.turns):
            if is_late():
                return draft, outcome
            # A last turn with a stop would not say who goes meanwhile.
            if turns in tried or (turns and turns[-1].stops[0]):
                continue
            tried.add(turns)
            seen = trying(shorter := replace(draft, turns=turns))
            if _is_followed(shorter, seen) and seen.contended <= outcome.contended:
                draft, outcome = shorter, seen
                break
        else:
            return draft, outcome


def _shorter(turns: tuple[Turn, ...]) -> Iterator[tuple[Turn, ...]]:
    free = [replace(turn, stops=(None,)) for turn in turns]
    stops = [index for index, turn in enumerate(turns) if turn.stops[0]]
    # The main thread usually stops just where it would wait for the others.
    yield _merged([free[0], *turns[1:]])
    for index in stops[:3]:
        yield _merged([*turns[: index + 1], *free[index + 1 : index + 2]])
    for index in range(len(turns) - 1, 0, -1):
        yield _merged([*turns[:index], *turns[index + 1 :]])
    for index in stops:
        yield _merged([*turns[:index], free[index], *turns[index + 1 :]])


def _merged(turns: Sequence[Turn]) -> tuple[Turn, ...]:
    merged: list[Turn] = []
    for turn in turns:
        is_plain = not (turn.wakes or turn.delay or turn.collects)
        if merged and merged[-1].thread == turn.thread and is_plain:
            merged[-1] = replace(merged[-1], stops=turn.stops)
        else:
            merged.append(turn)
    return tuple(merged)


def _at_line_starts(draft: Draft, trying: Trying) -> Draft:
    """The start of a line is easier to read than a step in it, and the same in every Python."""
    is_late = _timer(SHORTENING_SECONDS)
    for index, place in enumerate(draft.places or ()):
        if draft.places and place and place.line_time and not is_late():
            start = replace(place, step=None, time=place.line_time)
            plain = replace(
                draft, places=(*draft.places[:index], start, *draft.places[index + 1 :])
            )
            if _is_same(plain, trying(plain)):
                draft = plain
    return draft


def _with_turn(draft: Draft, index: int, turn: Turn) -> Draft:
    return replace(draft, turns=(*draft.turns[:index], turn, *draft.turns[index + 1 :]))


def _reached(draft: Draft, outcome: Outcome) -> tuple[bool, int]:
    """Whether every stop was come to, and how many turns went by before one was not."""
    pairs = enumerate(zip(draft.turns, outcome.places, strict=False))
    first = next((i for i, (turn, at) in pairs if turn.stops[0] and not at), len(outcome.places))
    return first == len(draft.turns), first


def _is_followed(draft: Draft, outcome: Outcome) -> bool:
    """A thread that the file does not know of runs freely, so its failure would be luck."""
    return _is_same(draft, outcome) and {*map(thread_name, draft.turns)} <= outcome.threads


def _is_same(draft: Draft, outcome: Outcome) -> bool:
    """The same error from the same line, or a deadlock in which threads wait at the same lines."""
    failure, trace = draft.failure, draft.failure.trace
    if outcome.doubt or outcome.error != failure.message.partition(":")[0]:
        return False
    stacks = [trace.raised.stack] if trace.raised else [wait.stack for wait in trace.waits]
    parts = 1 if outcome.spins else 2  # a loop may be at any line of its function
    seen = {line[:parts] for stack in outcome.stacks for line in stack}
    return all(line[:parts] in seen for line in map(_innermost, stacks) if line)


def _innermost(stack: Sequence[Frame]) -> Line | None:
    """Models stand in for the event loop, and code from no file has no text outside everypath."""
    shown = [
        frame
        for frame in stack
        if not (frame.plumbing or frame.package == "asyncio" or frame.path.startswith("<"))
    ]
    return (shown[-1].function, shown[-1].source) if shown else None


def _why_not(outcome: Outcome) -> str:
    result = f"fails in another way ({outcome.error})"
    return (
        f"in its order the test {result if outcome.error else 'passes'}. It may need a switch"
        " inside one call of C code, or something else that only everypath controls."
    )
