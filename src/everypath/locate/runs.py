"""Ranks functions and lines for a failure that `explore` found, from the runs next to it."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache

from everypath.locate.clues import Clue, clues, in_runs, score, separation
from everypath.model.cover.probes import ProbeMap
from everypath.model.locate.suspects import SuspectFunction, SuspectLine
from everypath.model.nearby_runs import Evidence
from everypath.model.traces import Frame

_MAX_REASONS = 3
# What only failing runs reach is mostly the effect of a race, if there is one, and not its cause.
_REACHED_WITH_A_RACE = 0.3
_REACHED = 0.8
_MERELY_RAN = 0.01


@dataclass(frozen=True, slots=True)
class _Function:
    file: str
    name: str
    line: int  # 0 where there is no map to say


def rank(
    evidence: Evidence, maps: Sequence[ProbeMap], name_of: Callable[[str], str]
) -> tuple[tuple[SuspectFunction, ...], tuple[SuspectLine, ...]]:
    """`name_of` gives the name under which a file is to be shown."""
    grouped = _by_function(clues(evidence, list(_of_probes(evidence, maps))), maps, cache(name_of))
    functions, lines = [], []
    for function, found in grouped.items():
        file = function.file
        defined = function.line or found[0].frame.line
        functions.append(
            SuspectFunction(function.name, file, defined, score(found), _reasons(found))
        )
        for line in dict.fromkeys(clue.frame.line for clue in found):
            here = [clue for clue in found if clue.frame.line == line]
            lines.append(SuspectLine(file, line, score(here), function.name, _reasons(here)))
    return (
        tuple(sorted(functions, key=lambda suspect: -suspect.score)),
        tuple(sorted(lines, key=lambda suspect: -suspect.score)),
    )


def _of_probes(evidence: Evidence, maps: Sequence[ProbeMap]) -> Iterator[Clue]:
    runs = evidence.runs
    scale = _REACHED_WITH_A_RACE if any(o.cures for o in evidence.orderings) else _REACHED
    for found in maps:
        shape = found.map
        spots = [
            (branch.span, number, f"the branch goes the way “{outcome.name}”")
            for branch, numbers in zip(shape.branches, found.branches, strict=True)
            for outcome, number in zip(branch.outcomes, numbers, strict=True)
        ]
        spots += [(b.span, n, "it runs") for b, n in zip(shape.blocks, found.blocks, strict=True)]
        for span, number, what in spots:
            if (share := evidence.reached.get((found.path, number))) is None:
                continue
            around = [each for each in shape.functions if each.span.contains(span)]
            if around:
                name = max(around, key=lambda each: each.span.line).name
                apart = separation(share, runs) if runs.passing else 0.0
                frame = Frame(shape.path, span.line, name, "", found.package)
                reason = f"at line {span.line} {what} {in_runs(share, runs)}"
                yield Clue(frame, max(scale * apart, _MERELY_RAN), reason)


def _by_function(
    found: Iterable[Clue], maps: Sequence[ProbeMap], name_of: Callable[[str], str]
) -> dict[_Function, list[Clue]]:
    functions = {name_of(each.map.path): each.map.functions for each in maps}
    grouped = defaultdict(list)
    for clue in found:
        frame, file = clue.frame, name_of(clue.frame.path)
        starts = [
            each.span.line
            for each in functions.get(file, ())
            if each.name == frame.function and each.span.line <= frame.line <= each.span.end_line
        ]
        grouped[_Function(file, frame.function, max(starts, default=0))].append(clue)
    return grouped


def _reasons(found: Sequence[Clue]) -> tuple[str, ...]:
    telling = [clue for clue in found if clue.weight >= found[0].weight / 4]
    return tuple(dict.fromkeys(clue.reason for clue in telling))[:_MAX_REASONS]
