"""`concurrent.futures.wait` and `as_completed`."""

from collections.abc import Iterator, Sequence
from sys import modules
from typing import Any

from everypath.languages.python.heap.identity import stable_address
from everypath.languages.python.memory import callbacks
from everypath.languages.python.memory.accesses import hooked
from everypath.languages.python.memory.declining import DECLINED
from everypath.languages.python.memory.registry import models
from everypath.languages.python.memory.set_order import in_order
from everypath.languages.python.runtime import current
from everypath.languages.python.runtime.clock import SECOND
from everypath.languages.python.runtime.operations import Operation, Waitable, fixed
from everypath.languages.python.sync.claims import describe_result, is_timeout
from everypath.languages.python.sync.futures import MODULE, Completions, Outcome
from everypath.model.accesses import Access, Site
from everypath.model.traces import Action

# Where the real code waits, by which a deadlock is known.
_WAIT: Site = "threading:Event.wait"
_ALL, _FIRST, _FIRST_EXCEPTION = "ALL_COMPLETED", "FIRST_COMPLETED", "FIRST_EXCEPTION"
# The real code's own readings of the clock could use up this many seconds.
_A_MOMENT = 1e-4


class _Enough(Waitable):
    def __init__(self, outcomes: list[Outcome], until: str) -> None:
        self.outcomes, self.until = outcomes, until
        self.watched = [each.number for each in outcomes]
        self.follows_last_write = until == _ALL

    def is_ready(self) -> bool:
        if self.until == _FIRST_EXCEPTION and any(map(Outcome.has_failed, self.outcomes)):
            return True
        told = list(map(Outcome.has_told, self.outcomes))
        return all(told) or (self.until == _FIRST and any(told))

    def reading(self) -> Sequence[Access]:
        return [(number, "told", False) for number in self.watched]


@models(MODULE, "wait")
def _wait(site: Site, _function: Any, /, given: Any, timeout: Any, until: Any) -> Any:
    run = current.run
    if run.alone or not Outcome.code.is_modelled():
        return DECLINED
    if not (is_timeout(timeout) and type(until) is str):
        Outcome.code.give_up()
    if until not in (_ALL, _FIRST, _FIRST_EXCEPTION):
        Outcome.code.give_up()
    futures = _in_one_order(site, given)
    enough = _Enough(_outcomes(futures), until)
    if until == _ALL and timeout is None:
        run.wait(_WAIT, Action.WAIT, enough, enough.reading)
    else:
        run.step(Operation(site, enough.reading, (), Action.READ))
    if enough.is_ready():
        done = {each.subject for each in enough.outcomes if each.has_told()}
    else:
        if timeout is None or timeout > 0:
            run.wait(_WAIT, Action.WAIT, enough, enough.reading, timeout)
        done = _collect(site, enough.outcomes)
    return tuple.__new__(modules[MODULE].DoneAndNotDoneFutures, (done, set(futures) - done))


def _collect(site: Site, outcomes: list[Outcome]) -> set[Any]:
    """After a wait the real code goes from one to the next, while others may still end."""
    told = list(map(Outcome.has_told, outcomes))
    for index in range(len(outcomes)):
        if not told[index]:
            access = outcomes[index].number, "told", False
            current.run.step(fixed(f"{site}:collect", Action.READ, access))
            told[index] = outcomes[index].has_told()
    return {each.subject for each, is_told in zip(outcomes, told, strict=True) if is_told}


@models(MODULE, "as_completed")
def _as_completed(site: Site, _function: Any, /, given: Any, timeout: Any) -> Any:
    run = current.run
    if run.alone or not Outcome.code.is_modelled():
        return DECLINED
    if not is_timeout(timeout):
        Outcome.code.give_up()
    deadline = deadline_of(timeout)
    futures = _in_one_order(site, given)
    outcomes = _outcomes(futures)
    run.step(Operation(site, _listening, (outcomes,), Action.READ))
    run.thread.effects += 1
    pending = [each.subject for each in outcomes if not each.has_told()]
    completions = Completions()
    for future in pending:
        if future._waiters:  # two of them could see different orders
            Outcome.code.give_up()
        future._waiters.append(completions)
    return _in_turn(
        list(in_order(set(futures) - set(pending))), len(pending), completions, deadline
    )


def _listening(outcomes: list[Outcome]) -> Sequence[Access]:
    listeners = [(each.number, "listener", True) for each in outcomes if not each.has_told()]
    return [(each.number, "told", False) for each in outcomes] + listeners


def _in_turn(
    ended: list[Any], pending: int, completions: Completions, deadline: int | None
) -> Iterator[Any]:
    while ended or pending:
        # The real code lets go of each future that it has handed out.
        if current.run.tracks_deaths and not current.run.over:
            Outcome.code.give_up()
        if not ended:
            ended.append(_next_to_end(completions, seconds_until(deadline)))
            pending -= 1
        if callbacks.open_calls:
            callbacks.leave()
        yield ended.pop()


def _next_to_end(completions: Completions, seconds: float | None) -> Any:
    is_late = seconds is not None and seconds < _A_MOMENT
    if is_late or not completions.get(_WAIT, seconds):
        Outcome.code.give_up()
    describe_result(completions.futures[0])
    return completions.futures.popleft()


def deadline_of(timeout: Any) -> int | None:
    run = current.run
    return None if timeout is None else run.clock.now(run.thread) + round(timeout.real * SECOND)


def seconds_until(deadline: int | None) -> float | None:
    run = current.run
    return None if deadline is None else (deadline - run.clock.now(run.thread)) / SECOND


def _in_one_order(site: Site, futures: Any) -> list[Any]:
    return sorted(hooked(set, f"{site}:set()")(futures), key=stable_address)


def _outcomes(futures: list[Any]) -> list[Outcome]:
    return [Outcome.on(each) or Outcome.code.give_up() for each in futures]
