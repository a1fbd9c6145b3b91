"""Who called whom in a recorded run."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher
from itertools import zip_longest

from everypath.model.locate.recordings import Function, Kind, Place, Recording
from everypath.model.locate.suspects import Edge, Mark, Row, SuspectFunction


@dataclass(frozen=True, slots=True)
class Network:
    functions: list[Function]  # in the order of their first entry
    calls: Counter[tuple[Function, Function]]


def network_of(recording: Recording, places: Mapping[int, Place]) -> Network:
    entered: dict[int, None] = {}
    calls: Counter[tuple[int, int]] = Counter()
    stack: list[int] = []
    for number in recording.places[recording.start :]:
        kind = places[number].kind
        if kind is Kind.CALL:
            entered[number] = None
            if stack:
                calls[stack[-1], number] += 1
            stack.append(number)
        elif kind is Kind.RETURN and stack:
            stack.pop()
    named: Counter[tuple[Function, Function]] = Counter()
    for (caller, callee), count in calls.items():
        named[places[caller].function, places[callee].function] += count
    return Network(list(dict.fromkeys(places[number].function for number in entered)), named)


def edges_among(networks: Iterable[Network], ranked: Sequence[SuspectFunction]) -> tuple[Edge, ...]:
    ranks = {Function(each.name, each.file, each.line): rank for rank, each in enumerate(ranked)}
    calls: Counter[tuple[Function, Function]] = sum((each.calls for each in networks), Counter())
    return tuple(
        Edge(ranks[caller], ranks[callee], count)
        for (caller, callee), count in calls.items()
        if caller in ranks and callee in ranks
    )


def side_by_side(failing: Sequence[str], passing: Sequence[str]) -> list[Row]:
    """As `diff -y` lays them out: in each hunk, changed lines and then the surplus."""
    rows = []
    matcher = SequenceMatcher(None, failing, passing, autojunk=False)
    for tag, start, end, first, last in matcher.get_opcodes():
        for left, right in zip_longest(failing[start:end], passing[first:last], fillvalue=""):
            alone = Mark.FAILING_ONLY if left else Mark.PASSING_ONLY
            mark = Mark.SAME if tag == "equal" else Mark.CHANGED if left and right else alone
            rows.append(Row(left, mark, right))
    return rows
