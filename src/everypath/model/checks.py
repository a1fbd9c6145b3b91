"""What `check` found."""

from dataclasses import dataclass
from typing import NamedTuple

from everypath.model.call_texts import statement_of
from everypath.model.scenarios import RAISES, Scenario
from everypath.model.traces import Trace

WAITS = "waits for ever"


class Judgement(NamedTuple):
    """Why no serial order explains a run. Results are texts, by position."""

    scenario: Scenario
    results: tuple[str, ...]
    serial: tuple[tuple[str, ...], ...]  # what the serial orders give instead
    # If one gives the same: a call that returned before another began, but follows it there.
    precedence: tuple[int, int] | None = None

    @property
    def odd(self) -> list[int]:
        """The calls whose result no serial order has."""
        results = enumerate(self.results)
        return [at for at, text in results if text and all(row[at] != text for row in self.serial)]

    def text(self) -> str:
        """Such as "x.put(1); x.get() -> 1 | x.get() -> 1", where the object is called x."""
        scenario, odd = self.scenario, self.odd
        calls = [statement_of(call, "x") for call in scenario.calls]

        def told(at: int) -> str:
            result = self.results[at]
            is_plain = result in ("", "None") and at not in odd
            text = calls[at] if is_plain else f"{calls[at]} {giving(result, '->')}"
            instead = " or ".join(dict.fromkeys(filter(None, [row[at] for row in self.serial])))
            return text + f" (serially: {instead})" * (at in odd and result != WAITS)

        threads = "  |  ".join(", ".join(map(told, own)) for own in scenario.positions)
        last = map(told, range(len(calls) - len(scenario.last), len(calls)))
        text = ";  ".join([*calls[: len(scenario.first)], threads, *last])
        if self.precedence:
            earlier, later = self.precedence
            text += f", where {calls[earlier]} returns before {calls[later]} begins"
        return text


def giving(result: str, verb: str) -> str:
    return result if result == WAITS or result.startswith(f"{RAISES} ") else f"{verb} {result}"


@dataclass(slots=True)
class JudgedTrace(Trace):
    judgement: Judgement | None = None


def judgement_of(trace: Trace) -> Judgement | None:
    return trace.judgement if isinstance(trace, JudgedTrace) else None


class Skipped(NamedTuple):
    method: str
    reason: str


class Cell(NamedTuple):
    """Two operations that fail in different threads."""

    first: str
    second: str
    failure: int  # the index of the one with that cause


@dataclass(frozen=True, slots=True)
class Matrix:
    operations: tuple[str, ...]
    calls: tuple[str, ...]  # all that the scenarios are made of
    cells: tuple[Cell, ...]
    causes: tuple[str, ...]  # in words, one for each failure
    untried: frozenset[tuple[str, str]]  # the pairs that no finished scenario has, in both orders
    threads: int
    calls_per_thread: int
    size: int  # every scenario with up to this many calls before the last ones was decided
