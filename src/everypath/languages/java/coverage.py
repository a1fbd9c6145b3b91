"""Coverage of a Java program. Class files know only lines, so a line is a block."""

import os
import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from contextlib import chdir, closing
from itertools import groupby
from pathlib import Path
from typing import Final, NamedTuple

from everypath.languages.java.jvm import Jvm
from everypath.languages.java.programs import load
from everypath.languages.java.requests import spots_request
from everypath.languages.java.sources import Place, Sources, function_name
from everypath.languages.java.warming import ready_probe
from everypath.model.cover.counts import (
    TRUE_OR_FALSE,
    Block,
    Branch,
    CoverageMap,
    Function,
    Outcome,
)
from everypath.model.cover.probes import ProbeMap, check_unchanged
from everypath.model.runs import Probe
from everypath.model.sources import Span
from everypath.model.targets import Target

_TEXT_OR_COMMENT: Final = re.compile(r""""(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'|//.*|/\*.*?\*/""")
# Lines whose code only the compiler wrote, such as a default constructor or the way out of a block.
_NO_STATEMENT: Final = re.compile(
    r"[\s{}();]*|\} *(?:finally|else) *\{|(?:[\w@-]+ +)*(?:class|enum|record|interface) [^;]*"
)


class _Spot(NamedTuple):
    kind: str
    number: int
    place: Place


def probe_maps(target: Target, directory: str, reached: Collection[Probe]) -> Iterator[ProbeMap]:
    """For each source file that a run came to. A jar's classes are left out."""
    probe = ready_probe()
    paths = {path for path, _ in reached}
    spots: dict[str, list[_Spot]] = defaultdict(list)
    with chdir(directory):
        program = load(target, probe)
        sources = Sources(program, probe.jdk)
        classes = [
            str(file)
            for entry in program.class_path
            for file in sorted(Path(entry).rglob("*.class"))
        ]
        with closing(Jvm(probe)) as jvm:
            for row in jvm.ask(spots_request(classes)):
                if (path := sources.path_of(row[2][2])) in paths:
                    spots[path].append(_Spot(*row))
    for path, found in spots.items():
        whole = os.path.normpath(os.path.join(os.path.abspath(directory), path))
        source = Path(whole).read_bytes()
        check_unchanged(path, source, reached)
        yield _probe_map(path, whole, source, found)


def _probe_map(path: str, whole: str, source: bytes, spots: list[_Spot]) -> ProbeMap:
    lines = dict(enumerate(source.splitlines(), 1))
    spots = [spot for spot in spots if spot.place[3] in lines]

    def span(first: int, last: int) -> Span:
        indent = len(lines[first]) - len(lines[first].lstrip())
        return Span(first, indent + 1, last, max(len(lines[last].rstrip()), indent) + 1)

    def code(line: int) -> str:
        return _TEXT_OR_COMMENT.sub("", lines[line].decode(errors="replace")).strip()

    numbered = sorted({spot.number for spot in spots if spot.kind == "LINE"})
    blocks = {Block(span(n, n), 1): n for n in numbered if not _NO_STATEMENT.fullmatch(code(n))}
    tests = sorted((s for s in spots if s.kind not in ("LINE", "FUNCTION")), key=_line)
    branches = {}
    for line, group in groupby(tests, _line):
        if outcomes := _outcomes(code(line), list(group)):
            branches[Branch(span(line, line), tuple(outcomes))] = tuple(outcomes.values())
    functions = {
        Function(function_name(*entry.place[:2]), span(first, last)): entry.number
        for entry, first, last in _functions(spots)
        if first < last or not _NO_STATEMENT.fullmatch(code(first))
    }
    shape = CoverageMap(whole, source, tuple(blocks), tuple(branches), tuple(functions))
    numbers = tuple(blocks.values()), tuple(branches.values()), tuple(functions.values())
    return ProbeMap(path, shape, *numbers)


def _line(spot: _Spot) -> int:
    return spot.place[3]


def _functions(spots: list[_Spot]) -> Iterator[tuple[_Spot, int, int]]:
    """Each function's own spot comes before the rest of its spots."""
    starts = [index for index, spot in enumerate(spots) if spot.kind == "FUNCTION"]
    for start, end in zip(starts, [*starts[1:], len(spots)], strict=False):
        lines = [_line(spot) for spot in spots[start:end]]
        yield spots[start], min(lines), max(lines)


def _outcomes(code: str, spots: Sequence[_Spot]) -> dict[Outcome, int]:
    """The ways out of all the tests on a line. Those of an assertion are not for tests to cover."""
    if code.startswith("assert") or _NO_STATEMENT.fullmatch(code):
        return {}
    if cases := [spot.number for spot in spots if spot.kind == "CASE"]:
        names = [f"case {index}" for index in range(1, len(cases))] + ["the default"]
        named = zip(names, cases, strict=True)
        return {Outcome(name, f"the switch never went to {name}"): n for name, n in named}
    tests = [
        (falls.number, jumps.number) for falls, jumps in zip(spots[::2], spots[1::2], strict=True)
    ]
    joints = re.findall(r"&&|\|\|", code)
    is_plain = len(joints) == len(tests) - 1 and not (joints and re.search(r"! *\(", code))
    outcomes: dict[Outcome, int] = {}
    for index, (falls, jumps) in enumerate(tests):
        # An operand jumps when it is false, unless `||` follows it or it sends a do loop round.
        jumps_if_true = joints[index : index + 1] == ["||"] or (
            index == len(joints) and bool(re.search(r"while *\(.*\) *;$", code) and "}" in code)
        )
        ways = _ways(index + 1, len(tests), is_plain)
        outcomes |= zip(ways, (jumps, falls) if jumps_if_true else (falls, jumps), strict=True)
    return outcomes


def _ways(test: int, tests: int, is_plain: bool) -> tuple[Outcome, ...]:
    if not is_plain:
        missed = f"test {test} of the line never went one of its two ways"
        return tuple(Outcome(f"test {test}, {way}", missed) for way in ("on", "away"))
    if tests == 1:
        return TRUE_OR_FALSE
    return tuple(
        Outcome(f"operand {test} {truth}", f"operand {test} of the condition was never {truth}")
        for truth in ("true", "false")
    )
