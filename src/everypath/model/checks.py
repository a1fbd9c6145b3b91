"""What `check` found."""

from dataclasses import dataclass
from typing import NamedTuple

from everypath.model.call_texts import statement_of
from everypath.model.scenarios import OBJECT, RAISES, UNCOMPARED, Scenario, Value
from everypath.model.traces import Trace

WAITS = "waits for ever"


class Judgement(NamedTuple):
    """Why no serial order explains a run. Rows have a value for each position, or else ""."""

    scenario: Scenario
    values: tuple[Value, ...]
    serial_values: tuple[tuple[Value, ...], ...]  # what the serial orders give instead
    # For each order that gives the same: a call that returned before another began, but follows it.
    precedences: tuple[tuple[int, int], ...]
    # What a test of its own would need, as in `History` and `Outcome`.
    making: str
    imports: tuple[str, ...]
    readers: tuple[str, ...]

    @property
    def results(self) -> list[str]:
        return list(map(text_of, self.values))

    @property
    def odd(self) -> list[int]:
        """The calls whose result no serial order has."""
        values, rows = enumerate(self.values), self.serial_values
        return [at for at, value in values if value and all(row[at] != value for row in rows)]

    @property
    def ids(self) -> list[int]:
        """The calls whose results may be anything, but are wrongly equal, or wrongly different."""
        varying = [at for at in self.odd if {row[at] for row in self.serial_values} == {UNCOMPARED}]
        return [at for at in varying if isinstance(self.values[at], str)] * (len(varying) > 1)

    def text(self) -> str:
        """Such as "first x.put(1); then x.get() -> 1 | x.get() -> 1", for an object x."""
        scenario, results, odd, ids = self.scenario, self.results, self.odd, self.ids
        calls = [statement_of(call, "x") for call in scenario.calls]

        def told(at: int) -> str:
            result = results[at]
            is_plain = result in ("", "None") and {row[at] for row in self.serial_values} <= {
                result,
                "",
            }
            text = calls[at] if is_plain else f"{calls[at]} {giving(result, '->')}"
            instead = " or ".join(
                dict.fromkeys(filter(None, [text_of(row[at]) for row in self.serial_values]))
            )
            return text + f" (serially: {instead})" * (
                at in odd and at not in ids and result != WAITS
            )

        threads = "  |  ".join(", ".join(map(told, own)) for own in scenario.positions)
        last = ", ".join(map(told, range(len(calls) - len(scenario.last), len(calls))))
        first = ", ".join(calls[: len(scenario.first)])
        text = f"first {first};  then " * bool(first) + threads + f";  last {last}" * bool(last)
        if not (odd or self.precedences or self.values in self.serial_values):
            columns = zip(self.values, *self.serial_values, strict=True)
            telling = [at for at, column in enumerate(columns) if len({*column}) > 1]
            rows = [
                ", ".join(text_of(row[at]) or "-" for at in telling) for row in self.serial_values
            ]
            text += f" (serially: {' or '.join(f'[{row}]' for row in dict.fromkeys(rows))})" * bool(
                telling
            )
        if ids:
            are_distinct = len({self.values[at] for at in ids}) == len(ids)
            text += f" (serially they {'are equal' if are_distinct else 'differ'})"
        for earlier, later in self.precedences[:1]:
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
    classes: tuple[tuple[str, str], ...]  # the file and name of the object's class and its bases
    has_waits: bool  # some call can wait for another
    unreached: tuple[tuple[str, int], ...] = ()  # their lines that no scenario ran


def text_of(value: Value) -> str:
    if not isinstance(value, tuple):
        return str(value)
    label, *parts = map(text_of, value)
    if label == RAISES:
        return f"raises {parts[0]}"
    if label == OBJECT:
        return f"<{' '.join(filter(None, parts))}>"
    if label in (":", "="):
        return (": " if label == ":" else "=").join(parts)
    middle = max(map(label.rfind, "[({")) + 1
    return (
        label[:middle]
        + ", ".join(parts)
        + "," * (label == "()" and len(parts) == 1)
        + label[middle:]
    )
